"""From uncertain band levels to intervals and the risk of lying outside the limits.

A level's error has two parts. The estimate's own follows Student's t, whose tails allow for a prior that is
itself uncertain and for looking again after every point. The gauge's is normal, and common to all bands.

That t is calibrated far out, and nearer the level it is narrower than the posterior itself. So the posterior's own
distribution, known by three moments, is held against the limits too, and the less sure answer counts.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from drivers.arrays import Floats
from station.erp.problem import Problem

DB = 10 / np.log(10)
TAIL_DOF = 6
_GAUGE = np.linspace(-6, 6, 121)
_GAUGE_WEIGHTS = np.exp(-0.5 * _GAUGE**2) / np.exp(-0.5 * _GAUGE**2).sum()


@dataclass(frozen=True, eq=False)
class Levels:
    """One value for each band."""

    level_db: Floats
    scale_db: Floats  # of the error that more points would remove
    fixed_db: Floats  # of the error that they would not, from where the part lies under the laser
    posterior_db: Floats | float = 0.0  # the posterior's own standard deviation of power, with no weight or allowance
    skew: Floats | float = 0.0  # likewise

    @property
    def total_db(self) -> Floats:
        return np.hypot(self.scale_db, self.fixed_db)


def limits_db(problem: Problem) -> tuple[Floats, Floats]:
    lower = [-np.inf if band.lower_limit_db is None else band.lower_limit_db for band in problem.bands]
    return np.array(lower), np.array([band.limit_db for band in problem.bands])


def half_width_db(levels: Levels, problem: Problem) -> Floats:
    """Of each band's 95 % interval."""
    return np.hypot(stdtrit(TAIL_DOF, 0.975) * levels.total_db, ndtri(0.975) * problem.gauge_sd_db)


def risks(levels: Levels, problem: Problem) -> tuple[Floats, float]:
    """The probability that each band lies outside its limits, and that any does.

    Of the values that can be defended, each is the nearest to a half, so that it overstates neither a pass nor a fail.
    """
    gauge_db, weights = (_GAUGE * problem.gauge_sd_db, _GAUGE_WEIGHTS) if problem.gauge_sd_db else ([0.0], np.ones(1))
    # A level known more exactly than the gauge's grid is fine would make the sum jump from step to step.
    least_db = max(0.05 * problem.gauge_sd_db, 1e-9)
    level = levels.level_db + np.asarray(gauge_db)[:, None]
    lower, upper = limits_db(problem)
    scale = np.maximum(levels.total_db, least_db)
    by_shape = [stdtr(TAIL_DOF, (level - upper) / scale) + stdtr(TAIL_DOF, (lower - level) / scale)]

    sd_db = np.maximum(np.hypot(levels.posterior_db, levels.fixed_db), least_db)
    low, high = (np.expm1(np.minimum((limit - level) / DB, 100)) * DB / sd_db for limit in (lower, upper))
    # The skew is an upper estimate, and the true one is never negative.
    skew = np.maximum(levels.skew * (levels.posterior_db / sd_db) ** 3, 1e-6)
    by_shape += [ndtr(low) + ndtr(-high), ndtr(_unskewed(low, skew)) + ndtr(-_unskewed(high, skew))]

    outside = np.minimum(by_shape, 1.0)  # (shapes, the gauge's errors, bands)
    each = np.minimum([weights @ one for one in outside], 1.0)
    # Bands that overlap or share their points err together, so the chance of any lies between these two.
    likeliest = np.min(outside.max(2) @ weights)
    with np.errstate(divide="ignore"):
        independent = np.max([abs(weights @ one) for one in np.expm1(np.log1p(-outside).sum(2))])
    return np.clip(0.5, each.min(0), each.max(0)), min(float(np.clip(0.5, likeliest, independent)), 1.0)


def _unskewed(score: Floats, skew: Floats) -> Floats:
    """The normal score with the same tail as this score of a gamma distribution, by Wilson and Hilferty's cube root."""
    return 6 / skew * (np.cbrt(1 + skew * score / 2) - 1) + skew / 6


def undecidable(levels: Levels, problem: Problem) -> bool:
    """Whether the verdict would stay open even if more points moved the levels as far as they plausibly can."""
    lower, upper = limits_db(problem)
    reach = 2.5 * levels.scale_db
    inwards = np.where(levels.level_db > (lower + upper) / 2, -reach, reach)
    best, worst = (
        risks(Levels(levels.level_db + shift, 0 * reach, levels.fixed_db), problem)[1] for shift in (inwards, -inwards)
    )
    return best > problem.consumer_risk and worst < 1 - problem.producer_risk
