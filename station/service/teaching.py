"""Teaching as a job. It works in a copy of a revision and ends in a new draft; no limit changes by itself."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from station.analysis.process import Analysis
from station.cycle.benches import Line
from station.cycle.erp.teaching import learn_scans
from station.cycle.job import Origin
from station.cycle.known import Known
from station.cycle.needs import Needs, needs_of
from station.cycle.plan import Plan
from station.cycle.teaching import Classroom, Lesson, NotMeasured, check_count
from station.errors import BadInput, Conflict
from station.file_names import by_name_alone
from station.recipe.loading import LoadedRecipe
from station.recipe.radiation import compute_radiation
from station.revisions import Library, Scratch, Signature, keep_lessons
from station.service.controller import Controller
from station.service.jobs import Jobs, JobStatus, Report
from station.service.learning import Recordings, learn_recordings, train_resonance
from station.service.status import Mode
from station.service.teach_in import TeachIn
from station.watching import watched
from station.worker.interface import Worker

CONFIRM_S = 1800.0  # production stands still while the station waits for a reference
RECORDINGS_S = 3600.0
TRAINING_S = 86_400.0
_MEASURING = 0.9  # of the job's progress


@dataclass(frozen=True)
class _Waiting:
    job_id: str
    room: Classroom
    needs: Needs
    confirmed: asyncio.Future[tuple[str, Mapping[str, float]]]


@dataclass
class Teaching:
    station: str
    controller: Controller
    jobs: Jobs
    library: Library
    line: Line
    worker: Worker
    spare_worker: Callable[[], Worker]  # learns, so that production's worker is free meanwhile
    analysis: Analysis
    _waiting: _Waiting | None = None

    def from_scans(
        self,
        recipe: int,
        revision: int | None,
        scans: Mapping[str, Path],
        who: str,
        modes: Path | None = None,
        cleanup: Callable[[], object] = lambda: None,
    ) -> JobStatus:
        """Teaches the ERP step from full scans, by serial. Production goes on."""

        async def work(report: Report) -> dict[str, Any]:
            report(0, "starting")
            async with self._scratch(recipe, revision) as scratch, self.spare_worker() as worker:
                with by_name_alone(*scans.values(), modes):
                    learnt = await learn_scans(scratch.loaded, self.library.data_dir, scans, worker, modes, report)
                return await self._save(scratch, Lesson({"erp": learnt}), who, f"Taught from {len(scans)} scans")

        return self.jobs.start("teaching", who, work, cleanup, recipe)

    def from_recordings(
        self, recipe: int, revision: int | None, given: Recordings, who: str, cleanup: Callable[[], object]
    ) -> JobStatus:
        """Teaches the resonance or the Barkhausen step. Production goes on."""

        async def work(report: Report) -> dict[str, Any]:
            report(0, "starting")
            async with self._scratch(recipe, revision) as scratch:
                args = scratch.loaded, given
                with by_name_alone(*given.files.values()):
                    learnt = await self.analysis.work(learn_recordings, *args, report=report, deadline_s=RECORDINGS_S)
                reason = f"Taught the {given.step} step from {len(given.files)} recordings"
                return await self._save(scratch, Lesson({given.step: learnt}), who, reason)

        return self.jobs.start("teaching", who, work, cleanup, recipe)

    def train(
        self,
        recipe: int,
        revision: int | None,
        who: str,
        table: Path | None = None,
        cleanup: Callable[[], object] = lambda: None,
    ) -> JobStatus:
        """Trains the resonance step, on a table of solved parts or else on its built-in shape. Production goes on."""

        async def work(report: Report) -> dict[str, Any]:
            report(0, "starting")
            async with self._scratch(recipe, revision) as scratch:
                args = scratch.loaded, self.library.data_dir / "solves", table
                with by_name_alone(table):
                    found = await self.analysis.work(train_resonance, *args, report=report, deadline_s=TRAINING_S)
                by = Signature(author=who, reason=f"Trained the resonance step on {found['solved']} solved parts")
                draft = await asyncio.to_thread(self.library.save_scratch, scratch, by)
                return {"recipe": recipe, "revision": draft.revision, **found}

        return self.jobs.start("training", who, work, cleanup, recipe)

    def radiation(self, recipe: int, revision: int, who: str) -> JobStatus:
        """Computes the revision's radiation matrix. Production goes on."""

        async def work(report: Report) -> dict[str, Any]:
            report.detail(revision=revision)
            await self._radiation((await asyncio.to_thread(self.library.checkout, recipe, revision)).loaded, report)
            return {"recipe": recipe, "revision": revision}

        return self.jobs.start("radiation", who, work, recipe=recipe)

    def live(
        self,
        recipe: int,
        revision: int | None,
        parts: int,
        who: str,
        known: Known | None = None,
        points: int | None = None,
    ) -> JobStatus:
        """Teaches every step on the bench. It waits for `confirm` before each part, until it has `parts` good ones.

        It begins with the parts of a teach-in of the same revision that was interrupted.
        """
        check_count(parts)

        async def work(report: Report) -> dict[str, Any]:
            report(0, "waiting for the bench")
            async with self._scratch(recipe, revision) as scratch:
                await self._radiation(scratch.loaded, report)
                plan = await asyncio.to_thread(Plan.prepare, scratch.loaded, self.library.data_dir, scratch.revision)
                needs = await asyncio.to_thread(needs_of, plan)
                needs.check_start(parts)
                room = await asyncio.to_thread(Classroom, plan, self.line, known or {}, points)
                teach_in = TeachIn(self.library, scratch, room)
                try:
                    await self._gather(teach_in, needs, parts, who, report)
                    report(_MEASURING, "learning")
                    async with self.spare_worker() as worker:
                        lesson = await teach_in.learn(worker)
                except asyncio.CancelledError:
                    if not self.jobs.closed:  # by a person, and not by the station's end
                        teach_in.forget()
                    raise
                result = await self._save(scratch, lesson, who, f"Taught from {len(room.parts)} parts on the bench")
                teach_in.forget()
                return result

        return self.jobs.start("teaching", who, work, recipe=recipe)

    def confirm(self, job_id: str, serial: str, known: Mapping[str, float] | None = None) -> None:
        """The reference part of this serial is in the fixture."""
        self.jobs.get(job_id)
        waiting = self._waiting
        if waiting is None or waiting.job_id != job_id or waiting.confirmed.done():
            raise Conflict("that job is not waiting for a part")
        if self.controller.mode is not Mode.TEACHING:
            raise Conflict("the station has a fault; reset it, then confirm the part")
        waiting.room.check_new(serial)
        waiting.needs.check_known(serial, waiting.room.known(serial, known))
        waiting.confirmed.set_result((serial, known or {}))

    async def _radiation(self, loaded: LoadedRecipe, report: Report) -> None:
        await watched(partial(compute_radiation, loaded, self.library.data_dir), report)

    async def _gather(self, teach_in: TeachIn, needs: Needs, parts: int, who: str, report: Report) -> None:
        room, origin = teach_in.room, Origin(self.station, "rest", who)

        def tell() -> None:
            report.detail(parts=parts, taken=[part.record.serial for part in room.parts], refused=dict(room.refused))

        tell()
        async with self.controller.teaching() as measure:
            await asyncio.to_thread(teach_in.resume)
            news = f"{len(room.parts)} part(s) are kept from the interrupted teach-in. " if room.parts else ""
            tell()
            while (have := len(room.parts)) < parts:
                share = _MEASURING * have / parts
                ask = f"{news}Put reference part {have + 1} of {parts} in the fixture, and confirm its serial"
                waiting = _Waiting(report.job_id, room, needs, asyncio.get_running_loop().create_future())
                serial, known = await self._confirmed(waiting, partial(report, share, ask, waiting=True))
                report(share, f"measuring {serial}")
                try:
                    why = room.take(await measure(partial(room.job, serial, self.worker, origin, known)))
                except NotMeasured as error:  # the parts so far are kept, and a fault can be reset meanwhile
                    why = str(error)
                news = f"{serial} is no reference: {why}. " if why else ""
                await asyncio.to_thread(teach_in.note)
                tell()

    async def _confirmed(self, waiting: _Waiting, ask: Callable[[], None]) -> tuple[str, Mapping[str, float]]:
        self._waiting = waiting
        try:
            ask()
            return await asyncio.wait_for(waiting.confirmed, CONFIRM_S)
        except TimeoutError:
            raise BadInput(f"no part was confirmed within {CONFIRM_S / 60:g} minutes") from None
        finally:
            self._waiting = None

    @asynccontextmanager
    async def _scratch(self, recipe: int, revision: int | None) -> AsyncIterator[Scratch]:
        stack = ExitStack()
        try:
            yield await asyncio.to_thread(stack.enter_context, self.library.scratch(recipe, revision))
        finally:
            await asyncio.to_thread(stack.close)

    async def _save(self, scratch: Scratch, lesson: Lesson, who: str, reason: str) -> dict[str, Any]:
        await asyncio.to_thread(keep_lessons, scratch.loaded, lesson.steps, lesson.refused)
        draft = await asyncio.to_thread(self.library.save_scratch, scratch, Signature(author=who, reason=reason))
        return {
            "recipe": scratch.number,
            "revision": draft.revision,
            "steps": {step: learnt.report for step, learnt in lesson.steps.items()},
            "limits": lesson.limits,
            "refused": lesson.refused,
        }
