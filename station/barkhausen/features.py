"""The features of each packet, and their mean and spread over the packets of one part.

Amplitudes are in decibels, so that a change of gain is a shift, which a linear model can cancel.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft
from scipy.ndimage import gaussian_filter1d
from scipy.special import entr

from drivers.arrays import Floats
from station.barkhausen.packets import Packets
from station.errors import NotTested

POSITION = "envelope_position"
NAMES = (
    "energy_db",  # re 1 V²s
    "rms_db",  # re 1 V
    "mean_db",  # of the rectified signal
    "entropy_bit",  # of the rectified signal's histogram, in steps of a quarter of its rms
    "skewness",  # of the rectified signal, which is the same for a rising and a falling field
    "spectral_peak_db",  # re 1 V²/Hz
    "spectral_centre_khz",  # the spectrum's centroid, which falls as eddy currents slow the jumps
    "envelope_peak_db",
    "envelope_width",  # at half height, as a share of the packet
    POSITION,  # the field at the envelope's peak, as a share of its amplitude; known only with the excitation
)
GAIN = np.array([name.endswith("_db") for name in NAMES], float)  # how each moves with a decibel more of gain
ENVELOPE_POINTS = 128
_LEVELS = 32
_SEGMENT_S = 3.2e-4  # of the spectrum, whose lines are then about 3 kHz apart
_MIN_CONTRAST = 2.0  # of an envelope's peak over its floor
_MIN_HEIGHT = 0.25  # of a burst, against the high ones of its direction
_MIN_BALANCE = 0.1  # and against those of the other


@dataclass(frozen=True, eq=False)
class Reading:
    """The packets of one part, pooled. No other part has a share in it."""

    packets: int
    mean: Floats  # (features,), for the first so many of NAMES
    covariance: Floats  # (features, features), between packets
    coupling_v: float = 0.0

    @classmethod
    def of(cls, features: Floats, coupling_v: float = 0.0) -> "Reading":
        return cls(len(features), features.mean(axis=0), np.cov(features.T), coupling_v)

    def first(self, features: int) -> "Reading":
        return Reading(self.packets, self.mean[:features], self.covariance[:features, :features], self.coupling_v)


def in_common(readings: Sequence[Reading]) -> list[Reading]:
    """Each with only the features that all of them have."""
    features = min(len(reading.mean) for reading in readings)
    return [reading.first(features) for reading in readings]


def balanced(features: Floats) -> Floats:
    """Of whole periods, without the steady difference between a rising and a falling field, which is no scatter."""
    if (count := len(features)) < 4:
        return features
    periods = features.reshape(count // 2, 2, -1)
    scatter = (periods - periods.mean(axis=0)).reshape(features.shape)
    return features.mean(axis=0) + scatter * np.sqrt((count - 1) / (count - 2))  # a second mean was taken from them


def packet_features(packets: Packets) -> tuple[Floats, Floats]:
    """The features (packets, features), and the rms envelopes (packets, ENVELOPE_POINTS) in volts."""
    volts = packets.volts.astype(np.float32)
    count, samples = volts.shape
    rectified, squared = np.abs(volts), volts * volts
    edges = np.linspace(0, samples, ENVELOPE_POINTS + 1).astype(int)
    envelope = np.sqrt(gaussian_filter1d(np.add.reduceat(squared, edges[:-1], axis=1) / np.diff(edges), 3.0, axis=1))
    peak = envelope.max(axis=1)
    high = np.resize([np.quantile(peak[direction::2], 0.9) for direction in (0, 1)], count)
    least = np.maximum(_MIN_HEIGHT * high, _MIN_BALANCE * high.max())
    least = np.maximum(least, _MIN_CONTRAST * np.quantile(envelope, 0.05, axis=1))
    if not (peak > least).all():
        raise NotTested("a packet holds no burst of noise: the probe is lifted off, or its coil is dead")
    if packets.clipped:
        raise NotTested("the Barkhausen signal clips: lower the preamplifier's gain")

    mean, power = rectified.mean(axis=1, dtype=float), squared.mean(axis=1, dtype=float)
    cubed = np.einsum("ps,ps->p", squared, rectified) / samples
    skewness = (cubed - 3 * mean * power + 2 * mean**3) / (power - mean**2) ** 1.5
    levels = np.minimum(rectified * (4 / np.sqrt(power, dtype=np.float32))[:, None], _LEVELS - 1).astype(np.uint8)
    histograms = np.array([np.bincount(row, minlength=_LEVELS) for row in levels]) / samples

    above = (envelope / peak[:, None] - 0.5).clip(0)
    centre = above @ (np.arange(ENVELOPE_POINTS) + 0.5) / above.sum(axis=1) / ENVELOPE_POINTS
    lines_hz, spectra = _spectra(volts, packets.rate_hz)
    columns = [
        10 * np.log10(power * samples / packets.rate_hz),
        10 * np.log10(power),
        20 * np.log10(mean),
        entr(histograms).sum(axis=1) / np.log(2),
        skewness,
        10 * np.log10(spectra.max(axis=1)),
        spectra @ lines_hz / spectra.sum(axis=1) / 1000,
        20 * np.log10(peak),
        (10 * (envelope / peak[:, None] - 0.45)).clip(0, 1).mean(axis=1),  # a soft edge, finer than the envelope's grid
        -np.cos(np.pi * centre),
    ]
    return np.column_stack(columns if packets.by_excitation else columns[:-1]).reshape(count, -1), envelope


def _spectra(volts: np.ndarray, rate_hz: float) -> tuple[Floats, Floats]:
    """The lines, and each packet's one-sided power spectral density, by Bartlett's method."""
    length = min(max(8, round(_SEGMENT_S * rate_hz)), volts.shape[1])
    segments = volts[:, : volts.shape[1] // length * length].reshape(len(volts), -1, length)
    return fft.rfftfreq(length, 1 / rate_hz), (np.abs(fft.rfft(segments)) ** 2).mean(axis=1, dtype=float) * 2 / (
        length * rate_hz
    )
