import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from drivers.recorded import BadFile, read_scan
from tests.drivers.recorded.writers import (
    LINES_HZ,
    field,
    functions,
    geometry,
    grid,
    shapes,
    units,
    write_uff,
)

NODES, QUADS = grid()
VELOCITY = field(NODES)
JW = 2j * np.pi * LINES_HZ
PLATE = geometry(NODES, QUADS)
FUZZ = settings(max_examples=150, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))


@pytest.fixture
def read(tmp_path):
    return lambda *groups: read_scan(write_uff(tmp_path / "scan.uff", *groups))


def assert_is_plate(scan, velocity=VELOCITY):
    order = np.lexsort(scan.patches.nodes_m.round(6).T[::-1])
    np.testing.assert_allclose(scan.patches.nodes_m[order], NODES, atol=1e-9)
    np.testing.assert_allclose(scan.lines_hz, LINES_HZ)
    np.testing.assert_allclose(scan.velocity[order], velocity, rtol=2e-5)
    np.testing.assert_allclose(
        scan.patches.areas_m2[order], 0.01 * np.outer([0.5, 1, 1, 1, 0.5], [0.5, 1, 1, 0.5]).ravel()
    )


@pytest.mark.parametrize("node_kind", [15, 2411])
@pytest.mark.parametrize(("code", "power"), [(8, -1), (11, 0), (12, 1)])
@pytest.mark.parametrize(("write", "key"), [(functions, "ordinate_spec_data_type"), (shapes, "spec_data_type")])
def test_any_quantity_in_millimetres_with_shuffled_nodes(read, node_kind, code, power, write, key):
    random = np.random.default_rng(1)
    labels, listed, measured = 7 * random.permutation(20) + 3, random.permutation(20), random.permutation(20)
    quads = [list(np.argsort(listed)[quad]) for quad in QUADS]
    data = write(1e3 * (VELOCITY * JW**power)[measured], labels[measured], id2="Vib  Größe", **{key: code})
    assert_is_plate(read([units(1e3, 1e3)], geometry(1e3 * NODES[listed], quads, labels[listed], node_kind), data))


@pytest.mark.parametrize("binary", [0, 1])
@pytest.mark.parametrize("even", [0, 1])
def test_every_layout_that_pyuff_writes(read, binary, even):
    assert_is_plate(read(PLATE, functions(VELOCITY, binary=binary, abscissa_spacing=even)))


def test_binary_data_may_look_like_the_end_of_a_dataset(read):
    velocity = VELOCITY.copy()
    velocity[3, 2] = np.frombuffer(b"\n    -1\n", dtype=np.float64)[0] + 1e-3j
    assert_is_plate(read(PLATE, functions(velocity, binary=1)), velocity)


@pytest.mark.parametrize("step", [1, -1])
def test_velocity_is_picked_from_several_functions_of_each_point(read, step):
    groups = [
        functions(9 * VELOCITY / JW, ordinate_spec_data_type=8),
        functions(abs(VELOCITY) ** 2, func_type=2),
        functions(VELOCITY),
        functions(5 * VELOCITY, id2="Ref1  Geschwindigkeit"),
        functions(7 * VELOCITY, func_type=4),
        functions(np.ones((20, 5)), func_type=6, ordinate_spec_data_type=0),
    ]
    assert_is_plate(read(PLATE, *groups[::step]))


@pytest.mark.parametrize("power_label", ["Vib  AP Vitesse^2", "Schnellequadrat"])
def test_dataset_55_tells_velocity_from_what_shares_its_code(read, power_label):
    decoys = shapes(abs(VELOCITY) ** 2 + 0j, id2=power_label) + shapes(
        7 * VELOCITY, id2="Vib  Ref1  H1 Vitesse / Tension"
    )
    assert_is_plate(read(PLATE, decoys, shapes(VELOCITY, id2="Vib  Vitesse m/s")))


def test_transfer_function_is_per_newton_and_outranks_a_lone_sensor(read):
    mobility = functions(VELOCITY, func_type=4, orddenom_spec_data_type=13)  # (mm/s)/mN is (m/s)/N
    scan = read([units(1e3, 1e3)], geometry(1e3 * NODES, QUADS), functions(VELOCITY[:1]), mobility)
    assert scan.transfer
    assert_is_plate(scan)


