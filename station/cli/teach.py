"""`station teach`: gathers the reference parts, has each step learn from them, and stores the models."""

import argparse
import sys

from station.cli.display import Display
from station.cli.host import Host
from station.cli.lesson import show
from station.cli.runtime import configured_line, open_terminal
from station.cli.status import Status, printable, tell
from station.cycle.erp.teaching import learn_scans, scan_serials
from station.cycle.job import Origin
from station.cycle.known import read_known
from station.cycle.plan import Plan
from station.cycle.teaching import Classroom, Lesson, NotMeasured, check_count, check_serials
from station.errors import BadInput, StationFault
from station.recipe import LoadedRecipe, load_recipe, save_limits


def run(args: argparse.Namespace, host: Host) -> Status:
    if bool(args.scans) == bool(args.serial or args.parts or args.known):
        raise BadInput("teach needs either scan files, or --serial, --parts or --known to measure on the bench")
    if args.scans and (args.points or args.resume):
        raise BadInput("--points and --resume are for teaching on the bench; a scan is used whole")
    loaded = load_recipe(args.recipe)
    if args.accept_limits and loaded.bundled:  # now, rather than after minutes of measuring
        raise BadInput(f"a bundled recipe's limits cannot change: copy {loaded.path}, and teach the copy")

    lesson = _from_scans(args, host, loaded) if args.scans else _on_the_bench(args, host, loaded)
    if args.accept_limits:
        save_limits(loaded, lesson.limits)
    show(Display(args.json), loaded, lesson, args.accept_limits)
    return Status.OK


def _from_scans(args: argparse.Namespace, host: Host, loaded: LoadedRecipe) -> Lesson:
    scans = scan_serials(args.scans)
    with open_terminal(args, host, bench=None) as terminal:
        learning = learn_scans(loaded, args.data, scans, host.worker, args.modes, terminal.display.progress)
        learnt = terminal.wait("learning", learning)
    return Lesson({"erp": learnt})


def _on_the_bench(args: argparse.Namespace, host: Host, loaded: LoadedRecipe) -> Lesson:
    known = read_known(args.known) if args.known else {}
    check_count(args.parts or len(args.serial or known))
    serials = [f"reference-{n + 1}" for n in range(args.parts)] if args.parts else args.serial or list(known)
    check_serials(serials)
    if known and (missing := [serial for serial in serials if serial not in known]):
        raise BadInput(f"{args.known} has no row for {', '.join(missing):.200}")
    line = configured_line(args, host)
    room = Classroom(Plan.prepare(loaded, args.data), line, known, args.points, args.modes)
    with open_terminal(args, host, line.bench) as terminal:
        for serial in serials:
            if args.resume and room.recall(terminal.store, serial):
                terminal.display.say(f"{serial}: taken from the records")
                continue
            if not line.bench.simulated:
                _await_part(serial)
            try:
                why = room.take(terminal.measure(room.job(serial, host.worker, Origin())))
                if terminal.stopped:
                    raise NotMeasured("it was stopped")
            except NotMeasured as error:
                raise StationFault(
                    f"teaching ended at {serial}, and nothing was learnt; --resume goes on from there"
                ) from error
            if why:
                tell(f"{serial} is refused as a reference: {why}")
            else:
                terminal.display.say(f"{serial}: measured")
        return terminal.wait("learning", room.learn(host.worker))


def _await_part(serial: str) -> None:
    print(f"Put {printable(serial)} in the fixture, then press Enter: ", end="", file=sys.stderr, flush=True)
    if not sys.stdin.readline():
        raise BadInput("teaching on a real bench needs a person to confirm each part, and the input has ended")
