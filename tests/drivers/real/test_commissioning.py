"""The alignment, and `station check` and `station align`."""

import json
from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drivers.alignment import Mark
from drivers.clock import VirtualClock
from drivers.interfaces import InstrumentError
from drivers.sim.bench import SimBench, SimSettings
from station.commissioning.aligner import Aligner
from station.commissioning.fitting import fit_alignment, objection
from station.config import load_config
from station.errors import BadInput, Conflict
from station.service.lock import only_station
from tests.drivers.real.head import Head
from tests.drivers.real.stand import EXAMPLE, OPTICS
from tests.drivers.real.world import GENERATOR, INTERLOCK

CORNERS_M = ((0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0))


@settings(max_examples=8, deadline=None, derandomize=True, database=None)
@given(st.floats(-1, 2), st.floats(-1, 2), st.floats(1.5, 4), st.floats(-180, 180))
def test_four_flat_points_give_the_head_wherever_it_stands(x_m, y_m, z_m, roll_deg):
    head = Head((x_m, y_m, z_m), roll_deg=roll_deg)
    alignment = fit_alignment(head.marks(CORNERS_M), OPTICS)
    np.testing.assert_allclose(alignment.head_m, head.place_m, atol=1e-5)
    raised_m = np.array([0.3, 0.8, 0.2])
    np.testing.assert_allclose(head.spot_m(alignment.volts(raised_m), 0.2)[0], raised_m, atol=1e-6)
    assert alignment.residuals_m.max() < 1e-6


def test_a_wrong_point_and_a_reversed_mirror_are_named():
    marks = Head().marks([*CORNERS_M, (0.5, 0.2, 0.3), (0.4, 0.7, 0), (0.8, 0.5, 0.1)])
    mistyped = [*marks[:5], Mark((0.41, 0.7, 0), marks[5].volts), marks[6]]
    assert "misses point 6" in objection(fit_alignment(mistyped, OPTICS))
    reversed_x = [Mark(mark.position_m, (-mark.volts[0], mark.volts[1])) for mark in marks]
    assert "volts_per_degree = [-0.5, 0.5]" in objection(fit_alignment(reversed_x, OPTICS))


@pytest.mark.parametrize(
    ("positions_m", "words"),
    [
        (CORNERS_M[:3], "4 to 500 points"),
        ([*CORNERS_M[:3], CORNERS_M[0]], "that differ"),
        ([(x, x, 0) for x in (0, 0.3, 0.6, 1)], "on a line"),
        (0.5 + 0.01 * np.array(CORNERS_M), "too close together"),
    ],
)
def test_points_that_do_not_fix_the_head_are_refused(positions_m, words):
    with pytest.raises(BadInput, match=words):
        fit_alignment(Head().marks(positions_m), OPTICS)


@pytest.mark.parametrize("simulated", [True, False])
async def test_a_technician_jogs_adds_fits_verifies_and_saves(stand, connected, simulated):
    (stand.data_dir / "alignment.json").unlink()
    bench = SimBench(SimSettings(), VirtualClock()).bench if simulated else await connected()
    seen = bench.vibrometer.mirrors if simulated else stand.world
    aligner, target_m = Aligner(bench, stand.data_dir), (0.62, 0.37, 0.0)
    with pytest.raises(Conflict, match="jog the beam"):
        aligner.add((0, 0, 0))
    for volts in ((-2, -2), (2, -2), (0, 0), (2, 2), (-2, 1)):
        assert 0 <= await aligner.jog(volts) <= 1
        aligner.add(tuple(seen.spot_m + [0.02, 0, 0] * np.array(volts == (0, 0))))
    assert np.argmax((await aligner.fit()).residuals_m) == 2
    with pytest.raises(BadInput, match="misses point 3"):
        await aligner.save()
    aligner.remove(2)
    await aligner.focus()
    await aligner.verify(target_m)
    np.testing.assert_allclose(seen.spot_m, target_m, atol=1e-5)
    with pytest.raises(BadInput, match="beyond the mirrors' limit"):
        await aligner.verify((0, -30, 0))
    if not simulated:
        with pytest.raises(InstrumentError, match="no alignment"):
            await bench.vibrometer.steer(np.array(target_m))
    assert (await aligner.save()).name == ("alignment.simulated.json" if simulated else "alignment.json")
    await aligner.park()
    await bench.vibrometer.steer(np.array(target_m))
    np.testing.assert_allclose(seen.spot_m, target_m, atol=1e-5)


