import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from benchmarks.served import COMMAND
from station.cli.main import main

TIMEOUT_S = 300
RECIPE = """
name = "small"  # a comment that must survive
[surface]
width_m = 0.4
height_m = 0.3
node_pitch_m = 0.025
[erp]
gauge_sd_db = 0.0
[[erp.bands]]
low_hz = 200
high_hz = 250
limit_db = 150.0
"""


@dataclass
class Result:
    status: int
    out: str
    err: str

    def __post_init__(self):
        assert "Traceback" not in self.err
        assert "unexpected" not in self.err

    @property
    def lines(self):
        return [json.loads(line, parse_constant=pytest.fail) for line in self.out.splitlines()]


@pytest.fixture(scope="session")
def worker_address():
    """One `station worker` serves every test that does not need its own."""
    command = [*COMMAND, "worker", "--bind", "127.0.0.1:0", "--device", "cpu"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as worker:
        try:
            yield json.loads(worker.stderr.readline())["address"]
        finally:
            worker.terminate()
            worker.communicate(timeout=TIMEOUT_S)


def write_scan(name, gain=1.0, seed=0, lines_hz=range(200, 250, 10)):
    """Writes a CSV scan of 8 × 6 nodes, and returns its ERP in dB."""
    x, y = (each.ravel() for each in np.meshgrid(np.arange(8) * 0.05, np.arange(6) * 0.05))
    shapes = np.array([np.cos(8 * x), np.sin(8 * x) * np.cos(10 * y), 1 + x * y])
    weights = np.random.default_rng(0).normal(size=(len(lines_hz), 3, 2)) @ [1, 1j]
    weights *= 1 + 0.03 * np.random.default_rng(seed).normal(size=weights.shape)
    velocity = gain * 1e-3 * weights @ shapes
    rows = [
        f"{x[node]},{y[node]},0.0025,{hz},{value.real},{value.imag}"
        for hz, field in zip(lines_hz, velocity, strict=True)
        for node, value in enumerate(field)
    ]
    Path(name).write_text("\n".join(["x,y,area,frequency,real,imaginary", *rows, ""]))
    with np.errstate(divide="ignore"):
        return 10 * np.log10(0.5 * 1.225 * 343 * 0.0025 * np.sum(np.abs(velocity) ** 2) / 1e-12)


class Cli:
    """The command, in a folder of its own that holds `small.toml` and `config.toml`."""

    scan = staticmethod(write_scan)

    def __init__(self, worker_address, capsys):
        self._worker_address, self._capsys = worker_address, capsys
        self.recipe()
        self.config()

    def recipe(self, old="", new=""):
        assert old in RECIPE
        Path("small.toml").write_text(RECIPE.replace(old, new))

    def config(self, bench=""):
        Path("config.toml").write_text(f"[bench]\n{bench}\n[worker]\naddress = '{self._worker_address}'")

    def __call__(self, *args):
        """In this process, which saves the imports."""
        try:
            status = main(self._arguments(args))
        except SystemExit as ending:
            status = ending.code
        return Result(status, *self._capsys.readouterr())

    def start(self, *args, **env):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        return subprocess.Popen([*COMMAND, *self._arguments(args)], env=os.environ | env, **pipes)

    def finish(self, process):
        with process:
            try:
                out, err = process.communicate(timeout=TIMEOUT_S)
            finally:
                process.kill()
        return Result(process.returncode, out, err)

    def process(self, *args, **env):
        return self.finish(self.start(*args, **env))

    def _arguments(self, args):
        return ["--data", "data", "--config", "config.toml", *args]


@pytest.fixture
def cli(worker_address, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return Cli(worker_address, capsys)
