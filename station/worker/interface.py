"""What a cycle asks of a worker, and how it carries on when the worker is lost.

Every call has its own deadline and may be cancelled. Failures are raised as WorkerFault.
"""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, NoReturn, Protocol, Self, TypeVar

import structlog

from drivers.arrays import Floats
from station.codec import pack
from station.erp.estimate import Advice, Drawing, Estimate, Reviewed
from station.erp.problem import Problem
from station.erp.samples import Sample
from station.erp.taught import Lesson, Reference
from station.errors import BadInput
from station.worker import protocol
from station.worker.faults import WorkerFault, WorkerLost, WorkerUnfit
from station.worker.protocol import (
    Add,
    Close,
    Conclude,
    Conclusion,
    Done,
    Draw,
    Failure,
    Hello,
    Open,
    Resume,
    Review,
    Teach,
    Working,
)
from station.worker.soundness import require_sound_advice, require_sound_estimate

MAX_RESTARTS = 2  # for one part, or one lesson
CHECK_S, RETRY_S = 1.0, 5.0  # between looks at a worker that is well, and at one that has failed
_CYCLE_EFFORT = 10  # of a review, and of each reference, which is left out and tried in a cycle of its own
_STEP_EFFORT = 4  # of one step of the published method, at worst the eigenvalues of 3600 nodes
_MOST_FACTORISED = 1000  # points; a fit factorises fewer, however many were measured

T = TypeVar("T")
log = structlog.get_logger()


@dataclass(frozen=True)
class WorkerHealth:
    state: Literal["starting", "ready", "failed"]
    detail: str  # why it was last lost, while it is not ready
    device: str | None
    losses: int  # since the station started


class Link(Protocol):
    """One life of a worker: the sessions opened over a link are gone with it."""

    device: str | None

    async def ask(self, cycle: str, request: protocol.Request, effort: float) -> protocol.Reply:
        """`effort` is 1 for a small request, and stretches the deadline."""

    async def tell(self, cycle: str, request: protocol.Request) -> None:
        """Send without waiting for a reply."""

    async def close(self) -> None: ...


class Worker(ABC):
    """Use as `async with`. Requests are served one at a time."""

    def __init__(self) -> None:
        self.health = WorkerHealth("starting", "", None, 0)
        self._link: Link | None = None
        self._turn = asyncio.Lock()
        self._matrix: tuple[Link, str] | None = None  # the digest of the radiation matrix that a link's worker holds

    @abstractmethod
    def _connect(self) -> Link: ...

    def start(self) -> None:
        """Get the worker going without waiting for it. Needs no event loop, so call it early."""
        self._current()

    @property
    def device(self) -> str | None:
        """The device named in the latest reply, such as `cpu` or `cuda (NVIDIA H100)`; None before any."""
        return self._link.device if self._link else None

    async def ready(self) -> str:
        """Wait until the worker answers, and return its device."""
        await self._persist(lambda link: _ask(link, "", Hello(), Done))
        return str(self.device)

    async def keep_alive(self) -> NoReturn:
        """Keep `health` current and replace a lost worker before a part needs it. Cancel this before `close`."""
        while True:
            with suppress(WorkerFault):
                await self.ready()
            await asyncio.sleep(CHECK_S if self.health.state == "ready" else RETRY_S)

    def session(self, cycle: str, problem: Problem) -> "WorkerSession":
        return WorkerSession(self, cycle, problem)

    async def teach(self, problem: Problem, references: Sequence[Reference], modes: Floats | None = None) -> Lesson:
        """Raises BadInput for references that cannot be used. Cancelling it ends a local worker, and so the work."""
        request = Teach(problem, tuple(references), modes)
        effort = _CYCLE_EFFORT * (1 + len(references)) * _effort(problem, problem.max_points)
        if problem.paper:
            effort += problem.paper.training_s(problem.surface.reachable_nodes, len(problem.lines_hz))

        async def work(link: Link) -> Lesson:
            try:
                return await _ask(link, "", request, Lesson, effort)
            except asyncio.CancelledError:
                await self.close()
                raise

        return await self._persist(work)

    async def review(self, problem: Problem, samples: Sequence[Sample], cut_short: bool) -> Reviewed:
        """What a stored part's samples say under this problem. `cut_short`: its cycle ran out of time."""
        request, effort = Review(problem, tuple(samples), cut_short), _CYCLE_EFFORT * _effort(problem, len(samples))

        async def work(link: Link) -> Reviewed:
            reviewed = await _ask(link, "", request, Reviewed, effort)
            require_sound_estimate(problem, reviewed.estimate)
            return reviewed

        return await self._persist(work)

    async def close(self) -> None:
        link, self._link = self._link, None
        if link:
            await link.close()

    async def __aenter__(self) -> Self:
        self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _current(self) -> Link:
        self._link = self._link or self._connect()
        return self._link

    async def _persist(self, work: Callable[[Link], Awaitable[T]], losses: list[str] | None = None) -> T:
        """Do the work, again on a new worker if this one is lost. Calls may share one bound on `losses`."""
        losses = [] if losses is None else losses
        async with self._turn:
            while len(losses) <= MAX_RESTARTS:
                link = self._current()
                try:
                    result = await work(link)
                except (WorkerLost, WorkerUnfit) as error:
                    if link is not self._link:
                        raise WorkerFault("the worker was shut down") from error
                    await self._give_up(error)
                    if isinstance(error, WorkerUnfit):
                        raise
                    losses.append(str(error))
                else:
                    self.health = WorkerHealth("ready", "", link.device, self.health.losses)
                    return result
        fault = WorkerFault(f"the worker was lost {len(losses)} times; the last time, {losses[-1]}")
        self.health = replace(self.health, state="failed", detail=str(fault))
        raise fault

    async def _give_up(self, error: WorkerLost | WorkerUnfit) -> None:
        log.warning("worker lost", cause=str(error))
        failed = isinstance(error, WorkerUnfit) or self.health.state == "failed"
        self.health = WorkerHealth("failed" if failed else "starting", str(error), None, self.health.losses + 1)
        await self.close()


