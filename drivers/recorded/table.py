"""A scan as a long-form CSV table: one row for each point and line."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, permutations

import numpy as np
from scipy.spatial import KDTree

from drivers.arrays import Complexes, Floats, Ints
from drivers.recorded.cells import parse_numbers
from drivers.recorded.layout import split_cells
from drivers.recorded.mesh import Patches, point_normals, require_part_sized, span_points
from drivers.recorded.scan import MAX_VALUE, BadFile, Scan
from drivers.recorded.table_header import MAX_TITLE_LINES, UNITS, Header, find_header
from drivers.recorded.units import Quantity, is_rms, motion_unit

MAX_ROWS = 10**7
AREA_SLACK = 300  # how far stated areas may stray from what the points' spacing and extent suggest
_CHUNK_ROWS = 2000  # cells take far more memory as text than as numbers
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0#]+[!?]?")  # such as #N/A, which is no comment
_UNSIGNED = ("area", "frequency", "magnitude", "noise")


def read_table(lines: Iterator[str]) -> Scan:
    top = list(islice(lines, MAX_TITLE_LINES + 1))
    header = find_header(top)
    table = _read_numbers(chain(top[header.line :], lines), header)
    for role in table.keys() & UNITS.keys():
        table[role] *= UNITS[role][header.columns[role].unit]
    above_zero = table["frequency"] > 0
    for role, values in table.items():  # one at a time, to spare memory
        table[role] = values[above_zero]
    if not len(table["line"]):
        raise BadFile("the table has no rows above 0 Hz")

    positions_m = np.column_stack([table["x"], table["y"], table.get("z", np.zeros_like(table["x"]))])
    require_part_sized(positions_m)
    lines_hz, rows = _arrange(positions_m, table)
    nodes_m = positions_m[rows[:, 0]]
    if np.ptp(rows, axis=1).max() < len(lines_hz):  # each point's rows stand together
        _require_whole_grid(nodes_m[np.argsort(rows[:, 0])])
    if "area" in table:
        areas_m2 = table["area"][rows]
        if (uneven := ~np.isclose(areas_m2, areas_m2[:, :1], rtol=1e-3, atol=0)).any():
            raise BadFile(f"line {table['line'][rows[uneven][0]]:.0f}: the area differs from the point's other rows")
        patches = Patches(nodes_m, areas_m2[:, 0], point_normals(nodes_m))
        _require_fitting_areas(patches, header.columns["area"].title)
    else:
        patches = span_points(nodes_m, "add a column with each point's area")

    keep = patches.areas_m2 > 0
    velocity, noise_var, transfer = _spectra(table, header, rows[keep], lines_hz)
    # A measured value holds its own noise. More than that would be taken off the part's power.
    if noise_var is not None and noise_var.mean() > 4 * np.mean(np.abs(velocity) ** 2):
        raise BadFile(
            f"column {header.columns['noise'].title!r} states more noise than there is signal; check its unit"
        )
    return Scan(
        patches[keep],
        np.ones(keep.sum(), dtype=bool),
        lines_hz,
        velocity,
        transfer,
        noise_var,
        phased="magnitude" not in table or "phase" in table,
        rms=not transfer and any(is_rms(column.unit) for role, column in header.columns.items() if role != "noise"),
    )


def _require_whole_grid(nodes_m: Floats) -> None:
    """A table that was cut between two points has lost area. That shows only where a grid stops short."""
    for across, along in permutations(nodes_m.T[:2]):
        *full, last = np.diff(np.flatnonzero(np.r_[True, np.diff(across) != 0, True])).tolist()
        if len(full) >= 2 and last < min(full) == max(full) == len(np.unique(along)):
            raise BadFile(
                f"the grid's last row has {last} of {full[0]} points; is the file truncated? If the others were left "
                "out on purpose, move that row's points to the top of the table"
            )


def _require_fitting_areas(patches: Patches, title: str) -> None:
    """Areas in the wrong unit would shift every level by 40 or 60 dB."""
    nodes_m, total_m2 = patches.nodes_m, patches.areas_m2.sum()
    if len(nodes_m) < 4:
        return
    spacings_m = KDTree(nodes_m).query(nodes_m, k=2)[0][:, 1]
    extent_m = np.ptp(nodes_m, axis=0).max()
    if not len(nodes_m) * np.median(spacings_m) ** 2 / AREA_SLACK <= total_m2 <= AREA_SLACK * extent_m**2:
        raise BadFile(
            f"column {title!r} adds up to {total_m2:.3g} m2, but the points span {extent_m:.3g} m; "
            "state the units of the areas and the coordinates, as in area_mm2"
        )


def _spectra(
    table: dict[str, Floats], header: Header, rows: Ints, lines_hz: Floats
) -> tuple[Complexes, Floats | None, bool]:
    """Velocity, its noise variance, and whether it is a transfer function."""
    motion = {role: column for role, column in header.columns.items() if role not in UNITS}
    stated = next((column.unit for role, column in motion.items() if column.unit and role != "noise"), "m/s")
    values, transfer = {}, False
    for role, column in motion.items():
        quantity, size, per = motion_unit(column.unit or stated) or (Quantity.VELOCITY, 1.0, None)
        values[role] = table[role][rows] * size / (per or 1.0) * quantity.to_velocity(lines_hz)
        transfer |= per is not None
    if "magnitude" not in values:
        velocity = values["real"] + 1j * values["imaginary"]
    elif "phase" in table:
        phase, unit = table["phase"][rows], header.columns["phase"].unit
        in_radians = unit.startswith("rad") if unit else np.abs(phase).max() < 6.3
        velocity = values["magnitude"] * np.exp(1j * (phase if in_radians else np.radians(phase)))
    else:
        velocity = values["magnitude"]
    return velocity, np.abs(values["noise"]) ** 2 if "noise" in values else None, transfer


def _arrange(positions_m: Floats, table: dict[str, Floats]) -> tuple[Floats, Ints]:
    """The lines, and the table's row for each point and line."""
    lines_hz, line = np.unique(table["frequency"].round(9), return_inverse=True)
    order = np.lexsort((line, *positions_m.T[::-1]))
    starts = np.flatnonzero(np.r_[True, np.any([np.diff(axis[order]) != 0 for axis in positions_m.T], axis=0)])
    counts = np.diff(starts, append=len(order))

    def name(row: int) -> str:
        return "the point at ({:g}, {:g}, {:g}) m".format(*positions_m[row])

    repeats = np.setdiff1d(np.flatnonzero(np.diff(line[order]) == 0) + 1, starts)
    if len(repeats):
        first, second = order[repeats[0] - 1], order[repeats[0]]
        raise BadFile(
            f"lines {table['line'][first]:.0f} and {table['line'][second]:.0f} are duplicate rows for "
            f"{name(first)} at {lines_hz[line[first]]:g} Hz"
        )
    if counts.min() < len(lines_hz):
        own = order[starts[counts.argmin()] :][: counts.min()]
        raise BadFile(
            f"{name(own[0])} has no row for {np.delete(lines_hz, line[own])[0]:g} Hz "
            f"({len(counts) * len(lines_hz) - len(order)} row(s) missing in all); is the file truncated?"
        )
    return lines_hz, order.reshape(-1, len(lines_hz))


