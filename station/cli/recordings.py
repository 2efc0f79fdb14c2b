"""What the commands for Barkhausen and resonance recordings share."""

import argparse
import json
from collections.abc import Callable, Generator
from contextlib import closing
from pathlib import Path
from typing import Any

from station.cli import lesson
from station.cli.display import Display
from station.cli.host import start_host
from station.cli.runtime import test_files
from station.cli.status import Status, tell
from station.cycle.job import Job
from station.cycle.known import read_known
from station.cycle.recordings import Channels, Recordable, RecordedStep
from station.cycle.teaching import Lesson, check_serials
from station.errors import BadInput, NotTested
from station.recipe.loading import LoadedRecipe


def teach_files(args: argparse.Namespace, loaded: LoadedRecipe, procedure: Recordable) -> Status:
    display, serials = Display(args.json), [_serial(path) for path in args.parts]
    check_serials(serials)

    def files() -> Generator[tuple[str, Path], None, None]:
        for number, (serial, path) in enumerate(zip(serials, args.parts, strict=True), start=1):
            with display.working(f"{serial}, {number} of {len(serials)}"):
                yield serial, path

    known = read_known(args.known) if args.known else {}
    with closing(files()) as each:
        learnt = procedure.learn_recordings(each, _channels(args), known)
    lesson.show(display, loaded, Lesson({procedure.name: learnt}), limits_accepted=False)
    return Status.OK


def judge_files(args: argparse.Namespace, loaded: LoadedRecipe, procedure: Recordable) -> Status:
    def job(path: Path) -> Job:
        step = RecordedStep(procedure, procedure.recorded_step(path, _channels(args)))
        return Job(_serial(path), loaded, (step,), str(path.absolute()))

    if procedure.model.obstacle:
        raise BadInput(procedure.model.obstacle)
    with start_host(args.config, with_worker=False) as host:
        return test_files(args, host, args.parts, job)


def inspect_files(args: argparse.Namespace, describe: Callable[[Path, Channels], dict[str, Any]]) -> Status:
    """Nothing is judged or stored. A file that cannot be used is reported, and the rest go on."""
    display, status = Display(args.json), Status.OK
    for path in args.parts:
        try:
            report = {"file": str(path), **describe(path, _channels(args))}
        except (BadInput, NotTested) as error:
            tell(error if str(error).startswith(str(path)) else f"{path}: {error}")
            status = Status.BAD_INPUT
            continue
        if args.json:
            print(json.dumps(report), flush=True)
        else:
            lesson.show_report(display, report)
            display.say()
    return status


def _channels(args: argparse.Namespace) -> Channels:
    return Channels(args.signal, args.excitation, args.rate)


def _serial(path: Path) -> str:
    return path.resolve().name if path.is_dir() else path.stem