class WorkerSession:
    """One part's `Session`, held by the worker. Use as `async with`, or call `close`."""

    def __init__(self, worker: Worker, cycle: str, problem: Problem) -> None:
        self._worker = worker
        self._cycle = cycle
        self._problem = problem
        self._history: list[Open | Add] = [Open(problem)]
        self._link: Link | None = None
        self._sent = 0  # how much of the history has gone over `_link`
        self._advice: dict[int, Advice] = {}  # by place in the history
        self._losses: list[str] = []

    async def start(self) -> Advice:
        return await self._advice_on(0)

    async def add(self, sample: Sample) -> Advice:
        """Once this call has begun, the sample counts towards `conclude` even if the call is cancelled."""
        held = len(self._history) - 1
        self._history.append(Add(held, sample))
        return await self._advice_on(held + 1)

    async def conclude(self) -> Estimate | None:
        return await self._worker._persist(self._conclude, self._losses)

    async def draw(self, deadline_s: float) -> Drawing:
        """Empty if the worker cannot give it in time: a picture is worth neither a restart nor a verdict."""
        try:
            async with asyncio.timeout(deadline_s), self._worker._turn:
                if self._link and self._link is self._worker._link:
                    return await _ask(self._link, self._cycle, Draw(self._sent - 1), Drawing)
        except (TimeoutError, WorkerLost, WorkerFault) as error:
            log.info("no map", cause=str(error) or f"it took over {deadline_s:g} s")
        return Drawing()

    async def close(self) -> None:
        """Never waits for the worker and never fails, so it is safe on the way out of an abort."""
        link, self._link = self._link, None
        if link:
            await link.tell(self._cycle, Close())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _advice_on(self, place: int) -> Advice:
        await self._worker._persist(lambda link: self._catch_up(link, place + 1), self._losses)
        return self._advice[place]

    async def _conclude(self, link: Link) -> Estimate | None:
        held = len(self._history) - 1
        await self._catch_up(link, held + 1)
        reply = await _ask(link, self._cycle, Conclude(held), Conclusion, _effort(self._problem, held))
        require_sound_estimate(self._problem, reply.estimate)
        return reply.estimate

    async def _catch_up(self, link: Link, end: int) -> None:
        """Send what this link has not seen of the history up to `end`: all of it, if the link is new."""
        if link is not self._link:
            self._link, self._sent = link, 0
            await _ask(link, "", Hello(), Done)
        for place in range(self._sent, end):
            self._sent = place + 1
            effort = _effort(self._problem, place)
            reply = await (link.ask(self._cycle, self._history[place], effort) if place else self._open(link, effort))
            while isinstance(reply, Working) and self._problem.paper:
                reply = await link.ask(self._cycle, Resume(place), _STEP_EFFORT + effort)
            advice = _expect(self._history[place], reply, Advice)
            require_sound_advice(self._problem, advice)
            first = self._advice.setdefault(place, advice)
            # A session that went another way would take the samples for answers to other questions.
            if advice is not first and pack(advice.actions) != pack(first.actions):
                raise WorkerFault("the new worker chose other points than the lost one, from the same samples")

    async def _open(self, link: Link, effort: float) -> protocol.Reply:
        """A radiation matrix takes megabytes, so it is sent with the first part of a run only."""
        worker, problem = self._worker, self._problem
        if problem.radiation is None:
            return await link.ask(self._cycle, self._history[0], effort)
        held, worker._matrix = worker._matrix, None  # in doubt until the reply has come
        wanted = link, problem.radiation.digest
        request = Open(replace(problem, radiation=None), wanted[1]) if held == wanted else self._history[0]
        reply = await link.ask(self._cycle, request, effort)
        worker._matrix = None if isinstance(reply, Failure) else wanted
        return reply


async def _ask(link: Link, cycle: str, request: protocol.Request, expected: type[T], effort: float = 1) -> T:
    return _expect(request, await link.ask(cycle, request, effort), expected)


def _expect(request: protocol.Request, reply: protocol.Reply, expected: type[T]) -> T:
    match reply:
        case Failure("unknown-cycle", text):
            raise WorkerLost(text)
        case Failure("input", text):
            raise BadInput(text)
        case Failure("numerical", text):
            raise WorkerFault(f"numerical failure in the worker: {text}")
        case Failure(_, text):
            raise WorkerUnfit(f"the worker failed: {text}")
    if not isinstance(reply, expected):
        raise WorkerUnfit(f"the worker answered {type(request).__name__} with {type(reply).__name__}")
    return reply


def _effort(problem: Problem, points: int) -> float:
    """Grows with the two costs of a fit: predicting every line at every node, and factorising."""
    field = len(problem.surface.nodes_m) * len(problem.lines_hz)
    points += problem.radiation.basis.shape[1] if problem.radiation else 0  # each of its shapes costs as a point does
    return 1 + ((points + 10) * field + 10 * min(points, _MOST_FACTORISED) ** 3) / 1e9
