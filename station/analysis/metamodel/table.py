"""Spectra from a CSV or Excel table: a row for each band (long), or a column for each band (wide)."""

import math
import re
from pathlib import Path

import numpy as np

from drivers.arrays import Floats
from drivers.recorded import BadFile
from drivers.recorded.sheet import Sheet, read_sheet
from station.analysis.metamodel.file import ColumnsSection, condition_name
from station.analysis.metamodel.source import Source
from station.errors import BadInput
from station.metamodel.data import FREQUENCY, Data, codes
from station.metamodel.terms import MAX_LEVELS

MAX_LEVEL_DB = 1000.0

# Titles in lower case, with a space for any punctuation. For each role, an earlier pattern goes before a later one.
_ROLES = {
    "limit": (r"\blimit\b",),
    "frequency": (r"^(freq\w*|band|f|fc)\b", r"\bfreq\w*", r"\bk?hz$"),
    "level": (r"^(level|spl|erp)\b", r"\b(level|spl|erp)\b.*\bdba?\b", r"\bdba?\b", r"\b(level|spl|erp)\b"),
    "part": (r"^(serial|part|specimen|unit|vehicle)( ?(no|nr|number|id))?$",),
}
_CATEGORY = r"^(batch|lot)\b"
_NO_CONDITION = r"^(date|time|timestamp|id|no|nr|row|index|comments?|remarks?|notes?|verdict|)$"
# As a condition, such a column would explain the levels by themselves.
_OTHER_LEVEL = r"^(overall|total|sum|limit)( level| spl| erp)?( dba?| db a)?$"
_BAND = re.compile(r"(?:^|[^\d.,])(\d+(?:[.,]\d+)?)(?:\s*[-–]\s*(\d+(?:[.,]\d+)?))?[ _]*(k?) ?hz", re.IGNORECASE)


def read_table(path: Path, stated: ColumnsSection, name: str) -> Source:
    """`name` is what the user calls the file."""
    try:
        return _spectra(read_sheet(path), stated, name)
    except BadFile as error:
        raise BadInput(str(error).replace(str(path), name)) from error


def _spectra(sheet: Sheet, stated: ColumnsSection, name: str) -> Source:
    free = [title for title in sheet.columns if any(sheet.text(title))]
    bands = {title: hz for title in free if (hz := _band_hz(title)) is not None}
    wide = len(bands) > 1 and not (stated.frequency or stated.level)
    if wide and len(set(bands.values())) < len(bands):
        again = next(title for title, hz in bands.items() if list(bands.values()).count(hz) > 1)
        raise BadFile(f"{sheet.source}: {again!r} and another column name the same band; keep one")
    if wide and not all(0 < hz < math.inf for hz in bands.values()):
        raise BadFile(f"{sheet.source}: a band's title must name frequencies above 0 Hz")
    free = [title for title in free if not (wide and title in bands)]
    roles = _roles(sheet, stated, free, ("part",) if wide else tuple(_ROLES))
    notes = []
    if not wide and not {"frequency", "level"} <= roles.keys():
        notes.append(_guess(sheet, roles, free))
    if "part" not in roles and stated.categories is None and (title := _naming_spectra(sheet, roles, free)):
        roles["part"] = title
        notes.append(f"{title} was taken as the part")
    conditions, left_out = _conditions(sheet, stated, [title for title in free if title not in roles.values()])
    if left_out:
        notes.append(f"not taken as conditions: {', '.join(left_out)}")

    if wide:
        row = np.repeat(np.arange(len(sheet.lines)), len(bands))
        frequency_hz = np.tile(list(bands.values()), len(sheet.lines))
        level_db = np.column_stack([_levels(sheet, title) for title in bands]).ravel()
    else:
        row = np.arange(len(sheet.lines))
        frequency_hz, level_db = _frequencies(sheet, roles["frequency"]), _levels(sheet, roles["level"])
    columns = {FREQUENCY: frequency_hz} | {key: values[row] for key, values in conditions.items()}
    if "part" in roles:
        parts = codes(_filled(sheet, roles["part"]))[row]
    else:
        parts = row if wide else _spectrum_numbers(columns)
    limits = _limits(sheet, roles["limit"], frequency_hz) if "limit" in roles else {}
    frequency_name = condition_name(roles.get("frequency", FREQUENCY))
    return Source(name, Data(columns, level_db, parts), limits, tuple(notes), frequency_name=frequency_name)


def _words(title: str) -> str:
    return re.sub(r"[\W_]+", " ", title.casefold()).strip()


def _band_hz(title: str) -> float | None:
    """`125 Hz`, `L_1.25kHz`, or the geometric middle of `891-1122 Hz`."""
    if not (match := _BAND.search(title)):
        return None
    low, high = (float(each.replace(",", ".")) for each in (match[1], match[2] or match[1]))
    return (low * high) ** 0.5 * (1000 if match[3] else 1)


def _roles(sheet: Sheet, stated: ColumnsSection, titles: list[str], wanted: tuple[str, ...]) -> dict[str, str]:
    roles = {role: _title(sheet, title) for role in wanted if (title := getattr(stated, role))}
    if len(set(roles.values())) < len(roles):
        raise BadFile(f"{sheet.source}: one column is named for two of {', '.join(roles)}")
    named = {*(stated.conditions or ()), *(stated.categories or ())}
    for role in wanted:
        for pattern in () if role in roles else _ROLES[role]:
            open_titles = (t for t in titles if t not in roles.values() and condition_name(t) not in named)
            found = [title for title in open_titles if re.search(pattern, _words(title))]
            if len(found) > 1:
                raise BadFile(f"{sheet.source}: {found[0]!r} and {found[1]!r} may both hold the {role}; name the one")
            if found:
                roles[role] = found[0]
                break
    return roles


