"""What the library tells its callers. All of it is fit to send as JSON."""

import hashlib
from typing import Annotated, Any, Literal, Self

from pydantic import StringConstraints

from station.records.fields import Frozen, Moment, Text

Ref = int | str  # a recipe's PLC number, or its name

_Said = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]


class Signature(Frozen):
    """Who does something, and why."""

    author: _Said
    reason: _Said


class RecipeInfo(Frozen):
    number: int
    name: str
    latest: int
    active: int | None  # None: not in production


class RevisionInfo(Frozen):
    number: int  # the recipe's
    name: str
    revision: int
    parent: int | None
    state: Literal["draft", "active", "retired"]  # a draft has never been active
    author: str
    reason: str
    saved_at: Moment


class FileInfo(Frozen):
    name: str
    size_bytes: int
    sha256: str

    @classmethod
    def of(cls, name: str, data: bytes) -> Self:
        return cls(name=name, size_bytes=len(data), sha256=hashlib.sha256(data).hexdigest())


class KeyChange(Frozen):
    path: tuple[str | int, ...]
    key: str  # such as erp.bands[3].limit_db
    before: Any  # None where there was no value
    after: Any
    text: str  # in plain words


class FileChange(Frozen):
    name: str
    change: Literal["added", "removed", "replaced"]


class Diff(Frozen):
    old: int | None
    new: int
    text: str  # unified
    keys: tuple[KeyChange, ...]
    files: tuple[FileChange, ...]


class Revision(RevisionInfo):
    toml: str
    values: dict[str, Any]  # in the shape of `Recipe`, defaults included
    files: tuple[FileInfo, ...]
    diff: Diff  # against its parent


class Activation(Frozen):
    revision: int | None  # None: taken out of production
    author: str
    reason: str
    at: Moment


class Acceptance(Frozen):
    """Someone's word that parts may pass although the laser cannot see all of them."""

    author: str
    reason: str
    hidden_share: float
    at: Moment


class Obstacle(Frozen):
    kind: Literal["recipe", "radiation", "limits", "model", "bench", "hidden-surface"]
    message: Text
