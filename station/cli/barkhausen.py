"""`station barkhausen`."""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from station.cli.recordings import inspect_files, judge_files, teach_files
from station.cli.status import Status
from station.cycle.barkhausen.files import read_recording
from station.cycle.barkhausen.procedure import prepare
from station.cycle.recordings import Channels
from station.errors import BadInput
from station.recipe.barkhausen import MAX_PACKETS, BarkhausenSpec
from station.recipe.loading import load_recipe


def run(args: argparse.Namespace) -> Status:
    if args.action == "inspect":
        return inspect_files(args, partial(_describe, args))
    loaded = load_recipe(args.recipe)
    return (teach_files if args.action == "teach" else judge_files)(args, loaded, prepare(loaded, args.data))


def _describe(args: argparse.Namespace, path: Path, channels: Channels) -> dict[str, Any]:
    recording, usual = read_recording(path, channels), BarkhausenSpec()
    if not (frequency_hz := args.frequency or recording.frequency_hz()):
        raise BadInput("nothing in it repeats like bursts of noise: give the magnetising frequency with --frequency")
    low_hz, high_hz = args.band or (usual.low_hz, min(usual.high_hz, recording.top_hz))
    settings = {"frequency_hz": float(f"{frequency_hz:.3g}"), "low_hz": low_hz, "high_hz": high_hz}
    try:
        spec = BarkhausenSpec.model_validate(settings | {"max_packets": MAX_PACKETS})
    except ValidationError as error:
        why = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise BadInput(
            f"{low_hz:g} to {high_hz:g} Hz at {frequency_hz:.3g} Hz: {why}; give --frequency or --band"
        ) from error
    record = recording.pool(spec).record()
    report = {
        "rate_hz": recording.rate_hz,
        **settings,
        "split_by": "envelope" if recording.field_v is None else "excitation",
        "packets": record.packets,
        "features": [{"name": name, **each.model_dump()} for name, each in record.features.items()],
    }
    return report | {"envelope_v": record.envelope_v} if args.json else report
