"""A table of named columns, from CSV or Excel."""

import re
from dataclasses import dataclass
from itertools import compress, islice
from pathlib import Path

from drivers.arrays import Floats
from drivers.recorded.cells import parse_numbers
from drivers.recorded.contents import contents
from drivers.recorded.layout import find_table, require_one_mark, without_unit
from drivers.recorded.scan import BadFile

MAX_BYTES = 200 * 10**6
MAX_CELLS = 10**7
_SUMMARY = re.compile(r"(?:(?:grand )?total|sum|mean|average|min|max):?", re.IGNORECASE)  # rows below the data


@dataclass(frozen=True, eq=False)
class Sheet:
    """A column is named without regard to case, spaces, punctuation or a unit in brackets."""

    source: str
    columns: tuple[str, ...]
    numeric: tuple[str, ...]  # the columns that hold numbers, rather than remarks or dates
    lines: tuple[int, ...]  # each row's place in the file
    _cells: tuple[tuple[str, ...], ...]  # by column
    _foreign_mark: str

    def find(self, name: str) -> str | None:
        """The title of the column of that name."""
        for key in (str, _plain, _bare):
            found = [title for title in self.columns if key(title) == key(name)]
            if len(found) > 1:
                raise BadFile(f"{self.source}: columns {found[0]!r} and {found[1]!r} both hold {name}; keep one")
            if found:
                return found[0]
        return None

    def text(self, name: str) -> tuple[str, ...]:
        if (title := self.find(name)) is None:
            raise BadFile(f"{self.source}: no column {name!r}; there are {', '.join(self.columns):.300}")
        return self._cells[self.columns.index(title)]

    def numbers(self, name: str) -> Floats:
        cells = self.text(name)
        try:
            require_one_mark(cells, self.lines, name, self._foreign_mark)
            return parse_numbers(cells, self.lines, name)
        except BadFile as error:
            raise BadFile(f"{self.source}: {error}") from error


def read_sheet(path: str | Path) -> Sheet:
    """CSV, or the first worksheet of an .xlsx workbook."""
    with contents(path, MAX_BYTES) as data:
        found = find_table(data)
        body = list(islice(found.rows, MAX_CELLS // len(found.titles)))
        if not body or next(found.rows, None):
            raise BadFile(f"the table must have a row below its header, and at most {MAX_CELLS:,} cells")
        while len(body) > 1 and _SUMMARY.fullmatch(body[-1][1][0]):
            body.pop()
        lines, rows = zip(*body, strict=True)
        numeric = tuple(compress(found.titles, found.numeric))
        return Sheet(str(path), found.titles, numeric, lines, tuple(zip(*rows, strict=True)), found.foreign_mark)


def _plain(title: str) -> str:
    return re.sub(r"[\W_]+", "", title.casefold())


def _bare(title: str) -> str:
    return _plain(without_unit(title))
