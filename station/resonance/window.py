"""Teaching with no model: the modes that good parts share, and how they scatter."""

from collections.abc import Mapping

import numpy as np
from scipy.special import chdtri

from drivers.arrays import Floats
from station.errors import BadInput
from station.resonance.pattern import Pattern
from station.resonance.search import MISSING, Heard, Reading, readings, scatter, with_moved_modes
from station.resonance.surface import MAX_MODES, Surface

MIN_GOOD_PARTS = 5
MIN_MODES = 3
PROPOSERS = 8
SHARED = 0.7  # a mode is heard in at least this share of the parts
FIRST_OWN_SD, FIRST_COMMON_SD = 0.01, 0.015  # how good parts may differ, before anything is known
ODD = 6.0  # a part that lies this many times further out than the typical one is refused


def learn_window(parts: Mapping[str, Heard], band_hz: tuple[float, float], least_sd: float) -> Pattern:
    """The modes are named and their scatter is estimated by turns, each part under what the others say."""
    heard = list(parts.values())
    log_hz = _shared_modes(heard, band_hz)
    for _ in range(3):
        own_sd = _own_sd(log_hz, least_sd)
        named = [
            with_moved_modes(readings(*_without(log_hz, part, own_sd), each)[0], each)
            for part, each in enumerate(heard)
        ]
        log_hz = np.array([each.log_hz for each in named])

    own_sd, modes = _own_sd(log_hz, least_sd), log_hz.shape[1]
    chi2 = np.array([_surprise(log_hz, part, own_sd)[0] for part in range(len(heard))])
    lacking = np.array([(each.peaks != MISSING).mean() < SHARED for each in named])
    if odd := np.array(list(parts))[lacking | (chi2 > ODD**2 * max(np.median(chi2), 1))].tolist():
        raise BadInput(f"{', '.join(odd)} does not ring like the other good parts: leave it out")
    # Few parts understate the scatter. It is widened until the parts that are least like the others are ordinary.
    # Of ten or more the very worst are passed over, since one of them would open the window to flawed parts.
    rank = 1 + (len(heard) + 10) // 20
    widening = max(np.sort(chi2)[-rank] / chdtri(modes, rank / (len(heard) + 1)), 1)
    mean, covariance = _moments(log_hz[:, np.argsort(log_hz.mean(axis=0))], own_sd)
    linear, curvature, cubic = (np.zeros((modes, *[0] * degree)) for degree in (1, 2, 3))
    flat = Surface(np.zeros(0), np.zeros(0), mean, linear, curvature, cubic, np.zeros(modes))
    return Pattern(np.arange(modes) + 1, flat, widening * covariance, mean, np.zeros((modes, modes)))


def _shared_modes(heard: list[Heard], band_hz: tuple[float, float]) -> Floats:
    """(parts, modes). One part after another proposes its spare peaks as modes, and those that most parts have stay."""

    def name(mean: Floats, part: Heard) -> Reading:
        return with_moved_modes(readings(mean, scatter(len(mean), FIRST_OWN_SD, FIRST_COMMON_SD), part)[0], part)

    tries, mean = [], np.zeros(0)
    for proposer in sorted(heard, key=lambda each: -each.strikes.sum())[:PROPOSERS]:
        spare = np.setdiff1d(np.arange(len(proposer.log_hz)), name(mean, proposer).peaks)
        spare = spare[np.argsort(-proposer.strikes[spare], kind="stable")][: MAX_MODES - len(mean)]
        mean = np.sort(np.append(mean, proposer.log_hz[spare]))
        for _ in range(2):
            named = [name(mean, each) for each in heard]
            log_hz = np.array([each.log_hz for each in named])
            mean = np.median(log_hz, axis=0)
            kept = np.mean([each.peaks != MISSING for each in named], axis=0) >= SHARED
            kept &= (np.log(band_hz[0]) <= mean) & (mean <= np.log(band_hz[1]))
            mean, log_hz = mean[kept], log_hz[:, kept]
        tries.append((len(mean), -log_hz.var(axis=0).sum(), log_hz))
    count, _, log_hz = max(tries, key=lambda each: each[:2])
    if count < MIN_MODES:
        raise BadInput(f"the good parts share {count} modes, and {MIN_MODES} are needed: are they all of one type?")
    return log_hz


def _moments(log_hz: Floats, own_sd: float) -> tuple[Floats, Floats]:
    """Of a further part."""
    parts, modes = log_hz.shape
    return log_hz.mean(axis=0), (np.cov(log_hz.T) + scatter(modes, own_sd, own_sd)) * (1 + 1 / parts)


def _without(log_hz: Floats, part: int, own_sd: float) -> tuple[Floats, Floats]:
    return _moments(np.delete(log_hz, part, axis=0), own_sd)


def _surprise(log_hz: Floats, part: int, own_sd: float) -> tuple[float, float]:
    """A part's squared distance from the others, and their covariance's log determinant."""
    mean, covariance = _without(log_hz, part, own_sd)
    off = log_hz[part] - mean
    return float(off @ np.linalg.solve(covariance, off)), float(np.linalg.slogdet(covariance)[1])


def _own_sd(log_hz: Floats, least_sd: float) -> float:
    """The scatter in directions that the parts have not shown, which best predicts each from the others.

    The worst few do not count, or a flawed part would make room for itself.
    """

    def cost(own_sd: float) -> float:
        costs = sorted(sum(_surprise(log_hz, part, own_sd)) for part in range(len(log_hz)))
        return sum(costs[: -1 - len(costs) // 20])

    return min(np.geomspace(least_sd, 0.03, 15).tolist(), key=cost)
