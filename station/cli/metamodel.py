"""`station metamodel`."""

import argparse
import dataclasses
import json
import re

from station.analysis.figure import write_page
from station.analysis.metamodel import shelf
from station.analysis.metamodel.answers import answer, describe
from station.analysis.metamodel.fit import fit_records, fit_table, model_file
from station.analysis.metamodel.messages import MAX_CYCLES, USUAL_CYCLES, Answer, Options, Question, Report
from station.analysis.process import reporting
from station.cli.display import Display, decibels, table
from station.cli.progress import progress_bar
from station.cli.status import Status, printable, tell
from station.errors import BadInput
from station.metamodel.prediction import Estimate
from station.recipe.loading import parse_values
from station.records.queries import Filter
from station.records.store import Store, has_records, require_records
from station.settings_file import read_settings


def run(args: argparse.Namespace) -> Status:
    display = Display(getattr(args, "json", False))
    if args.action == "list" and not has_records(args.data):
        return Status.OK
    if not getattr(args, "table", None):
        require_records(args.data)
    with Store(args.data) as store:
        if args.action == "delete":
            shelf.delete(store, args.name)
        elif args.action == "list":
            _list(shelf.shelf(store), display)
        elif args.action == "predict":
            predicted = answer(store, args.name, _question(args))
            _show_answer(predicted.answer, display)
            if args.plot:
                write_page(args.plot, predicted.figures.values())
        else:
            described = describe(store, _fit(store, args).name if args.action == "fit" else args.name)
            _show_report(described.report, display)
            if args.plot:
                write_page(args.plot, described.figures.values())
    return Status.OK


def _fit(store: Store, args: argparse.Namespace) -> Report:
    named = {role: title for role in ("frequency", "level", "part") if (title := getattr(args, role))}
    if (args.since or args.until or args.last) if args.table else named:
        raise BadInput("--since, --until and --last go with --recipe; --frequency, --level and --part with a table")
    if (last := args.last or USUAL_CYCLES) > MAX_CYCLES:
        raise BadInput(f"--last is at most {MAX_CYCLES}")
    stem = args.table.stem if args.table else args.recipe
    given = {
        "name": args.name or re.sub(r"[^a-z0-9_]+", "-", stem.lower()).strip("-_")[:64] or "model",
        "model": read_settings(args.model, "model file") if args.model else "",
    }
    options = parse_values(Options, given | {key: getattr(args, key) for key in ("method", "folds", "group_by")}, "fit")
    stated = model_file(options, str(args.model))
    with progress_bar() as progress, reporting(progress):
        if args.table:
            stated = stated.model_copy(update={"columns": stated.columns.model_copy(update=named)})
            return fit_table(store, options, stated, args.table, args.table.name)
        return fit_records(store, options, stated, Filter(recipe=args.recipe, since=args.since, until=args.until), last)


def _question(args: argparse.Namespace) -> Question:
    conditions = dict(args.condition) | ({"batch": args.batch} if args.batch else {})
    asked = {"conditions": conditions, "frequencies_hz": args.frequencies_hz, "limits_db": args.limits_db}
    return parse_values(Question, asked, "predict")


def _as_json(value: Report | Answer, display: Display) -> bool:
    if display.as_json:
        print(json.dumps(dataclasses.asdict(value), allow_nan=False))
    return display.as_json


def _heading(report: Report) -> str:
    source = f"{report.source}, SIMULATED" if report.simulated else report.source
    return f"{report.name}: {source}; {report.rows} rows of {report.parts} parts; {report.method}"


def _list(shelf: shelf.Shelf, display: Display) -> None:
    for why in shelf.unreadable.values():
        tell(why)
    for report in shelf.models:
        if not _as_json(report, display):
            display.say(f"{_heading(report)}; {report.fitted_at}")


def _show_report(report: Report, display: Display) -> None:
    for note in report.notes:
        tell(note)
    if _as_json(report, display):
        return
    display.say(_heading(report), "bold")
    rows = table("Parameter", "Estimate", "95 % interval")
    scatter = {f"scatter of a part's {name} (dB)": each for name, each in report.scatter_db.items()}
    for name, each in (report.parameters | scatter).items():
        rows.add_row(printable(name), f"{each.value:.4g}", "{:.4g} to {:.4g}".format(*each.ci95))
    display.console.print(rows)
    display.say("Slopes are in dB for each unit or, after `log`, each decade.")
    for name, powers in report.derived.items():
        display.say(f"{name} = {' × '.join(f'{column}^{power:g}' for column, power in powers.items())}")
    for span in report.ranges:
        display.say(f"{span.name}: {span.low:g} to {span.high:g}")
    for category in report.categories:
        display.say(f"{category.name}: {', '.join(category.levels):.200}")
    if chains := report.convergence:
        display.say(
            f"NUTS: {chains.chains} chains, {chains.draws} draws, R-hat {chains.r_hat:.3f}, "
            f"{chains.effective_draws:.0f} effective draws, {chains.divergences} divergences"
        )
    if found := report.validation:
        display.say(
            f"{found.folds}-fold by {found.grouped_by}: R² {found.r2:.3f} ({found.r2_within_bands:.3f} within bands), "
            f"error {found.rmse_db:.2f} dB rms, 95 % intervals cover {100 * found.coverage_95:.1f} %"
        )


def _show_answer(found: Answer, display: Display) -> None:
    for reason in found.outside:
        tell(f"outside the data: {reason}")
    if _as_json(found, display):
        return
    display.say(found.model + (" (SIMULATED)" if found.simulated else ""), "bold")
    rows = table("Hz", "Level dB", "95 % of mean", "Spread", "95 % of parts", "Limit", "% over")
    for band in found.bands:
        rows.add_row(
            f"{'*' if band.frequency_hz in found.extrapolated_hz else ''}{band.frequency_hz:.5g}",
            decibels(band.level_db.value),
            "{:.1f} to {:.1f}".format(*band.level_db.ci95),
            decibels(band.spread_db.value),
            "{:.1f} to {:.1f}".format(*band.part_95_db),
            decibels(band.limit_db),
            f"{100 * band.share_over.value:.2f}" if band.share_over else "-",
        )
    display.console.print(rows)
    if found.extrapolated_hz:
        display.say("* No data near these conditions reach this band.")
    if found.share_over_any:
        display.say(f"Over any limit: {_percent(found.share_over_any)}")


def _percent(share: Estimate) -> str:
    low, high = share.ci95
    return f"{100 * share.value:.2f} % of parts (95 % interval {100 * low:.2f} to {100 * high:.2f} %)"
