"""Faults latch with a remedy, never come with an OK, and clear on a reset once their cause has gone."""

from datetime import date, datetime, time

import pytest

from drivers.interfaces import InstrumentError
from station.cycle.erp.step import ErpStep
from station.cycle.job import Request
from station.errors import Conflict, StationFault
from station.reasons import Reason
from station.records.store import Store, read_records
from station.service import monitor
from station.service.monitor import shift_start
from station.service.remedies import REMEDIES
from station.worker.interface import WorkerLost
from tests.service.running import order, until


async def reset(station):
    station.controller.reset("ann")
    await until(station, lambda: station.controller.mode != "connecting")
    return station.controller.fault and station.controller.fault.reason


async def held_cycle(station, serial="A"):
    station.worker.hold = True
    started = station.controller.start(order(serial))
    await station.worker.holding.wait()
    station.worker.hold = False
    return started


def health(station):
    return {each.name: each.state for each in station.controller.status().health}


def test_every_fault_has_a_remedy():
    assert REMEDIES.keys() == {reason for reason in Reason if reason.is_fault}


async def test_a_failed_save_gives_no_ok_and_latches(small, monkeypatch):
    def full(*args, **options):
        raise StationFault("disk full", Reason.STORAGE_FAULT)

    async with small() as station:
        with monkeypatch.context() as patch:
            patch.setattr(station.store, "save", full)
            result = await station.controller.start(order("A"))
        assert (result.ok, result.reason, result.record.verdict) == (False, Reason.STORAGE_FAULT, "error")
        assert (await station.controller.start(order("B"))).reason == Reason.STORAGE_FAULT
        assert await reset(station) is None
        assert (await station.controller.start(order("A"))).ok
    async with small() as station:  # the attempt that got no verdict
        assert sorted(record.verdict for record in station.store.records()) == ["aborted", "pass"]


async def test_a_pass_that_is_stored_as_a_fault_comes_is_not_left_on_the_screen(small):
    def trip_while_storing():
        running = station.controller.status().running
        if running and running.state == "storing" and not station.controller.fault:
            station.controller.trip(Reason.PLC_SILENT, "no heartbeat")

    async with small() as station:
        station.controller.on_change(trip_while_storing)
        assert (await station.controller.start(order("A"))).record.verdict == "pass"
        assert (station.controller.mode, station.controller.status().last) == ("fault", None)


async def test_a_full_disk_stops_the_station_before_the_part_is_excited(small, monkeypatch):
    async with small() as station:
        with monkeypatch.context() as patch:
            patch.setattr(Store, "free_bytes", lambda store: 10**6)
            result = await station.controller.start(order("A"))
            assert (result.reason, result.record.erp) == (Reason.STORAGE_FAULT, None)
            assert "nearly full" in station.controller.fault.message
            assert await reset(station) == Reason.STORAGE_FAULT
        assert await reset(station) is None


async def test_a_disk_that_will_not_last_a_week_warns_while_testing_goes_on(small, monkeypatch):
    monkeypatch.setattr(monitor, "weekly_bytes", Store.free_bytes)
    async with small() as station:
        await until(station, lambda: station.controller.warning)
        assert "may not last a week" in station.controller.warnings[0]
        assert (await station.controller.start(order("A"))).ok


async def test_the_attempt_is_stored_before_the_shaker_starts(small, monkeypatch):
    async with small() as station:
        calls, begin, excite = [], station.store.begin, station.bench.daq.excite
        monkeypatch.setattr(station.store, "begin", lambda record: (begin(record), calls.append("stored")))
        monkeypatch.setattr(station.bench.daq, "excite", lambda volts: calls.append("excited") or excite(volts))
        await station.controller.start(order("A"))
        assert calls[:2] == ["stored", "excited"]


async def test_the_interlock_ends_the_cycle_and_holds_until_it_is_shut(small):
    async with small() as station:
        simulator, started = station.line.simulator, await held_cycle(station)
        assert simulator.shaker_on
        simulator.guard.open()
        result = await started
        assert (result.reason, result.record.verdict, simulator.shaker_on) == (Reason.INTERLOCK_OPEN, "error", False)
        assert health(station)["guard"] == "fault"
        assert await reset(station) == Reason.INTERLOCK_OPEN
        simulator.guard.shut()
        assert await reset(station) is None
        assert (await station.controller.start(order("A"))).record.attempt == 1
        assert simulator.guard.watched
    assert not simulator.guard.watched


