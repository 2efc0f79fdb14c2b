import numpy as np
import pytest
import trimesh

from drivers.recorded import BadFile, Mesh, read_mesh
from drivers.recorded.mesh import resample, share_elements, span_points
from tests.drivers.recorded.writers import grid


@pytest.mark.parametrize(("name", "file_type"), [("a.stl", "stl"), ("a.STL", "stl_ascii"), ("a.obj", "obj")])
def test_cad_box_is_merged_and_subdivided(tmp_path, name, file_type):
    exported = trimesh.creation.box([300, 200, 100]).export(file_type=file_type)
    (tmp_path / name).write_bytes(exported.encode() if isinstance(exported, str) else exported)
    mesh = read_mesh(tmp_path / name, "mm")
    assert len(mesh.nodes_m) == 8
    patches = resample(mesh, 0.01)
    assert patches.areas_m2.sum() == pytest.approx(0.22)
    assert len(patches.nodes_m) == pytest.approx(2200, rel=0.05)
    np.testing.assert_allclose(np.sum(patches.nodes_m * patches.normals / [0.15, 0.1, 0.05], axis=1), 1)
    with pytest.raises(BadFile, match="mesh_unit"):
        read_mesh(tmp_path / name)


@pytest.mark.parametrize("file_type", ["stl", "stl_ascii"])
def test_truncated_stl_is_refused(tmp_path, file_type):
    exported = trimesh.creation.box().export(file_type=file_type)
    data = exported.encode() if isinstance(exported, str) else exported
    (tmp_path / "cut.stl").write_bytes(data[: len(data) // 2])
    with pytest.raises(BadFile, match=r"truncated|not a whole"):
        read_mesh(tmp_path / "cut.stl", "m")


STL = trimesh.creation.box().export(file_type="stl_ascii")
OBJ = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1.5 0\nf 1 2 3\nf 1 3 4\n"


@pytest.mark.parametrize(
    ("name", "text", "area_m2"),
    [
        ("a.stl", "\ufeff" + STL.upper().replace("\n", "\r\n"), 6),
        ("a.obj", OBJ.replace(" ", "\t").replace("\n", "\r\n  "), 1.25),
    ],
    ids=["stl", "obj"],
)
def test_cad_text_as_other_programs_write_it(tmp_path, name, text, area_m2):
    (tmp_path / name).write_bytes(text.encode())
    assert share_elements(read_mesh(tmp_path / name, "m")).areas_m2.sum() == pytest.approx(area_m2)


@pytest.mark.parametrize(
    ("name", "data", "unit", "cause"),
    [
        ("a.stl", (STL + "\n" + STL[:700]).encode(), "m", "not a whole STL"),
        ("a.stl", bytes(80) + b"\xff" * 4 + bytes(50), "m", "4294967295 triangles"),
        ("a.stl", STL.encode(), "mm", "0.001 m across"),
        ("a.obj", OBJ[:-4].encode(), "m", "truncated"),
        ("a.obj", OBJ.replace(".", ",").encode(), "m", "line 4 has a decimal comma"),
    ],
    ids=range(5),
)
def test_a_mesh_that_would_lose_area_is_refused(tmp_path, name, data, unit, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(BadFile, match=cause):
        read_mesh(tmp_path / name, unit)


def test_a_sliver_is_not_halved_without_end(monkeypatch):
    monkeypatch.setattr("drivers.recorded.mesh.MAX_PIECES", 1000)
    with pytest.raises(BadFile, match="too long and thin"):
        resample(Mesh(np.array([[0, 0, 0], [1, 0, 0], [0, 1e-12, 0]]), (np.array([[0, 1, 2]]),)), 1e-8)


def test_a_hole_gets_neither_nodes_nor_area():
    nodes, quads = grid(4, 4)
    patches = resample(Mesh(nodes, (np.delete(quads, 4, axis=0),)), 0.013)
    assert patches.areas_m2.sum() == pytest.approx(0.08)
    assert (np.abs(patches.nodes_m[:, :2] - 0.15).max(axis=1) > 0.05).all()


def test_concave_quad_has_its_true_area():
    dart = np.array([[0, 0, 0], [1, 0.5, 0], [2, 0, 0], [1, 1.5, 0]])
    assert share_elements(Mesh(dart, (np.array([[0, 1, 2, 3]]),))).areas_m2.sum() == pytest.approx(1)


def test_bare_points_leave_a_wide_hole_open():
    nodes, _ = grid(21, 21)
    ring = nodes[np.abs(nodes[:, :2] - 1).max(axis=1) > 0.45]
    assert span_points(ring, "").areas_m2.sum() == pytest.approx(4 - 1, rel=0.03)


def test_bare_points_may_be_domed_but_not_closed():
    nodes, _ = grid(21, 21)
    nodes[:, 2] = np.sqrt(4 - (nodes[:, 0] - 1) ** 2)
    assert span_points(nodes, "").areas_m2.sum() == pytest.approx(2 * 2 * np.pi / 3, rel=1e-3)
    with pytest.raises(BadFile, match="too far from flat"):
        span_points(trimesh.creation.icosphere().vertices * [1, 0.9, 0.8], "")


def test_obj_with_objects_materials_and_a_quad(tmp_path):
    lines = ["mtllib absent.mtl", "o a", "v 0 0 0", "v 1 0 0", "v 1 1 0", "v 0 1 0", "vt 0 0", "usemtl steel"]
    lines += ["f 1/1 2/1 3/1 4/1", "o b", "usemtl paint", "v 2 0 0", "f 2/1 5/1 3/1"]
    (tmp_path / "part.obj").write_text("\n".join(lines))
    assert share_elements(read_mesh(tmp_path / "part.obj", "m")).areas_m2.sum() == pytest.approx(1.5)
