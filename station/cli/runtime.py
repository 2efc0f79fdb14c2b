"""The station as the commands for single parts see it: give it a job, and get an outcome."""

import argparse
import asyncio
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from drivers.interfaces import Bench
from station.cli.display import Display
from station.cli.host import Host
from station.cli.status import Status, tell
from station.config import Config, SimulatedBenchConfig
from station.cycle.benches import Line, make_line
from station.cycle.connection import connect, disconnect, guarded
from station.cycle.engine import Engine, Outcome
from station.cycle.job import Job
from station.cycle.logs import logging_to
from station.cycle.signals import on_stop_signals
from station.errors import BadInput, NotTested, StationFault
from station.records.record import Purpose, Verdict
from station.records.retests import check_retest
from station.records.store import Store
from station.service.lock import keep_benches_apart, only_station

T = TypeVar("T")


class Terminal:
    def __init__(self, host: Host, store: Store, bench: Bench | None, display: Display) -> None:
        self.display = display
        self.store = store
        self.stopped = False  # by a signal: no further part may start
        self._runner = host.runner
        self._bench = bench
        self._station = host.config.station.name
        self._engine = Engine(store, bench, display.listen, host.config.records.min_free_mb)

    def measure(self, job: Job) -> Outcome:
        """Run one cycle. A signal aborts it."""
        loop = self._runner.get_loop()

        def abort(name: str) -> None:
            self.stopped = True
            # A turn later, so that a cycle that is just beginning is found.
            loop.call_soon_threadsafe(loop.call_soon, self._engine.abort, f"stopped by {name}")

        with self.display.working(job.serial), on_stop_signals(abort):
            outcome = self._runner.run(self._run(job))
        for note in outcome.record.notes:
            tell(f"{job.serial}: {note}")
        if outcome.record.verdict in (Verdict.ERROR, Verdict.ABORTED):
            tell(f"{job.replayed_file or job.serial}: {outcome.record.reason}")
        return outcome

    def test(self, job: Job) -> Outcome:
        """Run one cycle and show its verdict."""
        outcome = self.measure(job)
        self.display.verdict(outcome.record)
        return outcome

    def wait(self, what: str, work: Coroutine[Any, Any, T]) -> T:
        """Run work that is no cycle. A signal cancels it."""
        loop = self._runner.get_loop()
        task = loop.create_task(work)

        def cancel(name: str) -> None:
            loop.call_soon_threadsafe(task.cancel)

        try:
            with self.display.working(what), on_stop_signals(cancel):
                return loop.run_until_complete(task)
        except asyncio.CancelledError:
            raise KeyboardInterrupt from None

    async def _run(self, job: Job) -> Outcome:
        if self._bench and not self._bench.simulated and job.purpose is Purpose.PRODUCTION:
            recipe = job.recipe.recipe
            check_retest(job.serial, self.store.history(job.serial, recipe.name), recipe.max_retests)
        async with guarded(self._bench, self._engine.abort):
            job = replace(job, origin=replace(job.origin, station=self._station))
            return await self._engine.run(job, "stopped" if self.stopped else None)


@contextmanager
def open_terminal(args: argparse.Namespace, host: Host, bench: Bench | None) -> Iterator[Terminal]:
    with ExitStack() as stack:
        if bench and not bench.simulated:  # a running station holds the instruments
            stack.enter_context(only_station(args.data))
        stack.enter_context(threadpool_limits(1))  # the other cores are the worker's
        store = stack.enter_context(Store(args.data))
        if bench:
            keep_benches_apart(args.data, bench.simulated)
        stack.enter_context(logging_to(args.data))
        terminal = Terminal(host, store, bench, Display(args.json))
        if bench:
            stack.callback(_disconnect, terminal, bench)
            terminal.wait("connecting", connect(bench))
        store.abort_open_attempts()
        yield terminal


def test_files(args: argparse.Namespace, host: Host, paths: Sequence[Path], make_job: Callable[[Path], Job]) -> Status:
    """Each file is a part. One that cannot be read is reported, and the rest go on."""
    status = Status.OK
    with open_terminal(args, host, bench=None) as terminal:
        for path in paths:
            try:
                job = make_job(path)
            except BadInput as error:
                tell(error)
                status = max(status, Status.BAD_INPUT)
                continue
            status = max(status, status_of(terminal.test(job)))
            if terminal.stopped:
                return Status.FAULT
    return status


def paced(args: argparse.Namespace, config: Config, real_time: bool = False) -> Config:
    """A simulated bench keeps `real_time`, unless the command line or the config says otherwise."""
    if not isinstance(config.bench, SimulatedBenchConfig):
        return config
    chosen = next(each for each in (args.real_time, config.bench.real_time, real_time) if each is not None)
    return config.model_copy(update={"bench": config.bench.model_copy(update={"real_time": chosen})})


def configured_line(args: argparse.Namespace, host: Host) -> Line:
    return make_line(paced(args, host.config).bench, args.data)


def status_of(outcome: Outcome) -> Status:
    match outcome.record.verdict:
        case Verdict.PASS:
            return Status.OK
        case Verdict.FAIL | Verdict.INCONCLUSIVE:
            return Status.NOT_PASSED
    bad_scan = isinstance(outcome.fault, NotTested) and outcome.record.replayed_file is not None
    return Status.BAD_INPUT if bad_scan or isinstance(outcome.fault, BadInput) else Status.FAULT


def _disconnect(terminal: Terminal, bench: Bench) -> None:
    """The outputs are safe and the verdicts are given, so a failure here is only reported."""
    try:
        terminal.wait("closing", disconnect(bench))
    except StationFault as error:
        tell(error)
