"""Puts the fakes under the libraries, and the real drivers of the example config on top."""

import sys
import tomllib
from datetime import date
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import tomlkit

from drivers.alignment import Optics, alignment_json
from drivers.real.bench import real_bench
from drivers.real.settings import RealSettings
from station.commissioning.fitting import fit_alignment
from tests.drivers.real.boxes import Library
from tests.drivers.real.head import Head
from tests.drivers.real.world import World

EXAMPLE = Path(__file__).parents[3] / "config" / "real.toml"
OPTICS = Optics((0.5, 0.5), 0.015, 8.0)
COMMISSIONED = {"example": None, "calibration_due": {"vibrometer": date(2130, 1, 31), "daq": date(2130, 1, 31)}}
QUICK = {"visa_library": "@bench", "barkhausen.demagnetise_s": 0.01, "hammer.pulse_s": 0.001}
NO_MASTERS = {"gauge": {"master_checks": False}}


def example(changes=()):
    """The [bench] table with changes by dotted key. None removes a key."""
    bench = tomllib.loads(EXAMPLE.read_text(encoding="utf-8"))["bench"]
    for key, value in (COMMISSIONED | QUICK | dict(changes)).items():
        *tables, last = key.split(".")
        table = bench
        for name in tables:
            table = table[name]
        table[last] = value
        if value is None:
            del table[last]
    return bench


@cache
def _alignment():
    return alignment_json(fit_alignment(Head().marks(sd_m=0.0003), OPTICS))


class Stand:
    def __init__(self, monkeypatch, data_dir):
        self.data_dir = data_dir
        data_dir.mkdir(exist_ok=True)
        (data_dir / "alignment.json").write_bytes(_alignment())
        monkeypatch.setitem(sys.modules, "pyvisa_bench", SimpleNamespace(WRAPPER_CLASS=Library))
        monkeypatch.setattr("nidaqmx.utils._select_interpreter", lambda *_: self.world.daqmx)
        monkeypatch.setattr("drivers.real.bench.RealClock", lambda: self.world)
        self.world = Library.world = World()

    def bench(self, changes=()):
        return real_bench(RealSettings.model_validate(example(changes)), self.data_dir)

    def config_file(self, changes=(), **sections):
        path = self.data_dir.parent / "real.toml"
        path.write_text(tomlkit.dumps({"bench": example(changes), **NO_MASTERS, **sections}), encoding="utf-8")
        return path
