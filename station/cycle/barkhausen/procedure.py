"""A recipe's Barkhausen step, with its taught references."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from drivers.interfaces import BarkhausenSensor, Bench
from station.barkhausen.features import NAMES, Reading, in_common
from station.barkhausen.judging import Assessor, Limit, References, validation
from station.barkhausen.masters import MIN_MASTERS, outliers
from station.barkhausen.packets import MIN_OVERSAMPLING
from station.barkhausen.regression import MIN_SPECIMENS, regress
from station.barkhausen.sensitivity import sensitivity
from station.cycle.barkhausen.files import read_pool
from station.cycle.barkhausen.step import (
    STEP,
    Assess,
    BarkhausenStep,
    RecordedBarkhausenStep,
    barkhausen_findings,
    magnetising_of,
    reading_of,
)
from station.cycle.job import Step
from station.cycle.known import Known, known_value
from station.cycle.procedure import Learnt, Measured, ModelState
from station.cycle.recordings import Channels
from station.cycle.verdict import Findings
from station.errors import BadInput, NotTested
from station.models import find_model, load_model, model_path, save_model
from station.recipe.barkhausen import BarkhausenSpec
from station.recipe.loading import LoadedRecipe
from station.worker.interface import Worker

FORMAT_VERSION = 1
SPECIMEN = "specimen"
_NO_SENSOR = "the bench has no Barkhausen sensor"
_BY_FLUX = "found by the yoke's flux in the coil"
_BY_NOISE = "not measured, since the coil's signal holds none of the yoke's flux; only limits allow for unseen_gap_db"


@dataclass(frozen=True, eq=False)
class Taught:
    references: References
    magnetising: dict[str, float]
    simulated: bool


class BarkhausenProcedure:
    name = STEP
    notes = ()

    def __init__(self, spec: BarkhausenSpec, taught: Taught | None, model_file: Path) -> None:
        self.spec = spec
        self._model_file = model_file
        self._limits = [Limit(**each.model_dump()) for each in spec.limits]
        obstacle = self._mismatch(taught) if taught else "The Barkhausen step is not taught. Teach the recipe."
        self.model = ModelState(not obstacle, bool(taught and taught.simulated), obstacle)
        self._taught = taught
        self._assessor = cache(self._assessor_of)

    def objections(self, bench: Bench) -> list[str]:
        if not (sensor := bench.barkhausen):
            return [_NO_SENSOR]
        most = {"amplitude_v": sensor.limit_v, "high_hz": sensor.rate_hz / MIN_OVERSAMPLING}
        return [
            f"barkhausen.{key} is {getattr(self.spec, key):g}, but this bench allows at most {limit:g}"
            for key, limit in most.items()
            if getattr(self.spec, key) > limit
        ]

    def step(self, bench: Bench, worker: Worker) -> Step:
        return BarkhausenStep(self.spec, _sensor(bench), self._assess())

    def recorded_step(self, path: Path, channels: Channels) -> Step:
        return RecordedBarkhausenStep(read_pool(path, self.spec, channels), self._assess())

    def reference_step(self, bench: Bench, worker: Worker, number: int) -> Step:
        return BarkhausenStep(self.spec, _sensor(bench), None)

    def reference_objections(self, part: Measured) -> list[str]:
        return [] if part.record.barkhausen else ["no Barkhausen packets were taken"]

    async def rejudge(self, part: Measured, worker: Worker) -> Findings | None:
        record = part.record.barkhausen
        if not (self.model.taught and record and record.magnetising == magnetising_of(self.spec)):
            return None
        try:
            return barkhausen_findings(self.spec, record, await asyncio.to_thread(self._assess(), reading_of(record)))
        except NotTested:
            return None

    async def learn(self, parts: Sequence[Measured], worker: Worker, known: Known) -> Learnt:
        readings = {part.record.serial: reading_of(part.record.barkhausen) for part in parts if part.record.barkhausen}
        simulated = any(part.record.simulated for part in parts)
        return await asyncio.to_thread(self._learn, readings, known, simulated)

    def learn_recordings(self, files: Iterable[tuple[str, Path]], channels: Channels, known: Known) -> Learnt:
        readings = {serial: reading_of(read_pool(path, self.spec, channels).record()) for serial, path in files}
        return self._learn(readings, known, simulated=False)

    def _learn(self, by_serial: Mapping[str, Reading], known: Known, simulated: bool) -> Learnt:
        serials, readings = list(by_serial), in_common(list(by_serial.values()))
        odd = [] if self._limits else [serials[i] for i in outliers(readings, self.spec.window_sd)]
        kept = tuple(serial for serial in serials if serial not in odd)
        # Where no specimen is stated, each reading is one of its own.
        names = [str(known.get(serial, {}).get(SPECIMEN, f"serial {serial}")) for serial in kept]
        references = References(
            serials=kept,
            readings=tuple(readings[serials.index(serial)] for serial in kept),
            specimens=np.unique(names, return_inverse=True)[1],
            labels={limit.quantity: _labels(limit, kept, known) for limit in self._limits},
        )
        least = MIN_SPECIMENS if self._limits else MIN_MASTERS
        if len(set(names)) < least:
            unlike = f" ({', '.join(odd)} is unlike the rest)" if odd else ""
            raise BadInput(f"the Barkhausen step needs {least} specimens, not {len(set(names))}{unlike}")
        report = {
            "references": list(kept),
            "outliers": odd,
            "lift_off": _BY_FLUX if all(each.coupling_v for each in references.readings) else _BY_NOISE,
            **_report(self._assessor_of(references, len(NAMES))),
        }
        save_model(self._model_file, FORMAT_VERSION, Taught(references, dict(magnetising_of(self.spec)), simulated))
        return Learnt(self._model_file, report)

    def _assess(self) -> Assess:
        if self.model.obstacle or not self._taught:
            raise BadInput(self.model.obstacle)
        references = self._taught.references
        return lambda reading: self._assessor(references, len(reading.mean)).assess(reading)

    def _assessor_of(self, references: References, features: int) -> Assessor:
        return Assessor(
            references, self._limits, self.spec.prior, self.spec.window_sd, features, self.spec.unseen_gap_db
        )

    def _mismatch(self, taught: Taught) -> str | None:
        labels = taught.references.labels
        changes = [
            f"{key} is {value:g} instead of {taught.magnetising.get(key)}"
            for key, value in magnetising_of(self.spec)
            if taught.magnetising.get(key) != value
        ]
        for limit in self._limits:
            if limit.quantity not in labels:
                changes.append(f"the references' {limit.quantity} is not known")
            elif fault := _unseen(limit, labels[limit.quantity]):
                changes.append(fault)
        if labels and not self._limits:
            changes.append("a window needs good masters, and these references span a range")
        return f"The Barkhausen model is not used, because {changes[0]}. Teach the recipe again." if changes else None


def prepare(loaded: LoadedRecipe, data_dir: Path) -> BarkhausenProcedure:
    if (spec := loaded.recipe.barkhausen) is None:
        raise BadInput(f"the recipe {loaded.recipe.name!r} has no [barkhausen] step")
    path = find_model(loaded, data_dir, STEP)
    taught = load_model(path, FORMAT_VERSION, Taught) if path else None
    return BarkhausenProcedure(spec, taught, model_path(loaded, data_dir, STEP))


def _sensor(bench: Bench) -> BarkhausenSensor:
    if not bench.barkhausen:
        raise BadInput(_NO_SENSOR)
    return bench.barkhausen


def _labels(limit: Limit, serials: Sequence[str], known: Known) -> np.ndarray:
    labels = np.array([known_value(known, serial, limit.quantity, limit.unit) for serial in serials])
    if fault := _unseen(limit, labels):
        raise BadInput(fault)
    if len(np.unique(np.clip(labels, limit.lower, limit.upper))) == 1:
        raise BadInput(f"no reference's {limit.quantity} is within the limits: are the values in another unit?")
    return labels


def _unseen(limit: Limit, labels: np.ndarray) -> str | None:
    """A regression draws a part towards its references, so it must have seen the far side of each limit."""
    below = limit.lower is None or labels.min() < limit.lower
    above = limit.upper is None or labels.max() > limit.upper
    if below and above and len(np.unique(labels)) >= 3:
        return None
    return (
        f"the references' {limit.quantity} runs from {labels.min():g} to {labels.max():g}: "
        "they need three different values or more, and one beyond each limit"
    )


def _report(assessor: Assessor) -> dict[str, Any]:
    if not assessor.limits:
        return {"windows": [asdict(limit) for limit in assessor.windows]}
    readings, specimens = assessor.readings, assessor.references.specimens
    quantities = {}
    for quantity, labels in assessor.references.labels.items():
        fits = {
            prior: regress(readings, labels, specimens, prior, assessor.gain_sd_db)[1]
            for prior in ("evidence", "kl", "least-squares")
        }
        quantities[quantity] = {
            "priors": [{"prior": prior, **validation(beliefs, labels)} for prior, beliefs in fits.items()],
            "single_packets": [asdict(row) for row in sensitivity(readings, labels, specimens)],
        }
    return {"quantities": quantities}