async def test_a_silent_plc_ends_the_cycle_and_a_reset_in_that_moment_waits_for_it(small):
    async with small() as station:
        started = await held_cycle(station)
        station.controller.trip(Reason.PLC_SILENT, "no heartbeat")
        station.controller.trip(Reason.STATION_FAULT, "what followed")
        assert station.controller.fault.message == "no heartbeat"
        station.controller.reset("ann")
        assert ((await started).ok, (await started).reason) == (False, Reason.PLC_SILENT)
        await until(station, lambda: station.controller.mode != "connecting")
        assert station.controller.ready


async def test_an_unplugged_instrument_is_named_and_a_reset_reconnects(small, monkeypatch):
    async def unplugged(*args):
        raise InstrumentError("the vibrometer does not answer")

    async with small() as station:
        with monkeypatch.context() as patch:
            for call in ("steer", "connect"):
                patch.setattr(station.bench.vibrometer, call, unplugged)
            assert (await station.controller.start(order("A"))).reason == Reason.INSTRUMENT_FAULT
            assert await reset(station) == Reason.INSTRUMENT_FAULT
            assert (health(station)["vibrometer"], health(station)["daq"]) == ("fault", "unknown")
        assert await reset(station) is None
        assert health(station)["vibrometer"] == "ok"


async def test_a_worker_that_keeps_dying_latches_its_own_code(small):
    async def die(held):
        raise WorkerLost("its process ended")

    async with small() as station:
        station.worker.before_advice = die
        assert (await station.controller.start(order("A"))).reason == Reason.WORKER_FAULT
        station.worker.before_advice = None
        assert await reset(station) is None


async def test_an_acknowledge_counts_only_for_the_request_that_waits(small, monkeypatch):
    run = ErpStep.run

    async def asking(step, cycle):
        await cycle.ask(Request.PLACE_PROBE)
        return await run(step, cycle)

    monkeypatch.setattr(ErpStep, "run", asking)
    async with small() as station:
        controller = station.controller
        started = controller.start(order("A"))
        await until(station, lambda: controller.request)
        controller.acknowledge(Request.PLACE_PROBE)
        assert (await started).ok
    async with small(station={"step_request_s": 0.05}) as station:
        controller = station.controller
        controller.on_change(lambda: controller.acknowledge(Request.REMOVE_PROBE))
        started = controller.start(order("B"))
        controller.acknowledge(Request.PLACE_PROBE)  # part A's, late
        assert ((await started).reason, controller.ready, controller.request) == (Reason.NOT_TESTED, True, Request.NONE)


async def test_stopping_the_station_aborts_the_part_and_frees_the_folder(small, tmp_path):
    async with small() as station:
        started = await held_cycle(station)
        with pytest.raises(Conflict, match="already running"):
            async with small():
                pass
        assert list(read_records(tmp_path)) == []  # which works beside it
    assert (await started).reason == Reason.ABORTED
    assert not station.line.simulator.shaker_on
    async with small() as station:
        assert [record.verdict for record in station.store.records()] == ["aborted"]


async def test_an_overdue_calibration_warns_and_is_recorded(small):
    async with small() as station:
        station.bench.calibration_due["daq"] = date(2001, 1, 1)
        await until(station, lambda: station.controller.warning)
        result = await station.controller.start(order("A"))
        assert (result.ok, result.record.calibration_due) == (True, {"daq": date(2001, 1, 1)})


@pytest.mark.parametrize(("hour", "day", "start"), [(5, 1, 22), (6, 2, 6), (21, 2, 14), (23, 2, 22)])
def test_the_night_shift_began_yesterday(hour, day, start):
    began = shift_start((time(14), time(6), time(22)), datetime(2030, 5, 2, hour))
    assert began == datetime(2030, 5, day, start).astimezone()