def _title(sheet: Sheet, name: str) -> str:
    sheet.text(name)  # which says what columns there are, if not this one
    return sheet.find(name) or name


def _guess(sheet: Sheet, roles: dict[str, str], titles: list[str]) -> str:
    """Only where the titles tell neither, the frequency comes first and the level last."""
    if sheet.columns[0] == "1" and sheet.lines[0] > 1 and not roles.keys() & {"frequency", "level"}:
        raise BadFile(
            f"{sheet.source}: what stands above line {sheet.lines[0]} is no header. Give each band's title its unit, "
            "as in '125 Hz', or name the columns of frequency and level by their numbers"
        )
    numeric = [title for title in titles if title not in roles.values() and title in sheet.numeric]
    if not roles.keys() & {"frequency", "level"} and len(numeric) > 1 and numeric[0] == titles[0]:
        roles |= {"frequency": numeric[0], "level": numeric[-1]}
    if missing := {"frequency", "level"} - roles.keys():
        raise BadFile(f"{sheet.source}: name the column of the {min(missing)}; there are {', '.join(titles):.300}")
    return f"by their places, {roles['frequency']} was taken as the frequency in Hz and {roles['level']} as the level"


def _naming_spectra(sheet: Sheet, roles: dict[str, str], titles: list[str]) -> str | None:
    """A column of text with another value for each spectrum. As a category, it would take up the parts' scatter."""
    bands = sheet.text(roles["frequency"]) if "frequency" in roles else ("",) * len(sheet.lines)
    for title in (title for title in titles if title not in sheet.numeric and title not in roles.values()):
        if re.search(f"{_CATEGORY}|{_NO_CONDITION}", _words(title)):
            continue
        cells = sheet.text(title)
        if all(cells) and len(set(zip(cells, bands, strict=True))) == len(cells) > len(set(bands)):
            return title
    return None


def _conditions(sheet: Sheet, stated: ColumnsSection, titles: list[str]) -> tuple[dict[str, np.ndarray], list[str]]:
    """By name, and the titles that were left out."""
    numbers = [_title(sheet, name) for name in stated.conditions or ()]
    labels = [_title(sheet, name) for name in stated.categories or ()]
    if taken := [title for title in numbers + labels if title not in titles or title in set(numbers) & set(labels)]:
        raise BadFile(f"{sheet.source}: column {taken[0]!r} is empty, or is named for two things")
    for title in [title for title in titles if title not in numbers + labels]:
        if re.search(f"{_NO_CONDITION}|{_OTHER_LEVEL}", _words(title)):
            continue
        if title in sheet.numeric and not re.search(_CATEGORY, _words(title)):
            numbers += [title] if stated.conditions is None else []
        elif stated.categories is None and len(set(sheet.text(title))) <= MAX_LEVELS:
            labels.append(title)
    conditions: dict[str, np.ndarray] = {condition_name(title): sheet.numbers(title) for title in numbers}
    conditions |= {condition_name(title): _filled(sheet, title) for title in labels}
    if len(conditions) < len(numbers + labels) or FREQUENCY in conditions:
        raise BadFile(f"{sheet.source}: two of {FREQUENCY}, {', '.join(numbers + labels):.300} have the same name")
    return conditions, [title for title in titles if title not in numbers + labels]


def _require(sheet: Sheet, title: str, valid: np.ndarray, wanted: str) -> None:
    if not valid.all():
        row = int(valid.argmin())
        raise BadFile(
            f"{sheet.source}: line {sheet.lines[row]}, column {title!r}: "
            f"expected {wanted}, found {sheet.text(title)[row]!r:.40}"
        )


def _filled(sheet: Sheet, title: str) -> np.ndarray:
    cells = sheet.text(title)
    _require(sheet, title, np.array([0 < len(cell) <= 255 for cell in cells]), "a name of 1 to 255 characters")
    return np.array(cells)


def _frequencies(sheet: Sheet, title: str) -> Floats:
    values = sheet.numbers(title)
    _require(sheet, title, values > 0, "a frequency above 0")
    return values * (1000 if "khz" in _words(title).split() else 1)


def _levels(sheet: Sheet, title: str) -> Floats:
    values = sheet.numbers(title)
    _require(sheet, title, np.abs(values) < MAX_LEVEL_DB, "a level in dB")
    return values


def _limits(sheet: Sheet, title: str, frequency_hz: Floats) -> dict[float, float]:
    values = _levels(sheet, title)
    limits = dict(zip(frequency_hz.tolist(), values.tolist(), strict=True))
    _require(
        sheet, title, values == [limits[hz] for hz in frequency_hz.tolist()], "the same limit in all rows of a band"
    )
    return limits


def _spectrum_numbers(columns: dict[str, np.ndarray]) -> np.ndarray:
    """Without serials, rows at the same conditions are one part, and a band that comes again is the next part's."""
    cell = codes(*columns.values())
    order = np.argsort(cell, kind="stable")
    repeat = np.empty_like(cell)
    repeat[order] = np.arange(len(cell)) - np.searchsorted(cell[order], cell[order])
    return codes(repeat, *(values for name, values in columns.items() if name != FREQUENCY))
