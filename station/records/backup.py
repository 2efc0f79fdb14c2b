"""A data folder to and from one zip file."""

import sqlite3
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from station.errors import BadInput, Conflict, StationFault
from station.reasons import Reason
from station.records import presence
from station.records.archive import NEWER, pack, require_room, unpack
from station.records.audit import add_entry
from station.records.database import FILE_NAME
from station.records.progress import Progress, unwatched
from station.records.schema import REVISION
from station.records.store import Store, has_records, require_records

_CHECK = "import sqlite3, sys; print(*sqlite3.connect(sys.argv[1]).execute('PRAGMA quick_check(1)').fetchone())"
_DATABASE = (f"{FILE_NAME}-wal", f"{FILE_NAME}-shm", FILE_NAME)
_CHECKOUTS = "revisions"  # made from the database, so those of another database must go
# Paths in the data folder: logs, the state of the moment, and what earlier restores have left.
_LEFT_OUT = (
    *_DATABASE,
    _CHECKOUTS,
    presence.FOLDER,
    "*.lock",
    "*.tmp",
    "*.log",
    "*.log.*",
    "plc/*-start.json",
    "replaced-*",
    "restoring-*",
)


@dataclass(frozen=True)
class Restored:
    cycles: int
    replaced: Path | None  # holds what the folder had in its place


def back_up(folder: Path, file: Path, progress: Progress = unwatched) -> int:
    """Returns the number of cycles. The file appears whole or not at all, and only its owner may read it."""
    require_records(folder)
    if file.exists():
        raise BadInput(f"{file} exists already; name a new file")
    if not file.parent.is_dir():
        raise BadInput(f"there is no folder {file.parent}")
    if file.resolve().is_relative_to(folder.resolve()):
        raise BadInput(f"a backup belongs outside the data folder {folder}")
    require_room(file.parent, 2 * (folder / FILE_NAME).stat().st_size)  # the snapshot, and the zip made from it

    with Store(folder) as store, TemporaryDirectory(prefix=".backup-", dir=file.parent) as scratch:
        snapshot, zipped = Path(scratch, FILE_NAME), Path(scratch, "backup.zip")
        _snapshot(store, snapshot, progress)
        try:
            cycles = _checked_cycles(snapshot, progress)
        except sqlite3.Error as error:
            message = f"the records in {folder} are damaged, and no backup of them could be restored: {error}"
            raise StationFault(message, Reason.STORAGE_FAULT) from error
        others = {path.relative_to(folder).as_posix(): path for path in _other_files(folder)}
        pack(zipped, {FILE_NAME: snapshot} | others, progress)
        zipped.replace(file)
    return cycles


def restore(file: Path, folder: Path, who: str, progress: Progress = unwatched, *, replace: bool = False) -> Restored:
    """Verifies the whole backup before it moves anything, and deletes nothing."""
    if not file.is_file():
        raise BadInput(f"there is no file {file}")
    if not has_records(folder):
        folder.mkdir(parents=True, exist_ok=True)
    with presence.gate(folder):
        _require_nobody(folder)  # at once, and not only after minutes of unpacking
    with TemporaryDirectory(prefix="restoring-", dir=folder) as scratch:
        unpacked = Path(scratch)
        cycles = _unpack(file, unpacked, progress)
        with presence.gate(folder):
            _require_nobody(folder)
            if has_records(folder) and not replace:
                _require_nothing_newer(folder, unpacked / FILE_NAME)
            replaced = _swap(unpacked, folder)
    with Store(folder) as store, store.transaction("note the restore") as connection:
        add_entry(connection, who, "records.restore", file.name, f"{cycles} cycle(s)")
    return Restored(cycles, replaced)


def _other_files(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if not any(fnmatch(name, each) or fnmatch(name, f"{each}/*") for each in _LEFT_OUT) and path.is_file():
            yield path


def _snapshot(store: Store, file: Path, progress: Progress) -> None:
    with store.reading("copy the records") as connection, closing(sqlite3.connect(file)) as copy:
        source = connection.connection.driver_connection
        assert source
        _cycles(source)  # a first read fixes the moment; without it, each save would start the copy again
        source.backup(copy, pages=2048, progress=lambda _, left, pages: progress(1 - left / pages, "copying"))


def _checked_cycles(file: Path, progress: Progress) -> int:
    """Raises sqlite3.Error unless the database is sound, and BadInput if it is too new."""
    progress(0.0, "checking the database")
    # In a child, which Ctrl-C can end: SQLite's check takes minutes on a large database, and heeds no signal.
    check = subprocess.run([sys.executable, "-Ic", _CHECK, file], capture_output=True, text=True, errors="replace")
    if (finding := check.stdout.strip() or check.stderr.strip().rpartition("\n")[2]) != "ok":
        raise sqlite3.DatabaseError(finding)
    with closing(sqlite3.connect(file)) as database:
        if database.execute("SELECT version_num FROM alembic_version").fetchone()[0] > REVISION:
            raise BadInput(NEWER)
        return _cycles(database)


def _unpack(file: Path, into: Path, progress: Progress) -> int:
    """Returns the number of cycles."""
    try:
        unpack(file, into, progress)
        if not (into / FILE_NAME).is_file():
            raise ValueError("it holds no database")
        return _checked_cycles(into / FILE_NAME, progress)
    except (TypeError, ValueError, sqlite3.Error) as error:
        raise BadInput(f"{file} is damaged, or was not made by `station backup`: {error}") from error


def _require_nobody(folder: Path) -> None:
    if presence.present(folder):
        raise Conflict(f"a station or another command is using {folder}; stop it first")


def _require_nothing_newer(folder: Path, backup: Path) -> None:
    remedy = "restore into another folder, or add --replace to move them aside"
    try:
        with closing(sqlite3.connect(folder / FILE_NAME)) as database:
            database.execute("ATTACH ? AS backup", [str(backup)])
            lacking = "SELECT count(*) FROM main.{0} WHERE {1} NOT IN (SELECT {1} FROM backup.{0})"
            (cycles,) = database.execute(lacking.format("cycles", "id")).fetchone()
            (changes,) = database.execute(lacking.format("audit", "at_us")).fetchone()
    except sqlite3.Error as error:
        raise Conflict(f"the records in {folder} cannot be compared with the backup ({error}); {remedy}") from error
    if cycles or changes:
        raise Conflict(
            f"{folder} has {cycles} cycle(s) and {changes} audited change(s) that the backup lacks; {remedy}"
        )


def _swap(unpacked: Path, folder: Path) -> Path | None:
    """The old database's log must go with it: SQLite would apply it to the new one."""
    names = [str(path.relative_to(unpacked)) for path in _other_files(unpacked)]
    replaced = None
    if old := [name for name in (*names, _CHECKOUTS, *_DATABASE) if (folder / name).exists()]:
        replaced = Path(mkdtemp(prefix=f"replaced-{datetime.now():%Y%m%d-%H%M%S}-", dir=folder))
        _move(old, folder, replaced)
    _move([FILE_NAME, *names], unpacked, folder)
    return replaced


def _move(names: Iterable[str], source: Path, target: Path) -> None:
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).rename(target / name)


def _cycles(database: sqlite3.Connection) -> int:
    return database.execute("SELECT count(*) FROM cycles").fetchone()[0]
