"""What is known of one value."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit


@dataclass(frozen=True)
class Belief:
    """A Student-t distribution, whose centre lies anywhere from `value` to `value + allowance`."""

    value: float
    scale: float
    dof: float
    allowance: float = 0.0

    @property
    def ci95(self) -> tuple[float, float]:
        half = float(stdtrit(self.dof, 0.975)) * self.scale
        return self.value + min(self.allowance, 0) - half, self.value + max(self.allowance, 0) + half

    def risk(self, lower: float | None, upper: float | None) -> float:
        """The probability of lying outside the limits, from the worse end."""
        centres = np.array([self.value, self.value + self.allowance])
        below = 0.0 if lower is None else stdtr(self.dof, (lower - centres) / self.scale)
        above = 0.0 if upper is None else stdtr(self.dof, (centres - upper) / self.scale)
        risks = np.minimum(np.zeros(2) + below + above, 1.0)
        # What may not be there is enough to withhold a pass, but not to make a failure sure.
        return float(min(risks.max(), max(risks.min(), 0.5)))