def test_align_reads_a_table_and_keeps_the_old_file_unless_the_fit_is_good(stand, command, tmp_path):
    head, table, file = Head((0.2, 1.4, 2.2)), tmp_path / "points.csv", tmp_path / "head.json"
    rows = [[*(1000 * np.array(mark.position_m)), *mark.volts] for mark in head.marks()]
    text = "\n".join(";".join(f"{each:.5f}".replace(".", ",") for each in row) for row in rows)
    words = "align", table, "--config", stand.config_file({"mirrors.alignment": str(file)})

    table.write_text(f"X (mm);Y (mm);Z (mm);Mirror X [V];Mirror Y [V]\n{text}")
    assert "Residual mm" in command(*words, "--dry-run")[1]
    assert not file.exists()
    status, out, _ = command(*words, "--json")
    assert (status, json.loads(out)["file"]) == (0, str(file))
    np.testing.assert_allclose(json.loads(out)["head_m"], head.place_m, atol=0.001)

    saved = file.read_bytes()
    for header, cause in (
        ("x;y;z;mirror_x;mirror_y", "needs one column x_m"),
        ("x_m;y_m;z_m;mirror_x;mirror_y", "not in metres"),
        ("x_mm;y_mm;z_mm;mirror_x;volts", "mirror_y_v"),
        ("x_mm;y_cm;z_mm;mirror_x;mirror_y", "misses point"),
    ):
        table.write_text(f"{header}\n{text}")
        status, _, err = command(*words)
        assert (status, cause in err) == (2, True), err
    assert file.read_bytes() == saved


def test_check_finds_a_sound_bench_ready_and_leaves_it_safe(stand, command):
    status, out, _ = command("check")
    assert (status, out.splitlines()[-1]) == (0, "The SIMULATED bench is ready.")
    status, out, _ = command("check", "--config", stand.config_file({"calibration_due": {}}))
    assert (status, out.splitlines()[-1]) == (0, "The bench is ready.")
    assert "33522B" in out
    assert "WARNING  calibration" in out
    assert not (stand.world.unsafe() or stand.world.daqmx.tasks or stand.world.sessions)
    with only_station(stand.data_dir):
        assert command("check")[0] == 2


def test_check_reports_every_fault_at_once_each_with_its_remedy(stand, command):
    world, today = stand.world, date.today()
    world.unplug(GENERATOR)
    world.lines[INTERLOCK], world.thermometer_v, world.polytec.slots = False, 0, {}
    (stand.data_dir / "alignment.json").write_text('{"format": 2}')
    due = {"daq": today - timedelta(2), "hammer": today + timedelta(5)}
    config = stand.config_file({"calibration_due": due}, records={"min_free_mb": 10**12})
    status, out, _ = command("check", "--json", "--config", config)
    report = json.loads(out)
    assert (status, report["ok"]) == (3, False)
    remedies = {each["name"]: each["remedy"] for each in report["checks"] if each["state"] == "fault"}
    expected = {
        "vibrometer": "decoder",
        "barkhausen": "cable",
        "thermometer": "supply",
        "guard": "close the guard",
        "alignment": "station align",
        "daq calibration": "calibrated",
        "data folder": "free some space",
    }
    assert remedies.keys() == expected.keys()
    assert all(words in remedies[name] for name, words in expected.items())
    assert [each["name"] for each in report["checks"] if each["state"] == "warning"] == ["hammer calibration"]


async def test_the_example_config_drives_nothing(stand, connected):
    assert load_config(EXAMPLE).bench.example
    assert not load_config(EXAMPLE).bench.calibration_due
    bench = await connected({"example": True})
    with pytest.raises(InstrumentError, match="remove the line `example = true`"):
        await bench.daq.excite(np.ones(64))
    assert not stand.world.unsafe()


def test_check_names_the_example_values_and_a_missing_watchdog(stand, command):
    status, out, _ = command("check", "--json", "--config", stand.config_file({"example": True, "guard": None}))
    states = {each["name"]: each["state"] for each in json.loads(out)["checks"] if each["state"] != "ok"}
    assert (status, states) == (3, {"config": "fault", "watchdog": "warning"})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (EXAMPLE.read_text(encoding="utf-8").replace('"real"', '"Real"'), "bench.kind"),
        ("a = " + "[" * 5000, "nested too deeply"),
    ],
    ids=["kind", "depth"],
)
def test_a_bad_config_names_its_cause(tmp_path, text, cause):
    (tmp_path / "bench.toml").write_text(text, encoding="utf-8")
    with pytest.raises(BadInput, match=cause):
        load_config(tmp_path / "bench.toml")


def test_check_finds_a_fault_of_the_simulated_bench(command, tmp_path):
    (config := tmp_path / "flat.toml").write_text('[bench]\nfaults = ["velocity-flat"]')
    status, out, _ = command("check", "--config", config)
    assert status == 3
    assert "the velocity channel is flat" in out
