"""The zip file of a backup."""

import errno
import json
import lzma
import os
import shutil
import zlib
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile, ZipInfo

from station.errors import BadInput, StationFault
from station.reasons import Reason
from station.records.progress import Progress

FORMAT = 1
MANIFEST = "eol-station-backup.json"
MAX_MANIFEST_BYTES = 10**4
MAX_FILES = 100_000
SPARE_BYTES = 500 * 10**6  # left free, since a running station may share the disk
NEWER = "the backup comes from a newer version of eol-station: upgrade first"


def pack(file: Path, members: Mapping[str, Path], progress: Progress) -> None:
    """Nothing is compressed, since samples are mostly noise to a compressor."""
    if len(members) > MAX_FILES:
        raise BadInput(f"a backup holds at most {MAX_FILES} files; take what is not the station's out of its folder")
    file.touch(0o600)
    with file.open("wb") as stream:
        with ZipFile(stream, "w") as archive:
            manifest = {"format": FORMAT, "made_at": datetime.now(UTC).isoformat(), "files": len(members)}
            archive.writestr(MANIFEST, json.dumps(manifest))
            for name, path in members.items():
                member = ZipInfo.from_file(path, name, strict_timestamps=False)
                with path.open("rb") as source, archive.open(member, "w") as target:
                    _copy(source, target, member, "writing", progress)
        _sync(stream)


def unpack(file: Path, into: Path, progress: Progress) -> None:
    """Checks each member's checksum. Raises ValueError for a damaged file."""
    with file.open("rb") as stream:
        try:
            with ZipFile(stream) as archive:
                members = _members(archive, into)
                require_room(into, sum(member.file_size for member in members))
                for member in members:
                    path = into / member.filename
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.touch(0o600)  # password hashes and private keys are among them
                    with archive.open(member) as source, path.open("wb") as target:
                        _copy(source, target, member, "unpacking", progress)
                        _sync(target)
        except (BadZipFile, EOFError, KeyError, OverflowError, RuntimeError, lzma.LZMAError, zlib.error) as error:
            raise ValueError(error) from error
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EIO):
                raise
            raise ValueError(error) from error  # such as a seek to a false offset, or a name that no file can have


def require_room(folder: Path, size: int) -> None:
    if (free := shutil.disk_usage(folder).free) < size + SPARE_BYTES:
        raise StationFault(
            f"the disk of {folder} has {free // 10**6} MB free, and this needs {(size + SPARE_BYTES) // 10**6} MB",
            Reason.STORAGE_FAULT,
        )


def _members(archive: ZipFile, into: Path) -> list[ZipInfo]:
    with archive.open(MANIFEST) as stream:
        manifest = json.loads(stream.read(MAX_MANIFEST_BYTES))
    if manifest["format"] != FORMAT:
        raise BadInput(NEWER)
    members = [each for each in archive.infolist() if each.filename != MANIFEST and not each.filename.endswith("/")]
    if len(members) > MAX_FILES:
        raise ValueError(f"it holds over {MAX_FILES} files")
    # A zip's own directory has no checksum, and damage there can hide files. Early backups state no number.
    if len(members) < manifest.get("files", 0):
        raise ValueError(f"it holds {len(members)} of its {manifest['files']} files")
    for member in members:
        if into.resolve() not in (into / member.filename).resolve().parents:
            raise ValueError(f"{member.filename!r:.80} lies outside the data folder")
    return members


def _copy(source: IO[bytes], target: IO[bytes], member: ZipInfo, doing: str, progress: Progress) -> None:
    size, done = max(member.file_size, 1), 0
    for block in iter(partial(source.read, 2**22), b""):
        done += target.write(block)
        progress(done / size, f"{doing} {member.filename}")


def _sync(stream: IO[bytes]) -> None:
    stream.flush()
    os.fsync(stream.fileno())
