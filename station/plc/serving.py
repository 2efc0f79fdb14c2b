"""Starts the transports that the config turns on, each with a handshake of its own."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass, field
from pathlib import Path

from drivers.clock import RealClock
from drivers.interfaces import Bench
from station.errors import BadInput, StationFault
from station.plc.controller import Controller
from station.plc.handshake import Handshake, Pulse
from station.plc.held import HeldStart
from station.plc.lines import serve_lines
from station.plc.link import Link
from station.plc.settings import PlcSettings, Transport
from station.reasons import Reason


@dataclass(frozen=True)
class LinkHealth:
    owns_start: bool
    heartbeat: Pulse  # the PLC's


@dataclass(frozen=True)
class PlcService:
    ports: dict[Transport, int] = field(default_factory=dict)
    handshakes: list[Handshake] = field(default_factory=list)

    def health(self) -> dict[Transport, LinkHealth]:
        return {each.source: LinkHealth(each.owns_start, each.pulse) for each in self.handshakes}


@asynccontextmanager
async def serve_plc(
    settings: PlcSettings, controller: Controller, bench: Bench, data_dir: Path
) -> AsyncIterator[PlcService]:
    service = PlcService()
    clock = RealClock()  # a PLC lives in real time, even beside a virtual bench
    async with AsyncExitStack() as stack:
        for source in settings.sources:
            # Wires show their true level at once, and a simulated bench has only simulated ones.
            wired = source == "lines"
            held = None if wired else stack.enter_context(closing(_open_held(data_dir, source)))
            handshake = Handshake(
                source,
                controller,
                clock,
                watchdog_s=settings.watchdog_s,
                simulated_ok=wired or settings.commissioning or getattr(settings, source).on_loopback,
                held_serial=held.serial if held else None,
            )
            service.handshakes.append(handshake)
            link = Link(handshake, controller, held)
            await stack.enter_async_context(link.running())
            if not wired:
                service.ports[source] = await _listen(stack, settings, link, data_dir)
            elif bench.lines:
                await stack.enter_async_context(serve_lines(settings.lines, link, bench.lines, clock))
            else:
                raise BadInput("plc.lines is enabled, but the bench has no digital lines")
        yield service


def _open_held(data_dir: Path, source: Transport) -> HeldStart:
    try:
        return HeldStart(data_dir / "plc" / f"{source}-start.json")
    except OSError as error:
        raise StationFault(f"could not store the level of Start: {error}", Reason.STORAGE_FAULT) from error


async def _listen(stack: AsyncExitStack, settings: PlcSettings, link: Link, data_dir: Path) -> int:
    """Each library is imported only if its transport is on: asyncua alone takes about a second."""
    source = link.handshake.source
    try:
        if source == "modbus":
            from station.plc.modbus import serve_modbus

            return await stack.enter_async_context(serve_modbus(settings.modbus, link))
        from station.plc.opcua import serve_opcua

        return await stack.enter_async_context(serve_opcua(settings.opcua, link, data_dir / "plc" / "opcua"))
    except OSError as error:
        listener = getattr(settings, source)
        where = f"{listener.host}, port {listener.port}"
        remedy = f"see host and port under [plc.{source}]" + ", or give --modbus-port" * (source == "modbus")
        raise BadInput(f"plc.{source} cannot serve on {where}: {error.strerror or error}; {remedy}") from error
