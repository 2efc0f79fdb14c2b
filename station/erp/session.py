"""One part's scan: take a sample, fit, decide whether to stop, and say what to measure next.

The advice depends on the sequence of samples alone, so a new worker that is given them reaches the same state.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import torch
from torch import Tensor

from drivers.arrays import Bools, Floats
from station.erp import planning
from station.erp.agenda import Agenda
from station.erp.estimate import Advice, BandEstimate, Doubt, Drawing, Estimate, Unusualness
from station.erp.fit import Fit, fit_field
from station.erp.levels import band_levels, caution
from station.erp.mapping import draw_map
from station.erp.observations import observe
from station.erp.peaks import RING, Peaks, points_around
from station.erp.place import place_of
from station.erp.problem import Problem
from station.erp.risk import Levels, half_width_db, limits_db, risks, undecidable
from station.erp.samples import Glances, Point, Sample
from station.erp.screening import MAX_MISFIT, Screen, Screening
from station.erp.sweep import Site, SweepLog, clear_below, lone_peak
from station.erp.unusual import unusualness
from station.erp.workspace import workspace_for

PEAKS_BEFORE_FAIL = 3  # a part that surely fails is not held up by more local peaks than this


class Outcome(StrEnum):
    WITHIN = "every band is surely within its limits"
    OUTSIDE = "a band is surely outside its limits"
    UNUSUAL = "the part is too unlike the references"
    TOO_NEAR = "a level lies too near its limit for more points to decide"
    SPENT = "no more points may be measured"


@dataclass(frozen=True, eq=False)
class _Model:
    """What follows from the points alone."""

    fit: Fit
    screen: Screen
    unusualness: Unusualness | None


@dataclass(frozen=True, eq=False)
class _View:
    """And from the glances as well."""

    model: _Model
    screening: Screening | None
    widen: Tensor | float  # a factor on each group's errors
    levels: Levels
    band_risks: Floats
    risk: float


class Session:
    @torch.inference_mode()
    def __init__(self, problem: Problem, device: str = "cpu") -> None:
        self._problem = problem
        self._space = workspace_for(problem, torch.device(device))
        self._agenda = Agenda(problem.surface.reachable, problem.fixed_points or problem.max_points)
        self._study = problem.fixed_points is not None
        self._least = min(planning.opening_size(problem), self._agenda.budget)
        self._log = SweepLog(self._space, problem.widest_pitch_m)
        self._sites: list[Site] = []
        self._peaks: Peaks | None = None
        self._model: _Model | None = None
        self._view: _View | None = None  # the latest

    @torch.inference_mode()
    def start(self) -> Advice:
        agenda = self._agenda
        if self._study and agenda.budget == agenda.free.sum():
            agenda.measure(np.flatnonzero(agenda.free).tolist())
        else:
            agenda.measure(planning.opening(self._space, self._least))
        if not self._study:
            # The first fit is made while the laser sweeps.
            agenda.glance(self._log.to_cover(agenda.asked), 1)
        return Advice(agenda.news())

    @torch.inference_mode()
    def add(self, sample: Sample) -> Advice:
        if self._agenda.take(sample):
            self._model = None
        if isinstance(sample, Glances):
            self._log.add(sample)
        return self._advise()

    @torch.inference_mode()
    def adopt(self, samples: Sequence[Sample]) -> Advice:
        """In place of `start` and `add`: judge what another session asked for, with no more points to come."""
        agenda = self._agenda
        for sample in samples:
            if isinstance(sample, Glances):
                self._log.adopt(sample)
            elif isinstance(sample, Point) and agenda.left:
                # The points on a peak would mislead a fit that has no room for it, and so hide it.
                if agenda.points and self._log.may_follow_up(sample.node, agenda.measured):
                    self._recall_site(self._look())
                agenda.adopt(sample)
                self._model = None
        agenda.budget = len(agenda.points)
        return self._advise()

    @torch.inference_mode()
    def conclude(self) -> Estimate | None:
        """The estimate so far, for a cycle that has run out of time."""
        return self._estimate(self._look(), Doubt.UNSCREENED) if self._agenda.points else None

    @torch.inference_mode()
    def draw(self) -> Drawing:
        """Changes nothing. Points that await their batch are fitted for the picture alone, which takes a fit's time."""
        space, view = self._space, self._view
        if not self._agenda.points:
            return Drawing()
        band_risks = view.band_risks if view else np.zeros(len(self._problem.bands))
        if view is None or view.model is not self._model:
            return Drawing(draw_map(space, self._fit(), view.widen if view else caution(None), band_risks))
        place = place_of(space, view.model.fit, self._worst_band(view), self._peaks.region if self._peaks else None)
        return Drawing(draw_map(space, view.model.fit, view.widen, band_risks), place)

    def _advise(self) -> Advice:
        agenda = self._agenda
        if agenda.waiting > 1 or (agenda.waiting and self._study and not agenda.left):
            return Advice(())
        if not agenda.points:
            spare = np.flatnonzero(agenda.free)
            agenda.measure(spare[:: len(spare) // 2 + 1].tolist())
            return Advice(agenda.news(), None, None if agenda.waiting else "no point gave a usable signal")

        view = self._look()
        outcome = self._outcome(view)
        doubt = self._follow_up(view, outcome)
        fails = outcome in (Outcome.OUTSIDE, Outcome.UNUSUAL)
        if doubt in (Doubt.SWEEPING, Doubt.PEAK) and agenda.waiting:
            # The sweep may yet move a level, and it says where a failing part is at fault.
            stop = outcome if fails and len(self._sites) > PEAKS_BEFORE_FAIL else None
            needs_points = outcome is None
        else:
            stop = outcome if fails or doubt in (None, Doubt.UNCOVERED, Doubt.NOISY) else None
            needs_points = stop is None
        if needs_points:
            self._more_points(view)
        if stop is None and not agenda.waiting:
            stop = Outcome.SPENT
        if stop and not (self._space.groups.bands @ view.model.fit.seen.power).all():
            raise ArithmeticError("a band holds no power at any point, which is a dead channel and not a quiet part")
        return Advice(() if stop else agenda.news(), self._estimate(view, doubt), stop and stop.value)

    def _fit(self) -> Fit:
        return fit_field(self._space, observe(self._agenda.points, self._space.groups), self._peaks)

    def _look(self) -> _View:
        space = self._space
        if self._model is None:
            fit = self._fit()
            unusual = unusualness(space, space.taught, fit.seen) if space.taught else None
            self._model = _Model(fit, Screen(space, fit), unusual)
        screening = self._model.screen.against(self._log.sweeps) if self._log.sweeps else None
        widen = (screening.misfit**0.5 if screening else 1.0) * caution(self._model.unusualness)
        levels = band_levels(space, self._problem, self._model.fit, widen)
        self._view = _View(self._model, screening, widen, levels, *risks(levels, self._problem))
        return self._view

    def _worst_band(self, view: _View) -> int:
        if view.model.unusualness and self._outcome(view) is Outcome.UNUSUAL:
            return view.model.unusualness.band
        lower_db, upper_db = limits_db(self._problem)
        excess_db = np.maximum(view.levels.level_db - upper_db, lower_db - view.levels.level_db)
        return int(np.lexsort([excess_db, view.band_risks])[-1])  # the band that the verdict names

    def _follow_up(self, view: _View, outcome: Outcome | None) -> Doubt | None:
        """Ask for whatever the sweep calls for, and say what still stands in the way of a pass."""
        agenda, log, screening = self._agenda, self._log, view.screening
        if agenda.measured[self._problem.surface.reachable].all():
            return None
        if self._study:
            return Doubt.UNSCREENED
        if agenda.sweeping:
            return Doubt.SWEEPING
        if outcome is Outcome.WITHIN:  # no sooner: few points misjudge the wavelength, and each pitch costs a sweep
            log.refine(view.model.fit.posterior.prior.general)
        final = outcome is not None or not agenda.left
        again, site = log.follow_up(screening, view.levels, self._settled(), final) if screening else ([], None)
        site = site or lone_peak(self._space, view.model.fit, self._sites)
        if screening and site:
            self._make_room(site, view.model.fit, screening)
            agenda.measure(points_around(self._space, site.node, RING * log.pitch_m))
        agenda.glance(log.to_cover(agenda.measured) + again, log.stretch)
        if site or any(not agenda.measured[site.surprising].any() for site in self._sites):
            return Doubt.PEAK
        if agenda.sweeping:
            return Doubt.SWEEPING
        if screening is None or log.uncovered(agenda.measured):
            return Doubt.UNCOVERED
        if screening.misfit.max() > MAX_MISFIT:
            return Doubt.DISAGREES
        clear = clear_below(view.levels, self._problem)
        if outcome is not Outcome.WITHIN or (screening.haze <= clear).all():
            return None
        if (screening.noise_haze <= 0.6 * clear).all():
            return Doubt.HAZY
        if not log.lengthen():
            return Doubt.NOISY
        agenda.glance(log.to_cover(agenda.measured), log.stretch)
        return Doubt.SWEEPING

    def _settled(self) -> Bools:
        """A point that was missed settles nothing, unless its neighbours have been asked for in its place."""
        settled = self._agenda.in_hand
        settled[[site.node for site in self._sites if self._agenda.asked[site.node]]] = True
        return settled

    def _make_room(self, site: Site, fit: Fit, screening: Screening) -> None:
        self._sites.append(site)
        self._peaks = self._log.peaks(self._sites, fit.seen, screening.band_mean)

    def _recall_site(self, view: _View) -> None:
        if view.screening:
            site = self._log.confirmed(view.screening, view.levels, self._settled())
            if site := site or lone_peak(self._space, view.model.fit, self._sites):
                self._make_room(site, view.model.fit, view.screening)
                self._agenda.asked[site.node] = True

    def _outcome(self, view: _View) -> Outcome | None:
        """Why no more points are needed, if the sweep has no objection."""
        problem, agenda, unusual = self._problem, self._agenda, view.model.unusualness
        if self._study or (len(agenda.points) < self._least and not agenda.spent):
            return None
        if view.risk >= 1 - problem.producer_risk:
            return Outcome.OUTSIDE
        if unusual and problem.max_unusualness and unusual.score > problem.max_unusualness:
            return Outcome.UNUSUAL
        if view.risk <= problem.consumer_risk:
            return Outcome.WITHIN
        return Outcome.TOO_NEAR if undecidable(view.levels, problem) else None

    def _more_points(self, view: _View) -> None:
        """The more points there are, the less each one changes, so they are fitted in growing batches."""
        agenda = self._agenda
        batch = max(1, len(agenda.points) // (2 if self._study else 5) - 1)
        if (count := min(agenda.left, batch + 1 - agenda.waiting)) > 0:
            need = np.ones_like(view.band_risks) if self._study else view.band_risks
            agenda.measure(planning.next_points(self._space, view.model.fit, need, agenda.in_hand, agenda.free, count))

    def _estimate(self, view: _View, doubt: Doubt | None) -> Estimate:
        half = half_width_db(view.levels, self._problem)
        rows = zip(view.levels.level_db.tolist(), half.tolist(), view.band_risks.tolist(), strict=True)
        screened = doubt not in (Doubt.UNSCREENED, Doubt.SWEEPING)
        if doubt is None and self._agenda.spent and len(self._agenda.points) < self._problem.calibrated_points:
            doubt = Doubt.FEW
        return Estimate(
            bands=tuple(BandEstimate(level, (level - by, level + by), risk) for level, by, risk in rows),
            risk=view.risk,
            points=len(self._agenda.points),
            glances=self._log.glances,
            smallest_patch_m=self._log.smallest_patch_m(self._agenda.measured) if screened else None,
            unusualness=view.model.unusualness,
            doubts=(doubt.value,) if doubt else (),
        )
