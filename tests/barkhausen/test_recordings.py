"""Recordings that owe nothing to the simulator: white noise under Gaussian windows."""

import numpy as np
import pytest
import soundfile

from station.barkhausen.features import balanced
from station.barkhausen.rhythm import bursts_hz
from tests.barkhausen.conftest import HARDNESS, RECIPE
from tests.barkhausen.sounds import RATE_HZ, bursts

AUDIO = RECIPE + "high_hz = 40000.0\n"


def wav(serial, columns=(0, 1), hum_v=0.0, **how):
    samples = bursts(list(serial.encode()), **how)
    samples[:, 0] += hum_v * np.sin(2 * np.pi * 150 * np.arange(len(samples)) / RATE_HZ)
    soundfile.write(f"{serial}.wav", samples[:, columns], RATE_HZ, "PCM_16")
    return f"{serial}.wav"


def verdicts(station, *files):
    return [record["verdict"] for record in station("judge", "--json", *files)[1]]


@pytest.mark.parametrize("columns", [[0], [0, 0], [1, 0]])
@pytest.mark.parametrize(
    "how",
    [{"falling": 0.5}, {"falling": 0.2}, {"quiet_s": (0.137, 0.05)}, {"peaks": ((0.3, 0.06, 1), (0.7, 0.06, 0.7))}],
)
def test_a_part_that_is_louder_by_two_decibels_fails(station, tmp_path, columns, how):
    (tmp_path / "shaft.toml").write_text(AUDIO)
    assert station("teach", *(wav(f"M{i}", columns, **how) for i in range(3)))[0] == 0
    assert verdicts(station, wav("A", columns, **how), wav("B", columns, volts=0.126, **how)) == ["pass", "fail"]


def test_balancing_keeps_the_mean_and_the_true_scatter():
    blocks = np.random.default_rng(0).standard_normal((3000, 4, 1)) + np.array([[5], [-1], [5], [-1]])
    found = np.array([balanced(block) for block in blocks])
    assert found.mean(axis=1) == pytest.approx(blocks.mean(axis=1))
    assert found.var(axis=1, ddof=1).mean() == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("hz", [3.0, 16.0, 125.0])
@pytest.mark.parametrize(
    "how",
    [
        {},
        {"falling": 0.3},
        {"peaks": ((0.5, 0.02, 1),)},
        {"peaks": ((0.5, 0.3, 1),)},
        {"peaks": ((0.35, 0.06, 1), (0.65, 0.06, 1))},
    ],
)
def test_the_frequency_is_found_from_the_bursts(hz, how):
    assert bursts_hz(bursts(0, hz, 6 / hz, **how)[:, 0], RATE_HZ) == pytest.approx(hz, rel=0.03)


@pytest.mark.parametrize("columns", [[0], [0, 1]])
def test_a_refusal_names_every_setting_that_differs(station, columns):
    status, _, err = station("teach", wav("M", columns, hz=10.0, seconds=1.0))
    assert status == 2
    assert "frequency_hz = 10" in err
    assert "high_hz = 43600" in err


@pytest.mark.parametrize("columns", [[0], [0, 1]])
def test_inspecting_needs_no_recipe(station, columns):
    files = wav("A", columns, hz=21.0, quiet_s=(0.1, 0)), "none.wav", wav("dead", columns, volts=0.0)
    status, (report,), err = station("inspect", "--json", *files)
    features = {each["name"]: each["mean"] for each in report["features"]}
    assert (status, len(err.splitlines()), len(features)) == (2, 2, 8 + len(columns))
    assert report["frequency_hz"] == pytest.approx(21, rel=0.01)
    in_band = (43_600 - 5000) / (RATE_HZ / 2)
    assert features["rms_db"] == pytest.approx(10 * np.log10(0.1**2 * 0.1 * np.sqrt(np.pi) * in_band), abs=0.2)
    assert "rms_db" in station("inspect", "A.wav", "--band", "3000", "20000")[1]
    assert "--band" in station("inspect", "A.wav", "--band", "9000", "8000")[2]


