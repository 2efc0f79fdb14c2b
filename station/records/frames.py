"""A cycle's Measurements to and from rows: its samples, its field map, and its surface, which cycles share."""

import hashlib
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from sqlalchemy import Connection, Table, select

from station.codec import pack, unpack
from station.erp.fieldmap import FieldMap
from station.erp.surface import Surface
from station.records.measurements import Measurements
from station.records.schema import cycles, field_maps, frames, surfaces

MAP_STEP_DB = 0.125  # of a thinned map; a power of two, so that half precision holds each multiple exactly


def write_measurements(connection: Connection, cycle: int, measurements: Measurements) -> None:
    _write(connection, frames, pack(replace(measurements, field_map=None, surface=None)), cycle=cycle)
    if measurements.field_map:
        _write(connection, field_maps, pack(measurements.field_map), cycle=cycle)
    sha256 = None
    if measurements.surface:
        sha256 = _digest(measurements.surface)
        if not connection.scalar(select(surfaces.c.sha256).filter_by(sha256=sha256).limit(1)):
            _write(connection, surfaces, pack(measurements.surface), sha256=sha256)
    connection.execute(cycles.update().filter_by(number=cycle).values(raw=True, surface=sha256))


def read_measurements(connection: Connection, cycle: int) -> Measurements | None:
    if not (packed := _read(connection, frames, cycle=cycle)):
        return None
    surface = _read(connection, surfaces, sha256=connection.scalar(select(cycles.c.surface).filter_by(number=cycle)))
    return replace(
        unpack(Measurements, packed),
        field_map=read_field_map(connection, cycle),
        surface=unpack(Surface, surface) if surface else None,
    )


def read_field_map(connection: Connection, cycle: int) -> FieldMap | None:
    packed = _read(connection, field_maps, cycle=cycle)
    if not packed:
        return None
    plain = packed[0].startswith(b"{")  # as it was saved; thinning compresses each frame
    return unpack(FieldMap, packed if plain else [zlib.decompress(frame) for frame in packed])


def shrunk_map(connection: Connection, cycle: int) -> list[bytes]:
    """The map's frames at a third of their size. Only rounded levels compress, and an uncertainty is rounded up."""
    if not (whole := read_field_map(connection, cycle)):
        return []
    departure_db = None if whole.departure_db is None else _in_steps(whole.departure_db, np.round)
    level_db, sd_db = _in_steps(whole.level_db, np.round), _in_steps(whole.sd_db, np.ceil)
    return [*map(zlib.compress, pack(replace(whole, level_db=level_db, sd_db=sd_db, departure_db=departure_db)))]


def thin_measurements(connection: Connection, cycle: int, small_map: Sequence[bytes]) -> None:
    for table in (frames, field_maps):
        connection.execute(table.delete().filter_by(cycle=cycle))
    if small_map:
        _write(connection, field_maps, small_map, cycle=cycle)
    connection.execute(cycles.update().filter_by(number=cycle).values(raw=False))


def _in_steps(values_db: np.ndarray, rounded: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    return (rounded(values_db.astype(float) / MAP_STEP_DB) * MAP_STEP_DB).astype(np.float16)


@lru_cache(maxsize=4)
def _digest(surface: Surface) -> bytes:
    return hashlib.sha256(b"".join(pack(surface))).digest()


def _write(connection: Connection, table: Table, packed: Sequence[bytes], **key: object) -> None:
    rows = [key | {"position": position, "data": data} for position, data in enumerate(packed)]
    connection.execute(table.insert(), rows)


def _read(connection: Connection, table: Table, **key: object) -> Sequence[bytes]:
    return connection.scalars(select(table.c.data).filter_by(**key).order_by(table.c.position)).all()
