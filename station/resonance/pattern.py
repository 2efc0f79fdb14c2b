"""What sound parts of one type sound like, and the dimensions that best explain one part's peaks."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from drivers.arrays import Floats, Ints
from station.resonance.search import LOG_MISSING, LOG_STRAYS, MISSING, Heard, readings
from station.resonance.surface import Surface

RIVALS = 12
PRIOR_REACHES = 2.0  # so wide that it does not draw a bad part's estimate into the tolerance
MAX_REACHES = 2.5  # beyond this, the surface says nothing


@dataclass(frozen=True, eq=False)
class Pattern:
    """A part's log frequencies are the surface at its dimensions, plus scatter. There may be no dimensions."""

    numbers: Ints  # (modes,) what people call each mode
    surface: Surface
    scatter: Floats  # (modes, modes) covariance
    mean: Floats  # of the training parts' dimensions, followed by their log frequencies without scatter
    covariance: Floats
    splits: Floats | float = 0.0  # (modes,) `splits` that the references have too
    damping: Floats | float = 1.0  # (modes,) the highest among them

    def nominal_sd_mm(self) -> Floats:
        """How well the dimensions of a nominal part are found, when every mode is heard."""
        modes = len(self.numbers)
        heard = Heard(self.surface.level, np.zeros(modes), np.ones(modes, np.int64))
        return explain(self, heard, np.arange(modes)).sd_mm

    def failing_shifts(self, max_misfit: float) -> Floats:
        """For each mode, how far its log frequency alone must move for a typical sound part to reach that misfit."""
        freedom = len(self.numbers) - len(self.surface.centre_mm)
        slopes = PRIOR_REACHES * self.surface.reach_mm * self.surface.slopes(self.surface.centre_mm)
        chi2 = freedom * (1 - (variance := 2 / (9 * freedom)) + max_misfit * np.sqrt(variance)) ** 3
        return np.sqrt((chi2 - freedom) / np.linalg.inv(self.scatter + slopes @ slopes.T).diagonal())


@dataclass(frozen=True, eq=False)
class Explanation:
    peaks: Ints  # for each mode, or MISSING
    mm: Floats
    sd_mm: Floats
    expected: Floats  # log frequencies of the part with these dimensions
    misfit: float  # standard normal for a sound part
    score: float  # as of a `Reading`

    @property
    def missing(self) -> Ints:
        return np.flatnonzero(self.peaks == MISSING)


def explanations(pattern: Pattern, heard: Heard) -> list[Explanation]:
    """One for each likely naming of the peaks, the best first."""
    count = len(pattern.surface.centre_mm)
    found = readings(pattern.mean[count:], pattern.covariance[count:, count:] + pattern.scatter, heard)
    return sorted((explain(pattern, heard, each.peaks) for each in found[:RIVALS]), key=lambda each: -each.score)


def explain(pattern: Pattern, heard: Heard, peaks: Ints) -> Explanation:
    """Linear regression on the training parts gives the dimensions; Gauss–Newton steps take in the curvature."""
    surface, modes = pattern.surface, np.flatnonzero(peaks != MISSING)
    count, log_hz = len(surface.centre_mm), heard.log_hz[peaks[modes]]
    noise = pattern.scatter[np.ix_(modes, modes)] + np.diag(heard.variance[peaks[modes]])
    whiten = solve_triangular(np.linalg.cholesky(noise), np.eye(len(modes)), lower=True)

    with_modes = pattern.covariance[:, count + modes]
    regression = np.linalg.solve(with_modes[count + modes] + noise, log_hz - pattern.mean[count + modes])
    mm = pattern.mean[:count] + with_modes[:count] @ regression
    prior, far_mm = (PRIOR_REACHES * surface.reach_mm) ** -2, MAX_REACHES * surface.reach_mm
    step = np.zeros(count)
    for _ in range(6):
        mm = np.clip(mm + step, surface.centre_mm - far_mm, surface.centre_mm + far_mm)
        left, slopes = whiten @ (log_hz - surface.log_hz(mm)[modes]), whiten @ surface.slopes(mm)[modes]
        precision = slopes.T @ slopes + np.diag(prior)
        step = np.linalg.solve(precision, slopes.T @ left - prior * (mm - surface.centre_mm))

    variance = np.linalg.inv(precision).diagonal()
    chi2 = left @ left + prior @ (mm - surface.centre_mm) ** 2
    volume = np.linalg.slogdet(precision)[1] - np.log(prior).sum() + np.linalg.slogdet(2 * np.pi * noise)[1]
    score = -(chi2 + volume) / 2 - len(modes) * LOG_STRAYS + (len(peaks) - len(modes)) * LOG_MISSING
    freedom = len(modes) - count + float(prior @ variance)  # a dimension that the modes say nothing of uses none up
    return Explanation(peaks, mm, np.sqrt(variance), surface.log_hz(mm), normal_score(chi2, freedom), float(score))


def normal_score(chi2: float, freedom: float) -> float:
    """Wilson and Hilferty's cube root, which stays finite however far out a part lies."""
    variance = 2 / (9 * max(freedom, 1))
    return float((np.cbrt(chi2 / max(freedom, 1)) - 1 + variance) / np.sqrt(variance))