def test_label_gives_the_unit_where_the_file_states_none(read):
    in_g = functions(VELOCITY * JW / 9.80665, ordinate_spec_data_type=12, ordinate_axis_units_lab="g")
    scan = read(PLATE, in_g)
    assert_is_plate(scan)
    assert not scan.doubts


def test_label_against_units_is_a_doubt(read):
    scan = read([units(1e3)], geometry(1e3 * NODES, QUADS), functions(1e3 * VELOCITY, ordinate_axis_units_lab="m/s"))
    assert_is_plate(scan)
    assert "disagree" in scan.doubts[0]


def test_negative_direction_turns_the_sign(read):
    assert_is_plate(read(PLATE, functions(VELOCITY[:8]), functions(-VELOCITY[8:], np.arange(9, 21), rsp_dir=-3)))


def test_three_directions_are_projected_however_elements_are_wound(read):
    turn = np.array([[0.8, 0, -0.6], [0, 1, 0], [0.6, 0, 0.8]])
    tilted = geometry(NODES @ turn, [quad[::-1] if k % 2 else quad for k, quad in enumerate(QUADS)])
    along = np.array([2.0, -3.0, 1.0]) @ turn
    for data in (
        shapes(VELOCITY, along=along),
        [f for axis in range(3) for f in functions(VELOCITY * along[axis], rsp_dir=axis + 1)],
    ):
        np.testing.assert_allclose(read(tilted, data).velocity, VELOCITY, rtol=1e-4)


def test_one_direction_is_the_normal_velocity_even_on_a_slope(read):
    scan = read(geometry(NODES + NODES[:, :1] * [0, 0, 1], QUADS), shapes(VELOCITY))
    np.testing.assert_allclose(scan.velocity, VELOCITY, rtol=2e-5)
    assert scan.patches.areas_m2.sum() == pytest.approx(0.12 * 2**0.5)


@pytest.mark.parametrize("element", [[0, 3, 6, 7, 8, 5, 2, 1], [0, 6, 8, 2, 3, 7, 5, 1]])
def test_quadratic_element_shares_its_area_and_its_middle_drops_out(read, element):
    nodes, _ = grid(3, 3)
    scan = read(geometry(nodes, [element]), shapes(field(nodes)))
    np.testing.assert_allclose(scan.patches.areas_m2, np.full(8, 0.04 / 8))


def test_points_without_elements_get_the_areas_of_their_grid(read):
    assert_is_plate(read(geometry(NODES, []), functions(VELOCITY)))


def test_nodes_without_data_keep_their_area(read):
    scan = read(PLATE, [f for f in functions(VELOCITY) if f["rsp_node"] != 6])
    assert list(np.flatnonzero(~scan.measured)) == [5]
    assert scan.patches.areas_m2.sum() == pytest.approx(0.12)
    assert not scan.ends_early


def test_nan_in_a_function_is_named(tmp_path):
    path = write_uff(tmp_path / "scan.uff", PLATE, functions(VELOCITY))  # pyuff would write NaN as zero
    path.write_text(path.read_text().replace(f"{VELOCITY[6, 1].real:20.11e}", f"{'NaN':>20}"))
    with pytest.raises(BadFile, match="point 7 at 110 Hz is NaN"):
        read_scan(path)


def test_garbled_end_is_refused_where_it_holds_motion(tmp_path):
    path = write_uff(tmp_path / "scan.uff", PLATE, shapes(VELOCITY))
    path.write_bytes(path.read_bytes()[:-40] + b"\xbb" * 40)
    with pytest.raises(BadFile, match=r"dataset 7 .* damaged"):
        read_scan(path)


def test_zero_hertz_is_left_out(read):
    displacement = np.c_[np.ones(20), VELOCITY / JW]
    data = functions(displacement, lines_hz=np.r_[0, LINES_HZ], abscissa_spacing=0, ordinate_spec_data_type=8)
    assert_is_plate(read(PLATE, data))


