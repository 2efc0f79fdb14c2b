"""The closed surface of one body, in triangles that face outwards."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from drivers.arrays import Floats, Ints
from station.radiation.matrix import Unsuitable

MAX_VERTICES = 2500  # the boundary element matrices are dense
CANDIDATES = 48  # triangles, among which a node's nearest is looked for


@dataclass(frozen=True, eq=False)
class Hull:
    vertices_m: Floats  # (vertices, 3)
    triangles: Ints  # (triangles, 3), anticlockwise from outside

    @property
    def corners_m(self) -> Floats:
        return self.vertices_m[self.triangles]

    @property
    def area_vectors_m2(self) -> Floats:
        a, b, c = self.corners_m.transpose(1, 0, 2)
        return np.cross(b - a, c - a) / 2

    @property
    def size_m(self) -> float:
        """At least the greatest distance between two vertices."""
        middle_m = (self.vertices_m.min(axis=0) + self.vertices_m.max(axis=0)) / 2
        return float(2 * np.linalg.norm(self.vertices_m - middle_m, axis=1).max())

    @property
    def longest_edge_m(self) -> float:
        return float(np.linalg.norm(self.corners_m - np.roll(self.corners_m, 1, axis=1), axis=2).max())

    def hats(self, triangles: Ints, shares: Floats) -> csr_array:
        """(places, vertices): interpolates to places, each given by its triangle and its shares in the corners."""
        index = np.repeat(np.arange(len(triangles)), 3), self.triangles[triangles].ravel()
        return csr_array((shares.ravel(), index), shape=(len(triangles), len(self.vertices_m)))

    def locate(self, places_m: Floats) -> tuple[Ints, Floats]:
        """For each place, the nearest triangle and the shares of the nearest point in its corners."""
        from trimesh.triangles import closest_point, points_to_barycentric  # slow to import

        corners_m = self.corners_m
        ranks = np.arange(min(CANDIDATES, len(corners_m))) + 1
        near = KDTree(corners_m.mean(axis=1)).query(places_m, k=ranks)[1]
        off_m = [np.linalg.norm(closest_point(corners_m[some], places_m) - places_m, axis=1) for some in near.T]
        found = near[np.arange(len(near)), np.argmin(off_m, axis=0)]
        return found, points_to_barycentric(corners_m[found], closest_point(corners_m[found], places_m))


def closed_hull(vertices_m: Floats, triangles: Ints) -> Hull:
    """From triangles that are wound alike, either way round. Raises Unsuitable unless they enclose one body."""
    used, index = np.unique(triangles, return_inverse=True)
    hull = Hull(vertices_m[used], index.reshape(-1, 3))
    starts, ends = hull.triangles.ravel(), np.roll(hull.triangles, -1, axis=1).ravel()
    edges = coo_array((np.ones(len(starts)), (starts, ends)), shape=(len(used),) * 2).tocsr()
    # On a closed surface, each edge is run through once in each direction.
    if len(loose := (abs(edges - edges.T) + (edges > 1)).nonzero()[0]):
        where = ", ".join(f"{metres:.4g}" for metres in hull.vertices_m[loose[0]])
        raise Unsuitable(
            f"the mesh is not closed: an edge at ({where}) m does not join exactly two elements. Close the mesh, or "
            'for a flat part set erp.radiator = "baffled"'
        )
    if (bodies := connected_components(edges)[0]) > 1:
        raise Unsuitable(f"the mesh has {bodies} separate surfaces; keep only the outside of one body")
    areas_m2 = np.linalg.norm(hull.area_vectors_m2, axis=1)
    volume_m3 = np.sum((hull.corners_m[:, 0] - hull.vertices_m.mean(axis=0)) * hull.area_vectors_m2) / 3
    if abs(volume_m3) < 1e-6 * areas_m2.sum() ** 1.5 or areas_m2.min() < 1e-12 * areas_m2.sum():
        raise Unsuitable("the mesh encloses no volume, or has an element with no area")
    return hull if volume_m3 > 0 else Hull(hull.vertices_m, hull.triangles[:, ::-1])


def refined(hull: Hull, edge_m: float) -> Hull:
    """With no edge longer than this. An edge is halved once it is the longest of both its triangles."""
    while len(hull.vertices_m) <= MAX_VERTICES:
        pairs = np.sort(np.stack([hull.triangles, np.roll(hull.triangles, -1, axis=1)], axis=2), axis=2)
        edges, sides = np.unique(pairs.reshape(-1, 2), axis=0, return_inverse=True)
        ends_m, sides = hull.vertices_m[edges], sides.reshape(-1, 3)
        lengths_m = np.linalg.norm(ends_m[:, 1] - ends_m[:, 0], axis=1)
        if lengths_m.max() <= edge_m:
            return hull
        side = lengths_m.argsort(kind="stable").argsort()[sides].argmax(axis=1)
        longest = sides[np.arange(len(sides)), side]
        halved = (np.bincount(longest, minlength=len(edges)) == 2) & (lengths_m > edge_m)
        split = halved[longest]
        a, b, c = np.take_along_axis(hull.triangles[split], (side[split, None] + np.arange(3)) % 3, axis=1).T
        middle = len(hull.vertices_m) + np.cumsum(halved)[longest[split]] - 1
        hull = Hull(
            np.vstack([hull.vertices_m, ends_m[halved].mean(axis=1)]),
            np.vstack([hull.triangles[~split], np.column_stack([a, middle, c]), np.column_stack([middle, b, c])]),
        )
    raise Unsuitable(
        f"with edges of at most {1e3 * edge_m:.3g} mm, the mesh has over {MAX_VERTICES} vertices: export it with "
        "fewer and more even triangles, drop the top bands, or judge ERP"
    )
