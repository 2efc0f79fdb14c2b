"""A closed body in free space: Burton–Miller boundary elements, with NGSolve's integrals.

By reciprocity, what a node radiates in one direction is the pressure that a plane wave from there leaves at the node
when the body is held still. With p that pressure for a wave of unit amplitude,

    R[i, j] = Aᵢ Aⱼ · k² / 16π² · Re ∫ pᵢ p̄ⱼ dΩ

which is never negative, however much of a field cancels. The pressure is linear on each triangle, and solves

    (½ − K + η W) p = p_in + η ∂p_in/∂n,    η = i / k

K is the double layer and W the hypersingular operator. Either part alone fails at the resonances of the interior.
"""

from collections.abc import Callable
from typing import Any

import ngsolve
import numpy as np
from netgen import meshing
from ngsolve.bem import HelmholtzDL, HelmholtzSL
from scipy.sparse import csr_array

from drivers.arrays import Complexes, Floats
from station.radiation.hull import MAX_VERTICES, Hull, refined
from station.radiation.matrix import Radiation, Unsuitable
from station.radiation.tabulation import Progress, require_resolved, tabulate

EDGES_PER_WAVELENGTH = 10  # of the longest edge
EDGES_ACROSS = 10  # likewise, for the flow around a body that is small against the wavelength
AREA_TOLERANCE = 0.05  # between the nodes and the mesh
MAX_INTEGRATION_ERROR = 0.015  # as a share of the full solid angle; it leaves about 0.1 dB in the power
_GAUSS = (1 + 3 * np.eye(3)) / 6  # three points that integrate a parabola over a triangle


def closed(
    hull: Hull,
    nodes_m: Floats,
    areas_m2: Floats,
    normals: Floats,
    lines_hz: Floats,
    sound_speed_m_s: float,
    progress: Progress | None = None,
) -> Radiation:
    """For nodes that cover the hull, with normals to either side. Raises Unsuitable."""
    require_resolved(areas_m2, lines_hz[-1], sound_speed_m_s)
    edge_m = min(sound_speed_m_s / lines_hz[-1] / EDGES_PER_WAVELENGTH, hull.size_m / EDGES_ACROSS)
    body = _integrable(refined(hull, edge_m))
    sources = _sources(body.hull, nodes_m, areas_m2, normals, edge_m)

    def coupling(hz: float) -> Floats:
        return body.coupling(2 * np.pi * hz / sound_speed_m_s)

    return tabulate(sources, coupling, areas_m2, lines_hz, hull.size_m / sound_speed_m_s, progress)


def _sources(hull: Hull, nodes_m: Floats, areas_m2: Floats, normals: Floats, edge_m: float) -> csr_array:
    """(nodes, vertices): the outward flow that each node's velocity puts on the vertices around it."""
    triangles, shares = hull.locate(nodes_m)
    hats, vectors_m2 = hull.hats(triangles, shares), hull.area_vectors_m2
    off_m = np.linalg.norm(hats @ hull.vertices_m - nodes_m, axis=1).max()
    covered = areas_m2.sum() / np.linalg.norm(vectors_m2, axis=1).sum()
    if off_m > edge_m / 2 or abs(covered - 1) > AREA_TOLERANCE:
        raise Unsuitable(
            f"the nodes lie up to {1e3 * off_m:.3g} mm off the mesh and have {covered:.0%} of its area; they must "
            "cover all of it, with the same origin, axes and unit"
        )
    sides = vectors_m2[triangles] / np.linalg.norm(vectors_m2[triangles], axis=1, keepdims=True)
    # A closed surface's sides cancel. Two faces' nodes on one face of a thin wall would cancel their sound instead.
    if np.linalg.norm(areas_m2 @ sides) > AREA_TOLERANCE * areas_m2.sum():
        raise Unsuitable("the nodes crowd on one side of the mesh; they must lie on it, with the same origin and axes")
    outwards = np.where(np.sum(normals * sides, axis=1) < 0, -1, 1)
    return csr_array(hats * (outwards * areas_m2)[:, None])


def _integrable(hull: Hull) -> "_Body":
    """Halves the edges while faces lie so close, against their size, that the integrals between them are wrong."""
    while not (body := _Body(hull)).integration_error() <= MAX_INTEGRATION_ERROR:
        try:
            hull = refined(hull, hull.longest_edge_m / 2)
        except Unsuitable as error:
            raise Unsuitable(
                f"the mesh has a wall or a gap too thin for {MAX_VERTICES} vertices, or triangles too narrow, or it "
                'cuts itself: export even triangles, for a flat sheet set erp.radiator = "baffled", or judge ERP'
            ) from error
    return body


