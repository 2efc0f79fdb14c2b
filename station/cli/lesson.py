"""The report of `station teach`."""

import json
from typing import Any

from pydantic_core import to_json
from rich.text import Text

from station.cli.display import Display, decibels, edges, limits, table
from station.cli.status import printable
from station.cycle.teaching import Lesson
from station.erp.quantity import level_name
from station.recipe import LoadedRecipe
from station.recipe.erp import UNSET_DB

ADVISED_PARTS = 5
FAR_DB = 10.0  # a limit this far above the proposal is a placeholder, or of another scale


def show(display: Display, loaded: LoadedRecipe, lesson: Lesson, limits_accepted: bool) -> None:
    if display.as_json:
        print(_as_json(loaded, lesson, limits_accepted))
        return
    for step, learnt in lesson.steps.items():
        if step == "erp":
            _show_erp(display, learnt.report)
        else:
            display.say(f"Taught the {step} step of {loaded.recipe.name}", "bold")
            show_report(display, learnt.report | ({"proposed limits": learnt.limits} if learnt.limits else {}))
        display.say(f"The model is stored in {learnt.model_file}")
        display.say()
    for serial, why in lesson.refused.items():
        display.say(f"{serial} was refused: {why}", "yellow")
    if lesson.limits and limits_accepted:
        display.say(f"The proposed limits are written to {loaded.path}", "bold")
    elif lesson.limits:
        how = "teach a copy of the recipe" if loaded.bundled else "run this again (on the bench, with --resume)"
        display.say(f"No limit was changed. To accept the proposals, {how} and add --accept-limits.", "bold")


def _as_json(loaded: LoadedRecipe, lesson: Lesson, limits_accepted: bool) -> str:
    """The ERP step's report lies at the top, and each other step's under its name."""
    reports = {step: learnt.report | {"model": str(learnt.model_file)} for step, learnt in lesson.steps.items()}
    fields = {"recipe": loaded.recipe.name, **reports.pop("erp", {}), **reports}
    fields |= {"proposed_limits": lesson.limits, "refused": lesson.refused, "limits_accepted": limits_accepted}
    return json.dumps(json.loads(to_json(fields, inf_nan_mode="null")))


def _show_erp(display: Display, report: dict[str, Any]) -> None:
    source = " on a SIMULATED bench" if report["simulated"] else ""
    kept = len(report["references"]) - len(report["outliers"])
    display.say(f"Taught {report['recipe']} from {kept} parts{source}", "bold")
    references = table("Reference", "Unusualness", "")
    for each in report["references"]:
        remark = "outlier: unlike the rest, and left out" if each["serial"] in report["outliers"] else ""
        references.add_row(_cell(each["serial"]), _cell(each["unusualness"]), remark, style="yellow" if remark else "")
    display.console.print(references)
    display.say()

    display.say(f"{level_name(report['quantity'], report['weighting'])}, in dB re 1 pW")
    bands = table("Band, Hz", "Mean, dB", "SD", "Error", "Limits now", "Proposed")
    for band in report["bands"]:
        bands.add_row(
            "Overall" if band["overall"] else edges(band["low_hz"], band["high_hz"]),
            *(decibels(band[key]) for key in ("mean_db", "sd_db", "error_db")),
            limits(band["lower_limit_db"], band["limit_db"]) if band["limit_db"] > UNSET_DB else "not set",
            limits(band["proposed_lower_limit_db"], band["proposed_limit_db"]),
        )
    display.console.print(bands)
    check = report["leave_one_out"]
    coverage = "-" if check["coverage_95"] is None else f"{check['coverage_95']:.0%}"
    display.say(
        f"Error is the leave-one-out rms at {check['points']} points; coverage of the 95 % intervals: {coverage}"
    )
    now = report["max_unusualness"] or "none"
    display.say(f"Limit on unusualness: {now} now, {_cell(report['proposed_max_unusualness'])} proposed")
    if kept < ADVISED_PARTS:
        display.say(f"From fewer than {ADVISED_PARTS} parts, intervals and proposals can be too narrow.", "yellow")
    if far := sum(band["limit_db"] > band["proposed_limit_db"] + FAR_DB for band in report["bands"]):
        display.say(f"{far} limit(s) lie over {FAR_DB:g} dB above the proposal, and would pass loud parts.", "yellow")
    if over := sum(UNSET_DB < band["limit_db"] < band["mean_db"] for band in report["bands"]):
        display.say(f"The references exceed {over} present limit(s), which the proposals would loosen.", "yellow")


def show_report(display: Display, report: dict[str, Any], within: str = "") -> None:
    """Any step's report: a list of rows becomes a table, and the rest lines."""
    for key, value in report.items():
        title = f"{within}{key}".replace("_", " ")
        if isinstance(value, dict):
            show_report(display, value, f"{title}, ")
        elif isinstance(value, list | tuple) and value and all(isinstance(row, dict) for row in value):
            display.say(f"{title}:")
            columns = list(dict.fromkeys(column for row in value for column in row))
            rows = table(*(column.replace("_", " ") for column in columns))
            for row in value:
                rows.add_row(*(_cell(row.get(column)) for column in columns))
            display.console.print(rows)
        else:
            display.say(f"{title}: {_cell(value)}")


def _cell(value: Any) -> Text:
    if isinstance(value, list | tuple):
        return Text(", ").join(map(_cell, value)) if value else Text("none")
    return Text("-" if value is None else f"{value:.5g}" if isinstance(value, float) else printable(value))
