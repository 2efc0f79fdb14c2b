"""Closed-form mean and variance of vᴴRv under the posterior: `moments.py` with the radiation matrix R for W.

Each column meets its own line's R in μᵀRμ and in the variance's first term. The traces, which are small beside
those, take the mean R of a group's lines. A rattle radiates as one source that moves in phase.
"""

from dataclasses import replace

import torch
from torch import Tensor

from station.erp.moments import Moments, Quadrature, column_covariance, third_cumulant
from station.erp.observations import Observations
from station.erp.posterior import BLOCK, Posterior
from station.erp.radiator import Radiator


def radiated_moments(
    posterior: Posterior,
    seen: Observations,
    radiator: Radiator,
    quadrature: Quadrature,
    erp: Moments,
    unsure: Tensor,
) -> tuple[Moments, Tensor]:
    """`erp` are the same fit's moments of ERP. Also the mean's slope (G, axes) as the part slides under the laser."""
    nodes, roughness, between = quadrature.nodes, posterior.prior.roughness, column_covariance(posterior)
    projected = _projected(posterior, seen, radiator.basis)
    weighted = radiator.times(projected)  # Rμ, in the basis
    known = (projected * weighted).sum(1).double()  # μᵀRμ of each column

    weights = radiator.without(quadrature, seen.nodes)
    columns = weighted.shape[2]
    vectors = _each(weights, torch.cat([weighted, radiator.probes], 2)).double()
    pull = vectors[..., :columns]
    taken = posterior.explained(nodes).mT @ vectors
    forms = vectors.mT @ posterior.prior.times(nodes, nodes, vectors) - taken.mT @ taken
    spread, probed = forms[:, :columns, :columns], forms[:, columns:, columns:]  # μᵀRPRμ, and ZᵀPZ

    # Roughness lies on the nodes that were not measured, and noise on those that were.
    own, diagonal = radiator.basis[seen.nodes], radiator.diagonal[:, seen.nodes]
    gram = (radiator.gram - own.T.double() @ own.double()).float()
    rough, rough_probed = (
        (each.mT @ _each(gram, each)).double() * roughness[:, None, None] for each in (weighted, radiator.probes)
    )
    unresolved = probed.diagonal(dim1=1, dim2=2).sum(1).clamp(min=0)
    unresolved += roughness * (radiator.diagonal.sum(1) - diagonal.sum(1)).clamp(min=0)
    squares = (probed + rough_probed).square().sum((1, 2)).minimum(unresolved.square())
    quadratic = 2 * between.square().sum((1, 2)) * squares

    filled = (seen.values != 0).any(1).sum(1).clamp(min=1)
    from_field = 4 * ((spread + rough) * between).sum((1, 2)).clamp(min=0)
    from_noise = 4 * (_each(own, weighted).square().sum(-1) * seen.noise).sum(1) / filled
    sensitivity = (posterior.whiten.mT @ taken[..., :columns]).square().sum(-1)
    white = 4 * (sensitivity * (seen.noise[:, : len(posterior.nodes)] + roughness[:, None])).sum(1) / filled

    swing = 2 * (erp.variance * pull.square().sum(-1)).sqrt()  # in power, for an error of one deviation at each node
    marked = unsure[nodes]
    field, slopes = posterior.mean(nodes).float(), radiator.stencil(quadrature).slopes
    gradients = _each(slopes.flatten(1).T, field).unflatten(1, slopes.shape[1:])
    moments = replace(
        erp,
        mean=known.sum(1) - (diagonal * seen.noise).sum(1) + unresolved,
        unresolved=unresolved,
        # Whatever the kernel says, what is unknown there may move as one piston.
        unsure=erp.unsure * radiator.efficiency(quadrature.areas[marked].sum()),
        rattle=known[:, seen.columns :].sum(1),
        coherent=swing.sum(1),
        linear=(from_field.sqrt() + from_noise.sqrt()).square(),
        quadratic=quadratic,
        cubic=third_cumulant(forms[:, columns:, :columns], between, quadratic),
        white=(white.sqrt() + from_noise.sqrt()).square(),
    )
    return moments, 2 * (gradients * weighted[:, None]).sum((2, 3)).double()


def _projected(posterior: Posterior, seen: Observations, basis: Tensor) -> Tensor:
    """(G, rank, columns): the field against the basis, with each measured node at its own value."""
    unmeasured = basis.index_fill(0, seen.nodes, 0.0).split(BLOCK)
    total = _each(basis[seen.nodes].T, seen.values.float())
    for rows, block in zip(unmeasured, posterior.mean_in_blocks(len(basis)), strict=True):
        total += _each(rows.T, block.float())
    return total


def _each(matrix: Tensor, columns: Tensor) -> Tensor:
    """One matrix times each group's columns, as a single product."""
    return (columns.mT.flatten(0, 1) @ matrix.T).unflatten(0, (len(columns), -1)).mT
