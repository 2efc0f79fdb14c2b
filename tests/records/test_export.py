import csv
import io
import json
import math
import tracemalloc
from contextlib import nullcontext
from datetime import datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from station.cli.main import main
from station.records.export import csv_lines, export, json_lines
from station.records.queries import Filter


def exported(lines, records):
    return "".join(lines(records))


def rows(records):
    return list(csv.DictReader(io.StringIO(exported(csv_lines, records), newline="")))


def test_json_has_the_documented_form(make_record):
    first, _ = map(json.loads, exported(json_lines, [make_record(85.0), make_record()]).splitlines())
    assert (first["serial"], first["verdict"], first["started_at"]) == ("A1", "pass", "2026-03-01T05:30:00Z")
    assert first["erp"].items() >= {"points": 14, "glances": 256, "laser_s": 7.4, "risk": 4e-4}.items()
    band = {"low_hz": 891, "high_hz": 1122, "level_db": 85, "ci95_db": [84.75, 85.25], "limit_db": 88}
    assert first["erp"]["bands"] == [band | {"lower_limit_db": None, "risk": 1e-4, "overall": False}]


@pytest.mark.parametrize("level_db", [math.nan, math.inf, -math.inf])
def test_what_is_not_a_number_is_stored_as_null(store, make_record, level_db):
    store.save(make_record(level_db, verdict="error"))
    line = json.loads(exported(json_lines, store.records()), parse_constant=pytest.fail)
    assert line["erp"]["bands"][0]["ci95_db"] == [None, None]
    assert rows(store.records())[0]["value"] == ""


def test_csv_has_a_row_for_each_check_and_for_a_cycle_without_any(make_record):
    two = make_record(checks=make_record(-3.5).checks + make_record(80.0).checks)
    table = rows([two, make_record(serial="B", verdict="aborted", checks=(), erp=None)])
    assert [(row["serial"], row["verdict"], row["value"], row["ci95_high"]) for row in table] == [
        ("A1", "pass", "-3.5", "-3.25"),
        ("A1", "pass", "80.0", "80.25"),
        ("B", "aborted", "", ""),
    ]


@pytest.mark.parametrize(
    ("serial", "cell"),
    [(text, "'" + text) for text in ("=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t1", "\r1", "\n=1", "＝1")]
    + [("A;=1;", "A;'=1;"), ("A-1; B", "A-1; B")],
)
def test_csv_holds_no_formula(make_record, serial, cell):
    (row,) = rows([make_record(serial=serial, reason=serial, recipe=serial, replayed_file=serial)])
    assert [row[name] for name in ("serial", "reason", "recipe", "replayed_file")] == [cell] * 4
    (row,) = rows([make_record(batch=serial, user=serial, station=serial)])
    assert [row[name] for name in ("batch", "user", "station")] == [cell] * 3


@settings(max_examples=30, deadline=None, derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(serial=st.text() | st.sampled_from(["a/../b", 'x,"y"\r\nz', "'); DROP TABLE cycles;", "\u2028", "\0"]))
def test_any_serial_survives(store, make_record, serial):
    store.save(make_record(serial=serial))
    *_, record = store.records()
    (line,) = exported(json_lines, [record]).splitlines()
    assert line.isascii()
    assert json.loads(line)["serial"] == serial
    (row,) = rows([record])
    assert row["serial"].replace("'", "") == serial.replace("'", "")


def test_a_file_name_that_is_not_unicode_is_recorded(store, make_record):
    store.save(make_record(serial="caf\udce9", replayed_file="caf\udce9.unv"))
    assert rows(store.records())[0]["replayed_file"] == r"caf\udce9.unv"


@pytest.mark.parametrize("format", ["json", "csv", "dfq"])
def test_memory_does_not_grow_with_the_number_of_records(store, make_record, monkeypatch, format):
    monkeypatch.setattr("station.records.store._PAGE", 2)
    peaks = []
    for count in (6, 54):
        for _ in range(count):
            store.save(make_record(reason="x" * 50_000))
        tracemalloc.start()
        assert sum(map(len, export(store, Filter(), format)))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_csv_has_the_cycles_circumstances(make_record):
    (row,) = rows([make_record(recipe_revision=4, reason_code=2, attempt=3, conditions={"speed_rpm": 1500})])
    assert (row["recipe_revision"], row["reason_code"], row["attempt"], row["purpose"]) == ("4", "2", "3", "production")
    assert json.loads(row["conditions"]) == {"speed_rpm": 1500}


def test_the_european_form_is_what_such_a_spreadsheet_opens(store, make_record, tmp_path, capfd):
    store.save(record := make_record(-3.5, serial="Gehäuse;1.5", batch="=1,=2"))
    command = ["export", "--data", str(store.folder), "--format", "csv-eu", "--output", str(tmp_path / "shift.csv")]
    assert main(command) == 0
    text = (tmp_path / "shift.csv").read_bytes().decode()
    assert text.startswith("\ufeffid;serial;")
    (row,) = csv.DictReader(io.StringIO(text), delimiter=";")
    assert (row["serial"], row["batch"], row["software_version"]) == ("Gehäuse;1.5", "'=1,'=2", "1.2.3")
    assert (row["value"], row["upper_limit"], row["check_risk"]) == ("-3,5", "88,0", "0,0001")
    assert datetime.strptime(row["started_at"], "%Y-%m-%d %H:%M:%S").astimezone() == record.started_at
    assert main(command) == 2
    assert "exists already" in capfd.readouterr().err


def test_an_export_says_how_far_it_is_and_leaves_no_file_if_stopped(store, make_record, tmp_path, monkeypatch):
    def stop_half_way(share, message):
        if share:
            assert (share, message) == (0.5, "read 1 of 2 cycles")
            raise KeyboardInterrupt

    store.save(make_record())
    store.save(make_record())
    monkeypatch.setattr("station.cli.export.progress_bar", lambda wanted: nullcontext(stop_half_way))
    (folder := tmp_path / "out").mkdir()
    assert main(["export", "--data", str(store.folder), "--output", str(folder / "cycles.json")]) == 3
    assert list(folder.iterdir()) == []


def test_the_command_takes_the_filters(store, make_record, capfd):
    for serial, verdict, day in ("A1", "pass", 1), ("A2", "fail", 1), ("A3", "fail", 9), ("B4", "fail", 9):
        store.save(make_record(serial=serial, verdict=verdict, started_at=f"2026-03-0{day}T12:00Z"))
    filters = ["--serial-prefix", "a", "--verdict", "FAIL", "--since", "2026-03-05"]
    assert main(["export", "--data", str(store.folder), *filters]) == 0
    assert [json.loads(line)["serial"] for line in capfd.readouterr().out.splitlines()] == ["A3"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--verdict", "good"], "--verdict: Input should be 'pass'"),
        (["--format", "uff"], "goes with --cycle"),
        (["--format", "uff", "--cycle", "x"], "there is no cycle 'x'"),
    ],
)
def test_bad_options_are_named(store, capfd, options, message):
    assert main(["export", "--data", str(store.folder), *options]) == 2
    assert message in capfd.readouterr().err


def test_exporting_creates_nothing(tmp_path, capfd):
    assert main(["export", "--data", str(tmp_path), "--format", "csv"]) == 0
    out, err = capfd.readouterr()
    assert out.startswith("id,serial,") and "holds no records" in err
    assert list(tmp_path.iterdir()) == []
