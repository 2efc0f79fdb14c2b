"""What a revision may hold: the recipe's text, the files that it names, and its steps' models."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

from station.errors import BadInput
from station.recipe.loading import InvalidKeys, KeyFault, LoadedRecipe, parse_toml, parse_values, same_name
from station.recipe.schema import Recipe
from station.settings_file import MAX_BYTES

STEM = "recipe"
RECIPE_FILE = f"{STEM}.toml"
SOURCE = "the recipe"

MAX_FILES = 32
MAX_FILE_BYTES = 256 * 10**6
MAX_REVISION_BYTES = 512 * 10**6
MAX_NAME_BYTES = 200

KeyPath = tuple[str | int, ...]

_PROSE = (("name",), ("description",))
_MODEL = re.compile(r"(.+)\.[^.]+\.npz", re.I)
_UNPORTABLE = re.compile(r'[\x00-\x1f\ud800-\udfff<>:"/\\|?*]|^\.|[. ]$|^(con|prn|aux|nul|com\d|lpt\d) *(\.|$)', re.I)


def clean_text(toml: str) -> str:
    """As `load_recipe` would read it from a file."""
    try:
        size = len(toml.encode())
    except UnicodeEncodeError as error:
        raise BadInput(f"{SOURCE} holds characters that are not text") from error
    if size > MAX_BYTES:
        raise BadInput(f"a recipe may be at most {MAX_BYTES // 10**6} MB")
    return toml.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def check_text(toml: str) -> Recipe:
    return _confined(parse_toml(Recipe, clean_text(toml), SOURCE))


def check_values(values: object) -> Recipe:
    """Validates a form without saving it."""
    return _confined(parse_values(Recipe, values, SOURCE))


def belonging(recipe: Recipe, names: Collection[str], stem: str = STEM) -> dict[str, str]:
    """Those of the files beside `<stem>.toml` that are the recipe's, each by the name that it takes in a revision."""
    named = {text for _, text in _texts(recipe)}
    found = {text: name for text in sorted(named) if (name := same_name(text, names))}
    models = [name for name in names if (model := _MODEL.fullmatch(name)) and model[1].casefold() == stem.casefold()]
    for name in sorted(set(models) - set(found.values()), key=lambda each: (each.startswith(stem), each)):
        found[STEM + name[len(stem) :].lower()] = name  # one in the recipe's own letter case comes last, and stays
    return found


def files_beside(loaded: LoadedRecipe) -> dict[str, bytes]:
    """The files of a recipe on disk, by the names that they take in a revision."""
    try:
        sizes = {path.name: path.stat().st_size for path in loaded.folder.iterdir() if path.is_file()}
        own = belonging(loaded.recipe, sizes, loaded.path.stem)
        check_sizes({name: sizes[name] for name in own.values()})
        return {name: Path(loaded.folder, source).read_bytes() for name, source in own.items()}
    except OSError as error:
        raise BadInput(f"cannot read {error.filename}: {error.strerror}") from error


def check_files(recipe: Recipe, sizes: dict[str, int]) -> None:
    """A revision must check out alike on every station, Windows included."""
    check_sizes(sizes)
    taken = {RECIPE_FILE}
    for name in sizes:
        if _UNPORTABLE.search(name) or not 0 < len(name.encode()) <= MAX_NAME_BYTES:
            raise BadInput(f"{name!a:.80} is no file name that every system allows: rename the file")
        if name.casefold() in taken:
            raise BadInput(f"the file name {name!r} is taken, whatever its letter case: rename the file")
        taken.add(name.casefold())
    if (mesh := recipe.surface.mesh) and mesh not in sizes:
        message = f"{mesh!r:.80} is not among the recipe's files; it must come with the recipe, and lie beside it"
        raise InvalidKeys(SOURCE, [KeyFault(("surface", "mesh"), message)])


def check_sizes(sizes: dict[str, int]) -> None:
    if len(sizes) > MAX_FILES:
        raise BadInput(f"a recipe may have at most {MAX_FILES} files, not {len(sizes)}")
    for name, size in sizes.items():
        if size > MAX_FILE_BYTES:
            raise BadInput(f"{name!a:.80} is over {MAX_FILE_BYTES // 10**6} MB, the most for one file")
    if sum(sizes.values()) > MAX_REVISION_BYTES:
        raise BadInput(f"a recipe's files may be at most {MAX_REVISION_BYTES // 10**6} MB in all")


def leaves(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    if isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, (*path, step))
    else:
        yield path, value


def _texts(recipe: Recipe) -> Iterator[tuple[KeyPath, str]]:
    """Whatever could name a file. No step has to declare which of its keys do, so none can forget to."""
    for path, value in leaves(recipe.model_dump(mode="json", exclude_defaults=True)):
        if isinstance(value, str) and path not in _PROSE:
            yield path, value


def _confined(recipe: Recipe) -> Recipe:
    faults = []
    for key, text in _texts(recipe):
        path = PureWindowsPath(text)  # it knows both kinds of slash, and drives
        if path.anchor or any(part.startswith("..") for part in path.parts):
            faults.append(KeyFault(key, f"{text!r:.80} leads out of the recipe's folder; name a file beside it"))
    if faults:
        raise InvalidKeys(SOURCE, faults)
    return recipe
