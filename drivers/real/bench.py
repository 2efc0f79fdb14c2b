"""Puts the real instruments of a config together."""

from pathlib import Path

from drivers.clock import Clock, RealClock
from drivers.interfaces import Bench, InstrumentError
from drivers.real.barkhausen import BarkhausenChain
from drivers.real.daq import NiDaq
from drivers.real.digital import NiGuard, NiLines
from drivers.real.hammer import NiHammer
from drivers.real.inputs import Inputs
from drivers.real.mirrors import Galvos
from drivers.real.polytec import Ofv5000
from drivers.real.settings import EXAMPLE_FAULT, RealSettings, chassis_of, device_of
from drivers.real.thermometer import NiThermometer
from drivers.real.vibrometer import AnalogDecoder, Decoder, ScanningVibrometer


def real_bench(settings: RealSettings, data_dir: Path, clock: Clock | None = None) -> Bench:
    """Only the alignment is read. No instrument is opened until `connect`."""
    clock = clock or RealClock()
    devices: dict[str, Inputs] = {}

    def inputs_of(channel: str) -> Inputs:
        return devices.setdefault(chassis_of(channel), Inputs(device_of(channel), clock))

    guard = NiGuard(settings.guard) if settings.guard else None

    async def permit() -> None:
        if settings.example:
            raise InstrumentError(*EXAMPLE_FAULT)
        if guard:  # a bench without an interlock's input leaves that to the hardwired safety
            await guard.permit()

    inputs = inputs_of(settings.daq.velocity.channel)
    mirrors = Galvos(settings.mirrors, data_dir, inputs.lane, clock)
    decoder: Decoder
    if settings.vibrometer.kind == "analog":
        decoder = AnalogDecoder(settings.vibrometer, lambda: daq.signal_level())
    else:
        decoder = Ofv5000(settings.vibrometer, settings.visa_library, clock)
    daq: NiDaq = NiDaq(settings, inputs, mirrors, decoder, permit)
    chain, hammer, lines, thermometer = settings.barkhausen, settings.hammer, settings.lines, settings.thermometer
    return Bench(
        ScanningVibrometer(decoder, mirrors, settings.mirrors.max_incidence_deg),
        daq,
        BarkhausenChain(chain, settings.visa_library, inputs_of(chain.pickup.channel), clock, permit)
        if chain
        else None,
        clock,
        simulated=False,
        hammer=NiHammer(hammer, settings, inputs_of, permit) if hammer else None,
        lines=NiLines("the PLC's lines", lines.inputs, lines.outputs) if lines else None,
        thermometer=NiThermometer(thermometer, inputs_of(thermometer.channel)) if thermometer else None,
        guard=guard,
        calibration_due=settings.calibration_due,
    )
