"""The matrices, against closed forms and direct sums."""

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import radiators
from benchmarks.radiators import decibels
from station.erp.quantity import a_weighting
from station.erp.surface import rectangle
from station.radiation import boundary
from station.radiation.hull import closed_hull, refined
from station.radiation.matrix import Unsuitable
from station.radiation.rayleigh import baffled
from station.radiation.tabulation import tabulate

PANEL = rectangle(0.6, 0.4, 0.025)
LINES_HZ = np.arange(20.0, 2000.0, 20.0)
# IEC 61672-1, table 3: the thirds from 10 Hz to 20 kHz.
A_TABLE_DB = """-70.4 -63.4 -56.7 -50.5 -44.7 -39.4 -34.6 -30.2 -26.2 -22.5 -19.1 -16.1 -13.4 -10.9 -8.6 -6.6 -4.8 -3.2
-1.9 -0.8 0 0.6 1 1.2 1.3 1.2 1 0.5 -0.1 -1.1 -2.5 -4.3 -6.6 -9.3"""


def box():
    mesh = trimesh.creation.box([0.3, 0.2, 0.1])
    return np.array(mesh.vertices), np.array(mesh.faces)


@pytest.fixture(scope="module")
def panel():
    return baffled(PANEL.nodes_m, PANEL.areas_m2, PANEL.normals, LINES_HZ, 343.0)


def test_a_weighting_matches_the_standards_table():
    found_db = 10 * np.log10(a_weighting(10 ** (np.arange(10, 44) / 10)))
    assert found_db == pytest.approx(np.array(A_TABLE_DB.split(), dtype=float), abs=0.051)


def test_a_piston_matches_its_closed_form():
    assert np.abs(radiators.piston_errors_db(np.geomspace(0.05, 10, 40))).max() < 0.1


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(1, 9), st.integers(1, 6), st.integers(4, len(LINES_HZ) - 1))
def test_a_mode_matches_the_direct_sum_however_much_of_it_cancels(panel, along, across, line):
    x, y, _ = PANEL.nodes_m.T
    mode, hz = (
        (1 + 2j) * (np.sin(along * np.pi * x / 0.6) * np.sin(across * np.pi * y / 0.4))[:, None],
        LINES_HZ[[line]],
    )
    direct = radiators.rayleigh_sum(PANEL, mode, hz)
    assert abs(decibels(panel.power(mode, hz), direct)) < 0.1
    assert abs(decibels(np.sum(np.abs(panel.factor(hz[0]).T @ mode) ** 2), direct)) < 0.1


@pytest.mark.parametrize("bands_hz", [[(90, 180)], [(100, 141), (400, 450)]])
def test_a_mode_that_cancels_is_right_in_narrow_and_separate_bands(bands_hz):
    lines_hz = np.concatenate([np.arange(low, high, 5.0) for low, high in bands_hz])
    radiation = baffled(PANEL.nodes_m, PANEL.areas_m2, PANEL.normals, lines_hz, 343.0)
    x, y, _ = PANEL.nodes_m.T
    mode = np.outer(np.cos(2 * np.pi * x / 0.6) * np.cos(np.pi * y / 0.4), np.ones(len(lines_hz)))
    assert np.abs(decibels(radiation.power(mode, lines_hz), radiators.rayleigh_sum(PANEL, mode, lines_hz))).max() < 0.1


def test_a_part_may_lie_any_way_round(panel):
    turn = trimesh.transformations.euler_matrix(0.4, 1.0, 2.0)[:3, :3]
    turned = baffled(PANEL.nodes_m @ turn + 3, PANEL.areas_m2, -PANEL.normals @ turn, LINES_HZ, 343.0)
    field = np.cos(np.outer(PANEL.nodes_m[:, 0], np.sqrt(LINES_HZ)))
    assert turned.power(field, LINES_HZ) == pytest.approx(panel.power(field, LINES_HZ), rel=1e-3)


def test_a_surface_that_is_not_flat_too_coarse_or_too_large_is_refused(monkeypatch):
    nodes_m, areas_m2, normals = PANEL.nodes_m, PANEL.areas_m2, PANEL.normals
    with pytest.raises(Unsuitable, match="rises by"):
        baffled(nodes_m + normals * 0.3 * (nodes_m[:, :1] - 0.3) ** 2, areas_m2, normals, LINES_HZ, 343.0)
    both_faces = np.r_[nodes_m, nodes_m + 0.001 * normals], np.r_[areas_m2, areas_m2], np.r_[-normals, normals]
    with pytest.raises(Unsuitable, match="faces several ways"):
        baffled(*both_faces, LINES_HZ, 343.0)
    with pytest.raises(Unsuitable, match="too coarse"):
        baffled(nodes_m, areas_m2, normals, 3 * LINES_HZ, 343.0)
    monkeypatch.setattr("station.radiation.tabulation.MAX_RANK", 30)
    with pytest.raises(Unsuitable, match="wavelengths across"):
        baffled(nodes_m, areas_m2, normals, LINES_HZ, 343.0)


