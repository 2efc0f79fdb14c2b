import json
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from nptdms import ChannelObject, TdmsWriter
from scipy.io import savemat

from drivers.sim.rod import dimensions_mm, make_rod
from station.cli.main import main
from station.cycle.resonance.models import load_models, store_model
from station.recipe.loading import load_recipe
from station.resonance.surface import training_parts
from tests.resonance.sounds import RATE_HZ, ring


@pytest.fixture
def station(capsys, rod_copy):
    """The recordings are of simulated rods, so the rod's model is here as good as one taught on recordings."""
    loaded = load_recipe(rod_copy)
    store_model(loaded, rod_copy.parent, replace(load_models(loaded, rod_copy.parent)[1], simulated=False))

    def station(action, *words, recipe=rod_copy):
        status = main(["resonance", action, *(["--recipe", str(recipe)] if recipe else []), "--json", *map(str, words)])
        out, err = capsys.readouterr()
        return status, [json.loads(line) for line in out.splitlines()], err

    return station


def struck(serial, scale=1.0, modes=slice(None)):
    return ring(scale * make_rod(serial).hz[modes], volts=0.04, noise_v=2e-4, seconds=0.1)


def wav(folder, serial, **how):
    soundfile.write(path := folder / f"{serial}.wav", struck(serial, **how).response_v, int(RATE_HZ), "PCM_24")
    return path


def test_every_format_gives_the_same_dimensions(station, tmp_path):
    sound = struck("A1")
    force, response = sound.force_v, sound.response_v
    soundfile.write(tmp_path / "a.wav", np.column_stack([response, force]), int(RATE_HZ), "FLOAT")
    savemat(tmp_path / "b.mat", {"hammer": force, "mic": response, "fs": RATE_HZ})
    columns = np.column_stack([np.arange(len(force)) / RATE_HZ, response])
    np.savetxt(tmp_path / "c.csv", columns, "%.9f", ",", header="time,mic", comments="")
    with TdmsWriter(tmp_path / "d.tdms") as file:
        timing = {"wf_increment": 1 / RATE_HZ}
        file.write_segment([ChannelObject("g", "F", force, timing), ChannelObject("g", "p", response, timing)])
    status, records, _ = station("judge", *(tmp_path / name for name in ("a.wav", "b.mat", "c.csv", "d.tdms")))
    assert (status, [record["serial"] for record in records]) == (0, list("abcd"))
    found = np.array([[check["value"] for check in record["checks"][1:]] for record in records])
    assert np.ptp(found, axis=0).max() < 1e-3
    assert found[0] == pytest.approx(list(dimensions_mm("A1").values()), rel=0.006)


def test_exit_statuses(station, tmp_path):
    assert station("judge", wav(tmp_path, "A1"), wav(tmp_path, "A2-crack"))[0] == 1
    soundfile.write(tmp_path / "quiet.wav", np.zeros(9000), 96_000)
    soundfile.write(tmp_path / "two.wav", np.column_stack([struck(s).response_v for s in ("A1", "A2")]), 96_000)
    status, records, err = station("judge", *(tmp_path / f"{name}.wav" for name in ("quiet", "none", "two", "A1")))
    assert (status, [record["verdict"] for record in records]) == (2, ["error", "pass"])
    assert "silence" in err
    assert "channel of the response" in err
    assert station("judge", tmp_path / "two.wav", "--response", 2)[0] == 0


def test_a_folder_is_one_part_whose_strikes_complete_each_other(station, tmp_path):
    (folder := tmp_path / "P7").mkdir()
    wav(folder, "A1", modes=slice(0, 12)).rename(folder / "low.wav")
    status, (record,), _ = station("judge", folder)
    assert (status, record["verdict"]) == (1, "inconclusive")
    wav(folder, "A1", modes=slice(8, 18))
    status, (record,), _ = station("judge", folder)
    assert (status, record["serial"], record["resonance"]["strikes"]) == (0, "P7", 2)


