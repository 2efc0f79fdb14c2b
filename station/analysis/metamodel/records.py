"""Spectra from the station's own cycles."""

import math
from itertools import islice

import numpy as np

from station.analysis.metamodel.file import ColumnsSection, condition_name
from station.analysis.metamodel.source import Source
from station.errors import BadInput
from station.metamodel.data import FREQUENCY, Data, codes
from station.metamodel.terms import MAX_LEVELS
from station.records.queries import Filter
from station.records.record import CycleRecord, Purpose
from station.records.schema import serial_key
from station.records.series import Series
from station.records.store import Store

BATCH = "batch"
NO_BATCH = "(none)"


def read_cycles(store: Store, where: Filter, last: int, stated: ColumnsSection) -> Source:
    """The newest production cycles that got a verdict. Simulated and real ones never mix: the newest decides."""
    where = where.model_copy(update={"purpose": Purpose.PRODUCTION})
    newest = _newest(store, where)
    series = store.series(where.model_copy(update={"simulated": newest.simulated}), last)
    assert newest.erp
    bands = [band for band in newest.erp.bands if not band.overall]  # which comes last, and has no frequency
    in_db = [check for check in newest.checks if (check.step, check.unit) == ("erp", "dB")][: len(bands)]
    places = {(check.step, check.name): place for place, check in enumerate(series.checks)}
    if not all((check.step, check.name) in places for check in in_db):
        raise BadInput(f"none of the last {last} cycles of {where.recipe} got a verdict")
    levels_db = series.values[:, [places[check.step, check.name] for check in in_db]]
    middles_hz = [_middle_hz(band.low_hz, band.high_hz) for band in bands]

    judged = np.array([verdict.judges_part for verdict in series.verdicts]) & np.isfinite(levels_db).any(axis=1)
    conditions, notes = _conditions(series, judged, stated)
    usable = judged & np.all([np.isfinite(values) for values in conditions.values()], axis=0)
    if lacking := int(np.sum(judged & ~usable)):
        notes.append(f"{lacking} cycles were left out, because they lack a condition")
    batches = np.array([batch or NO_BATCH for batch in series.batches])
    if stated.categories not in (None, (), (BATCH,)):
        raise BadInput(f"the only category of a cycle is its {BATCH}")
    if stated.categories != () and (count := len(set(batches[usable]))) > 1:
        if count <= MAX_LEVELS:
            conditions[BATCH] = batches
        else:
            notes.append(f"with over {MAX_LEVELS} batches, their scatter counts as the parts'")

    cycle, band = np.nonzero(np.isfinite(levels_db) & usable[:, None])
    if not len(cycle):
        raise BadInput(f"no cycle of {where.recipe} has a verdict and all of {', '.join(conditions)}")
    columns = {FREQUENCY: np.array(middles_hz)[band]} | {name: values[cycle] for name, values in conditions.items()}
    parts = codes(np.array([serial_key(serial) for serial in series.serials]))[cycle]
    limits = {hz: b.limit_db for hz, b in zip(middles_hz, bands, strict=True) if b.limit_db is not None}
    description = f"{np.sum(usable)} cycles of {where.recipe}"
    return Source(description, Data(columns, levels_db[cycle, band], parts), limits, tuple(notes), newest.simulated)


def _newest(store: Store, where: Filter) -> CycleRecord:
    """It gives the bands and their limits."""
    for record in islice(store.records(where, newest_first=True), 500):
        if record.verdict.judges_part and record.erp and record.erp.bands:
            return record
    raise BadInput(f"the recipe {where.recipe!r} has no recent production cycle with band levels")


def _middle_hz(low_hz: float | None, high_hz: float | None) -> float:
    assert high_hz
    return math.sqrt((low_hz or high_hz / 4) * high_hz)


def _conditions(series: Series, judged: np.ndarray, stated: ColumnsSection) -> tuple[dict[str, np.ndarray], list[str]]:
    """Those that are stated, or else those that at least half of the cycles have."""
    recorded: dict[str, np.ndarray] = {}
    for title, values in sorted(series.conditions.items()):
        name = condition_name(title)
        name = f"condition {name}" if name in (FREQUENCY, BATCH) else name
        recorded[name] = np.where(np.isnan(values), recorded.get(name, np.nan), values)
    if stated.conditions is not None:
        if unknown := [name for name in stated.conditions if name not in recorded]:
            raise BadInput(f"no cycle has the condition {unknown[0]!r}; they have: {', '.join(recorded) or 'none'}")
        return {name: recorded[name] for name in stated.conditions}, []
    rare = [name for name, values in recorded.items() if 2 * np.isfinite(values[judged]).sum() < judged.sum()]
    notes = [f"not taken as conditions, since most cycles lack them: {', '.join(rare)}"] if rare else []
    return {name: values for name, values in recorded.items() if name not in rare}, notes
