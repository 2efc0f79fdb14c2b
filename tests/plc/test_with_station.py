"""The handshake over a socket, in front of the real controller and store."""

import asyncio
import shutil
import tempfile
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from station.errors import StationFault
from station.reasons import Reason
from station.records.record import Purpose, Verdict
from station.service.orders import Order
from tests.plc.master import BUSY, DONE_NOK, DONE_OK, ERROR, READY, image
from tests.plc.real import ERRORS, RISKS, real_station

START, ACK, ABORT, RESET = 1, 2, 4, 8
WORKING, DONE, OK, NOK, WARNING = 2, 4, 8, 16, 128


async def test_each_way_that_an_order_ends_reaches_the_plc(tmp_path):
    async with real_station(tmp_path) as line:
        for serial, recipe, ending, status, reason in [
            (0x4100, 1, "pass", DONE_OK, 0),
            (0x4200, 1, "fail", DONE_NOK, 1),
            (0x4300, 1, "inconclusive", DONE_NOK, 2),
            (0x4400, 1, "missing", DONE_NOK, 3),
            (0x4400, 1, ABORT, DONE_NOK, 4),
            (0x4500, 0, None, DONE_NOK, 10),
            (0x4500, 999, None, DONE_NOK, 10),
            (0x0000, 1, None, DONE_NOK, 11),
            (0x2020, 1, None, DONE_NOK, 11),
            (0xC384, 1, None, DONE_NOK, 11),
            (0x4200, 1, None, DONE_NOK, 14),
            (0x4600, 1, "broken", ERROR, 31),
            (0x2F2E, 1, "pass", DONE_OK, 0),
        ]:
            await line.plc.write(2, recipe, *[0] * 7, serial)
            await line.plc.write(0, START)
            if ending:
                assert await line.settled() & ~WARNING == BUSY
            if ending == ABORT:
                await line.plc.write(0, ABORT)
            elif ending:
                line.step.end(ending)
            assert (await line.settled() & ~WARNING, await line.plc.read(2, 1)) == (status, [reason])
            await line.plc.write(0, RESET if status == ERROR else ACK)
            await line.plc.write(0, 0)
            assert await line.settled() & ~WARNING == READY


@pytest.mark.parametrize(("mode", "bits", "reason"), [(9, START, 19), (0, START | ACK, 17)])
async def test_the_screen_shows_what_the_handshake_refused_and_not_the_last_pass(tmp_path, mode, bits, reason):
    async with real_station(tmp_path) as line:
        await line.plc.write(2, 1, *[0] * 7, 0x4100)
        await line.plc.write(0, START)
        await line.settled()
        line.step.end("pass")
        assert await line.settled() == DONE_OK
        await line.plc.write(0, ACK)
        await line.plc.write(0, 0)
        await line.plc.write(10, 0x4200)
        await line.plc.write(51, mode)
        await line.plc.write(0, bits)
        last = line.controller.status().last
        assert (await line.settled(), await line.plc.read(2, 1)) == (DONE_NOK, [reason])
        assert (last.serial, last.ok, last.reason) == ("B", False, reason)


async def test_two_starts_at_once_and_two_aborts_give_one_cycle_and_one_record(tmp_path):
    async with real_station(tmp_path) as line:
        await line.plc.write(0, *image(START, 0x4100))
        assert (await line.controller.start(Order("rest", "A", 1))).reason == Reason.BUSY
        await line.settled()
        await line.plc.write(0, ABORT)
        line.controller.abort("the operator pressed Stop")
        assert await line.settled() == DONE_NOK
        assert [record.verdict for record in line.store.records()] == [Verdict.ABORTED]
        await line.plc.write(0, ACK)

        other = line.controller.start(Order("rest", "B", 1))
        await line.plc.write(0, *image(START, 0x4200))
        await line.settled()
        line.step.end("pass")
        assert (await other).ok
        assert (await line.settled(), await line.plc.read(2, 1)) == (DONE_NOK, [17])
        assert line.step.serials == ["A", "B"]