def _read_numbers(lines: Iterator[str], header: Header) -> dict[str, Floats]:
    """Each column by its role, and each row's `line` in the file."""
    columns: dict[str, list[Floats]] = {role: [] for role in (*header.columns, "line")}
    marks: dict[str, str] = {}  # where each decimal mark was first seen
    before = header.line
    while chunk := list(islice(lines, _CHUNK_ROWS)):
        if before - header.line + len(chunk) > MAX_ROWS:
            raise BadFile(f"the table has over {MAX_ROWS:,} rows; export fewer lines")
        parsed = _at_once(chunk, before, header, "".join(marks)) or _cell_by_cell(chunk, before, header, marks)
        for role, values in parsed.items():
            columns[role].append(values)
        before += len(chunk)
    if not columns["line"]:
        raise BadFile("the table has no rows below its header")
    return {role: np.concatenate(columns.pop(role)) for role in list(columns)}


def _at_once(chunk: list[str], before: int, header: Header, mark: str) -> dict[str, Floats] | None:
    """NumPy's reader is five times as fast. None if any row is other than plain and valid, with this decimal mark."""
    text = "".join(chunk)
    if not mark or "#" in text or text.isspace() or (mark == "," and "." in text):
        return None
    roles = {column.index: role for role, column in header.columns.items()}
    row = np.dtype([(roles[i], "f8") if i in roles else (str(i), "U1") for i in range(header.width)])
    with suppress(ValueError):
        lines = text.replace(",", ".").split("\n") if mark == "," else chunk
        rows = np.loadtxt(lines, row, comments=None, delimiter=header.separator.strip(" ") or None, ndmin=1)
        parsed: dict[str, Floats] = {role: rows[role].copy() for role in header.columns}
        if len(rows) == len(chunk) and all(
            np.abs(values).max() < MAX_VALUE and (role not in _UNSIGNED or values.min() >= 0)
            for role, values in parsed.items()
        ):
            return parsed | {"line": np.arange(before + 1, before + 1 + len(rows), dtype=np.float64)}
    return None


def _holds_data(row: list[str]) -> bool:
    return any(row) and (row[0][:1] != "#" or bool(_SPREADSHEET_ERROR.fullmatch(row[0]) and any(row[1:])))


def _cell_by_cell(chunk: list[str], before: int, header: Header, marks: dict[str, str]) -> dict[str, Floats]:
    """Takes quotes, comments and empty rows, and names what is wrong. Adds to `marks`."""
    rows = {n: row for n, row in split_cells(chunk, header.separator, before) if _holds_data(row)}
    if not rows:
        return {}
    needed = max(column.index for column in header.columns.values()) + 1
    for number, row in rows.items():
        if len(row) < needed or any(row[header.width :]):
            raise BadFile(f"line {number} has {len(row)} cell(s), but the header has {header.width}")
    parsed = {"line": np.array(list(rows), dtype=np.float64)}
    for role, column in header.columns.items():
        cells = [row[column.index] for row in rows.values()]
        parsed[role] = parse_numbers(cells, list(rows), column.title, signed=role not in _UNSIGNED)
        for mark in {".", ","}.intersection("".join(cells)) - marks.keys():
            marks[mark] = next(f"line {n} has {c!r}" for n, c in zip(rows, cells, strict=True) if mark in c)
    if len(marks) > 1:
        raise BadFile(f"{marks['.']} and {marks[',']}: use one decimal mark, and no thousands separators")
    return parsed
