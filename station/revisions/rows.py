"""Reads and writes the library's rows, on the caller's connection. Each change brings its own audit entry.

A store's transaction shuts out every other writer, so what a change checks within it still holds when it commits.
"""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Row, select

from station.errors import BadInput, Conflict, NotFound
from station.records.audit import add_entry
from station.revisions.models import Acceptance, Activation, FileInfo, RecipeInfo, Ref, RevisionInfo, Signature
from station.revisions.tables import acceptances, activations, recipes, revisions

MAX_CHOSEN_NUMBER = 30_000  # those that follow it must still fit a PLC's signed 16-bit word


@dataclass(frozen=True)
class Saved:
    """A revision's content."""

    revision: int
    toml: str
    files: tuple[FileInfo, ...]


def all_recipes(connection: Connection) -> list[RecipeInfo]:
    return [RecipeInfo(**row) for row in connection.execute(select(recipes).order_by(recipes.c.number)).mappings()]


def find_recipe(connection: Connection, ref: Ref) -> RecipeInfo:
    if isinstance(ref, int):
        match, storable = recipes.c.number == ref, 0 < ref < 2**31
    else:
        match, storable = recipes.c.name == ref, ref.encode(errors="replace").decode() == ref
    if not (storable and (row := connection.execute(select(recipes).where(match)).mappings().first())):
        raise NotFound(f"there is no recipe {ref!a:.100}")
    return RecipeInfo(**row)


def find_revision(connection: Connection, recipe: RecipeInfo, revision: int | None) -> Saved:
    """None is the newest."""
    revision = recipe.latest if revision is None else revision
    if not 1 <= revision <= recipe.latest:
        raise NotFound(f"the recipe {recipe.name!r} has revisions 1 to {recipe.latest}, and no revision {revision}")
    query = select(revisions).where(revisions.c.recipe == recipe.number, revisions.c.revision == revision)
    row = connection.execute(query).one()
    return Saved(revision, row.toml, tuple(FileInfo(**file) for file in row.files))


def revision_infos(connection: Connection, recipe: RecipeInfo, only: int | None = None) -> list[RevisionInfo]:
    """Newest first."""
    been_active = set(connection.scalars(select(activations.c.revision).where(activations.c.recipe == recipe.number)))
    query = select(*revisions.c["revision", "parent", "author", "reason", "saved_at"])
    query = query.where(revisions.c.recipe == recipe.number).order_by(revisions.c.revision.desc())
    return [
        RevisionInfo(
            number=recipe.number,
            name=recipe.name,
            revision=row.revision,
            parent=row.parent,
            state="active" if row.revision == recipe.active else "retired" if row.revision in been_active else "draft",
            author=row.author,
            reason=row.reason,
            saved_at=row.saved_at.replace(tzinfo=UTC),
        )
        for row in connection.execute(query if only is None else query.where(revisions.c.revision == only))
    ]


def add_recipe(connection: Connection, name: str, number: int | None = None) -> RecipeInfo:
    """It has no revision yet: the caller adds the first in the same transaction."""
    if connection.scalar(select(recipes.c.number).where(recipes.c.name == name)):
        raise Conflict(f"there is a recipe named {name!r} already: save a revision of it, or choose another name")
    if number is not None and number > MAX_CHOSEN_NUMBER:
        raise BadInput(f"a recipe's number may be at most {MAX_CHOSEN_NUMBER}")
    if number and (other := connection.scalar(select(recipes.c.name).where(recipes.c.number == number))):
        raise Conflict(f"the number {number} belongs to the recipe {other!r}")
    connection.execute(recipes.insert().values(name=name, latest=0, **({"number": number} if number else {})))
    return find_recipe(connection, name)


def require_latest(recipe: RecipeInfo, based_on: int) -> None:
    if based_on != recipe.latest:
        raise Conflict(
            f"this change is based on revision {based_on} of {recipe.name!r}, but the newest is {recipe.latest}: "
            "load that one, and make the change again"
        )


def add_revision(connection: Connection, recipe: RecipeInfo, saved: Saved, parent: int | None, by: Signature) -> None:
    require_latest(find_recipe(connection, recipe.number), saved.revision - 1)
    connection.execute(recipes.update().where(recipes.c.number == recipe.number).values(latest=saved.revision))
    files = [file.model_dump() for file in saved.files]
    row = {"recipe": recipe.number, "revision": saved.revision, "parent": parent, "toml": saved.toml, "files": files}
    connection.execute(revisions.insert(), row | by.model_dump() | {"saved_at": datetime.now(UTC)})
    _audit(connection, by, "recipe.save", recipe, f"revision {saved.revision}")


def require_active(recipe: RecipeInfo, based_on: int | None) -> None:
    if based_on != recipe.active:
        raise Conflict(f"{_named(recipe.active)} of {recipe.name!r} is active by now: look at the recipe again")


def set_active(
    connection: Connection, recipe: RecipeInfo, revision: int | None, fallback: int | None, by: Signature, action: str
) -> RecipeInfo:
    """Holds only if `recipe.active` still does."""
    require_active(find_recipe(connection, recipe.number), recipe.active)
    connection.execute(recipes.update().where(recipes.c.number == recipe.number).values(active=revision))
    row = {"recipe": recipe.number, "revision": revision, "fallback": fallback, "at": datetime.now(UTC)}
    connection.execute(activations.insert(), row | by.model_dump())
    _audit(connection, by, action, recipe, f"{_named(revision)} instead of {_named(recipe.active)}")
    return find_recipe(connection, recipe.number)


def fallback_of(connection: Connection, recipe: RecipeInfo, revision: int | None) -> int | None:
    """Where a roll-back leads from this revision, or from being out of production."""
    query = select(activations.c.fallback).order_by(activations.c.number.desc()).limit(1)
    return connection.scalar(query.where(activations.c.recipe == recipe.number, activations.c.revision.is_(revision)))


def all_activations(connection: Connection, recipe: RecipeInfo) -> list[Activation]:
    query = select(activations).where(activations.c.recipe == recipe.number).order_by(activations.c.number.desc())
    return [Activation(revision=row.revision, **_signed(row)) for row in connection.execute(query)]


def add_acceptance(
    connection: Connection, recipe: RecipeInfo, revision: int, surface: str, hidden_share: float, by: Signature
) -> Acceptance:
    acceptance = Acceptance(hidden_share=hidden_share, at=datetime.now(UTC), **by.model_dump())
    connection.execute(acceptances.insert(), acceptance.model_dump() | {"recipe": recipe.number, "surface": surface})
    _audit(connection, by, "recipe.accept-hidden", recipe, f"{100 * hidden_share:.3g} % of revision {revision}")
    return acceptance


def find_acceptance(connection: Connection, recipe: RecipeInfo, surface: str) -> Acceptance | None:
    query = select(acceptances).where(acceptances.c.recipe == recipe.number, acceptances.c.surface == surface)
    row = connection.execute(query.order_by(acceptances.c.number.desc())).first()
    return Acceptance(hidden_share=row.hidden_share, **_signed(row)) if row else None


def _signed(row: Row[Any]) -> dict[str, Any]:
    return {"author": row.author, "reason": row.reason, "at": row.at.replace(tzinfo=UTC)}


def _named(revision: int | None) -> str:
    return "no revision" if revision is None else f"revision {revision}"


def _audit(connection: Connection, by: Signature, action: str, recipe: RecipeInfo, what: str) -> None:
    add_entry(connection, by.author, action, recipe.name, f"{what}: {by.reason}")