def specimen(hardness, serial=None, gain=1.0, hum_v=0.0, flux_v=0.05):
    """A harder one is quieter. A gap under the probe weakens the noise and the yoke's flux alike."""
    volts = 0.1 * np.exp((620 - hardness) / 300)
    return wav(serial or f"S{hardness}", volts=gain * volts, flux_v=gain * flux_v, hum_v=hum_v)


@pytest.fixture
def labelled(station, tmp_path):
    (tmp_path / "shaft.toml").write_text(AUDIO + HARDNESS)
    values = range(520, 750, 20)
    (tmp_path / "lab.csv").write_text("serial,hardness\n" + "".join(f"S{hv},{hv}\n" for hv in values))
    return lambda **how: station("teach", "--known", "lab.csv", *(specimen(hv, **how) for hv in values))


def test_a_small_lift_off_does_not_pass_a_soft_part_and_hum_is_no_lift_off(station, labelled):
    assert "found by the yoke's flux" in labelled()[1]
    parts = specimen(600, "soft"), specimen(600, "lifted", gain=0.8), specimen(690, "hum", hum_v=0.15)
    assert verdicts(station, *parts) == ["fail", "error", "pass"]


@pytest.mark.parametrize(("flux_v", "gain"), [(0.05, 0.94), (0.0, 0.9)])
def test_a_gap_too_small_to_be_an_error_is_allowed_for(station, labelled, flux_v, gain):
    labelled(flux_v=flux_v)
    parts = specimen(618, "lifted", gain, flux_v=flux_v), specimen(700, "good", gain, flux_v=flux_v)
    _, (lifted, good), _ = station("judge", "--json", *parts)
    (check,) = lifted["checks"]
    assert check["ci95"][0] < 618 < 630 < check["value"]
    assert (lifted["verdict"], good["verdict"]) == ("inconclusive", "pass")


def test_a_probe_that_cannot_lift_needs_no_allowance(station, labelled, tmp_path):
    labelled(flux_v=0.0)
    assert verdicts(station, part := specimen(650, flux_v=0.0)) == ["inconclusive"]
    (tmp_path / "shaft.toml").write_text(AUDIO + "unseen_gap_db = 0.0\n" + HARDNESS)
    assert verdicts(station, part) == ["pass"]


@pytest.mark.parametrize(
    ("title", "scale", "message"),
    [
        ("Surface hardness (HV)", 1, ""),
        ("Surface hardness HV", 1, ""),
        ("Hardness", 1, "only values for hardness"),
        ("Surface hardness (HRC)", 0.1, "another unit"),
    ],
)
def test_the_titles_of_a_laboratorys_table(station, tmp_path, title, scale, message):
    (tmp_path / "shaft.toml").write_text(AUDIO + HARDNESS.replace('"hardness"', '"surface_hardness"'))
    values = range(520, 750, 30)
    (tmp_path / "lab.csv").write_text(f"Serial,{title}\n" + "".join(f"S{hv},{scale * hv}\n" for hv in values))
    status, _, err = station("teach", "--known", "lab.csv", *(wav(f"S{hv}", seconds=0.15) for hv in values))
    assert (status, message in err) == (2 if message else 0, True)


def test_an_empty_second_channel_is_left_out(station):
    soundfile.write("A.wav", bursts(0) * [1, 0], RATE_HZ, "PCM_16")
    assert station("inspect", "--json", "A.wav")[1][0]["split_by"] == "envelope"


def test_a_limit_that_no_specimen_lies_beyond_is_refused(station, labelled, tmp_path):
    assert labelled()[0] == 0
    (tmp_path / "shaft.toml").write_text(AUDIO + HARDNESS + "upper = 800.0\n")
    for status, _, err in (station("judge", specimen(690)), labelled()):
        assert status == 2
        assert "one beyond each limit" in err
