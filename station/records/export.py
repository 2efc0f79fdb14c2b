"""Stored cycles as a file, made piece by piece so that its size does not matter."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Literal

from station.records.dfq import dfq_lines, one_population
from station.records.progress import Progress, unwatched
from station.records.queries import Filter
from station.records.record import Check, CycleRecord
from station.records.store import Store

Format = Literal["json", "csv", "csv-eu", "dfq"]
FORMATS: dict[Format, str] = {
    "json": "application/x-ndjson",
    "csv": "text/csv; charset=utf-8",
    "csv-eu": "text/csv; charset=utf-8",
    "dfq": "text/plain; charset=windows-1252",
}

_CYCLE_COLUMNS = (
    "id",
    "serial",
    "verdict",
    "reason",
    "reason_code",
    "risk",
    "started_at",
    "ended_at",
    "recipe",
    "recipe_revision",
    "station",
    "purpose",
    "attempt",
    "source",
    "user",
    "batch",
    "conditions",
    "software_version",
    "simulated",
    "replayed_file",
    "worker_device",
    "notes",
)
_CHECK_COLUMNS = (
    "step",
    "check",
    "value",
    "unit",
    "ci95_low",
    "ci95_high",
    "lower_limit",
    "upper_limit",
    "check_risk",
)
# A spreadsheet that expects the other delimiter starts a new cell after each of those.
_FORMULA_START = {
    delimiter: re.compile(rf'(?:^|(?<={other}))(?=[\s\x00"]*[=+\-@＝＋－＠])|^(?=[\t\r])')
    for delimiter, other in ((",", ";"), (";", ","))
}


def export(store: Store, where: Filter, format: Format, progress: Progress = unwatched) -> Iterator[bytes]:
    """Oldest first."""
    read = store.records if progress is unwatched else partial(_counted, store, progress)
    if format == "dfq":
        return (text.encode("cp1252") for text in dfq_lines(read, one_population(store, where)))
    lines = json_lines(read(where)) if format == "json" else csv_lines(read(where), european=format == "csv-eu")
    return (text.encode() for text in lines)


def json_lines(records: Iterable[CycleRecord]) -> Iterator[str]:
    """One line for each cycle."""
    return (record.to_json() + "\n" for record in records)


def csv_lines(records: Iterable[CycleRecord], european: bool = False) -> Iterator[str]:
    """One row for each check, and one for a cycle that has none."""
    delimiter = ";" if european else ","
    cell = partial(_cell, delimiter=delimiter)
    # Without the byte order mark, Excel takes the file for the Windows code page.
    yield "\ufeff" * european + _csv([_CYCLE_COLUMNS + _CHECK_COLUMNS], delimiter)
    for record in records:
        fields = record.model_dump(mode="json", include=set(_CYCLE_COLUMNS))
        fields["notes"] = " ".join(record.notes)
        fields["conditions"] = json.dumps(record.conditions, ensure_ascii=False) if record.conditions else None
        if european:
            for name in ("started_at", "ended_at"):
                fields[name] = f"{getattr(record, name).astimezone():%Y-%m-%d %H:%M:%S}"
        cycle = [cell(fields[name]) for name in _CYCLE_COLUMNS]
        checks = [[*map(cell, _check_values(check))] for check in record.checks] or [[None] * len(_CHECK_COLUMNS)]
        yield _csv((cycle + check for check in checks), delimiter)


def _counted(store: Store, progress: Progress, where: Filter) -> Iterator[CycleRecord]:
    total = store.counts(where).total
    for done, record in enumerate(store.records(where)):
        progress(done / max(total, done + 1), f"read {done} of {total} cycles")
        yield record


def _csv(rows: Iterable[Iterable[object]], delimiter: str) -> str:
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def _check_values(check: Check) -> tuple[object, ...]:
    interval = check.ci95 or (None, None)
    return check.step, check.name, check.value, check.unit, *interval, check.lower_limit, check.upper_limit, check.risk


def _cell(value: object, delimiter: str) -> object:
    """An apostrophe makes a spreadsheet take text as text. Numbers, negative ones too, stay numbers."""
    if isinstance(value, str):
        return _FORMULA_START[delimiter].sub("'", value)
    return str(value).replace(".", ",") if delimiter == ";" and isinstance(value, float) else value
