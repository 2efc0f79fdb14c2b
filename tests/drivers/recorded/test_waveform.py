import wave

import numpy as np
import pytest
from nptdms import ChannelObject, TdmsWriter
from scipy.io import savemat

from drivers.recorded import BadFile
from drivers.recorded.waveform import read_waveform

RATE_HZ = 50_000
COUNTS = np.random.default_rng(1).integers(-30_000, 30_000, (500, 2))
VOLTS = COUNTS / 2**15
TIMES_S = np.arange(500) / RATE_HZ


def wav(path):
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 2, RATE_HZ, 0, "NONE", ""))
        file.writeframes(COUNTS.astype("<i2").tobytes())


def tdms(path):
    with TdmsWriter(path) as file:
        timing = {"wf_increment": 1 / RATE_HZ}
        file.write_segment([ChannelObject("run", name, VOLTS[:, i].copy(), timing) for i, name in enumerate("ab")])


def text(header, separator=",", mark=".", scales=(1, 1, 1)):
    rows = np.column_stack([TIMES_S, VOLTS]) * scales
    body = "\r\n".join(separator.join(f"{value:.12g}".replace(".", mark) for value in row) for row in rows)
    return lambda path: path.write_text(header + body, encoding="utf-8-sig", newline="")


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.WAV", wav),
        ("a.tdms", tdms),
        ("a.mat", lambda path: savemat(path, {"Fs": RATE_HZ, "y": VOLTS})),
        ("a.mat", lambda path: savemat(path, {"run": {"t": TIMES_S, "a": VOLTS[:, 0], "b": VOLTS[:, 1]}, "who": "x"})),
        ("a.csv", text("time,a,b\n")),
        ("a.csv", text("time,a,b,remarks\n")),
        ("a.csv", text("")),
        ("a.csv", text("Temps (μs),a [uV],b\n", scales=(1e6, 1e6, 1))),
        ("a.csv", text("time_milliseconds,a,b\n", scales=(1e3, 1, 1))),
        ("a.txt", text("", " ")),
        ("a.csv", text("Scope export\nPoints;500\n\nTime;A;B\n(ms);(mV);(V)\n", ";", ",", (1e3, 1e3, 1))),
    ],
)
def test_every_format_gives_the_same_samples(tmp_path, name, write):
    write(tmp_path / name)
    waveform = read_waveform(tmp_path / name)
    assert waveform.rate_hz == pytest.approx(RATE_HZ)
    assert np.column_stack([waveform.channel("1"), waveform.channel("2")]) == pytest.approx(VOLTS, abs=1e-9)
    assert len(waveform.channels) == 2


@pytest.mark.parametrize("mark", ".,")
def test_a_lone_column_needs_the_rate(tmp_path, mark):
    (path := tmp_path / "a.csv").write_text("volts\n" + "\n".join(map(str, VOLTS[:, 0])).replace(".", mark))
    with pytest.raises(BadFile, match="give the rate"):
        read_waveform(path)
    assert read_waveform(path, RATE_HZ).channel("Volts") == pytest.approx(VOLTS[:, 0])


@pytest.mark.parametrize(
    ("name", "write"), [("a.wav", wav), ("a.tdms", tdms), ("a.mat", lambda p: savemat(p, {"y": VOLTS}))]
)
def test_a_truncated_file_is_refused(tmp_path, name, write):
    write(path := tmp_path / name)
    path.write_bytes(path.read_bytes()[:-400])
    with pytest.raises(BadFile, match=r"truncated|not a whole"):
        read_waveform(path, RATE_HZ)


def test_a_rate_that_contradicts_the_file_is_refused(tmp_path):
    wav(tmp_path / "a.wav")
    with pytest.raises(BadFile, match="own rate is 50000 Hz, not 48000"):
        read_waveform(tmp_path / "a.wav", 48_000)


@pytest.mark.parametrize(
    ("title", "cause"), [("time [min]", "none of s, ms"), ("t [\ufffds]", "save the file as UTF-8")]
)
def test_time_in_an_unknown_unit_is_not_taken_for_seconds(tmp_path, title, cause):
    text(f"{title},a,b\n")(tmp_path / "a.csv")
    with pytest.raises(BadFile, match=cause):
        read_waveform(tmp_path / "a.csv")


def test_a_struct_that_unpacks_too_far_is_refused(tmp_path, monkeypatch):
    savemat(tmp_path / "a.mat", {"fs": RATE_HZ, "run": {"y": np.zeros(10**5)}}, do_compression=True)
    assert len(read_waveform(tmp_path / "a.mat").channel("y")) == 10**5
    monkeypatch.setattr("drivers.recorded.waveform.MAX_BYTES", 10**5)
    with pytest.raises(BadFile, match="unpacks to over"):
        read_waveform(tmp_path / "a.mat")


def test_missing_rows_and_nan_are_refused(tmp_path):
    np.savetxt(tmp_path / "a.csv", np.delete(np.column_stack([TIMES_S, VOLTS]), [200, 201, 202], axis=0))
    with pytest.raises(BadFile, match="not evenly spaced"):
        read_waveform(tmp_path / "a.csv")
    savemat(tmp_path / "a.mat", {"fs": RATE_HZ, "y": np.where(TIMES_S > 0.005, np.nan, 0)})
    with pytest.raises(BadFile, match="NaN"):
        read_waveform(tmp_path / "a.mat")
