"""From a recipe to its trained model. The solves run in other processes, and each is kept as soon as it is done."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib import resources
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from scipy.linalg import hadamard
from scipy.stats import qmc

from drivers.arrays import Floats
from station.errors import BadInput, StationFault
from station.fem.processes import Submit, local_solves
from station.fem.study import Material, Study, solve_part
from station.models import open_arrays, save_arrays
from station.recipe.resonance import ResonanceSpec
from station.resonance.surface import Trained, fit_surface, quadratic_terms, scaled, trained

REACH = 1.5  # of the tolerances
SOLVES_PER_TERM = 3
STALL_S = 3600.0
CONNECT_S = 10.0
_KEPT_VERSION = 1

Part = tuple[tuple[float, ...], bool]  # its dimensions, and whether it is solved on a fine mesh too


@dataclass(frozen=True)
class Solving:
    """Where the solves run, and who watches them."""

    folder: Path  # keeps finished solves, so that a training that was stopped resumes
    processes: int | None = None  # None: one for each core
    scheduler: str | None = None  # the address of a Dask cluster, in place of local processes
    progress: Callable[[int, int], None] = lambda done, total: None


def train(spec: ResonanceSpec, solving: Solving, source: str | None = None) -> Trained:
    """Blocks. `source` is a geometry file's text.

    Many coarse solves give the surface its form, and a few fine ones correct its level and slopes.
    """
    study, (centre_mm, reach_mm) = study_of(spec, source), training_range(spec)
    count = len(centre_mm)
    # Bunched towards the ends of each range, where a quadratic would otherwise be at its worst.
    spread = np.cos(np.pi * qmc.LatinHypercube(count, seed=0).random(SOLVES_PER_TERM * quadratic_terms(count)))
    corners = 0.6 * hadamard(2 ** count.bit_length())[:, 1 : count + 1]
    mm = centre_mm + reach_mm * np.vstack([corners, spread])
    parts = [(tuple(row), index < len(corners)) for index, row in enumerate(mm.tolist())]
    log_hz = [np.log(each) for each in solve_parts(study, parts, solving)]

    surface = fit_surface(mm, np.array([each[0] for each in log_hz]), centre_mm, reach_mm)
    design = np.column_stack([np.ones(len(corners)), scaled(mm[: len(corners)], centre_mm, reach_mm)])
    gain = np.linalg.lstsq(design, np.array([fine - coarse for coarse, fine in log_hz[: len(corners)]]))[0]
    surface = replace(surface, level=surface.level + gain[0], linear=surface.linear + gain[1:].T)
    return trained(spec.names, surface, len(parts), (spec.min_hz, spec.max_hz))


def training_range(spec: ResonanceSpec) -> tuple[Floats, Floats]:
    """Its centre, and how far it reaches to either side."""
    low, high = np.array([(each.min_mm, each.max_mm) for each in spec.require_dimensions()]).T
    return (low + high) / 2, REACH * (high - low) / 2


def study_of(spec: ResonanceSpec, source: str | None = None) -> Study:
    model, nominal_mm = spec.model, tuple(training_range(spec)[0].tolist())
    if source is None:
        if model.geometry is None:
            raise BadInput("resonance.model.geometry names no built-in shape: give a geometry file or a table")
        source = (resources.files("station.fem") / "rod.py").read_text(encoding="utf-8")
    material = Material(model.youngs_gpa, model.poisson, model.density_kg_m3)
    return Study(source, spec.names, nominal_mm, material, model.mesh_mm, spec.max_hz)


def solve_parts(study: Study, parts: Sequence[Part], solving: Solving) -> list[Floats]:
    """For each part, what `solve_part` gives."""
    keys = (repr((version("eol-station"), study, part)).encode() for part in parts)
    paths = [solving.folder / f"{hashlib.sha256(key).hexdigest()[:32]}.npz" for key in keys]
    solved = {path: hz for path in paths if (hz := _kept(path)) is not None}
    solving.progress(len(solved), len(paths))
    if todo := {path: part for path, part in zip(paths, parts, strict=True) if path not in solved}:
        with _solver(solving, len(todo)) as submit:
            for path, hz in _results(submit, study, todo):
                save_arrays(path, _KEPT_VERSION, {"hz": hz})
                solved[path] = hz
                solving.progress(len(solved), len(paths))
    return [solved[path] for path in paths]


def _kept(path: Path) -> Floats | None:
    with suppress(BadInput), open_arrays(path, _KEPT_VERSION) as file:  # a missing or damaged one is solved again
        return file["hz"]
    return None


def _results(submit: Submit, study: Study, todo: dict[Path, Part]) -> Iterator[tuple[Path, Floats]]:
    waiting = {submit(study, *part): path for path, part in todo.items()}
    idle_s, look_s = 0.0, 0.2  # on Windows, Ctrl-C does not end a wait
    while waiting:
        done = wait(waiting, look_s, FIRST_COMPLETED).done
        idle_s = 0.0 if done else idle_s + look_s
        for future in done:
            yield waiting.pop(future), np.array(future.result())
        if idle_s > STALL_S:
            raise StationFault(f"no solve has finished in {STALL_S:.0f} s")


@contextmanager
def _solver(solving: Solving, parts: int) -> Iterator[Submit]:
    if not find_spec("distributed" if solving.scheduler else "ngsolve"):
        raise BadInput("training by finite elements needs the extra fem: pip install 'eol-station[fem]'")
    if not solving.scheduler:
        with local_solves(min(solving.processes or os.cpu_count() or 1, parts)) as submit:
            yield submit
        return

    from distributed import Client

    try:
        client = Client(solving.scheduler, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BadInput(f"no Dask scheduler answers at {solving.scheduler}: {error}") from error
    with client:  # closing it withdraws the solves that have not started
        yield partial(client.get_executor().submit, solve_part)
