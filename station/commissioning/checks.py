"""Tries everything that the station needs, all at once. It turns no output on."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import Literal

from drivers.interfaces import Bench, InstrumentError
from drivers.real.settings import EXAMPLE_FAULT, RealSettings
from station.config import Config
from station.cycle.connection import CONNECT_S, disconnect
from station.cycle.deadline import within
from station.cycle.safety import make_safe
from station.errors import BadInput, NotTested, StationFault
from station.measure.laser import check_channels
from station.records.store import Store
from station.worker.client import WorkerClient

ANSWER_S = 4.0
SAMPLES = 256
BARKHAUSEN_S = 0.005
NOTICE = timedelta(days=30)
CABLES = "check its power and its cables"
CALIBRATE = "have it calibrated, and enter the new date under [bench.calibration_due]"


@dataclass(frozen=True)
class Finding:
    name: str
    state: Literal["ok", "warning", "fault"]
    detail: str
    remedy: str = ""


async def check_station(config: Config, bench: Bench, data_dir: Path, today: date) -> list[Finding]:
    instruments, worker, folder = await asyncio.gather(
        check_instruments(bench),
        _attempt("worker", partial(_worker, config), "check [worker] in the config, and that such a worker runs"),
        _attempt(
            "data folder",
            lambda: asyncio.to_thread(_data_folder, data_dir, config.records.min_free_mb),
            "free some space, mend the folder's permissions, or name another with --data",
        ),
    )
    settings = _real_settings(config.bench) if isinstance(config.bench, RealSettings) else ()
    return [*settings, *instruments, _alignment(bench), *_calibrations(bench, today), worker, folder]


async def check_instruments(bench: Bench) -> list[Finding]:
    """Connects each, takes a reading, makes the outputs safe and lets go."""
    try:
        found = await asyncio.gather(
            *(_attempt(role, partial(_instrument, bench, role), CABLES) for role in bench.instruments)
        )
        if any(each.state == "fault" for each in found):
            return found
        return [*found, await _attempt("outputs", partial(_outputs, bench), CABLES)]
    finally:
        with suppress(StationFault):  # closing makes safe too, and what fails it was found above
            await disconnect(bench)


async def _attempt(name: str, work: Callable[[], Awaitable[str]], remedy: str) -> Finding:
    """`remedy` is for a fault that brings none of its own."""
    try:
        return Finding(name, "ok", await work())
    except InstrumentError as error:
        return Finding(name, "fault", error.cause, error.remedy or remedy)
    except (BadInput, NotTested, StationFault) as error:
        return Finding(name, "fault", str(error), remedy)


async def _instrument(bench: Bench, role: str) -> str:
    instrument = bench.instruments[role]
    await within("connecting", CONNECT_S, instrument.connect)
    reading = await within("a first reading", ANSWER_S, partial(_reading, bench, role))
    return f"{instrument.identity}; {reading}" if reading else instrument.identity


async def _reading(bench: Bench, role: str) -> str | None:
    if role == "vibrometer":
        return f"signal level {await bench.vibrometer.signal_level():.2f} with the beam parked"
    if role == "daq":
        block = await bench.daq.acquire(SAMPLES)
        check_channels(block, bench.daq.wiring.input_limit_v)
        return f"reference {1000 * block.reference_v.std():.2g} mV rms"
    if role == "barkhausen" and bench.barkhausen:
        return f"{(await bench.barkhausen.acquire(BARKHAUSEN_S)).rate_hz:.0f} samples a second"
    if role == "thermometer" and bench.thermometer:
        return f"{await bench.thermometer.temperature_c():.1f} °C"
    if role == "lines" and bench.lines:
        return "high: " + (", ".join(name for name, high in (await bench.lines.read()).items() if high) or "none")
    if role == "guard" and bench.guard and not await bench.guard.closed():
        raise InstrumentError("the interlock is open", "close the guard, or check the interlock's wire")
    return None


async def _outputs(bench: Bench) -> str:
    await make_safe(bench)
    return "off, and the beam is parked"


async def _worker(config: Config) -> str:
    async with WorkerClient.of(config.worker) as worker:
        return f"answers, on {await worker.ready()}"


def _data_folder(folder: Path, min_free_mb: int) -> str:
    with Store(folder) as store:
        store.require_space(min_free_mb)
        with store.transaction("write to the records"):
            return f"{store.folder}; {store.free_bytes() / 1e9:.1f} GB free"


def _real_settings(settings: RealSettings) -> Iterator[Finding]:
    if settings.example:
        yield Finding("config", "fault", *EXAMPLE_FAULT)
    if (settings.shaker or settings.barkhausen) and not (settings.guard and settings.guard.watchdog):
        remedy = "wire a relay to a line, and name it as `watchdog` under [bench.guard]"
        yield Finding("watchdog", "warning", "nothing turns the amplifiers off if the station dies", remedy)


def _alignment(bench: Bench) -> Finding:
    try:
        alignment = bench.vibrometer.mirrors.alignment
    except InstrumentError as error:
        return Finding("alignment", "fault", error.cause, error.remedy)
    detail = "head at ({:.3f}, {:.3f}, {:.3f}) m".format(*alignment.head_m)
    if alignment.marks:
        detail += f"; {len(alignment.marks)} points, the worst {1000 * alignment.residuals_m.max():.2f} mm off"
    return Finding("alignment", "ok", detail)


def _calibrations(bench: Bench, today: date) -> Iterator[Finding]:
    if not (bench.calibration_due or bench.simulated):
        yield Finding("calibration", "warning", "no due date is known", "enter them under [bench.calibration_due]")
    for role, due in bench.calibration_due.items():
        name = f"{role} calibration"
        if due < today:
            yield Finding(name, "fault", f"was due on {due}", CALIBRATE)
        elif due <= today + NOTICE:
            yield Finding(name, "warning", f"due on {due}", CALIBRATE)
        else:
            yield Finding(name, "ok", f"due on {due}")
