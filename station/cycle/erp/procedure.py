"""The ERP step of one recipe on a bench: testing, teaching and judging again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

from drivers.arrays import Floats, Ints
from drivers.interfaces import Bench
from station.cycle.erp import review, teaching
from station.cycle.erp.live import sweep_s
from station.cycle.erp.problems import with_fixed_points, with_taught
from station.cycle.erp.step import STEP, ErpStep
from station.cycle.procedure import Learnt, Measured, ModelState
from station.cycle.verdict import Findings
from station.erp import lattice
from station.erp.problem import Problem
from station.erp.surface import Surface
from station.erp.taught import MIN_POINTS, TEACHING_POINTS
from station.errors import BadInput
from station.measure.bench import BenchProbe
from station.measure.objections import objections
from station.recipe import LoadedRecipe, bench_problem, load_modes, load_taught
from station.recipe.radiation import with_radiation
from station.recipe.surfaces import sight_objections
from station.worker.interface import Worker

USUAL_UNTAUGHT_POINTS = 100  # about what a good part takes in the benchmarks


def prepare(loaded: LoadedRecipe, data_dir: Path, untaught: bool = False) -> "ErpProcedure":
    """`untaught` ignores the model, and waives the limit that needs it."""
    bare, taught, unreadable = with_radiation(bench_problem(loaded), loaded, data_dir), None, None
    try:
        taught = None if untaught else load_taught(loaded, data_dir)
    except BadInput as error:  # it must not stand in the way of teaching again
        unreadable = str(error)
    problem, notes = with_taught(bare, loaded.recipe, taught, untaught)
    if taught and problem.taught:
        model = ModelState(taught=True, simulated=taught.provenance.simulated)
    else:
        model = ModelState(obstacle=unreadable or (notes[0] if notes and not untaught else None))
    return ErpProcedure(loaded, data_dir, problem, model, notes, unreadable)


@dataclass(frozen=True, eq=False)
class ErpProcedure:
    name: ClassVar[str] = STEP

    loaded: LoadedRecipe
    data_dir: Path
    problem: Problem
    model: ModelState
    notes: tuple[str, ...]
    unreadable: str | None  # why the model's file cannot be read
    teaching_points: int | None = None
    modes: Floats | None = None

    @property
    def surface(self) -> Surface:
        return self.problem.surface

    @cached_property
    def smallest_patch_m(self) -> float:
        """As planned. Short bending waves make it smaller and dark spots larger, so each record states its own."""
        looked_m = self.surface.nodes_m[self._lattice]
        return lattice.smallest_patch_m(looked_m, lattice.patch_centres(self.surface), self.problem.widest_pitch_m)

    @property
    def expected_cycle_s(self) -> float:
        """For a good part well inside its limits, with no point or glance repeated."""
        return self._cycle_s(self.problem.least_points if self.problem.taught else USUAL_UNTAUGHT_POINTS)

    @property
    def longest_cycle_s(self) -> float:
        """Likewise, for a part that takes every point that it may."""
        return self._cycle_s(self.problem.max_points)

    def objections(self, bench: Bench) -> list[str]:
        recipe = self.loaded.recipe
        unseen = sight_objections(recipe.surface, self.surface)
        return unseen + objections(bench, recipe.excitation, self._surface_on(bench), self.problem.lines_hz)

    def step(self, bench: Bench, worker: Worker) -> ErpStep:
        if self.unreadable:
            raise BadInput(self.unreadable)
        return self._step(self.problem, bench, worker)

    def for_teaching(self, points: int | None = None, modes: Path | None = None) -> Self:
        """With this many points on each reference, and the mode shapes in this file."""
        if points is not None and points < (least := min(MIN_POINTS, self.surface.reachable_nodes)):
            raise BadInput(f"teaching needs at least {least} points on each part, not {points}")
        with_fixed_points(self.problem, points)  # refuses too many, before any part is measured
        return replace(self, teaching_points=points, modes=load_modes(modes, self.surface) if modes else None)

    def reference_step(self, bench: Bench, worker: Worker, number: int) -> ErpStep:
        points = self.teaching_points or min(TEACHING_POINTS, self.surface.reachable_nodes)
        problem = replace(self.problem, taught=None, paper=None, fixed_points=points, seed=number)
        return self._step(problem, bench, worker)

    def reference_objections(self, part: Measured) -> list[str]:
        if part.measurements and not review.measured_on(part.measurements, self.problem):
            return ["it was measured on another surface or on other lines"]
        return teaching.reference_objections(part)

    async def learn(
        self, parts: Sequence[Measured], worker: Worker, known: Mapping[str, Mapping[str, float]]
    ) -> Learnt:
        references = [teaching.as_reference(part) for part in parts]
        problem, simulated = replace(self.problem, taught=None), any(part.record.simulated for part in parts)
        return await teaching.learn(
            self.loaded, self.data_dir, problem, references, worker, self.modes, simulated=simulated
        )

    async def rejudge(self, part: Measured, worker: Worker) -> Findings | None:
        return None if self.unreadable else await review.rejudge(part, self.loaded.recipe, self.problem, worker)

    def _step(self, problem: Problem, bench: Bench, worker: Worker) -> ErpStep:
        recipe = self.loaded.recipe
        probe = BenchProbe(bench, recipe.excitation, self._surface_on(bench), problem.lines_hz)
        return ErpStep(worker, probe, problem, recipe.require_erp().max_cycle_s, bench.clock.now_s, recipe.excitation)

    def _surface_on(self, bench: Bench) -> Surface:
        if not bench.simulated:
            return self.surface
        from station.cycle.erp.simulation import as_simulated  # a real station never loads the simulator

        return as_simulated(self.loaded.recipe, self.surface)

    @cached_property
    def _lattice(self) -> Ints:
        return lattice.sweep_lattice(self.surface, self.problem.widest_pitch_m)

    def _cycle_s(self, points: int) -> float:
        excitation, limit_s = self.loaded.recipe.excitation, self.loaded.recipe.require_erp().max_cycle_s
        points = min(points, self.problem.max_points, self.surface.reachable_nodes)
        if paper := self.problem.paper:
            points = min(points + (paper.refine_to_points or paper.points), self.surface.reachable_nodes)
        settlings = 1
        if excitation.kind == "chirp":  # the sweep needs a multisine, and later points the chirp again
            settlings = 2 if points <= self.problem.least_points else 3
        laser_s = (
            settlings * excitation.settle_s + points * excitation.point_s + sweep_s(excitation, len(self._lattice))
        )
        return min(laser_s, limit_s or laser_s)
