"""The surface that a recipe describes, and the part of it that the laser can reach."""

import math
from pathlib import Path

import numpy as np

from drivers.arrays import Bools, Floats
from drivers.recorded import BadFile, Mesh, Patches, Scan, read_mesh
from drivers.recorded.files import CAD_SUFFIXES
from drivers.recorded.mesh import require_part_sized, resample, share_elements, triangulated
from station import models
from station.erp.surface import Surface, rectangle
from station.errors import BadInput
from station.recipe.loading import LoadedRecipe
from station.recipe.schema import Region, SurfaceSpec

NODES_ACROSS = 40  # the default pitch is √area over this
MIN_OWN_NODES = 100  # a universal file with fewer nodes outlines a surface, and is no measuring grid
MAX_NODES = 200_000
LEAST_ACROSS = 5  # nodes; the sum over fewer says nothing of the part, yet would count as exact
FAR_SIDE = -0.1  # the cosine to `side` below which a face is the back; rims and upright walls still count
STEEP = 0.26  # and that below which the beam only grazes it: 75°
BOTH_WAYS = 0.2  # the length of the mean normal: 0 for a closed solid, and 0.5 for a hemisphere

SCANNED_SUFFIX = ".npz"  # a scan's own nodes and areas, without its spectra
SCANNED_VERSION = 1


def recipe_surface(loaded: LoadedRecipe) -> Surface:
    spec, out_of_sight = loaded.recipe.surface, np.array(False)
    if spec.mesh and spec.mesh.lower().endswith(SCANNED_SUFFIX):
        patches, measured = _scanned_surface(loaded.file(spec.mesh), spec)
        out_of_sight = ~measured
    elif spec.width_m and spec.height_m:
        flat = rectangle(spec.width_m, spec.height_m, _pitch_m(spec, spec.width_m * spec.height_m))
        patches = Patches(flat.nodes_m, flat.areas_m2, flat.normals)
    elif spec.mesh:
        mesh = recipe_mesh(loaded)
        patches = _mesh_patches(mesh, spec)
        if spec.side:
            cosines = _outward(mesh) * patches.normals @ _direction(spec.side)
            closed = bool((erp := loaded.recipe.erp) and erp.radiator == "closed")  # then the far side radiates too
            counted = closed | (cosines > FAR_SIDE)
            patches, out_of_sight = patches[counted], cosines[counted] < STEEP
    else:
        raise BadInput(f"{loaded.path.name} has no surface: under [surface], give width_m and height_m, or mesh")
    return make_surface(patches, ~(out_of_sight | hidden(patches.nodes_m, spec.unreachable)))


def recipe_mesh(loaded: LoadedRecipe) -> Mesh:
    spec = loaded.recipe.surface
    try:
        return read_mesh(loaded.file(spec.mesh or ""), spec.mesh_unit)
    except BadFile as error:
        raise BadInput(f"surface.mesh: {error}") from error


def sight_objections(spec: SurfaceSpec, surface: Surface) -> list[str]:
    """Where the beam would meet something other than the node that it is aimed at, which would count as inspected."""
    near_m = 2 * math.sqrt(surface.areas_m2.mean())
    found = [
        f"surface.unreachable[{number}] lies off the surface: its coordinates are in metres, from the surface's origin"
        for number, region in enumerate(spec.unreachable, start=1)
        if not hidden(surface.nodes_m, (region,), near_m).any()
    ]
    area_vectors = (surface.areas_m2[:, None] * surface.normals)[surface.reachable]
    if spec.mesh and not spec.mesh.lower().endswith(SCANNED_SUFFIX) and _faces_both_ways(area_vectors):
        found.append(
            "the mesh has a front and a back, and the laser sees only one: say which with surface.side, such as "
            '"+z", or export the visible skin alone'
        )
    return found


def make_surface(patches: Patches, reachable: Bools) -> Surface:
    if len(reachable) > MAX_NODES:
        raise BadInput(f"the surface has {len(reachable)} nodes; the most is {MAX_NODES}")
    if not reachable.any():
        raise BadInput("surface.unreachable leaves no node that can be measured")
    return Surface(patches.nodes_m, patches.areas_m2, patches.normals, reachable)