def test_a_stated_temperature_is_corrected_for(station, tmp_path):
    _, (record,), _ = station("judge", wav(tmp_path, "A1", scale=0.99), "--temperature", 60)
    assert record["verdict"] == "pass"
    assert record["resonance"]["modes"][0]["hz"] == pytest.approx(make_rod("A1").hz[0], rel=1e-5)


def test_a_table_in_ascending_order_trains_and_recordings_teach(station, rod, tmp_path):
    mm, log_hz = (each[:200] for each in training_parts(rod.trained.surface))
    rows = np.hstack([mm, np.zeros((200, 6)), np.sort(np.exp(log_hz), axis=1)])
    header = ";".join([*(f"{name.title()} [mm]" for name in rod.spec.names), *(f"Mode {i} (Hz)" for i in range(1, 25))])
    np.savetxt(tmp_path / "solved.csv", rows, "%.8g", ";", header=header, comments="")
    status, (report,), _ = station("train", "--table", tmp_path / "solved.csv", "--export", tmp_path / "parts.csv")
    assert status == 0
    assert report["modes_hz"] == pytest.approx(np.exp(rod.trained.surface.level), rel=3e-4)
    assert max(report["error_percent"]) < 0.03
    assert np.loadtxt(tmp_path / "parts.csv", delimiter=",", skiprows=1).shape == (5000, 26)

    good, serials = wav(tmp_path, "A1", scale=0.98), ["R1", "R2", "R3", "R4", "R5"]
    assert "Teach it again" in station("judge", good)[2]
    titles = [f"{name.replace('_', ' ').title()} (mm)" for name in rod.spec.names]
    lines = [["Serial", *titles], *([serial, *dimensions_mm(serial).values()] for serial in serials)]
    (tmp_path / "known.csv").write_text("\n".join(",".join(map(str, line)) for line in lines))
    references = [wav(tmp_path, serial, scale=0.98) for serial in serials]
    assert station("teach", *references)[0] == 2
    assert station("teach", "--known", tmp_path / "known.csv", *references, "--temperature", 20)[0] == 0
    assert station("judge", good, "--temperature", 20)[0] == 0


def test_good_recordings_alone_teach(station, rod_copy, tmp_path):
    rod_copy.write_text('name = "bracket"\n[resonance]\n')
    assert station("teach", *(wav(tmp_path, f"G{i}") for i in range(12)))[0] == 0
    _, records, _ = station("judge", wav(tmp_path, "A1"), wav(tmp_path, "A2", scale=0.9))
    assert [record["verdict"] == "pass" for record in records] == [True, False]


def test_a_model_from_the_simulator_passes_no_recording(station, tmp_path):
    status, (record,), _ = station("judge", wav(tmp_path, "A1"), recipe="connecting-rod")
    assert (status, record["verdict"], len(record["checks"])) == (1, "inconclusive", 9)
    assert "taught on the simulator" in record["reason"]


def tones(path, hz, noise_v=2e-4, volts=0.1, **how):
    sound = ring(hz, volts=volts, noise_v=noise_v, seed=list(path.name.encode()), **how)
    soundfile.write(path := path.with_suffix(".wav"), sound.response_v, int(RATE_HZ), "PCM_16")
    return path


@pytest.mark.parametrize("neighbour", [[], [20_100.0]])  # beyond the band, so it is no taught mode
def test_a_mode_that_is_split_or_has_moved_far_never_passes(station, rod_copy, tmp_path, neighbour):
    rod_copy.write_text('name = "disc"\n[resonance]\nmax_hz = 20000.0\n')
    hz = [1234.0, 3310.0, 3342.0, 6480.0, 10_720.0, 19_890.0, *neighbour]
    _, (lesson,), _ = station("teach", *(tones(tmp_path / f"G{i}", hz) for i in range(5)))
    shift = lesson["resonance"]["modes"][3]["fails_from_percent"] / 100
    parts = {
        "good": hz,
        "split": [*hz, 6440.0],
        "moved": [1000.0, *hz[1:]],
        "less": [*hz[:3], hz[3] * (1 - 0.7 * shift), *hz[4:]],
        "more": [*hz[:3], hz[3] * (1 - 1.3 * shift), *hz[4:]],
    }
    _, records, _ = station("judge", *(tones(tmp_path / name, each) for name, each in parts.items()))
    assert [record["verdict"] == "pass" for record in records] == [True, False, False, True, False]
    assert "mode 4 is split" in records[1]["reason"]
    assert "mode 1 is missing" in records[2]["reason"]


