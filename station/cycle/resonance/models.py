"""The resonance step's two files: what was trained by finite elements, and what was taught on real parts."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from drivers.arrays import Floats
from station.codec import pack
from station.cycle.known import Known, known_value
from station.cycle.resonance.step import STEP, heard_in, temperature_sd
from station.errors import BadInput
from station.models import find_model, load_model, model_path, save_model
from station.recipe.loading import LoadedRecipe
from station.recipe.resonance import ResonanceSpec
from station.records.resonance import ResonanceRecord
from station.resonance.correction import MIN_REFERENCES, Correction, Stated, corrected, learn_correction
from station.resonance.pattern import Pattern, explanations
from station.resonance.search import SPLIT_SHARE, dampings, splits
from station.resonance.surface import Trained
from station.resonance.window import MIN_GOOD_PARTS, learn_window

FORMAT_VERSION = 1
TRAINED = "resonance-trained"


@dataclass(frozen=True, eq=False)
class Taught:
    """Correction factors for the trained model with this fingerprint, or else what good parts alone sound like."""

    fingerprint: str | None
    correction: Correction | None
    window: Pattern | None
    percent_per_k: float
    temperature_sd: float  # of the references' log frequencies
    simulated: bool
    splits: Floats | float = 0.0  # as of a `Pattern`
    damping: Floats | float = 1.0


def spec_of(loaded: LoadedRecipe) -> ResonanceSpec:
    if loaded.recipe.resonance is None:
        raise BadInput(f"the recipe {loaded.recipe.name!r} has no [resonance] step")
    return loaded.recipe.resonance


def load_models(loaded: LoadedRecipe, data_dir: Path) -> tuple[Trained | None, Taught | None]:
    trained, taught = (find_model(loaded, data_dir, kind) for kind in (TRAINED, STEP))
    return (
        load_model(trained, FORMAT_VERSION, Trained) if trained else None,
        load_model(taught, FORMAT_VERSION, Taught) if taught else None,
    )


def store_model(loaded: LoadedRecipe, data_dir: Path, model: Trained | Taught) -> Path:
    path = model_path(loaded, data_dir, TRAINED if isinstance(model, Trained) else STEP)
    save_model(path, FORMAT_VERSION, model)
    return path


def require_trained(spec: ResonanceSpec, trained: Trained | None) -> Trained:
    if trained is None or trained.names != spec.names:
        raise BadInput("The resonance step is not trained for these dimensions. Train it.")
    for each, centre, reach in zip(spec.dimensions, trained.surface.centre_mm, trained.surface.reach_mm, strict=True):
        if max(centre - each.min_mm, each.max_mm - centre) > 1.001 * reach:
            raise BadInput(
                f"The resonance step was trained on {each.name} from {centre - reach:.6g} to {centre + reach:.6g} mm, "
                "which does not cover its tolerance. Train it again."
            )
    return trained


def pattern_of(spec: ResonanceSpec, trained: Trained | None, taught: Taught | None) -> Pattern:
    """Raises `BadInput` if the models are missing, or do not fit the recipe or each other."""
    trained = require_trained(spec, trained) if spec.dimensions else None
    if taught is None:
        raise BadInput("The resonance step is not taught. Teach the recipe.")
    if taught.fingerprint != _fingerprint(trained) or taught.percent_per_k != spec.percent_per_k:
        raise BadInput("The resonance step's training or percent_per_k changed after it was taught. Teach it again.")
    pattern = corrected(trained, taught.correction, _stated(spec)) if trained and taught.correction else taught.window
    assert pattern
    scatter = pattern.scatter + taught.temperature_sd**2
    return replace(pattern, scatter=scatter, splits=taught.splits, damping=taught.damping)


def teach(
    spec: ResonanceSpec, trained: Trained | None, parts: Mapping[str, ResonanceRecord], known: Known, simulated: bool
) -> Taught:
    """`parts` are the references, by serial."""
    heard = {serial: heard_in(spec, part) for serial, part in parts.items()}
    if len(heard) < (least := MIN_REFERENCES if spec.dimensions else MIN_GOOD_PARTS):
        raise BadInput(f"teaching the resonance step needs {least} parts, not {len(heard)}")
    sd = max(temperature_sd(spec, part.temperature_from) for part in parts.values())
    taught = Taught(None, None, None, spec.percent_per_k, sd, simulated)
    if spec.dimensions:
        trained = require_trained(spec, trained)
        references = {serial: (each, _known_mm(trained, serial, known)) for serial, each in heard.items()}
        correction = learn_correction(trained, references, _stated(spec))
        taught = replace(taught, fingerprint=_fingerprint(trained), correction=correction)
    else:
        taught = replace(taught, window=learn_window(heard, (spec.min_hz, spec.max_hz), spec.scatter_percent / 100))
    pattern = pattern_of(spec, trained, taught)
    named = [(explanations(pattern, each)[0].peaks, each) for each in heard.values()]
    # With room for a neighbour that is no taught mode, and comes nearer in another part.
    # The second widest, or a stray peak in one reference would excuse a split for good.
    widest = np.sort([splits(peaks, each, 2 * SPLIT_SHARE) for peaks, each in named], axis=0)[-2]
    return replace(taught, splits=widest, damping=np.max([dampings(*each) for each in named], axis=0))


def report(spec: ResonanceSpec, trained: Trained | None, taught: Taught) -> dict[str, Any]:
    pattern, correction = pattern_of(spec, trained, taught), taught.correction
    columns = {
        "mode": pattern.numbers,
        "hz": np.exp(pattern.surface.level),
        "sd_percent": 100 * np.sqrt(pattern.scatter.diagonal()),
        "fails_from_percent": 100 * pattern.failing_shifts(spec.max_misfit),
    }
    if correction:
        columns |= {"factor": np.exp(correction.log_factors), "references": correction.counts}
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    modes = [dict(zip(columns, row, strict=True)) for row in rows]
    if not correction:
        return {"modes": modes}
    return {
        "modes": modes,
        "scatter_percent": 100 * correction.own_sd,
        "material_percent": 100 * correction.common_sd,
        "dimensions": [
            {"name": each.name, "sd_mm": sd_mm, "tolerance_mm": each.max_mm - each.min_mm}
            for each, sd_mm in zip(spec.dimensions, pattern.nominal_sd_mm().tolist(), strict=True)
        ],
    }


def _known_mm(trained: Trained, serial: str, known: Known) -> np.ndarray:
    values = {name: known_value(known, serial, name, "mm") for name in trained.names}
    for name, centre, reach in zip(trained.names, trained.surface.centre_mm, trained.surface.reach_mm, strict=True):
        if not abs(values[name] - centre) <= reach:
            raise BadInput(
                f"the {name} of {serial} is {values[name]:g} mm, but the training covers {centre - reach:.6g} to "
                f"{centre + reach:.6g} mm"
            )
    return np.array(list(values.values()))


def _stated(spec: ResonanceSpec) -> Stated:
    return Stated(spec.scatter_percent / 100, spec.material_percent / 100, spec.reference_sd_mm)


def _fingerprint(trained: Trained | None) -> str | None:
    return hashlib.sha256(b"".join(pack(trained.surface)[1:])).hexdigest() if trained else None
