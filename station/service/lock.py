"""One station to a data folder, and no simulator in a real bench's."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from station.errors import Conflict, StationFault
from station.reasons import Reason

FILE_NAME = "station.lock"
REAL_MARK = "real-bench"


@contextmanager
def only_station(data_dir: Path) -> Iterator[None]:
    """The system frees the lock when the process ends, however it ends."""
    lock = FileLock(data_dir / FILE_NAME)
    try:
        data_dir.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except Timeout:
        raise Conflict(f"a station is already running on {data_dir}; stop it, or name another with --data") from None
    except OSError as error:
        message = f"cannot write in the data folder {data_dir}: {error.strerror}; name another with --data"
        raise StationFault(message, Reason.STORAGE_FAULT) from error
    try:
        yield
    finally:
        lock.release()


def keep_benches_apart(data_dir: Path, simulated: bool) -> None:
    """A forgotten --config would otherwise pass a plant's real serials unseen, and store that among its records."""
    mark = data_dir / REAL_MARK
    if not simulated:
        mark.touch()
    elif mark.exists():
        raise Conflict(
            f"{data_dir} belongs to a real bench, and this one is simulated: "
            "name the real bench with --config, or another folder with --data"
        )
