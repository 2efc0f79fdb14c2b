"""The files that a user brings, drawn from a seed. Each is written when a case first names it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pyuff
import soundfile

from drivers.arrays import Floats, Ints
from drivers.clock import VirtualClock
from drivers.sim import barkhausen, hammer
from drivers.sim.bench import SimBench, SimSettings
from drivers.sim.domain_walls import make_steel
from drivers.sim.rod import dimensions_mm, make_rod
from station.recipe import load_recipe

BAND = "[[erp.bands]]\nlow_hz = 891\nhigh_hz = 1122\nlimit_db = 150.0\n"
RECTANGLE = "[surface]\nwidth_m = 0.4\nheight_m = 0.3\nnode_pitch_m = 0.02\n"
USUAL_NODES, USUAL_LINES = 300, 20  # where another size grows
RING_S, BURSTS_S = 0.25, 0.2


class Files:
    """Each property is the name of a file in `folder`, or several names with spaces between them."""

    def __init__(self, folder: Path, sizes: Mapping[str, int], seed: int) -> None:
        self.folder, self.sizes, self.seed = folder, sizes, seed
        self._random = np.random.default_rng([seed, 1])
        self._sides_m, self._rise_m = self._random.uniform(0.25, 0.45, 2), self._random.uniform(0.01, 0.03)

    def text(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text, encoding="utf-8")
        return name

    def recipe(self, name: str, sections: str = RECTANGLE + BAND) -> str:
        return self.text(f"{name}.toml", f'name = "{name}"\n{sections}')

    @cached_property
    def mesh(self) -> str:
        nodes_m, faces = self._dome(self.sizes["nodes"])
        lines = [f"v {x:.6f} {y:.6f} {z:.6f}" for x, y, z in nodes_m] + [f"f {a} {b} {c}" for a, b, c in faces + 1]
        return self.text("dome.obj", "\n".join(lines))

    @cached_property
    def dome(self) -> str:
        return self.recipe("dome", f'[surface]\nmesh = "{self.mesh}"\nmesh_unit = "m"\n{BAND}')

    @cached_property
    def plate(self) -> str:
        return self.recipe("plate")

    @cached_property
    def radiator(self) -> str:
        surface = RECTANGLE.replace("0.02", f"{np.sqrt(0.4 * 0.3 / self.sizes['nodes']):.5f}")
        return self.recipe("radiator", f'{surface}[erp]\nquantity = "radiated"\n{BAND}')

    @cached_property
    def rod(self) -> str:
        return self.text("rod.toml", load_recipe("connecting-rod").text.replace('"connecting-rod"', '"rod"', 1))

    @cached_property
    def shaft(self) -> str:
        return self.recipe("shaft", "[barkhausen]\nfrequency_hz = 50.0\nplace_probe = true\n")

    @cached_property
    def fine_scan(self) -> str:
        return self._uff("fine.uff", self.sizes["nodes"], USUAL_LINES)

    @cached_property
    def long_scan(self) -> str:
        nodes_m, _ = self._dome(USUAL_NODES)
        lines_hz, velocity = self._field(nodes_m, self.sizes["lines"])
        places = np.c_[np.repeat(nodes_m, len(lines_hz), axis=0), np.tile(lines_hz, len(nodes_m))]
        rows = np.c_[places, velocity.real.ravel(), velocity.imag.ravel()]
        return self._table("long.csv", ["x", "y", "z", "frequency", "real", "imaginary"], rows.tolist())

    @cached_property
    def scans(self) -> str:
        return " ".join(self._uff(f"{serial}.uff", USUAL_NODES, USUAL_LINES) for serial in self._serials("G"))

    @cached_property
    def rods(self) -> str:
        return " ".join(self._wav(serial, self._rings(serial, 1), hammer.RATE_HZ) for serial in self._serials("R"))

    @cached_property
    def long_ring(self) -> str:
        return self._wav("rings", self._rings(f"R{self.seed}", self.sizes["strikes"]), hammer.RATE_HZ)

    @cached_property
    def rod_sizes(self) -> str:
        rows = [[serial, *dimensions_mm(serial).values()] for serial in self._serials("R")]
        return self._table("known.csv", ["serial", *dimensions_mm("")], rows)

    @cached_property
    def solved_rods(self) -> str:
        """A plane through the simulator's rods stands in for a solver."""
        serials = [f"S{number}" for number in range(200)]
        made_mm = np.array([list(dimensions_mm(serial).values()) for serial in serials])
        log_hz = np.log([make_rod(serial).hz[:18] for serial in serials])
        off_mm = 6 * made_mm.std(0) * self._random.uniform(-1, 1, (self.sizes["rows"], made_mm.shape[1]))
        slopes = np.linalg.lstsq(made_mm - made_mm.mean(0), log_hz - log_hz.mean(0))[0]
        rows = np.c_[made_mm.mean(0) + off_mm, np.exp(log_hz.mean(0) + off_mm @ slopes)].tolist()
        return self._table("solved.csv", [*dimensions_mm(""), *(f"f{mode + 1}" for mode in range(18))], rows)

    @cached_property
    def shafts(self) -> str:
        return " ".join(self._wav(each, self._bursts(each), barkhausen.RATE_HZ) for each in self._serials("M"))

    @cached_property
    def long_bursts(self) -> str:
        repeats = self.sizes["samples"] // round(BURSTS_S * barkhausen.RATE_HZ)
        return self._wav("bursts", np.tile(self._bursts(f"M{self.seed}"), (repeats, 1)), barkhausen.RATE_HZ)

    @cached_property
    def levels(self) -> str:
        """Ten bands of each motor."""
        speed, load = np.repeat(self._random.uniform([1000, 10], [4000, 90], (self.sizes["rows"] // 10, 2)), 10, 0).T
        hz = np.resize(125 * 2 ** (np.arange(10) / 2), len(speed)).round()
        level_db = 20 * np.log10(speed) + 0.05 * load - 3 * np.log2(hz / 500) ** 2 + self._random.normal(0, 1, len(hz))
        return self._table(
            "motors.csv", ["speed", "load", "frequency", "level"], np.c_[speed, load, hz, level_db].tolist()
        )

    @cached_property
    def study(self) -> str:
        """Three operators measure each part three times."""
        parts_db = self._random.normal(70, 1, self.sizes["readings"] // 9)
        rows = [
            [f"P{part}", operator, level_db + self._random.normal(0, 0.1)]
            for part, level_db in enumerate(parts_db)
            for operator in "AAABBBCCC"
        ]
        return self._table("study.csv", ["part", "operator", "level [dB]"], rows)

    @cached_property
    def marks(self) -> str:
        points_m = self._random.uniform(0, [0.4, 0.3, 0.05], (self.sizes["marks"], 3))
        volts = SimBench(SimSettings(), VirtualClock()).bench.vibrometer.mirrors.alignment.volts(points_m)
        titles = ["x_mm", "y_mm", "z_mm", "mirror_x_v", "mirror_y_v"]
        return self._table("marks.csv", titles, np.c_[1000 * points_m, volts].tolist())

    def _serials(self, prefix: str) -> list[str]:
        return [f"{prefix}{self.seed}-{number}" for number in range(self.sizes["parts"])]

    def _dome(self, nodes: int) -> tuple[Floats, Ints]:
        across = round(np.sqrt(nodes * self._sides_m[0] / self._sides_m[1]))
        index = np.arange(across * round(nodes / across)).reshape(across, -1)
        u, v = (each.ravel() / each.max() for each in np.indices(index.shape))
        a, b, c, d = (each.ravel() for each in (index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]))
        z_m = self._rise_m * np.sin(np.pi * u) * np.sin(np.pi * v)
        return np.c_[np.c_[u, v] * self._sides_m, z_m], np.r_[np.c_[a, b, c], np.c_[a, c, d]]

    def _field(self, nodes_m: Floats, lines: int) -> tuple[Floats, np.ndarray]:
        """The part type's eight waves, each of them a few per cent off in this part."""
        design, lines_hz = np.random.default_rng(self.seed), 891 + 231 * (np.arange(lines) + 0.5) / lines
        shapes = np.cos(nodes_m @ design.normal(0, 15, (3, 8)) + design.uniform(0, np.pi, 8))
        response = 1 / (1 - (lines_hz / design.uniform(700, 1300, (8, 1))) ** 2 + 0.05j)
        return lines_hz, 1e-4 * shapes * self._random.normal(1, 0.03, 8) @ response

    def _uff(self, name: str, nodes: int, lines: int) -> str:
        nodes_m, _ = self._dome(nodes)
        lines_hz, velocity = self._field(nodes_m, lines)
        labels = np.arange(len(nodes_m)) + 1
        geometry = {"type": 2411, "node_nums": labels, **dict.fromkeys(("def_cs", "disp_cs", "color"), 0 * labels)}
        shape = {"type": 55, "analysis_type": 5, "data_ch": 2, "spec_data_type": 11, "node_nums": labels}
        shape |= dict.fromkeys(("load_case", "freq_step_n", "mode_n"), 1)
        shapes = (
            shape | {"freq": hz, "r1": 0 * v, "r2": 0 * v, "r3": v} for hz, v in zip(lines_hz, velocity.T, strict=True)
        )
        datasets = [geometry | dict(zip("xyz", nodes_m.T, strict=True)), *shapes]
        pyuff.UFF(str(self.folder / name)).write_sets(datasets, mode="add")
        return name

    def _rings(self, serial: str, strikes: int) -> Floats:
        rod, time_s = make_rod(serial), np.arange(round(RING_S * hammer.RATE_HZ)) / hammer.RATE_HZ
        turns = 2 * np.pi * np.outer(rod.hz, np.maximum(time_s - hammer.LEAD_S, 0))
        heights_v = self._random.uniform(0.02, 0.05, (strikes, len(rod.hz)))
        rings_v = (heights_v @ (np.exp(-rod.damping[:, None] * turns) * np.sin(turns))).ravel()
        return rings_v + self._random.normal(0, 2e-4, len(rings_v))

    def _bursts(self, serial: str) -> Floats:
        block = barkhausen.record(make_steel(serial), 50.0, 0.5, BURSTS_S, self._random)
        return np.c_[block.magnetising_v, block.pickup_v]

    def _wav(self, stem: str, samples: Floats, rate_hz: float) -> str:
        soundfile.write(self.folder / f"{stem}.wav", samples, round(rate_hz), "FLOAT")
        return f"{stem}.wav"

    def _table(self, name: str, titles: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
        return self.text(name, "\n".join(",".join(map(str, row)) for row in (titles, *rows)))
