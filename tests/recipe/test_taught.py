import dataclasses
from contextlib import suppress

import numpy as np
import pytest

from station import models
from station.erp.taught import TaughtModel
from station.errors import BadInput
from station.recipe import attach_taught, load_taught, save_taught, scan_problem, taught_path
from tests.recipe.builders import NODES, recipe, scan

MODEL = TaughtModel(
    NODES[:, :2].astype(np.float32),
    np.full((3, 2, 5), 1j, dtype=np.complex64),
    np.zeros(5),
    np.zeros(5),
    np.zeros((2, 0)),
)


def teach(loaded, path, serials=("A", "Ü/2")):
    save_taught(path, MODEL, scan_problem(loaded, scan()), loaded.recipe, serials, simulated=True)


@pytest.fixture
def loaded(tmp_path):
    loaded = recipe(path=tmp_path / "cover.toml")
    teach(loaded, taught_path(loaded, tmp_path / "data"))
    return loaded


def test_model_is_stored_beside_its_recipe(loaded, tmp_path):
    assert [path.name for path in tmp_path.iterdir()] == ["cover.taught.npz"]
    taught = load_taught(loaded, tmp_path)
    assert (taught.provenance.simulated, taught.provenance.serials) == (True, ("A", "Ü/2"))
    np.testing.assert_array_equal(taught.model.weights, MODEL.weights)
    assert load_taught(recipe(path=tmp_path / "other.toml"), tmp_path) is None


def test_data_folder_comes_before_the_shipped_model(loaded, tmp_path):
    bundled = dataclasses.replace(loaded, bundled=True)
    teach(bundled, taught_path(bundled, tmp_path / "data"), serials=["own"])
    assert load_taught(bundled, tmp_path / "data").provenance.serials == ("own",)
    assert load_taught(bundled, tmp_path / "elsewhere").provenance.serials == ("A", "Ü/2")


def test_model_follows_shuffled_nodes_and_survives_new_band_edges(loaded, tmp_path):
    order = np.random.default_rng(0).permutation(20)
    now = recipe("[excitation]\naverages = 4", bands=[(95, 120), (120, 149)])
    problem = scan_problem(now, scan(order=order, shift_m=0.002))
    problem, why = attach_taught(problem, now.recipe, load_taught(loaded, tmp_path))
    assert why is None
    np.testing.assert_array_equal(problem.taught.shapes, MODEL.shapes[order])


@pytest.mark.parametrize(
    ("now", "part", "change"),
    [
        (recipe(), scan(shift_m=0.03), "moved by up to 52 mm"),
        (recipe(), scan(order=np.arange(19)), "19 nodes instead of 20"),
        (recipe(), scan(np.arange(101, 150, 10)), "101 Hz instead of 100 Hz"),
        (recipe(bands=[(100, 140)]), scan(), "lines are 4 from 100 to 130 Hz"),
        (
            recipe("[excitation]\nreference_amplitude = 2"),
            scan(),
            "reference_amplitude is 2.0 instead of 1.0",
        ),
    ],
)
def test_model_is_not_used_after_a_change(loaded, tmp_path, now, part, change):
    problem, why = attach_taught(scan_problem(now, part), now.recipe, load_taught(loaded, tmp_path))
    assert problem.taught is None
    assert change in why


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format_version": 99}, "format version 99"),
        ({"shapes": np.array([{}], dtype=object)}, "damaged"),
        ({"shapes": MODEL.shapes[:5]}, "damaged"),
        ({"shapes": MODEL.shapes * np.nan}, "damaged"),
        ({"provenance": "{}"}, "damaged"),
    ],
)
def test_wrong_contents_are_bad_input(loaded, tmp_path, changes, cause):
    path = taught_path(loaded, tmp_path)
    with np.load(path) as file:
        arrays = dict(file)
    np.savez(path, **arrays | changes)
    with pytest.raises(BadInput, match=cause):
        load_taught(loaded, tmp_path)


def test_truncated_file_is_bad_input(loaded, tmp_path):
    path = taught_path(loaded, tmp_path)
    whole = path.read_bytes()
    for kept in range(0, len(whole), 97):
        path.write_bytes(whole[:kept])
        with pytest.raises(BadInput, match="damaged"):
            load_taught(loaded, tmp_path)


def test_a_changed_byte_gives_the_same_model_or_bad_input(loaded, tmp_path):
    path, rng = taught_path(loaded, tmp_path), np.random.default_rng(0)
    whole, before = path.read_bytes(), load_taught(loaded, tmp_path)
    for at in rng.choice(len(whole), 300, replace=False):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ rng.integers(1, 256)]) + whole[at + 1 :])
        with suppress(BadInput):
            np.testing.assert_equal(vars(load_taught(loaded, tmp_path).model), vars(before.model))


def test_a_damaged_header_cannot_make_half_an_array_pass_for_the_whole(tmp_path):
    path = tmp_path / "a.npz"
    models.save_arrays(path, 1, {"values": np.ones(10_000)})
    path.write_bytes(path.read_bytes().replace(b"<f8", b"<f4"))
    with pytest.raises(BadInput, match="damaged"), models.open_arrays(path, 1) as file:
        assert file["values"].size


def test_the_model_is_found_in_any_letter_case(loaded, tmp_path):
    assert load_taught(recipe(path=tmp_path / "COVER.TOML"), tmp_path)
