"""What the estimator asks the laser to do, and what comes back.

Velocities are normal to the surface, in m/s, at the recipe's reference excitation.
"""

from dataclasses import dataclass

import numpy as np

from drivers.arrays import Bools, Complexes, Floats, Ints

MAX_STRETCH = 9


@dataclass(frozen=True)
class MeasurePoint:
    node: int


@dataclass(frozen=True, eq=False)
class Sweep:
    """One short glance at each node, in this order."""

    nodes: Ints
    stretch: int = 1  # each glance lasts this many times the recipe's glance_s


Action = MeasurePoint | Sweep


@dataclass(frozen=True, eq=False)
class Point:
    """A full measurement: every line at one node."""

    asked: int  # the node that was asked for
    node: int  # the node that was measured: a neighbour, if `asked` gave no usable signal
    velocity: Complexes  # (lines,)
    noise_var: Floats | None = None  # (lines,) E|error|² of `velocity`; None if the source does not state it
    rattle: Floats | None = None  # (lines,) E|v|² of the part's own incoherent vibration, which is power


@dataclass(frozen=True)
class MissedPoint:
    """Neither the node nor a neighbour gave a usable signal."""

    asked: int


@dataclass(frozen=True, eq=False)
class Glances:
    """The waveforms of a sweep.

    With v the spectrum that a full point would give at nodes[g], sample s of glance g is
    Re Σⱼ drive[j] · v[j] · exp(2πi · lines_hz[j] · (start_s[g] + s · step_s)), plus background.
    """

    nodes: Ints  # (glances,)
    start_s: Floats  # (glances,)
    step_s: float
    velocity: Floats  # (glances, samples)
    usable: Bools  # (glances,); False after a drop-out or an overrange
    drive: Complexes  # (lines,)
    background: Floats  # (samples,) autocovariance of all that the lines do not explain, noise included


Sample = Point | MissedPoint | Glances


def answers(sample: Sample, action: Action) -> bool:
    if isinstance(sample, Glances):
        return isinstance(action, Sweep) and np.array_equal(sample.nodes, action.nodes)
    return action == MeasurePoint(sample.asked)
