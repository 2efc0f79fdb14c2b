import json
import os
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import plotly.graph_objects as go
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchmarks.noise import BANDS_HZ, mean_db
from station.analysis.metamodel.answers import answer, describe
from station.analysis.metamodel.file import ColumnsSection
from station.analysis.metamodel.messages import Question
from station.analysis.metamodel.records import read_cycles
from station.analysis.metamodel.table import read_table
from station.analysis.study_readings import from_table
from station.cli.main import main
from station.errors import BadInput
from station.metamodel import nuts
from station.records.queries import Filter
from station.records.record import BandRecord, Check, CycleRecord, ErpRecord
from station.records.store import Store

pytestmark = pytest.mark.usefixtures("few_replicates")

TITLES = ("f", "level", "limit", "part", "batch", "rpm", "125 Hz", "0 Hz", "2kHz", "Trial 1", "reference", "", "[dB]")
CELLS = ("1", "2", "50.5", "0", "-3", "1e400", "A", "")


@pytest.fixture
def station(tmp_path, capsys):
    def run(*words, status=0):
        found = main(["--data", str(tmp_path / "data"), "metamodel", *map(str, words)])
        out, err = capsys.readouterr()
        assert found == status, err
        return err if status else json.loads(out) if "--json" in words else out

    return run


def test_a_table_is_fitted_kept_and_asked(station, long_table, tmp_path):
    assert "2-fold by condition" in station("fit", long_table, "--folds", 2)
    assert station("show", "motor-noise", "--json")["parameters"]["log speed"]["value"] == pytest.approx(55, abs=3)
    ask = ("predict", "motor-noise", "--condition")
    found = station(*ask, "Speed=2500", "load=50", "--json", "--plot", tmp_path / "plot.html")
    truth = mean_db(np.array([2500.0]), np.array([50.0]))[0]
    assert [band["level_db"]["value"] for band in found["bands"]] == pytest.approx(truth, abs=0.8)
    assert not found["outside"] and {band["limit_db"] for band in found["bands"]} == {85}
    assert "<script src" not in (tmp_path / "plot.html").read_text("utf-8")[:2000]
    assert "lies outside" in station(*ask, "speed=9000", "load=50", "--json")["outside"][0]
    assert "50000 Hz" in station(*ask, "speed=2500", "load=50", "--frequencies-hz", 5e4, "--json")["outside"][0]
    assert "Over any limit: 100.00 %" in station(*ask, "speed=2500", "load=50", "--limits-db", 40)
    for words, said in (
        (["speed=2500"], "give a value for load"),
        (["speed=0", "load=1"], "must be above 0"),
        (["speed=nan", "load=1"], "must be a number"),
        (["speed=2500", "load=1e300"], "must be a number within"),
        (["sped=1"], "no condition 'sped'"),
        (["speed=2500", "load=1", "--limits-db", 1, 2], "one limit for all 10 bands"),
    ):
        assert said in station(*ask, *words, status=2)

    with Store(tmp_path / "data") as store:
        predicted = answer(store, "motor-noise", Question(conditions={"speed": 2500.0, "load": 50.0}))
        figures = predicted.figures | describe(store, "motor-noise").figures
    assert [len(go.Figure(each.model_dump()).data) for each in figures.values()] == [
        4,
        1,
        3,
        2,
    ]  # plotly validates them

    (tmp_path / "data/metamodels/broken.metamodel.npz").write_bytes(b"PK")
    assert station("list", "--json")["name"] == "motor-noise"
    assert "damaged" in station("show", "broken", status=2)
    station("delete", "motor-noise")
    assert main(["metamodel", "show", "motor", "--data", str(tmp_path / "mistyped")]) == 2
    assert not (tmp_path / "mistyped").exists()
    assert "no metamodel" in station("show", "../motor-noise", status=2)


