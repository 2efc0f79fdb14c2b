"""Teaching the ERP step: from good parts, in scans or stored cycles, to a model on disk and its report."""

import asyncio
import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from drivers.arrays import Floats
from drivers.recorded import Scan
from station.cycle.procedure import Learnt, Measured
from station.erp.problem import Problem
from station.erp.samples import Point
from station.erp.taught import MAX_PARTS, MIN_PARTS, Lesson, Reference
from station.errors import BadInput
from station.recipe import LoadedRecipe, load_modes, load_scan, save_taught, scan_references, taught_path
from station.recipe.limits import erp_limits
from station.recipe.radiation import with_radiation
from station.records.progress import Progress, unwatched
from station.watching import Watch, watched
from station.worker.interface import Worker

RATTLING_POINTS = 2  # refuse a reference; noise can pass for a rattle at a single one
_READING = 0.7  # of the progress of teaching from scans


def check_count(parts: int) -> None:
    if not MIN_PARTS <= parts <= MAX_PARTS:
        raise BadInput(f"teaching takes {MIN_PARTS} to {MAX_PARTS} good parts, not {parts}")


def scan_serials(paths: Sequence[Path]) -> dict[str, Path]:
    """By the files' stems or, where those do not tell them apart, by their paths."""
    files = [path.resolve() for path in paths]
    if twice := next((file for file in files if files.count(file) > 1), None):
        raise BadInput(f"{twice} is given twice; each reference must be another part")
    by_stem = {path.stem: path for path in paths}
    return by_stem if len(by_stem) == len(paths) else {str(path): path for path in paths}


async def learn_scans(
    loaded: LoadedRecipe,
    data_dir: Path,
    scans: Mapping[str, Path],
    worker: Worker,
    modes: Path | None = None,
    report: Progress = unwatched,
) -> Learnt:
    """`scans` are full scans by serial, and `modes` a file of finite-element mode shapes."""

    def read(watch: Watch) -> Iterator[tuple[str, Scan]]:
        for done, (serial, path) in enumerate(scans.items()):
            watch.tell(_READING * done / len(scans), f"reading {serial}")
            yield serial, load_scan(path)

    check_count(len(scans))
    bare, references = await watched(lambda watch: scan_references(loaded, read(watch)), report)
    problem = await watched(partial(with_radiation, bare, loaded, data_dir), report)
    report(_READING, f"learning from {len(scans)} scans")
    shapes = await asyncio.to_thread(load_modes, modes, problem.surface) if modes else None
    return await learn(loaded, data_dir, problem, references, worker, shapes, simulated=False)


async def learn(
    loaded: LoadedRecipe,
    data_dir: Path,
    problem: Problem,
    references: Sequence[Reference],
    worker: Worker,
    modes: Floats | None,
    *,
    simulated: bool,
) -> Learnt:
    check_count(len(references))
    lesson = await worker.teach(problem, references, modes)
    serials = [reference.serial for reference in references]
    kept = [serial for serial in serials if serial not in lesson.outliers]
    path, recipe = taught_path(loaded, data_dir), loaded.recipe
    await asyncio.to_thread(save_taught, path, lesson.model, problem, recipe, kept, simulated=simulated)
    report = {"recipe": recipe.name, "model": str(path), "simulated": simulated} | _report(problem, lesson, serials)
    report["max_unusualness"] = recipe.require_erp().max_unusualness
    upper_db, lower_db = [band.limit_db for band in lesson.bands], [band.lower_limit_db for band in lesson.bands]
    return Learnt(path, report, erp_limits(recipe.require_erp(), upper_db, lower_db, lesson.max_unusualness))


def reference_objections(part: Measured) -> list[str]:
    points = _points(part)
    objections = list(part.record.erp.doubts) if part.record.erp else []
    if (rattling := sum(point.rattle is not None and bool(point.rattle.any()) for point in points)) >= RATTLING_POINTS:
        objections.append(f"it rattles at {rattling} points")
    return objections if points else [*objections, "no point could be measured"]


def as_reference(part: Measured) -> Reference:
    points = list({point.node: point for point in _points(part)}.values())  # a stand-in may come twice
    noise_vars = [point.noise_var for point in points if point.noise_var is not None]
    return Reference(
        part.record.serial,
        np.array([point.node for point in points], dtype=np.int64),
        np.array([point.velocity for point in points]),
        np.array(noise_vars) if len(noise_vars) == len(points) else None,
    )


def _points(part: Measured) -> list[Point]:
    return [each for each in part.measurements.samples if isinstance(each, Point)] if part.measurements else []


def _report(problem: Problem, lesson: Lesson, serials: list[str]) -> dict[str, Any]:
    fields = {
        "quantity": problem.quantity,
        "weighting": problem.weighting,
        "references": [
            {"serial": serial, "unusualness": score} for serial, score in zip(serials, lesson.unusualness, strict=True)
        ],
        "outliers": lesson.outliers,
        "leave_one_out": {"points": lesson.points, "coverage_95": lesson.coverage},
        "bands": [
            {
                "low_hz": band.low_hz,
                "high_hz": band.high_hz,
                "overall": band.overall,
                "mean_db": learnt.mean_db,
                "sd_db": learnt.sd_db,
                "error_db": learnt.error_db,
                "limit_db": band.limit_db,
                "lower_limit_db": band.lower_limit_db,
                "proposed_limit_db": learnt.limit_db,
                "proposed_lower_limit_db": learnt.lower_limit_db,
            }
            for band, learnt in zip(problem.bands, lesson.bands, strict=True)
        ],
        "proposed_max_unusualness": lesson.max_unusualness,
    }
    # A figure that too few references leave undefined becomes null.
    return dict(json.loads(json.dumps(fields), parse_constant=lambda _: None))
