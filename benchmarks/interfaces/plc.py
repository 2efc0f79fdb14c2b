"""Each exchange of a PLC, over Modbus and over OPC UA, while other clients poll the status."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from typing import Any

from asyncua import ua
from asyncua.client.client import Client
from pymodbus.client import AsyncModbusTcpClient

from benchmarks.interfaces.meter import DEADLINE_S, Meter, expect
from benchmarks.interfaces.running import Station
from benchmarks.served import Served
from station.plc import registers
from station.plc.nodes import WRITABLE
from station.plc.signals import Inputs
from station.reasons import Reason

POLL_S = 0.1  # of the other clients
SCAN_S = 0.005
REPEATS = 100
STATUS = ("ready", "busy", "done", "reason")


@dataclass
class Modbus:
    client: AsyncModbusTcpClient
    outputs: Inputs

    async def read(self) -> dict[str, int]:
        answer = await self.client.read_input_registers(0, count=registers.SIZE)
        expect(not answer.isError(), answer)
        reading = registers.unpack_reading(answer.registers, "high-first")
        return {name: getattr(reading, name) for name in STATUS}

    async def write(self, **signals: Any) -> None:
        self.outputs = replace(self.outputs, **signals)
        answer = await self.client.write_registers(0, registers.pack_inputs(self.outputs, "high-first"))
        expect(not answer.isError(), answer)


@dataclass
class OpcUa:
    client: Client

    async def read(self) -> dict[str, int]:
        nodes = [self.client.get_node(f"ns=2;s=Station.{name.title()}") for name in STATUS]
        return dict(zip(STATUS, await self.client.read_values(nodes), strict=True))

    async def write(self, **signals: Any) -> None:
        values = {f"Plc.{name.title()}": value for name, value in signals.items()}
        nodes = [self.client.get_node(f"ns=2;s={name}") for name in values]
        await self.client.write_values(nodes, [ua.Variant(value, WRITABLE[name][0]) for name, value in values.items()])


Link = Modbus | OpcUa


@asynccontextmanager
async def _modbus(served: Served) -> AsyncIterator[Link]:
    async with AsyncModbusTcpClient("127.0.0.1", port=served.modbus_port) as client:
        yield Modbus(client, Inputs(start=False))


@asynccontextmanager
async def _opcua(served: Served) -> AsyncIterator[Link]:
    client = Client(f"opc.tcp://127.0.0.1:{served.opcua_port}/")
    client.session_timeout = 60_000
    async with client:
        yield OpcUa(client)


LINKS = {"modbus": _modbus, "opcua": _opcua}
ORDERS = {  # the recipe's number, the command that follows Start, and the reason that must come back
    "a part": (1, None, Reason.NONE),
    "a refusal": (999, None, Reason.UNKNOWN_RECIPE),
    "an abort": (1, "abort", Reason.ABORTED),
}


def time_exchanges(name: str, station: Station, meter: Meter) -> None:
    asyncio.run(_time(name, station, meter))


async def _time(name: str, station: Station, meter: Meter) -> None:
    async with asyncio.timeout(DEADLINE_S), AsyncExitStack() as links:
        with meter(f"{name}: all connect", "clients"):
            connect = LINKS[name]
            plc, *others = [
                await links.enter_async_context(connect(station.served)) for _ in range(station.plant.sizes["clients"])
            ]
        ended = asyncio.Event()
        polling = asyncio.gather(*(_poll(other, ended) for other in others))
        try:
            await _exchange(name, plc, meter)
        finally:
            ended.set()
            await polling


async def _exchange(name: str, plc: Link, meter: Meter) -> None:
    await _until(plc, "ready")
    with meter(f"{name}: {REPEATS} reads", "clients"):
        for _ in range(REPEATS):
            expect((await plc.read())["ready"], "not Ready")
    with meter(f"{name}: {REPEATS} writes", "clients"):
        for number in range(REPEATS):
            await plc.write(start=False, serial=f"W{number}")
    for number, (title, (recipe, command, reason)) in enumerate(ORDERS.items()):
        with meter(f"{name}: {title}, from Start to Ready", "clients"):
            await plc.write(serial=f"{name}{number}", recipe=recipe, start=True)
            if command:
                await _until(plc, "busy")
                await _pulse(plc, command)
            expect((found := (await _until(plc, "done"))["reason"]) == reason, f"reason {found}")
            await plc.write(start=False)
            await _pulse(plc, "ack")
            await _until(plc, "ready")
    with meter(f"{name}: a reset", "clients"):
        await _pulse(plc, "reset")
        await _until(plc, "ready")


async def _pulse(plc: Link, command: str) -> None:
    for level in (True, False):
        await plc.write(**{command: level})


async def _until(plc: Link, signal: str) -> dict[str, int]:
    while not (status := await plc.read())[signal]:  # noqa: ASYNC110
        await asyncio.sleep(SCAN_S)
    return status


async def _poll(link: Link, ended: asyncio.Event) -> None:
    while not ended.is_set():
        await link.read()
        await asyncio.sleep(POLL_S)
