"""Opens a file, and names it in every error."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from drivers.recorded.scan import BadFile

MAX_FILE_BYTES = 4 * 10**9


@contextmanager
def contents(path: str | Path, max_bytes: int = MAX_FILE_BYTES) -> Iterator[bytes]:
    try:
        if Path(path).stat().st_size > max_bytes:
            size = f"{max_bytes // 10**9} GB" if max_bytes >= 10**9 else f"{max_bytes // 10**6} MB"
            raise BadFile(f"the file is over {size}; export less")
        if not (data := Path(path).read_bytes()):
            raise BadFile("the file is empty")
        yield data
    except OSError as error:
        raise BadFile(f"{path}: {error.strerror}") from error
    except MemoryError as error:
        raise BadFile(f"{path}: too large for this computer's memory; export less") from error
    except BadFile as error:
        raise BadFile(f"{path}: {error}") from error


def text_lines(data: bytes) -> Iterator[str]:
    if b"\0" in data[:1000]:
        raise BadFile("not UTF-8 text; save it as UTF-8")
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", errors="replace")
