"""What the worker requires of a request before it computes anything.

A message of the right types can still hold arrays that do not fit together, which would be misread in silence, or
ask in a few bytes for more memory than the host has, which would end the worker for all its stations.
"""

from collections.abc import Sequence

import numpy as np

from station.erp.fit import MAX_CONDITIONED
from station.erp.groups import GROUPS
from station.erp.posterior import BLOCK
from station.erp.problem import Problem
from station.erp.samples import Glances, Point, Sample
from station.erp.shapes import RANK
from station.erp.taught import Reference

MAX_ARRAY_BYTES = 2 << 30  # a fit holds about five of its largest array at a time
_INTEGER, _REAL, _COMPLEX, _FLAG = "iu", "f", "fc", "b"


class Refused(ValueError):
    """Says what is wrong with the request."""


def admit_problem(problem: Problem) -> None:
    surface, lines_hz = problem.surface, problem.lines_hz
    nodes, lines = surface.areas_m2.size, lines_hz.size
    _require_array("the nodes", surface.nodes_m, _REAL, nodes, 3)
    _require_array("the normals", surface.normals, _REAL, nodes, 3)
    _require_array("the areas", surface.areas_m2, _REAL, nodes)
    _require_array("the reachable nodes", surface.reachable, _FLAG, nodes)
    _require_array("the lines", lines_hz, _REAL, lines)
    numbers = surface.nodes_m, surface.normals, surface.areas_m2, lines_hz
    _require(all(np.isfinite(array).all() for array in numbers), "the surface or the lines hold NaN or infinity")
    _require(surface.reachable.any() and surface.areas_m2.min() > 0, "no node is reachable, or one has no area")
    _require(lines and (np.diff(lines_hz, prepend=0) > 0).all(), "the lines do not ascend from above 0 Hz")
    _require(problem.bands and all(lines_hz[band.lines(lines_hz)].size for band in problem.bands), "a band is empty")
    _require(0 < problem.consumer_risk < 0.5 and 0 < problem.producer_risk < 0.5, "a risk is not between 0 and 0.5")
    _require(min(problem.max_points, problem.fixed_points or 1) > 0, "no point may be measured")
    _require(problem.gauge_sd_db >= 0 and problem.placement_sd_m >= 0, "a standard deviation is negative or NaN")
    _require(problem.widest_pitch_m > 0, "the sweep's pitch is not positive")
    groups, shapes = _groups(problem), RANK if problem.taught else 1
    if taught := problem.taught:
        rank = taught.shapes.size // nodes
        _require_array("the taught shapes", taught.shapes, _REAL, nodes, rank)
        _require(taught.weights.shape[1:] == (rank, lines), "the taught model has other lines")
    if radiation := problem.radiation:
        _require_array("the radiation", radiation.basis, _REAL, nodes, radiation.basis.size // nodes)
        _require(np.isin(radiation.anchors_hz, lines_hz).all(), "the radiation has other lines")
    _require_room(groups * max(groups, nodes * shapes), f"{nodes} nodes in {len(problem.bands)} bands")
    _require_room(2 * min(nodes, BLOCK) * lines, f"{lines} lines")


def admit_samples(problem: Problem, samples: Sequence[Sample], held: int = 0) -> None:
    """`held` is the number of samples before these."""
    lines, groups = len(problem.lines_hz), _groups(problem)
    for sample in samples:
        if isinstance(sample, Glances):
            glances, length = sample.nodes.size, sample.background.size
            _require_nodes(problem, sample.nodes)
            _require_array("the glances", sample.velocity, _REAL, glances, length)
            _require_array("the glances' starts", sample.start_s, _REAL, glances)
            _require_array("the usable glances", sample.usable, _FLAG, glances)
            _require_array("the drive", sample.drive, _COMPLEX, lines)
            _require_array("the background", sample.background, _REAL, length)
            _require_room(groups * length * max(length, glances), f"glances of {length} samples (lower glance_s)")
            _require_room(2 * lines * max(length, glances), f"{glances} glances on {lines} lines")
        elif isinstance(sample, Point):
            _require_nodes(problem, np.array([sample.asked, sample.node]))
            _require_array("a point's spectrum", sample.velocity, _COMPLEX, lines)
            _require_array("a point's noise", sample.noise_var, _REAL, lines)
            _require_array("a point's rattle", sample.rattle, _REAL, lines)
    points = min(held + len(samples), MAX_CONDITIONED)
    _require_room(groups * points**2, f"{points} points in {len(problem.bands)} bands")


def admit_references(problem: Problem, references: Sequence[Reference]) -> None:
    for reference in references:
        shape = reference.nodes.size, len(problem.lines_hz)
        _require_nodes(problem, reference.nodes)
        _require_array(f"the spectra of {reference.serial}", reference.velocity, _COMPLEX, *shape)
        _require_array(f"the noise of {reference.serial}", reference.noise_var, _REAL, *shape)


def _groups(problem: Problem) -> int:
    """At most this many groups of lines."""
    edges = {edge for band in problem.bands for edge in (band.low_hz, band.high_hz)}
    return min(len(problem.lines_hz), GROUPS + len(edges) - 1)


def _require_nodes(problem: Problem, nodes: np.ndarray) -> None:
    _require_array("the node numbers", nodes, _INTEGER, nodes.size)
    _require(((nodes >= 0) & (nodes < len(problem.surface.nodes_m))).all(), "a node is not on the surface")


def _require_array(name: str, array: np.ndarray | None, kinds: str, *shape: int) -> None:
    if array is not None and (array.shape != shape or array.dtype.kind not in kinds):
        raise Refused(f"{name} cannot be {array.dtype} of shape {array.shape}")


def _require_room(numbers: int, what: str) -> None:
    if 8 * numbers > MAX_ARRAY_BYTES:
        raise Refused(
            f"{what} need an array of {8 * numbers / 2**30:.1f} GiB, and the limit is {MAX_ARRAY_BYTES >> 30} GiB"
        )


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Refused(otherwise)
