"""Which orders the station takes, and what becomes of them."""

import asyncio
import math
from types import SimpleNamespace

import pytest

from station.config import Config
from station.cycle.erp.step import ErpStep
from station.cycle.events import Progress
from station.errors import BadInput, Refused
from station.reasons import Reason
from station.records import audit
from station.records.record import Purpose
from station.revisions import activate
from station.service.desk import Desk
from station.service.settings import StationSettings
from station.service.status import Mode
from tests.cycle.fakes import RECIPE_TOML, estimate
from tests.service.running import BY, order, until

PASS, FAIL, UNSURE = estimate(), estimate(130, risk=1.0), estimate(120, risk=0.5)


async def run(station, serial, final=PASS, **options):
    station.worker.final = final
    return await station.controller.start(order(serial, **options))


async def test_a_pass_is_on_the_disk_with_all_that_the_order_said(small):
    async with small(station={"name": "EOL 3"}) as station:
        result = await run(station, "A1", recipe=1, source="modbus", user="ann", batch="B7", conditions={"load": 4})
        record = station.store.record(result.record.id)
        assert (result.ok, result.reason, record.verdict, station.controller.ready) == (True, 0, "pass", True)
        assert (record.station, record.source, record.user, record.batch) == ("EOL 3", "modbus", "ann", "B7")
        assert (record.recipe_revision, record.attempt, record.purpose) == (1, 1, "production")
        temperature_c = pytest.approx(await station.bench.thermometer.temperature_c(), abs=2)
        assert record.conditions == {"load": 4, "temperature_c": temperature_c}


async def test_bad_orders_are_refused_with_their_codes_and_the_next_part_runs(small):
    async with small() as station:
        for bad, reason in [
            (order(" "), Reason.BAD_SERIAL),
            (order("a\udcff\x1a"), Reason.BAD_SERIAL),
            (order(None), Reason.NO_FRESH_SERIAL),
            (order("A", recipe=0), Reason.UNKNOWN_RECIPE),
            (order("A", recipe="nonesuch"), Reason.UNKNOWN_RECIPE),
            (order("A", recipe=None), Reason.UNKNOWN_RECIPE),
            (order("A", conditions={"load": math.nan}), Reason.BAD_ORDER),
            (order("A", batch="a\nb"), Reason.BAD_ORDER),
            (order("A", purpose=Purpose.TEACHING), Reason.BAD_ORDER),
        ]:
            result = await station.controller.start(bad)
            assert (result.ok, result.reason, result.record) == (False, reason, None)
            assert station.controller.status().model_dump_json()
            with pytest.raises(Refused) as refused:
                await station.controller.begin(bad)
            assert refused.value.reason == reason
        assert list(station.store.records()) == []
        assert (await run(station, "A")).ok


async def test_the_plc_and_the_hmi_starting_together_and_two_stops_give_one_cycle_and_one_record(small):
    async with small() as station:
        controller, station.worker.hold = station.controller, True
        first, second = controller.start(order("A", source="modbus")), controller.start(order("B"))
        assert (controller.busy, controller.ready, (await second).reason) == (True, False, Reason.BUSY)
        await station.worker.holding.wait()
        controller.abort("stop")
        controller.abort("stop again")
        result = await first
        assert (result.ok, result.reason, result.message) == (False, Reason.ABORTED, "stop")
        assert list(station.store.records()) == [result.record]
        station.worker.hold = False
        controller.abort("too late for that part, and too early for the next")
        assert (await run(station, "B")).ok


async def test_an_abort_straight_after_the_start_leaves_a_record_and_excites_nothing(small):
    async with small() as station:
        started = station.controller.start(order("A"))
        station.controller.abort("stop")
        record = (await started).record
        assert (record.verdict, record.erp) == ("aborted", None)


async def test_a_caller_that_goes_away_aborts_nothing(small):
    async with small() as station:
        asyncio.ensure_future(station.controller.start(order("A"))).cancel()
        await until(station, lambda: station.controller.ready)
        assert [record.verdict for record in station.store.records()] == ["pass"]


async def test_retests_are_capped_each_attempt_stays_and_the_yield_counts_the_first(small):
    async with small() as station:
        station.line.simulator.faults.add("part-missing")
        assert (await run(station, "A")).reason == Reason.NOT_TESTED
        assert station.controller.ready
        station.line.simulator.faults.clear()
        assert (await run(station, "A", UNSURE)).reason == Reason.INCONCLUSIVE
        retest = await run(station, "A")
        assert (retest.ok, retest.record.attempt, retest.record.erp.points) == (True, 2, 4)
        station.store.release("A", "small", "tom", "once more")
        assert (await run(station, "A")).reason == Reason.RETEST_LIMIT
        assert [record.verdict for record in station.store.records()] == ["error", "inconclusive", "pass"]
        await run(station, "B")
        await until(station, lambda: station.controller.status().shift.total == 4)
        assert station.controller.status().shift.first_pass_yield == 0.5


async def test_a_part_that_passed_is_tested_afresh_until_the_cap(small):
    async with small() as station:
        await run(station, "A", PASS)
        assert (await run(station, "A", FAIL)).reason == Reason.FAIL
        assert (await run(station, "A")).reason == Reason.RETEST_LIMIT


async def test_a_failed_part_needs_a_release_even_after_a_restart(small):
    async with small() as station:
        await run(station, "A", FAIL)
    async with small() as station:
        assert (await run(station, "A")).reason == Reason.NEEDS_RELEASE
        station.store.release("A", "small", "tom", "the clamp was loose")
        assert (await run(station, "A")).ok
        with station.store.reading("read") as connection:
            assert len(audit.read_entries(connection, who="tom").items) == 1


