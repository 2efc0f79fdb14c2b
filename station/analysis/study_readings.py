"""A gauge study's readings, from stored cycles or from a table."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, islice
from pathlib import Path

import numpy as np

from drivers.arrays import Floats, Ints
from drivers.recorded import BadFile
from drivers.recorded.layout import without_unit
from drivers.recorded.sheet import Sheet, read_sheet
from station.errors import BadInput, NotFound
from station.quality.studies import own_half_width_db
from station.recipe.schema import Recipe
from station.records.queries import Filter
from station.records.schema import serial_key
from station.records.series import Characteristic
from station.records.store import Store

MAX_READINGS = 2000
MAX_CHECKS = 200
_PARTS, _OPERATORS = ("part", "serial", "part number", "sample"), ("operator", "appraiser", "inspector")
_COUNTERS = ("trial", "run", "repeat", "replicate", "order", "no", "number")
_REFERENCES = ("reference", "reference value", "true value")
_TRIAL = re.compile(r"(trial|run|repeat|replicate|reading|measurement)[ _]*\d+", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Readings:
    source: str
    simulated: bool
    parts: tuple[str, ...]
    operators: tuple[str, ...]
    checks: tuple[Characteristic, ...]
    values: Floats  # (parts, operators, trials, checks)
    own_half_widths: Floats  # (checks,): of the stated intervals, without the gauge's error
    reference: float | None = None  # if the table states one


def from_records(store: Store, where: Filter) -> Readings:
    """The operator is whoever started the cycle or, where that tells none apart, its batch."""
    judged = (record for record in store.records(where) if record.verdict.judges_part)
    records = list(islice(judged, MAX_READINGS + 1))
    if not records:
        raise NotFound(f"no study cycles of {where.recipe!r} match: test the parts with the purpose 'study'")
    if len(records) > MAX_READINGS:
        raise BadInput(f"over {MAX_READINGS} study cycles match: say when the study began")
    if len({record.simulated for record in records}) > 1:
        raise BadInput("these study cycles are partly simulated and partly real: say when the study began")
    found = [{check.name: check for check in record.checks} for record in records]
    names = [name for name in found[-1] if all(name in each and each[name].ci95 for each in found)][:MAX_CHECKS]
    if not names:
        raise BadInput("these study cycles have no measured value in common")
    values = np.array([[(each[name].value, *(each[name].ci95 or ())) for name in names] for each in found], dtype=float)
    specs = {text: Recipe.model_validate(tomllib.loads(text)).erp for text in {each.recipe_toml for each in records}}
    stated_db = np.array([[spec.gauge_sd_db if (spec := specs[each.recipe_toml]) else 0.0] for each in records])
    own = np.median(own_half_width_db((values[..., 2] - values[..., 1]) / 2, stated_db), axis=0)
    users = [record.user or "" for record in records]
    operators = users if len(set(users)) > 1 else [record.batch or "" for record in records]
    parts, operators, rows = _arranged([record.serial for record in records], operators)
    checks = tuple(Characteristic.of(found[-1][name]) for name in names)
    source = f"{len(records)} study cycles of {where.recipe}"
    return Readings(source, records[0].simulated, tuple(parts), tuple(operators), checks, values[..., 0][rows], own)


def from_table(path: Path) -> Readings:
    """A row for each reading and a column for each check, or else a column for each trial of one check."""
    try:
        sheet = read_sheet(path)
        (part, parts), (operator, operators) = _labels(sheet, _PARTS), _labels(sheet, _OPERATORS)
        if part is None:
            _require_one_part(sheet, operator)
        others = {part, operator, *map(sheet.find, _COUNTERS + _REFERENCES)}
        titles = [title for title in sheet.numeric if title not in others and not _counts_rows(sheet, title)]
        trials = [title for title in titles if _TRIAL.fullmatch(without_unit(title))]
        titles = trials or titles  # beside trials stand only their mean, their range and the like
        if not titles:
            raise BadInput(f"{path}: none of the columns {', '.join(sheet.columns):.300} holds readings")
        if len(titles) > MAX_CHECKS or len(sheet.lines) > MAX_READINGS:
            raise BadInput(f"{path}: a study has at most {MAX_CHECKS} columns of readings, and {MAX_READINGS} rows")
        values = np.column_stack([sheet.numbers(title) for title in titles])
        stated = {value for title in filter(None, map(sheet.find, _REFERENCES)) for value in sheet.numbers(title)}
    except BadFile as error:
        raise BadInput(str(error)) from error
    if not (np.abs([*values.ravel(), *stated]) < 1e15).all():
        raise BadInput(f"{path}: a reading is not a finite number of a likely size")
    checks = [_named(without_unit(title), title) for title in titles]
    if trials:
        parts, operators, values = parts * len(titles), operators * len(titles), values.T.reshape(-1, 1)
        checks = [_named("value", titles[0])]
    parts, operators, rows = _arranged(parts, operators)
    reference = float(*stated) if len(stated) == len(parts) == len(checks) == 1 else None
    return Readings(
        path.name, False, tuple(parts), tuple(operators), tuple(checks), values[rows], np.zeros(len(checks)), reference
    )


def _require_one_part(sheet: Sheet, operator: str | None) -> None:
    """Or the differences between parts would be taken for the gauge's scatter."""
    others = {*sheet.numeric, operator, sheet.find("date")}
    for title in (title for title in sheet.columns if title not in others):
        if len(labels := set(sheet.text(title)) - {""}) > 1 and 2 * len(labels) <= sum(map(bool, sheet.text(title))):
            raise BadFile(
                f"{sheet.source}: no column has the title 'part', yet {title!r:.40} divides the rows into groups; "
                "call it 'part' or 'operator', or remove it"
            )


def _counts_rows(sheet: Sheet, title: str) -> bool:
    return len(sheet.lines) > 2 and sheet.text(title) == tuple(str(row + 1) for row in range(len(sheet.lines)))


def _labels(sheet: Sheet, names: Sequence[str]) -> tuple[str | None, list[str]]:
    """An empty cell repeats the one above, as in a merged cell."""
    title = next(filter(None, map(sheet.find, names)), None)
    cells = sheet.text(title) if title else [""] * len(sheet.lines)
    return title, list(accumulate(cells, lambda above, cell: cell or above))


def _named(name: str, title: str) -> Characteristic:
    unit = title.removeprefix(without_unit(title)).strip()[1:-1] or "dB" * bool(re.search(r"(?i)[ _]db$", title))
    return Characteristic(step="", name=name, unit=unit, lower_limit=None, upper_limit=None)


def _arranged(parts: list[str], operators: list[str]) -> tuple[list[str], list[str], Ints]:
    """The parts, the operators, and the rows as (parts, operators, trials)."""
    cells = defaultdict(list)
    for row, cell in enumerate(zip(map(serial_key, parts), map(serial_key, operators), strict=True)):
        cells[cell].append(row)
    part_names, operator_names = ({serial_key(each): each for each in labels} for labels in (parts, operators))
    trials = max(*map(len, cells.values()), 2)
    for part, part_name in part_names.items():
        for operator, operator_name in operator_names.items():
            if (found := len(cells[part, operator])) < trials:
                which = f"part {part_name}" if part else "the part"
                raise BadInput(
                    f"{which} has {found} reading(s){f' by {operator_name}' if operator else ''}, and needs {trials}: "
                    "in a study, each operator measures each part equally often, and at least twice"
                )
    rows = np.array([[cells[part, operator] for operator in operator_names] for part in part_names])
    return list(part_names.values()), list(operator_names.values()), rows
