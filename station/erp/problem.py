"""Everything that the estimator is told about a part type."""

from dataclasses import dataclass

import numpy as np

from drivers.arrays import Floats
from station.erp.paper.method import PaperMethod
from station.erp.quantity import Quantity, Weighting, a_weighting
from station.erp.surface import Surface
from station.erp.taught import TaughtModel
from station.radiation.matrix import Radiation

REFERENCE_W = 1e-12
MIN_POINTS_TAUGHT = 10
MIN_POINTS_UNTAUGHT = 32


@dataclass(frozen=True)
class Band:
    """The lines with low_hz <= f < high_hz, and the limits on their summed power. Bands may overlap."""

    low_hz: float
    high_hz: float
    limit_db: float
    lower_limit_db: float | None = None
    overall: bool = False  # it spans all the other bands, and so holds each of their lines once

    def lines(self, lines_hz: Floats) -> slice:
        first, end = np.searchsorted(lines_hz, [self.low_hz, self.high_hz])
        return slice(int(first), int(end))


@dataclass(frozen=True, eq=False)
class Problem:
    surface: Surface
    lines_hz: Floats  # ascending; each line lies in a band and each band holds a line
    bands: tuple[Band, ...]
    power_factor: float = 0.5 * 1.225 * 343.0  # ERP = this · Σ area · |v|²: ½ρc for peak amplitudes
    consumer_risk: float = 0.001
    producer_risk: float = 0.01
    max_points: int = 200
    gauge_sd_db: float = 0.1
    placement_sd_m: float = 0.0  # how far the part may lie from where the laser expects it, along each axis
    sweep_pitch_m: float | None = None  # None: √area / 16
    max_unusualness: float | None = None
    taught: TaughtModel | None = None  # already matched to this surface and these lines
    fixed_points: int | None = None  # for studies and teaching: exactly this many points, and no sweep
    seed: int = 0  # varies the choice of points, so that reference parts are measured at different ones
    quantity: Quantity = "erp"
    radiation: Radiation | None = None  # for radiated power; it takes long to compute, and so is added last
    weighting: Weighting = "none"
    paper: PaperMethod | None = None  # the published method, which is run as well

    @property
    def matrix(self) -> Radiation | None:
        """What stands in for the areas, if anything. ERP must never be held against limits on radiated power."""
        if (self.quantity == "radiated") != (self.radiation is not None):
            raise ValueError("a problem has a radiation matrix if, and only if, its quantity is radiated power")
        return self.radiation

    @property
    def line_weights(self) -> Floats:
        """The factor on each line's power."""
        return a_weighting(self.lines_hz) if self.weighting == "A" else np.ones_like(self.lines_hz, dtype=float)

    @property
    def calibrated_points(self) -> int:
        """No part passes on fewer."""
        return min(MIN_POINTS_TAUGHT if self.taught else MIN_POINTS_UNTAUGHT, self.surface.reachable_nodes)

    @property
    def least_points(self) -> int:
        """How many a cycle opens with."""
        return min(self.calibrated_points, self.max_points)

    @property
    def widest_pitch_m(self) -> float:
        """Of the sweep. Short bending waves make it finer."""
        return self.sweep_pitch_m or self.surface.area_m2**0.5 / 16

    def line_power_w(self, velocity: np.ndarray) -> Floats:
        """Each line's weighted power, of a field (nodes, lines) that is known at every node."""
        if matrix := self.matrix:
            return self.power_factor * matrix.power(velocity, self.lines_hz) * self.line_weights
        return self.power_factor * self.surface.areas_m2 @ np.abs(velocity) ** 2 * self.line_weights

    def levels_db(self, *velocities: np.ndarray) -> Floats:
        """Each band's level of such a field, or of several that are incoherent."""
        line_w = np.sum([self.line_power_w(velocity) for velocity in velocities], axis=0)
        return 10 * np.log10([line_w[band.lines(self.lines_hz)].sum() / REFERENCE_W for band in self.bands])
