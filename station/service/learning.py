"""Training, and teaching from recordings. These run in a child process, through `Analysis.work`.

Each leaves its model in the recipe's folder, and imports its step's libraries only there.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

import numpy as np

from station.analysis.process import progress
from station.cycle.known import Known
from station.cycle.procedure import Learnt
from station.recipe.loading import LoadedRecipe
from station.records.store import Store

RecordedStep = Literal["resonance", "barkhausen"]


@dataclass(frozen=True)
class Recordings:
    """What is None is found from each file."""

    step: RecordedStep
    files: Mapping[str, Path]  # by serial
    known: Known
    signal: str | None = None  # the channel of the microphone, or of the pickup coil
    excitation: str | None = None  # that of the hammer, or of the magnetiser
    rate_hz: float | None = None

    def each(self) -> Iterator[tuple[str, Path]]:
        for done, (serial, path) in enumerate(self.files.items()):
            progress(0.9 * done / len(self.files), f"reading {serial}")
            yield serial, path
        progress(0.9, "learning")


def train_resonance(store: Store, loaded: LoadedRecipe, solves: Path, table: Path | None) -> dict[str, Any]:
    """From a table of solved parts or, without one, by finite elements of a built-in shape. No user's code is run."""
    from station.cycle.resonance.files import train_from_table
    from station.cycle.resonance.models import spec_of, store_model
    from station.fem.training import Solving, train

    def tell(done: int, total: int) -> None:
        progress(done / total, f"{done} of {total} parts solved")

    spec = spec_of(loaded)
    trained = train_from_table(spec, table) if table else train(spec, Solving(solves, progress=tell))
    store_model(loaded, loaded.folder, trained)
    modes = zip(np.exp(trained.surface.level).tolist(), (100 * trained.surface.error_sd).tolist(), strict=True)
    rows = [{"mode": number, "hz": hz, "error_percent": error} for number, (hz, error) in enumerate(modes, start=1)]
    return {"solved": trained.solved, "modes": rows}


def learn_recordings(store: Store, loaded: LoadedRecipe, given: Recordings) -> Learnt:
    from station.cycle.recordings import Channels, Recordable

    procedure: Recordable = import_module(f"station.cycle.{given.step}.procedure").prepare(loaded, loaded.folder)
    channels = Channels(given.signal, given.excitation, given.rate_hz)
    return procedure.learn_recordings(given.each(), channels, given.known)
