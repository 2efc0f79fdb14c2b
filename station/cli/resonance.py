"""`station resonance`."""

import argparse
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from station.cli import resonance_train
from station.cli.recordings import inspect_files, judge_files, teach_files
from station.cli.status import Status
from station.cycle.recordings import Channels
from station.cycle.resonance.procedure import ResonanceProcedure, listen_to
from station.errors import BadInput
from station.recipe.loading import load_recipe
from station.recipe.resonance import MAX_C, MIN_C, ResonanceSpec

INSPECTED_HZ = 20.0, 1e6


def run(args: argparse.Namespace) -> Status:
    if args.action == "inspect":
        return _inspect(args)
    loaded = load_recipe(args.recipe)
    if args.action == "train":
        return resonance_train.run(args, loaded)
    if args.temperature is not None and not MIN_C <= args.temperature <= MAX_C:
        raise BadInput(f"--temperature must be from {MIN_C} to {MAX_C} °C")
    procedure = ResonanceProcedure(loaded, args.data, args.temperature)
    return (teach_files if args.action == "teach" else judge_files)(args, loaded, procedure)


def _inspect(args: argparse.Namespace) -> Status:
    low_hz, high_hz = args.band or INSPECTED_HZ
    try:
        spec = ResonanceSpec(min_hz=low_hz, max_hz=high_hz, ring_s=args.ring or ResonanceSpec().ring_s)
    except ValidationError as error:
        raise BadInput("--band must rise, between 1 Hz and 1 MHz, and --ring must be from 0.02 to 5 s") from error

    def describe(path: Path, channels: Channels) -> dict[str, Any]:
        record = listen_to(path, spec, channels)
        peaks = [peak.model_dump() for peak in record.peaks if low_hz <= peak.hz <= high_hz]
        return {"strikes": record.strikes, "spoilt": record.spoilt, "peaks": peaks}

    return inspect_files(args, describe)
