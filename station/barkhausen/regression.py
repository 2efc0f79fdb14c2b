"""Bayesian linear regression of a material's property on the pooled features of a part.

With features z and labels y both centred and scaled, y = zᵀθ + ε. The prior is θ ~ N(0, σ² (λG)⁻¹). G is the
identity, or else the covariance between packets, which leaves room for large weights on contrasts that hardly scatter.
σ² is integrated out, and λ and G are averaged by their evidence.

The data is counted once, whichever way the weights are then chosen: weights w have the error covariance
Σ + (w - μ)(w - μ)ᵀ under that one posterior N(μ, Σ).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import softmax

from drivers.arrays import Floats, Ints
from station.barkhausen.belief import Belief
from station.barkhausen.features import GAIN, Reading

Prior = Literal["evidence", "kl", "least-squares"]

MIN_SPECIMENS = 8
MAX_FOLDS = 50
_RIDGES = np.logspace(-5, 2, 29)
_FLOOR = 1e-4  # energy and rms move as one
_KL_ROUNDS = 1000
_KL_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Regression:
    centre: Floats  # (features,)
    label: float  # at the centre
    weights: Floats  # (features,)
    covariance: Floats  # (features, features), of the weights' error
    residual_var: float  # of a part that was read with as many packets as the references
    packet_var: float  # of what one of the references' packets predicts
    packets: float  # in a reference
    dof: float
    widening: float = 1.0  # what predictions for specimens that were left out call for

    def predict(self, reading: Reading, gap_db: float = 0.0) -> Belief:
        """`gap_db` is how much of the noise a gap under the probe may have taken."""
        offset = reading.mean - self.centre
        own_var = float(self.weights @ reading.covariance @ self.weights)
        # The residual already holds what the references' packets left of their own spread.
        unpooled = max(own_var, self.packet_var) / reading.packets - self.packet_var / self.packets
        variance = self.widening**2 * (self.residual_var + offset @ self.covariance @ offset) + max(unpooled, 0.0)
        allowance = gap_db * float(self.weights @ GAIN[: len(offset)])
        return Belief(self.label + float(offset @ self.weights), float(np.sqrt(variance)), self.dof, allowance)


def regress(
    readings: Sequence[Reading], labels: Floats, specimens: Ints, prior: Prior, gain_sd_db: float = 0.0
) -> tuple[Regression, list[Belief]]:
    """The model, and what each reading is predicted to be when its specimen is left out.

    `gain_sd_db` is how much the gain may differ from the references'. The weights then lean more on the bursts' shape.
    """
    held_out: dict[int, Belief] = {}
    for fold in folds(specimens):
        model = _fit([readings[i] for i in np.flatnonzero(~fold).tolist()], labels[~fold], prior, gain_sd_db)
        held_out |= {i: model.predict(readings[i]) for i in np.flatnonzero(fold).tolist()}
    beliefs = [held_out[i] for i in range(len(readings))]
    surprises = [(label - each.value) / each.scale for label, each in zip(labels, beliefs, strict=True)]
    model = _fit(readings, labels, prior, gain_sd_db)
    widening = max(1.0, float(np.sqrt(np.mean(np.square(surprises)))))
    return replace(model, widening=widening, dof=min(model.dof, len(np.unique(specimens)) - 1)), beliefs


def folds(specimens: Ints) -> list[np.ndarray]:
    """Masks that keep all readings of a specimen together."""
    fold = np.unique(specimens, return_inverse=True)[1] % MAX_FOLDS
    return [fold == each for each in range(fold.max() + 1)]


def kl_weights(gram: Floats, moment: Floats, precision: Floats) -> Floats:
    """Move a diagonal prior to where KL(prior ‖ posterior) is least, again and again, until the mean rests.

    `gram` is ZᵀZ/σ² and `moment` Zᵀy/σ². For a given posterior the least divergence has a closed form: the posterior's
    mean, and the diagonal of its precision. The prior's width shrinks without end, so it says nothing of the error.
    """
    mean = np.zeros_like(moment)
    for _ in range(_KL_ROUNDS):
        posterior = gram + np.diag(precision)
        step = np.linalg.solve(posterior, moment - gram @ mean)
        mean, precision = mean + step, np.diag(posterior)
        if step @ posterior @ step < _KL_TOLERANCE:
            break
    return mean


def _fit(readings: Sequence[Reading], labels: Floats, prior: Prior, gain_sd_db: float) -> Regression:
    means = np.array([reading.mean for reading in readings])
    count, centre, label = len(means), means.mean(axis=0), float(labels.mean())
    within = np.mean([reading.covariance for reading in readings], axis=0)
    packets = 1 / np.mean([1 / reading.packets for reading in readings])
    scale = np.sqrt(means.var(axis=0) + np.diag(within) / packets)
    z, y = (means - centre) / scale, labels - label

    gram, moment = z.T @ z, z.T @ y
    identity, scatter = np.eye(len(centre)), within / np.outer(scale, scale)
    shapes = (identity, scatter / np.diag(scatter).mean() + _FLOOR * identity)
    precisions = np.concatenate([_RIDGES[:, None, None] * shape for shape in shapes])
    inverses = np.linalg.inv(gram + precisions)
    candidates = inverses @ moment
    noise_vars = np.maximum(y @ y - candidates @ moment, 1e-12 * (y @ y) + 1e-300) / (count - 1)
    log_volumes = np.linalg.slogdet(precisions @ inverses)[1]
    evidence = softmax(0.5 * log_volumes - 0.5 * (count - 1) * np.log(noise_vars))
    mean, noise_var = evidence @ candidates, float(evidence @ noise_vars)

    if prior == "kl":
        ridge = np.diag(precisions[evidence.argmax()])
        weights = kl_weights(gram / noise_var, moment / noise_var, ridge / noise_var)
    else:
        weights = mean if prior == "evidence" else np.linalg.lstsq(z, y, rcond=1e-4)[0]
    # The least squared error, once the gain scatters too.
    gain = gain_sd_db * GAIN[: len(scale)] / scale
    cheapest = np.linalg.solve(gram / count + scatter / packets + _FLOOR * identity, gain)
    weights = weights - cheapest * (gain @ weights) / (1 + gain @ cheapest)
    off = candidates - weights
    covariance = np.einsum("r,rij->ij", evidence * noise_vars, inverses) + off.T @ (evidence[:, None] * off)
    weights = weights / scale
    return Regression(
        centre=centre,
        label=label,
        weights=weights,
        covariance=covariance / np.outer(scale, scale),
        residual_var=noise_var * (1 + 1 / count),
        packet_var=float(weights @ within @ weights),
        packets=float(packets),
        dof=count - 1,
    )
