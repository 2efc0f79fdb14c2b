"""Users' files for the resonance step: recordings of strikes, and tables of solved parts."""

import re
from pathlib import Path

import numpy as np

from drivers.arrays import Floats
from drivers.interfaces import Ring
from drivers.recorded import BadFile
from drivers.recorded.sheet import Sheet, read_sheet
from station.cycle.recordings import Channels, Signals, read_signals
from station.errors import BadInput
from station.recipe.resonance import MAX_STRIKES, ResonanceSpec
from station.resonance.strikes import looks_like_force, louder_of_pair, split
from station.resonance.surface import MAX_MODES, Trained, trained
from station.resonance.table import surface_from_table

SUFFIXES = (".wav", ".flac", ".tdms", ".csv", ".mat")
MAX_ROWS = 100_000
MAX_SAMPLES = 30 * 10**6  # of a channel; finding the blows takes about 50 bytes for each
_MODE = re.compile(r"(?:f|freq(?:uency)?|mode)[\W_]*(\d+)[\W_]*(hz|khz)?\W*", re.IGNORECASE)


def read_strikes(path: Path, channels: Channels, ring_s: float) -> list[Ring]:
    """From a file, or from all the recordings in a folder."""
    files = sorted(each for each in path.iterdir() if each.suffix.lower() in SUFFIXES) if path.is_dir() else [path]
    if not files:
        raise BadInput(f"{path} holds no recording ({', '.join(SUFFIXES)})")
    rings: list[Ring] = []
    for file in files:
        rings += read_signals(file, channels, lambda signals: _strikes(signals, ring_s))
        if len(rings) > MAX_STRIKES:
            raise BadInput(f"{path} holds over {MAX_STRIKES} strikes; is it more than one part?")
    return rings


def _strikes(signals: Signals, ring_s: float) -> list[Ring]:
    waveform, response, force, free = signals.waveform, signals.signal, signals.excitation, signals.unnamed
    if max(map(len, waveform.channels.values())) > MAX_SAMPLES:
        raise BadFile(f"it is longer than {MAX_SAMPLES // 10**6} million samples; keep only the strikes")
    pulses = [samples for samples in free if looks_like_force(samples)]
    if force is None and len(pulses) == 1 and len(free) > (response is None):
        force, free = pulses[0], [samples for samples in free if samples is not pulses[0]]
    if response is None and len(free) in (1, 2):
        response = louder_of_pair(*free) if len(free) == 2 else free[0]
    if response is None:
        raise BadFile(f"name the channel of the response with --response: one of {', '.join(waveform.channels):.300}")
    return [
        Ring(waveform.rate_hz, None if force is None else force[strike], response[strike], waveform.limit or np.inf)
        for strike in split(response, force, waveform.rate_hz, ring_s)
    ]


def train_from_table(spec: ResonanceSpec, path: Path) -> Trained:
    """A row for each solved part: a column for each dimension in mm, and columns f1, f2 … in Hz."""
    dimensions = spec.require_dimensions()
    try:
        sheet = read_sheet(path)
        if len(sheet.lines) > MAX_ROWS:
            raise BadFile(f"{path} has {len(sheet.lines)} rows; the most is {MAX_ROWS}")
        mm, hz = np.column_stack([sheet.numbers(name) for name in spec.names]), _frequencies(sheet, spec)
    except BadFile as error:
        raise BadInput(str(error)) from error
    if len(bad := np.flatnonzero(~(np.isfinite(both := np.hstack([mm, hz])) & (both > 0)).all(axis=1))):
        raise BadInput(f"{path}: line {sheet.lines[bad[0]]}: dimensions and frequencies must be numbers above zero")
    low, high = mm.min(axis=0), mm.max(axis=0)
    for each, least, most in zip(dimensions, low, high, strict=True):
        if not (most / 3 < least <= each.min_mm and each.max_mm <= most):
            raise BadInput(
                f"{path}: {each.name} runs from {least:g} to {most:g}, but should cover about 1.5 times "
                f"its tolerance of {each.min_mm:g} to {each.max_mm:g} mm"
            )
    surface = surface_from_table(mm, hz, (low + high) / 2, (high - low) / 2)
    return trained(spec.names, surface, len(mm), (spec.min_hz, spec.max_hz))


def _frequencies(sheet: Sheet, spec: ResonanceSpec) -> Floats:
    dimensions = [sheet.find(name) for name in spec.names]
    titles = [found for title in sheet.columns if title not in dimensions and (found := _MODE.fullmatch(title))]
    if len({int(title[1]) for title in titles}) < len(titles):
        raise BadFile(f"{sheet.source}: two columns hold the same mode; keep one")
    columns = [sheet.numbers(title[0]) * (1000 if (title[2] or "").lower() == "khz" else 1) for title in titles]
    # A solver lists a free body's six rigid modes too, at about 0 Hz.
    columns = [hz for hz in columns if not np.median(hz) < spec.min_hz / 2]
    if not 0 < len(columns) <= 2 * MAX_MODES:
        raise BadFile(
            f"{sheet.source}: {len(columns)} columns are named f1, f2 … and hold frequencies in Hz above "
            f"resonance.min_hz; there must be from 1 to {2 * MAX_MODES}"
        )
    return np.column_stack(columns)
