"""The ERP test step: from the estimator's result to checks and the record's `erp` section."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field

from station.cycle.erp.events import BandsFitted
from station.cycle.erp.live import MAP_DEADLINE_S, Live
from station.cycle.erp.loop import ErpRun, measure_erp
from station.cycle.events import Progress
from station.cycle.job import Cycle
from station.cycle.verdict import Findings, judge
from station.erp.estimate import Estimate
from station.erp.fieldmap import Place
from station.erp.problem import Band, Problem
from station.erp.quantity import Quantity, Weighting, level_name
from station.erp.samples import MissedPoint, Point
from station.measure.probe import Probe
from station.recipe.excitation import Excitation
from station.records.measurements import Measurements
from station.records.paper import PaperRecord
from station.records.record import BandRecord, Check, ErpRecord, PlaceRecord, UnusualnessRecord, Verdict
from station.worker.interface import Worker

STEP = "erp"
UNUSUALNESS = "unusualness"


@dataclass(frozen=True)
class ErpStep:
    worker: Worker
    probe: Probe
    problem: Problem
    max_cycle_s: float | None = None
    now_s: Callable[[], float] | None = None  # the bench's clock
    excitation: Excitation = field(default_factory=Excitation)  # tells screens how long a sweep takes

    async def run(self, cycle: Cycle) -> Findings:
        def report(run: ErpRun) -> None:
            risk = run.estimate.risk if run.estimate else None
            cycle.report(Progress(cycle.id, cycle.serial, STEP, run.points, run.glances, run.laser_s, risk))
            if run.estimate and run.fitted:
                bands = _bands(self.problem, run.estimate)
                cycle.report(BandsFitted(cycle=cycle.id, serial=cycle.serial, bands=bands, risk=risk))

        # First, so that neither the shaker nor the cycle's time runs while a worker starts.
        cycle.details["worker_device"] = await self.worker.ready()
        # A fixed number of points is no production cycle, and is not cut short like one.
        max_cycle_s = None if self.problem.fixed_points else self.max_cycle_s
        run, place = ErpRun(), None
        session = self.worker.session(cycle.id, self.problem)
        live = Live(cycle, self.problem, self.excitation, session)
        try:
            async with session:
                await measure_erp(
                    self.probe,
                    session,
                    max_cycle_s=max_cycle_s,
                    trains=self.problem.paper is not None,
                    now_s=self.now_s,
                    run=run,
                    report=report,
                    watcher=live,
                )
                findings, drawing = erp_findings(self.problem, run), await session.draw(MAP_DEADLINE_S)
            live.show(drawing.field_map)
            if not cycle.teaching and judge([findings]).verdict is Verdict.FAIL:
                place = drawing.place
            return findings
        finally:
            # A worker that took over in the middle of the part may have another device.
            cycle.details["worker_device"] = self.worker.device or cycle.details["worker_device"]
            cycle.measurements = Measurements.of(self.problem, run.samples, live.field_map)
            cycle.details["erp"] = _record(self.problem, run, place, cycle.teaching)


def erp_findings(problem: Problem, run: ErpRun) -> Findings:
    """`judge([erp_findings(problem, run)])` is the verdict of a part that has no other step."""
    required = [band_name(band, problem.quantity, problem.weighting) for band in problem.bands]
    if problem.max_unusualness is not None:  # with no taught model too: a limit is never dropped silently
        required.append(UNUSUALNESS)
    return Findings(
        step=STEP,
        required=tuple(required),
        checks=_checks(problem, run.estimate) if run.estimate else (),
        risk=run.estimate.risk if run.estimate else None,
        consumer_risk=problem.consumer_risk,
        producer_risk=problem.producer_risk,
        doubts=run.doubts,
        stop=run.stop,
    )


def _record(problem: Problem, run: ErpRun, place: Place | None, teaching: bool) -> ErpRecord:
    estimate = run.estimate
    unusualness = estimate.unusualness if estimate else None
    return ErpRecord(
        points=run.points,
        glances=run.glances,
        laser_s=round(run.laser_s, 6),
        risk=estimate.risk if estimate else None,
        bands=_bands(problem, estimate) if estimate else (),
        quantity=problem.quantity,
        weighting=problem.weighting,
        taught=problem.taught is not None,
        unusualness=UnusualnessRecord(**asdict(unusualness)) if unusualness else None,
        place=PlaceRecord(**asdict(place)) if place else None,
        paper=PaperRecord(**asdict(estimate.paper)) if estimate and estimate.paper else None,
        smallest_patch_m=estimate.smallest_patch_m if estimate else None,
        reachable_share=problem.surface.reachable_share,
        replaced_points=sum(isinstance(each, Point) and each.node != each.asked for each in run.samples),
        missed_points=sum(isinstance(each, MissedPoint) for each in run.samples),
        # The estimator's doubts are about a verdict, and a reference gets none.
        doubts=run.probe_doubts if teaching else run.doubts,
    )


def _bands(problem: Problem, estimate: Estimate) -> tuple[BandRecord, ...]:
    return tuple(
        BandRecord(**asdict(band), **asdict(found)) for band, found in zip(problem.bands, estimate.bands, strict=True)
    )


def _checks(problem: Problem, estimate: Estimate) -> tuple[Check, ...]:
    checks = [
        Check(
            step=STEP,
            name=band_name(band, problem.quantity, problem.weighting),
            value=found.level_db,
            unit="dB",
            ci95=found.ci95_db,
            lower_limit=band.lower_limit_db,
            upper_limit=band.limit_db,
            risk=found.risk,
        )
        for band, found in zip(problem.bands, estimate.bands, strict=True)
    ]
    if estimate.unusualness:
        score, limit = estimate.unusualness.score, problem.max_unusualness
        risk = float(limit is not None and score > limit)  # the score is the measure itself: over or not
        checks.append(Check(step=STEP, name=UNUSUALNESS, value=score, unit="", upper_limit=limit, risk=risk))
    return tuple(checks)


def band_name(band: Band, quantity: Quantity, weighting: Weighting) -> str:
    lines = "overall" if band.overall else f"{band.low_hz:.6g}-{band.high_hz:.6g} Hz"
    return f"{level_name(quantity, weighting)} {lines}"
