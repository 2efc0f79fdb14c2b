"""Recipes in and out of a station: as TOML, or as a zip that also holds the mesh and the taught models."""

import io
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from station.errors import BadInput, Conflict, NotFound
from station.recipe.loading import load_file
from station.revisions.contents import (
    MAX_REVISION_BYTES,
    RECIPE_FILE,
    belonging,
    check_sizes,
    check_text,
    files_beside,
)
from station.revisions.library import Library
from station.revisions.models import Ref, Revision, Signature
from station.settings_file import MAX_BYTES

FORMAT = b"eol-station recipe, format 1"  # the zip's comment
MAX_ENTRIES = 10_000  # those inside the models, which are zips too, may be counted as well

_ZIP = b"PK\x03\x04"


@dataclass(frozen=True)
class Package:
    toml: str
    files: dict[str, bytes]
    whole: bool  # its files are all that the recipe has, so none is carried over from an earlier revision


def export_zip(library: Library, ref: Ref, revision: int | None = None) -> bytes:
    """Unpacked, it is a recipe that the command line can run."""
    recipe, saved = library.saved(ref, revision)
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.comment = FORMAT
        archive.writestr(RECIPE_FILE, saved.toml)
        for file in saved.files:
            archive.writestr(file.name, library.file(recipe.number, saved.revision, file.name))
    return stream.getvalue()


def import_recipe(library: Library, data: bytes, by: Signature, based_on: int | None = None) -> Revision:
    """TOML or a zip becomes a draft: of a new part type or, with `based_on`, of the one that has its name."""
    return add_package(
        library, _unzip(data) if data.startswith(_ZIP) else Package(_text(data), {}, False), by, based_on
    )


def read_package(path: Path) -> Package:
    """A zip, or a recipe's file with the files beside it."""
    if not zipfile.is_zipfile(path) and path.suffix.lower() != ".zip":
        loaded = load_file(path)
        return Package(loaded.text, files_beside(loaded), whole=False)
    try:
        with path.open("rb") as file:
            return _unzip(file.read(min(path.stat().st_size, MAX_REVISION_BYTES + 1)))
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from error


def newest_revision(library: Library, package: Package) -> int | None:
    """Of the recipe that has the package's name, if there is one."""
    try:
        return library.recipe(check_text(package.toml).name).latest
    except NotFound:
        return None


def add_package(
    library: Library, package: Package, by: Signature, based_on: int | None, number: int | None = None
) -> Revision:
    if based_on is None:
        return library.create(package.toml, by, package.files, number)
    name = check_text(package.toml).name
    if newest_revision(library, package) is None:
        raise Conflict(f"the file's recipe is named {name!r}, and there is none of that name: import it as a new one")
    recipe, newest = library.saved(name)
    if number not in (None, recipe.number):
        raise Conflict(f"the recipe {name!r} has the number {recipe.number}, and a number never changes")
    dropped = {file.name: None for file in newest.files if package.whole}
    return library.save(name, by, based_on=based_on, toml=package.toml, files=dropped | package.files)


def _text(data: bytes) -> str:
    try:
        return data[: 2 * MAX_BYTES].decode("utf-8-sig")  # whatever is cut is refused for its size
    except UnicodeDecodeError as error:
        raise BadInput(f"a recipe must be UTF-8 text of at most {MAX_BYTES // 10**6} MB, or a zip") from error


def _unzip(data: bytes) -> Package:
    """Only the recipe and its own files are unpacked, and no name in the zip is ever used as a path."""
    if len(data) > MAX_REVISION_BYTES:
        raise BadInput(f"a recipe's zip may be at most {MAX_REVISION_BYTES // 10**6} MB")
    if data.count(b"PK\x01\x02") > MAX_ENTRIES:  # counted before the slow reading of the directory
        raise BadInput(f"a recipe's zip may hold at most {MAX_ENTRIES} files")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return _package_in(archive)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError, OverflowError) as error:
        raise BadInput(f"the zip is damaged, or cannot be read: {error}") from error


def _package_in(archive: zipfile.ZipFile) -> Package:
    if archive.comment.startswith(FORMAT[:-1]) and archive.comment != FORMAT:
        raise BadInput("the zip comes from a newer version of eol-station: upgrade this station")
    entries = {PurePosixPath(entry.filename): entry for entry in archive.infolist() if not entry.is_dir()}
    tomls = [path for path in entries if path.suffix.lower() == ".toml" and not path.name.startswith(".")]
    if len(tomls) != 1:
        raise BadInput(f"the zip must hold one recipe (a .toml file), not {len(tomls)}")

    def read(entry: zipfile.ZipInfo, most: int) -> bytes:
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack without a bound
            raise BadInput("the zip must be compressed in the usual way (deflate)")
        with archive.open(entry) as file:
            return file.read(most + 1)

    toml = _text(read(entries[tomls[0]], MAX_BYTES))
    beside = {path.name: entry for path, entry in entries.items() if path.parent == tomls[0].parent}
    own = {name: beside[source] for name, source in belonging(check_text(toml), beside, tomls[0].stem).items()}
    check_sizes({name: entry.file_size for name, entry in own.items()})
    return Package(toml, {name: read(entry, entry.file_size) for name, entry in own.items()}, whole=True)
