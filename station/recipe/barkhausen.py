"""The recipe's [barkhausen] section."""

from typing import Literal, Self

from pydantic import Field, model_validator

from station.recipe.section import Number, Risk, Section

MAX_PACKETS = 2000


class PropertyLimit(Section):
    quantity: str = Field(
        pattern=r"^[a-z][a-z0-9_]{0,39}$",
        title="Quantity",
        description="Such as hardness, stress or fatigue; the references' known values go by this name",
    )
    unit: str = Field(default="", max_length=20, title="Unit", description="Such as HV or MPa")
    lower: Number | None = Field(default=None, title="Lower limit", description="In the quantity's unit")
    upper: Number | None = Field(default=None, title="Upper limit", description="In the quantity's unit")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.lower is None and self.upper is None:
            raise ValueError("give lower, upper or both")
        if self.lower is not None and self.upper is not None and self.lower >= self.upper:
            raise ValueError("lower must be below upper")
        return self


class BarkhausenSpec(Section):
    frequency_hz: Number = Field(
        default=16.0, ge=1, le=250, title="Magnetising frequency", description="Hz; each half period is a packet"
    )
    amplitude_v: Number = Field(
        default=0.5, gt=0, le=10, title="Magnetising amplitude", description="Peak volts from the generator"
    )
    low_hz: Number = Field(default=5000.0, ge=100, le=1e6, title="Band from", description="Hz")
    high_hz: Number = Field(default=50_000.0, ge=1000, le=2e6, title="Band to", description="Hz")
    max_packets: int = Field(
        default=150,
        ge=12,
        le=MAX_PACKETS,
        strict=True,
        title="Most packets",
        description="Then the verdict is inconclusive",
    )
    consumer_risk: Risk = Field(
        default=0.001, title="Consumer's risk", description="Pass once the chance of being outside a limit is this low"
    )
    producer_risk: Risk = Field(
        default=0.01, title="Producer's risk", description="Fail once the chance of being inside the limits is this low"
    )
    place_probe: bool = Field(
        default=False,
        strict=True,
        title="Ask for the probe",
        description="The line places the probe, and takes it away",
    )
    window_sd: Number = Field(
        default=4.0, ge=1, le=20, title="Window", description="Without limits: standard deviations of the masters"
    )
    unseen_gap_db: Number = Field(
        default=1.0,
        ge=0,
        le=10,
        title="Unseen lift-off",
        description="dB of noise that a gap may take, where the coil shows no flux; the limits' risk allows for it",
    )
    prior: Literal["evidence", "kl", "least-squares"] = Field(
        default="evidence", title="Prior", description="How the regression's weights are chosen"
    )
    limits: tuple[PropertyLimit, ...] = Field(
        default=(), max_length=10, title="Limits", description="On predicted properties; with none, the masters' window"
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.high_hz < 1.5 * self.low_hz:
            raise ValueError("high_hz must be at least 1.5 times low_hz")
        if self.low_hz < 20 * self.frequency_hz or self.high_hz < 125 * self.frequency_hz:
            raise ValueError("low_hz must be at least 20 times frequency_hz, and high_hz 125 times")
        if len({limit.quantity for limit in self.limits}) < len(self.limits):
            raise ValueError("limits names a quantity twice")
        return self
