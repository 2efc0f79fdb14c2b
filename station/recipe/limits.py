"""Writes accepted limits into a recipe, and leaves its comments and layout as they are."""

from collections.abc import Mapping, Sequence
from typing import Any

from station.errors import BadInput, Conflict
from station.recipe.atomic import replacing
from station.recipe.editing import with_values
from station.recipe.erp import ErpSpec
from station.recipe.loading import LoadedRecipe, load_file, parse_toml, parse_values
from station.recipe.schema import Recipe

Limits = Mapping[str, Mapping[str, Any]]  # by step, then by key of its section

_SOURCE = "the recipe with its new limits"


def erp_limits(
    erp: ErpSpec, upper_db: Sequence[float], lower_db: Sequence[float], max_unusualness: float
) -> dict[str, Any]:
    """Levels for each band in the order of `ErpSpec.judged`, as keys of the [erp] section."""
    if not len(upper_db) == len(lower_db) == len(erp.judged):
        raise ValueError(f"the recipe has {len(erp.judged)} bands")
    bands, first = [], 0
    for spec in erp.bands:
        count = len(spec.expand())
        band = spec.model_dump(exclude_none=True)  # with its edges, so that the limits cannot land on another band
        for key, levels_db in (("limit_db", upper_db), ("lower_limit_db", lower_db)):
            rounded = [round(float(level), 2) for level in levels_db[first : first + count]]
            band[key] = rounded if count > 1 else rounded[0]
        bands.append(band)
        first += count
    # With what they are levels of, so that they cannot land on another quantity.
    limits = {**erp.measure, "max_unusualness": round(float(max_unusualness), 2), "bands": bands}
    if erp.overall_limit_db is not None:
        limits["overall_limit_db"] = round(float(upper_db[-1]), 2)
        limits["overall_lower_limit_db"] = round(float(lower_db[-1]), 2)
    return limits


def with_limits(text: str, limits: Limits) -> str:
    before = parse_toml(Recipe, text, "the recipe")
    values = _laid_over(before.model_dump(mode="json"), limits)
    after = parse_values(Recipe, values, _SOURCE)
    if _edges_hz(after) != _edges_hz(before):
        raise Conflict("the bands have changed since these limits were proposed: teach again, or enter the limits")
    if after.erp and before.erp and after.erp.measure != before.erp.measure:
        raise Conflict("these limits were proposed for another quantity or weighting: teach again, or enter the limits")
    return with_values(text, values, _SOURCE)


def save_limits(loaded: LoadedRecipe, limits: Limits) -> None:
    if loaded.bundled:
        raise BadInput(f"a bundled recipe's limits cannot change: copy {loaded.path}, and teach the copy")
    changed = with_limits(load_file(loaded.path).text, limits)  # it may have been edited during the teaching
    with replacing(loaded.path.resolve()) as file:
        file.write(changed.encode())


def _edges_hz(recipe: Recipe) -> list[tuple[float, float]]:
    return [(band.low_hz, band.high_hz) for band in recipe.erp.limits] if recipe.erp else []


def _laid_over(old: Any, new: Any) -> Any:
    """Tables merge by key, and lists of one length by position. Anything else replaces what was there."""
    if isinstance(old, dict) and isinstance(new, Mapping):
        return old | {key: _laid_over(old.get(key), value) for key, value in new.items()}
    if isinstance(old, list) and isinstance(new, list | tuple) and len(old) == len(new):
        return list(map(_laid_over, old, new))
    return new