class Line(RuleBasedStateMachine):
    """A PLC that mostly keeps to the handshake, and a station that meets with every kind of mishap."""

    def __init__(self, template, oks):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=template.parent))
        shutil.copytree(template, self.folder, dirs_exist_ok=True)
        self.runner = asyncio.Runner(loop_factory=asyncio.SelectorEventLoop)
        self.control, self.serial, self.mode = 0, 0x4100, 0
        self.edges = 0
        self.just_restarted = False
        self.passed = None  # the serial whose step passed since the last cycle began
        self.oks = oks
        self.open()

    def open(self):
        """One task holds the station from its start to its end, as its task group needs."""
        opened, self.closing = self.runner.get_loop().create_future(), asyncio.Event()

        async def hold():
            async with real_station(self.folder) as self.line:
                opened.set_result(None)
                await self.closing.wait()

        self.holding = self.runner.get_loop().create_task(hold())
        self.runner.run(asyncio.wait([opened, self.holding], return_when=asyncio.FIRST_COMPLETED))

    def close(self):
        self.closing.set()
        self.runner.get_loop().run_until_complete(self.holding)

    def teardown(self):
        self.close()
        self.runner.close()

    def write(self, control):
        self.edges += control & ~self.control & START
        self.control, self.just_restarted = control, False
        self.runner.run(self.line.plc.write(0, *image(control, self.serial), *[0] * 40, self.mode))

    @rule(control=st.integers(0, 15))
    def write_anything(self, control):
        self.write(control)

    @rule(letter=st.sampled_from(b"ABCDEFGH "), mode=st.sampled_from([0, 0, 0, 1]), hold=st.booleans())
    def present_a_part(self, letter, mode, hold):
        self.write(ACK | RESET)
        self.serial, self.mode = letter << 8, mode
        self.write(0)
        self.runner.run(self.line.settled())
        self.write(START)
        self.write(START if hold else 0)

    @precondition(lambda self: self.line.step.waiting)
    @rule(how=st.sampled_from(["pass", "pass", *RISKS, *ERRORS]), meanwhile=st.sampled_from([0, 0, ACK, ABORT, START]))
    def end_the_step(self, how, meanwhile):
        self.passed = self.line.step.serials[-1] if how == "pass" else None
        self.line.step.end(how)
        self.write(self.control | meanwhile)

    @initialize()
    def begin_with_an_ok(self):
        self.test_a_good_part(ord("Z"))

    @rule(letter=st.sampled_from(b"ABIJKLMNOP"))
    def test_a_good_part(self, letter):
        self.present_a_part(letter, mode=0, hold=False)
        self.runner.run(self.line.settled())
        if self.line.step.waiting:
            self.end_the_step("pass", meanwhile=0)

    @precondition(lambda self: self.line.step.waiting)
    @rule()
    def pass_while_the_disk_is_full(self):
        with patch.object(self.line.store, "save", side_effect=StationFault("disk full", Reason.STORAGE_FAULT)):
            self.line.step.end("pass")
            assert not self.runner.run(self.line.settled()) & DONE

    @rule()
    def trip(self):
        async def trip():
            self.line.controller.trip(Reason.INTERLOCK_OPEN, "the guard is open")

        self.runner.run(trip())

    @precondition(lambda self: not self.just_restarted)  # or restarts in a row take most of the time
    @rule()
    def restart(self):
        self.close()
        self.open()
        self.write(self.control)
        self.just_restarted = True
        assert not self.runner.run(self.line.settled()) & (DONE | OK | NOK | WORKING)

    @invariant()
    def no_ok_without_a_stored_passing_record_for_that_serial(self):
        self.runner.run(self.line.settled())
        status, _, reason, *_, echo = self.runner.run(self.line.plc.read(0, 11))
        records = list(self.line.store.records())
        assert len(records) <= self.edges
        assert status & (DONE | OK | NOK) in (0, DONE | OK, DONE | NOK)
        if self.line.step.waiting:
            self.passed = None
        if status & OK:
            last = records[-1]
            assert (last.verdict, last.purpose, reason) == (Verdict.PASS, Purpose.PRODUCTION, 0)
            assert last.serial == chr(echo >> 8) == self.passed
            self.oks.append(last.id)
        elif status & NOK:
            assert reason


def test_no_ok_without_a_stored_passing_record(tmp_path):
    async def make_template():
        async with real_station(tmp_path / "template"):
            pass

    asyncio.run(make_template())
    oks = []
    chosen = settings(
        max_examples=25,
        stateful_step_count=25,
        deadline=None,
        derandomize=True,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Line(tmp_path / "template", oks), settings=chosen)
    assert len(set(oks)) >= 25
