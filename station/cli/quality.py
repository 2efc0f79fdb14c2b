"""`station quality`."""

import argparse
import json
from collections.abc import Iterable
from datetime import datetime

from rich.text import Text

from station.analysis.audits import Audits, audits
from station.analysis.baselines import BASELINE_PARTS, renew
from station.analysis.capability import MAX_PARTS, USUAL_PARTS, Capability, capability
from station.analysis.drift.alarms import Drift, drift
from station.analysis.figure import write_page
from station.analysis.studies import Study
from station.analysis.yields import Yield, first_pass_yield
from station.cli.display import Display, table
from station.cli.status import Status, printable
from station.errors import BadInput, NotFound
from station.quality.capability import Index
from station.records.audit import command_line_user
from station.records.queries import Filter
from station.records.store import Store, require_records


def run(args: argparse.Namespace) -> Status:
    require_records(args.data)
    with Store(args.data) as store:
        if not store.search(Filter(recipe=args.recipe), limit=1).items:
            raise NotFound(f"{args.data} holds no cycle of a recipe named {args.recipe!r}")
        if args.action == "renew":
            renewal = renew(store, args.recipe, args.parts, command_line_user(), args.reason)
            print(f"The baseline is the first {BASELINE_PARTS} parts from {local(renewal.since)} on.")
        elif args.action == "drift":
            found = drift(store, args.recipe, args.check)
            _show_drift(found, present(args, found))
            return Status.NOT_PASSED if any(alarm.ended_at is None for alarm in found.alarms) else Status.OK
        elif args.action == "yield":
            yields = first_pass_yield(store, args.recipe, args.since, args.until)
            _show_yield(yields, present(args, yields))
        elif args.action == "capability":
            if (last := args.last or USUAL_PARTS) > MAX_PARTS:
                raise BadInput(f"--last is at most {MAX_PARTS}")
            indices = capability(store, args.recipe, args.since, args.until, last, args.check)
            _show_capability(indices, present(args, indices))
        else:
            summary = audits(store, args.recipe)
            _show_audits(summary, present(args, summary))
    return Status.OK


def present(args: argparse.Namespace, answer: Drift | Yield | Capability | Audits | Study) -> Display:
    """Does what all answers share. With --json, the display that it returns stays silent."""
    if args.plot:
        if not answer.figures:
            raise BadInput("there is nothing to plot yet; without --plot, the answer says why")
        write_page(args.plot, answer.figures.values())
    if args.json:
        print(json.dumps(answer.model_dump(mode="json", exclude={"figures"}), allow_nan=False))
    display = Display(args.json)
    name = answer.source if isinstance(answer, Study) else answer.recipe
    display.say(name + " (SIMULATED)" * answer.simulated, "bold")
    for note in getattr(answer, "notes", ()):
        display.say(f"Note: {note}.")
    return display


def show_rows(display: Display, headers: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    shown = table(*headers)
    for row in rows:
        shown.add_row(*(Text(printable(f"{c:.4g}" if isinstance(c, float) else "-" if c is None else c)) for c in row))
    if shown.rows and not display.as_json:
        display.console.print(shown)


def local(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"


def percent(share: float | None) -> str | None:
    return None if share is None else f"{100 * share:.1f} %"


def _show_drift(found: Drift, display: Display) -> None:
    if found.baseline_span and found.parts:
        first, last = map(local, found.baseline_span)
        display.say(f"Baseline: {found.baseline_parts} parts, {first} to {last}. Charted: {found.parts} parts.")
        if all(alarm.ended_at for alarm in found.alarms):
            display.say("No alarm stands.", "green")
    for alarm in found.alarms:
        state = f"ended {local(alarm.ended_at)}" if alarm.ended_at else "STANDS"
        display.say(f"Alarm of {local(alarm.raised_at)}, {state}:", "" if alarm.ended_at else "bold red")
        for shift in alarm.shifts:
            display.say(f"  {shift.text}")
    if place := found.place:
        at = f"most at {place.position_m} m" if place.position_m else "all over the part"
        display.say(f"{place.check} changed {at}, by {place.change_db:+.1f} dB.")


def _show_yield(found: Yield, display: Display) -> None:
    periods = [(local(each.since), each) for each in found.periods] + [("All", found.overall)] * bool(found.overall)
    rows = [
        (name, each.tested, each.passed, percent(each.first_pass_yield), "{} to {}".format(*map(percent, each.ci95)))
        for name, each in periods
        if each
    ]
    show_rows(display, ("From", "Parts", "Passed", "First-pass yield", "95 % interval"), rows)
    display.say("" if rows else "No part got its first verdict in this time.")
    reasons = ((each.reason, each.count, percent(each.cumulative_share)) for each in found.pareto)
    show_rows(display, ("Not passed", "Cycles", "Cumulative"), reasons)


def _show_capability(found: Capability, display: Display) -> None:
    def value(index: Index | None) -> str | None:
        return f"{index.value:.2f}" if index else None

    rows = (
        (
            each.check.name,
            *map(value, (each.observed.cp, each.observed.cpk, each.observed.pp, ppk := each.observed.ppk)),
            ppk and f"{ppk.low:.2f} to {ppk.high:.2f}",
            value(each.parts_alone.ppk),
            value(each.guarded_ppk),
        )
        for each in found.checks
    )
    show_rows(display, ("Check", "Cp", "Cpk", "Pp", "Ppk", "95 % of Ppk", "Parts alone", "Guarded"), rows)
    if found.checks:
        display.say(f"{found.parts} parts. The last two columns are Ppk, allowing for the measurement's uncertainty.")


def _show_audits(found: Audits, display: Display) -> None:
    if not (found.overall and found.escape_share_ci95):
        display.say("No part has been audited. Set audit_every under [gauge] in the config.")
        return
    rows = (
        (each.check or "All", percent(each.coverage_95), each.mean_error_db, each.rms_error_db, each.worst_error_db)
        for each in (*found.checks, found.overall)
    )
    show_rows(display, ("Check", "Covered", "Mean error, dB", "RMS, dB", "Worst, dB"), rows)
    display.say(
        f"{len(found.escapes)} of {found.parts} audited parts passed the quick scan and lay outside a limit "
        f"(at most {percent(found.escape_share_ci95[1])}); the stated risks expect {found.expected_escapes:.2g}."
    )
    for each in found.escapes:
        display.say(f"  {each.serial}, {local(each.started_at)}", "red")
