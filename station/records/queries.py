"""What the store is asked, and what it answers."""

from typing import Annotated

from pydantic import AwareDatetime, Field

from station.reasons import Reason
from station.records.fields import Frozen, Moment, Number, Text
from station.records.record import Purpose, Verdict

MAX_PAGE = 500


class Filter(Frozen):
    """A cycle must meet every condition that is given. Serials match whatever their case."""

    serial: Text | None = None
    serial_prefix: Text | None = None
    recipe: Text | None = None
    revision: Annotated[int, Field(ge=0, lt=2**63)] | None = None
    verdict: Verdict | None = None
    reason_code: Reason | None = None
    purpose: Purpose | None = None
    simulated: bool | None = None
    first_verdict: bool | None = None  # a production part's first pass, fail or inconclusive under its recipe
    batch: Text | None = None
    since: AwareDatetime | None = None  # since <= started_at < until
    until: AwareDatetime | None = None


EVERYTHING = Filter()


class Summary(Frozen):
    """A cycle as a list shows it."""

    id: str
    serial: str
    verdict: Verdict
    reason: str
    reason_code: Reason
    worst_check: str | None  # of a failed or inconclusive part
    risk: Number
    started_at: Moment
    ended_at: Moment
    recipe: str
    recipe_revision: int | None
    purpose: Purpose
    attempt: int
    batch: str | None
    simulated: bool


class Page(Frozen):
    items: tuple[Summary, ...]
    next: str | None  # the next page comes after this; None on the last


class ReasonCount(Frozen):
    reason_code: Reason
    check: str | None
    count: int


class Counts(Frozen):
    total: int
    verdicts: dict[Verdict, int]
    first_tested: int  # production parts that got their first verdict
    first_passed: int
    first_pass_yield: float | None
    reasons: tuple[ReasonCount, ...]  # of the cycles that did not pass, the most frequent first


class History(Frozen):
    """A production part under one recipe."""

    verdicts: tuple[Verdict, ...]  # oldest first, without errors and aborts
    released: bool  # a technician has allowed one more try
    abandoned: int = 0  # aborts that came after an estimate was shown

    @property
    def tries(self) -> int:
        return len(self.verdicts) + self.abandoned
