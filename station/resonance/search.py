"""Which peak is which mode.

Modes change places, so their order says little. But they move together in ways that the training parts show:
once a few are placed, the next can only lie in a narrow range.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from drivers.arrays import Bools, Floats, Ints
from station.resonance.peaks import Peak

MISSING = -1
LOG_MISSING = np.log(0.05)  # the chance that a mode is not heard
LOG_STRAYS = np.log(0.5)  # stray peaks in each factor e of frequency
DISPLACED_SHARE = 0.1  # a spare peak this near to a missing mode may be that mode, moved by a flaw
SPLIT_SHARE = 0.03  # one this near to a mode that is heard may be its twin, parted from it by a flaw
BEAM = 128
WORTH_KEEPING = 15.0  # how much less likely than the best, as a logarithm, a reading may be


@dataclass(frozen=True, eq=False)
class Heard:
    """A part's peaks at 20 °C, each (peaks,)."""

    log_hz: Floats
    variance: Floats
    strikes: Ints
    damping: Floats | float = 0.0


@dataclass(frozen=True, eq=False)
class Reading:
    """One way to name the peaks, each (modes,)."""

    peaks: Ints  # MISSING for a mode without one
    log_hz: Floats  # the peak's or, for a missing mode, where the others say that it should be
    score: float  # the logarithm of its probability, up to a constant


def at_20_c(peaks: Sequence[Peak], temperature_c: float, percent_per_k: float) -> Heard:
    hz, sd_hz, damping = np.array([(peak.hz, peak.sd_hz, peak.damping) for peak in peaks]).reshape(-1, 3).T
    log_hz = np.log(hz) - np.log1p(percent_per_k / 100 * (temperature_c - 20))
    return Heard(log_hz, (sd_hz / hz) ** 2, np.array([peak.strikes for peak in peaks], np.int64), damping)


def readings(mean: Floats, covariance: Floats, heard: Heard, allowed: Bools | None = None) -> list[Reading]:
    """The likeliest first, for log frequencies that are jointly normal. `allowed` is (modes, peaks).

    A beam search: mode by mode, each reading so far is continued with every free peak, and with none.
    """
    count = len(heard.log_hz)
    means, covariances = mean[None], covariance[None]
    scores, chosen, taken = np.zeros(1), np.zeros((1, 0), np.int64), np.zeros((1, count + 1), bool)
    # A last, endlessly uncertain peak stands for none.
    log_hz, variance = np.append(heard.log_hz, 0), np.append(heard.variance, np.inf)
    for mode in range(len(mean)):
        off, spread = log_hz - means[:, mode, None], covariances[:, mode, mode, None] + variance
        gains = -(off**2 / spread + np.log(2 * np.pi * spread)) / 2 - LOG_STRAYS
        gains[taken if allowed is None else taken | ~np.append(allowed[mode], True)] = -np.inf
        gains[:, count] = LOG_MISSING
        totals = (scores[:, None] + gains).ravel()
        best = np.argsort(-totals)[:BEAM]
        best = best[totals[best] > totals[best[0]] - 3 * WORTH_KEEPING]
        parent, peak = np.divmod(best, count + 1)
        pull = covariances[parent, mode] / spread[parent, peak, None]
        means = means[parent] + pull * off[parent, peak, None]
        covariances = covariances[parent] - pull[:, :, None] * covariances[parent, mode][:, None, :]
        scores, chosen, taken = totals[best], np.column_stack([chosen[parent], peak]), taken[parent]
        taken[np.arange(len(best)), peak] = True
    return [
        Reading(np.where(peaks == count, MISSING, peaks), np.where(peaks == count, expected, log_hz[peaks]), score)
        for peaks, expected, score in zip(chosen, means, scores.tolist(), strict=True)
        if score > scores[0] - WORTH_KEEPING
    ]


def with_spare_peaks(peaks: Ints, expected: Floats, heard: Heard) -> Ints:
    """Each missing mode takes a peak that is near and has no mode, if there is one."""
    missing, spare = np.flatnonzero(peaks == MISSING), np.setdiff1d(np.arange(len(heard.log_hz)), peaks)
    off = np.abs(expected[missing, None] - heard.log_hz[spare])
    # A peak that several strikes brought out comes before a nearer one that was heard once.
    cost = np.where(off < DISPLACED_SHARE, off + DISPLACED_SHARE * (heard.strikes[spare] == 1), 1)
    modes, chosen = linear_sum_assignment(cost)
    near = off[modes, chosen] < DISPLACED_SHARE
    peaks = peaks.copy()
    peaks[missing[modes[near]]] = spare[chosen[near]]
    return peaks


def splits(peaks: Ints, heard: Heard, share: float = SPLIT_SHARE) -> Floats:
    """For each mode, how far off a spare peak lies that is beside it in most strikes, or 0."""
    spare = np.setdiff1d(np.flatnonzero(2 * heard.strikes > heard.strikes.max(initial=0)), peaks)
    named = np.flatnonzero(peaks != MISSING)
    off, found = np.abs(heard.log_hz[peaks[named], None] - heard.log_hz[spare]), np.zeros(len(peaks))
    nearest = off == off.min(axis=0, initial=np.inf)
    found[named] = np.where(nearest & (off < share), off, 0).max(axis=1, initial=0)
    return found


def dampings(peaks: Ints, heard: Heard) -> Floats:
    """For each mode, or 0 if it is missing."""
    return np.append(np.broadcast_to(heard.damping, heard.log_hz.shape), 0)[peaks]


def beyond_chance(spare: Ints, heard: Heard) -> bool:
    """Whether these peaks beside missing modes are more than one stray would give."""
    return bool(heard.strikes[spare].sum() > 1)


def with_moved_modes(reading: Reading, heard: Heard) -> Reading:
    """The reading with spare peaks for its missing modes, unless a stray could explain them."""
    peaks = with_spare_peaks(reading.peaks, reading.log_hz, heard)
    if not beyond_chance(peaks[peaks != reading.peaks], heard):
        return reading
    return replace(reading, peaks=peaks, log_hz=np.where(peaks == MISSING, reading.log_hz, heard.log_hz[peaks]))


def scatter(modes: int, own_sd: float | Floats, common_sd: float) -> Floats:
    """The covariance of modes that each scatter by themselves, and all together."""
    return np.eye(modes) * np.square(own_sd) + common_sd**2
