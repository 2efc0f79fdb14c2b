"""The demo's visitor, beside a PLC that beats."""

from types import SimpleNamespace

from station.cli import visitor
from station.reasons import Reason
from tests.service.running import order


async def test_a_part_that_comes_while_the_line_has_the_bench_is_tested_next(small, monkeypatch):
    monkeypatch.setattr(visitor, "PAUSE_S", 0)
    async with small(station={"start_owner": "any"}) as station:
        controller, guest = station.controller, visitor.Visitor(station.controller)
        station.monitor.links = lambda: {"modbus": SimpleNamespace(heartbeat="alive")}
        controller.start(order("demo-1", source="modbus"))
        assert (await controller.start(order("mine"))).reason == Reason.BUSY
        await guest.served()
        assert [(each.serial, each.source, each.verdict) for each in station.store.records()] == [
            ("demo-1", "modbus", "pass"),
            ("mine", "rest", "pass"),
        ]
