"""Barkhausen noise on simulated specimens that training never saw: error, coverage, escapes and speed."""

import argparse
import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.report import Figures, processes, share, table
from drivers.arrays import Floats
from drivers.clock import VirtualClock
from drivers.sim.barkhausen import RATE_HZ, record
from drivers.sim.bench import SimBench, SimSettings
from drivers.sim.domain_walls import Steel, make_steel
from drivers.sim.vibration import seeded
from station.barkhausen.features import NAMES, Reading, packet_features
from station.barkhausen.judging import Assessor, Limit, References, validation
from station.barkhausen.packets import split
from station.barkhausen.regression import regress
from station.barkhausen.sensitivity import sensitivity
from station.cycle.barkhausen.step import BarkhausenStep, Pool
from station.cycle.job import Cycle
from station.cycle.verdict import judge
from station.errors import NotTested
from station.recipe.barkhausen import BarkhausenSpec
from station.records.record import Verdict

SPEC = BarkhausenSpec(frequency_hz=35.0)  # the paper's fastest, which leaves the least time for each packet
RANGES = {"hardness_hv": (520.0, 740.0), "stress_mpa": (-600.0, 200.0), "fatigue_share": (0.0, 1.0)}
REFERENCES = 24
LIMIT = Limit("hardness_hv", "HV", 630.0, None)
PRIORS = ("evidence", "kl", "least-squares")
LIFT_OFF_MM = 0.03
LOTS = {"good": "Good", "soft": "0–10 HV too soft", "lifted": f"The same, under a gap of up to {LIFT_OFF_MM} mm"}


@dataclass(frozen=True, eq=False)
class Specimen:
    label: float
    features: Floats  # a row for each packet
    coupling_v: float

    def reading(self, packets: int | None = None) -> Reading:
        return Reading.of(self.features[:packets], self.coupling_v)


def run(options: argparse.Namespace) -> Figures:
    speed = _speed()
    sets = 3 if options.quick else 8
    with processes() as pool:
        studies = {
            name: list(pool.map(_study, [(name, f"{name} {i}") for i in range(sets * REFERENCES)], chunksize=8))
            for name in RANGES
        }
        hardness = studies[LIMIT.quantity][:REFERENCES]
        lots = dict(zip(LOTS, pool.map(_verdicts, [(hardness, kind, 25 * sets) for kind in LOTS]), strict=True))
    figures, count = _accuracy(studies), 25 * sets
    wrong = {kind: verdicts.count(Verdict.PASS) for kind, (verdicts, _) in lots.items()}
    wrong["good"] = count - wrong["good"]
    table(
        ("Parts, against at least 630 HV", "Wrong verdicts", "Median packets"),
        [(LOTS[kind], share(wrong[kind], count), np.median(packets)) for kind, (_, packets) in lots.items()],
    )
    return figures | {
        "escape_share": wrong["soft"] / count,
        "lifted_escape_share": wrong["lifted"] / count,
        "good_not_passed_share": wrong["good"] / count,
        "packets_good_median": float(np.median(lots["good"][1])),
        "times_real_time": speed,
    }


def _speed() -> float:
    duration_s = (SPEC.max_packets + 1.1) / (2 * SPEC.frequency_hz)
    block = record(Steel(), SPEC.frequency_hz, SPEC.amplitude_v, duration_s, np.random.default_rng(0))
    times_s = []
    for _ in range(7):
        began_s = time.perf_counter()
        pool = Pool(SPEC)
        pool.add(block.pickup_v, block.magnetising_v, RATE_HZ)
        packets = pool.record().packets
        times_s.append(time.perf_counter() - began_s)
    taken_s = float(np.median(times_s))
    table(("Packets at 1 MS/s", "Acquired in, s", "Processed in, s"), [(packets, duration_s, taken_s)])
    return duration_s / taken_s


def _study(task: tuple[str, str]) -> Specimen:
    """Its other properties scatter as in production."""
    quantity, serial = task
    rng = seeded("benchmark", serial)
    label = float(rng.uniform(*RANGES[quantity]))
    steel = replace(make_steel(serial), **{quantity: label})  # type: ignore[arg-type]
    block = record(steel, SPEC.frequency_hz, SPEC.amplitude_v, (SPEC.max_packets + 1.1) / (2 * SPEC.frequency_hz), rng)
    packets = split(block.pickup_v, block.magnetising_v, RATE_HZ, SPEC.frequency_hz, (SPEC.low_hz, SPEC.high_hz))
    return Specimen(label, packet_features(packets)[0][: SPEC.max_packets], packets.coupling_v)


def _labels(specimens: list[Specimen]) -> Floats:
    return np.array([each.label for each in specimens])


