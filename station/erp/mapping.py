"""Draws a fit on the display nodes. Nothing here has a say in the verdict.

A fit already holds the mean's |v|² at every node, and the variance at its integration nodes. The variance is
interpolated from those, which makes a map cheap enough to draw before the verdict is given.
"""

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from drivers.arrays import Floats
from station.erp.canvas import decibels
from station.erp.fieldmap import FieldMap
from station.erp.fit import Fit
from station.erp.risk import DB
from station.erp.workspace import Workspace

MAX_BANDS = 24  # of more, those with the highest risk are drawn
NEIGHBOURS = 3
QUIET = 0.01  # of the references' mean |v|², added to both sides of a departure: a nodal line moves on every part


def draw_map(space: Workspace, fit: Fit, widen: Tensor | float, band_risks: Floats) -> FieldMap:
    """`widen` multiplies the errors, group by group, as it does those of the levels."""
    canvas, seen = space.canvas, fit.seen
    bands = np.sort(np.argsort(-band_risks, kind="stable")[:MAX_BANDS])
    chosen = space.tensor(np.append(bands, -1))
    rows = canvas.rows[chosen] * seen.unit

    density = fit.moments.density.index_select(1, canvas.nodes).clamp_(min=0)
    variance = _variance(space, fit)
    slots = canvas.slot[seen.nodes]
    measured = slots >= 0
    variance[:, slots[measured]] = 0.0
    power = rows @ (density + variance)
    variance[:, slots[measured]] = seen.noise[:, measured]
    # |v|² of a complex normal value has the variance 2 |μ|² σ² + σ⁴. Neighbouring groups err together.
    error = (rows * widen) @ density.mul_(2).add_(variance).mul_(variance).sqrt_()
    power = power.maximum(0.5 * error)  # a point may hold nothing but its noise

    departure_db = None
    if canvas.usual is not None:
        usual = canvas.usual[chosen]
        quiet = QUIET * usual.mean(1, keepdim=True)
        departure_db = _compact(decibels(power + quiet) - decibels(usual + quiet))
    return FieldMap(
        positions_m=canvas.positions_m.astype(np.float32),
        areas_m2=canvas.areas_m2.astype(np.float32),
        bands=bands,
        level_db=_compact(decibels(power)),
        sd_db=_compact(DB * error / power.clamp(min=1e-300)),
        departure_db=departure_db,
        points_m=space.surface.nodes_m[seen.nodes.cpu().numpy()].astype(np.float32),
    )


def _variance(space: Workspace, fit: Fit) -> Tensor:
    """(G, display nodes), weighted by inverse squared distance."""
    known_m = space.surface.nodes_m[fit.quadrature.nodes.cpu().numpy()]
    distance_m, near = KDTree(known_m).query(space.canvas.positions_m, k=range(1, min(NEIGHBOURS, len(known_m)) + 1))
    weights = 1 / (distance_m**2 + 1e-18)
    weights /= weights.sum(1, keepdims=True)
    by_node = fit.moments.variance.T.contiguous()
    between = torch.nn.functional.embedding_bag(
        space.tensor(near), by_node, per_sample_weights=space.tensor(weights), mode="sum"
    )
    return between.T.contiguous().add_(fit.posterior.prior.roughness[:, None])


def _compact(values_db: Tensor) -> np.ndarray:
    if not values_db.isfinite().all():
        raise ArithmeticError("the map holds NaN or infinity")
    return values_db.half().cpu().numpy()
