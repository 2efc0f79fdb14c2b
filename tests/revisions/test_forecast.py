"""A small plate goes through the real engine and worker, and its stored cycles are then judged again."""

import asyncio
from dataclasses import dataclass, replace

import numpy as np
import pytest

from station.config import SimulatedBenchConfig
from station.cycle.benches import make_line
from station.cycle.engine import Engine
from station.cycle.plan import Plan
from station.errors import BadInput
from station.records.record import CycleRecord
from station.records.store import Store
from station.revisions import Library, forecast, spread
from station.worker.inprocess import InProcessWorker
from tests.revisions.samples import ANN, LID

PLATE = LID.replace("88.0", "150.0").replace("400", "330") + "[erp]\nmax_points = 120\n"


@dataclass
class Run:
    library: Library
    worker: InProcessWorker
    records: list[CycleRecord]

    @property
    def levels_db(self):
        return [record.erp.bands[0].level_db for record in self.records]

    def draft(self, toml):
        return self.library.save("lid", ANN, based_on=self.library.recipe("lid").latest, toml=toml).revision

    async def forecast(self, toml, **options):
        return await forecast(self.library, "lid", self.draft(toml), self.worker, **options)


async def measure(library, name, serials, teaching=False):
    checkout, worker = library.checkout(name), InProcessWorker()
    plan = Plan.prepare(checkout.loaded, library.data_dir, checkout.revision)
    line = make_line(SimulatedBenchConfig(real_time=False), library.data_dir)
    await line.bench.connect()
    engine, records = Engine(library.store, line.bench), []
    for number, serial in enumerate(serials, start=1):
        line.present(plan, serial)
        job = (
            plan.reference_job(serial, line.bench, worker, number) if teaching else plan.job(serial, line.bench, worker)
        )
        records.append((await engine.run(job)).record)
    return records


@pytest.fixture(scope="module")
def produced(tmp_path_factory):
    data = tmp_path_factory.mktemp("produced")
    with Store(data) as store:
        library = Library(store, data)
        library.create(PLATE, ANN)
        records = asyncio.run(measure(library, "lid", ["A", "B", "C"]))
        assert [record.verdict for record in records] == ["pass"] * 3
        yield library, records


@pytest.fixture
async def run(produced):
    return Run(produced[0], InProcessWorker(), produced[1])


async def test_the_same_recipe_changes_no_verdict(run):
    steps = []
    found = await run.forecast(PLATE, report=lambda *step: steps.append(step))
    assert [(cycle.serial, cycle.outcome) for cycle in found.cycles] == [("C", "same"), ("B", "same"), ("A", "same")]
    assert (found.basis, found.simulated, found.least_yield, found.most_yield) == ("production", True, 1, 1)
    assert found.cycle_s >= min(record.erp.laser_s for record in run.records)
    assert steps == [(done / 3, f"judged {done} of 3 cycles") for done in range(3)]


async def test_a_limit_below_every_part_fails_them(run):
    found = await run.forecast(PLATE.replace("150.0", f"{min(run.levels_db) - 10}"), count=2)
    assert [(cycle.before, cycle.after) for cycle in found.cycles] == [("pass", "fail")] * 2
    assert (found.changed, found.least_yield, found.most_yield) == (2, 0, 0)


async def test_a_limit_within_a_parts_interval_needs_more_points(run):
    close = PLATE.replace("150.0", f"{run.levels_db[-1]}") + "gauge_sd_db = 0"
    found = await run.forecast(close, count=1)
    assert (found.need_points, found.least_yield, found.most_yield, found.cycle_s) == (1, 0, 1, None)


@pytest.mark.parametrize("toml", [PLATE.replace("330", "500"), PLATE + "[barkhausen]"], ids=["lines", "step"])
async def test_what_was_not_measured_gives_no_figure(run, toml):
    found = await run.forecast(toml)
    assert (found.unknown, found.least_yield, found.most_yield, found.cycle_s) == (3, None, None, None)


async def test_it_is_bounded_and_can_be_cancelled(run):
    with pytest.raises(BadInput, match="1 to 500"):
        await run.forecast(PLATE, count=501)
    done = []
    task = asyncio.create_task(run.forecast(PLATE, report=lambda count, _: (done.append(count), task.cancel())))
    with pytest.raises(asyncio.CancelledError):
        await task
    assert done == [0]


async def test_the_spread_has_past_levels_beside_the_drafts_limits(run):
    found = spread(
        run.library, "lid", run.draft(PLATE.replace("150.0", "99.0") + "[[erp.bands]]\noctave_hz = 1000\nlimit_db = 1")
    )
    measured, new = found.checks
    assert (found.serials, list(measured.values)) == (("A", "B", "C"), run.levels_db)
    assert (measured.median, measured.upper_limit) == (np.median(run.levels_db), 99)
    assert (new.values, new.median, new.band.entry) == ((None,) * 3, None, 1)
    # Ten times the force puts every level 20 dB higher, so the old ones would mislead.
    assert spread(run.library, "lid", run.draft(PLATE + "[excitation]\nreference_amplitude = 10")).serials == ()


async def test_before_production_teaching_parts_stand_in_and_before_that_nothing_does(library):
    library.create(PLATE, ANN)
    run = Run(library, InProcessWorker(), [])
    found = await run.forecast(PLATE)
    assert (found.basis, found.cycles, found.least_yield, found.cycle_s) == ("none", (), None, None)

    run = replace(run, records=await measure(library, "lid", ["R1"], teaching=True))
    found = await run.forecast(PLATE)
    assert (found.basis, found.least_yield, found.cycle_s) == ("teaching", 1, None)
    assert (await run.forecast(PLATE.replace("150.0", "-200"))).most_yield == 0
    assert list(spread(library, "lid").checks[0].values) == run.levels_db
