from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from station.measure.bench import BenchProbe
from station.recipe import load_recipe

TEACH = ("teach", "--recipe", "small.toml")
REPLAY = ("replay", "--recipe", "small.toml", "--json")


@pytest.fixture
def levels_db(cli):
    return {f"good{seed}.csv": cli.scan(f"good{seed}.csv", seed=seed) for seed in range(1, 7)}


def test_later_runs_use_the_model_until_it_no_longer_fits_and_no_limit_changes(cli, levels_db):
    before = Path("small.toml").read_text()
    result = cli(*TEACH, *levels_db)
    assert result.status == 0
    assert "No limit was changed" in result.out
    assert "would pass loud parts" in result.out
    assert Path("small.toml").read_text() == before

    cli.scan("new.csv", seed=99)
    assert cli(*REPLAY, "new.csv").lines[0]["erp"]["taught"]
    assert not cli(*REPLAY, "new.csv", "--untaught").lines[0]["erp"]["taught"]

    cli.scan("finer.csv", lines_hz=range(200, 250, 5))
    result = cli(*REPLAY, "finer.csv")
    assert not result.lines[0]["erp"]["taught"]
    assert "taught model is not used" in result.err
    assert "taught model is not used" in cli("export").lines[-1]["notes"][0]
    assert "taught model is not used" in cli("export", "--format", "csv").out


def test_a_limit_on_unusualness_without_a_model_passes_no_part_unless_it_is_waived(cli):
    cli.scan("a.csv")
    cli.recipe("[erp]", "[erp]\nmax_unusualness = 5.0")
    (held,), (waived,) = cli(*REPLAY, "a.csv").lines, cli(*REPLAY, "a.csv", "--untaught").lines
    assert (held["verdict"], waived["verdict"]) == ("inconclusive", "pass")
    assert "unusualness was not measured" in held["reason"]
    assert "needs a taught model" in held["notes"][0]
    assert "waives" in waived["notes"][0]


def test_scans_with_one_stem_are_told_apart_by_their_paths(cli):
    paths = [str(Path(folder, "scan.csv")) for folder in "abc"]
    for seed, path in enumerate(paths):
        Path(path).parent.mkdir()
        cli.scan(path, seed=seed)
    assert [each["serial"] for each in cli(*TEACH, *paths, "--json").lines[0]["references"]] == paths


def test_accepted_limits_reach_the_recipe_and_fail_a_loud_part(cli, levels_db):
    (report,) = cli(*TEACH, *levels_db, "--accept-limits", "--json").lines
    (band,) = report["bands"]
    assert band["mean_db"] == pytest.approx(np.mean(list(levels_db.values())), abs=0.2)
    assert band["limit_db"] == 150
    loaded = load_recipe("small.toml")
    assert loaded.recipe.erp.limits[0].limit_db == pytest.approx(band["proposed_limit_db"], abs=0.01)
    assert "a comment that must survive" in loaded.text
    cli.scan("loud.csv", gain=3)
    assert cli(*REPLAY, "loud.csv").lines[0]["verdict"] == "fail"


def test_live_teaching_records_no_pass_and_refuses_a_part_that_rattles(cli):
    serials = ["G1", "G2", "B-rattle", "G3", "G4"]
    result = cli(*TEACH, "--serial", *serials, "--points", "60", "--json")
    (report,) = result.lines
    assert [each["serial"] for each in report["references"]] == ["G1", "G2", "G3", "G4"]
    assert "rattle" in report["refused"]["B-rattle"]
    assert report["simulated"]
    records = cli("export").lines
    assert [(each["serial"], each["verdict"]) for each in records] == [(s, "inconclusive") for s in serials]
    assert cli("cycle", "--recipe", "small.toml", "--serial", "A1", "--json").lines[0]["erp"]["taught"]


@pytest.mark.parametrize(("rattling", "refused"), [({5}, 0), ({5, 9}, 3)])
def test_a_rattle_at_a_single_point_does_not_refuse_a_reference(cli, monkeypatch, rattling, refused):
    measure, counts = BenchProbe.point, Counter()

    async def point(probe, node):
        sample = await measure(probe, node)
        counts[probe] += 1
        return replace(sample, rattle=sample.noise_var if counts[probe] in rattling else None)

    monkeypatch.setattr(BenchProbe, "point", point)
    result = cli(*TEACH, "--parts", "3", "--points", "32")
    assert (result.status, result.err.count("it rattles at 2 points")) == (2 if refused else 0, refused)


def test_resume_measures_only_the_parts_that_the_records_lack_under_this_excitation(cli):
    def measured(*serials):
        before = len(cli("export").lines)
        assert cli(*TEACH, "--points", "32", "--resume", "--serial", *serials).status == 0
        return [each["serial"] for each in cli("export").lines[before:]]

    assert measured("G1", "G2") == ["G1", "G2"]
    cli.recipe("150.0", "140.0")
    assert measured("G1", "G2", "G3") == ["G3"]
    cli.recipe("[erp]", "[excitation]\nreference_amplitude = 2.0\n[erp]")
    assert measured("G1", "G2") == ["G1", "G2"]


def test_a_fault_on_the_bench_teaches_nothing(cli):
    cli.config('faults = ["part-missing"]')
    result = cli(*TEACH, "--parts", "3")
    assert result.status == 3
    assert "missing" in result.err
    assert not list(Path().rglob("*.npz"))


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (TEACH, "either scan files"),
        ((*TEACH, "good1.csv", "--parts", "3"), "either scan files"),
        ((*TEACH, "good1.csv", "--points", "3"), "used whole"),
        ((*TEACH, "good1.csv", "good2.csv", "absent.csv"), "absent.csv"),
        ((*TEACH, "--serial", "A", "B", "A"), "twice"),
        ((*TEACH, "--parts", "3", "--points", "5000"), "reachable"),
        ((*TEACH, "--parts", "51"), "2 to 50 good parts"),
        ((*TEACH, "--serial", "A"), "2 to 50 good parts"),
        ((*TEACH, "--parts", "3", "--points", "31"), "at least 32 points"),
        ((*TEACH, "good1.csv", "good2.csv", "./good1.csv"), "twice"),
        ((*TEACH, "--parts", "3", "--modes", "absent.unv"), "absent.unv"),
        (("teach", "--recipe", "steel-plate", "--parts", "3", "--accept-limits"), "bundled"),
    ],
)
def test_bad_input_is_refused_before_any_part_is_measured(cli, levels_db, args, cause):
    result = cli(*args)
    assert result.status == 2
    assert cause in result.err
    assert cli("export").lines == []
