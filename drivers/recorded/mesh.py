"""From elements, or from bare points, to nodes that each stand for a piece of the surface."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import Delaunay, KDTree, QhullError

from drivers.arrays import Bools, Floats, Ints
from drivers.recorded.scan import BadFile

MAX_SIZE_M = 30.0  # a larger part is a small one whose millimetres were taken for metres
MIN_SIZE_M = 0.003  # and a smaller one is a part whose metres were taken for millimetres
MAX_PIECES = 10**7
MAX_RELIEF = 1.25  # true over projected area of points that still count as nearly flat
HOLE_SPACINGS = 2.5  # a triangle this much longer than its neighbours spans a hole


@dataclass(frozen=True, eq=False)
class Mesh:
    nodes_m: Floats  # (nodes, 3)
    elements: tuple[Ints, ...]  # each (elements, nodes of one element), in order around the edge


@dataclass(frozen=True, eq=False)
class Patches:
    nodes_m: Floats  # (nodes, 3)
    areas_m2: Floats  # (nodes,); zero for a node in no element
    normals: Floats  # (nodes, 3), unit length

    def __post_init__(self) -> None:
        if not self.areas_m2.sum() > 0:
            raise BadFile("the surface has no area")

    def __getitem__(self, keep: Bools) -> "Patches":
        return Patches(self.nodes_m[keep], self.areas_m2[keep], self.normals[keep])


def require_part_sized(nodes_m: Floats) -> None:
    if not np.isfinite(nodes_m).all():
        raise BadFile("a coordinate is NaN or infinite")
    if (size_m := np.ptp(nodes_m, axis=0).max()) and not MIN_SIZE_M <= size_m <= MAX_SIZE_M:
        raise BadFile(f"the surface would be {size_m:.4g} m across; state the right unit of its coordinates")


def share_elements(mesh: Mesh) -> Patches:
    """Each node gets an equal share of each element that it belongs to."""
    areas_m2, normals = np.zeros(len(mesh.nodes_m)), np.zeros_like(mesh.nodes_m)
    for elements in _wound_alike(mesh):
        fan = _fan(mesh.nodes_m[elements])
        vectors = fan.sum(axis=1)
        pieces_m2 = np.linalg.norm(fan, axis=2)
        # In a concave element one triangle faces backwards, and counts against the others.
        area_m2 = (pieces_m2 * np.sign(np.einsum("epc,ec->ep", fan, vectors))).sum(axis=1)
        # The two halves of a bow tie cancel, and lost area would read as a quiet part.
        if (area_m2 < 0.2 * pieces_m2.sum(axis=1) - 1e-12).any():
            raise BadFile("an element crosses itself: list its nodes in order around its edge")
        np.add.at(areas_m2, elements, area_m2[:, None] / elements.shape[1])
        np.add.at(normals, elements, vectors[:, None] / elements.shape[1])
    return Patches(mesh.nodes_m, areas_m2, _unit(normals))


def triangulated(mesh: Mesh) -> Ints:
    """The elements as triangles (count, 3), with their normals to one side."""
    return np.concatenate([each[:, [0, k, k + 1]] for each in _wound_alike(mesh) for k in range(1, each.shape[1] - 1)])


def resample(mesh: Mesh, pitch_m: float) -> Patches:
    """Nodes about `pitch_m` apart with the mesh's area, however coarse or fine its elements are."""
    pieces = _bisect(mesh.nodes_m[triangulated(mesh)], pitch_m / 2)
    centres_m, vectors = pieces.mean(axis=1), _fan(pieces).sum(axis=1)
    areas_m2 = np.linalg.norm(vectors, axis=1)
    centres_m, vectors, areas_m2 = (array[areas_m2 > 0] for array in (centres_m, vectors, areas_m2))

    # Pieces that face different ways stay apart: they are two sides of an edge or of a thin wall.
    facing = np.hstack([vectors, -vectors]).argmax(axis=1)
    cells = np.floor((centres_m - mesh.nodes_m.min(axis=0)) / pitch_m + 1e-6).astype(np.int64)
    keys = np.ravel_multi_index((*cells.T, facing), (*(cells.max(axis=0) + 1), 6))
    cell = np.unique(keys, return_inverse=True)[1]

    def totals(values: Floats) -> Floats:
        return np.column_stack([np.bincount(cell, column) for column in values.T])

    cell_m2 = totals(areas_m2[:, None])[:, 0]
    middles_m = totals(centres_m * areas_m2[:, None]) / cell_m2[:, None]
    # The middle of a cell may lie in a hole, so the node is the piece nearest to it.
    order = np.lexsort((np.linalg.norm(centres_m - middles_m[cell], axis=1), cell))
    nearest = order[np.unique(cell[order], return_index=True)[1]]
    return Patches(centres_m[nearest], cell_m2, _unit(totals(vectors)))


