"""`station gauge`."""

import argparse
import json

from station.analysis.studies import Study, StudyOptions, study_records, study_table
from station.cli.display import Display
from station.cli.quality import local, percent, present, show_rows
from station.cli.status import Status, tell
from station.config import load_config
from station.errors import BadInput, NotFound
from station.gauge.checks import failures, suspects
from station.gauge.masters import register
from station.gauge.schedule import Schedule
from station.recipe.loading import parse_values
from station.records.audit import command_line_user
from station.records.queries import Filter
from station.records.record import Purpose
from station.records.store import Store, require_records
from station.revisions import Library, Signature


def run(args: argparse.Namespace) -> Status:
    if args.action == "study":
        return _study(args)
    config = load_config(args.config)
    if args.action != "register":
        require_records(args.data)
    with Store(args.data) as store:
        schedule = Schedule(store, config.gauge, simulated=config.bench.kind == "simulated")
        if args.action == "masters":
            last = next(store.records(newest_first=True), None)
            if not args.config and last and not (last.simulated or last.replayed_file):
                raise BadInput("these records are of a real bench, whose config rules its checks: give --config")
            return _masters(schedule, args)
        if args.action == "suspects":
            return _suspects(schedule, args)
        if args.recipe not in [each.name for each in Library(store, args.data).recipes()]:
            tell(f"the station has no recipe {args.recipe!r}; these masters serve a recipe's file that has this name")
        register(store, args.recipe, args.good, args.bad, command_line_user(), args.reason)
    print("Registered. Test each with `station cycle --purpose master-good` and `master-bad`, or on the line.")
    return Status.OK


def _masters(schedule: Schedule, args: argparse.Namespace) -> Status:
    """A recipe that the station does not hold is taken as it was last tested."""
    standings = schedule.standings(Library(schedule.store, args.data))
    if args.recipe and not (standings := [each for each in standings if each.recipe == args.recipe]):
        if not (last := next(schedule.store.records(Filter(recipe=args.recipe), newest_first=True), None)):
            raise NotFound(f"no recipe {args.recipe!r} is in production, or has been tested")
        standings = [schedule.standing(last.recipe, None, last.recipe_toml)]
    display = Display(args.json)
    for each in standings:
        if args.json:
            print(json.dumps(each.model_dump(mode="json")))
        display.say(f"{each.recipe}: {each.message}", "red" if each.blocks else "")
        for master in each.masters:
            checked = local(master.checked_at) if master.checked_at else "not yet"
            display.say(f"  {master.kind} master {master.serial}, checked {checked}")
    return Status.NOT_PASSED if any(each.blocks for each in standings) else Status.OK


def _suspects(schedule: Schedule, args: argparse.Namespace) -> Status:
    if not (failed := failures(schedule.store, args.recipe, schedule.simulated)):
        bench = "the simulated bench; give --config for a real one" if schedule.simulated else "the real bench"
        raise NotFound(f"no master check of {args.recipe!r} has failed on {bench}")
    found, display = suspects(schedule.store, failed[0].cycle), Display(args.json)
    if args.json:
        print(json.dumps(found.model_dump(mode="json")))
    since = local(found.failure.last_good_at) if found.failure.last_good_at else "the first part"
    display.say(
        f"The {found.failure.kind} master failed its check at {local(found.failure.at)}. Since {since}:", "bold"
    )
    for part in found.parts:
        display.say(f"{local(part.started_at)}  {part.verdict:12}  {part.serial}")
    return Status.OK


def _study(args: argparse.Namespace) -> Status:
    options = parse_values(StudyOptions, {name: getattr(args, name) for name in StudyOptions.model_fields}, "study")
    if not args.recipe and (args.set_gauge_sd or not args.table):
        raise BadInput("name the recipe with --recipe" + ", or give a table" * (not args.table))
    if args.table:
        if args.serial or args.since or args.until:
            raise BadInput("--serial, --since and --until choose stored cycles, and do not go with a table")
        found = study_table(None, args.table, options)
    else:
        require_records(args.data)
        where = Filter(
            recipe=args.recipe, purpose=Purpose.STUDY, serial=args.serial, since=args.since, until=args.until
        )
        with Store(args.data) as store:
            found = study_records(store, where, options)
    _show_study(found, present(args, found))
    if args.set_gauge_sd:
        _set_gauge_sd(args, found)
    return Status.OK


def _set_gauge_sd(args: argparse.Namespace, found: Study) -> None:
    if found.gauge_sd_db is None:
        raise BadInput("this study has no levels in dB; in a table, put [dB] after each level's title")
    with Store(args.data) as store:
        library = Library(store, args.data)
        by = Signature(author=command_line_user(), reason=f"gauge_sd_db from a {found.kind} study: {found.source}")
        limits = {"erp": {"gauge_sd_db": found.gauge_sd_db}}
        draft = library.apply_limits(args.recipe, by, limits, based_on=library.recipe(args.recipe).latest)
    tell(f"revision {draft.revision} of {draft.name} is a draft with this gauge_sd_db; activate it to use it")


def _show_study(found: Study, display: Display) -> None:
    display.say(f"{found.parts} part(s), {found.operators} operator(s), {found.trials} trials")
    single = [(each.name, one) for each in found.checks if (one := each.type_one)]
    rows = ((name, one.mean, one.sd, one.cg, one.cgk, one.bias, one.bias_p) for name, one in single)
    show_rows(display, ("Check", "Mean", "SD", "Cg", "Cgk", "Bias", "p of the bias"), rows)
    several = {each.name: each.crossed for each in found.checks if each.crossed}
    spreads = (
        (
            name,
            rr.repeatability,
            rr.reproducibility,
            rr.gauge,
            percent(rr.share_of_total),
            percent(rr.share_of_tolerance),
            rr.categories,
        )
        for name, rr in several.items()
    )
    show_rows(display, ("Check", "Repeat. SD", "Reprod. SD", "R&R SD", "Of total", "Of tolerance", "ndc"), spreads)
    if chosen := several.get(found.check):
        display.say(found.check + ", with the interaction pooled" * chosen.pooled, "bold")
        terms = ((each.source, each.dof, each.sum_of_squares, each.f, each.p) for each in chosen.terms)
        show_rows(display, ("Source", "DF", "Sum of squares", "F", "p"), terms)
    if found.gauge_sd_db is not None:
        display.say(f"For the recipe: gauge_sd_db = {found.gauge_sd_db}", "bold")