@pytest.mark.parametrize(("noise_v", "error"), [(1e-4, 0.01), (0.03, 0.25), (0.06, 0.4)])
def test_inspecting_needs_no_recipe_and_hears_through_noise(station, tmp_path, noise_v, error):
    hz, damping = [810.0, 3310.0, 3342.0, 12_480.0], [2e-3, 4e-4, 5e-4, 1e-4]
    files = tones(tmp_path / "A", hz, noise_v, damping=damping), tones(tmp_path / "noise", hz, noise_v, 0.0)
    status, (report,), err = station("inspect", *files, recipe=None)
    assert (status, "noise.wav: no strike could be used" in err) == (2, True)
    assert [peak["hz"] for peak in report["peaks"]] == pytest.approx(hz, abs=0.5)
    assert [peak["damping"] for peak in report["peaks"]] == pytest.approx(damping, rel=error)


def test_a_dull_ring_a_fifth_of_the_modes_unheard_and_a_split_that_one_reference_had_never_pass(station, rod_copy):
    rod_copy.write_text('name = "disc"\n[resonance]\n')
    folder, hz = rod_copy.parent, [1234.0, 3310.0, 4342.0, 6480.0, 10_720.0, 13_890.0]
    references = [tones(folder / f"G{i}", hz + [6400.0] * (i == 0), seconds=0.1) for i in range(5)]
    assert station("teach", *references)[0] == 0
    parts = [
        tones(folder / "softer-supports", hz, damping=6e-4),
        tones(folder / "dull", hz, damping=[3e-4, 3e-4, 1.5e-3, 3e-4, 3e-4, 3e-4]),
        tones(folder / "five", hz[:5]),
        tones(folder / "four", hz[:4]),
        tones(folder / "split", [*hz, 6420.0]),
    ]
    _, records, _ = station("judge", *parts)
    assert [record["verdict"] == "pass" for record in records] == [True, False, True, False, False]
    assert "mode 3 dies away" in records[1]["reason"]


@pytest.mark.parametrize(
    "other", [np.zeros_like, lambda left: 0.7 * np.roll(left, 9), lambda left: ring([], seed=1).response_v]
)
def test_a_stereo_recording_with_loud_hum_needs_no_options(station, tmp_path, other):
    hz = [810.0, 3310.0, 12_480.0]
    left = ring(hz, volts=0.03, noise_v=2e-4, blows=((0.05, 1),)).response_v
    hum = 0.4 * np.sin(2 * np.pi * 50 * np.arange(len(left)) / RATE_HZ + 1)
    soundfile.write(tmp_path / "A.wav", np.column_stack([other(left), left + hum]), int(RATE_HZ), "PCM_16")
    _, (report,), _ = station("inspect", tmp_path / "A.wav", recipe=None)
    assert [peak["hz"] for peak in report["peaks"]] == pytest.approx(hz, abs=0.1)


def test_a_recording_that_is_too_long_is_refused(station, tmp_path, monkeypatch):
    monkeypatch.setattr("station.cycle.resonance.files.MAX_SAMPLES", 9600)
    files = tones(tmp_path / "A", 810.0, seconds=0.1), tones(tmp_path / "B", 810.0, seconds=0.11)
    status, reports, err = station("inspect", *files, recipe=None)
    assert (status, len(reports), "B.wav: it is longer than" in err) == (2, 1, True)


def test_the_rounded_crest_of_a_slow_tone_is_not_clipping(station, tmp_path):
    _, (report,), _ = station("inspect", tones(tmp_path / "A", 110.0, 0.0, 0.05, damping=0.005), recipe=None)
    assert [peak["hz"] for peak in report["peaks"]] == pytest.approx([110], abs=0.01)
