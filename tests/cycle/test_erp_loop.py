import asyncio

import pytest

from station.cycle.erp import loop as erp_loop
from station.cycle.erp.loop import measure_erp
from station.errors import NotTested, StationFault
from tests.cycle.fakes import PROBLEM, FakeProbe, FakeWorker, turns


async def measure(probe, worker, **options):
    async with worker.session("cycle", PROBLEM) as session:
        return await measure_erp(probe, session, **options)


@pytest.mark.parametrize("probe_pace", [0, 3, 50])
@pytest.mark.parametrize("worker_pace", [0, 3, 50])
@pytest.mark.parametrize("ahead", [1, 2, 5])
async def test_what_counts_does_not_depend_on_who_is_faster(probe_pace, worker_pace, ahead):
    async def spoil_the_dropped_point(probe, node):
        if node == 4:
            probe.doubts, probe.laser_s = ("a drop-out",), 99.0
            raise NotTested("the part has gone")

    probe = FakeProbe(probe_pace, spoil_the_dropped_point)
    run = await measure(probe, FakeWorker(points=4, pace=worker_pace, ahead=ahead, sweep_at=2))
    assert [getattr(sample, "node", "sweep") for sample in run.samples] == [0, 1, "sweep", 3]
    assert (run.points, run.glances, run.doubts, run.stop) == (3, 9, (), "done")
    assert run.laser_s == pytest.approx(3 * 0.4 + 1.0)


async def test_the_laser_is_exactly_one_action_ahead_of_a_slow_worker():
    probe, lead = FakeProbe(), []

    async def look(held):
        await turns(50)
        lead.append(len(probe.asked) - held)

    await measure(probe, FakeWorker(points=6, ahead=5, before_advice=look))
    assert lead == [1] * 6


async def test_a_doubt_from_a_point_that_counts_is_kept():
    async def doubt(probe, node):
        probe.doubts = ("too many replaced points",) * (node >= 3)

    assert (await measure(FakeProbe(before_point=doubt), FakeWorker())).doubts == ("too many replaced points",)


async def test_measuring_ends_on_the_benchs_clock_and_that_rules_out_a_pass():
    probe = FakeProbe()
    run = await measure(probe, FakeWorker(points=100), max_cycle_s=3.0, now_s=lambda: 50 + 2 * probe.laser_s)
    assert probe.asked == [0, 1, 2, 3]
    assert run.estimate is not None
    assert run.doubts and "max_cycle_s" in run.stop


async def test_a_verdict_that_comes_with_the_last_point_in_time_stands():
    assert (await measure(FakeProbe(), FakeWorker(points=4), max_cycle_s=1.5)).doubts == ()


@pytest.mark.parametrize(("fit_s", "idle_s"), [(0.1, 0.1), (0.5, 3 * 0.1 + 0.5)])
async def test_the_laser_is_idle_for_the_last_fit_and_for_what_no_point_hides(monkeypatch, fit_s, idle_s):
    class Wall:
        now_s = 0.0

        def perf_counter(self):
            return self.now_s

        async def lasts(self, duration_s):
            """The shorter of two things that begin together ends first."""
            await turns(10)
            end_s = self.now_s + duration_s
            await turns(round(200 * duration_s))
            self.now_s = end_s

    wall = Wall()
    monkeypatch.setattr(erp_loop, "time", wall)
    probe = FakeProbe(before_point=lambda *_: wall.lasts(0.4))
    run = await measure(probe, FakeWorker(points=4, before_advice=lambda _: wall.lasts(fit_s)))
    assert run.laser_idle_s == pytest.approx(idle_s)


async def test_a_point_that_never_comes_is_a_fault():
    probe = FakeProbe(before_point=lambda *_: asyncio.Event().wait(), deadline_s=0.02)
    with pytest.raises(StationFault, match="measuring a point did not finish"):
        await measure(probe, FakeWorker())


async def test_a_worker_that_asks_for_nothing_is_a_fault_and_no_hang():
    with pytest.raises(StationFault, match="neither asked"):
        await measure(FakeProbe(), FakeWorker(ahead=0))


async def test_the_longest_cycle_also_ends_a_training_that_goes_on_and_on(monkeypatch):
    async def train(held):
        if held == 2:
            await asyncio.Event().wait()

    monkeypatch.setattr(erp_loop, "LEAST_FIT_S", 0.0)
    probe = FakeProbe()
    worker = FakeWorker(points=4, before_advice=train)
    run = await measure(probe, worker, max_cycle_s=60.0, trains=True, now_s=lambda: 59.999 * (len(probe.asked) > 1))
    assert run.estimate is not None
    assert run.doubts == (erp_loop.OUT_OF_TIME,)
