import numpy as np
import pytest
import trimesh

from station.errors import BadInput
from station.recipe import bench_problem, load_scan, scan_problem
from station.recipe.problems import scan_spectra
from station.recipe.surfaces import sight_objections
from tests.drivers.recorded.writers import field, functions, geometry, grid, write_uff
from tests.recipe.builders import NODES, QUADS, recipe, scan

RECTANGLE = "[surface]\nwidth_m = 0.8\nheight_m = 0.2\n"
EVEN_HZ = np.arange(100, 205, 5)


@pytest.mark.parametrize(
    ("more", "erp", "transfer", "factor"),
    [
        ("", "", False, 0.5 * 1.225 * 343),
        ("", 'amplitude = "rms"', False, 1.225 * 343),
        ('[excitation]\nkind = "self"', 'amplitude = "rms"', False, 1.225 * 343),
        ("", "air_density_kg_m3 = 1.2\nsound_speed_m_s = 340", False, 0.5 * 1.2 * 340),
        ("[excitation]\nreference_amplitude = 3", "", False, 0.5 * 1.225 * 343),
        ("[excitation]\nreference_amplitude = 3", "", True, 9 * 0.5 * 1.225 * 343),
    ],
)
def test_power_conventions(more, erp, transfer, factor):
    loaded = recipe(more, erp, bands=[(110, 130)])
    uniform = scan(velocity=np.full((20, 5), 1e-3j), transfer=transfer)
    problem = scan_problem(loaded, uniform)
    level_db = problem.levels_db(scan_spectra(loaded.recipe, uniform, problem.lines_hz)[0])
    assert level_db == pytest.approx([10 * np.log10(factor * 0.12 * 2 * 1e-6 / 1e-12)])


@pytest.mark.parametrize(
    ("lines_hz", "band", "used"),
    [
        (EVEN_HZ, (95.5, 205), 21),
        (EVEN_HZ, (100, 110), 2),
        (np.arange(5, 50, 5), (0, 20), 3),
        ([37, 199, 449, 686], (10, 5000), 4),
        ([100, 200, 400, 800], (50, 1000), 4),
        ([1500], (1000, 2000), 1),
        (np.r_[EVEN_HZ, EVEN_HZ + 200], (300, 400), 20),
    ],
)
def test_covered_bands(lines_hz, band, used):
    assert len(scan_problem(recipe(bands=[band]), scan(lines_hz)).lines_hz) == used


@pytest.mark.parametrize(
    ("lines_hz", "band", "cause"),
    [
        (EVEN_HZ, (95, 150), "none at 95 Hz"),
        (EVEN_HZ, (150, 205.1), "none at 205 Hz"),
        (EVEN_HZ, (101, 104), "none in the band"),
        (np.delete(EVEN_HZ, 4), (100, 150), "none at 120 Hz"),
        (np.round(1.5625 * np.arange(64, 128), 1), (100, 250), "none at 199.9|none at 200"),
        ([37, 199, 449], (500, 600), "outside the data"),
    ],
)
def test_bands_outside_the_data(lines_hz, band, cause):
    with pytest.raises(BadInput, match=cause):
        scan_problem(recipe(bands=[band]), scan(lines_hz))


@pytest.mark.parametrize(("gains", "cause"), [(0, "silent: every"), ([1, 1, 1, 0, 0], "silent in the band 130")])
def test_silence_is_bad_input(gains, cause):
    with pytest.raises(BadInput, match=cause):
        scan_problem(recipe(bands=[(100, 130), (130, 150)]), scan(velocity=field(NODES) * gains))


def test_scan_cut_between_points_is_refused_unless_the_recipe_expects_it(tmp_path):
    cut = load_scan(write_uff(tmp_path / "cut.uff", geometry(NODES, QUADS), functions(field(NODES)[:16])))
    with pytest.raises(BadInput, match="truncated: its last 4"):
        scan_problem(recipe(), cut)
    surface = scan_problem(recipe("[[surface.unreachable]]\nmin_m = [0.4, 0, 0]\nmax_m = [1, 1, 0]"), cut).surface
    assert (surface.area_m2, surface.reachable_share) == pytest.approx((0.12, 7 / 8))


def test_missing_scan_is_bad_input(tmp_path):
    with pytest.raises(BadInput, match=r"absent\.uff"):
        load_scan(tmp_path / "absent.uff")


def test_rectangle_with_an_unreachable_sphere():
    problem = bench_problem(recipe(RECTANGLE + "[[surface.unreachable]]\ncentre_m = [0.4, 0.1, 0]\nradius_m = 0.1"))
    assert (len(problem.surface.nodes_m), problem.surface.area_m2) == (1600, pytest.approx(0.16))
    assert problem.surface.reachable_share == pytest.approx(1 - np.pi * 0.01 / 0.16, abs=0.005)
    assert list(problem.lines_hz) == list(range(100, 150, 5))


@pytest.mark.parametrize(("across", "nodes"), [(11, 121), (2, 1600)])
def test_measuring_grid_keeps_its_nodes_and_an_outline_is_subdivided(tmp_path, across, nodes):
    write_uff(tmp_path / "part.unv", geometry(*grid(across, across)))
    surface = bench_problem(recipe('[surface]\nmesh = "part.unv"', path=tmp_path / "cover.toml")).surface
    assert (len(surface.nodes_m), surface.area_m2) == (nodes, pytest.approx(0.01 * (across - 1) ** 2))


