"""`station demo`: the service on the simulated bench, and a simulated PLC that feeds it good and defective parts."""

import argparse
import asyncio
import itertools
import secrets
import socket
from collections import deque
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.text import Text

from station.api.settings import HttpSettings
from station.cli.display import VERDICT_STYLES, Display, table
from station.cli.host import Host
from station.cli.runtime import paced
from station.cli.serve import announce, run_service, with_ports
from station.cli.status import Status, tell
from station.cli.visitor import OWN_PREFIX, Visitor
from station.config import Config, SimulatedBenchConfig
from station.cycle.deadline import owned_tasks
from station.errors import BadInput, StationFault
from station.plc.simulated import SimulatedPlc
from station.reasons import Reason
from station.records.record import CycleRecord, Verdict
from station.service.events import Ended, StationEvent
from station.service.orders import Result
from station.service.serving import Service
from station.service.settings import StationSettings

# The recipe, the serial's ending (from which the simulator reads the defect), and the verdict that is due.
FEED = [
    ("steel-plate", "", Verdict.PASS),
    ("steel-plate", "-thinning", Verdict.FAIL),
    ("steel-plate", "", Verdict.PASS),
    ("steel-plate", "-loose-patch", Verdict.FAIL),
    ("all-steps", "", Verdict.PASS),
    ("all-steps", "-lost-damping", Verdict.FAIL),  # by its ERP
    ("all-steps", "-crack", Verdict.FAIL),  # by its resonances
    ("all-steps", "-soft", Verdict.FAIL),  # by its Barkhausen noise
    ("steel-plate", "", Verdict.PASS),
    ("steel-plate", "-weak-clamp", Verdict.FAIL),
    ("steel-plate", "", Verdict.PASS),
    ("steel-plate", "-added-mass", Verdict.FAIL),
    ("steel-plate", "", Verdict.PASS),
    ("steel-plate", "-lost-damping", Verdict.FAIL),
    ("steel-plate", "-rattle", Verdict.FAIL),
]
CHANGEOVER_S = 3.0  # between parts in real time, in which the verdict can be read
SUMMARY_ROWS = 50


@dataclass(frozen=True)
class _Part:
    ending: str
    record: CycleRecord
    right: bool  # the record and the PLC both have the verdict that was due


class _Demo:
    def __init__(self, service: Service, display: Display) -> None:
        self.status = Status.OK
        self._service, self._display = service, display
        self._parts: deque[_Part] = deque(maxlen=SUMMARY_ROWS)
        self._tested = self._right = 0
        self._results: dict[str, Result] = {}
        service.station.events.listen(self._listen)

    async def feed(self, count: int | None) -> None:
        station, run = self._service.station, secrets.token_hex(3)
        controller, bench = station.controller, station.config.bench
        changeover_s = CHANGEOVER_S if isinstance(bench, SimulatedBenchConfig) and bench.real_time else 0
        visitor = Visitor(controller)
        async with SimulatedPlc(self._service.plc.ports["modbus"]) as plc:
            for index, (recipe, ending, due) in enumerate(itertools.islice(itertools.cycle(FEED), count)):
                await asyncio.sleep(changeover_s if index else 0)
                number = (await asyncio.to_thread(station.library.recipe, recipe)).number
                serial = f"{OWN_PREFIX}{run}-{index + 1}{ending}"
                while True:
                    await visitor.served()
                    if (reading := await plc.test(serial, number)).reason is not Reason.BUSY:
                        break
                if reading.error and count:
                    raise StationFault(controller.fault.message if controller.fault else reading.reason.name)
                if reading.error:
                    await plc.reset()
                elif (result := self._results.pop(serial, None)) and result.record:
                    right = result.record.verdict is due and reading.ok == (due is Verdict.PASS)
                    self._note(_Part(ending, result.record, right))
                else:
                    tell(f"{serial} was refused: {result.message if result else reading.reason.name}")
                    self.status = max(self.status, Status.NOT_PASSED)

    def summarise(self) -> None:
        summary = table("Serial", "Built", "Verdict", "Points", "Laser, s", "")
        for part in self._parts:
            record = part.record
            summary.add_row(
                record.serial,
                f"with {part.ending[1:]}" if part.ending else "good",
                Text(record.verdict, VERDICT_STYLES[record.verdict]),
                *((str(record.erp.points), f"{record.erp.laser_s:.1f}") if record.erp else ("-", "-")),
                "" if part.right else "not as expected",
            )
        self._display.console.print(summary)
        self._display.say(f"{self._right} of {self._tested} simulated parts got the verdict that they should.", "bold")

    def _listen(self, event: StationEvent) -> None:
        if isinstance(event, Ended) and event.result.serial.startswith(OWN_PREFIX):
            self._results[event.result.serial] = event.result

    def _note(self, part: _Part) -> None:
        self._display.verdict(part.record)
        if part.record.verdict is Verdict.ABORTED:  # by the visitor
            return
        self._parts.append(part)
        self._tested += 1
        self._right += part.right
        if not part.right:
            self.status = max(self.status, Status.FAULT if part.record.verdict is Verdict.ERROR else Status.NOT_PASSED)


def run(args: argparse.Namespace, host: Host) -> Status:
    config = _config(args, host.config)
    with ExitStack() as stack:
        # Never the default data folder, which may be a plant's.
        folder = args.data if args.data_given else Path(stack.enter_context(TemporaryDirectory(prefix="station-demo-")))
        return run_service(host, config, folder, partial(_play, args))


async def _play(args: argparse.Namespace, service: Service, stop: asyncio.Event) -> Status:
    display = Display(args.json)
    announce(service, tell if args.json else display.say)
    display.say("A simulated PLC now feeds virtual parts to a SIMULATED bench. Ctrl-C stops.", "bold")
    display.say("To have a part of your own tested next, type a serial on the screen: A1, or A2-loose-patch.")
    display.say()
    demo = _Demo(service, display)
    async with owned_tasks() as tasks:
        feeding = tasks.create_task(demo.feed(args.parts))
        feeding.add_done_callback(lambda _: stop.set())
        await stop.wait()
        cut_short = feeding.cancel()
    if not args.json:
        demo.summarise()
    return Status.FAULT if cut_short and args.parts else demo.status


def _config(args: argparse.Namespace, given: Config) -> Config:
    """Only the bench and the worker come from the config, so a demo reaches no plant's PLC or server."""
    if not isinstance(given.bench, SimulatedBenchConfig):
        raise BadInput("the demo runs on the simulated bench only, and this config names a real one")
    station = StationSettings(start_owner="any")  # a visitor too
    config = Config(bench=given.bench, worker=given.worker, station=station, http=HttpSettings(panel_operator=True))
    http = _if_free(config.http.port) if args.port is None else args.port
    modbus = _if_free(config.plc.modbus.port) if args.modbus_port is None else args.modbus_port
    return with_ports(paced(args, config, real_time=True), http, modbus)


def _if_free(port: int) -> int:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return 0
    return port
