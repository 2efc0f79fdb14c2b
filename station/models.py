"""Taught and trained models on disk: plain arrays and JSON in an .npz file with a format version, and no pickle."""

import dataclasses
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from station.codec import pack, unpack
from station.errors import BadInput
from station.recipe.atomic import replacing
from station.recipe.loading import LoadedRecipe

MAX_UNPACKED_BYTES = 2 * 10**9
_DAMAGED = OSError, EOFError, ValueError, KeyError, TypeError, RuntimeError, MemoryError, zipfile.BadZipFile, zlib.error

T = TypeVar("T")


def model_path(loaded: LoadedRecipe, data_dir: Path, kind: str) -> Path:
    """Where teaching writes `<stem>.<kind>.npz`: beside a recipe's file, or in the data folder for a bundled recipe."""
    beside = loaded.path.with_suffix(f".{kind}.npz")
    return data_dir / "taught" / beside.name if loaded.bundled else beside


def find_model(loaded: LoadedRecipe, data_dir: Path, kind: str) -> Path | None:
    """One in the data folder comes before one that was shipped."""
    taught = model_path(loaded, data_dir, kind)
    return next((path for path in (taught, loaded.file(taught.name)) if path.exists()), None)


def save_arrays(path: Path, version: int, arrays: Mapping[str, Any]) -> None:
    with replacing(path) as file:
        np.savez(file, format_version=version, **arrays)


@contextmanager
def open_arrays(path: Path, version: int) -> Iterator[Mapping[str, np.ndarray]]:
    """Within the block, a ValueError, KeyError or TypeError means that the file is damaged."""
    try:
        with path.open("rb") as stream, np.lib.npyio.NpzFile(stream, allow_pickle=False) as file:
            assert file.zip
            if sum(entry.file_size for entry in file.zip.infolist()) > MAX_UNPACKED_BYTES:
                raise BadInput(f"{path} unpacks to over {MAX_UNPACKED_BYTES // 10**9} GB")
            if file.zip.testzip():  # numpy reads only as far as an array's header says, and may miss the checksum
                raise zipfile.BadZipFile
            if (found := int(file["format_version"])) != version:
                raise BadInput(
                    f"{path} has format version {found}, but this station reads version {version}: "
                    "update the station, or teach again"
                )
            yield file
    except _DAMAGED as error:
        raise BadInput(f"{path} is damaged, or is no taught model: delete it, or teach again") from error


def save_model(path: Path, version: int, model: Any) -> None:
    """`model` is a dataclass of numbers, text, arrays and further dataclasses."""
    assert dataclasses.is_dataclass(model)
    frames = {f"frame_{i}": np.frombuffer(frame, np.uint8) for i, frame in enumerate(pack(model))}
    save_arrays(path, version, frames)


def load_model(path: Path, version: int, kind: type[T]) -> T:
    with open_arrays(path, version) as file:
        return unpack(kind, [file[f"frame_{i}"].tobytes() for i in range(len(file) - 1)])