@pytest.mark.parametrize(
    ("more", "band", "cause"),
    [
        ("", (100, 150), "has no surface"),
        (RECTANGLE, (101, 104), "none of the excitation's lines"),
        (RECTANGLE, (100, 1e8), "more than 100000 lines"),
        (RECTANGLE + "node_pitch_m = 1e-5", (100, 150), "more than 200000 nodes"),
        (RECTANGLE + "node_pitch_m = 10", (100, 150), "node_pitch_m is in metres, and leaves too few nodes"),
        (RECTANGLE + "[[surface.unreachable]]\ncentre_m = [0, 0, 0]\nradius_m = 9", (100, 150), "no node"),
        ('[surface]\nmesh = "absent.stl"', (100, 150), r"surface\.mesh: absent\.stl"),
    ],
)
def test_unusable_bench_recipes(more, band, cause):
    with pytest.raises(BadInput, match=cause):
        bench_problem(recipe(more, bands=[band]))


def test_a_scan_that_is_labelled_rms_is_never_read_as_peak():
    assert scan_problem(recipe(erp='amplitude = "rms"'), scan(rms=True))
    with pytest.raises(BadInput, match="labelled RMS"):
        scan_problem(recipe(), scan(rms=True))


def test_a_sweep_pitch_in_millimetres_is_refused_and_does_not_turn_the_sweep_off():
    coarse = recipe(RECTANGLE, "sweep_pitch_m = 20")
    for problem_of in bench_problem, lambda loaded: scan_problem(loaded, scan()):
        with pytest.raises(BadInput, match="sweep_pitch_m is in metres"):
            problem_of(coarse)


@pytest.mark.parametrize(("centre", "objections"), [("400, 100, 0", 1), ("0.4, 0.1, 0.002", 0)])
def test_a_region_in_millimetres_does_not_silently_hide_nothing(centre, objections):
    loaded = recipe(RECTANGLE + f"[[surface.unreachable]]\ncentre_m = [{centre}]\nradius_m = 0.001")
    assert len(sight_objections(loaded.recipe.surface, bench_problem(loaded).surface)) == objections


@pytest.fixture(params=["outward", "inward"])
def solid(tmp_path, request):
    """A plate of 400 × 300 × 4 mm as CAD exports it, far from the origin. Its top is at z = 502 mm."""
    box = trimesh.creation.box([400, 300, 4]).apply_translation([1200, -800, 500])
    if request.param == "inward":
        box.invert()
    (tmp_path / "cad").mkdir()
    box.export(tmp_path / "cad" / "Plate.STL", file_type="stl")

    def loaded(keys="", erp=""):
        surface = f"[surface]\nmesh = 'cad\\plate.stl'\nmesh_unit = 'mm'\nnode_pitch_m = 0.02\n{keys}"
        return recipe(surface, erp, path=tmp_path / "plate.toml")

    return loaded


def test_the_back_of_a_solid_never_counts_as_inspected(solid):
    whole, top = solid(), solid('side = "+z"')
    assert "surface.side" in sight_objections(whole.recipe.surface, bench_problem(whole).surface)[0]

    skin = bench_problem(top).surface
    assert sight_objections(top.recipe.surface, skin) == []
    assert skin.area_m2 == pytest.approx(0.4 * 0.3 + 1.4 * 0.004)  # with the rim
    assert skin.reachable_share * skin.area_m2 == pytest.approx(0.4 * 0.3)
    assert skin.nodes_m[np.abs(skin.normals[:, 2]) > 0.5, 2] == pytest.approx(0.502)

    closed = bench_problem(solid('side = "-z"', 'quantity = "radiated"\nradiator = "closed"')).surface
    assert closed.area_m2 == pytest.approx(skin.area_m2 + 0.4 * 0.3)
    assert closed.nodes_m[closed.reachable, 2] == pytest.approx(0.498)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [("mesh_unit = 'mm'", "0.0004 m across"), ("mesh_unit = 'm'\nside = '+z'", "a single skin")],
)
def test_a_mesh_that_is_not_as_the_recipe_says_is_refused(tmp_path, keys, cause):
    (tmp_path / "a.obj").write_text("v 0 0 0\nv 0.4 0 0\nv 0 0.4 0\nf 1 2 3\n")
    with pytest.raises(BadInput, match=cause):
        bench_problem(recipe(f"[surface]\nmesh = 'a.obj'\n{keys}", path=tmp_path / "a.toml"))


def test_the_drafted_walls_of_a_housing_count_and_are_out_of_reach(tmp_path):
    box = trimesh.creation.box([120, 100, 60])
    box.vertices[box.vertices[:, 2] > 0, :2] *= 0.8
    box.export(tmp_path / "a.stl")
    keys = "[surface]\nmesh = 'a.stl'\nmesh_unit = 'mm'\nside = '+z'"
    surface = bench_problem(recipe(keys, path=tmp_path / "a.toml")).surface
    assert surface.area_m2 == pytest.approx(1e-6 * box.area - 0.12 * 0.1)
    assert surface.reachable_share * surface.area_m2 == pytest.approx(0.096 * 0.08)
