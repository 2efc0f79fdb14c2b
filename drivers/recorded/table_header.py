"""Finds the header of a CSV scan, and what each of its columns holds.

Points are told apart by their coordinates, so node numbers are ignored like any other extra column.
"""

import csv
import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import product

from drivers.recorded.scan import BadFile
from drivers.recorded.units import LENGTH_M, motion_unit, plain, with_unit

MAX_TITLE_LINES = 100
SEPARATORS = ",;\t| "
UNITS = {
    **{axis: {"": 1.0, **LENGTH_M} for axis in "xyz"},
    "area": {"": 1.0} | {f"{name}2": metres**2 for name, metres in LENGTH_M.items()},
    "frequency": {"": 1.0, "hz": 1.0, "khz": 1e3},
    "phase": dict.fromkeys(["", "rad", "radians", "deg", "degrees", "°"], 1.0),
}
_NAMES = {
    "x": "x",
    "y": "y",
    "z": "z",
    "area": "area",
    "frequency": "frequency|freq|f",
    "real": "real|re",
    "imaginary": "imaginary|imag|im",
    "magnitude": "magnitude|mag|amplitude|amp|abs",
    "phase": "phase|angle",
    "noise": "noise|sd|std|sigma",
}
_FILLER = r"position|pos|coordinate|coord|part|normal|node|point|sd|std|velocity|vel|v"
# The unit that a quantity's name implies.
_QUANTITIES = {
    "velocity": "m/s",
    "acceleration": "m/s2",
    "acc": "m/s2",
    "displacement": "m",
    "disp": "m",
    "mobility": "m/s/N",
    "frf": "m/s/N",
}
_WORD = f"(?:{_FILLER}|{'|'.join(_QUANTITIES)})"
_PATTERNS = {
    role: re.compile(
        rf"[#\s]*(?:{_WORD}[\s_.-]*){{0,3}}(?:{names})(?:[\s_.(-]+{_WORD}\b\)?|_{_WORD}(?=_)){{0,3}}(?![a-z0-9])\.?(.*)"
    )
    for role, names in _NAMES.items()
}


@dataclass(frozen=True)
class Column:
    index: int
    title: str
    unit: str  # in its plain spelling; empty if unstated


@dataclass(frozen=True)
class Header:
    line: int  # its last, counted from 1
    separator: str
    width: int
    columns: dict[str, Column]  # by role: the keys of _NAMES


def find_header(lines: list[str]) -> Header:
    candidates = product(range(min(len(lines), MAX_TITLE_LINES)), SEPARATORS)
    at, separator = max(candidates, key=lambda c: len(_roles(_cells(lines[c[0]], c[1]))), default=(0, ","))
    titles, below = (_cells("".join(lines[k : k + 1]), separator) for k in (at, at + 1))
    found = _roles(titles)
    if len(found) < 2:
        raise BadFile(
            "neither a universal file (UFF) nor a UTF-8 table with a header such as x, y, frequency, real, imaginary"
        )
    if len(below) == len(titles) and any(plain(cell) in ("hz", "khz") for cell in below):  # a row of units
        titles = list(map(with_unit, titles, below))
        found, at = _roles(titles), at + 1

    polar = "magnitude" in found and not {"real", "imaginary"} <= found.keys()
    needed = ["x", "y", "frequency", *(["magnitude"] if polar else ["real", "imaginary"])]
    if missing := [role for role in needed if role not in found]:
        raise BadFile(
            f"line {at + 1}: no column for {', '.join(missing)}; a scan needs x, y, frequency, and either "
            "real and imaginary or magnitude and phase"
        )
    used = [*needed, "z", "area", "noise", *(["phase"] if polar else [])]
    columns = {role: _choose(role, found[role]) for role in used if role in found}
    return Header(at + 1, separator, len(titles), columns)


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:10_000].strip("\r\n ")], delimiter=separator, skipinitialspace=True), [])


def _roles(titles: list[str]) -> dict[str, list[Column]]:
    """The columns that could hold each role."""
    found = defaultdict(list)
    for index, title in enumerate(titles):
        name = title.strip().lower()
        for role, pattern in _PATTERNS.items():
            if match := pattern.fullmatch(name):
                unit = plain(re.sub(r"^[\s_,]*in\s+", "", match[1]))
                if not unit and role not in UNITS:
                    unit = next((_QUANTITIES[w] for w in re.findall("[a-z]+", name) if w in _QUANTITIES), "")
                found[role].append(Column(index, title.strip(), unit))
                break
    return dict(found)


def _choose(role: str, candidates: list[Column]) -> Column:
    usable = [c for c in candidates if (c.unit in UNITS[role] if role in UNITS else not c.unit or motion_unit(c.unit))]
    if len(usable) > 1:
        raise BadFile(f"columns {usable[0].title!r} and {usable[1].title!r} both hold {role}; keep one")
    if not usable:
        examples = ", ".join(filter(None, UNITS.get(role, ["m/s", "mm/s", "m/s2", "g", "um", "m/s/N"])))
        raise BadFile(f"column {candidates[0].title!r} has an unknown unit; use one of {examples}")
    return usable[0]
