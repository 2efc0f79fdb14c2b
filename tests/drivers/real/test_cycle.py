"""Whole cycles through the real drivers, on the virtual plate under a tilted, offset head."""

import json

import numpy as np
import pytest

from drivers.sim.parts import DESIGNS, make_part
from station.cycle.engine import Engine
from station.cycle.plan import Plan
from station.recipe import load_recipe
from station.records.store import Store
from station.worker.inprocess import InProcessWorker
from tests.drivers.real.daqmx import Device
from tests.drivers.real.world import LASER, WATCHDOG
from tests.drivers.test_contract import MULTIFUNCTION

LOW_BANDS = """
name = "low"
surface = { width_m = 1.0, height_m = 1.0 }
[[erp.bands]]
low_hz = 141
high_hz = 224
limit_db = 79.5
"""


def true_level_db(part, low_hz, high_hz):
    """½ρc ∫|v|² over the square metre, by the midpoint rule."""
    x_m, y_m = (np.indices((50, 50)).reshape(2, -1) + 0.5) / 50
    lines_hz = np.array([hz for hz in np.arange(5.0, 2000, 5) if low_hz <= hz < high_hz])
    velocity = part.velocity(np.column_stack([x_m, y_m, 0 * x_m]), lines_hz)
    return 10 * np.log10(0.5 * 1.225 * 343 * (np.abs(velocity) ** 2).mean(axis=0).sum() / 1e-12)


async def cycle(stand, bench, serial):
    stand.world.part = make_part(DESIGNS["steel-plate"], serial)
    plan = Plan.prepare(load_recipe("steel-plate"), stand.data_dir)
    with Store(stand.data_dir) as store:
        async with InProcessWorker() as worker:
            return (await Engine(store, bench).run(plan.job(serial, bench, worker))).record


@pytest.mark.parametrize("multifunction", [False, True])
async def test_a_good_plate_passes_with_its_true_erp_inside_every_interval(stand, connected, multifunction):
    world = stand.world
    if multifunction:
        world.devices["Dev1"] = Device("multifunction", 100e6, 1e6)
    record = await cycle(stand, await connected(MULTIFUNCTION if multifunction else ()), "A1")
    assert record.verdict == "pass", record.reason
    assert record.erp.glances > 100
    for band in record.erp.bands:
        assert band.ci95_db[0] < true_level_db(world.part, band.low_hz, band.high_hz) < band.ci95_db[1]
    assert not record.simulated
    assert record.instruments["daq"].endswith("001A2B01")
    assert str(record.calibration_due["vibrometer"]) == "2130-01-31"
    assert not world.unsafe()


async def test_the_sweep_finds_a_loose_patch(stand, connected):
    record = await cycle(stand, await connected(), "A2-loose-patch")
    assert record.verdict == "fail", record.reason


def test_the_command_line_tests_a_part_on_a_real_bench_that_is_aligned(stand, command, tmp_path):
    world, recipe = stand.world, tmp_path / "low.toml"
    recipe.write_text(LOW_BANDS)
    world.part = make_part(DESIGNS["steel-plate"], "A3")
    words = "cycle", "--config", stand.config_file(), "--recipe", recipe, "--serial", "A3", "--json"
    status, out, err = command(*words)
    assert status == 0, out + err
    low_db, high_db = json.loads(out)["erp"]["bands"][0]["ci95_db"]
    assert low_db < true_level_db(world.part, 141, 224) < high_db
    assert world.edges[WATCHDOG] > 0
    assert not (world.unsafe() or world.lines[LASER] or world.daqmx.tasks or world.sessions)

    (stand.data_dir / "alignment.json").unlink()
    status, out, err = command(*words)
    assert (status, out) == (2, "")
    assert "no alignment" in err
