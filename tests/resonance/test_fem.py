import subprocess
import sys

import numpy as np
import pytest

from station.errors import BadInput, StationFault
from station.fem import training
from station.fem.study import Material, Study, solve_part
from station.fem.training import Solving, study_of, train
from station.recipe.resonance import ResonanceSpec

pytest.importorskip("ngsolve")

BAR = """
from netgen.occ import Box
MIRRORS = "xyz"
def shape(mm):
    half = mm.get("length", 200) / 2, mm.get("width", 5) / 2, mm.get("height", 4) / 2
    return Box(tuple(-each for each in half), half)
"""
STEEL = Material(200.0, 0.3, 7800.0)
SOUND_M_S = (200e9 / 7800) ** 0.5
SPEC = ResonanceSpec(
    max_hz=2000.0,
    dimensions=[{"name": "length", "min_mm": 198.0, "max_mm": 202.0}],
    model={"youngs_gpa": 200.0, "poisson": 0.3, "density_kg_m3": 7800.0, "mesh_mm": 10.0},
)


def bending_hz(length_mm, depth_mm):
    """The first mode of a free beam, after Euler and Bernoulli, with Goens' correction for shear and rotation."""
    slender_hz = 4.73004**2 / (2 * np.pi) * SOUND_M_S * 1000 * depth_mm / 12**0.5 / length_mm**2
    return slender_hz / (1 + 6.585 * (depth_mm / length_mm) ** 2) ** 0.5


def test_a_free_bar_has_the_closed_forms_frequencies():
    coarse, fine = np.sort(solve_part(Study(BAR, ("length",), (200.0,), STEEL, 10.0, 13_000.0), (203.0,), True))
    assert fine[:2] == pytest.approx([bending_hz(203, 4), bending_hz(203, 5)], rel=5e-4)
    assert np.abs(fine / (SOUND_M_S / 2 / 0.203) - 1).min() < 2e-4  # lengthwise
    assert coarse == pytest.approx(fine, rel=5e-3)


@pytest.mark.parametrize("mirrors", ["xyz", "x"])
def test_modes_keep_their_places_when_they_cross(mirrors):
    """With the mirror x alone, the two are of one class and only their shapes tell them apart."""
    study = Study(BAR.replace("xyz", mirrors), ("height",), (4.8,), STEEL, 10.0, 700.0)
    (low,), (high,) = (solve_part(study, (height,), False) for height in (4.5, 5.5))
    moved = int(np.argmin(low))
    assert high[moved] == pytest.approx(bending_hz(200, 5.5), rel=2e-3)
    assert high[1 - moved] == pytest.approx(low[1 - moved], rel=1e-3)


def test_the_rod_has_the_papers_modes(rod):
    study = study_of(rod.spec)
    hz = np.sort(solve_part(study, study.nominal_mm, False)[0])
    assert (hz < 30_000).sum() == 18
    assert hz[0] == pytest.approx(1760.1, rel=1e-3)
    mm = rod.trained.surface.centre_mm + rod.trained.surface.reach_mm * [0.9, -0.9, 0, 0.5, -0.5, 1, 0.3, -0.8]
    hz = np.sort(solve_part(study, tuple(mm), False)[0])
    assert np.sort(np.exp(rod.trained.surface.log_hz(mm))) == pytest.approx(hz, rel=4e-3)  # the mesh is the coarse one


def test_a_cancelled_training_resumes(tmp_path):
    def interrupt(done, total):
        if done >= 3:
            raise KeyboardInterrupt

    seen = []
    with pytest.raises(KeyboardInterrupt):
        train(SPEC, Solving(tmp_path, 1, progress=interrupt), BAR)
    model = train(SPEC, Solving(tmp_path, 1, progress=lambda *counts: seen.append(counts)), BAR)
    assert seen[0][0] >= 3
    assert seen[-1] == (11, 11)
    assert np.exp(model.surface.log_hz(np.array([202.5]))[0]) == pytest.approx(bending_hz(202.5, 4), rel=5e-4)


@pytest.mark.parametrize(
    ("source", "error", "why"), [("import os; os._exit(1)", StationFault, "died"), ("x = 1", BadInput, "defines shape")]
)
def test_what_ends_a_solving_process_is_reported(tmp_path, source, error, why):
    with pytest.raises(error, match=why):
        train(SPEC, Solving(tmp_path, 1), source)


def test_a_training_that_is_killed_leaves_no_process_and_prints_nothing(tmp_path):
    study = Study("import os, time; os.write(2, b'solving'); time.sleep(600)", (), (), STEEL, 10.0, 700.0)
    code = f"""
from station.fem.processes import local_solves
from station.fem.study import Material, Study
with local_solves(1) as submit:
    submit({study}, (), False).result()
"""
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE) as parent:
        assert parent.stderr.read(7) == b"solving"
        parent.kill()
        assert parent.communicate(timeout=60)[1] == b""  # the pipe closes once the solving process has ended too


def test_training_on_a_dask_cluster(tmp_path):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "protocol": "tcp", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, processes=False, **local) as cluster:
        model = train(SPEC, Solving(tmp_path, scheduler=cluster.scheduler_address), BAR)
    assert model.surface.slopes(np.array([200.0]))[0, 0] == pytest.approx(-2 / 200, rel=5e-3)


@pytest.mark.parametrize(
    ("source", "why"),
    [
        ("def shape(", "does not run"),
        ("x = 1", r"defines shape\(mm\)"),
        ("def shape(mm): return mm['bore']", "needs the dimension 'bore'"),
        ("def shape(mm): return None", "must return a solid"),
        (BAR.replace("tuple(-each for each in half)", "(-1, -1, -1)"), "not its own mirror image"),
    ],
)
def test_a_faulty_geometry_is_explained(source, why):
    with pytest.raises(BadInput, match=why):
        solve_part(study_of(SPEC, source), (200.0,), False)


def test_without_the_extra_one_sentence_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "find_spec", lambda name: None)
    with pytest.raises(BadInput, match=r"eol-station\[fem\]"):
        train(SPEC, Solving(tmp_path), BAR)


def test_whoever_asks_for_a_training_loads_no_solver():
    code = "import sys, station.cli.resonance; assert not {'ngsolve', 'netgen', 'distributed'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120)
