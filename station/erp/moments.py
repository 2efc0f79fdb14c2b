"""Closed-form mean and variance of Σ area · |v|² under the posterior.

With W the diagonal of areas and a field N(μ, P): mean = μᵀWμ + tr(WP), variance = 4 μᵀWPWμ + 2 tr((WP)²).
The third cumulant is 24 μᵀWPWPWμ + 8 tr((WP)³).
A measured node counts with its own value, less its noise. μᵀWμ is summed over all other nodes; the terms in P,
which need less precision, over a few hundred, so that no nodes-by-nodes matrix is ever formed.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from station.erp.observations import Observations
from station.erp.posterior import Posterior

ROWS = 16
CHI_SQUARE_SKEW = 8**0.5  # of one squared normal variable; no sum of such squares has more


@dataclass(frozen=True, eq=False)
class Quadrature:
    """Nodes that stand for the whole surface."""

    nodes: Tensor
    areas: Tensor


@dataclass(frozen=True, eq=False)
class Moments:
    """In the units of the observations."""

    density: Tensor  # (G, nodes): |v|² as far as it is known
    variance: Tensor  # (G, the quadrature's nodes), without the roughness
    unresolved: Tensor  # (G,): tr(WP), the power that is expected but not seen
    unsure: Tensor  # (G,): the part of that on the marked nodes
    rattle: Tensor  # (G,): the incoherent part of the mean
    coherent: Tensor  # (G,): 2 Σ W |μ| √P, the error in power if the field were off the same way everywhere
    mean: Tensor  # (G,)
    linear: Tensor  # (G,): the variance's first term
    quadratic: Tensor  # (G,): its second
    cubic: Tensor  # (G,): the third cumulant, with its second term at the most that it can be
    white: Tensor  # (G,): the variance that the points' noise and roughness alone put into the mean


def power_moments(
    posterior: Posterior,
    seen: Observations,
    areas: Tensor,
    quadrature: Quadrature,
    unsure: Tensor,
    rows: int = ROWS,
) -> Moments:
    """`unsure` marks some of the nodes. `rows` is the number of nodes in the outer sum of tr((WP)²)."""
    density = torch.cat([block.square_().sum(-1) for block in posterior.mean_in_blocks(len(areas))], 1)
    measured = torch.linalg.vecdot(seen.values, seen.values)
    density[:, seen.nodes] = measured - seen.noise
    unmeasured = areas.index_fill(0, seen.nodes, 0.0)

    nodes, weights = quadrature.nodes, quadrature.areas
    weights = (weights - torch.zeros_like(areas).index_copy(0, seen.nodes, areas[seen.nodes])[nodes]).clamp(min=0)
    weights = weights * unmeasured.sum() / weights.sum().clamp(min=1e-300)
    explained = posterior.explained(nodes)
    variance = posterior.variance(nodes, explained)
    roughness = posterior.prior.roughness
    unresolved = variance @ weights + roughness * unmeasured.sum()

    between = column_covariance(posterior)
    field = posterior.mean(nodes)
    pull = field * weights[:, None]  # Wμ
    taken = explained.mT @ pull
    moved = posterior.prior.times(nodes, nodes, pull)
    spread = pull.mT @ moved - taken.mT @ taken  # μᵀWPWμ
    moved = (moved - explained @ taken) * weights.sqrt()[:, None]  # √W PWμ
    rough = (pull * (areas[nodes] / quadrature.areas)[:, None]).mT @ pull * roughness[:, None, None]
    from_field = 4 * ((spread + rough) * between).sum((1, 2)).clamp(min=0)
    columns = (seen.values != 0).any(1).sum(1).clamp(min=1)
    from_noise = 4 * (measured * seen.noise) @ areas[seen.nodes].square() / columns
    sensitivity = (posterior.whiten.mT @ taken).square().sum(-1)  # of the mean to each point's values
    white = 4 * (sensitivity * (seen.noise[:, : len(posterior.nodes)] + roughness[:, None])).sum(1) / columns

    outer = torch.arange(0, len(nodes), max(1, len(nodes) // rows), device=nodes.device)
    strip = posterior.prior.between(nodes[outer], nodes).baddbmm_(explained[:, outer], explained.mT, alpha=-1)
    sampled = (strip.square() @ weights) @ weights[outer]
    smooth = sampled * (variance.square() @ weights) / (variance[:, outer].square() @ weights[outer]).clamp(min=1e-300)
    squares = smooth + roughness * (2 * variance @ (weights * areas[nodes]) + roughness * unmeasured.square().sum())
    quadratic = 2 * between.square().sum((1, 2)) * squares.minimum(unresolved.square())
    return Moments(
        coherent=2 * (variance * density[:, nodes].clamp(min=0)).sqrt() @ weights,
        density=density,
        variance=variance,
        white=(white.sqrt() + from_noise.sqrt()).square(),
        unresolved=unresolved,
        rattle=field[..., seen.columns :].square().sum(-1) @ quadrature.areas,
        unsure=(variance + roughness[:, None]) @ (weights * unsure[nodes]),
        mean=density @ areas + unresolved,
        # The same noise is in a measured node's own value and in the field that is inferred from it.
        linear=(from_field.sqrt() + from_noise.sqrt()).square(),
        quadratic=quadratic,
        cubic=third_cumulant(moved, between, quadratic),
    )


def third_cumulant(moved: Tensor, between: Tensor, quadratic: Tensor) -> Tensor:
    """`moved` (G, rows, columns) is √W PWμ, `between` is S, and `quadratic` is the variance's second term."""
    return 24 * ((moved.mT @ moved) * (between @ between)).sum((1, 2)).clamp(min=0) + CHI_SQUARE_SKEW * quadratic**1.5


def column_covariance(posterior: Posterior) -> Tensor:
    """S, (G, columns, columns): how a group's columns err together, as the leave-one-out errors show it."""
    residuals = posterior.residuals()
    between = residuals.mT @ residuals
    return between.div_(between.diagonal(dim1=1, dim2=2).sum(1).clamp(min=1e-300)[:, None, None])


def error_correlation(posterior: Posterior, seen: Observations) -> Tensor:
    """(G, G): how the groups' errors in power move together.

    Neighbouring lines share mode shapes. The error of column c is 2 μ_cᵀW e_c, so two columns' errors correlate as
    their fields do, times as their leave-one-out errors do.
    """
    signature = (seen.values[:, : len(posterior.nodes)] @ posterior.residuals().mT).flatten(1)
    signature /= signature.norm(dim=1, keepdim=True).clamp(min=1e-300)
    return (signature @ signature.T).clamp(min=0).fill_diagonal_(1.0)
