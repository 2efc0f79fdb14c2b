"""The config's [station] section."""

import socket
from datetime import time
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

Source = Literal["modbus", "opcua", "lines", "rest"]


class StationSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    name: str = Field(default_factory=socket.gethostname, min_length=1, max_length=80)
    start_owner: Source | Literal["any"] | None = None  # None: any source, until a PLC shows its heartbeat
    scan_expiry_s: float = Field(default=60.0, gt=0)
    step_request_s: float = Field(default=60.0, gt=0)
    warn_after_noks: int = Field(default=3, ge=1)
    shifts: tuple[time, ...] = Field(default=(time(6), time(14), time(22)), min_length=1)  # their starts

    @field_validator("shifts")
    @classmethod
    def _local(cls, shifts: tuple[time, ...]) -> tuple[time, ...]:
        if any(start.tzinfo for start in shifts):
            raise ValueError('give local times, such as "06:00"')
        return shifts
