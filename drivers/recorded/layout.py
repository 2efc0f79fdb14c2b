"""Finds the separator, the header and the decimal mark of a table whose columns may have any names."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise, repeat

from drivers.recorded.contents import text_lines
from drivers.recorded.scan import BadFile
from drivers.recorded.units import with_unit
from drivers.recorded.workbook import is_workbook, worksheet

SAMPLE_ROWS = 300  # the header lies among these

Row = tuple[int, list[str]]  # its line in the file, from 1, and its cells

_NUMBER = re.compile(r"[+\-−]?(\d+[.,]?\d*|[.,]\d+)([eE][+\-]?\d+)?")
# Meant as a number, if with a unit or thousands separators; its column is refused rather than overlooked. No date.
_MEANT = re.compile(r"(?!\d\d?\.\d\d?\.\d+$)[+\-−(]?[\d.,'\s]*\d([eE][+\-]?\d+)?\D{0,4}")
_NO_NUMBER = re.compile(r"(?i)nan|[+-]?inf(inity)?|n/a|#\S+[!?]|#N/?[AV]|#{2,}|(about|approx\.?|ca\.?|[<>~]) ?\d.*")
_THOUSANDS = re.compile(r"[+\-−]?[1-9]\d{0,2}[.,]\d{3}")
_UNIT = re.compile(
    r"\[.*\]|\(.*\)|[-%1]?|[cmkµμunM]?(s|[Vv]|Hz|m|m/s|Pa|N|g)|in|dB\S*|rpm|deg|°C?|HV|HRC|sec(onds?)?|[Vv]olts?"
)


@dataclass(frozen=True)
class Table:
    titles: tuple[str, ...]  # "1", "2" … where there is no header
    rows: Iterator[Row]  # each as wide as the titles
    numeric: tuple[bool, ...]  # whether a column's first rows hold any number
    foreign_mark: str  # of "." and ",", the one that is not this table's decimal mark


def find_table(data: bytes) -> Table:
    """In CSV text, or in a workbook."""
    if is_workbook(data):
        return _table(enumerate(worksheet(data), start=1), ".")
    separator = _separator([line for line in islice(text_lines(data), SAMPLE_ROWS) if line.strip(" \t\n;,")])
    return _table(split_cells(text_lines(data), separator), "," if separator == ";" else ".")


def split_cells(lines: Iterable[str], separator: str, lines_before: int = 0) -> Iterator[Row]:
    reader = csv.reader((line.strip("\n ") for line in lines), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            yield lines_before + reader.line_num, [cell.strip() for cell in row]
    except csv.Error as error:
        raise BadFile(f"line {lines_before + reader.line_num}: {error}") from error


def _table(rows: Iterable[Row], usual_mark: str) -> Table:
    """`usual_mark` is the decimal mark unless the numbers show otherwise."""
    filled = (row for row in rows if any(row[1]))
    sample = list(islice(filled, SAMPLE_ROWS))
    numeric = [cells for _, cells in sample if any(map(_NUMBER.fullmatch, cells))]
    if not numeric:
        raise BadFile("the table holds no numbers")
    left = min(next(i for i, cell in enumerate(cells) if cell) for cells in numeric)  # columns left empty
    width = max(_width(cells) for cells in numeric[len(numeric) // 2 :])
    titles, start = _header([cells[left:] for _, cells in sample], width - left)

    def body() -> Iterator[Row]:
        end = left + len(titles)
        for line, cells in chain(sample[start:], filled):
            if len(cells) == end:
                yield line, cells[left:]
            elif any(cells[end:]):
                raise BadFile(f"line {line} has {_width(cells)} cells, but the table has {end} columns")
            elif not cells[0].startswith("#"):
                yield line, (cells + [""] * end)[left:end]

    plain = [c for _, cells in sample[start:] for c in cells if _NUMBER.fullmatch(c) and not _THOUSANDS.fullmatch(c)]
    mark = max((usual_mark, ".", ","), key=lambda mark: sum(mark in cell for cell in plain))
    columns = range(left, left + len(titles))
    holds = tuple(any(_MEANT.fullmatch(c) for _, cells in sample[start:] for c in cells[i : i + 1]) for i in columns)
    return Table(titles, body(), holds, "," if mark == "." else ".")


def without_unit(title: str) -> str:
    return re.sub(r"[\[(].*[\])]\s*$", "", unicodedata.normalize("NFKC", title)).strip()


def require_one_mark(cells: Sequence[str], lines: Sequence[int], title: str, foreign_mark: str) -> None:
    if foreign_mark in "".join(cells):
        line, cell = next(pair for pair in zip(lines, cells, strict=True) if foreign_mark in pair[1])
        if _NUMBER.fullmatch(cell.replace(foreign_mark, "")):
            raise BadFile(
                f"line {line}, column {title!r}: the {foreign_mark!r} in {cell!r:.40} may separate decimals or "
                "thousands; use one decimal mark, and no thousands separators"
            )


def _separator(lines: list[str]) -> str:
    """Judged by the later lines, below any title. A comma comes last, since it may be the decimal mark."""
    later = lines[len(lines) // 2 :]
    for separator in ";\t|":
        if 2 * sum(separator in line for line in later) > len(later):
            return separator
    if all(len(cells := line.split()) > 1 and all(map(_NUMBER.fullmatch, cells)) for line in later):
        return "," if any(", " in line for line in later) else " "
    titles = [line for line in lines if not _NUMBER.fullmatch(line.strip())]
    one_column = titles and "," not in titles[-1] and titles[-1] != lines[-1]
    return ";" if one_column and any("," in line for line in later) else ","


def _width(cells: list[str]) -> int:
    return max((i + 1 for i, cell in enumerate(cells) if cell), default=0)


def _header(rows: list[list[str]], width: int) -> tuple[tuple[str, ...], int]:
    """The titles, and the index of the first row of data."""

    def is_text(cells: list[str]) -> bool:
        return not any(map(_NUMBER.fullmatch, cells))

    def lacks_its_number(cells: list[str], below: list[str]) -> bool:
        """A first row of data whose number is missing, which would otherwise pass for a title."""
        if any(map(_NO_NUMBER.fullmatch, cells)):
            return True
        if is_text(below) or all(map(_UNIT.fullmatch, cells)) or cells[0].startswith("#"):
            return False
        repeats = any(cell and cell == other for cell, other in zip(cells, below, strict=False))
        return repeats or (bool(cells[0]) and _width(cells) < width <= len(cells))

    header = None
    for index, (cells, below) in enumerate(pairwise([*rows, []])):
        if not any(cells):
            continue
        if is_text(cells) and not (header and lacks_its_number(cells, below)):
            if header is not None and all(map(_UNIT.fullmatch, cells)):
                header = list(map(with_unit, header, chain(cells, repeat(""))))
            elif _width(cells) >= width:
                header = cells[: _width(cells)]
        elif header is not None:
            return tuple(title.lstrip("# ") or str(i + 1) for i, title in enumerate(header)), index
        elif _width(cells) == width and all(map(_NUMBER.fullmatch, cells[:width])):
            return tuple(str(i + 1) for i in range(width)), index
    raise BadFile("no header: a row must name every column, with the data below it")
