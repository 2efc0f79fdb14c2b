"""The files that the manual expects its reader to bring."""

import numpy as np
import trimesh

from tests.drivers.recorded.writers import field, functions, geometry, grid, write_uff
from tests.resonance.samples import write_recordings

LINES_HZ = np.arange(880.0, 1140.0, 10.0)
SCAN_GAINS = {"good1": 0.98, "good2": 1.0, "good3": 1.02, "good4": 0.99, "good5": 1.01, "part": 1.0}


def supply(script, folder):
    """Writes the kinds of file that the script names."""
    for named, write in ((".uff", write_scans), (".stl", write_hood), (".wav", write_recordings)):
        if named in script:
            write(folder)


def write_scans(folder):
    nodes, quads = grid(8, 6)
    for name, gain in SCAN_GAINS.items():
        velocity = 0.01 * gain * field(nodes, LINES_HZ)
        write_uff(folder / f"{name}.uff", geometry(nodes, quads), functions(velocity, lines_hz=LINES_HZ))


def write_hood(folder):
    nodes, quads = grid(13, 9)
    x, y = (nodes[:, :2] / nodes[:, :2].max(axis=0)).T
    vertices_mm = np.c_[300 * x, 200 * y, 25 * np.sin(np.pi * x) * np.sin(np.pi * y)]
    trimesh.Trimesh(vertices_mm, quads).export(folder / "hood.stl")
