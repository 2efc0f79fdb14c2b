"""From a part's peaks to its dimensions, its misfit and their risks, over every likely naming of the peaks."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, softmax

from drivers.arrays import Floats
from station.resonance.pattern import Explanation, Pattern, explain, explanations
from station.resonance.search import MISSING, Heard, beyond_chance, dampings, splits, with_spare_peaks
from station.resonance.surface import SPARE_MODES

CROWDED = 4  # peaks for each mode
LEAST_SPLIT = 0.002  # a sound round part's twin modes may lie this far apart, or twice as far as a reference's
DULL = 3.0  # times the references' highest damping; supports and strikes change it by less
# Of max_misfit. Good parts alone give a wide window; beyond this, 2.3 by default, lies one good part in a hundred.
SURE_SHARE = 2 / 3
MISSING_SHARE = 0.2  # of the modes: each one that is not heard hides the flaws that it alone would show
AMBIGUOUS_SD = 4.0  # two namings disagree if they put a dimension this far apart


@dataclass(frozen=True, eq=False)
class Limits:
    min_mm: Floats  # infinite for a dimension that is not judged
    max_mm: Floats
    max_misfit: float
    max_missing: int
    consumer_risk: float


@dataclass(frozen=True, eq=False)
class Dimensions:
    mm: Floats
    sd_mm: Floats
    risks: Floats


@dataclass(frozen=True, eq=False)
class Assessment:
    best: Explanation
    misfit_risk: float | None  # None if too few modes were heard to say
    dimensions: Dimensions | None  # None unless some geometry explains the pattern
    doubts: tuple[str, ...]


def assess(pattern: Pattern, heard: Heard, limits: Limits, common_sd: float = 0.0) -> Assessment:
    """`common_sd` is the uncertainty of all log frequencies together, such as the temperature's."""
    pattern, count = replace(pattern, scatter=pattern.scatter + common_sd**2), len(limits.min_mm)
    rivals = explanations(pattern, heard)
    best, doubts = rivals[0], []

    # The likeliest naming of a cracked part calls the modes that moved missing, and their peaks strays.
    whole = explain(pattern, heard, with_spare_peaks(best.peaks, best.expected, heard))
    if len(moved := np.flatnonzero(whole.peaks != best.peaks)):
        if whole.misfit <= limits.max_misfit:
            best = whole
        elif beyond_chance(whole.peaks[moved], heard):
            return Assessment(whole, 1.0, None, ())
        else:
            doubts.append(f"mode {pattern.numbers[moved[0]]} is out of place, or missing beside a stray peak")

    if len(best.missing) > min(
        limits.max_missing, MISSING_SHARE * len(best.peaks), len(best.peaks) - count - SPARE_MODES
    ):
        numbers = ", ".join(map(str, pattern.numbers[best.missing]))
        return Assessment(best, None, None, (f"{len(best.missing)} of {len(best.peaks)} modes are missing: {numbers}",))
    if best.misfit > limits.max_misfit:
        return Assessment(best, 1.0, None, ())

    # A peak that fits its mode is that mode. Calling it a stray is no other naming: it would only leave open
    # a dimension that this mode alone tells.
    rivals = [best, *(each for each in rivals if ((each.peaks != best.peaks) & (each.peaks != MISSING)).any())]
    weights = softmax([each.score for each in rivals])
    mm, sd_mm = np.array([each.mm for each in rivals]), np.array([each.sd_mm for each in rivals])
    if weights @ (np.abs(mm - best.mm) > AMBIGUOUS_SD * np.maximum(sd_mm, best.sd_mm)).any(1) > limits.consumer_risk:
        doubts.append("the modes can be named in more than one way")
    if len(heard.log_hz) > CROWDED * len(best.peaks):
        doubts.append(f"among {len(heard.log_hz)} peaks, {len(best.peaks)} modes might fit by chance")
    if not count and best.misfit > SURE_SHARE * limits.max_misfit:
        doubts.append(f"a misfit of {best.misfit:.1f} is rare among good parts")
    risks = weights @ (ndtr((limits.min_mm - mm) / sd_mm) + ndtr((mm - limits.max_mm) / sd_mm))
    mean_mm = weights @ mm
    dimensions = Dimensions(mean_mm, np.sqrt(weights @ (sd_mm**2 + (mm - mean_mm) ** 2)), np.minimum(risks, 1))
    misfit_risk = float(weights @ [each.misfit > limits.max_misfit for each in rivals])
    return Assessment(best, misfit_risk, dimensions, tuple(doubts or _flaw_doubts(pattern, heard, best)))


def _flaw_doubts(pattern: Pattern, heard: Heard, best: Explanation) -> list[str]:
    """Signs of a flaw that the misfit does not see: peaks without a mode, and damping."""
    split = splits(best.peaks, heard) > np.maximum(2 * pattern.splits, LEAST_SPLIT)
    doubts = [f"mode {number} is split in two, as by a crack" for number in pattern.numbers[split][:1]]
    dull = (dampings(best.peaks, heard) > DULL * pattern.damping) & (pattern.damping > 0)
    doubts += [
        f"mode {number} dies away over {DULL:g} times as fast as in any reference"
        for number in pattern.numbers[dull][:1]
    ]
    spare = np.setdiff1d(
        heard.log_hz[heard.log_hz < best.expected.max()], heard.log_hz[best.peaks[best.peaks != MISSING]]
    )
    moved = (np.abs(best.expected[best.missing, None] - spare) < np.log(2)).any(axis=1)
    return doubts + [
        f"mode {number} is missing, and a peak within an octave has no mode"
        for number in pattern.numbers[best.missing[moved]][:1]
    ]