def test_wide_tables_and_workbooks_hold_the_same(spectra, long_table, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Date", "Speed", "Load", *(f"L_{round(hz) / 1000}kHz" for hz in BANDS_HZ)])
    for _, speed, load, levels in spectra:
        book.active.append(["today", speed, load, *levels])
    book.save(tmp_path / "wide.xlsx")
    long, wide = (read_table(path, ColumnsSection(), "").data for path in (long_table, tmp_path / "wide.xlsx"))
    assert long.columns.keys() == wide.columns.keys() and wide.part_count == 30
    assert all(np.allclose(long.columns[name], wide.columns[name]) for name in long.columns)
    assert np.array_equal(long.level_db, wide.level_db)


def test_an_overall_level_is_no_condition(tmp_path):
    (tmp_path / "t.csv").write_text(
        "Speed,Total mass,Overall [dB(A)],125 Hz,1 k Hz\n1000,2,54,50,51\n2000,3,56,52,53\n"
    )
    source = read_table(tmp_path / "t.csv", ColumnsSection(), "")
    assert list(source.data.columns) == ["frequency", "speed", "total mass"] and "Overall" in source.notes[0]


@settings(max_examples=100, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from(TITLES), min_size=1, max_size=5), st.data())
def test_any_table_is_read_or_refused_with_a_cause(tmp_path, titles, data):
    row = st.lists(st.sampled_from(CELLS), min_size=len(titles), max_size=len(titles))
    rows = data.draw(st.lists(row, min_size=1, max_size=4))
    (path := tmp_path / "t.csv").write_text("\n".join(map(",".join, [titles, *rows, *rows])))
    with suppress(BadInput):
        read = read_table(path, ColumnsSection(), "").data
        assert np.isfinite(read.level_db).all() and (read.columns["frequency"] > 0).all()
    with suppress(BadInput):
        assert np.isfinite(from_table(path).values).all()


def test_without_serials_a_band_that_comes_again_is_another_part(tmp_path):
    (tmp_path / "t.csv").write_text("f,rpm,batch,level\n100,1,7,50\n200,1,7,51\n100,1,7,52\n200,1,7,53\n100,2,8,54\n")
    data = read_table(tmp_path / "t.csv", ColumnsSection(), "").data
    assert data.parts.tolist() == [0, 0, 2, 2, 1] and data.columns["batch"].tolist() == list("77778")


def test_a_column_that_names_each_spectrum_is_the_part_whatever_its_title(tmp_path):
    rows = "".join(f"M{n},{'AB'[n % 2]},{hz},{50 + n}\n" for n in range(4) for hz in (100, 200))
    (tmp_path / "t.csv").write_text(f"motor,supplier,f,level\n{rows}")
    source = read_table(tmp_path / "t.csv", ColumnsSection(), "")
    assert (list(source.data.columns), source.data.part_count) == (["frequency", "supplier"], 4)
    assert source.notes == ("motor was taken as the part",)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("f,level\n0,50\n", "line 2, column 'f': expected a frequency above 0"),
        ("f,rpm,level\n100,1,50\n200,x,50\n300,3,50\n", "line 3, column 'rpm'"),
        ("f,left dB,right dB\n100,1,50\n", "may both hold the level"),
        ("f,level,limit\n100,1,50\n100,1,60\n", "the same limit"),
        ("frequency,speed\n100,50\n", "name the column of the level"),
        ("speed,125,250\n1000,50,51\n2000,52,53\n", "Give each band's title its unit"),
        ("speed,125 Hz,Limit 125 Hz\n1000,50,51\n", "name the same band"),
        ("speed,0-100 Hz,125 Hz\n1000,50,51\n", "above 0 Hz"),
        ("name,level\nx,50\n", "name the column of the frequency"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(text, said, tmp_path):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(BadInput, match=said):
        read_table(tmp_path / "t.csv", ColumnsSection(), "t.csv")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("automatik = true", "automatik"),
        ("terms = [{ factors = [{ of = '__import__(1)' }] }]", "there is only frequency, speed, load"),
        ("terms = [{ factors = [{ of = 'speed', degree = 2 }], prior = { mean = 1, sd = 1 } }]", "for one slope"),
        ("terms = [{ factors = [{ of = 'load' }] }, { factors = [{ of = 'load', degree = 2 }] }]", "the same slope"),
        ("derived.speed = { load = 1 }", "the name of a column"),
        ("terms = [{ factors = [{ of = 'load', gaussians = 40 }, { of = 'speed', gaussians = 40 }] }]", "most is 1200"),
    ],
)
def test_a_bad_model_file_is_refused_with_the_cause(text, said, station, long_table, tmp_path):
    (tmp_path / "model.toml").write_text(text)
    assert said in station("fit", long_table, "--model", tmp_path / "model.toml", status=2)


def test_nuts_says_what_it_needs(station, long_table, monkeypatch):
    monkeypatch.setattr(nuts, "find_spec", lambda name: None)
    assert "eol-station[nuts]" in station("fit", long_table, "--method", "nuts", status=2)