class _Body:
    def __init__(self, hull: Hull) -> None:
        self.hull = hull
        count, corners_m = len(hull.triangles), hull.corners_m
        areas_m2 = np.linalg.norm(hull.area_vectors_m2, axis=1)
        self._size_m, self._normals = hull.size_m, hull.area_vectors_m2 / areas_m2[:, None]

        hats = hull.hats(np.repeat(np.arange(count), 3), np.tile(_GAUSS, (count, 1)))
        self._points_m = hats @ hull.vertices_m
        self._integrate = csr_array(hats.T * np.repeat(areas_m2 / 3, 3))
        self._mass = (self._integrate @ hats).toarray()
        # Along each axis, (triangles, vertices): each hat's surface curl, and its mean times the normal.
        curls = (np.roll(corners_m, -1, axis=1) - np.roll(corners_m, 1, axis=1)) / (2 * areas_m2[:, None, None])
        self._curls = [hull.hats(np.arange(count), curl) for curl in curls.transpose(2, 0, 1)]
        self._facing = [hull.hats(np.arange(count), np.outer(normal, [1 / 3] * 3)) for normal in self._normals.T]

        surface = meshing.Mesh(dim=3)
        surface.AddPoints(np.ascontiguousarray(hull.vertices_m))
        surface.Add(meshing.FaceDescriptor(surfnr=1, domin=1, bc=1))
        surface.AddElements(dim=2, index=1, data=np.ascontiguousarray(hull.triangles, dtype=np.int32), base=0)
        mesh = ngsolve.Mesh(surface)
        self._linear = ngsolve.H1(mesh, order=1, complex=True, definedon=mesh.Boundaries(".*"))
        self._constant = ngsolve.SurfaceL2(mesh, order=0, complex=True)

    def integration_error(self) -> float:
        """At 0 Hz the double layer of 1 is −½ all over a closed surface. This is its mean error."""
        areas_m2 = self._mass.sum(1)
        found = _assembled(HelmholtzDL, self._linear, 1e-6 / self._size_m, 0).real.sum(1) / areas_m2
        return float(np.average(np.abs(found + 0.5), weights=areas_m2))

    def coupling(self, k: float) -> Floats:
        """(vertices, vertices): R between unit flows."""
        eta = 1j / max(k, 2 / self._size_m)
        system = self._mass / 2 - _assembled(HelmholtzDL, self._linear, k, 0) + eta * self._hypersingular(k)
        directions, solid_angles = _directions(k * self._size_m / 2)
        wave = np.exp(1j * k * self._points_m @ directions.T)
        slope = 1j * k * np.repeat(self._normals @ directions.T, 3, axis=0)
        pressure = np.linalg.solve(system, self._integrate @ (wave * (1 + eta * slope))) * np.sqrt(solid_angles)
        parts = np.hstack([pressure.real, pressure.imag])
        return (k / (4 * np.pi)) ** 2 * parts @ parts.T

    def _hypersingular(self, k: float) -> Complexes:
        """Maue's form, from the single layer between constants: NGSolve's own vector forms take ten times as long."""
        single = _assembled(HelmholtzSL, self._constant, k, 1)
        curl, facing = (sum(each.T @ (single @ each) for each in axes) for axes in (self._curls, self._facing))
        return np.asarray(curl - k**2 * facing)


def _assembled(potential: Callable[..., Any], space: ngsolve.FESpace, k: float, order: int) -> Complexes:
    """The Galerkin matrix, integrated with `order` more than NGSolve's own choice."""
    trial, test = space.TnT()
    ds, unknowns = ngsolve.ds(bonus_intorder=order), np.arange(space.ndof, dtype=np.int32)
    return np.array((potential(trial * ds, k, use_fmm=False) * test * ds).CalcSubMatrix(unknowns, unknowns))


def _directions(ka: float) -> tuple[Floats, Floats]:
    """Unit vectors and solid angles that integrate the far field's power, for a body of radius a."""
    degree = int(ka + 2 * ka ** (1 / 3)) + 3
    heights, weights = np.polynomial.legendre.leggauss(degree + 1)
    turns = 2 * degree + 1
    around = np.outer(np.sqrt(1 - heights**2), np.exp(2j * np.pi * np.arange(turns) / turns)).ravel()
    directions = np.column_stack([around.real, around.imag, np.repeat(heights, turns)])
    return directions, np.repeat(weights, turns) * 2 * np.pi / turns