def test_a_resonance_between_the_first_anchors_gets_anchors_of_its_own():
    lines_hz, told = np.arange(100.0, 1000.0, 2.0), []

    def resonant(hz):
        return hz**2 * (1 + 1 / abs(1 - (hz / 437) ** 2 + 0.03j) ** 2)

    one = np.ones((1, 1))
    radiation = tabulate(one, lambda hz: resonant(hz) * one, one[0], lines_hz, 1e-3, lambda *done: told.append(done))
    assert np.abs(decibels(radiation.power(np.ones((1, 450)), lines_hz), resonant(lines_hz))).max() < 0.1
    assert told[0][0] == 0
    assert told[-1] == (len(radiation.anchors_hz),) * 2
    assert len(radiation.anchors_hz) < len(lines_hz) / 4


def test_a_sphere_matches_its_closed_form_at_the_interior_resonance():
    sphere = radiators.Sphere.solved(np.array([np.pi]))
    assert abs(sphere.errors_db(0)) < 0.1
    assert abs(sphere.errors_db(1)) < 0.1


def test_a_hull_faces_outwards_and_stays_closed_when_refined():
    vertices_m, triangles = box()
    for wound in triangles, triangles[:, ::-1]:
        hull = refined(closed_hull(vertices_m, wound), 0.04)
        mesh = trimesh.Trimesh(hull.vertices_m, hull.triangles, process=False)
        assert mesh.is_watertight
        assert mesh.volume == pytest.approx(0.006)
        assert mesh.edges_unique_length.max() <= 0.04


def test_a_mesh_that_is_open_in_two_bodies_or_too_fine_is_refused():
    vertices_m, triangles = box()
    with pytest.raises(Unsuitable, match="not closed"):
        closed_hull(vertices_m, triangles[1:])
    with pytest.raises(Unsuitable, match="2 separate"):
        closed_hull(np.r_[vertices_m, vertices_m + 1], np.r_[triangles, triangles + 8])
    with pytest.raises(Unsuitable, match="no volume"):
        closed_hull(vertices_m * [1, 1, 1e-9], triangles)
    with pytest.raises(Unsuitable, match="over 2500 vertices"):
        refined(closed_hull(vertices_m, triangles), 0.005)


def test_nodes_that_cover_one_face_of_a_closed_mesh_are_refused():
    lid = rectangle(0.3, 0.2, 0.02)
    on_top = lid.nodes_m + np.array([-0.15, -0.1, 0.05]), lid.areas_m2, lid.normals
    with pytest.raises(Unsuitable, match="27% of its area"):
        boundary.closed(closed_hull(*box()), *on_top, np.array([500.0]), 343.0)


def sheet(thickness_m):
    return closed_hull(box()[0] * [1, 1, 10 * thickness_m], box()[1])


def test_a_sheet_too_thin_to_integrate_is_refused(monkeypatch):
    monkeypatch.setattr("station.radiation.hull.MAX_VERTICES", 100)
    with pytest.raises(Unsuitable, match="too thin"):
        boundary._integrable(refined(sheet(0.0005), 0.1))


def test_a_thin_wall_gets_smaller_elements_until_it_radiates_as_a_source_should():
    coarse, k = refined(sheet(0.02), 0.2), 0.1
    body = boundary._integrable(coarse)
    assert len(body.hull.vertices_m) > len(coarse.vertices_m)
    flow = np.bincount(body.hull.triangles.ravel(), np.linalg.norm(body.hull.area_vectors_m2, axis=1).repeat(3))
    assert abs(decibels(flow @ body.coupling(k) @ flow, (k * flow.sum()) ** 2 / (4 * np.pi))) < 0.15


def test_both_faces_nodes_on_one_face_of_a_thin_wall_are_refused():
    lid = rectangle(0.3, 0.2, 0.02)
    nodes_m = np.r_[lid.nodes_m, lid.nodes_m + 0.004 * lid.normals] + [-0.15, -0.1, 0.001]
    with pytest.raises(Unsuitable, match="one side of the mesh"):
        boundary._sources(sheet(0.004), nodes_m, np.tile(lid.areas_m2, 2), np.r_[-lid.normals, lid.normals], 0.03)
