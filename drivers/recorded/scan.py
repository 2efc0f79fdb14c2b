"""What the readers return, whatever the file's format. All of it is in SI units."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from drivers.arrays import Bools, Complexes, Floats

if TYPE_CHECKING:
    from drivers.recorded.mesh import Patches

MAX_VALUE = 1e12  # far above any vibration, and safe to square
MAX_SCAN_VALUES = 50 * 10**6  # nodes times lines


class BadFile(ValueError):
    """A file cannot be used. The message names the cause for the user."""


@dataclass(frozen=True, eq=False)
class Scan:
    patches: "Patches"
    measured: Bools  # (nodes,); the others have area but no data, and their rows are zero
    lines_hz: Floats  # ascending, positive
    velocity: Complexes  # (nodes, lines), normal to the surface
    transfer: bool = False  # `velocity` is for each unit of a reference, such as a newton
    noise_var: Floats | None = None  # (nodes, lines) E|error|², where the file states it
    ends_early: bool = False  # the nodes without data are the last ones, as in a file that was cut
    doubts: tuple[str, ...] = ()  # where the file contradicts itself; each rules out PASS
    phased: bool = True  # False if the file has room for no phase
    rms: bool = False  # the file labels its values as RMS


@dataclass(frozen=True, eq=False)
class Modes:
    nodes_m: Floats  # (nodes, 3)
    shapes: Floats  # (nodes, 3, modes): translations along x, y and z


def require_few_values(nodes: int, each: int) -> None:
    """Nodes without data take memory too, so a small file can ask for any amount."""
    if nodes * each > MAX_SCAN_VALUES:
        raise BadFile(f"{nodes} nodes with {each} values each are over {MAX_SCAN_VALUES:,} in all; export less")


def require_finite(values: Complexes | Floats, labels: np.ndarray, lines_hz: Floats) -> None:
    """Refuse values (nodes, lines) that hold NaN or nonsense, and name the first by its node's label."""
    bad = ~(np.abs(values) < MAX_VALUE)
    if bad.any():
        node, line = np.unravel_index(bad.argmax(), bad.shape)
        raise BadFile(
            f"point {labels[node]} at {lines_hz[line]:g} Hz is NaN, infinite or impossibly large "
            f"({bad.sum()} such value(s) in all)"
        )
