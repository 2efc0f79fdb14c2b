"""A part against the references themselves: the window of the masters, and novelty."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from station.barkhausen.belief import Belief
from station.barkhausen.features import GAIN, NAMES, POSITION, Reading

MIN_MASTERS = 3
# The features that a window holds, and its least half-width: a few masters may agree by chance.
LEAST_HALF_WIDTH = {"rms_db": 1.5, "envelope_width": 0.02, POSITION: 0.03}
_RESOLVED_ERRORS = 8  # standard errors of a full reading; no good part could be proved inside a narrower window
_SHRINKAGE = 0.02


@dataclass(frozen=True)
class Window:
    feature: str
    lower: float
    upper: float
    packet_var: float  # between the packets of a master

    def belief(self, reading: Reading, gap_db: float = 0.0) -> Belief:
        i = NAMES.index(self.feature)
        variance = max(reading.covariance[i, i], self.packet_var) / reading.packets
        return Belief(float(reading.mean[i]), float(np.sqrt(variance)), reading.packets - 1, gap_db * float(GAIN[i]))


def windows(masters: Sequence[Reading], window_sd: float, robust: bool = False) -> list[Window]:
    """Around the masters' median. With `robust`, by a spread that one odd master cannot widen."""
    found = []
    for i, name in enumerate(NAMES[: len(masters[0].mean)]):
        if name in LEAST_HALF_WIDTH:
            means = np.array([master.mean[i] for master in masters])
            spread = 1.4826 * np.median(np.abs(means - np.median(means))) if robust else means.std(ddof=1)
            packet_var = float(np.median([master.covariance[i, i] for master in masters]))
            resolution = _RESOLVED_ERRORS * np.sqrt(packet_var / min(master.packets for master in masters))
            centre, half = float(np.median(means)), float(max(window_sd * spread, LEAST_HALF_WIDTH[name], resolution))
            found.append(Window(name, centre - half, centre + half, packet_var))
    return found


def outliers(masters: Sequence[Reading], window_sd: float) -> list[int]:
    """The masters that are unlike the rest. One of them would open the window to bad parts."""
    usual = windows(masters, window_sd, robust=True)
    return [
        index
        for index, master in enumerate(masters)
        if not all(window.lower <= window.belief(master).value <= window.upper for window in usual)
    ]


def novelty(references: Sequence[Reading], reading: Reading) -> float:
    """Above 1, the part lies where no reference does, and a regression on them says nothing of it."""
    means = np.array([reference.mean for reference in references])
    count, features = means.shape
    within = np.mean([reference.covariance for reference in references], axis=0)
    between = np.cov(means.T) + within / reading.packets
    inverse = np.linalg.pinv(between + _SHRINKAGE * np.diag(np.diag(between)), hermitian=True)
    offset = reading.mean - means.mean(axis=0)
    limit = chdtri(features, 0.001) * (1 + features / count)
    return float(np.sqrt(offset @ inverse @ offset / limit))
