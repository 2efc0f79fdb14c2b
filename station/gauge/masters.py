"""Which parts are a recipe's masters, and what each must do."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection, func, select

from station.cycle.job import check_serial
from station.errors import BadInput
from station.gauge.tables import masters
from station.records.audit import add_entry
from station.records.fields import encodable
from station.records.record import Purpose, Verdict
from station.records.schema import cycles, serial_key
from station.records.store import Store

Kind = Literal["good", "bad"]

PURPOSES: dict[Kind, Purpose] = {"good": Purpose.MASTER_GOOD, "bad": Purpose.MASTER_BAD}
KINDS = {purpose: kind for kind, purpose in PURPOSES.items()}
EXPECTED: dict[Kind, Verdict] = {"good": Verdict.PASS, "bad": Verdict.FAIL}


@dataclass(frozen=True)
class Master:
    recipe: str
    kind: Kind
    serial: str
    serial_key: str
    after_cycle: int


def masters_of(connection: Connection, **column: str) -> list[Master]:
    return [Master(*row) for row in connection.execute(select(masters).filter_by(**column))]


def register(store: Store, recipe: str, good: str, bad: str, who: str, reason: str) -> None:
    """Replaces the recipe's masters. One that is new has to be checked before production goes on."""
    serials: dict[Kind, str] = {"good": good, "bad": bad}
    for serial in serials.values():
        check_serial(serial)
    if serial_key(good) == serial_key(bad):
        raise BadInput("the good master and the bad master must be different parts")
    if not reason.strip():
        raise BadInput("new masters need a reason")
    recipe = encodable(recipe)
    with store.transaction("register the masters") as connection:
        before = {(each.kind, each.serial_key): each.after_cycle for each in masters_of(connection, recipe=recipe)}
        last = connection.scalar(select(func.max(cycles.c.number))) or 0
        connection.execute(masters.delete().filter_by(recipe=recipe))
        for kind, serial in serials.items():
            key = serial_key(serial)
            connection.execute(masters.insert().values((recipe, kind, serial, key, before.get((kind, key), last))))
        add_entry(connection, who, "masters.register", recipe, f"good {good}, bad {bad}: {reason}")


def outcome(kind: Kind, verdict: Verdict) -> str:
    """A judged master's cycle, in words."""
    if verdict is EXPECTED[kind]:
        return f"the {kind} master's verdict is {verdict}, as it must be"
    return f"the master check FAILED: the {kind} master's verdict is {verdict}, and must be {EXPECTED[kind]}"
