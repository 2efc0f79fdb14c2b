"""What the station looks up between its cycles: the shift's counts, the disk, forwarding and the PLC's links."""

import asyncio
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, time, timedelta
from time import monotonic
from typing import Any, Protocol

from station.config import Config
from station.errors import StationFault
from station.records.forwarding import Forwarder
from station.records.queries import Filter
from station.records.record import Purpose
from station.records.retention import weekly_bytes
from station.records.store import Store
from station.service.settings import Source
from station.service.status import Health, HealthState, Shift
from station.service.vigil import Vigil

PERIOD_S = 0.5
GROWTH_PERIOD_S = 600.0
BACKLOG = 1000  # records that may wait for a server that is there
_LINK_STATES: dict[str, tuple[HealthState, str]] = {
    "none": ("unknown", "listening; no heartbeat yet"),
    "alive": ("ok", "heartbeat"),
    "silent": ("fault", "the heartbeat has stopped"),
}


class Link(Protocol):
    @property
    def heartbeat(self) -> str: ...


class Monitor:
    def __init__(self, config: Config, store: Store, forwarder: Forwarder, vigil: Vigil) -> None:
        self.links: Callable[[], Mapping[Any, Link]] = dict  # by source; none until the PLC's servers are up
        self.shift = Shift(since=shift_start(config.station.shifts, datetime.now()))
        self._config = config
        self._store = store
        self._forwarder = forwarder
        self._vigil = vigil
        self._disk = Health(kind="store", name="records", state="unknown")
        self._weekly_mb, self._weekly_due_s = 0, 0.0
        self._recount = asyncio.Event()

    def recount(self) -> None:
        self._recount.set()
        self._vigil.refresh()

    def beating(self) -> Source | None:
        return next((source for source, link in self.links().items() if link.heartbeat == "alive"), None)

    def health(self) -> Iterator[Health]:
        for source, link in self.links().items():
            state, detail = _LINK_STATES[link.heartbeat]
            yield Health(kind="plc", name=source, state=state, detail=detail)
        yield self._disk
        yield from self._vigil.health()
        if (forwarding := self._forwarder.health).enabled:
            behind = forwarding.problem or forwarding.waiting > BACKLOG
            detail = f"{forwarding.waiting} records wait" + (f": {forwarding.problem}" if forwarding.problem else "")
            yield Health(kind="forwarding", name="forwarding", state="warning" if behind else "ok", detail=detail)

    async def run(self, looked: Callable[[], None]) -> None:
        self.recount()
        while True:
            since = shift_start(self._config.station.shifts, datetime.now())
            try:
                if self._recount.is_set() or since != self.shift.since:
                    self._recount.clear()
                    self.shift = await asyncio.to_thread(self._count, since)
                self._disk = await asyncio.to_thread(self._look_at_disk)
            except StationFault as fault:
                self._disk = Health(kind="store", name="records", state="warning", detail=str(fault))
            looked()
            with suppress(TimeoutError):
                async with asyncio.timeout(PERIOD_S):
                    await self._recount.wait()

    def _count(self, since: datetime) -> Shift:
        counts = self._store.counts(Filter(since=since, purpose=Purpose.PRODUCTION))
        return Shift(since=since, **counts.model_dump(exclude={"reasons"}))

    def _look_at_disk(self) -> Health:
        free_mb = self._store.free_bytes() // 10**6
        if monotonic() >= self._weekly_due_s:
            self._weekly_mb, self._weekly_due_s = weekly_bytes(self._store) // 10**6, monotonic() + GROWTH_PERIOD_S
        if free_mb < 2 * self._config.records.min_free_mb + self._weekly_mb:
            detail = f"only {free_mb} MB are free, which may not last a week: free some space, or use `station thin`"
            return Health(kind="store", name="records", state="warning", detail=detail)
        return Health(kind="store", name="records", state="ok", detail=f"{free_mb / 1000:.0f} GB are free")


def shift_start(shifts: Sequence[time], now: datetime) -> datetime:
    """When the present shift began. `shifts` and `now` are as the wall clock shows them."""
    days = (now.date() - timedelta(days=1), now.date())
    return max(start for day in days for shift in shifts if (start := datetime.combine(day, shift)) <= now).astimezone()
