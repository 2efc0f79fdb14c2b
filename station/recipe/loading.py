"""From a name or a file to a validated recipe."""

import difflib
import os
import re
import reprlib
import tomllib
import typing
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import resources
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from station.errors import BadInput
from station.recipe.schema import Recipe
from station.settings_file import read_settings

Model = TypeVar("Model", bound=BaseModel)

MAX_FAULTS = 50  # named in one refusal

# The parser's time grows with the square of a dotted key's length.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")

# What keyboards and word processors do to a line of TOML.
_SLIPS = {
    "[\u201c-\u201e\u2018-\u201a\u00ab\u00bb]": 'use straight quotes (") in place of curly ones',
    r'"[^"]*\\': "write a path with / in place of \\",
    r"=\s*-?\d+,\d": "write a decimal point in place of the comma",
    "[\u2212\u2013\u2014]": "write a plain minus sign (-) in place of the dash",
    "[\u00a0\u202f\u200b\ufeff]": "the line holds an invisible character, such as a no-break space: type it again",
    r"=\s*-?[\d.]+\s*[A-Za-z%]": "write the number without its unit",
    r"=\s*[A-Za-z]": "put text in double quotes, and write true and false in lower case",
    "\x00": "save the file as UTF-8",
}


@dataclass(frozen=True)
class KeyFault:
    path: tuple[str | int, ...]  # to the field or table at fault, with entries counted from 0
    message: str

    @property
    def key(self) -> str:
        """The path as people read it, or "file" for the whole."""
        return key_name(self.path) or "file"


class InvalidKeys(BadInput):
    """Says what is wrong key by key, so that a form can show each message beside its field."""

    def __init__(self, source: str, faults: Sequence[KeyFault]) -> None:
        super().__init__(f"{source}: " + "; ".join(f"{fault.key}: {fault.message}" for fault in faults))
        self.faults = tuple(faults)


@dataclass(frozen=True)
class LoadedRecipe:
    recipe: Recipe
    text: str  # the TOML as written
    path: Path
    bundled: bool = False

    @property
    def folder(self) -> Path:
        return self.path.parent

    def file(self, name: str) -> Path:
        """One that the recipe names, found as on Windows: with either kind of slash, and in any letter case."""
        path = self.folder / name.replace("\\", "/")
        try:
            return path.with_name(same_name(path.name, (each.name for each in path.parent.iterdir())) or path.name)
        except (OSError, ValueError):  # whoever opens it says why it cannot be
            return path


def same_name(name: str, names: Iterable[str]) -> str | None:
    """The name itself if it is among them, or else the only one that differs from it in letter case alone."""
    alike = [each for each in names if each.casefold() == name.casefold()]
    return name if name in alike else alike[0] if len(alike) == 1 else None


def bundled_recipes() -> dict[str, Path]:
    folder = Path(str(resources.files("station_recipes")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_recipe(name_or_path: str | Path) -> LoadedRecipe:
    """A recipe file or, where there is no such file, the bundled recipe of that name."""
    if os.path.isfile(name_or_path):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
        return load_file(Path(name_or_path))
    bundled = bundled_recipes()
    if str(name_or_path) not in bundled:
        raise BadInput(f"recipe {str(name_or_path)!r} is neither a file nor a bundled recipe ({', '.join(bundled)})")
    return replace(load_file(bundled[str(name_or_path)]), bundled=True)


def load_file(path: Path) -> LoadedRecipe:
    text = read_settings(path, "recipe")
    return LoadedRecipe(parse_toml(Recipe, text, str(path)), text, path.absolute())


def parse_toml(model: type[Model], text: str, source: str) -> Model:
    """Validate TOML text; a failure names `source` and each key at fault."""
    try:
        if _DEEP_KEY.search(text):
            raise RecursionError
        values = tomllib.loads(text)
    except RecursionError as error:
        raise BadInput(f"{source}: its tables or lists are nested too deeply") from error
    except ValueError as error:
        raise BadInput(f"{source}: not valid TOML: {error}{_remedy(text, str(error))}") from error
    return parse_values(model, values, source)


def parse_values(model: type[Model], values: object, source: str) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        faults: dict[tuple[str | int, ...], KeyFault] = {}
        # Unknown keys first: a mistyped key is usually the reason why another is missing.
        for each in sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")[:MAX_FAULTS]:
            fault = _explain(model, each)
            faults.setdefault(fault.path, fault)
        raise InvalidKeys(source, list(faults.values())) from error


def key_name(path: Sequence[str | int]) -> str:
    """Such as erp.bands[1].limit_db: people count tables from 1."""
    return "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")


def _remedy(text: str, complaint: str) -> str:
    """For the line that the parser names. It quotes nothing, since a config may hold a password."""
    place = re.search(r"at line (\d+), column \d+\)$", complaint)
    line = text.split("\n")[int(place[1]) - 1 if place else -1][:500].partition("#")[0]
    return next((f"; {remedy}" for slip, remedy in _SLIPS.items() if re.search(slip, line)), "")


def _explain(model: type[BaseModel], fault: Mapping[str, Any]) -> KeyFault:
    path: tuple[str | int, ...] = ()
    section: type[BaseModel] | None = model
    secret = False  # the section may hold a password
    for step in fault["loc"]:
        if isinstance(step, int):
            path += (step,) if section else ()
        elif section and step in section.model_fields:
            path += (step,)
            section = _section_in(section.model_fields[step].annotation)
            secret |= bool(section and section.model_config.get("hide_input_in_errors"))
        elif section and fault["type"] == "extra_forbidden":
            return KeyFault((*path, step[:80]), f"unknown key; {_suggest(step[:80], section, model)}")
    if fault["type"] == "missing":
        return KeyFault(path, "missing" if isinstance(fault["loc"][-1], str) else "too few values")
    if fault["type"] == "value_error":
        return KeyFault(path, str(fault["ctx"]["error"]))
    if fault["type"] == "tuple_type" and section:
        return KeyFault(path, f"write each entry under [[{key_name(path)}]], with double brackets")
    got = "" if secret else f" (got {reprlib.repr(fault['input']):.60})"
    return KeyFault(path, fault["msg"].removeprefix("Input ") + got)


def _suggest(key: str, section: type[BaseModel], root: type[BaseModel]) -> str:
    for name, field in root.model_fields.items():
        if (home := _section_in(field.annotation)) and key in home.model_fields:
            return f"it belongs in [{name}]"
    if nearest := difflib.get_close_matches(key.lower(), section.model_fields, n=1):
        return f"did you mean {nearest[0]}?"
    return f"the keys here are {', '.join(section.model_fields)}"


def _section_in(annotation: Any) -> type[BaseModel] | None:
    for candidate in (annotation, *typing.get_args(annotation)):
        if isinstance(candidate, type) and issubclass(candidate, BaseModel):
            return candidate
    return None