def span_points(nodes_m: Floats, remedy: str) -> Patches:
    """The surface between nearly flat points without elements. `remedy` says how to state it instead."""
    centred = nodes_m - nodes_m.mean(axis=0)
    plane = centred @ np.linalg.eigh(centred.T @ centred)[1][:, 1:]
    try:
        triangles = Delaunay(plane).simplices
    except QhullError:
        raise BadFile(f"the {len(nodes_m)} point(s) span no surface; {remedy}") from None

    longest_m = _edges_m(plane[triangles]).max(axis=1)
    spacing_m = np.full(len(nodes_m), np.inf)
    np.minimum.at(spacing_m, triangles, longest_m[:, None])
    flat_m2 = np.abs(np.linalg.det(plane[triangles[:, 1:]] - plane[triangles[:, :1]])) / 2
    keep = (longest_m <= HOLE_SPACINGS * spacing_m[triangles].max(axis=1)) & (flat_m2 > 1e-6 * longest_m**2)
    corners = nodes_m[triangles[keep]]
    area_m2 = np.linalg.norm(_fan(corners).sum(axis=1), axis=1)
    if area_m2.sum() > MAX_RELIEF * flat_m2[keep].sum():
        raise BadFile(f"the points are too far from flat to tell the surface between them; {remedy}")

    # Half of a triangle goes to the corner that faces its longest edge. On a grid this gives each corner
    # a quarter of each cell, whichever way the diagonals fell.
    widest = (_edges_m(corners).argmax(axis=1) + 2) % 3
    areas_m2 = np.zeros(len(nodes_m))
    np.add.at(areas_m2, triangles[keep], area_m2[:, None] * (1 + np.eye(3)[widest]) / 4)
    return Patches(nodes_m, areas_m2, point_normals(nodes_m))


def point_normals(nodes_m: Floats) -> Floats:
    """Normals of the planes through each point's neighbours, all to one side of the cloud."""
    near = nodes_m[KDTree(nodes_m).query(nodes_m, k=np.arange(min(16, len(nodes_m))) + 1)[1]]
    near -= near.mean(axis=1, keepdims=True)
    spread = near.transpose(0, 2, 1) @ near
    variances, axes = np.linalg.eigh(spread)
    up = np.linalg.eigh(np.cov(nodes_m.T, bias=True))[1][:, 0]
    up *= np.sign(up[np.abs(up).argmax()])
    normals = np.where(variances[:, 1:2] > 1e-3 * variances[:, 2:], axes[:, :, 0], up)  # else all in one row
    return normals * np.where(normals @ up < 0, -1, 1)[:, None]


def _fan(corners: Floats) -> Floats:
    """Area vectors (polygons, edges, 3) of the triangles between each edge and a hub.

    The hub is the first corner, which splits a quad in two, or the centre of a quadratic element.
    """
    spokes = corners - (corners[:, :1] if corners.shape[1] <= 4 else corners.mean(axis=1, keepdims=True))
    return np.cross(spokes, np.roll(spokes, -1, axis=1)) / 2


def _edges_m(corners: Floats) -> Floats:
    """Edge k runs from corner k to the next."""
    return np.linalg.norm(np.roll(corners, -1, axis=1) - corners, axis=2)


def _unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.divide(vectors, lengths, out=np.tile([0.0, 0.0, 1.0], (len(vectors), 1)), where=lengths > 0)


def _bisect(triangles: Floats, edge_m: float) -> Floats:
    """Halve longest edges until none exceeds `edge_m`. Unlike quartering, this is cheap on slivers."""
    done: list[Floats] = []
    while len(triangles):
        if len(triangles) + sum(map(len, done)) > MAX_PIECES:
            raise BadFile(
                f"the mesh is too long and thin for nodes {2 * edge_m:.2g} m apart; set a larger node_pitch_m"
            )
        edges_m = _edges_m(triangles)
        small = edges_m.max(axis=1) <= edge_m
        done.append(triangles[small])
        turn = (edges_m[~small].argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(triangles[~small], turn[:, :, None], axis=1).transpose(1, 0, 2)
        middle = (a + b) / 2
        triangles = np.concatenate([np.stack([a, middle, c], axis=1), np.stack([middle, b, c], axis=1)])
    return np.concatenate(done)


def _wound_alike(mesh: Mesh) -> list[Ints]:
    """The elements, reversed where needed so that neighbours' normals point to the same side."""
    starts = np.concatenate([elements.ravel() for elements in mesh.elements])
    ends = np.concatenate([np.roll(elements, -1, axis=1).ravel() for elements in mesh.elements])
    sizes = np.concatenate([np.full(len(elements), elements.shape[1]) for elements in mesh.elements])
    edges = np.minimum(starts, ends) * len(mesh.nodes_m) + np.maximum(starts, ends)
    order = np.argsort(edges)
    owner, forward = np.repeat(np.arange(len(sizes)), sizes)[order], (starts < ends)[order]
    shared = np.flatnonzero(np.diff(edges[order]) == 0)

    # Vertex 2e is element e as listed, and 2e + 1 is e reversed. Neighbours agree when they run
    # through their shared edge in opposite directions.
    one = 2 * owner[shared]
    other = 2 * owner[shared + 1] + (forward[shared] == forward[shared + 1])
    links = (np.r_[one, one ^ 1], np.r_[other, other ^ 1])
    graph = coo_array((np.ones(2 * len(shared)), links), shape=(2 * len(sizes),) * 2)
    side = connected_components(graph, directed=False)[1]
    flips = np.split(side[0::2] > side[1::2], np.cumsum([len(elements) for elements in mesh.elements])[:-1])
    return [np.where(flip[:, None], e[:, ::-1], e) for e, flip in zip(mesh.elements, flips, strict=True)]
