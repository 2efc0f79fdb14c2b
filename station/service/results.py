"""What the line is told of a cycle."""

import structlog

from station.gauge.masters import KINDS, outcome
from station.reasons import Reason
from station.records.record import CycleRecord, Purpose, Verdict
from station.service.orders import Order, Result

_OF_THE_PART = (Reason.NONE, Reason.FAIL, Reason.INCONCLUSIVE, Reason.NOT_TESTED)

log = structlog.get_logger()


def result_of(record: CycleRecord) -> Result:
    """Only a product gets an OK: a master that passes must not go to the customer."""
    message = record.reason
    if (kind := KINDS.get(record.purpose)) and record.verdict.judges_part:
        message = f"{outcome(kind, record.verdict)} ({message})"
    if record.verdict is Verdict.PASS and record.purpose is not Purpose.PRODUCTION:
        return Result(record.serial, False, Reason.REFERENCE, message, record)
    return Result(record.serial, record.verdict is Verdict.PASS, record.reason_code, message, record)


def refusal(order: Order, reason: Reason, message: str) -> Result:
    """Logged, since it leaves no record. A serial that is refused as no visible text is escaped."""
    serial = order.serial or ""
    log.info("refused", source=order.source, serial=serial, code=reason.name, cause=message)
    return Result(serial if serial.isprintable() else ascii(serial)[1:-1], False, reason, message)


class NokRun:
    """Many NOKs in a row point to the process or the bench, rather than to the parts."""

    def __init__(self, warn_after: int) -> None:
        self._warn_after = warn_after
        self._count = 0

    @property
    def warnings(self) -> tuple[str, ...]:
        if self._count < self._warn_after:
            return ()
        return (f"{self._count} parts in a row were not OK: check the fixture and the process",)

    def count(self, result: Result) -> None:
        """A refusal, an abort or a station fault says nothing of the process: it leaves the count as it is."""
        if result.record and result.record.purpose is Purpose.PRODUCTION and result.reason in _OF_THE_PART:
            self._count = 0 if result.ok else self._count + 1

    def clear(self) -> None:
        self._count = 0
