"""Users' recordings for the Barkhausen step."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from drivers.arrays import Floats
from drivers.recorded import BadFile
from station.barkhausen.packets import FREQUENCY_TOLERANCE, MIN_OVERSAMPLING
from station.barkhausen.rhythm import bursts_hz, excitation_hz, magnetised
from station.cycle.barkhausen.step import MIN_PACKETS, Pool
from station.cycle.recordings import Channels, Signals, read_signals
from station.errors import BadInput, NotTested
from station.recipe.barkhausen import BarkhausenSpec


@dataclass(frozen=True, eq=False)
class Recording:
    rate_hz: float
    pickup_v: Floats
    field_v: Floats | None

    @property
    def top_hz(self) -> float:
        """Of the widest band that the rate allows."""
        return self.rate_hz / MIN_OVERSAMPLING // 100 * 100

    def frequency_hz(self) -> float | None:
        """Of the magnetising field, as far as the signals tell."""
        if self.field_v is None:
            return bursts_hz(self.pickup_v, self.rate_hz)
        return excitation_hz(self.field_v, self.rate_hz)

    def pool(self, spec: BarkhausenSpec) -> Pool:
        """The first packets after the magnetiser came on, as many as the recipe takes at most."""
        on = magnetised(self.pickup_v, self.rate_hz, spec.frequency_hz)
        needed = round(1.1 * (spec.max_packets + 2) * self.rate_hz / (2 * spec.frequency_hz))
        pool = Pool(spec)
        pool.add(self.pickup_v[on][:needed], None if self.field_v is None else self.field_v[on][:needed], self.rate_hz)
        return pool


def read_recording(path: Path, channels: Channels) -> Recording:
    return read_signals(path, channels, _recording)


def read_pool(path: Path, spec: BarkhausenSpec, channels: Channels) -> Pool:
    recording = read_recording(path, channels)
    try:
        pool = recording.pool(spec)
    except (BadInput, NotTested) as error:
        raise BadInput(f"{path}: {'; '.join(_other_settings(recording, spec)) or error}") from error
    if len(pool) < MIN_PACKETS:
        raise BadInput(
            f"{path} holds {len(pool)} packets in whole periods; the least is {MIN_PACKETS}: "
            f"record {(MIN_PACKETS + 2) / (2 * spec.frequency_hz):.2g} s or more"
        )
    return pool


def _other_settings(recording: Recording, spec: BarkhausenSpec) -> list[str]:
    """Where the recording was not made as the recipe says, all at once."""
    found = []
    if (hz := recording.frequency_hz()) and abs(hz / spec.frequency_hz - 1) > FREQUENCY_TOLERANCE:
        found.append(
            f"it was magnetised at about {hz:.3g} Hz, not {spec.frequency_hz:g}: "
            f"if that is meant, teach with barkhausen.frequency_hz = {hz:.3g}"
        )
    if recording.rate_hz < MIN_OVERSAMPLING * spec.high_hz:
        found.append(
            f"sampling at {recording.rate_hz:g} Hz is too slow for a band up to {spec.high_hz:g} Hz: "
            f"record faster, or teach with barkhausen.high_hz = {recording.top_hz:g}"
        )
    return found


def _recording(signals: Signals) -> Recording:
    waveform, pickup, field, free = signals.waveform, signals.signal, signals.excitation, signals.unnamed
    if field is None and len(free) > (pickup is None):
        # Hum, or the yoke's flux, can make a tone of the pickup too. The excitation is the smoother one.
        tones = [samples for samples in free if excitation_hz(samples, waveform.rate_hz)]
        field = min(tones, key=lambda samples: np.diff(samples).var() / samples.var(), default=None)
        free = [samples for samples in free if samples is not field]
    if pickup is None and len(free) == 1:
        pickup = free[0]
    if pickup is None:
        raise BadFile(f"say with --pickup which channel is the coil's: {', '.join(waveform.channels):.300}")
    return Recording(waveform.rate_hz, pickup, field)
