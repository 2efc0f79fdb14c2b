"""The running station without its front ends, in one object."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from drivers.interfaces import Bench
from station.analysis.process import Analysis
from station.config import Config
from station.cycle.benches import Line, make_line
from station.cycle.deadline import owned_tasks
from station.cycle.logs import logging_to
from station.gauge.schedule import Schedule
from station.records.forwarding import Forwarder
from station.records.retention import keep_thinning
from station.records.store import Store
from station.revisions import Library
from station.revisions.bundled import withdraw_untouched
from station.service.admission import Admission
from station.service.alignment import GuidedAlignment
from station.service.controller import Controller
from station.service.events import EventHub
from station.service.jobs import Jobs
from station.service.lock import keep_benches_apart, only_station
from station.service.monitor import Monitor
from station.service.plans import Plans
from station.service.teaching import Teaching
from station.service.vigil import Vigil
from station.worker.client import WorkerClient
from station.worker.interface import Worker


@dataclass(frozen=True)
class Station:
    config: Config
    data_dir: Path
    store: Store
    library: Library
    plans: Plans
    line: Line
    worker: Worker  # production's own
    spare_worker: Callable[[], Worker]  # for jobs: `async with station.spare_worker() as worker`
    monitor: Monitor
    controller: Controller
    jobs: Jobs
    teaching: Teaching
    analysis: Analysis
    alignment: GuidedAlignment
    vigil: Vigil

    @property
    def bench(self) -> Bench:
        return self.line.bench

    @property
    def events(self) -> EventHub:
        return self.controller.events

    async def stop(self) -> None:
        """Ends the running cycle, with its outputs safe and its record stored; then the jobs and the event streams."""
        await self.controller.stop()
        self.jobs.close()
        self.analysis.close()
        self.events.end()


@asynccontextmanager
async def open_station(
    config: Config, data_dir: Path, worker: Worker, spare_worker: Callable[[], Worker] | None = None
) -> AsyncIterator[Station]:
    """Yields at once, while the station connects. The caller closes `worker` afterwards."""
    spare_worker = spare_worker or partial(WorkerClient.of, config.worker, spare=True)
    line = make_line(config.bench, data_dir)
    with only_station(data_dir), logging_to(data_dir), Store(data_dir) as store:
        keep_benches_apart(data_dir, line.bench.simulated)
        library = Library(store, data_dir)
        if not line.bench.simulated:
            withdraw_untouched(store)
        library.prune()
        plans = Plans(library, data_dir)
        forwarder = Forwarder(store, config.records)
        analysis = Analysis(data_dir)
        masters = Schedule(store, config.gauge, line.bench.simulated)
        vigil = Vigil(library, masters, analysis)
        monitor = Monitor(config, store, forwarder, vigil)
        name = config.station.name
        async with owned_tasks() as tasks:
            controller = Controller(config, Admission(name, plans, store, line, worker, masters), monitor, tasks)
            jobs = Jobs(tasks, controller.events.job_changed)
            teaching = Teaching(name, controller, jobs, library, line, worker, spare_worker, analysis)
            alignment = GuidedAlignment(controller, jobs, line.bench, data_dir)
            station = Station(
                config,
                data_dir,
                store,
                library,
                plans,
                line,
                worker,
                spare_worker,
                monitor,
                controller,
                jobs,
                teaching,
                analysis,
                alignment,
                vigil,
            )
            endless = {
                "instruments": controller.run(),
                "worker": worker.keep_alive(),
                "plans": plans.keep_prepared(),
                "monitor": monitor.run(controller.look),
                "masters": vigil.watch_masters(),
                "drift": vigil.watch_drift(),
                "forwarding": forwarder.run(),
                "thinning": keep_thinning(store, config.records),
            }
            running = [tasks.create_task(work, name=what) for what, work in endless.items()]
            try:
                yield station
            finally:
                await station.stop()
                for task in running:
                    if not task.cancelling():  # a second cancel would cut short the closing of the instruments
                        task.cancel()
