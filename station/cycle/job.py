"""What the engine is asked to do with one part, and what a test step sees of it."""

import unicodedata
import uuid
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import IntEnum
from typing import Any, Protocol

from station.cycle.events import Event
from station.cycle.verdict import Findings
from station.errors import BadInput
from station.recipe.loading import LoadedRecipe
from station.records.measurements import Measurements
from station.records.record import Purpose

MAX_SERIAL_CHARACTERS = 255  # any file's stem fits
_INVISIBLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}  # control and format characters, undecodable bytes, line breaks


class Request(IntEnum):
    """What a step can ask of the line. The numbers go to the PLC."""

    NONE = 0
    PLACE_PROBE = 1
    REMOVE_PROBE = 2


async def _granted(request: Request) -> None:
    """Where no line is attached, whoever starts the cycle has arranged the part and the probe."""


@dataclass
class Cycle:
    """One run of a job. Steps leave their data here as they go, so that an abort loses none of it."""

    serial: str
    teaching: bool
    report: Callable[[Event], None]
    ask: Callable[[Request], Awaitable[None]] = _granted  # returns once the line has done it; has its own deadline
    watched: Callable[[], bool] = bool  # whether a screen is open; live maps are drawn only then
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    started_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    details: dict[str, Any] = field(default_factory=dict)  # fields of the `CycleRecord`, by name
    measurements: Measurements | None = None
    conditions: dict[str, float] = field(default_factory=dict)  # as the bench's own sensors give them
    notes: list[str] = field(default_factory=list)
    shown_risk: float | None = None  # the latest that a screen could have shown


class Step(Protocol):
    """One test of a part, made from its instruments and its section of the recipe."""

    async def run(self, cycle: Cycle) -> Findings:
        """May be cancelled, and puts a deadline on each of its waits. The engine turns the outputs off."""


@dataclass(frozen=True)
class Origin:
    """Who wants the part measured, and why. It goes into the record."""

    station: str = ""
    source: str = "cli"
    user: str | None = None
    purpose: Purpose = Purpose.PRODUCTION
    batch: str | None = None
    conditions: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Job:
    serial: str
    recipe: LoadedRecipe
    steps: tuple[Step, ...]
    replayed_file: str | None = None
    teaching: bool = False  # the part is measured as a reference, and not judged
    notes: tuple[str, ...] = ()  # warnings, kept in the record whatever the verdict
    revision: int | None = None
    origin: Origin = field(default_factory=Origin)
    ask: Callable[[Request], Awaitable[None]] = _granted
    watched: Callable[[], bool] = bool

    def __post_init__(self) -> None:
        check_serial(self.serial)

    @property
    def partial(self) -> bool:
        """A file stands in for the instruments of one step only."""
        return self.replayed_file is not None and not self.teaching and len(self.recipe.recipe.steps) > 1

    @property
    def purpose(self) -> Purpose:
        return Purpose.TEACHING if self.teaching else Purpose.STUDY if self.partial else self.origin.purpose

    @property
    def step_names(self) -> tuple[str, ...]:
        """The recipe's, unless the job runs only some of its steps, or others."""
        names = self.recipe.recipe.steps
        return names if len(names) == len(self.steps) else tuple(f"step {n + 1}" for n in range(len(self.steps)))


def check_serial(serial: str) -> None:
    """A serial is only ever data, never part of a path, so any visible text will do."""
    if not serial.strip():
        raise BadInput("the serial is blank")
    if len(serial) > MAX_SERIAL_CHARACTERS:
        raise BadInput(f"the serial has {len(serial)} characters; the most is {MAX_SERIAL_CHARACTERS}")
    if any(unicodedata.category(character) in _INVISIBLE for character in serial):
        raise BadInput(f"the serial {serial!a} holds a control character or bytes that are not text")
