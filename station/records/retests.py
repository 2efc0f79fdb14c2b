"""What a part has been through: its verdicts, and technicians' releases for another test."""

from sqlalchemy import Connection, select, text

from station.errors import BadInput, Conflict, NotFound, Refused
from station.reasons import Reason
from station.records.audit import add_entry
from station.records.queries import History
from station.records.record import Purpose, Verdict
from station.records.schema import releases, serial_key

_VERDICTS = text(
    "SELECT verdict, risk FROM cycles INDEXED BY ix_cycles_serial CROSS JOIN kinds ON kinds.number = kind "
    "WHERE serial_key = :serial_key AND recipe = :recipe AND purpose = :purpose ORDER BY cycles.number"
)


def history(connection: Connection, serial: str, recipe: str) -> History:
    part = {"serial_key": serial_key(serial), "recipe": recipe}
    stored = connection.execute(_VERDICTS, part | {"purpose": Purpose.PRODUCTION}).all()
    verdicts = tuple(Verdict(verdict) for verdict, _ in stored if Verdict(verdict).judges_part)
    abandoned = sum(verdict == Verdict.ABORTED and risk is not None for verdict, risk in stored)
    release = connection.execute(select(releases).filter_by(**part, verdicts=len(verdicts) + abandoned)).first()
    return History(verdicts=verdicts, abandoned=abandoned, released=release is not None)


def check_retest(serial: str, history: History, max_retests: int) -> None:
    """Testing until it passes would defeat the bound on the risk, so the cap holds even after a release."""
    if len(history.verdicts) > max_retests:
        raise Refused(
            Reason.RETEST_LIMIT,
            f"{serial} has had {len(history.verdicts)} test(s), and the recipe allows {max_retests} retest(s)",
        )
    if Verdict.FAIL in history.verdicts and not history.released:
        raise Refused(Reason.NEEDS_RELEASE, f"{serial} has already failed; a technician must release its retest")
    if history.tries > max_retests and not history.released:
        raise Refused(
            Reason.NEEDS_RELEASE, f"{serial} has used up its tests on aborts; a technician must release the next one"
        )


def release(connection: Connection, serial: str, recipe: str, who: str, reason: str) -> None:
    if not reason.strip():
        raise BadInput("a release needs a reason")
    past = history(connection, serial, recipe)
    if not past.tries:
        raise NotFound(f"the part {serial!r} has no verdict under the recipe {recipe!r}, so it needs no release")
    if past.released:
        raise Conflict(f"the part {serial!r} is already released for one retest")
    row = {"serial_key": serial_key(serial), "recipe": recipe, "verdicts": past.tries}
    connection.execute(releases.insert(), row)
    last = past.verdicts[-1] if past.verdicts else Verdict.ABORTED
    add_entry(connection, who, "part.release", serial, f"{recipe}, after {last}: {reason}")
