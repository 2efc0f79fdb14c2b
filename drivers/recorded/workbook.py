"""The rows of an Excel workbook's first worksheet."""

import io
import zipfile
from collections.abc import Iterator

from drivers.recorded.scan import BadFile

MAX_UNPACKED_BYTES = 200 * 10**6
MAX_CELLS = 5 * 10**6  # with the empty ones, since a few bytes can claim a cell in any row and column


def is_workbook(data: bytes) -> bool:
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise BadFile("the old Excel format and encrypted workbooks are not read; save it as plain .xlsx or CSV")
    return data.startswith(b"PK\3\4")


def worksheet(data: bytes) -> Iterator[list[str]]:
    """Every row, empty or not, as text."""
    import openpyxl  # slow to import

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise BadFile(f"the workbook unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB")
        sheets = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
        sheet = next(each for each in sheets if each.sheet_state == "visible")
        sheet.reset_dimensions()  # some programs state too few rows
        cells = 0
        for row in sheet.values:
            if (cells := cells + max(1, len(row))) > MAX_CELLS:
                raise BadFile(f"the worksheet has over {MAX_CELLS:,} cells, empty ones included; save it as CSV")
            yield ["" if cell is None else str(cell).strip() for cell in row]
    except (BadFile, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise BadFile("not a whole .xlsx workbook") from error
