"""Room on the disk. Thinning takes the raw spectra of old cycles, and keeps their record and field map."""

import asyncio
from datetime import UTC, datetime, timedelta

import structlog
from sqlalchemy import func, select, text

from station.errors import StationFault
from station.records import frames, search
from station.records.audit import add_entry
from station.records.progress import Progress, unwatched
from station.records.queries import Filter
from station.records.schema import cycles, to_us
from station.records.settings import MAX_AGE_DAYS, RecordsSettings
from station.records.store import Store

EVERY_S = 3600.0
PAUSE_S = 0.015  # between two cycles: longer than a waiting writer sleeps, so that a save gets its turn

log = structlog.get_logger()


def weekly_bytes(store: Store) -> int:
    """About what the cycles of the last seven days take up, each counted at the mean size of a stored cycle."""
    with store.reading("measure the records") as connection:
        recent = search.count(connection, Filter(since=datetime.now(UTC) - timedelta(days=7))).total
        stored = connection.scalar(select(func.max(cycles.c.number))) or 1
        size: int = connection.scalar(text("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"))
    return size * recent // stored


async def thin(store: Store, older_than_days: int, who: str, progress: Progress = unwatched) -> int:
    """Returns how many cycles it thinned. Each is a transaction of its own, so it may be stopped at any time."""
    before = datetime.now(UTC) - timedelta(days=min(older_than_days, MAX_AGE_DAYS))
    numbers = await asyncio.to_thread(_unthinned, store, before)
    for done, number in enumerate(numbers):
        progress(done / len(numbers), f"thinned {done} of {len(numbers)} cycles")
        await asyncio.to_thread(_thin_one, store, number, before, None if done else who)
        await asyncio.sleep(PAUSE_S)
    return len(numbers)


async def keep_thinning(store: Store, settings: RecordsSettings) -> None:
    """Until it is cancelled, if the settings ask for it."""
    while settings.thin_after_days is not None:
        try:
            await thin(store, settings.thin_after_days, "station")
        except StationFault as error:
            log.warning("old cycles were not thinned", cause=str(error))
        await asyncio.sleep(EVERY_S)


def _unthinned(store: Store, before: datetime) -> list[int]:
    old = select(cycles.c.number).where(text("raw = 1"), cycles.c.started_us < to_us(before))
    with store.reading("find the old cycles") as connection:
        return list(connection.scalars(old.order_by(cycles.c.started_us)))


def _thin_one(store: Store, number: int, before: datetime, audit_as: str | None) -> None:
    with store.reading("read the field map") as connection:  # so that no save waits for the compressor
        small_map = frames.shrunk_map(connection, number)
    with store.transaction("thin the measurements") as connection:
        frames.thin_measurements(connection, number, small_map)
        if audit_as is not None:
            add_entry(connection, audit_as, "records.thin", "raw spectra", f"before {before:%Y-%m-%d %H:%M} UTC")
        for _ in range(connection.exec_driver_sql("PRAGMA freelist_count").scalar_one()):
            connection.exec_driver_sql("PRAGMA incremental_vacuum(1)")  # Python runs one step of it, whatever it asks
