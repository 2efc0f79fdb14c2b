"""Gives a problem its radiation matrix, which is computed once for a part type and kept in the data folder.

A child process of low priority computes it: NGSolve holds the interpreter for seconds at a time, which would stall
the station's loop even from another thread. Task and answer cross its pipes pickled, since both ends are this program.
"""

import hashlib
import os
import pickle
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

from drivers.arrays import Floats
from drivers.recorded.mesh import triangulated
from station import models
from station.children import start_child, take_pipes
from station.codec import pack
from station.erp.problem import Problem
from station.errors import BadInput, StationFault
from station.radiation.hull import Hull, closed_hull
from station.radiation.matrix import Radiation, Unsuitable
from station.radiation.tabulation import Progress
from station.recipe.loading import LoadedRecipe
from station.recipe.problems import bench_problem
from station.recipe.surfaces import SCANNED_SUFFIX, recipe_mesh
from station.watching import Watch

FORMAT_VERSION = 2  # raise it when the same task would give another matrix
FOLDER = "radiation"
KEPT_FILES, KEPT_IN_MEMORY = 20, 4
DEADLINE_S = 4 * 3600.0
_LOOK_S = 0.2  # between looks at whether the matrix is still wanted


@dataclass(frozen=True, eq=False)
class _Task:
    """All that the matrix depends on. The air's density is a factor outside it."""

    hull: Hull | None  # None for a baffled part
    nodes_m: Floats
    areas_m2: Floats
    normals: Floats
    lines_hz: Floats
    sound_speed_m_s: float

    def path(self, data_dir: Path) -> Path:
        return data_dir / FOLDER / f"{hashlib.sha256(b''.join(pack(self))).hexdigest()[:32]}-{FORMAT_VERSION}.npz"

    def solve(self, progress: Progress) -> Radiation:
        given = self.nodes_m, self.areas_m2, self.normals, self.lines_hz, self.sound_speed_m_s, progress
        if self.hull is None:
            from station.radiation.rayleigh import baffled

            return baffled(*given)
        from station.radiation.boundary import closed

        return closed(self.hull, *given)


@dataclass
class _Slot:
    """One task's matrix. Whoever asks for it while it is computed waits, rather than computing it again."""

    lock: threading.Lock
    radiation: Radiation | None = None


@lru_cache(KEPT_IN_MEMORY)
def _slot(name: str) -> _Slot:
    return _Slot(threading.Lock())


def with_radiation(problem: Problem, loaded: LoadedRecipe, data_dir: Path, watch: Watch | None = None) -> Problem:
    """Blocks, the first time for seconds or, with a closed surface, minutes. A problem on ERP needs no matrix."""
    if problem.quantity == "erp":
        return problem
    task = _task(problem, loaded)
    path, watch = task.path(data_dir), watch or (Watch(_printed) if task.hull else Watch())
    with (slot := _slot(path.name)).lock:
        slot.radiation = slot.radiation or _stored(path) or _computed(task, watch)
        _keep(path, slot.radiation)
        return replace(problem, radiation=slot.radiation)


def compute_radiation(loaded: LoadedRecipe, data_dir: Path, watch: Watch | None = None) -> None:
    """The matrix that the recipe needs on the bench, if any, so that preparing the recipe is then quick."""
    if (erp := loaded.recipe.erp) and erp.quantity == "radiated":
        with_radiation(bench_problem(loaded), loaded, data_dir, watch)


def awaits_radiation(loaded: LoadedRecipe, data_dir: Path) -> bool:
    """Whether preparing the recipe would take minutes."""
    if not ((erp := loaded.recipe.erp) and erp.radiator == "closed"):
        return False
    return not _task(bench_problem(loaded), loaded).path(data_dir).exists()


def _printed(share: float, message: str) -> None:
    print(f"station: {message}", file=sys.stderr, flush=True)


def _task(problem: Problem, loaded: LoadedRecipe) -> _Task:
    erp, surface = loaded.recipe.require_erp(), problem.surface
    hull = _hull(loaded) if erp.radiator == "closed" else None
    return _Task(hull, surface.nodes_m, surface.areas_m2, surface.normals, problem.lines_hz, erp.sound_speed_m_s)


def _hull(loaded: LoadedRecipe) -> Hull:
    name = loaded.recipe.surface.mesh
    if not name or name.lower().endswith(SCANNED_SUFFIX):
        raise _unsuitable('erp.radiator = "closed" needs surface.mesh, an STL, OBJ or UFF file of the whole part')
    mesh = recipe_mesh(loaded)
    try:
        return closed_hull(mesh.nodes_m, triangulated(mesh))
    except Unsuitable as error:
        raise _unsuitable(error) from error


def _unsuitable(why: object) -> BadInput:
    return BadInput(f"no radiated power for this surface: {why}")


def _stored(path: Path) -> Radiation | None:
    try:
        return models.load_model(path, FORMAT_VERSION, Radiation)
    except BadInput:  # it is missing, damaged or of another version, and can be made again
        with suppress(OSError):
            path.unlink()
        return None


def _keep(path: Path, radiation: Radiation) -> None:
    """Those used longest ago make room."""
    if not path.exists():
        models.save_model(path, FORMAT_VERSION, radiation)
    with suppress(OSError):  # another process may be making room too
        os.utime(path)
        for old in sorted(path.parent.glob("*.npz"), key=os.path.getmtime)[:-KEPT_FILES]:
            old.unlink()


def _computed(task: _Task, watch: Watch) -> Radiation:
    if task.hull and not find_spec("ngsolve"):
        raise BadInput("a closed surface's radiation needs NGSolve: pip install 'eol-station[fem]'")
    watch.tell(0, "computing the radiation matrix")
    ends_s = time.monotonic() + DEADLINE_S

    def guard() -> None:
        while child.poll() is None and time.monotonic() < ends_s and not watch.over.wait(_LOOK_S):
            pass
        child.kill()

    try:
        with start_child([__name__], {}, low_priority=True) as child:
            assert child.stdin and child.stdout
            threading.Thread(target=guard, name="radiation", daemon=True).start()
            try:
                pickle.dump(task, child.stdin)
                child.stdin.flush()
                answer: Radiation | Unsuitable | tuple[int, int]
                while isinstance(answer := pickle.load(child.stdout), tuple):
                    done, planned = answer
                    watch.tell(done / planned, f"radiation matrix: {done} of {planned} frequencies are solved")
            finally:
                child.kill()
    except (OSError, EOFError, pickle.UnpicklingError) as error:
        raise StationFault(
            f"the process that computes the radiation matrix failed, ran out of memory or took over {DEADLINE_S:g} s"
        ) from error
    if isinstance(answer, Unsuitable):
        raise _unsuitable(answer)
    return answer


def _serve() -> None:
    reading, writing = take_pipes()
    from_station, to_station = os.fdopen(reading, "rb"), os.fdopen(writing, "wb")
    task: _Task = pickle.load(from_station)

    def end_with_station() -> None:
        os.read(reading, 1)
        os._exit(1)

    def send(message: object) -> None:
        pickle.dump(message, to_station)
        to_station.flush()

    threading.Thread(target=end_with_station, name="lifeline", daemon=True).start()
    try:
        send(task.solve(lambda done, planned: send((done, planned))))
    except Unsuitable as error:
        send(error)


if __name__ == "__main__":
    _serve()
