from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from station.errors import BadInput
from station.recipe import Recipe, bundled_recipes, erp_limits, load_recipe, save_limits
from station.recipe.loading import parse_toml

SMALLEST = """name = "cover"

[erp]
consumer_risk = 0.001   # PASS once P(any band is over its limit) is at most this
producer_risk = 0.01
max_points = 200
gauge_sd_db = 0.0

[[erp.bands]]           # the first band
low_hz = 891
high_hz = 1122
limit_db = 88.0         # agreed with the customer
"""


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "cover.toml").write_bytes(text.encode())
        return load_recipe(tmp_path / "cover.toml")

    return load


@pytest.mark.parametrize("text", [SMALLEST, "\ufeff" + SMALLEST.replace("\n", "\r\n")], ids=["plain", "windows"])
def test_smallest_recipe(load, text):
    loaded = load(text)
    (band,) = loaded.recipe.erp.limits
    assert (band.low_hz, band.high_hz, band.limit_db, band.lower_limit_db) == (891, 1122, 88, None)
    assert (loaded.text, loaded.bundled) == (SMALLEST, False)


def test_shorthands_have_base_ten_edges(load):
    thirds = "[[erp.bands]]\nthird_octave_hz = 800\nto_hz = 1250\nlimit_db = [70, 71, 72]\n"
    bands = load(SMALLEST + thirds + "[[erp.bands]]\noctave_hz = 31.5\nlimit_db = 60\n").recipe.erp.limits[1:]
    table = [(707.95, 891.25, 70), (891.25, 1122.02, 71), (1122.02, 1412.54, 72), (22.39, 44.67, 60)]
    np.testing.assert_allclose([(b.low_hz, b.high_hz, b.limit_db) for b in bands], table, atol=0.005)
    assert bands[0].high_hz == bands[1].low_hz


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("consumer_risk", "consumer_rsk", "erp.consumer_rsk: unknown key; did you mean consumer_risk"),
        ("limit_db", "Limit_dB", r"erp.bands\[1\].Limit_dB: unknown key; did you mean limit_db"),
        ('"cover"', '"cover"\nmax_points = 3', r"max_points: unknown key; it belongs in \[erp\]"),
        ("[erp]", "[excitation]\naverage = 3\n[erp]", "did you mean averages"),
        ("88.0", "nan", "limit_db: should be a finite number"),
        ("88.0", "true", "limit_db: should be a valid number"),
        ("88.0", "880", "limit_db: should be less than"),
        ("88.0", "[1, 2]", "lists 2 levels for 1 band"),
        ("88.0", "88\nlower_limit_db = 90", "must be below limit_db"),
        ("0.001", "0.9", "consumer_risk"),
        ("200", "0", "max_points"),
        ("1122", "800", "must be below high_hz"),
        ("high_hz = 1122", "", "give low_hz and high_hz"),
        ("low_hz = 891\nhigh_hz = 1122", "octave_hz = 800", "the nearest is 1000"),
        ("[[erp.bands]]", "[erp.bands]", "double brackets"),
        ("88.0", "88,0", "not valid TOML.*line 12.*decimal point"),
        ("88.0", "88 dB", "without its unit"),
        ("88.0", "\u221288", "minus sign"),
        ("= 88.0", "=\u00a088.0", "no-break space"),
        ('"cover"', "\u201ccover\u201d", "straight quotes"),
        ('"cover"', "cover", "double quotes"),
        ("[erp]", '[surface]\nmesh = "cad\\cover.stl"\n[erp]', "path with /"),
        ("[erp]", '[surface]\nmesh = "cad\\new.stl"\n[erp]', "path with /"),
        ("[erp]", "[surface]\nwidth_m = 1\n[erp]", "needs both"),
        ("[erp]", "[[surface.unreachable]]\nradius_m = 1\n[erp]", "centre_m and radius_m"),
    ],
)
def test_bad_recipe_names_its_cause(load, old, new, cause):
    with pytest.raises(BadInput, match=f"cover.toml: .*{cause}"):
        load(SMALLEST.replace(old, new))


def test_bundled_recipes_load_by_name():
    assert all(load_recipe(name).bundled for name in bundled_recipes())
    with pytest.raises(BadInput, match=r"neither a file nor a bundled recipe.*steel-plate"):
        load_recipe("steel_plate")


def test_accepted_limits_keep_the_comments(load):
    loaded = load(SMALLEST + "[[erp.bands]]\noctave_hz = 125\nto_hz = 250\nlimit_db = 60\n")
    save_limits(loaded, {"erp": erp_limits(loaded.recipe.erp, [80.123, 81, 82], [70, 71, 72], 3.5)})
    changed = load_recipe(loaded.path)
    assert [(b.lower_limit_db, b.limit_db) for b in changed.recipe.erp.limits] == [
        (70, 80.12),
        (71, 81),
        (72, 82),
    ]
    assert changed.recipe.erp.max_unusualness == 3.5
    assert all(line.partition("#")[2] in changed.text for line in SMALLEST.splitlines())


def test_limits_never_land_on_other_bands_than_they_were_proposed_for(load):
    head, first = SMALLEST.split("[[erp.bands]]")
    first, second = "[[erp.bands]]" + first, "[[erp.bands]]\nlow_hz = 100\nhigh_hz = 200\nlimit_db = 60\n"
    limits = {"erp": erp_limits(load(head + first + second).recipe.erp, [90, 50], [80, 40], 3)}
    for bands in second + first, first, first + second + second:
        with pytest.raises(BadInput, match="bands have changed"):
            save_limits(load(head + bands), limits)


def test_limits_that_make_no_sense_are_not_written(load):
    loaded = load(SMALLEST)
    with pytest.raises(BadInput, match="finite"):
        save_limits(loaded, {"erp": erp_limits(loaded.recipe.erp, [np.nan], [70], 3)})
    assert loaded.path.read_text() == SMALLEST
    with pytest.raises(BadInput, match="bundled"):
        save_limits(load_recipe("steel-plate"), {})


def test_an_edit_made_during_the_teaching_is_kept(load):
    loaded = load(SMALLEST)
    load(SMALLEST.replace("200", "300"))
    save_limits(loaded, {"erp": erp_limits(loaded.recipe.erp, [80], [70], 3)})
    erp = load_recipe(loaded.path).recipe.erp
    assert (erp.max_points, erp.limits[0].limit_db) == (300, 80)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    st.integers(0, len(SMALLEST)), st.integers(0, 8), st.text(max_size=6) | st.text('[]{}"\\,.=-e9 \r\n', max_size=6)
)
def test_a_mistyped_recipe_is_read_or_refused(at, cut, typed):
    with suppress(BadInput):
        recipe = parse_toml(Recipe, SMALLEST[:at] + typed + SMALLEST[at + cut :], "cover.toml")
        assert all(band.low_hz < band.high_hz and np.isfinite(band.limit_db) for band in recipe.erp.limits)
