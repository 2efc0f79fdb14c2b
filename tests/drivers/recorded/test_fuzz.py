"""Whatever is done to a file, its reader gives sound values or a message."""

import numpy as np
import pytest
import trimesh
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from drivers.recorded import BadFile, read_mesh, read_modes, read_scan
from drivers.recorded.mesh import share_elements
from drivers.recorded.sheet import read_sheet
from drivers.recorded.waveform import read_waveform
from tests.drivers.recorded.writers import field, functions, geometry, grid, shapes, table_rows, table_text, write_uff

NODES, QUADS = grid(3, 3)
PATCHES = [b"", b"\n", b"9", b"0", b"-", b"x", b"nan", b"inf", b"9e999", b",", b";", b'"', b"#", b" ", b"\0", b"\xb5"]
EDITS = st.lists(st.tuples(st.integers(0, 10**4), st.integers(0, 30), st.sampled_from(PATCHES)), min_size=1, max_size=3)


def scan(path):
    found = read_scan(path)
    assert (found.patches.areas_m2 > 0).all()
    return [found.velocity, found.lines_hz, found.patches.normals]


def sheet(path):
    found = read_sheet(path)
    return [found.numbers(title) for title in found.numeric]


def waveform(path):
    found = read_waveform(path)
    return [found.rate_hz, *found.channels.values()]


def mesh(path):
    return [share_elements(read_mesh(path, "m")).areas_m2]


def uff(data):
    return lambda path: write_uff(path, geometry(NODES, QUADS), data)


def text(content):
    return lambda path: path.write_text(content)


SAMPLES = {
    "55.uff": (scan, uff(shapes(field(NODES)))),
    "58.uff": (scan, uff(functions(field(NODES)))),
    "58b.uff": (scan, uff(functions(field(NODES), binary=1))),
    "modes.uff": (lambda path: [read_modes(path).shapes], uff(shapes(field(NODES), analysis_type=2))),
    "mesh.uff": (mesh, uff([])),
    "scan.csv": (scan, text(table_text([(*row, 0.004) for row in table_rows(NODES)], "x,y,f,re,im,area"))),
    "sheet.csv": (sheet, text("Report\nserial;hardness\n;HV\nA1;612,5\nA2;598\nA3;-3\n")),
    "wave.csv": (waveform, text("t [ms],a [mV]\n" + "".join(f"{k / 8},{k % 7}\n" for k in range(110)))),
    "box.obj": (mesh, text(trimesh.creation.box().export(file_type="obj"))),
    "box.stl": (mesh, text(trimesh.creation.box().export(file_type="stl_ascii"))),
}


@pytest.fixture(scope="module", params=SAMPLES)
def sample(request, tmp_path_factory):
    read, write = SAMPLES[request.param]
    write(path := tmp_path_factory.mktemp("sample") / request.param)
    read(path)
    return read, path, path.read_bytes()


@settings(max_examples=120, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(EDITS)
def test_a_damaged_file_gives_finite_values_or_a_message(sample, edits):
    read, path, data = sample
    for place, lost, patch in edits:
        at = place * len(data) // 10**4
        data = data[:at] + patch + data[at + lost :]
    path.write_bytes(data)
    try:
        values = read(path)
    except BadFile:
        return
    assert all(np.isfinite(each).all() for each in values)