async def test_a_master_that_passes_gets_no_ok_and_may_come_again(small):
    async with small() as station:
        for _ in range(3):
            result = await run(station, "M", purpose=Purpose.MASTER_GOOD)
            assert (result.ok, result.reason, result.record.verdict) == (False, Reason.REFERENCE, "pass")
        assert not station.controller.warning


async def test_a_run_of_noks_warns_until_a_part_is_ok(small):
    async with small(station={"warn_after_noks": 2}) as station:
        warnings = []
        for serial, final in zip("ABC", (FAIL, UNSURE, PASS), strict=True):
            await run(station, serial, final)
            warnings.append(station.controller.warning)
        assert warnings == [False, True, False]


async def test_refusals_and_aborts_neither_add_to_a_run_of_noks_nor_end_it(small):
    async with small(station={"warn_after_noks": 2}) as station:
        await run(station, "A", FAIL)
        assert (await run(station, "A")).reason == Reason.NEEDS_RELEASE
        assert (await run(station, "B", recipe=9)).reason == Reason.UNKNOWN_RECIPE
        assert not station.controller.warning
        await run(station, "B", FAIL)
        assert station.controller.warning
        assert '"code": "NEEDS_RELEASE"' in (station.data_dir / "station.log").read_text()


async def test_aborting_whenever_the_estimate_looks_bad_gives_no_endless_tries(small, monkeypatch):
    async def looks_bad(step, cycle):
        cycle.report(Progress(cycle.id, cycle.serial, "erp", 4, 0, 1.6, 0.4))
        station.controller.abort("stop")
        await asyncio.Future()

    async with small() as station:
        for _ in range(3):  # before there is an estimate, an abort costs nothing
            started = station.controller.start(order("A"))
            station.controller.abort("stop")
            assert (await started).reason == Reason.ABORTED
        with monkeypatch.context() as patch:
            patch.setattr(ErpStep, "run", looks_bad)
            reasons = [(await run(station, "A")).reason for _ in range(3)]
            assert reasons == [Reason.ABORTED, Reason.ABORTED, Reason.NEEDS_RELEASE]
            station.store.release("A", "small", "tom", "the line stopped twice")
            assert [(await run(station, "A")).reason for _ in range(2)] == [Reason.ABORTED, Reason.NEEDS_RELEASE]
        station.store.release("A", "small", "tom", "and once more")
        assert (await run(station, "A")).ok


async def test_a_running_cycle_keeps_its_revision(small):
    async with small() as station:
        station.worker.hold = True
        started = station.controller.start(order("A"))
        await station.worker.holding.wait()
        station.library.save(1, BY, based_on=1, toml=RECIPE_TOML.replace("120.0", "110.0"))
        activate(station.library, 1, 2, station.bench, BY, based_on=1)
        station.worker.go.set()
        records = [(await started).record, (await run(station, "B")).record]
        assert [(each.recipe_revision, each.checks[0].upper_limit) for each in records] == [(1, 120), (2, 110)]


async def test_without_a_named_owner_rest_starts_only_while_no_plc_beats(small):
    async with small() as station:
        link = SimpleNamespace(heartbeat="alive")
        station.monitor.links = lambda: {"modbus": link}
        assert (await run(station, "A")).reason == Reason.NOT_START_OWNER
        assert (await run(station, "A", source="modbus")).ok
        link.heartbeat = "silent"
        assert (await run(station, "B")).ok


async def test_a_named_owner_is_the_only_one(small):
    async with small(station={"start_owner": "modbus"}) as station:
        assert (await run(station, "A")).reason == Reason.NOT_START_OWNER
    with pytest.raises(ValueError, match="not enabled"):
        Config.model_validate({"station": {"start_owner": "opcua"}})


def test_a_scanned_serial_serves_one_start_and_expires():
    now_s = [0.0]
    desk, blind = Desk(StationSettings(scan_expiry_s=10), lambda: now_s[0]), order(None, None, "lines")

    def is_refused():
        with pytest.raises(Refused, match="scan"):
            desk.complete(blind)

    desk.scan("A", "small", "ann")
    assert desk.complete(blind) == order("A", "small", "lines", user="ann")
    is_refused()
    desk.scan("B", "small", "ann")
    now_s[0] = 10
    is_refused()
    desk.scan("C", "small", "ann")
    with pytest.raises(BadInput):
        desk.scan("\x00", "small", "ann")
    is_refused()


@pytest.mark.parametrize("again", ["\uff21\u0308\uff11", "A\u03081", " \u00e41"])
async def test_a_failed_part_is_known_however_its_serial_is_spelt(small, again):
    async with small() as station:
        await run(station, "\u00c41", FAIL)
        assert (await run(station, again)).reason == Reason.NEEDS_RELEASE


async def test_the_next_part_never_gets_a_serial_that_was_scanned_before_a_fault_or_a_refusal(small):
    async with small() as station:
        controller, blind = station.controller, order(None, None, "lines")
        controller.scan("A", "small")
        controller.trip(Reason.PLC_SILENT, "silent")
        controller.reset("ann")
        await until(station, lambda: controller.ready)
        assert (await controller.start(blind)).reason == Reason.NO_FRESH_SERIAL

        async with controller.holding(Mode.ALIGNING):
            controller.scan("B", "small")
            assert (await controller.start(blind)).reason == Reason.BUSY
        assert (await controller.start(blind)).reason == Reason.NO_FRESH_SERIAL
