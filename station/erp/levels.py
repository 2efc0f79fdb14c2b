"""From a fit to band levels and the size of their errors.

The posterior's own variance trusts the prior, and no kernel is right about a real part: at an edge, a rib or the
drive point the field is off in one direction over a whole region. So allowances are added, in proportion to the
power that the fit has not resolved. Their weights are set on development families by `benchmarks risk`.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from station.erp.estimate import Unusualness
from station.erp.fit import Fit
from station.erp.moments import CHI_SQUARE_SKEW
from station.erp.problem import REFERENCE_W, Problem
from station.erp.risk import DB, Levels
from station.erp.workspace import Workspace


@dataclass(frozen=True)
class Allowances:
    posterior: float  # times the posterior's standard deviation
    unresolved: float  # times the unresolved power
    coherent: float  # times the error if the field were off the same way everywhere
    unsure: float  # times the unresolved power in local peaks and out of the laser's reach
    rattle: float  # times a rattle's power, which a few periods measure no better


FOR_ERP = Allowances(posterior=0.6, unresolved=0.3, coherent=0.042, unsure=0.4, rattle=0.08)
FOR_RADIATED = Allowances(posterior=0.65, unresolved=0.3, coherent=0.02, unsure=0.4, rattle=0.2)
UNTAUGHT_CAUTION = 1.4
LEAST_RESOLVED = 0.1  # of a radiated level: errors are divided by its resolved share


def caution(unusualness: Unusualness | None) -> float:
    """A factor on all errors: the less a part is like the references, the less their prior is trusted."""
    return UNTAUGHT_CAUTION if unusualness is None else min(max(unusualness.score, 1.0), 4.0) ** 0.5


def group_errors(space: Workspace, fit: Fit) -> Tensor:
    """(kinds, G): independent kinds of error in each group's power.

    Between groups, the first kind follows the fit's correlation, the second is independent, and the rest add up.
    """
    moments, allow = fit.power, FOR_RADIATED if space.radiator else FOR_ERP
    errors = [
        allow.posterior * (moments.linear + moments.quadratic).sqrt(),
        moments.white.sqrt(),
        allow.unresolved * moments.unresolved,
        allow.coherent * moments.coherent,
        allow.unsure * moments.unsure,
        allow.rattle * moments.rattle,
    ]
    return torch.stack(errors) * fit.seen.unit


def band_levels(space: Workspace, problem: Problem, fit: Fit, widen: Tensor | float) -> Levels:
    """`widen` multiplies the errors, group by group."""
    bands, unit = space.groups.bands, fit.seen.unit
    errors = group_errors(space, fit) * widen
    random = bands * errors[0]
    variance = ((random @ fit.correlation) * random).sum(1) + bands @ errors[1].square()
    variance += (errors[2:] @ bands.T).square().sum(0)
    # Taking out the stated noise can leave nothing, or less, of a band that is all noise.
    mean = torch.maximum(bands @ (fit.power.mean * unit), 0.5 * variance.sqrt())
    if space.radiator:
        # ERP keeps the power of what is not resolved. How much of that radiates is a guess, and it may be nothing.
        variance /= (1 - bands @ (fit.power.unresolved * unit) / mean).clamp(min=LEAST_RESOLVED).square()
    placement = torch.zeros_like(mean)
    if problem.placement_sd_m:
        slope = fit.moments.density @ space.shift_weights if fit.slope is None else fit.slope
        placement = problem.placement_sd_m * ((bands * unit) @ slope).norm(dim=1)
    sd, skew = _posterior_spread(bands, fit)
    figures = torch.stack([mean, variance.sqrt() / mean, placement / mean, sd / mean, skew]).cpu().numpy()
    mean_m4_s2, scale, fixed, own, skews = figures
    if not np.isfinite(figures).all() or mean_m4_s2.min() <= 0:
        raise ArithmeticError("the field's covariance could not be factorised, or a band holds no power")
    level_db = 10 * np.log10(problem.power_factor * mean_m4_s2 / REFERENCE_W)
    return Levels(level_db, DB * scale, DB * fixed, DB * own, skews)


def _posterior_spread(bands: Tensor, fit: Fit) -> tuple[Tensor, Tensor]:
    """Each band's standard deviation, and its skew if its groups erred as one, which is the most."""
    variance = (fit.power.linear + fit.power.quadratic).clamp(min=1e-100)
    sd = bands * variance.sqrt() * fit.seen.unit
    skew = (fit.power.cubic / variance**1.5).clamp(max=CHI_SQUARE_SKEW)
    return ((sd @ fit.correlation) * sd).sum(1).sqrt(), (sd @ skew) / sd.sum(1).clamp(min=1e-300)