def _linear(features: Floats) -> Floats:
    """As the paper takes them, not in decibels."""
    per_decade = {"energy_db": 10, "rms_db": 20, "mean_db": 20, "spectral_peak_db": 10, "envelope_peak_db": 20}
    columns = [
        10 ** (c / per_decade[name]) if name in per_decade else c for name, c in zip(NAMES, features.T, strict=True)
    ]
    return np.column_stack(columns)


def _single_packet_error(train: list[Specimen], test: list[Specimen], scale: Callable[[Floats], Floats]) -> float:
    """The mean squared error of least squares, fitted to single packets and asked about single packets."""

    def arrays(specimens: list[Specimen]) -> tuple[Floats, Floats]:
        x = scale(np.concatenate([each.features for each in specimens]))
        labels = np.concatenate([[each.label] * len(each.features) for each in specimens])
        return np.column_stack([np.ones(len(x)), x]), labels

    (x, y), (unseen_x, unseen_y) = arrays(train), arrays(test)
    size = np.abs(x).mean(axis=0)
    return float(np.mean((unseen_x / size @ np.linalg.lstsq(x / size, y, rcond=1e-8)[0] - unseen_y) ** 2))


def _accuracy(studies: dict[str, list[Specimen]]) -> Figures:
    """Each set of references is taught in turn, and asked about all other specimens."""
    rows, ratios, coverages = [], [], []
    for quantity, specimens in studies.items():
        single: dict[str, list[float]] = {"dB": [], "linear": []}
        scores: dict[tuple[str, int], list[dict[str, float]]] = {}
        for first in range(0, len(specimens), REFERENCES):
            train, test = specimens[first : first + REFERENCES], specimens[:first] + specimens[first + REFERENCES :]
            single["dB"].append(_single_packet_error(train, test, np.asarray))
            single["linear"].append(_single_packet_error(train, test, _linear))
            readings, labels = [each.reading() for each in train], _labels(train)
            for prior in PRIORS:
                model, _ = regress(readings, labels, np.arange(REFERENCES), prior)  # type: ignore[arg-type]
                for packets in (SPEC.max_packets, 12) if prior == SPEC.prior else (SPEC.max_packets,):
                    beliefs = [model.predict(each.reading(packets)) for each in test]
                    scores.setdefault((prior, packets), []).append(validation(beliefs, _labels(test)))
        baseline = min(float(np.sqrt(np.mean(each))) for each in single.values())
        rows.append((quantity, "least squares", 1, baseline, 1.0, ""))
        for (prior, packets), found in scores.items():
            rmse = float(np.sqrt(np.mean([each["rmse"] ** 2 for each in found])))
            coverage = float(np.mean([each["coverage_95"] for each in found]))
            rows.append((quantity, prior, packets, rmse, rmse / baseline, coverage))  # type: ignore[arg-type]
            if (prior, packets) == (SPEC.prior, SPEC.max_packets):
                ratios.append(rmse / baseline)
                coverages.append(coverage)
    table(("Quantity", "Weights", "Packets", "RMSE", "Against single packets", "Coverage"), rows)

    fatigued = studies["fatigue_share"][:REFERENCES]
    analysis = sensitivity([each.reading() for each in fatigued], _labels(fatigued), np.arange(REFERENCES))
    table(
        ("Single packets, for fatigue", "Interval, σ", "RMSE", "R²"),
        [(row.sampling, row.interval_sd or "", row.rmse, row.r2) for row in analysis],
    )
    return {"rmse_vs_single_packet": max(ratios), "coverage_95": float(np.mean(coverages))}


def _verdicts(task: tuple[list[Specimen], str, int]) -> tuple[list[Verdict], list[int]]:
    """Through the step, with its early stopping."""
    train, kind, count = task
    labels = {LIMIT.quantity: _labels(train)}
    references = References((), tuple(each.reading() for each in train), np.arange(len(train)), labels)
    assessor = Assessor(references, [LIMIT], SPEC.prior, SPEC.window_sd, len(NAMES), SPEC.unseen_gap_db)
    sensor = SimBench(SimSettings(), VirtualClock()).barkhausen
    verdicts, packets = [], []
    for index in range(count):
        sensor.present(serial := f"{kind} {index}")
        if kind != "good":
            sensor.steel = replace(make_steel(serial), hardness_hv=630 - 10 * (index + 0.5) / count)
            if kind == "lifted":
                sensor.steel = replace(sensor.steel, lift_off_mm=seeded("gap", serial).uniform(0, LIFT_OFF_MM))
        cycle = Cycle(serial, False, lambda event: None)
        try:
            verdicts.append(judge([asyncio.run(BarkhausenStep(SPEC, sensor, assessor.assess).run(cycle))]).verdict)
        except NotTested:
            verdicts.append(Verdict.ERROR)
        packets.append(cycle.details["barkhausen"].packets)
    return verdicts, packets