@pytest.mark.parametrize(
    ("groups", "cause"),
    [
        ([functions(VELOCITY)], "no geometry"),
        ([PLATE], "no vibration spectra"),
        ([PLATE, functions(abs(VELOCITY) ** 2, func_type=2)], "no vibration spectra"),
        ([PLATE, shapes(abs(VELOCITY) ** 2, id2="Vib  AP Velocity^2")], "no vibration spectra"),
        ([PLATE, functions(VELOCITY.real, func_type=1, abscissa_spec_data_type=17)], "time records"),
        ([PLATE, shapes(np.where(np.eye(20, 5, -6), np.nan, VELOCITY))], "point 7 at 100 Hz is NaN"),
        ([PLATE, functions(VELOCITY, np.arange(2, 22))], "node 21, which has no coordinates"),
        ([PLATE, functions(VELOCITY), functions(2 * VELOCITY, ref_node=2)], "several different functions"),
        ([PLATE, functions(VELOCITY), functions(VELOCITY, rsp_dir=1)], "2 direction"),
        ([PLATE, functions(VELOCITY[:19]), functions(VELOCITY[:1], [20], LINES_HZ + 1)], "other frequencies"),
        ([PLATE, shapes(VELOCITY, spec_data_type=8), shapes(VELOCITY)[:3]], "truncated.*130 Hz"),
        ([geometry(1e3 * NODES, QUADS), functions(VELOCITY)], "400 m across"),
        ([[units(1e3)], PLATE, functions(VELOCITY)], "0.0004 m across"),
        ([PLATE, functions(20 * np.log10(abs(VELOCITY)), ordinate_axis_units_lab="dB m/s")], "decibels"),
        ([geometry(NODES, [[0, 1, 4, 5]]), functions(VELOCITY)], "crosses itself"),
        ([geometry(NODES[:4], []), functions(VELOCITY[:4])], "span no surface"),
    ],
)
def test_bad_scan_names_its_cause(read, groups, cause):
    with pytest.raises(BadFile, match=f"scan.uff: .*{cause}"):
        read(*groups)


@pytest.fixture(scope="module", params=["55", "58", "58b"])
def whole(request, tmp_path_factory):
    data = shapes(VELOCITY) if request.param == "55" else functions(VELOCITY, binary=request.param == "58b")
    return write_uff(tmp_path_factory.mktemp("whole") / "scan.uff", PLATE, data).read_bytes()


@FUZZ
@given(share=st.floats(0, 1))
def test_a_file_cut_inside_a_dataset_is_refused(whole, tmp_path, share):
    cut = whole[: round(share * len(whole))]
    (tmp_path / "cut.uff").write_bytes(cut)
    try:
        scan = read_scan(tmp_path / "cut.uff")
    except BadFile:
        return
    assert cut.rstrip().endswith(b"-1")
    # Cut between datasets: missing nodes are flagged, and missing lines are left to the bands' coverage.
    assert scan.ends_early == (not scan.measured.all())
    np.testing.assert_allclose(scan.velocity[scan.measured], VELOCITY[scan.measured, : len(scan.lines_hz)], rtol=2e-5)


@pytest.mark.parametrize(("label", "rms"), [("g rms", True), ("g (Peak)", False), ("g's", False)])
def test_a_label_may_name_the_amplitude(read, label, rms):
    scan = read(PLATE, functions(VELOCITY * JW / 9.80665, ordinate_spec_data_type=12, ordinate_axis_units_lab=label))
    assert_is_plate(scan)
    assert (scan.rms, scan.doubts) == (rms, ())


@pytest.mark.parametrize(("label", "doubted"), [("V", True), ("mm s-1", True), ("g/mV", True), ("m s-1", False)])
def test_an_unknown_unit_that_is_not_si_is_a_doubt(read, label, doubted):
    assert bool(read(PLATE, functions(VELOCITY, ordinate_axis_units_lab=label)).doubts) == doubted


def test_a_solid_of_ten_nodes_and_a_beam_are_passed_over(tmp_path):
    path = write_uff(tmp_path / "scan.uff", PLATE, functions(VELOCITY))
    others = "    -1\n  2412\n90 118 1 1 7 10\n1 2 3 4 5 6 7 8\n9 10\n91 21 1 1 7 2\n0 1 1\n1 2\n    -1\n"
    path.write_text(path.read_text() + others)
    assert_is_plate(read_scan(path))


def test_nodes_without_data_count_towards_the_size_limit(read, monkeypatch):
    monkeypatch.setattr("drivers.recorded.scan.MAX_SCAN_VALUES", 99)
    with pytest.raises(BadFile, match="20 nodes with 5 values each"):
        read(PLATE, functions(VELOCITY[:1]))