def cycle(number, levels, **fields):
    edges = [(hz / 2**0.25, hz * 2**0.25) for hz in BANDS_HZ]
    bands = [
        BandRecord(low_hz=low, high_hz=high, level_db=level, ci95_db=(0, 0), limit_db=90, risk=0)
        for (low, high), level in zip(edges, levels, strict=True)
    ]
    checks = [Check(step="erp", name=f"{band.low_hz}", value=band.level_db, unit="dB", risk=0) for band in bands]
    at = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=number)
    usual = {"serial": "X", "verdict": "pass", "simulated": False, "reason": "", "recipe": "motor", "recipe_toml": ""}
    erp = ErpRecord(points=1, glances=0, laser_s=1, risk=0, bands=bands)
    return CycleRecord(
        id=str(number), started_at=at, ended_at=at, software_version="1", checks=checks, erp=erp, **usual | fields
    )


def test_the_stations_own_cycles_are_fitted(station, spectra, tmp_path):
    usual = {"speed_rpm": 2000.0, "load": 5.0}
    with Store(tmp_path / "data") as store:
        for number, odd in enumerate([{"simulated": True}, {"verdict": "error"}, {"purpose": "study"}]):
            store.save(cycle(number, [200] * 10, conditions=usual, **odd))
        store.save(cycle(3, [200] * 10))
        for number, (serial, speed, load, levels) in enumerate(spectra, start=4):
            conditions = {"speed_rpm": speed, "load": load}
            store.save(cycle(number, levels, serial=serial, conditions=conditions, batch="AB"[number % 2]))
    report = station("fit", "--recipe", "motor", "--folds", 2, "--group-by", "part", "--json")
    assert (report["parts"], report["simulated"], report["limits_db"]) == (30, False, [90] * 10)
    assert report["frequencies_hz"] == pytest.approx(BANDS_HZ) and "1 cycles were left out" in report["notes"][0]
    assert report["parameters"]["log speed_rpm"]["value"] == pytest.approx(55, abs=3)
    found = station("predict", "motor", "--condition", "speed_rpm=2500", "load=50", "--batch", "C", "--json")
    assert "any new batch" in found["outside"][0]
    assert "no recent production cycle" in station("fit", "--recipe", "pump", status=2)


def test_a_fit_says_when_the_conditions_explain_nothing(station, tmp_path):
    levels = np.random.default_rng(0).normal(60, 1, (12, 3))
    rows = "".join(f"{1000 + 10 * n},{a:.2f},{b:.2f},{c:.2f}\n" for n, (a, b, c) in enumerate(levels))
    (tmp_path / "t.csv").write_text(f"Speed,125 Hz,250 Hz,500 Hz\n{rows}")
    assert "explain nothing" in station("fit", tmp_path / "t.csv", "--folds", 2, "--json")["notes"][-1]


def test_the_overall_level_is_no_band_and_a_cycle_without_bands_is_passed_over(tmp_path):
    made = cycle(0, [70] * 10)
    overall = made.erp.bands[0].model_copy(update={"high_hz": made.erp.bands[-1].high_hz, "overall": True})
    total = Check(step="erp", name="overall", value=80, unit="dB", risk=0)
    erp = made.erp.model_copy(update={"bands": (*made.erp.bands, overall)})
    with Store(tmp_path) as store:
        store.save(made.model_copy(update={"erp": erp, "checks": (*made.checks, total)}))
        store.save(cycle(1, [70] * 10, verdict="fail").model_copy(update={"erp": None, "checks": ()}))
        source = read_cycles(store, Filter(recipe="motor"), 10, ColumnsSection())
    assert (source.data.level_db.tolist(), len(source.limits_db)) == ([70] * 10, 10)


def test_a_cycle_takes_its_conditions_from_the_command_line(capsys):
    words = ["cycle", "--recipe", "steel-plate", "--serial", "A", "--json", "--no-real-time", "--condition"]
    assert main([*words, "speed_rpm=inf"]) == 2
    main([*words, "speed_rpm=3000", "--batch", "B7"])
    record = json.loads(capsys.readouterr().out)
    assert (record["batch"], record["conditions"]["speed_rpm"]) == ("B7", 3000)


def test_the_airfoil_file_works_as_it_is(station):
    path = Path(os.environ.get("STATION_REFERENCE_DATA", ""), "airfoil-self-noise/airfoil_self_noise.dat")
    if not path.exists():
        pytest.skip("STATION_REFERENCE_DATA does not hold the airfoil data")
    report = station("fit", path, "--json")
    assert (report["rows"], report["parts"], report["validation"]["grouped_by"]) == (1503, 106, "condition")
    assert report["validation"]["r2"] >= 0.86 and 0.9 <= report["validation"]["coverage_95"] <= 0.99