def hidden(nodes_m: Floats, regions: tuple[Region, ...], slack_m: float = 1e-9) -> Bools:
    """The nodes in any of the regions. With the slack, one that was converted from millimetres stays on its border."""
    inside = np.zeros(len(nodes_m), dtype=bool)
    for region in regions:
        if region.radius_m:
            inside |= np.linalg.norm(nodes_m - np.array(region.centre_m), axis=1) <= region.radius_m + slack_m
        else:
            beyond_m = np.maximum(np.array(region.min_m) - nodes_m, nodes_m - np.array(region.max_m))
            inside |= beyond_m.max(axis=1) <= slack_m
    return inside


def save_scanned_surface(path: Path, scan: Scan) -> None:
    models.save_arrays(path, SCANNED_VERSION, vars(scan.patches) | {"measured": scan.measured})


def _mesh_patches(mesh: Mesh, spec: SurfaceSpec) -> Patches:
    try:
        patches = share_elements(mesh)
        patches = patches[patches.areas_m2 > 0]
        if spec.node_pitch_m or str(spec.mesh).lower().endswith(CAD_SUFFIXES) or len(patches.nodes_m) < MIN_OWN_NODES:
            return resample(mesh, _pitch_m(spec, float(patches.areas_m2.sum()) / (2 if spec.side else 1)))
    except BadFile as error:
        raise BadInput(f"surface.mesh: {error}") from error
    return patches


def _outward(mesh: Mesh) -> float:
    """1 if the solid's normals point out of it, and -1 if they point in: the sign of its volume."""
    a, b, c = (mesh.nodes_m - mesh.nodes_m.mean(axis=0))[triangulated(mesh)].transpose(1, 0, 2)
    vectors = np.cross(b - a, c - a)
    if not _faces_both_ways(vectors):
        raise BadInput("surface.side is for a closed solid, and this mesh is a single skin: remove the key")
    return float(np.sign((a * vectors).sum()))


def _faces_both_ways(area_vectors: Floats) -> bool:
    return bool(np.linalg.norm(area_vectors.sum(axis=0)) < BOTH_WAYS * np.linalg.norm(area_vectors, axis=1).sum())


def _direction(side: str) -> Floats:
    return np.eye(3)["xyz".index(side[1])] * (1 if side[0] == "+" else -1)


def _scanned_surface(path: Path, spec: SurfaceSpec) -> tuple[Patches, Bools]:
    """Also which of its nodes the scan had data for; the others are taken to be out of reach."""
    if spec.mesh_unit or spec.node_pitch_m or spec.side:
        raise BadInput("surface.mesh: a surface from a scan keeps its nodes; remove mesh_unit, node_pitch_m and side")
    with models.open_arrays(path, SCANNED_VERSION) as file:
        nodes_m, areas_m2, normals = (file[name].astype(float) for name in ("nodes_m", "areas_m2", "normals"))
        measured = file["measured"].astype(bool)
        if not nodes_m.shape == normals.shape == (*areas_m2.shape, 3) == (len(measured), 3) == (measured.size, 3):
            raise ValueError("the arrays' sizes disagree")
        require_part_sized(nodes_m)
        if not (np.isfinite(areas_m2).all() and (areas_m2 > 0).all() and np.allclose((normals**2).sum(axis=1), 1)):
            raise ValueError("an area or a normal is not valid")
        return Patches(nodes_m, areas_m2, normals), measured


def _pitch_m(spec: SurfaceSpec, area_m2: float) -> float:
    pitch_m = spec.node_pitch_m or math.sqrt(area_m2) / NODES_ACROSS
    if pitch_m < (least_m := math.sqrt(area_m2 / MAX_NODES)):
        raise BadInput(f"surface.node_pitch_m gives more than {MAX_NODES} nodes; use at least {least_m:.2g}")
    if pitch_m > (most_m := math.sqrt(area_m2) / LEAST_ACROSS):
        raise BadInput(f"surface.node_pitch_m is in metres, and leaves too few nodes; use less than {most_m:.2g}")
    return pitch_m
