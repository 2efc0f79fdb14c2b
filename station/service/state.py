"""The state of the running station, as front ends read it and wait for it. Only the controller changes it.

connecting → ready ⇄ testing | teaching | aligning        any → fault → (reset) → connecting
"""

import asyncio
import uuid
from collections.abc import Callable

import structlog

from drivers.interfaces import Bench
from station.config import Config
from station.cycle.job import Request
from station.records.store import Store
from station.service.desk import Desk
from station.service.events import EventHub
from station.service.monitor import Monitor
from station.service.orders import Fault, Result, Source
from station.service.results import NokRun
from station.service.runner import Runner
from station.service.status import Health, Mode, Status

log = structlog.get_logger()


class StationState:
    def __init__(self, config: Config, store: Store, bench: Bench, monitor: Monitor) -> None:
        self.events = EventHub(self.status)
        self.simulated = bench.simulated
        self.fault: Fault | None = None
        self._name = config.station.name
        self._run = str(uuid.uuid4())
        self._monitor = monitor
        self._desk = Desk(config.station)
        self._noks = NokRun(config.station.warn_after_noks)
        self._runner = Runner(config, store, bench, self.events, self._changed)
        self._health: tuple[Health, ...] = ()
        self._last: Result | None = None
        self._connecting, self._testing, self._stopping = True, False, False
        self._held: Mode | None = None  # what the bench is kept from production for
        self._listeners: list[Callable[[], None]] = []
        self._change = asyncio.Event()

    @property
    def mode(self) -> Mode:
        if self._stopping:
            return Mode.STOPPING
        if self._connecting:
            return Mode.CONNECTING
        if self.fault:
            return Mode.FAULT
        return self._held or (Mode.TESTING if self._testing else Mode.READY)

    @property
    def ready(self) -> bool:
        return self.mode is Mode.READY

    @property
    def busy(self) -> bool:
        return self._testing or self._held is not None

    @property
    def request(self) -> Request:
        return self._runner.request

    @property
    def warnings(self) -> tuple[str, ...]:
        advisories = (f"{each.name}: {each.detail}" for each in self._health if each.state == "warning")
        return (*self._noks.warnings, *advisories)

    @property
    def warning(self) -> bool:
        return bool(self.warnings)

    def owns_start(self, source: Source) -> bool:
        return self._desk.owner in (None, source)

    def status(self) -> Status:
        return Status(
            run=self._run,
            station=self._name,
            mode=self.mode,
            ready=self.ready,
            simulated=self.simulated,
            fault=self.fault,
            warnings=self.warnings,
            start_owner=self._desk.owner,
            scanned=self._desk.scanned,
            running=self._runner.running,
            request=self.request,
            last=self._last,
            shift=self._monitor.shift,
            health=self._health,
        )

    def on_change(self, call: Callable[[], None]) -> None:
        self._listeners.append(call)

    async def until(self, holds: Callable[[], object]) -> None:
        """Waits for a state of the station. The caller sets the deadline."""
        while not holds():
            await self._change.wait()

    def _wake(self) -> None:
        self._change.set()
        self._change.clear()

    def _changed(self) -> None:
        self._wake()
        for call in self._listeners:
            try:
                call()
            except Exception:
                log.exception("a listener failed")
        self.events.status_changed()
