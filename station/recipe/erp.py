"""The recipe's [erp] section."""

import math
from typing import Literal, Self

from pydantic import Field, model_validator

from station.erp.problem import Band
from station.erp.quantity import Quantity, Weighting
from station.recipe.paper import PaperSpec
from station.recipe.section import Frequency, Length, Level, Number, Risk, Section

MAX_BANDS = 5000
UNSET_DB = -200.0  # a limit far below any part, so that nothing passes even where the file is run outside a station
NOMINAL_CENTRES = (1.0, 1.25, 1.6, 2.0, 2.5, 3.15, 4.0, 5.0, 6.3, 8.0)  # the thirds of one decade


class BandSpec(Section):
    """One band by its edges, or a run of octaves or thirds by their nominal centres."""

    low_hz: Frequency | None = Field(default=None, title="From", description="Lower edge, included, in Hz")
    high_hz: Frequency | None = Field(default=None, title="To", description="Upper edge, excluded, in Hz")
    octave_hz: Frequency | None = Field(
        default=None, title="Octave", description="Instead of edges: an octave's nominal centre, in Hz"
    )
    third_octave_hz: Frequency | None = Field(
        default=None, title="Third octave", description="Instead of edges: a third octave's nominal centre, in Hz"
    )
    to_hz: Frequency | None = Field(
        default=None, title="Last centre", description="With a centre: every band up to this centre, in Hz"
    )
    limit_db: Level | tuple[Level, ...] = Field(
        title="Upper limit", description="One level, or one for each band of a run, in dB re 1 pW"
    )
    lower_limit_db: Level | tuple[Level, ...] | None = Field(
        default=None, title="Lower limit", description="Catches a part that is too quiet, in dB re 1 pW"
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        for band in self.expand():
            if band.low_hz >= band.high_hz:
                raise ValueError(f"low_hz ({band.low_hz:g}) must be below high_hz ({band.high_hz:g})")
            if band.lower_limit_db is not None and band.lower_limit_db >= band.limit_db:
                raise ValueError("lower_limit_db must be below limit_db")
        return self

    def expand(self) -> list[Band]:
        edges = self._edges_hz()

        def each(key: str) -> list[float]:
            value = getattr(self, key)
            if isinstance(value, tuple) and len(value) != len(edges):
                raise ValueError(f"{key} lists {len(value)} levels for {len(edges)} band(s)")
            return list(value) if isinstance(value, tuple) else [value] * len(edges)

        limits = zip(edges, each("limit_db"), each("lower_limit_db"), strict=True)
        return [Band(low, high, upper, lower) for (low, high), upper, lower in limits]

    def _edges_hz(self) -> list[tuple[float, float]]:
        match self.low_hz, self.high_hz, self.octave_hz, self.third_octave_hz, self.to_hz:
            case float(low), float(high), None, None, None:
                return [(low, high)]
            case None, None, float(first), None, last:
                thirds = 3
            case None, None, None, float(first), last:
                thirds = 1
            case _:
                raise ValueError("give low_hz and high_hz, or else octave_hz or third_octave_hz with an optional to_hz")
        start, end = (_band_number(hz, thirds) for hz in (first, first if last is None else last))
        if end < start:
            raise ValueError("to_hz must not be below the first centre")
        return [band_edges_hz(number, thirds) for number in range(start, end + 1, thirds)]


def band_edges_hz(number: int, thirds: int = 1) -> tuple[float, float]:
    return 10 ** ((2 * number - thirds) / 20), 10 ** ((2 * number + thirds) / 20)


def nominal_centre_hz(number: int) -> float:
    return round(NOMINAL_CENTRES[number % 10] * 10 ** (number // 10), 2)


def _band_number(centre_hz: float, thirds: int) -> int:
    """The n of the base-ten band (IEC 61260-1) whose exact centre is 10^(n/10) Hz."""
    number = thirds * round(10 * math.log10(max(centre_hz, 1.0)) / thirds)
    nominal_hz = nominal_centre_hz(number)
    if not math.isclose(centre_hz, nominal_hz, rel_tol=0.02):
        kind = "an octave" if thirds == 3 else "a third-octave"
        raise ValueError(f"{centre_hz:g} Hz is not the centre of {kind} band; the nearest is {nominal_hz:g}")
    return number


class ErpSpec(Section):
    quantity: Quantity = Field(
        default="erp",
        title="Quantity",
        description="What the limits are on: ERP, or the sound power that the surface truly radiates",
    )
    radiator: Literal["baffled", "closed"] = Field(
        default="baffled",
        title="Radiator",
        description="For radiated power: a flat part in a rigid baffle, or the closed mesh of a part in free space",
    )
    weighting: Weighting = Field(
        default="none", title="Weighting", description="Of each line, in every level and limit: none, or A"
    )
    consumer_risk: Risk = Field(
        default=0.001, title="Consumer's risk", description="PASS once the chance of a bad part is at most this"
    )
    producer_risk: Risk = Field(
        default=0.01, title="Producer's risk", description="FAIL once the chance of a good part is at most this"
    )
    max_points: int = Field(
        default=200, ge=1, le=100_000, strict=True, title="Most points", description="INCONCLUSIVE after this many"
    )
    max_cycle_s: Number | None = Field(
        default=None, gt=0, le=86_400, title="Longest cycle", description="INCONCLUSIVE after this long, in s"
    )
    gauge_sd_db: Number = Field(
        default=0.1, ge=0, le=10, title="Gauge error", description="Standard deviation of the measuring chain, in dB"
    )
    amplitude: Literal["peak", "rms"] = Field(
        default="peak", title="Amplitudes", description="Whether scans and the reference force state peak or RMS values"
    )
    air_density_kg_m3: Number = Field(
        default=1.225, ge=0.01, le=2000, title="Air density", description="The ρ of the power, in kg/m³"
    )
    sound_speed_m_s: Number = Field(
        default=343.0, ge=50, le=2000, title="Speed of sound", description="The c of the power, in m/s"
    )
    sweep_pitch_m: Length | None = Field(
        default=None, title="Sweep pitch", description="Spacing of the sweep's glances, in m; else √area / 16"
    )
    max_unusualness: Number | None = Field(
        default=None,
        gt=0,
        title="Limit on unusualness",
        description="How unlike the taught parts a part may be; with it, no part passes untaught",
    )
    paper: PaperSpec | None = Field(
        default=None, title="Published method", description="Also runs the paper's variational GP; a pass needs both"
    )
    overall_limit_db: Level | None = Field(
        default=None, title="Overall upper limit", description="On all the bands' lines together, in dB re 1 pW"
    )
    overall_lower_limit_db: Level | None = Field(
        default=None, title="Overall lower limit", description="With an overall upper limit, in dB re 1 pW"
    )
    bands: tuple[BandSpec, ...] = Field(
        max_length=MAX_BANDS, title="Bands", description="The frequency bands and their limits"
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not 1 <= len(self.limits) <= MAX_BANDS:
            raise ValueError(f"bands must hold 1 to {MAX_BANDS} bands, not {len(self.limits)}")
        if self.radiator == "closed" and self.quantity != "radiated":
            raise ValueError('radiator is for quantity = "radiated"; ERP has no use for it')
        lower_db, upper_db = self.overall_lower_limit_db, self.overall_limit_db
        if lower_db is not None and (upper_db is None or lower_db >= upper_db):
            raise ValueError("overall_lower_limit_db needs an overall_limit_db above it")
        return self

    @property
    def limits(self) -> tuple[Band, ...]:
        """Every band with its limits, shorthands written out, in the recipe's order."""
        return tuple(band for spec in self.bands for band in spec.expand())

    @property
    def judged(self) -> tuple[Band, ...]:
        """The bands and, last, the overall level if it has a limit."""
        bands = self.limits
        if self.overall_limit_db is None:
            return bands
        low_hz, high_hz = min(band.low_hz for band in bands), max(band.high_hz for band in bands)
        return (*bands, Band(low_hz, high_hz, self.overall_limit_db, self.overall_lower_limit_db, overall=True))

    @property
    def measure(self) -> dict[str, str]:
        """The keys that say what the levels are of."""
        return {"quantity": self.quantity, "radiator": self.radiator, "weighting": self.weighting}
