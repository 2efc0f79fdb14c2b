"""From the taught references to what a reading says about each limit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from drivers.arrays import Floats, Ints
from station.barkhausen.belief import Belief
from station.barkhausen.contact import gap_db
from station.barkhausen.features import Reading, in_common
from station.barkhausen.masters import Window, novelty, windows
from station.barkhausen.regression import Prior, Regression, regress

_WINDOW_TITLES = {
    "rms_db": ("rms", "dB"),
    "envelope_width": ("peak width", ""),
    "envelope_position": ("peak position", ""),
}


@dataclass(frozen=True, eq=False)
class References:
    """All that teaching stores. The fits take milliseconds, and are made from it."""

    serials: tuple[str, ...]
    readings: tuple[Reading, ...]
    specimens: Ints  # readings of one specimen, as in several states of fatigue, share a number
    labels: dict[str, Floats]  # by quantity


@dataclass(frozen=True)
class Limit:
    quantity: str
    unit: str
    lower: float | None
    upper: float | None


@dataclass(frozen=True)
class Assessment:
    beliefs: dict[Limit, Belief]
    novelty: float | None  # None for a window, which bounds the features itself

    @property
    def risk(self) -> float:
        return min(1.0, sum(belief.risk(limit.lower, limit.upper) for limit, belief in self.beliefs.items()))


@dataclass(frozen=True, eq=False)
class Assessor:
    """Regressions for the limits or, with no limits, the masters' window."""

    references: References
    limits: Sequence[Limit]
    prior: Prior
    window_sd: float
    features: int  # how many of them the readings have: one less without the excitation
    unseen_gap_db: float = 0.0  # allowed for where the flux cannot tell. A window holds the masters' own gaps

    @cached_property
    def readings(self) -> list[Reading]:
        return in_common([reading.first(self.features) for reading in self.references.readings])

    @cached_property
    def regressions(self) -> Mapping[Limit, tuple[Regression, list[Belief]]]:
        labels, specimens = self.references.labels, self.references.specimens
        return {
            limit: regress(self.readings, labels[limit.quantity], specimens, self.prior, self.gain_sd_db)
            for limit in self.limits
        }

    @property
    def gain_sd_db(self) -> float:
        """The rms of a loss that is spread evenly up to the unseen gap's. None is unseen where the flux shows it."""
        return 0.0 if all(each.coupling_v for each in self.readings) else self.unseen_gap_db / 3**0.5

    @cached_property
    def windows(self) -> Mapping[Limit, Window]:
        found = windows(self.readings, self.window_sd)
        return {Limit(*_WINDOW_TITLES[each.feature], each.lower, each.upper): each for each in found}

    def assess(self, reading: Reading) -> Assessment:
        """Raises NotTested if the probe was lifted off."""
        lost_db = gap_db(self.readings, reading, self.unseen_gap_db if self.limits else 0.0)
        reading = reading.first(len(self.readings[0].mean))
        if not self.limits:
            return Assessment({limit: window.belief(reading, lost_db) for limit, window in self.windows.items()}, None)
        beliefs = {limit: model.predict(reading, lost_db) for limit, (model, _) in self.regressions.items()}
        return Assessment(beliefs, novelty(self.readings, reading))


def validation(beliefs: Sequence[Belief], labels: Floats) -> dict[str, float]:
    errors = np.array([belief.value for belief in beliefs]) - labels
    low, high = np.array([belief.ci95 for belief in beliefs]).T
    return {
        "rmse": float(np.sqrt(np.mean(errors**2))),
        "r2": float(1 - np.mean(errors**2) / labels.var()),
        "coverage_95": float(np.mean((low <= labels) & (labels <= high))),
    }
