"""Frequencies as a smooth function of dimensions, fitted to solved parts."""

from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations_with_replacement, permutations
from typing import Self

import numpy as np

from drivers.arrays import Floats, Ints
from station.errors import BadInput

TRAINING_PARTS = 5000
MAX_MODES = 100
TWINS = 1e-3  # modes that are always this close, as a round bar's are in pairs, are heard as one
BENT = 3  # directions in which a mode has cubic terms
SPARE_MODES = 2  # beyond one for each dimension; without them, any pattern has a geometry that explains it


@dataclass(frozen=True, eq=False)
class Surface:
    """log f as a cubic in u = log(mm / centre) × centre / reach, which runs from about -1 to 1."""

    centre_mm: Floats  # (dimensions,)
    reach_mm: Floats  # (dimensions,) it holds this far to either side
    level: Floats  # (modes,)
    linear: Floats  # (modes, dimensions)
    curvature: Floats  # (modes, dimensions, dimensions), symmetric
    cubic: Floats  # (modes, dimensions, dimensions, dimensions), symmetric
    error_sd: Floats  # (modes,) of log f, for a solved part that the fit has not seen

    def log_hz(self, mm: Floats) -> Floats:
        """(dimensions,) to (modes,), or a row for each row."""
        if mm.ndim > 1:
            return np.array([self.log_hz(row) for row in mm])
        u = scaled(mm, self.centre_mm, self.reach_mm)
        return self.level + (self.linear + (self.curvature + self.cubic @ u) @ u) @ u

    def slopes(self, mm: Floats) -> Floats:
        """(modes, dimensions) of log f for each millimetre."""
        u = scaled(mm, self.centre_mm, self.reach_mm)
        return (self.linear + (2 * self.curvature + 3 * self.cubic @ u) @ u) * self.centre_mm / (self.reach_mm * mm)

    def of_modes(self, modes: Ints) -> Self:
        parts = ("level", "linear", "curvature", "cubic", "error_sd")
        return replace(self, **{name: getattr(self, name)[modes] for name in parts})


@dataclass(frozen=True, eq=False)
class Trained:
    """The training parts' moments are of their dimensions in mm, followed by the logarithms of their frequencies."""

    names: tuple[str, ...]
    surface: Surface
    mean: Floats
    covariance: Floats
    solved: int  # parts behind the surface


def scaled(mm: Floats, centre_mm: Floats, reach_mm: Floats) -> Floats:
    return np.log(mm / centre_mm) * centre_mm / reach_mm


def quadratic_terms(dimensions: int) -> int:
    return (dimensions + 1) * (dimensions + 2) // 2


def fit_surface(mm: Floats, log_hz: Floats, centre_mm: Floats, reach_mm: Floats) -> Surface:
    """Least squares on (parts, dimensions) and (parts, modes), with as many terms as the parts can bear."""
    count, dimensions = mm.shape
    u = scaled(mm, centre_mm, reach_mm)
    curved = dimensions if count >= 1.3 * quadratic_terms(dimensions) + 2 else 0
    squares = _products(np.eye(dimensions)[:curved], 2)
    design = np.column_stack([np.ones(count), u, np.einsum("tij,pi,pj->pt", squares, u, u)])
    if count < dimensions + 3 or np.linalg.cond(design) > 1e6:
        raise BadInput(
            f"{count} parts do not tell the {dimensions} dimensions apart: give {2 * quadratic_terms(dimensions)} "
            "or more, with each dimension drawn at random"
        )
    bent, modes = (BENT if count >= 2 * quadratic_terms(dimensions) + 10 else 0), []
    for values, quadratic in zip(log_hz.T, np.linalg.lstsq(design, log_hz)[0].T, strict=True):
        # A full cubic would need thrice the solves. Most of it lies where the quadratic bends most.
        bends, directions = np.linalg.eigh(np.tensordot(quadratic[1 + dimensions :], squares, 1))
        cubes = _products(directions.T[np.argsort(-np.abs(bends))[:bent]], 3)
        terms, error_sd = _least_squares(np.hstack([design, np.einsum("tijp,pi,pj->pt", cubes @ u.T, u, u)]), values)
        level, linear, second, third = np.split(terms, [1, 1 + dimensions, design.shape[1]])
        modes.append((level[0], linear, np.tensordot(second, squares, 1), np.tensordot(third, cubes, 1), error_sd))
    return Surface(centre_mm, reach_mm, *map(np.array, zip(*modes, strict=True)))


def _products(directions: Floats, degree: int) -> Floats:
    """A symmetric tensor for each product of `degree` of the directions, which are rows."""
    tensors = [
        np.mean([reduce(np.multiply.outer, order) for order in permutations(factors)], axis=0)
        for factors in combinations_with_replacement(directions, degree)
    ]
    return np.reshape(tensors, (len(tensors), *[directions.shape[1]] * degree))


def _least_squares(design: Floats, values: Floats) -> tuple[Floats, float]:
    """The terms, and the rms error of a part that is left out."""
    inverse = np.linalg.pinv(design)
    terms, leverage = inverse @ values, np.einsum("ij,ji->i", design, inverse)
    return terms, float(np.sqrt(np.mean(((values - design @ terms) / np.maximum(1 - leverage, 1e-6)) ** 2)))


def training_parts(surface: Surface) -> tuple[Floats, Floats]:
    """Dimensions drawn evenly from the surface's range, and the logarithms of their frequencies."""
    draws = np.random.default_rng(0).uniform(-1, 1, (TRAINING_PARTS, len(surface.centre_mm)))
    mm = surface.centre_mm + surface.reach_mm * draws
    return mm, surface.log_hz(mm)


def trained(names: tuple[str, ...], surface: Surface, solved: int, band_hz: tuple[float, float]) -> Trained:
    """Keeps the nominal part's modes within the band, in ascending order."""
    order = np.argsort(surface.level)
    hz = np.exp(surface.level[order])
    apart = np.abs(np.diff(training_parts(surface)[1][:, order], prepend=0)).max(axis=0) > TWINS
    surface = surface.of_modes(order[apart & (band_hz[0] <= hz) & (hz <= band_hz[1])])
    if not len(names) + SPARE_MODES <= len(surface.level) <= MAX_MODES:
        raise BadInput(
            f"{len(surface.level)} modes lie between {band_hz[0]:g} and {band_hz[1]:g} Hz, but {len(names)} dimensions "
            f"need from {len(names) + SPARE_MODES} to {MAX_MODES}: change resonance.max_hz"
        )
    parts = np.hstack(training_parts(surface))
    return Trained(names, surface, parts.mean(axis=0), np.cov(parts.T), solved)
