"""The config's [bench] section, for real instruments. config/real.toml explains each key."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, model_validator

# One channel each: a list or a range would shift every channel after it.
AnalogIn = Annotated[str, Field(pattern=r"^[\w-]+/ai\d+$")]
AnalogOut = Annotated[str, Field(pattern=r"^[\w-]+/ao\d+$")]
Line = Annotated[str, Field(pattern=r"^[\w-]+/port\d+/line\d+$")]
CALIBRATED = ("vibrometer", "daq", "barkhausen", "hammer", "thermometer")
EXAMPLE_FAULT = (  # the cause and its remedy
    "the config still has the example's limits and sensitivities",
    "enter this bench's own, then remove the line `example = true`",
)


def device_of(channel: str) -> str:
    return channel.partition("/")[0]


def chassis_of(channel: str) -> str:
    """What holds the timing engines: the modules of a CompactDAQ chassis share them."""
    return re.sub(r"mod\d+$", "", device_of(channel).lower())


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class InputSettings(_Section):
    channel: AnalogIn
    terminal: Literal["default", "diff", "pseudo_diff", "rse", "nrse"] = "default"
    coupling: Literal["ac", "dc"] | None = None  # None: the device's own, or AC with IEPE
    iepe_ma: float | None = Field(default=None, gt=0, le=20)


class PortSettings(_Section):
    resource: str = Field(min_length=1)
    timeout_s: float = Field(default=0.5, gt=0, le=1)


class _Vibrometer(_Section):
    top_hz: PositiveFloat = 20_000.0
    output_limit_v: PositiveFloat = 10.0


class PolytecSettings(_Vibrometer, PortSettings):
    kind: Literal["ofv-5000"]
    decoder: str | None = None  # None: the only one
    baud_rate: int = Field(default=115_200, gt=0)
    command_end: Literal["\n", "\r\n"] = "\n"
    level_full_scale: int = Field(default=512, gt=0)
    range_settle_s: float = Field(default=0.1, ge=0, le=1)
    focus_span: Literal["Full", "Medium", "Small"] = "Full"
    focus_found: str = "Found"


class AnalogVibrometerSettings(_Vibrometer):
    kind: Literal["analog"]
    name: str = Field(min_length=1)  # for the record, since it cannot be asked
    m_s_per_v: PositiveFloat
    delay_s: float = Field(default=0.0, ge=0, le=0.01)


class MirrorSettings(_Section):
    x: AnalogOut
    y: AnalogOut
    volts_per_degree: tuple[float, float]
    spacing_m: float = Field(default=0.015, ge=0, le=0.2)
    offset_v: tuple[float, float] = (0.0, 0.0)
    limit_v: float = Field(gt=0, le=10)
    park_v: tuple[float, float]
    max_incidence_deg: float = Field(default=60.0, gt=0, le=75)
    small_step_s: float = Field(default=0.001, gt=0, le=0.02)
    step_s_per_degree: float = Field(default=0.0005, ge=0, le=0.01)
    alignment: Path = Path("alignment.json")  # a relative one lies in the data folder
    sample_clock: str | None = None  # None: the inputs' own terminals, which NI-DAQmx routes
    start_trigger: str | None = None

    @model_validator(mode="after")
    def _can_be_driven(self) -> Self:
        if not all(self.volts_per_degree):
            raise ValueError("volts_per_degree cannot be 0")
        if max(map(abs, self.park_v)) > self.limit_v:
            raise ValueError("park_v lies beyond limit_v")
        if chassis_of(self.x) != chassis_of(self.y):
            raise ValueError("x and y must be outputs of one device")
        return self


class ShakerSettings(_Section):
    channel: AnalogOut
    limit_v: float = Field(gt=0, le=10)
    n_per_v: PositiveFloat
    force_sensor_n_per_v: PositiveFloat
    ramp_s: float = Field(default=0.1, gt=0, le=1)


class DaqSettings(_Section):
    velocity: InputSettings
    reference: InputSettings
    signal_level: InputSettings | None = None
    signal_level_full_v: PositiveFloat = 5.0
    range_v: PositiveFloat = 10.0
    noise_v: PositiveFloat = 0.0003
    timebase_hz: PositiveFloat | None = None
    min_rate_hz: float = Field(default=0.0, ge=0)
    max_rate_hz: PositiveFloat = 102_400.0
    filter_delay_samples: float | None = Field(default=None, ge=0, le=1000)  # None: ask the device
    iepe_settle_s: float = Field(default=3.0, ge=0, le=20)
    export_sample_clock: str | None = None
    export_start_trigger: str | None = None

    @property
    def inputs(self) -> tuple[InputSettings, ...]:
        return (self.velocity, self.reference, *filter(None, [self.signal_level]))


class PreamplifierSettings(PortSettings):
    gain: Literal[1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000, 20000, 50000]
    source: Literal["A", "A-B", "B"] = "A"
    high_pass_hz: Literal[1, 3, 10, 30, 100, 300, 1000, 3000, 10000] = 1000  # below the band, and some flux passes
    low_pass_hz: Literal[10_000, 30_000, 100_000, 300_000, 1_000_000] = 300_000
    output_limit_v: PositiveFloat = 4.5  # unconfirmed: up to here it is linear


class BarkhausenSettings(_Section):
    generator: PortSettings
    preamplifier: PreamplifierSettings | None = None
    pickup: InputSettings
    magnetising: InputSettings
    limit_v: float = Field(gt=0, le=10)  # peak
    load_ohm: float | None = Field(default=None, ge=1, le=10_000)  # None: a high impedance
    range_v: PositiveFloat = 10.0
    rate_hz: float = Field(default=1e6, gt=0, le=1e7)
    demagnetise_s: float = Field(default=0.5, ge=0, le=1)  # making safe has two seconds in all


class HammerSettings(_Section):
    line: Line
    pulse_s: float = Field(default=0.01, gt=0, le=0.2)
    flight_s: float = Field(default=0.1, gt=0, le=1)  # the longest from the pulse's start to the blow
    microphone: InputSettings | None = None
    force: InputSettings | None = None
    range_v: PositiveFloat = 10.0
    rate_hz: float = Field(default=102_400.0, gt=0, le=1e6)


class LineSettings(_Section):
    inputs: dict[str, Line] = Field(min_length=1)
    outputs: dict[str, Line] = Field(min_length=1)

    @model_validator(mode="after")
    def _are_signals(self) -> Self:
        from drivers.interfaces import PLC_INPUTS, PLC_OUTPUTS  # it loads NumPy, which most configs need not wait for

        _require_among("inputs", self.inputs, PLC_INPUTS)
        _require_among("outputs", self.outputs, PLC_OUTPUTS)
        return self


class GuardSettings(_Section):
    interlock: Line  # high while closed, so that a broken wire reads as open
    watchdog: Line | None = None
    laser_enable: Line | None = None
    toggle_s: float = Field(default=0.05, ge=0.001, le=0.5)


class ThermometerSettings(InputSettings):
    c_per_v: float
    c_at_zero_v: float = 0.0
    plausible_c: tuple[float, float] = (1.0, 80.0)
    range_v: PositiveFloat = 10.0


class RealSettings(_Section):
    kind: Literal["real"]
    example: bool = False  # the limits and sensitivities are not yet this bench's own
    visa_library: str = ""  # as pyvisa names it; empty: an installed VISA, or else pyvisa-py
    vibrometer: PolytecSettings | AnalogVibrometerSettings = Field(discriminator="kind")
    mirrors: MirrorSettings
    daq: DaqSettings
    shaker: ShakerSettings | None = None
    barkhausen: BarkhausenSettings | None = None
    hammer: HammerSettings | None = None
    lines: LineSettings | None = None
    guard: GuardSettings | None = None
    thermometer: ThermometerSettings | None = None
    calibration_due: dict[str, date] = {}

    @model_validator(mode="after")
    def _devices_can_do_it(self) -> Self:
        _require_among("calibration_due", self.calibration_due, CALIBRATED)
        uses = Counter(channel.lower() for channel in _channels(self.model_dump()))
        if twice := [channel for channel, count in uses.items() if count > 1]:
            raise ValueError(f"{twice[0]} is wired to two things")
        together = {"the inputs of [bench.daq]": [each.channel for each in self.daq.inputs]}
        if self.shaker:
            together["the shaker and its force sensor"] = [self.shaker.channel, self.daq.reference.channel]
            if chassis_of(self.shaker.channel) == chassis_of(self.mirrors.x):
                raise ValueError(
                    "the shaker and the mirrors need a device each: a device plays one timed waveform at a time, "
                    "and the shaker must not pause for a sweep"
                )
        if self.barkhausen:
            together["the Barkhausen inputs"] = [self.barkhausen.pickup.channel, self.barkhausen.magnetising.channel]
        if self.hammer and self.hammer.force:
            listens = self.hammer.microphone or self.daq.velocity
            together["the hammer's force and what listens"] = [self.hammer.force.channel, listens.channel]
        for what, channels in together.items():
            if len(set(map(chassis_of, channels))) > 1:
                raise ValueError(f"{what} must be on one device, so that they share its clock")
        return self


def _require_among(key: str, names: Iterable[str], known: tuple[str, ...]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"{key} has no {name!r}, only {', '.join(known)}")


def _channels(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for each in value.values():
            yield from _channels(each)
    elif isinstance(value, str) and re.fullmatch(r"[\w-]+/(a[io]|port\d+/line)\d+", value):
        yield value
