"""The tail that the verdict assumes, against the exact tail of the station's own posteriors."""

from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np
import torch

from benchmarks import population
from benchmarks.line import Line, plain_problem, teach_live
from benchmarks.report import Figures, table
from benchmarks.spectra import study, with_noise
from drivers.arrays import Floats
from drivers.sim.designs import STEEL_PLATE
from drivers.sim.parts import DefectKind, VirtualPart, build_part
from station.erp.fit import Fit, fit_field
from station.erp.levels import band_levels, caution
from station.erp.observations import observe
from station.erp.paper.distribution import ChiSquare
from station.erp.posterior import Posterior
from station.erp.problem import REFERENCE_W, Band, Problem
from station.erp.risk import Levels, risks
from station.erp.unusual import unusualness
from station.erp.workspace import Workspace, workspace_for

TAILS = (0.2, 0.05, 1e-2, 1e-3, 1e-4)
# Each is one group of lines, so no correlation between groups comes in. Single lines are the most skewed.
BANDS = tuple(
    Band(low_hz, low_hz + width_hz, 200.0)
    for low_hz, width_hz in ((115, 5), (180, 40), (600, 5), (720, 40), (1500, 5), (1600, 40))
)


def run(quick: bool) -> Figures:
    plain = plain_problem(STEEL_PLATE)
    untaught = replace(plain, bands=(*BANDS, *plain.bands))
    taught, good = replace(untaught, taught=teach_live(Line(STEEL_PLATE)).model), build_part(STEEL_PLATE, "tails")
    cases = [
        ("untaught", untaught, good, 32),
        ("taught", taught, good, 10),
        ("untaught", untaught, good, 250),
        ("untaught", untaught, good, 100),
        ("taught", taught, good, 100),
        ("taught, added mass", taught, population.defective(STEEL_PLATE, "tails", DefectKind.ADDED_MASS), 10),
    ][: 3 if quick else None]
    found = np.array([_ratios(replace(problem, fixed_points=points), part) for _, problem, part, points in cases])
    print("The verdict's risk over the same posterior's exact tail: the least of six bands, both limits and both risks")
    table(
        ("posterior", "points", *(f"at {tail:g}" for tail in TAILS)),
        [(name, points, *least.tolist()) for (name, *_, points), least in zip(cases, found, strict=True)],
    )
    return {f"tail_ratio_at_{tail:g}": float(least) for tail, least in zip(TAILS, found.min(0), strict=True)}


@torch.inference_mode()
def _ratios(problem: Problem, part: VirtualPart) -> Floats:
    velocity, _ = with_noise(part.velocity(problem.surface.nodes_m, problem.lines_hz), 0.01, 0)
    points, space = study(problem, velocity)[1], workspace_for(problem, torch.device("cpu"))
    fit = fit_field(space, observe(points, space.groups))
    unusual = unusualness(space, space.taught, fit.seen) if space.taught else None
    levels = band_levels(space, problem, fit, caution(unusual))
    ratios = []
    for band in range(len(BANDS)):
        (group,) = space.groups.bands[band].nonzero()
        exact, unit_w = _exact(space, fit, group), problem.power_factor * float(fit.seen.unit[group])
        own = Levels(*(figure[[band]] for figure in vars(levels).values()))
        for tail in TAILS:
            quantiles = np.array([exact.quantile(tail), exact.quantile(1 - tail)])
            low_db, high_db = 10 * np.log10(unit_w * quantiles / REFERENCE_W)
            limits = Band(0, 1, high_db), Band(0, 1, np.inf, low_db), Band(0, 1, low_db), Band(0, 1, np.inf, high_db)
            stated = np.array([risks(own, replace(problem, bands=(each,)))[1] for each in limits])
            ratios += [*(stated[:2] / tail), *((1 - stated[2:]) / tail)]  # the consumer's risk, and the producer's
    return np.reshape(ratios, (len(BANDS), len(TAILS), 4)).min((0, 2))


def _exact(space: Workspace, fit: Fit, group: torch.Tensor) -> ChiSquare:
    """Σ area · |v|² of one group, with the covariance between all unmeasured nodes and none of the shortcuts."""
    whole, seen = fit.posterior, fit.seen
    posterior = Posterior(whole.prior.of(group), whole.nodes, whole.whiten[group], whole.alpha[group])
    nodes = space.tensor(np.setdiff1d(np.arange(len(space.areas)), seen.nodes))
    root, explained, residuals = space.areas[nodes].sqrt(), posterior.explained(nodes)[0], posterior.residuals()[0]
    covariance = posterior.prior.between(nodes, nodes)[0] - explained @ explained.T
    covariance.diagonal().add_(posterior.prior.roughness)
    weights, axes = torch.linalg.eigh(root * covariance * root[:, None])
    # Turned to the axes of their own covariance, the group's columns are independent.
    shares, turn = torch.linalg.eigh(residuals.T @ residuals / residuals.square().sum())
    centres = axes.T @ (root[:, None] * posterior.mean(nodes)[0]) @ turn
    columns = [
        ChiSquare((share * weights).clamp(min=0).numpy(), np.ones(len(nodes)), centre.square().numpy())
        for share, centre in zip(shares, centres.T, strict=True)
    ]
    return replace(reduce(add, columns), offset=float(space.areas[seen.nodes] @ seen.values[group][0].square().sum(1)))
