"""Recipes on radiated power: on the bench, with scans, and the matrix on disk."""

import json
from dataclasses import replace

import numpy as np
import pytest
import trimesh

from benchmarks.line import true_levels_db
from benchmarks.radiators import rayleigh_sum
from station.cycle.engine import Engine
from station.cycle.erp.replay import ErpReplay
from station.cycle.erp.teaching import learn_scans
from station.erp.quantity import a_weighting
from station.errors import BadInput, Conflict
from station.recipe import bench_problem, load_recipe, radiation, with_limits
from station.records.store import Store
from station.watching import Watch
from station.worker.inprocess import InProcessWorker
from tests.cycle.test_erp_procedure import RECIPE, Shop
from tests.radiation.test_radiation_matrix import PANEL

RADIATED = "[erp]", '[erp]\nquantity = "radiated"\nweighting = "A"\noverall_limit_db = 120.0'
LINES_HZ = np.arange(200.0, 400.0, 50.0)
FIELD = 1e-3 * np.exp(1j * np.outer(PANEL.nodes_m[:, 0], np.sqrt(LINES_HZ)))


def recipe(folder, text):
    (folder / "part.toml").write_text(text)
    return load_recipe(folder / "part.toml")


def write_scan(path, columns="real,imaginary", cells=lambda v: f"{v.real},{v.imag}", field=FIELD):
    rows = [
        f"{x},{y},{area_m2},{hz},{cells(value)}"
        for (x, y, _), area_m2, values in zip(PANEL.nodes_m, PANEL.areas_m2, field, strict=True)
        for hz, value in zip(LINES_HZ, values, strict=True)
    ]
    path.write_text("\n".join([f"x,y,area,frequency,{columns}", *rows]))
    return path


async def test_a_cycle_says_what_it_judged_and_one_on_erp_can_be_judged_again(tmp_path):
    shop = Shop(tmp_path)
    on_erp = await shop.measure(shop.prepare())
    procedure = shop.prepare(*RADIATED)
    true_db = true_levels_db(procedure.problem, shop.part)
    assert true_db[0] < on_erp.record.erp.bands[0].level_db - 6
    again = await procedure.rejudge(on_erp, shop.worker)
    record = (await shop.measure(procedure)).record

    for checks in again.checks, record.checks:
        assert [check.name for check in checks] == ["Sound power (A) 200-400 Hz", "Sound power (A) overall"]
        assert all(check.ci95[0] < level_db < check.ci95[1] for check, level_db in zip(checks, true_db, strict=True))
    erp = json.loads(record.to_json())["erp"]
    assert (record.verdict, erp["quantity"], erp["weighting"]) == ("pass", "radiated", "A")
    assert [band["overall"] for band in erp["bands"]] == [False, True]


async def test_scans_are_taught_and_replayed_on_the_direct_sum(tmp_path):
    loaded, worker = recipe(tmp_path, RECIPE.replace(*RADIATED)), InProcessWorker()
    line_w = 0.5 * 1.225 * 343 * rayleigh_sum(PANEL, FIELD, LINES_HZ) * a_weighting(LINES_HZ)
    true_db = 10 * np.log10(line_w.sum()) + 120
    scans = {name: write_scan(tmp_path / f"{name}.csv", field=gain * FIELD) for name, gain in [("a", 1), ("b", 1.001)]}
    job = ErpReplay(loaded, tmp_path, points="all").job(scans["a"], worker)
    with Store(tmp_path) as store:
        record = (await Engine(store, None).run(job)).record
    assert [band.level_db for band in record.erp.bands] == pytest.approx([true_db] * 2, abs=0.005)

    limits = {"erp": (await learn_scans(loaded, tmp_path, scans, worker)).limits}
    accepted = recipe(tmp_path, with_limits(loaded.text, limits)).recipe.erp
    assert (accepted.overall_lower_limit_db, accepted.overall_limit_db) == pytest.approx(
        (true_db - 1, true_db + 1), abs=0.02
    )
    with pytest.raises(Conflict, match="another quantity or weighting"):
        with_limits(RECIPE, limits)


@pytest.mark.parametrize(("columns", "cells"), [("magnitude", abs), ("real,imaginary", lambda v: f"{abs(v)},0")])
def test_a_scan_without_phase_is_refused_for_radiated_power_alone(tmp_path, columns, cells):
    path = write_scan(tmp_path / "a.csv", columns, cells, FIELD.real)
    assert ErpReplay(recipe(tmp_path, RECIPE), tmp_path).job(path, InProcessWorker())
    with pytest.raises(BadInput, match="no phase"):
        ErpReplay(recipe(tmp_path, RECIPE.replace(*RADIATED)), tmp_path).job(path, InProcessWorker())


def test_the_matrix_is_computed_once_for_a_surface_its_lines_and_its_air(tmp_path, monkeypatch):
    computed = []
    monkeypatch.setattr(radiation, "_computed", lambda task, watch: computed.append(task) or task.solve(None))

    def prepared(old="", new=""):
        radiation._slot.cache_clear()
        loaded = recipe(tmp_path, RECIPE.replace(*RADIATED).replace(old, new))
        return radiation.with_radiation(bench_problem(loaded), loaded, tmp_path).radiation.digest

    first = prepared()
    assert prepared("120.0", "90.0") == first
    assert len(computed) == 1
    next((tmp_path / "radiation").iterdir()).write_bytes(b"PK")
    assert prepared() == prepared() == first
    assert len(computed) == 2
    others = [("0.4", "0.42"), ("400", "440"), ("[erp]", "[erp]\nsound_speed_m_s = 350.0")]
    assert len({first, *(prepared(*change) for change in others)}) == 4


def test_a_box_from_a_mesh_file_radiates_as_a_point_source_when_it_is_small(tmp_path):
    box = trimesh.creation.box([300, 60, 60])
    box.invert()
    box.export(tmp_path / "box.stl")
    surface = 'surface = { mesh = "box.stl", mesh_unit = "mm", node_pitch_m = 0.02 }\n[erp]\nquantity = "radiated"'
    band = "bands = [{ low_hz = 40, high_hz = 45, limit_db = 90.0 }]"
    loaded = recipe(tmp_path, f'name = "box"\n{surface}\nradiator = "closed"\n{band}')
    shares = []
    assert radiation.awaits_radiation(loaded, tmp_path)
    problem = radiation.with_radiation(bench_problem(loaded), loaded, tmp_path, Watch(lambda s, _: shares.append(s)))
    assert (shares[0], shares[-1], radiation.awaits_radiation(loaded, tmp_path)) == (0, 1, False)
    k, flow_m3_s = 2 * np.pi * 40 / 343, 1e-6 * box.area
    found_w = problem.line_power_w(np.ones((len(problem.surface.nodes_m), 1)))
    assert found_w == pytest.approx(0.5 * 1.225 * 343 * k**2 * flow_m3_s**2 / (4 * np.pi), rel=0.02)

    flat = recipe(tmp_path, f'name = "box"\n{surface}\n{band}')
    with pytest.raises(BadInput, match="must be flat"):
        radiation.with_radiation(replace(problem, radiation=None), flat, tmp_path)


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ('radiator = "closed"', "ERP has no use"),
        ('quantity = "radiated"\nradiator = "closed"', "needs surface.mesh"),
        ("overall_lower_limit_db = 50.0", "needs an overall_limit_db"),
        ('weighting = "C"', "weighting"),
    ],
)
def test_keys_that_do_not_go_together_are_refused(tmp_path, keys, why):
    with pytest.raises(BadInput, match=why):
        Shop(tmp_path).prepare("[erp]", f"[erp]\n{keys}")
