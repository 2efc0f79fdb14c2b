"""Puts revisions into production and takes them out, and says what stands in the way."""

from collections.abc import Sequence

from drivers.interfaces import Bench
from station.cycle.erp.procedure import ErpProcedure
from station.cycle.plan import Plan
from station.errors import BadInput, Conflict
from station.recipe.erp import UNSET_DB
from station.recipe.radiation import awaits_radiation
from station.revisions import rows
from station.revisions.hidden import hidden_share, surface_digest
from station.revisions.library import Checkout, Library
from station.revisions.models import Acceptance, Activation, Obstacle, RecipeInfo, Ref, Signature


class Blocked(Conflict):
    """The revision is not fit for production on this bench."""

    def __init__(self, checkout: Checkout, obstacles: Sequence[Obstacle]) -> None:
        why = "; ".join(obstacle.message for obstacle in obstacles)
        super().__init__(f"revision {checkout.revision} of {checkout.name!r} cannot be activated: {why}")
        self.obstacles = tuple(obstacles)


def activate(
    library: Library, ref: Ref, revision: int, bench: Bench, by: Signature, *, based_on: int | None
) -> RecipeInfo:
    """`based_on` is the active revision that the caller saw, or None. A running cycle keeps its own."""
    recipe = _as_seen(library, ref, based_on)
    _require_fit(library, recipe, revision, bench)
    with library.store.transaction("activate the recipe") as connection:
        fallback = recipe.active or rows.fallback_of(connection, recipe, None)
        fallback = rows.fallback_of(connection, recipe, revision) if fallback == revision else fallback
        return rows.set_active(connection, recipe, revision, fallback, by, "recipe.activate")


def roll_back(
    library: Library, ref: Ref, bench: Bench, by: Signature, *, based_on: int | None, revision: int | None = None
) -> RecipeInfo:
    """Back to a revision that was active before: by default the one that the active one replaced.

    Rolling back again goes further back, and never returns to the revision that was rejected.
    """
    recipe = _as_seen(library, ref, based_on)
    if revision is None:
        revision = replaced_revision(library, recipe)
    elif revision not in {each.revision for each in activations(library, ref)}:
        raise Conflict(f"revision {revision} of {recipe.name!r} has never been active: activate it instead")
    _require_fit(library, recipe, revision, bench)
    with library.store.transaction("roll the recipe back") as connection:
        fallback = rows.fallback_of(connection, recipe, revision)
        return rows.set_active(connection, recipe, revision, fallback, by, "recipe.roll-back")


def replaced_revision(library: Library, recipe: RecipeInfo) -> int:
    with library.store.reading("read the recipes") as connection:
        revision = rows.fallback_of(connection, recipe, recipe.active)
    if revision is None:
        raise Conflict(f"the recipe {recipe.name!r} has no earlier active revision to roll back to")
    return revision


def withdraw(library: Library, ref: Ref, by: Signature, *, based_on: int | None) -> RecipeInfo:
    """Takes the recipe out of production. It keeps its number and its revisions."""
    recipe = _as_seen(library, ref, based_on)
    if recipe.active is None:
        raise Conflict(f"the recipe {recipe.name!r} is not in production")
    with library.store.transaction("withdraw the recipe") as connection:
        return rows.set_active(connection, recipe, None, recipe.active, by, "recipe.withdraw")


def activations(library: Library, ref: Ref) -> list[Activation]:
    """Newest first."""
    with library.store.reading("read the recipes") as connection:
        return rows.all_activations(connection, rows.find_recipe(connection, ref))


def accept_hidden(library: Library, ref: Ref, revision: int, by: Signature) -> Acceptance:
    """Holds for each revision of the recipe that has this very surface."""
    recipe, saved = library.saved(ref, revision)
    if not (share := hidden_share(library.checkout(ref, revision).loaded)):
        raise Conflict(f"revision {revision} of {recipe.name!r} has no hidden surface to accept")
    with library.store.transaction("accept the hidden surface") as connection:
        return rows.add_acceptance(connection, recipe, revision, surface_digest(saved), share, by)


def acceptance_of(library: Library, checkout: Checkout) -> Acceptance | None:
    recipe, saved = library.saved(checkout.number, checkout.revision)
    with library.store.reading("read the recipes") as connection:
        return rows.find_acceptance(connection, recipe, surface_digest(saved))


def examine(library: Library, checkout: Checkout, bench: Bench) -> tuple[Plan | None, list[Obstacle]]:
    """The revision's plan, if it can be made at once, and all that stands against activating it."""
    found = []
    erp = checkout.loaded.recipe.erp
    if unset := sum(band.limit_db <= UNSET_DB for band in erp.limits) if erp else 0:
        message = f"{unset} band(s) have no limit yet: enter them, or teach the recipe and apply the proposed limits"
        found.append(Obstacle(kind="limits", message=message))
    try:
        if awaits_radiation(checkout.loaded, library.data_dir):
            message = "the closed surface's radiation matrix must be computed first, which can take minutes"
            return None, [*found, Obstacle(kind="radiation", message=message)]
        plan = Plan.prepare(checkout.loaded, library.data_dir, checkout.revision)
        found += [Obstacle(kind="model", message=message) for message in plan.obstacles]
        found += [Obstacle(kind="bench", message=message) for message in plan.objections(bench)]
        surfaces = (each.surface for each in plan.procedures if isinstance(each, ErpProcedure))
        share = hidden_share(checkout.loaded, next(surfaces, None))
    except BadInput as error:
        return None, [*found, Obstacle(kind="recipe", message=str(error))]
    if share and not acceptance_of(library, checkout):
        message = (
            f"{100 * share:.3g} % of the surface is out of the laser's reach, and a defect there can pass: "
            "this needs a recorded acceptance"
        )
        found.append(Obstacle(kind="hidden-surface", message=message))
    return plan, found


def _as_seen(library: Library, ref: Ref, based_on: int | None) -> RecipeInfo:
    recipe = library.recipe(ref)
    rows.require_active(recipe, based_on)
    return recipe


def _require_fit(library: Library, recipe: RecipeInfo, revision: int, bench: Bench) -> None:
    if revision == recipe.active:
        raise Conflict(f"revision {revision} of {recipe.name!r} is active already")
    checkout = library.checkout(recipe.number, revision)
    if obstacles := examine(library, checkout, bench)[1]:
        raise Blocked(checkout, obstacles)
