from datetime import UTC, datetime, timedelta

import pytest

from station.cli import host
from station.cli.main import main
from station.errors import BadInput
from station.gauge.checks import failures, suspects
from station.gauge.masters import register
from station.gauge.schedule import Schedule
from station.gauge.settings import GaugeSettings
from station.plc.serving import serve_plc
from station.plc.simulated import SimulatedPlc
from station.reasons import Reason
from station.records.record import Purpose
from station.revisions import activate
from tests.cycle.fakes import RECIPE_TOML, FakeWorker, estimate
from tests.quality.parts import levels_db, produce
from tests.service.running import BY, order, until

ON = {"master_checks": True}
PASSES, FAILS, UNSURE = estimate(), estimate(125.0, 1.0), estimate(120.0, 0.5)
GOOD, BAD = Purpose.MASTER_GOOD, Purpose.MASTER_BAD


async def run(station, serial, final=PASSES, purpose=Purpose.PRODUCTION):
    station.worker.final = final
    return await station.controller.start(order(serial, purpose=purpose))


async def check(station):
    return await run(station, "GOOD", PASSES, GOOD), await run(station, "BAD", FAILS, BAD)


def registered(store):
    register(store, "small", "GOOD", "BAD", "tech", "chosen")


def test_checks_are_on_by_default_for_a_real_bench_only(store):
    assert [Schedule(store, GaugeSettings(), simulated).enabled for simulated in (False, True)] == [True, False]
    with pytest.raises(BadInput, match="different parts"):
        register(store, "small", "m1", " M1", "tech", "")


async def test_a_new_station_says_how_to_begin_and_needs_both_masters(small):
    async with small(gauge=ON) as station:
        refused = await run(station, "A1")
        assert refused.reason is Reason.MASTER_CHECK_DUE
        assert "station gauge register" in refused.message
        await until(station, lambda: "no master parts yet" in "".join(station.controller.warnings))
        assert (await run(station, "ANY", PASSES, GOOD)).reason is Reason.BAD_ORDER
        registered(station.store)
        assert (await run(station, "A1", PASSES, GOOD)).reason is Reason.BAD_ORDER
        assert (await run(station, "GOOD", FAILS, BAD)).reason is Reason.BAD_ORDER
        good = await run(station, "good", PASSES, GOOD)
        assert (good.ok, good.reason) == (False, Reason.REFERENCE)
        assert (await run(station, "A1")).message.endswith("test the bad master BAD")
        await run(station, "BAD", FAILS, BAD)
        assert (await run(station, "A1")).ok
        assert station.store.counts().first_tested == 1
        await until(station, lambda: not station.controller.warning)
    async with small(gauge=ON) as station:
        assert (await run(station, "A2")).ok


@pytest.mark.parametrize(
    ("serial", "purpose", "final"), [("BAD", BAD, PASSES), ("BAD", BAD, UNSURE), ("GOOD", GOOD, UNSURE)]
)
async def test_a_failed_check_blocks_through_a_restart_and_lists_the_parts_since_the_last_good_one(
    small, serial, purpose, final
):
    async with small(gauge=ON) as station:
        registered(station.store)
        await check(station)
        await run(station, "EARLIER")
        await check(station)
        await run(station, "A1")
        await run(station, "A2", FAILS)
        result = await run(station, serial, final, purpose)
        assert (result.ok, "master check FAILED" in result.message) == (False, True)
    async with small(gauge=ON) as station:
        assert (await run(station, "A3")).reason is Reason.MASTER_CHECK_DUE
        await run(station, serial, FAILS if purpose is BAD else PASSES, purpose)
        assert "Hold the parts" in (await run(station, "A3")).message
        await check(station)
        assert (await run(station, "A3")).ok
        (failure,) = failures(station.store, "small", True)
        found = [(part.serial, part.verdict) for part in suspects(station.store, failure.cycle).parts]
        assert (failure.parts, found) == (2, [("A1", "pass"), ("A2", "fail")])


async def test_a_master_that_comes_as_a_product_is_tested_as_a_master(small):
    async with small(station={"warn_after_noks": 1}) as station:
        registered(station.store)
        register(station.store, "another", "G2", "B2", "tech", "chosen")
        for _ in range(3):
            result = await run(station, "Good")
            assert (result.ok, result.record.purpose, station.controller.warning) == (False, GOOD, False)
        assert (await run(station, "G2")).reason is Reason.BAD_ORDER


