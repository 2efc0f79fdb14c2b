"""However a cycle ends, the outputs are off and there is exactly one record."""

import asyncio
from contextlib import suppress

import pytest

from drivers.interfaces import InstrumentError
from station.cycle.engine import Engine
from station.cycle.events import Entered, Progress, StepBegan
from tests.cycle.fakes import PROBLEM, FakeProbe, FakeWorker, estimate, job, turns

OUTPUTS = {"daq": "stop", "barkhausen": "off", "vibrometer": "park"}


def still_on(line):
    simulator = line.simulator
    live = {
        "daq": simulator.shaker_on,
        "barkhausen": simulator.magnetiser_on,
        "vibrometer": not simulator.parked,
    }
    return {name for name, on in live.items() if on}


@pytest.fixture
async def line(line):
    await line.bench.barkhausen.magnetise(100.0, 1.0)
    return line


@pytest.mark.parametrize("cancel", [False, True])
async def test_an_abort_at_any_moment(store, line, cancel):
    began, states = asyncio.Event(), set()
    engine = Engine(store, line.bench, lambda event: isinstance(event, StepBegan) and began.set())
    for moment in range(1000):
        line.present("A1")
        running = asyncio.create_task(engine.run(line.job("A1", PROBLEM, FakeWorker(points=2))))
        began.clear()
        # The first abort meets the attempt on its way to the disk, which takes no fixed number of turns.
        await (began.wait() if moment else turns(2))
        await turns(moment)
        state = engine.state
        states.add(state)
        if cancel:
            running.cancel()
        else:
            engine.abort("stop was pressed")
            engine.abort("and pressed again")
        with suppress(asyncio.CancelledError):
            await running
        records = list(store.records())
        assert (len(records), still_on(line), engine.state) == (moment + 1, set(), "idle")
        if state == "storing":
            break
        # A cancellation takes a turn of the loop to arrive, by when the record may be on its way to the disk.
        assert records[-1].verdict == "aborted" or (cancel and state == "making safe")
    assert states == {"testing", "making safe", "storing"}


async def test_an_abort_while_idle_does_not_touch_the_next_part(store):
    engine = Engine(store, None)
    engine.abort("stop was pressed")
    assert (await engine.run(job())).record.verdict == "pass"


@pytest.mark.parametrize(("risk", "verdict"), [(1.0, "fail"), (0.0, "aborted")])
async def test_an_abort_after_the_last_step_takes_back_a_pass_but_no_failure(store, risk, verdict):
    def listen(event):
        if isinstance(event, Entered) and event.state == "making safe":
            engine.abort("stop was pressed")

    engine = Engine(store, None, listen)
    record = (await engine.run(job(FakeWorker(estimate(risk=risk))))).record
    assert (record.verdict, record.risk) == (verdict, risk)


async def test_an_aborted_cycle_keeps_what_it_measured(store):
    def listen(event):
        if isinstance(event, Progress) and event.points == 3:
            engine.abort("stop was pressed")

    engine = Engine(store, None, listen)
    record = (await engine.run(job(FakeWorker(points=99), FakeProbe(pace=20)))).record
    assert (record.verdict, record.reason, record.erp.points) == ("aborted", "stop was pressed", 3)
    assert len(store.measurements(record.id).samples) == 3


@pytest.mark.parametrize("instrument", OUTPUTS)
async def test_a_driver_that_hangs_in_mid_part_holds_up_no_other_output(store, line, short_deadlines, instrument):
    def listen(event):
        if isinstance(event, Progress) and event.points == 2:
            line.simulator.faults.add(f"{instrument}-hung")
            asyncio.get_running_loop().call_later(0.01, engine.abort, "stop was pressed")

    engine = Engine(store, line.bench, listen)
    record = (await engine.run(line.job("A1", PROBLEM, FakeWorker(points=99)))).record
    assert still_on(line) == {instrument}
    assert record.verdict == "error"
    assert record.reason.startswith("could not")


@pytest.mark.parametrize("instrument", OUTPUTS)
async def test_a_good_part_does_not_pass_if_an_output_stays_on(store, line, monkeypatch, instrument):
    async def refuse():
        raise InstrumentError("no reply")

    monkeypatch.setattr(getattr(line.bench, instrument), OUTPUTS[instrument], refuse)
    await Engine(store, line.bench).run(line.job("A1", PROBLEM, FakeWorker()))
    assert [record.verdict for record in store.records()] == ["error"]
    assert still_on(line) == {instrument}


@pytest.mark.parametrize("abort", [False, True])
async def test_a_driver_that_ignores_cancellation_bars_the_bench_until_it_returns(store, line, short_deadlines, abort):
    released = asyncio.Event()

    async def hang(probe, node):
        await line.bench.vibrometer.steer(PROBLEM.surface.nodes_m[node])
        if abort:
            engine.abort("stop was pressed")
        while not released.is_set():
            with suppress(asyncio.CancelledError):
                await released.wait()

    engine = Engine(store, line.bench)
    first = (await engine.run(job(probe=FakeProbe(before_point=hang, deadline_s=0.05)))).record
    assert (first.verdict, still_on(line)) == ("error", set())
    assert "hangs" in first.reason
    assert (await engine.run(job())).record.verdict == "error"
    released.set()
    await turns(5)
    assert (await engine.run(job())).record.verdict == "pass"


async def test_a_bug_in_a_step_is_an_error_with_the_outputs_off(store, line):
    async def bug(held):
        assert line.simulator.shaker_on
        raise KeyError("oops")

    events = []
    engine = Engine(store, line.bench, events.append)
    record = (await engine.run(line.job("A1", PROBLEM, FakeWorker(before_advice=bug)))).record
    assert (record.verdict, record.reason, still_on(line)) == ("error", "unexpected KeyError: 'oops'", set())
    assert [event.state for event in events if isinstance(event, Entered)][-1] == "idle"
