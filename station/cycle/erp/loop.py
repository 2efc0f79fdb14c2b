"""Measuring and fitting one part side by side, until the estimator is sure.

Action k+1 is measured while sample k is fitted, and action k+2 starts only after advice k has arrived. When
advice k says stop, whatever came of action k+1 is dropped. So the samples that count never depend on who
was faster, the laser or the worker.
"""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from station.cycle.deadline import running
from station.erp.estimate import Advice, Estimate
from station.erp.paper.method import UNFINISHED
from station.erp.samples import Action, Glances, MeasurePoint, Point, Sample
from station.errors import StationFault
from station.measure.probe import Probe
from station.worker.interface import WorkerSession

OUT_OF_TIME = "the time ran out before the verdict was sure"
LEAST_FIT_S = 1.0  # for the worker to take in a sample, however late it comes


class Watcher(Protocol):
    """Follows the laser. Its calls must return at once."""

    def began(self, action: Action) -> None: ...

    def measured(self, sample: Sample) -> None: ...

    def meanwhile(self, fitted: bool) -> AbstractAsyncContextManager[object]:
        """Spans a wait for the laser, with the worker idle. `fitted`: the estimate rests on every sample so far."""


@dataclass(repr=False)  # asyncio.run takes the repr of its result, and that of the samples outlasts the cycle
class ErpRun:
    """How far the measuring has come, as of the last sample that counts."""

    samples: list[Sample] = field(default_factory=list)
    points: int = 0
    glances: int = 0
    estimate: Estimate | None = None
    fitted: bool = False  # the latest advice brought that estimate
    laser_s: float = 0.0
    laser_idle_s: float = 0.0  # wall time that the laser waited for software, the last fit included
    probe_doubts: tuple[str, ...] = ()
    out_of_time: bool = False
    stop: str = ""  # why measuring ended

    @property
    def doubts(self) -> tuple[str, ...]:
        """Everything that rules out a pass, whatever the risk."""
        unfinished = (OUT_OF_TIME,) if self.out_of_time else ()
        return (*(self.estimate.doubts if self.estimate else ()), *self.probe_doubts, *unfinished)


@dataclass(frozen=True)
class _Measured:
    """A sample, and how things stood when it was finished: the probe moves on while it is fitted."""

    sample: Sample
    laser_s: float
    doubts: tuple[str, ...]
    clock_s: float
    began_wall_s: float
    ended_wall_s: float


async def measure_erp(
    probe: Probe,
    session: WorkerSession,
    *,
    max_cycle_s: float | None = None,
    trains: bool = False,
    now_s: Callable[[], float] | None = None,
    run: ErpRun | None = None,
    report: Callable[[ErpRun], None] = lambda run: None,
    watcher: Watcher | None = None,
) -> ErpRun:
    """Measure until the estimator stops, or until an action ends after `max_cycle_s`.

    `trains`: the worker may compute for minutes between two samples, and `max_cycle_s` then ends that too.
    `now_s` is the bench's clock; without one, laser time stands in. A caller that passes its own `run` keeps
    what was measured even if this fails or is cancelled. `report` is called after each advice.
    """
    run = run or ErpRun()
    clock = now_s or (lambda: probe.laser_s)
    ends_s = clock() + (max_cycle_s or float("inf"))
    queue: deque[Action] = deque()

    async def measure(action: Action) -> _Measured:
        began_s = time.perf_counter()
        sample = await (
            probe.point(action.node) if isinstance(action, MeasurePoint) else probe.sweep(action.nodes, action.stretch)
        )
        if watcher:
            watcher.measured(sample)
        return _Measured(sample, probe.laser_s, probe.doubts, clock(), began_s, time.perf_counter())

    def measuring_next() -> AbstractAsyncContextManager[Callable[[], Awaitable[_Measured]]]:
        if not queue:
            raise StationFault("the worker neither asked for a point nor stopped")
        action = queue.popleft()
        if watcher:
            watcher.began(action)
        if isinstance(action, MeasurePoint):
            return running("measuring a point", probe.deadline_s(), lambda: measure(action))
        return running("the sweep", probe.deadline_s(len(action.nodes) * action.stretch), lambda: measure(action))

    async def wait_for(result: Callable[[], Awaitable[_Measured]]) -> _Measured:
        async with watcher.meanwhile(run.fitted) if watcher else nullcontext():
            return await result()

    def follow(advice: Advice) -> None:
        queue.extend(advice.actions)
        run.fitted = advice.estimate is not None
        if advice.stop is not None:
            run.estimate, run.stop = advice.estimate, advice.stop or "the estimator stopped"
        else:
            run.estimate = advice.estimate or run.estimate
        report(run)

    async def fit(sample: Sample) -> bool:
        """Whether the advice came in time."""
        left_s = max(ends_s - clock(), LEAST_FIT_S) if trains and max_cycle_s else None
        with suppress(TimeoutError):
            async with asyncio.timeout(left_s):
                follow(await session.add(sample))
                return True
        return False

    async def start() -> float:
        await probe.start()
        return time.perf_counter()

    async with running("starting the excitation", probe.deadline_s(), start) as started:
        follow(await session.start())
        idle_since_s = await started()

    measured: _Measured | None = None
    while not run.stop:
        if measured is None:
            async with measuring_next() as result:
                measured = await wait_for(result)
        run.laser_idle_s += measured.began_wall_s - idle_since_s
        idle_since_s = measured.ended_wall_s
        sample, in_time = _count(run, measured), measured.clock_s < ends_s
        measured = None
        if queue and in_time:
            async with measuring_next() as result:
                in_time = await fit(sample)
                measured = await wait_for(result) if in_time and not run.stop else None
        else:
            in_time &= await fit(sample)
        if not in_time and not run.stop:
            run.out_of_time = True
            follow(Advice((), await session.conclude(), f"max_cycle_s = {max_cycle_s:g} was reached"))
    run.laser_idle_s += time.perf_counter() - idle_since_s
    return run


def _count(run: ErpRun, measured: _Measured) -> Sample:
    sample = measured.sample
    run.samples.append(sample)
    run.laser_s = measured.laser_s
    # The published method's further points must not thin out a share of dark spots that is already a doubt.
    if not (run.probe_doubts and UNFINISHED in run.doubts):
        run.probe_doubts = measured.doubts
    if isinstance(sample, Point):
        run.points += 1
        _require_finite(f"node {sample.node}", sample.velocity, sample.noise_var, sample.rattle)
    elif isinstance(sample, Glances):
        run.glances += len(sample.nodes)
        _require_finite("the sweep", sample.velocity[sample.usable], sample.drive, sample.background)
    return sample


def _require_finite(where: str, *arrays: np.ndarray | None) -> None:
    if not all(array is None or np.isfinite(array).all() for array in arrays):
        raise StationFault(f"the data from {where} holds NaN or infinity")
