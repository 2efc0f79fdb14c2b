"""Judges stored cycles again under a revision, to show what it would do on the line."""

import asyncio
import statistics
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any, Literal

from station.cycle.erp.review import NEEDS_MORE
from station.cycle.plan import Plan
from station.cycle.procedure import Measured
from station.cycle.verdict import judge
from station.errors import BadInput, NotTested
from station.recipe.radiation import compute_radiation
from station.recipe.schema import Recipe
from station.records.fields import Frozen, Moment
from station.records.progress import Progress, unwatched
from station.records.queries import Filter
from station.records.record import CycleRecord, Purpose, Verdict
from station.revisions.contents import check_text
from station.revisions.library import Library
from station.revisions.models import Ref
from station.watching import watched
from station.worker.interface import Worker

MAX_CYCLES = 500

Basis = Literal["production", "teaching", "none"]

_DECIDED = (Verdict.PASS, Verdict.FAIL)


class Rejudged(Frozen):
    id: str
    serial: str
    started_at: Moment
    recipe_revision: int | None  # the one that it was measured under
    before: Verdict | None  # None for a teaching part, which had no verdict and is taken to be good
    after: Verdict | None
    outcome: Literal["same", "changed", "needs-points", "unknown"]
    reason: str


class Forecast(Frozen):
    """A figure that the stored cycles do not support is None."""

    revision: int
    basis: Basis  # teaching parts flatter the model that was learnt from them
    simulated: bool
    cycles: tuple[Rejudged, ...]  # newest first
    changed: int
    need_points: int
    unknown: int
    least_yield: float | None  # the share of first attempts that pass on the points that were measured
    most_yield: float | None  # the same, if all that need more points then pass
    cycle_s: float | None  # the median of the parts that were measured in the same way, and need no more points


@dataclass(frozen=True)
class Past:
    """Which stored cycles speak for a recipe."""

    basis: Basis
    where: Filter


def past_of(library: Library, name: str) -> Past:
    """Production if there is any, else teaching. Real and simulated parts are never mixed: the newest decides."""
    bases: dict[Basis, Purpose] = {"production": Purpose.PRODUCTION, "teaching": Purpose.TEACHING}
    for basis, purpose in bases.items():
        for newest in _measured(library, Filter(recipe=name, purpose=purpose), 1):
            return Past(basis, Filter(recipe=name, purpose=purpose, simulated=newest.simulated))
    return Past("none", Filter(recipe=name, purpose=Purpose.PRODUCTION))


async def forecast(
    library: Library,
    ref: Ref,
    revision: int | None,
    worker: Worker,
    count: int = 50,
    report: Progress = unwatched,
) -> Forecast:
    """From the newest `count` cycles. The worker should be a spare one, or production waits for it."""
    if not 1 <= count <= MAX_CYCLES:
        raise BadInput(f"1 to {MAX_CYCLES} cycles can be judged again, not {count}")
    checkout = await asyncio.to_thread(library.checkout, ref, revision)
    await watched(partial(compute_radiation, checkout.loaded, library.data_dir), report)
    plan = await asyncio.to_thread(Plan.prepare, checkout.loaded, library.data_dir, checkout.revision)
    past = await asyncio.to_thread(past_of, library, checkout.name)
    records = await asyncio.to_thread(_measured, library, past.where, count)
    cycles: list[Rejudged] = []
    for record in records:
        report(len(cycles) / len(records), f"judged {len(cycles)} of {len(records)} cycles")
        measurements = await asyncio.to_thread(library.store.measurements, record.id)
        cycles.append(await _rejudge(plan, Measured(record, measurements), worker))

    pairs = list(zip(records, cycles, strict=True))
    outcomes = [cycle.outcome for cycle in cycles]
    first = [cycle for record, cycle in pairs if cycle.after and record.attempt == 1]
    passing = sum(cycle.after is Verdict.PASS for cycle in first)
    open_still = sum(cycle.outcome == "needs-points" for cycle in first)
    decided = [record for record, cycle in pairs if cycle.before and cycle.after in _DECIDED]
    return Forecast(
        revision=checkout.revision,
        basis=past.basis,
        simulated=bool(past.where.simulated),
        cycles=tuple(cycles),
        changed=outcomes.count("changed"),
        need_points=outcomes.count("needs-points"),
        unknown=outcomes.count("unknown"),
        least_yield=passing / len(first) if first else None,
        most_yield=(passing + open_still) / len(first) if first else None,
        cycle_s=await asyncio.to_thread(_usual_cycle_s, plan, decided),
    )


def _measured(library: Library, where: Filter, count: int) -> list[CycleRecord]:
    """The newest cycles that ran to their end."""
    recent = islice(library.store.records(where, newest_first=True), 2 * MAX_CYCLES)
    return list(islice((each for each in recent if each.verdict not in (Verdict.ERROR, Verdict.ABORTED)), count))


async def _rejudge(plan: Plan, part: Measured, worker: Worker) -> Rejudged:
    record = part.record
    before = None if record.purpose is Purpose.TEACHING else record.verdict
    findings, gaps = [], []
    for procedure in plan.procedures:
        try:
            found = await procedure.rejudge(part, worker)
        except (BadInput, NotTested) as error:
            gaps.append(f"{procedure.name}: {error}")
            continue
        if found is None:
            gaps.append(f"{procedure.name}: the raw data is thinned, or was not measured as this revision asks")
        else:  # a teaching part has had no sweep, so only its checks can speak
            findings.append(found if before else replace(found, doubts=()))
    judgement = judge(findings)
    after, reason = judgement.verdict, judgement.reason
    facts: dict[str, Any] = record.model_dump(include={"id", "serial", "started_at", "recipe_revision"}) | {
        "before": before
    }
    if after is Verdict.ERROR or (gaps and after is not Verdict.FAIL):  # one failed step is enough to fail
        return Rejudged(**facts, after=None, outcome="unknown", reason="; ".join(gaps) or reason)
    if after is (before or Verdict.PASS):
        return Rejudged(**facts, after=after, outcome="same", reason=reason)
    short = after is Verdict.INCONCLUSIVE and (not before or any(NEEDS_MORE in found.doubts for found in findings))
    return Rejudged(**facts, after=after, outcome="needs-points" if short else "changed", reason=reason)


def _usual_cycle_s(plan: Plan, records: list[CycleRecord]) -> float | None:
    taught = any(procedure.name == "erp" and procedure.model.taught for procedure in plan.procedures)
    texts = {record.recipe_toml for record in records if record.recipe_revision}
    alike = {text for text in texts if _pace(check_text(text)) == _pace(plan.loaded.recipe)}
    times_s = [
        # A simulated bench may run faster than its laser's clock.
        max((record.ended_at - record.started_at).total_seconds(), (record.erp and record.erp.laser_s) or 0)
        for record in records
        if record.recipe_toml in alike and (record.erp is None or record.erp.taught == taught)
    ]
    return statistics.median(times_s) if times_s else None


def _pace(recipe: Recipe) -> object:
    """What sets the time that a part takes, apart from the model and the limits."""
    return recipe.steps, recipe.excitation, recipe.erp and recipe.erp.sweep_pitch_m
