"""The part of a surface that the laser cannot reach, and what an acceptance of it is tied to."""

import hashlib
import json

from station.erp.surface import Surface
from station.recipe.loading import LoadedRecipe
from station.recipe.surfaces import recipe_surface
from station.revisions.contents import check_text
from station.revisions.rows import Saved


def hidden_share(loaded: LoadedRecipe, surface: Surface | None = None) -> float:
    """By area. Only the ERP step looks at the surface; a caller that has it spares reading the mesh again."""
    if loaded.recipe.erp is None:
        return 0.0
    surface = surface or recipe_surface(loaded)
    return 0.0 if surface.reachable.all() else 1 - surface.reachable_share


def surface_digest(saved: Saved) -> str:
    """The same for revisions whose nodes and unreachable regions are the same."""
    spec = check_text(saved.toml).surface
    shape = spec.model_dump(exclude={"placement_sd_m"}, exclude_defaults=True)
    shape["mesh"] = next((file.sha256 for file in saved.files if file.name == spec.mesh), None)
    return hashlib.sha256(json.dumps(shape, sort_keys=True).encode()).hexdigest()
