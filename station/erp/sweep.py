"""The sweep's bookkeeping: what is covered, what needs another glance, and what needs full points."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from drivers.arrays import Bools, Floats, Ints
from station.erp.fit import MAX_CONDITIONED, Fit, fit_prior
from station.erp.kernels import WAVENUMBER_STEP
from station.erp.lattice import smallest_patch_m
from station.erp.observations import Observations
from station.erp.peaks import RING, Peaks, linked, peaks_in, points_around, region_of
from station.erp.posterior import condition
from station.erp.prior import General
from station.erp.problem import Problem
from station.erp.risk import Levels, limits_db
from station.erp.samples import MAX_STRETCH, Glances
from station.erp.screening import Screening, Waveforms, scores, waveforms
from station.erp.workspace import Workspace

SURPRISE = 8  # times the expected score: worth a second glance
CONFIRMED = 14  # likewise: what the louder of two surprises must reach
# The smallest patch adds 0.03 dB for each time that it holds its band's mean |v|². To be worth full points it must
# hold that once at least, and once for each MATERIAL_DB of the level's present error.
MATERIAL_DB = 0.06
PATIENCE = 4  # times both thresholds, while the verdict is open anyway
LEAST_MARGIN_DB = 0.3
LONE_SHARE, LONE_AMONG = 0.45, 10  # of the power at this many points or more
TRIES = 3
STRETCH, MAX_SAMPLES = 3, 600
AROUND = 0.6  # in pitches: how far second glances lie from a surprise
MAX_FOLLOWED = 64  # second glances at a time


@dataclass(frozen=True, eq=False)
class Site:
    """A place whose glances have surprised twice, or where one point outweighs the rest."""

    node: int  # the most surprising
    surprising: Ints


class SweepLog:
    def __init__(self, space: Workspace, pitch_m: float) -> None:
        self.space, self.pitch_m = space, pitch_m
        self.glances = 0
        self._begin(stretch=1)
        if space.taught:
            self.refine(space.taught.general)

    def refine(self, general: General) -> None:
        """Keep the pitch within a third of the shortest bending wavelength that neighbouring groups agree on."""
        wavenumbers = self.space.bank.wavenumber_per_m[general.choice]
        agreed = wavenumbers.unfold(0, min(5, len(wavenumbers)), 1).median(1).values.max()
        # The true wavenumber may lie up to a step of the bank above the chosen one.
        self.pitch_m = min(self.pitch_m, float(2 * torch.pi / (WAVENUMBER_STEP * agreed) / 3))

    def _begin(self, stretch: int) -> None:
        self.stretch = stretch
        self.sweeps: list[Waveforms] = []
        self._seen = np.zeros(len(self.space.areas), dtype=bool)
        self._followed = np.zeros_like(self._seen)
        self._lost = np.zeros_like(self._seen)  # the latest glance there was unusable
        self._tries: Counter[int] = Counter()

    def lengthen(self) -> bool:
        """Start again with longer glances, which tell bands apart better and hold less noise, if that is allowed."""
        if allowed := self.stretch < MAX_STRETCH and STRETCH * self.sweeps[0].velocity.shape[1] <= MAX_SAMPLES:
            self._begin(STRETCH * self.stretch)
        return allowed

    def add(self, glances: Glances) -> None:
        self.glances += len(glances.nodes)
        self._seen[glances.nodes[glances.usable]] = True
        self._lost[glances.nodes] = ~glances.usable
        if glances.usable.any():
            self.sweeps.append(waveforms(self.space, glances))

    def adopt(self, glances: Glances) -> None:
        """Add a sweep that another session asked for. One that followed up a surprise names that node twice."""
        if self.sweeps and glances.velocity.shape[1] > self.sweeps[0].velocity.shape[1]:
            self._begin(STRETCH * self.stretch)
        self.add(glances)
        nodes, counts = np.unique(glances.nodes, return_counts=True)
        self._tries.update(nodes.tolist())
        for node in nodes[counts > 1].tolist():
            self._followed[np.intersect1d(points_around(self.space, node, AROUND * self.pitch_m), nodes)] = True

    def may_follow_up(self, node: int, measured: Bools) -> bool:
        """Whether a point here could be one of those that settle a site."""
        near = self.space.tree.query_ball_point(self.space.surface.nodes_m[node], RING * self.pitch_m)
        return bool(self.sweeps and (self._followed[node] or measured[near + self._beside(node)].any()))

    def uncovered(self, measured: Bools) -> list[int]:
        """Lattice nodes with no usable glance or point. One that failed twice is covered if it is a lone dark spot."""
        seen = self._seen | measured
        lattice = self.space.sweep_lattice(self.pitch_m)
        missing = lattice[~seen[lattice]].tolist()
        return [node for node in missing if self._tries[node] < 2 or not _mostly(seen[self._beside(node)])]

    def to_cover(self, measured: Bools) -> list[int]:
        """The glances that would cover the rest, counted as asked for."""
        nodes: list[int] = []
        for node in self.uncovered(measured):
            if (tries := self._tries[node]) < TRIES:
                nodes += [node, *self._beside(node)] if tries else [node]
                self._tries[node] += 1
        return nodes

    def _beside(self, node: int) -> list[int]:
        surface = self.space.surface
        radius_m = max(0.6 * self.pitch_m, 1.1 * np.sqrt(surface.areas_m2[node]))
        near = self.space.tree.query(surface.nodes_m[node], k=range(2, 6), distance_upper_bound=radius_m)[1]
        return [n for n in near.tolist() if n < len(self._seen) and surface.reachable[n]]

    def smallest_patch_m(self, measured: Bools) -> float:
        looked_m = self.space.surface.nodes_m[self._seen | measured]
        return smallest_patch_m(looked_m, self.space.patch_centres, self.pitch_m)

    def follow_up(
        self, screening: Screening, levels: Levels, settled: Bools, final: bool
    ) -> tuple[list[int], Site | None]:
        """The nodes to glance at again or, with none louder left, a new place that needs full points.

        Surprises at `settled` nodes are left to the full points there, which say more. Unless the verdict is otherwise
        `final`, only gross surprises count: the points still to come explain most of the rest. A surprise whose second
        glance was lost stands.
        """
        surprise = screening.score / screening.expected / (1 if final else PATIENCE)
        material = self.space.groups.least(self.space.tensor(levels.scale_db / MATERIAL_DB)).clamp(min=1)
        confirms = ((surprise > CONFIRMED) & (screening.score > material * screening.band_mean)).any(1).cpu().numpy()
        worst = surprise.amax(1).cpu().numpy()
        loud = np.flatnonzero(worst > SURPRISE)
        loud = loud[np.argsort(-worst[loud], kind="stable")]
        nodes: Ints = screening.nodes.cpu().numpy()[loud]
        positions = self.space.surface.nodes_m[nodes]
        followed = self._followed.copy()
        again: list[int] = []
        for row, (glance, node) in enumerate(zip(loud.tolist(), nodes.tolist(), strict=True)):
            if settled[node] or len(again) >= MAX_FOLLOWED:
                continue
            if not self._followed[node]:
                around = points_around(self.space, node, AROUND * self.pitch_m)
                self._followed[around] = True
                again += [*around, node]
            elif followed[node] and confirms[glance]:
                apart = np.linalg.norm(positions - self.space.surface.nodes_m[node], axis=1) / self.pitch_m
                if (apart < 0.9).sum() >= 2 or self._lost[node]:
                    return again, Site(node, np.unique(nodes[linked(positions, row, self.pitch_m)]))
        return again, None

    def confirmed(self, screening: Screening, levels: Levels, settled: Bools) -> Site | None:
        """The site that the glances so far show, with none asked for."""
        followed = self._followed.copy()
        _, site = self.follow_up(screening, levels, settled, final=True)
        self._followed = followed
        return site

    def peaks(self, sites: list[Site], seen: Observations, band_mean: Tensor) -> Peaks:
        """Shaped by the glances and points, as held against the points outside the sites, which no peak has misled."""
        space = self.space
        region = region_of(space, np.concatenate([site.surprising for site in sites]), self.pitch_m)
        away = seen.first(MAX_CONDITIONED).without(region)
        posterior = condition(fit_prior(space, away), away)
        scored = [scores(space.groups, posterior, seen.unit, band_mean, sweep) for sweep in self.sweeps]
        score, predicted, _ = torch.cat(scored, 1)
        at_points = ((seen.values - posterior.mean(seen.nodes)).square().sum(-1) - seen.noise).T * seen.unit
        nodes = torch.cat([*(sweep.nodes for sweep in self.sweeps), seen.nodes])
        return peaks_in(space, region, nodes, torch.cat([score - predicted, at_points]), self.pitch_m)


def lone_peak(space: Workspace, fit: Fit, sites: list[Site]) -> Site | None:
    """A point that outweighs nearly all the others together, in some band.

    It has landed on a peak. It then misleads the whole fit so badly that no glance stands out.
    """
    seen, prior, bands = fit.seen, fit.posterior.prior, space.groups.bands * fit.seen.unit
    expected = prior.variance(seen.nodes) + prior.roughness[:, None] + seen.noise
    relative = (bands @ seen.values.square().sum(-1)) / (bands @ expected)
    share, row = (relative / relative.sum(1, keepdim=True)).nan_to_num(0).amax(0).max(0)
    node = int(seen.nodes[row])
    if share < LONE_SHARE or len(seen.nodes) < LONE_AMONG or any(node in site.surprising for site in sites):
        return None
    return Site(node, np.array([node]))


def _mostly(seen: Bools) -> bool:
    return bool(seen.sum() >= max(1, len(seen) - 1))


def clear_below(levels: Levels, problem: Problem) -> Floats:
    """(bands,): the most haze through which a patch that would fill the margin to the limit still shows.

    The smallest patch holds 0.14 % of the surface by its mean square, and a glance well off its centre sees 5 % of
    its peak: 35 times the margin's share of the band's mean. That is four times what it takes to surprise.
    """
    margin_db = np.clip(limits_db(problem)[1] - levels.level_db, LEAST_MARGIN_DB, 30)
    return 10 ** (margin_db / 10) - 1