async def test_a_new_revision_or_a_new_master_needs_a_new_check(small):
    async with small(gauge=ON) as station:
        registered(station.store)
        await check(station)
        station.library.save("small", BY, based_on=1, toml=RECIPE_TOML.replace("120.0", "130.0"))
        activate(station.library, "small", 2, station.bench, BY, based_on=1)
        assert (await run(station, "A1")).reason is Reason.MASTER_CHECK_DUE
        await check(station)
        register(station.store, "small", "GOOD", "WORSE", "tech", "the old one broke")
        assert (await run(station, "A1")).message.endswith("due: test the bad master WORSE")


async def test_a_failure_under_one_recipe_is_not_dodged_by_changing_to_another(small):
    async with small(gauge=ON) as station:
        registered(station.store)
        await check(station)
        produce(station.store, levels_db(1), serials=["ITS-GOOD"], purpose=GOOD, recipe="other")
        assert (await run(station, "A1")).ok
        produce(station.store, levels_db(1), serials=["ITS-BAD"], purpose=BAD, recipe="other")
        refused = await run(station, "A2")
        assert (refused.reason, "a master of other failed" in refused.message) == (Reason.MASTER_CHECK_DUE, True)
        await check(station)
        assert (await run(station, "A2")).ok


def test_a_check_warns_then_falls_due_and_holds_only_for_its_bench_and_its_time(store):
    registered(store)
    at = datetime.now(UTC)
    produce(store, levels_db(1), start=at, serials=["GOOD"], purpose=GOOD)
    produce(store, levels_db(1) + 9, start=at + timedelta(hours=1), serials=["BAD"], purpose=BAD)
    produce(store, levels_db(1), start=at, serials=["BAD"], purpose=BAD, verdict="aborted")

    def state(hours, simulated=True):
        schedule = Schedule(store, GaugeSettings(**ON), simulated)
        return schedule.standing("small", 1, RECIPE_TOML, at + timedelta(hours=hours)).state

    assert [state(hours) for hours in (-24, 2, 7.6, 8)] == ["due", "valid", "due-soon", "due"]
    assert state(2, simulated=False) == "due"


async def test_by_plc(small):
    async with small(gauge=ON) as station:
        registered(station.store)
        settings = station.config.plc.with_modbus_port(0)
        async with (
            serve_plc(settings, station.controller, station.bench, station.data_dir) as served,
            SimulatedPlc(served.ports["modbus"]) as plc,
        ):
            readings = [await plc.test("A1"), await plc.test("GOOD", purpose=GOOD)]
            station.worker.final = FAILS
            readings.append(await plc.test("BAD", purpose=BAD))
            station.worker.final = PASSES
            readings += [await plc.test("A1"), await plc.test("GOOD")]
    assert [(each.ok, each.reason) for each in readings] == [(False, 16), (False, 6), (False, 1), (True, 0), (False, 6)]


def test_by_the_command_line(tmp_path, monkeypatch, capsys):
    (recipe := tmp_path / "small.toml").write_text(RECIPE_TOML)
    (config := tmp_path / "config.toml").write_text("[gauge]\nmaster_checks = true")
    common = ["--data", str(tmp_path / "data"), "--config", str(config)]

    def cycle(serial, final=PASSES, *more):
        monkeypatch.setattr(host.WorkerClient, "of", lambda settings: FakeWorker(final))
        return main(["cycle", *common, "--recipe", str(recipe), "--serial", serial, *more])

    def gauge(action, *more):
        return main(["gauge", action, *common, "--recipe", "small", *more])

    assert cycle("A1") == 2
    assert "station gauge register" in capsys.readouterr().err
    assert gauge("register", "--good", "GOOD", "--bad", "BAD", "--reason", "chosen") == 0
    assert cycle("GOOD", PASSES, "--purpose", "master-good") == cycle("BAD", FAILS, "--purpose", "master-bad") == 0
    assert (cycle("A1"), cycle("GOOD"), gauge("masters")) == (0, 1, 0)
    assert (cycle("BAD", PASSES, "--purpose", "master-bad"), cycle("A2"), gauge("masters", "--json")) == (1, 2, 1)
    capsys.readouterr()
    assert gauge("register", "--good", "GOOD", "--bad", "BAD", "--reason", " ") == 2
    assert gauge("suspects") == 0
    assert capsys.readouterr().out.endswith(" A1\n")


def test_a_real_benchs_checks_are_not_called_off_for_want_of_its_config(store, capsys):
    produce(store, levels_db(1), simulated=False)
    assert main(["gauge", "masters", "--data", str(store.folder)]) == 2
    assert "give --config" in capsys.readouterr().err
