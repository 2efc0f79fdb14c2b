"""What the estimator says about a part."""

from dataclasses import dataclass
from enum import StrEnum

from station.erp.fieldmap import FieldMap, Place
from station.erp.paper.method import PaperEstimate
from station.erp.samples import Action


class Doubt(StrEnum):
    FEW = "the risk is not calibrated on so few points (10 for a taught part type, 32 for an untaught one)"
    UNSCREENED = "the surface was not screened for loose patches"
    SWEEPING = "the sweep is not finished"
    PEAK = "the sweep found a local peak that points have not settled"
    UNCOVERED = "part of the surface gave no usable glance"
    DISAGREES = "the sweep disagrees with the field that the points predict"
    HAZY = "the points predict the glances too roughly to rule out a loose patch"
    NOISY = "the glances are too noisy to rule out a loose patch"


@dataclass(frozen=True)
class BandEstimate:
    level_db: float
    ci95_db: tuple[float, float]  # includes the gauge's error
    risk: float  # probability that the true level lies outside the band's limits


@dataclass(frozen=True)
class Unusualness:
    """How unlike the references a part is, at its worst. A typical reference scores 1."""

    score: float
    band: int
    position_m: tuple[float, float, float]


@dataclass(frozen=True)
class Estimate:
    bands: tuple[BandEstimate, ...]  # in the order of the problem's bands
    risk: float  # probability that any band lies outside its limits
    points: int
    glances: int
    smallest_patch_m: float | None  # the smallest loose patch that was screened for; None without screening
    unusualness: Unusualness | None  # None for an untaught part type
    doubts: tuple[str, ...]  # each rules out PASS, whatever the risk
    paper: PaperEstimate | None = None  # the published method's own figures, if the recipe asks for it


@dataclass(frozen=True)
class Advice:
    """The answer to one sample."""

    actions: tuple[Action, ...]  # to be queued behind those already asked for
    estimate: Estimate | None = None  # None if the model was not fitted again
    stop: str | None = None  # why measuring ends, in words; `estimate` is then the final one


@dataclass(frozen=True, eq=False)
class Drawing:
    """The part as the samples so far show it."""

    field_map: FieldMap | None = None  # None before the first point
    place: Place | None = None  # None unless the points have been fitted for the verdict


@dataclass(frozen=True)
class Reviewed:
    """What a stored part's samples say under another problem."""

    estimate: Estimate | None
    stop: str
    enough: bool  # False if a cycle would have gone on to points or glances that are not stored
