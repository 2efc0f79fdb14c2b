"""Sampled channels from a WAV, TDMS, MAT, CSV or Excel file."""

import io
import re
import struct
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import compress, islice
from pathlib import Path

import numpy as np

from drivers.arrays import Floats
from drivers.recorded.cells import parse_numbers
from drivers.recorded.contents import contents
from drivers.recorded.layout import find_table, require_one_mark, without_unit
from drivers.recorded.scan import BadFile
from drivers.recorded.units import plain

MAX_BYTES = 10**9
MAX_SAMPLES = 200 * 10**6  # over all channels
MIN_SAMPLES = 100
_CHUNK_ROWS = 2000
_MAT_COMPRESSED = 15

_TIME = re.compile(r"(?:t|time|zeit|seconds?|timestamp)(?:[\s_/\[(]+(?:in )?(?:[mµμun]?s|[mµμun]?sec)[\])]?)?", re.I)
_UNIT = re.compile(r"[\[(](.*)[\])]$|[\s_/](\S?[sv]|\S*sec\w*|min)$", re.I)
_SECONDS = {"": 1.0, "s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_VOLTS = {"mv": 1e-3, "uv": 1e-6, "kv": 1e3}
_RATE = re.compile(r"fs|sr|(?:sampl(?:e|ing)_?)?(?:rate|freq(?:uency)?)(?:_?hz)?", re.I)


@dataclass(frozen=True, eq=False)
class Waveform:
    rate_hz: float
    channels: dict[str, Floats]  # in the file's order, all of one length; named "1", "2" … where it has no names
    limit: float | None = None  # the samples clip at ± this, if the file says so

    def channel(self, name: str) -> Floats:
        """By name in any case, or by place from 1."""
        named = {str(place): samples for place, samples in enumerate(self.channels.values(), start=1)}
        for spelt in (without_unit, str):
            named |= {spelt(title).casefold(): samples for title, samples in self.channels.items()}
        if name.casefold() not in named:
            raise BadFile(f"no channel {name!r}; there are {', '.join(self.channels):.300}")
        return named[name.casefold()]


def read_waveform(path: str | Path, rate_hz: float | None = None) -> Waveform:
    """`rate_hz` is for a file that states no rate and has no time column."""
    with contents(path, MAX_BYTES) as data:
        suffix = Path(path).suffix.lower()
        try:
            found = _READERS.get(suffix, _csv)(data)
        except (BadFile, MemoryError):
            raise
        except Exception as error:  # the libraries pass on whatever their parsers raise
            raise BadFile(f"not a whole {suffix[1:].upper()} file ({error})") from error
        _require_sound(found)
        found = _without_time(found)
        if not found.channels:
            raise BadFile("there is a time column, but no signal")
        if found.rate_hz and rate_hz and not np.isclose(found.rate_hz, rate_hz, rtol=1e-3):
            raise BadFile(f"the file's own rate is {found.rate_hz:g} Hz, not {rate_hz:g}")
        if not 0 < (rate_hz := found.rate_hz or rate_hz or 0.0) < np.inf:
            raise BadFile("the file states no sample rate and has no time column; give the rate")
        return replace(found, rate_hz=rate_hz)


def _wav(data: bytes) -> Waveform:
    import soundfile

    with soundfile.SoundFile(io.BytesIO(data)) as file:
        if re.search(r"data : \d+ \(should be \d+\)", file.extra_info):
            raise BadFile("the file is shorter than its header says; is it truncated?")
        _require_size(file.frames * file.channels)
        channels = {str(i + 1): np.ascontiguousarray(each) for i, each in enumerate(file.read(always_2d=True).T)}
        if len(channels["1"]) < file.frames:
            raise BadFile("the file has fewer samples than its header says; is it truncated?")
        return Waveform(float(file.samplerate), channels, 1.0 if file.subtype.startswith("PCM") else None)


def _tdms(data: bytes) -> Waveform:
    from nptdms import TdmsFile

    file = TdmsFile.open(io.BytesIO(data))
    if file.file_status.incomplete_final_segment:
        raise BadFile("its last segment is incomplete; is it truncated?")
    found = [each for group in file.groups() for each in group.channels() if len(each) and each.dtype.kind in "fiu"]
    _require_size(sum(map(len, found)))
    steps_s = {each.properties["wf_increment"] for each in found if "wf_increment" in each.properties}
    if len(steps_s) > 1:
        raise BadFile("the channels have different sample rates")
    distinct = len({each.name for each in found}) == len(found)
    channels = {c.name if distinct else f"{c.group_name}/{c.name}": np.asarray(c[:], np.float64) for c in found}
    # LabVIEW writes an increment of 1 for a channel that has no timing.
    return Waveform(1 / step_s if (step_s := min(steps_s, default=1)) != 1 else 0.0, channels)


def _mat(data: bytes) -> Waveform:
    from scipy.io import loadmat, whosmat

    if data.startswith(b"MATLAB 7.3"):
        raise BadFile("MAT version 7.3 is not read; save it with -v7")
    if _unpacked_bytes(data) > MAX_BYTES:
        raise BadFile(f"the file unpacks to over {MAX_BYTES // 10**9} GB; export less")
    _require_size(sum(int(np.prod(shape)) for _, shape, _ in whosmat(io.BytesIO(data))))
    rate_hz, channels = 0.0, {}
    variables = list(loadmat(io.BytesIO(data), simplify_cells=True).items())
    for name, value in variables:
        if isinstance(value, dict):  # a struct
            variables += value.items()
        elif (array := np.asarray(value)).dtype.kind not in "fiu":
            continue
        elif array.ndim == 0 and _RATE.fullmatch(name):
            rate_hz = float(array)
        elif array.ndim == 1 and len(array) >= MIN_SAMPLES:
            channels[name] = array.astype(np.float64)
        elif array.ndim == 2 and max(array.shape) >= MIN_SAMPLES:
            rows = array if array.shape[0] < array.shape[1] else array.T
            channels |= {f"{name}{i + 1}": row.astype(np.float64) for i, row in enumerate(rows)}
    return Waveform(rate_hz, channels)


def _unpacked_bytes(mat: bytes) -> int:
    """Each compressed variable begins with its size. `whosmat` does not tell that of a struct."""
    tag = struct.Struct({b"IM": "<II", b"MI": ">II"}.get(mat[126:128], ""))  # version 4 has neither, nor compression
    total, at = 0, 128
    while tag.size and at + tag.size <= len(mat):
        kind, size = tag.unpack_from(mat, at)
        at += tag.size
        if kind == _MAT_COMPRESSED:
            total += tag.unpack(zlib.decompressobj().decompress(mat[at : at + min(size, 4096)], tag.size))[1]
        at += size
    return total


def _csv(data: bytes) -> Waveform:
    table = find_table(data)
    if garbled := [title for title in table.titles if _unit(title) in ("\ufffds", "\ufffdv")]:
        raise BadFile(f"the unit of column {garbled[0]!r} is not UTF-8 text; save the file as UTF-8")
    if len(set(table.titles)) < len(table.titles):
        raise BadFile("two columns have the same name")
    chunks: dict[str, list[Floats]] = {title: [] for title in compress(table.titles, table.numeric)}
    while chunk := list(islice(table.rows, _CHUNK_ROWS)):
        lines, rows = zip(*chunk, strict=True)
        for title, cells in compress(zip(table.titles, zip(*rows, strict=True), strict=True), table.numeric):
            require_one_mark(cells, lines, title, table.foreign_mark)
            chunks[title].append(parse_numbers(cells, lines, title) * _VOLTS.get(_unit(title), 1))
    return Waveform(0.0, {title: np.concatenate(parts) for title, parts in chunks.items()})


_READERS: dict[str, Callable[[bytes], Waveform]] = {".wav": _wav, ".flac": _wav, ".tdms": _tdms, ".mat": _mat}


def _unit(title: str) -> str:
    """In its plain spelling; empty if the title names none."""
    found = _UNIT.search(title)
    unit = plain(found[1] or found[2] or "").replace("/", "") if found else ""
    return re.sub(r"onds?$", "", unit).replace("milli", "m").replace("micro", "u").replace("nano", "n")


def _require_size(samples: int) -> None:
    if samples > MAX_SAMPLES:
        raise BadFile(f"the file holds {samples} samples; the most is {MAX_SAMPLES}")


def _require_sound(waveform: Waveform) -> None:
    lengths = {name: len(samples) for name, samples in waveform.channels.items()}
    if min(lengths.values(), default=0) < MIN_SAMPLES:
        raise BadFile(f"no signal of at least {MIN_SAMPLES} samples")
    if len(set(lengths.values())) > 1:
        raise BadFile(f"the channels differ in length: {lengths!s:.300}")
    for name, samples in waveform.channels.items():
        if not np.isfinite(samples).all():
            raise BadFile(f"channel {name!r} holds NaN or infinity")


def _without_time(waveform: Waveform) -> Waveform:
    """A channel that is named as time, or a first one that only ever rises, gives the rate."""
    names = list(waveform.channels)
    name = next((name for name in names if _TIME.fullmatch(name)), names[0])
    times, named = waveform.channels[name], _TIME.fullmatch(name)
    if not named and not (times[-1] > times[0] and (np.diff(times) >= 0).all()):
        return waveform
    step = (times[-1] - times[0]) / (len(times) - 1)
    if not step > 0 or np.abs(times - np.linspace(times[0], times[-1], len(times))).max() > 0.75 * step:
        raise BadFile(f"the times in {name!r} are not evenly spaced: rows are missing, or have too few digits")
    if step != 1 and _unit(name) not in _SECONDS:
        raise BadFile(f"column {name!r} only ever rises, as time does, but its unit is none of s, ms, µs and ns")
    step *= _SECONDS.get(_unit(name), 1.0)
    others = {title: samples for title, samples in waveform.channels.items() if title != name}
    if name == "1":  # without names, the signals count from 1
        others = {str(place): samples for place, samples in enumerate(others.values(), start=1)}
    counts_rows = step == 1
    return replace(waveform, channels=others, rate_hz=waveform.rate_hz or (0.0 if counts_rows else float(1 / step)))
