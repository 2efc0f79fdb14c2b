"""A cycle's record, and its way to the disk: first as an attempt, then with its verdict."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version

import structlog

from drivers.interfaces import Bench
from station.cycle import deadline
from station.cycle.faults import Named, named
from station.cycle.job import Cycle, Job
from station.cycle.verdict import Findings, Judgement
from station.errors import StationFault
from station.reasons import Reason
from station.records.measurements import Measurements
from station.records.record import CycleRecord, Purpose, Verdict
from station.records.store import Store

SAVE_S = 30.0
PARTIAL = "Only one of the recipe's steps was run, so this is a study, and not the verdict on the part."

log = structlog.get_logger()


@dataclass(frozen=True)
class Outcome:
    record: CycleRecord
    measurements: Measurements | None
    fault: Named | None  # what made the verdict `error`, unless a result's number did


class Recorder:
    def __init__(self, store: Store, bench: Bench | None, min_free_mb: int) -> None:
        self._store = store
        self._bench = bench
        self._min_free_mb = min_free_mb
        self._version = version("eol-station")
        self._writing = threading.Lock()

    async def open(self, job: Job, cycle: Cycle) -> None:
        """On return the attempt is on the disk, and there is room for its verdict."""

        def write() -> None:
            if job.purpose is Purpose.PRODUCTION:
                cycle.details["attempt"] = 1 + len(self._store.history(job.serial, job.recipe.recipe.name).verdicts)
            self._store.require_space(self._min_free_mb)
            self._store.begin(self.record(job, cycle, (), Judgement(Verdict.ABORTED, "not finished"), Reason.ABORTED))

        await self._write("saving the attempt", write)

    def record(
        self, job: Job, cycle: Cycle, findings: Sequence[Findings], judgement: Judgement, code: Reason
    ) -> CycleRecord:
        bench, origin = self._bench, job.origin
        risks = [found.worst_risk for found in findings if found.risk is not None]
        if judgement.verdict is Verdict.ABORTED and cycle.shown_risk is not None:
            risks = [cycle.shown_risk]  # which marks an abort that uses up a test
        return CycleRecord(
            id=cycle.id,
            serial=job.serial,
            verdict=judgement.verdict,
            reason=judgement.reason,
            reason_code=code,
            notes=(*job.notes, *cycle.notes, *[PARTIAL] * job.partial),
            # The sum is a bound on the chance that any step fails, however they depend on each other.
            risk=min(sum(risks), 1.0) if risks else None,
            started_at=cycle.started_at,
            ended_at=datetime.now(UTC),
            recipe=job.recipe.recipe.name,
            recipe_revision=job.revision,
            recipe_toml=job.recipe.text,
            station=origin.station,
            purpose=job.purpose,
            source=origin.source,
            user=origin.user,
            batch=origin.batch,
            conditions={**cycle.conditions, **origin.conditions},
            software_version=self._version,
            instruments=bench.identities if bench else {},
            calibration_due=bench.calibration_due if bench else {},
            simulated=bench.simulated if bench else False,
            replayed_file=job.replayed_file,
            checks=tuple(check for found in findings for check in found.checks),
            **cycle.details,
        )

    async def save(self, outcome: Outcome) -> Outcome:
        """A write that overruns its deadline cannot be stopped, so the `error` queues behind it and replaces it."""
        try:
            await self._write("saving the record", lambda: self._store.save(outcome.record, outcome.measurements))
            return outcome
        except StationFault as error:
            fault = error
        reason = f"{fault}; so no verdict can be given"
        changes = {"verdict": Verdict.ERROR, "reason": reason, "reason_code": fault.reason}
        record = CycleRecord.model_validate(dict(outcome.record) | changes)
        try:
            # Without the measurements it is far smaller, so a full disk may still take it.
            await self._write("saving the record", lambda: self._store.save(record, None, correct=True))
        except StationFault as error:
            log.error("cycle not stored", cause=str(error), record=record.model_dump(mode="json"))
        return Outcome(record, outcome.measurements, fault)

    async def _write(self, what: str, write: Callable[[], None]) -> None:
        def in_turn() -> None:
            with self._writing:
                write()

        try:
            await deadline.within(what, SAVE_S, lambda: asyncio.to_thread(in_turn))
        except Exception as error:
            raise StationFault(str(named(error)), Reason.STORAGE_FAULT) from error
