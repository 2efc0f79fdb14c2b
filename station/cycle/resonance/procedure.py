"""A recipe's resonance step, with its models."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from drivers.interfaces import Bench
from station.cycle.job import Cycle, Step
from station.cycle.known import Known
from station.cycle.procedure import Learnt, Measured, ModelState
from station.cycle.recordings import Channels
from station.cycle.resonance.files import read_strikes
from station.cycle.resonance.models import load_models, pattern_of, report, require_trained, spec_of, store_model, teach
from station.cycle.resonance.sources import NO_HAMMER, BenchSource, RecordedSource
from station.cycle.resonance.step import STEP, ResonanceStep, judged
from station.cycle.verdict import Findings
from station.errors import BadInput, NotTested
from station.recipe.loading import LoadedRecipe
from station.recipe.resonance import ResonanceSpec
from station.records.resonance import ResonanceRecord
from station.resonance.pattern import Pattern
from station.resonance.window import MIN_MODES
from station.worker.interface import Worker


class ResonanceProcedure:
    name = STEP
    notes = ()

    def __init__(self, loaded: LoadedRecipe, data_dir: Path, temperature_c: float | None = None) -> None:
        """`temperature_c` takes the place of the recipe's."""
        self.spec = spec_of(loaded)
        if temperature_c is not None:
            self.spec = self.spec.model_copy(update={"temperature_c": temperature_c})
        self.trained, taught = load_models(loaded, data_dir)
        self._loaded, self._data_dir = loaded, data_dir
        self._pattern: Pattern | None = None
        try:
            self._pattern = pattern_of(self.spec, self.trained, taught)
            self.model = ModelState(True, bool(taught and taught.simulated))
        except BadInput as obstacle:
            self.model = ModelState(obstacle=str(obstacle))

    def _require_pattern(self) -> Pattern:
        if self._pattern is None:
            raise BadInput(self.model.obstacle)
        return self._pattern

    def objections(self, bench: Bench) -> list[str]:
        return [] if bench.hammer else [NO_HAMMER]

    def step(self, bench: Bench, worker: Worker) -> Step:
        return ResonanceStep(self.spec, BenchSource(bench, self.spec), self._require_pattern())

    def recorded_step(self, path: Path, channels: Channels) -> Step:
        source = RecordedSource(read_strikes(path, channels, self.spec.ring_s))
        return ResonanceStep(self.spec, source, self._require_pattern())

    def reference_step(self, bench: Bench, worker: Worker, number: int) -> Step:
        return ResonanceStep(self.spec, BenchSource(bench, self.spec), None)

    def reference_objections(self, part: Measured) -> list[str]:
        peaks = len(part.record.resonance.peaks) if part.record.resonance else 0
        return [] if peaks >= MIN_MODES else [f"it rings at {peaks} frequencies, and {MIN_MODES} are needed"]

    async def learn(self, parts: Sequence[Measured], worker: Worker, known: Known) -> Learnt:
        records = {part.record.serial: part.record.resonance for part in parts if part.record.resonance}
        return await asyncio.to_thread(self._learn, records, known, any(part.record.simulated for part in parts))

    def learn_recordings(self, files: Iterable[tuple[str, Path]], channels: Channels, known: Known) -> Learnt:
        if self.spec.dimensions:  # before the files, which may take long
            require_trained(self.spec, self.trained)
        records = {serial: listen_to(path, self.spec, channels) for serial, path in files}
        return self._learn(records, known, simulated=False)

    def _learn(self, parts: Mapping[str, ResonanceRecord], known: Known, simulated: bool) -> Learnt:
        taught = teach(self.spec, self.trained, parts, known, simulated)
        lesson = {"references": list(parts), **report(self.spec, self.trained, taught)}
        return Learnt(store_model(self._loaded, self._data_dir, taught), lesson)

    async def rejudge(self, part: Measured, worker: Worker) -> Findings | None:
        record = part.record.resonance
        if not (self._pattern and record and record.peaks):
            return None
        return (await asyncio.to_thread(judged, self.spec, self._pattern, record))[1]


def prepare(loaded: LoadedRecipe, data_dir: Path) -> ResonanceProcedure:
    return ResonanceProcedure(loaded, data_dir)


def listen_to(path: Path, spec: ResonanceSpec, channels: Channels) -> ResonanceRecord:
    """The peaks of every strike in a recording. Nothing is judged."""
    step = ResonanceStep(spec, RecordedSource(read_strikes(path, channels, spec.ring_s)), None)
    cycle = Cycle(path.name, teaching=True, report=lambda event: None)
    try:
        asyncio.run(step.run(cycle))
    except NotTested as error:
        raise BadInput(f"{path}: {error}") from error
    record: ResonanceRecord = cycle.details[STEP]
    return record
