"""The station's config: its bench, its worker, its links to the line and its records."""

import tomllib
from importlib import resources
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from drivers.real.settings import RealSettings
from drivers.sim.settings import SimSettings
from station.api.settings import HttpSettings
from station.gauge.settings import GaugeSettings
from station.plc.settings import PlcSettings
from station.records.settings import RecordsSettings
from station.service.settings import StationSettings
from station.settings_file import read_settings
from station.worker.settings import WorkerConfig


class SimulatedBenchConfig(SimSettings):
    kind: Literal["simulated"] = "simulated"
    real_time: bool | None = None  # None: as the command prefers
    defect_share: float = Field(default=0.0, ge=0, le=1)


class Config(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    bench: SimulatedBenchConfig | RealSettings = SimulatedBenchConfig()
    worker: WorkerConfig = WorkerConfig()
    station: StationSettings = StationSettings()
    plc: PlcSettings = PlcSettings()
    http: HttpSettings = HttpSettings()
    records: RecordsSettings = RecordsSettings()
    gauge: GaugeSettings = GaugeSettings()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (owner := self.station.start_owner) not in (None, "any", "rest", *self.plc.sources):
            raise ValueError(f"station.start_owner is {owner!r}, but [plc.{owner}] is not enabled")
        return self


class _SimulatedConfig(Config):
    bench: SimulatedBenchConfig = SimulatedBenchConfig()


class _RealConfig(Config):
    bench: RealSettings


def load_config(path: Path | None) -> Config:
    """Without a path, the bundled simulated bench."""
    path = path or Path(str(resources.files("station_config"))) / "simulated.toml"
    text = read_settings(path, "config")
    # A file is held against its own kind of bench alone, so that a fault names only keys that belong there.
    model: type[Config] = _SimulatedConfig
    try:
        values = tomllib.loads(text)
        if isinstance(bench := values.get("bench"), dict) and (bench.get("kind") == "real" or "vibrometer" in bench):
            model = _RealConfig
        return Config(**dict(model.model_validate(values)))
    except (ValueError, RecursionError):
        # This puts the fault into words. It is slow to import, and the worker's start waits for the config.
        from station.recipe.loading import parse_toml

        return parse_toml(model, text, str(path))
