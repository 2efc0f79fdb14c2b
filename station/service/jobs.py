"""Long work, such as teaching, that runs beside the cycles: it reports its progress, and can be cancelled."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from station.cycle.faults import named
from station.errors import Conflict, NotFound
from station.records.fields import Frozen

MAX_RUNNING = 4
KEPT = 50  # jobs, the finished ones included


class JobState(StrEnum):
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class JobStatus(Frozen):
    id: str
    kind: str
    user: str
    recipe: int | None = None  # the number of the one that it works on
    state: JobState = JobState.RUNNING
    started_at: datetime
    ended_at: datetime | None = None
    share: float = 0.0  # done so far, from 0 to 1
    message: str = ""  # what it is doing or, once it has failed, why
    waiting: bool = False  # for someone to do what the message says
    detail: dict[str, Any] | None = None  # what it has so far, for a screen that opens later
    result: dict[str, Any] | None = None


class Report:
    """A job's way to say how far it is. Call it in the event loop."""

    def __init__(self, job_id: str, update: Callable[..., None]) -> None:
        self.job_id = job_id
        self._update = update

    def __call__(self, share: float, message: str, *, waiting: bool = False) -> None:
        self._update(self.job_id, share=share, message=message, waiting=waiting)

    def detail(self, **facts: Any) -> None:
        self._update(self.job_id, detail=facts)


Work = Callable[[Report], Awaitable[dict[str, Any]]]


class Jobs:
    """Jobs live as long as the station runs. What they make, they store themselves."""

    def __init__(self, tasks: asyncio.TaskGroup, changed: Callable[[JobStatus], None]) -> None:
        self._tasks = tasks
        self._changed = changed
        self.closed = False  # then a cancellation is the station's stopping, not a user's wish
        self._statuses: dict[str, JobStatus] = {}
        self._running: dict[str, asyncio.Task[dict[str, Any]]] = {}

    def start(
        self, kind: str, user: str, work: Work, cleanup: Callable[[], object] = lambda: None, recipe: int | None = None
    ) -> JobStatus:
        """`work` must not block the loop. `cleanup` follows however the job ends, even if it never begins."""
        if self.closed:
            cleanup()
            raise Conflict("the station is stopping")
        if len(self._running) >= MAX_RUNNING:
            cleanup()
            raise Conflict(f"{MAX_RUNNING} jobs are running; wait for one to end, or cancel it")
        job = JobStatus(id=str(uuid.uuid4()), kind=kind, user=user, recipe=recipe, started_at=datetime.now(UTC))

        def ended(task: asyncio.Task[dict[str, Any]]) -> None:
            del self._running[job.id]
            cleanup()  # first, so that a job that is seen to have ended has left nothing behind
            ending = {"state": JobState.CANCELLED, "message": "cancelled"} if task.cancelled() else task.result()
            self._update(job.id, ended_at=datetime.now(UTC), waiting=False, **ending)

        self._running[job.id] = self._tasks.create_task(self._run(job.id, work), name=kind)
        self._running[job.id].add_done_callback(ended)
        if len(self._statuses) >= KEPT:
            del self._statuses[next(each for each in self._statuses if each not in self._running)]
        self._statuses[job.id] = job
        self._changed(job)
        return job

    def get(self, job_id: str) -> JobStatus:
        if job_id not in self._statuses:
            raise NotFound(f"there is no job {job_id!r}; a restart forgets them")
        return self._statuses[job_id]

    def all(self) -> list[JobStatus]:
        """Newest first."""
        return list(reversed(self._statuses.values()))

    def cancel(self, job_id: str) -> JobStatus:
        """The job is `cancelled` once it has wound up. One that has ended stays as it is."""
        if (task := self._running.get(job_id)) and not task.cancelling():
            task.cancel()
        return self.get(job_id)

    def close(self) -> None:
        """Cancels every job, and takes no more."""
        self.closed = True
        for job_id in self._running:
            self.cancel(job_id)

    async def _run(self, job_id: str, work: Work) -> dict[str, Any]:
        """Returns the last changes to the job's status."""
        try:
            result = await work(Report(job_id, self._update))
        except Exception as error:
            return {"state": JobState.FAILED, "message": str(named(error))}
        return {"state": JobState.DONE, "share": 1.0, "message": "done", "result": result}

    def _update(self, job_id: str, **changes: Any) -> None:
        self._statuses[job_id] = self._statuses[job_id].model_copy(update=changes)
        self._changed(self._statuses[job_id])
