import csv
import io
import json
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import trimesh

from station.cli import runtime
from station.config import Config, load_config
from station.cycle.benches import make_line

CYCLE = ("cycle", "--recipe", "small.toml", "--serial")


def test_a_quiet_part_passes_and_its_line_is_the_stored_record(cli):
    result = cli(*CYCLE, "A1", "--json")
    (line,) = result.lines
    assert (result.status, result.err) == (0, "")
    assert (line["serial"], line["verdict"], line["simulated"]) == ("A1", "pass", True)
    assert line["erp"].keys() >= {"points", "glances", "laser_s", "risk", "bands"}
    assert line["erp"]["bands"][0].keys() >= {"low_hz", "high_hz", "level_db", "ci95_db", "limit_db", "risk"}
    assert cli("export", "--format", "json").lines == [line]
    (row,) = csv.DictReader(io.StringIO(cli("export", "--format", "csv").out))
    assert (row["id"], row["verdict"]) == (line["id"], "pass")


def test_a_loud_part_fails_and_its_serial_is_shown_as_text(cli):
    cli.recipe("150.0", "10.0")
    result = cli(*CYCLE, "[/bold]:smile:")
    assert result.status == 1
    for text in ("[/bold]:smile:", "SIMULATED", "200-250", "over", "FAIL: ERP 200-250 Hz"):
        assert text in result.out


def test_a_station_fault_is_an_error_with_a_record(cli):
    cli.config('faults = ["shaker-off"]')
    result = cli(*CYCLE, "A1", "--json")
    assert (result.status, result.lines[0]["verdict"]) == (3, "error")
    assert "shaker" in result.err
    assert cli("export").lines == result.lines


def test_a_recipe_with_only_a_mesh_gets_a_plain_plate_wherever_the_mesh_lies(cli):
    corners = [[-200, 900, -150], [200, 900, -150], [200, 900, 150], [-200, 900, 150]]
    trimesh.Trimesh(corners, [[0, 1, 2], [0, 2, 3]]).export("upright.stl")
    flat = cli(*CYCLE, "A1", "--json").lines[0]
    cli.recipe("width_m = 0.4\nheight_m = 0.3", 'mesh = "upright.stl"\nmesh_unit = "mm"')
    upright = cli(*CYCLE, "A1", "--json").lines[0]
    assert flat["verdict"] == upright["verdict"] == "pass"


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ((*CYCLE, " "), "blank"),
        ((*CYCLE, "x" * 5000), "5000 characters"),
        ((*CYCLE, "a\x1b[2J"), "control character"),
        (("cycle", "--recipe", "nonesuch", "--serial", "A1"), "steel-plate"),
        ((*CYCLE, "A1", "--config", "nonesuch.toml"), "nonesuch.toml"),
        ((*CYCLE, "A1", "--data", "small.toml"), "not a data folder"),
        (("demo", "--parts", "0"), "at least 1"),
        (("export", "--format", "xml"), "invalid choice"),
        (("worker", "--bind", "nonsense"), "must look like"),
        ((), "name a command"),
        (("serv",), "did you mean 'serve'"),
    ],
)
def test_bad_arguments(cli, args, cause):
    result = cli(*args)
    assert (result.status, result.out) == (2, "")
    assert cause in result.err
    assert "\x1b" not in result.err


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("gauge_sd_db", "gauge_db", "gauge_db"),
        ("150.0", "nan", "limit_db"),
        ("[erp]", '[simulation]\npart = "teapot"\n[erp]', "teapot"),
        ("[erp]", "[excitation]\nforce_n = 1e6\n[erp]", "force_n"),
    ],
)
def test_bad_recipes(cli, old, new, cause):
    cli.recipe(old, new)
    result = cli(*CYCLE, "A1")
    assert result.status == 2
    assert cause in result.err


def test_a_mistyped_config_key_is_named(cli):
    cli.config("noise_shar = 0.1")
    result = cli(*CYCLE, "A1")
    assert result.status == 2
    assert "did you mean noise_share" in result.err


def test_a_password_in_a_mistyped_config_is_not_quoted(cli):
    cli.config("[records]\npostgres_url = ['postgres://u:hunter2@db']")
    result = cli(*CYCLE, "A1")
    assert result.status == 2
    assert "records.postgres_url: should be a valid string" in result.err
    assert "hunter2" not in result.err


def test_on_a_real_bench_a_failed_part_is_not_tested_until_it_passes(cli, monkeypatch):
    def called_real(*args):
        line = make_line(*args)
        line.bench = replace(line.bench, simulated=False)
        return line

    monkeypatch.setattr(runtime, "make_line", called_real)
    cli.config("[gauge]\nmaster_checks = false")
    cli.recipe("150.0", "10.0")
    assert cli(*CYCLE, "A1").status == 1
    cli.recipe()
    again = cli(*CYCLE, "a1")
    assert (again.status, "must release its retest" in again.err) == (2, True)
    monkeypatch.setattr(runtime, "make_line", make_line)  # as when --config is forgotten
    simulated = cli(*CYCLE, "A1")
    assert (simulated.status, "belongs to a real bench" in simulated.err) == (2, True)
    assert [line["verdict"] for line in cli("export").lines] == ["fail"]


def test_the_bundled_config_shows_the_defaults():
    assert load_config(None) == Config()


def test_the_data_folder_may_come_before_or_after_the_command_or_from_the_environment(cli, monkeypatch):
    cli(*CYCLE, "A1", "--data", "after")
    assert cli("export").lines == []
    assert len(cli("--data", "after", "export").lines) == 1
    monkeypatch.setenv("STATION_DATA", "after")
    monkeypatch.setattr(cli, "_arguments", list)
    assert len(cli("export").lines) == 1


def test_a_console_that_is_not_utf8(cli):
    result = cli.process(*CYCLE, "Größe/部品", PYTHONIOENCODING="ascii")
    assert result.status == 0
    assert r"Gr\xf6\xdfe/\u90e8\u54c1" in result.out
    assert "Größe/部品" in cli.process("export", "--format", "csv", PYTHONIOENCODING="ascii").out


@pytest.mark.parametrize(("args", "status"), [((*CYCLE, "A1"), 3), (("export", "--format", "csv"), 0)])
def test_a_closed_pipe_is_quiet(cli, args, status):
    cli(*CYCLE, "A0")  # something to export
    with cli.start(*args) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", status)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send these signals to one process")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_aborts_the_part_and_leaves_a_record(cli, name):
    cli.recipe("[erp]", "[excitation]\nsettle_s = 60\n[erp]")
    # A shell starts background jobs with SIGINT ignored, and the station would inherit that.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = cli.start(*CYCLE, "A1", "--real-time", "--json")
    signal.signal(signal.SIGINT, inherited)
    log = Path("data/station.log")
    while process.poll() is None and not (log.exists() and log.stat().st_size):
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.02)
    process.send_signal(getattr(signal, name))
    result = cli.finish(process)
    assert result.status == 3
    assert [(line["verdict"], line["reason"]) for line in result.lines] == [("aborted", f"stopped by {name}")]
    assert cli("export").lines == result.lines
    assert "making safe" in [json.loads(line).get("state") for line in log.read_text().splitlines()]


@pytest.mark.parametrize(("args", "absent"), [((*CYCLE, "A1"), "torch"), (("--help",), "numpy")])
def test_what_the_commands_own_process_never_imports(cli, args, absent):
    result = cli.process(*args, PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
    assert result.status == 0
    assert "station.cli.main" in imported
    assert absent not in imported
