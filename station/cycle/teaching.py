"""Teaching every step of a recipe from reference parts on the bench, for the command line and the service alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from station.cycle.benches import Line
from station.cycle.erp.procedure import ErpProcedure
from station.cycle.erp.teaching import check_count as check_count
from station.cycle.job import Job, Origin, check_serial
from station.cycle.known import Known
from station.cycle.plan import Plan
from station.cycle.procedure import Learnt, Measured
from station.cycle.recording import Outcome
from station.erp.taught import MIN_PARTS
from station.errors import BadInput, StationFault
from station.recipe import Recipe
from station.recipe.loading import parse_toml
from station.records.queries import Filter
from station.records.record import Purpose, Verdict
from station.records.store import Store
from station.worker.interface import Worker


class NotMeasured(StationFault):
    """A reference's cycle was aborted, or ended in an error."""


@dataclass(frozen=True)
class Lesson:
    steps: dict[str, Learnt]
    refused: dict[str, str] = field(default_factory=dict)  # why, by serial

    @property
    def limits(self) -> dict[str, dict[str, Any]]:
        """Proposed, by step. Nothing applies them unasked."""
        return {step: learnt.limits for step, learnt in self.steps.items() if learnt.limits}


class Classroom:
    """Gathers the references. Whoever owns the bench runs each `job`, and hands its outcome to `take`."""

    def __init__(
        self, plan: Plan, line: Line, known: Known, points: int | None = None, modes: Path | None = None
    ) -> None:
        """`points` and `modes` are the ERP step's."""
        if points or modes:
            plan.loaded.recipe.require_erp()
        procedures = tuple(
            each.for_teaching(points, modes) if isinstance(each, ErpProcedure) else each for each in plan.procedures
        )
        plan = replace(plan, procedures=procedures)
        if objections := plan.bench_objections(line.bench):
            raise BadInput("; ".join(objections))
        self.parts: list[Measured] = []
        self.refused: dict[str, str] = {}
        self._plan, self._line = plan, line
        self._known = {serial: dict(values) for serial, values in known.items()}

    def check_new(self, serial: str) -> None:
        check_serials([*(part.record.serial for part in self.parts), serial])

    def known(self, serial: str, given: Mapping[str, float] | None = None) -> dict[str, float]:
        """What is given comes before the table, and that before what the line knows."""
        return {**self._line.known(self._plan, serial), **self._known.get(serial, {}), **(given or {})}

    def job(self, serial: str, worker: Worker, origin: Origin, known: Mapping[str, float] | None = None) -> Job:
        """Blocks. On return the part is on the bench."""
        self._line.present(self._plan, serial)
        self._known[serial] = self.known(serial, known)
        number = len(self.parts) + len(self.refused) + 1
        return replace(self._plan.reference_job(serial, self._line.bench, worker, number), origin=origin)

    def take(self, outcome: Outcome) -> str | None:
        """Why the part is refused, if it is."""
        record = outcome.record
        if record.verdict in (Verdict.ERROR, Verdict.ABORTED):
            raise outcome.fault if isinstance(outcome.fault, BadInput) else NotMeasured(record.reason)
        part = Measured(record, outcome.measurements)
        if objections := self._objections(part):
            self.refused[record.serial] = "; ".join(objections)
        else:
            self.refused.pop(record.serial, None)
            self.parts.append(part)
        return self.refused.get(record.serial)

    def recall(self, store: Store, serial: str, known: Mapping[str, float] | None = None) -> bool:
        """Takes the part from its newest teaching cycle, if that was sound and measured as this recipe asks. Blocks."""
        recipe, simulated = self._plan.loaded.recipe, self._line.bench.simulated
        where = Filter(serial=serial, recipe=recipe.name, purpose=Purpose.TEACHING, simulated=simulated)
        record = next((each for each in store.records(where, newest_first=True) if each.serial == serial), None)
        if record is None or record.verdict in (Verdict.ERROR, Verdict.ABORTED):
            return False
        part = Measured(record, store.measurements(record.id))
        if _measuring(parse_toml(Recipe, record.recipe_toml, serial)) != _measuring(recipe) or self._objections(part):
            return False
        self.parts.append(part)
        self._known[serial] = self.known(serial, known)
        return True

    async def learn(self, worker: Worker) -> Lesson:
        """Stores each step's model in the recipe's folder."""
        if len(self.parts) < MIN_PARTS:
            measured = len(self.parts) + len(self.refused)
            raise BadInput(f"{len(self.refused)} of {measured} parts were refused, and teaching needs {MIN_PARTS}")
        steps = {each.name: await each.learn(self.parts, worker, self._known) for each in self._plan.procedures}
        return Lesson(steps, self.refused)

    def _objections(self, part: Measured) -> list[str]:
        return [why for each in self._plan.procedures for why in each.reference_objections(part)]


def _measuring(recipe: Recipe) -> object:
    """What a reference's data depends on. The ERP step compares its nodes and lines itself."""
    return recipe.steps, recipe.excitation, recipe.resonance, recipe.barkhausen, recipe.simulation


def check_serials(serials: list[str]) -> None:
    for serial in serials:
        check_serial(serial)
        if serials.count(serial) > 1:
            raise BadInput(f"{serial} is given twice; each reference must be another part")
