"""The state machine that takes a part from its trigger to a stored verdict.

    idle → testing → making safe → storing → idle

Every cycle goes through every state, however the testing ends. Only then is the verdict given.
"""

import asyncio
from collections.abc import Callable
from typing import Any

import structlog

from drivers.interfaces import Bench
from station.cycle import deadline
from station.cycle.events import Entered, Event, Finished, Progress, State, StepBegan
from station.cycle.faults import Named, named, reason_of
from station.cycle.job import Cycle, Job
from station.cycle.recording import Outcome, Recorder
from station.cycle.safety import make_safe
from station.cycle.verdict import Findings, Judgement, judge
from station.errors import StationFault
from station.reasons import Reason
from station.records.record import Purpose, Verdict
from station.records.store import Store

__all__ = ["Busy", "Cause", "Engine", "Outcome"]

THERMOMETER_S = 5.0
_CODES = {
    Verdict.PASS: Reason.NONE,
    Verdict.FAIL: Reason.FAIL,
    Verdict.INCONCLUSIVE: Reason.INCONCLUSIVE,
    Verdict.ERROR: Reason.NOT_TESTED,  # a result that is no number
}

Cause = str | StationFault  # of an abort: someone's wish gives `aborted`, and a fault `error`

log = structlog.get_logger()


class Busy(Exception):
    """A cycle was asked for while another runs."""


class Engine:
    """Runs one cycle at a time. `bench` is None where recorded scans stand in for the instruments.

    `listen` is called in the event loop, so it must return at once.
    """

    def __init__(
        self, store: Store, bench: Bench | None, listen: Callable[[Event], None] = lambda _: None, min_free_mb: int = 0
    ) -> None:
        self.state = State.IDLE
        self._recorder = Recorder(store, bench, min_free_mb)
        self._bench = bench
        self._listen = listen
        self._abort: asyncio.Future[Cause] | None = None  # exists while a cycle runs
        self._hung: deadline.Hung | None = None

    async def run(self, job: Job, aborted: Cause | None = None) -> Outcome:
        """Cancelling this is an abort: the outputs are made safe and the record is stored first.

        `aborted` is an abort that came while the job was being made ready.
        """
        if self._abort is not None:
            raise Busy("the station is already testing a part")
        self._abort = asyncio.get_running_loop().create_future()
        if aborted is not None:
            self.abort(aborted)
        task = asyncio.create_task(self._cycle(job, self._abort), name="cycle")
        try:
            return await asyncio.shield(task)
        except asyncio.CancelledError:
            self.abort("the station is shutting down")
            await asyncio.shield(task)
            raise

    def abort(self, cause: Cause) -> None:
        """Safe in any state, and more than once. A verdict that is already being stored stands."""
        if self._abort is not None and not self._abort.done():
            self._abort.set_result(cause)

    async def _cycle(self, job: Job, abort: asyncio.Future[Cause]) -> Outcome:
        def report(event: Event) -> None:
            if isinstance(event, Progress) and event.risk is not None:
                cycle.shown_risk = event.risk
            self._report(event)

        cycle = Cycle(job.serial, job.teaching, report, job.ask, job.watched)
        structlog.contextvars.bind_contextvars(cycle=cycle.id, serial=job.serial)  # for this task and its own
        findings: list[Findings] = []
        faults: list[Named] = []
        try:
            self._enter(cycle, State.TESTING)
            try:
                await self._recorder.open(job, cycle)
                if not abort.done():
                    await self._test(job, cycle, findings, abort)
            except Exception as error:
                faults.append(named(error))
            finally:
                self._enter(cycle, State.MAKING_SAFE)
                try:
                    await self._make_safe()
                except StationFault as error:
                    faults.insert(0, error)
            cause = abort.result() if abort.done() else None
            if isinstance(cause, StationFault):
                faults.insert(0, cause)
            self._enter(cycle, State.STORING)
            record = self._recorder.record(job, cycle, findings, *_conclude(job, findings, faults, cause))
            outcome = await self._recorder.save(Outcome(record, cycle.measurements, faults[0] if faults else None))
        finally:
            self._abort = None
            self._enter(cycle, State.IDLE)
        log.info("verdict", verdict=outcome.record.verdict, reason=outcome.record.reason)
        self._report(Finished(outcome.record))
        return outcome

    async def _test(self, job: Job, cycle: Cycle, findings: list[Findings], abort: asyncio.Future[Cause]) -> None:
        # Work that would not stop may yet wake up and drive an instrument in the middle of another part.
        if self._hung and not self._hung.task.done():
            raise StationFault(f"since an earlier part, {self._hung}")
        steps = asyncio.create_task(self._run_steps(job, cycle, findings), name="a test step")
        either: list[asyncio.Future[Any]] = [steps, abort]
        try:
            try:
                await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
                if steps.done():
                    steps.result()
            finally:
                await deadline.stop(steps, 2 * deadline.STOP_S)  # a step first stops its own work
        except deadline.Hung as hung:
            self._hung = hung
            raise

    async def _run_steps(self, job: Job, cycle: Cycle, findings: list[Findings]) -> None:
        if self._bench and (thermometer := self._bench.thermometer):
            reading = deadline.within("reading the thermometer", THERMOMETER_S, thermometer.temperature_c)
            cycle.conditions["temperature_c"] = await reading
        names = job.step_names
        for index, step in enumerate(job.steps):
            if findings:
                # Masters and studies are measured for their values, so only a product is spared the rest.
                if job.purpose is Purpose.PRODUCTION and judge(findings).verdict is Verdict.FAIL:
                    cycle.notes.append(f"Not run, because the part had already failed: {', '.join(names[index:])}.")
                    return
                await self._make_safe()
            self._report(StepBegan(cycle.id, cycle.serial, names[index]))
            findings.append(await step.run(cycle))

    async def _make_safe(self) -> None:
        if self._bench:
            await make_safe(self._bench)

    def _enter(self, cycle: Cycle, state: State) -> None:
        self.state = state
        log.info("state", state=state)
        self._report(Entered(cycle.id, cycle.serial, state))

    def _report(self, event: Event) -> None:
        try:
            self._listen(event)
        except Exception:  # a broken display must neither change a verdict nor leave the shaker on
            log.exception("a listener failed")


def _conclude(job: Job, findings: list[Findings], faults: list[Named], abort: Cause | None) -> tuple[Judgement, Reason]:
    if faults:
        return Judgement(Verdict.ERROR, "; ".join(map(str, faults))), reason_of(faults[0])
    judgement = judge(findings)
    # An abort cannot take back the failure that a step has found, or it would earn the part a retest.
    if abort is not None and (job.teaching or judgement.verdict is not Verdict.FAIL):
        return Judgement(Verdict.ABORTED, str(abort)), Reason.ABORTED
    if job.teaching and judgement.verdict is not Verdict.ERROR:
        reason = "teaching cycle: measured as a reference, and not judged"
        return Judgement(Verdict.INCONCLUSIVE, reason), Reason.REFERENCE
    return judgement, _CODES[judgement.verdict]
