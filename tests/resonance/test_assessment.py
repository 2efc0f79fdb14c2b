"""Parts are drawn from the bundled surface, with factors and scatter of the test's own."""

import numpy as np
import pytest

from station.errors import BadInput
from station.resonance.assessment import Limits, assess
from station.resonance.correction import Stated, corrected, learn_correction
from station.resonance.pattern import Pattern
from station.resonance.search import MISSING
from station.resonance.surface import fit_surface, trained
from station.resonance.window import learn_window
from tests.resonance.sounds import heard

STATED = Stated(5e-4, 5e-4, 0.0)
FACTORS = np.random.default_rng(0).uniform(1.0073, 1.0272, 18)  # the range that the paper found
NO_DIMENSIONS = Limits(np.zeros(0), np.zeros(0), 3.5, 2, 0.001)


class Shop:
    def __init__(self, model, seed=0):
        self.model, self.rng = model, np.random.default_rng(seed)
        self.centre, self.tolerance = model.surface.centre_mm, model.surface.reach_mm / 1.5
        self.limits = Limits(self.centre - self.tolerance, self.centre + self.tolerance, 3.5, 2, 0.001)

    def mm(self, share=0.7):
        return self.centre + share * self.tolerance * self.rng.uniform(-1, 1, 8)

    def log_hz(self, mm):
        return self.model.surface.log_hz(mm) + np.log(FACTORS) + self.rng.normal(0, 5e-4, 18) + self.rng.normal(0, 5e-4)

    def references(self, count=5):
        return {f"R{i}": (heard(self.log_hz(mm)), mm) for i, mm in enumerate(self.mm() for _ in range(count))}

    def pattern(self):
        return corrected(self.model, learn_correction(self.model, self.references(), STATED), STATED)

    def assess(self, pattern, log_hz, strikes=2):
        return assess(pattern, heard(log_hz, strikes), self.limits)


def passes(found):
    return not found.doubts and found.dimensions and found.dimensions.risks.sum() + found.misfit_risk <= 0.001


@pytest.fixture
def shop(rod):
    return Shop(rod.trained)


@pytest.fixture(scope="module")
def pattern(rod):
    return Shop(rod.trained, seed=1).pattern()


def test_five_references_give_the_factors(shop):
    correction = learn_correction(shop.model, shop.references(), STATED)
    assert np.exp(correction.log_factors) == pytest.approx(FACTORS, abs=1.2e-3)
    assert correction.own_sd == pytest.approx(5e-4, rel=0.3)


@pytest.mark.parametrize("fault", ["crack", "dimension"])
def test_a_bad_reference_is_named(shop, fault):
    references, mm = shop.references(), shop.mm()
    log_hz = shop.log_hz(mm)
    if fault == "crack":
        log_hz[[0, 5, 10]] -= 0.01
    else:
        mm[7] += 0.2
    with pytest.raises(BadInput, match=r"^odd does not ring"):
        learn_correction(shop.model, references | {"odd": (heard(log_hz), mm)}, STATED)


def test_modes_are_named_though_they_cross_and_some_are_missing_or_stray(shop, pattern):
    crossed = 0
    for _ in range(40):
        log_hz = shop.log_hz(shop.mm(1.3))
        crossed += (np.diff(log_hz) < 0).any()
        lost = shop.rng.integers(18)
        peaks = heard(np.append(np.delete(log_hz, lost), np.log(shop.rng.uniform(500, 1400, 2))))
        named = assess(pattern, peaks, shop.limits).best.peaks
        assert (named == MISSING).sum() == 1
        # Modes that nearly coincide may be swapped, which does no harm.
        assert np.abs(peaks.log_hz[named] - log_hz)[named != MISSING].max() < 4e-3
    assert crossed > 15


def test_intervals_cover_over_many_teachings(shop):
    scores = []
    for _ in range(6):
        pattern = shop.pattern()
        for mm in (shop.mm(1.0) for _ in range(20)):
            found = shop.assess(pattern, shop.log_hz(mm)).dimensions
            scores += [(found.mm - mm) / found.sd_mm] if found else []
    assert len(scores) >= 118
    assert 0.93 < (np.abs(scores) < 1.96).mean() < 0.99


def test_no_part_just_outside_a_limit_passes(shop, pattern):
    for dimension in np.repeat(np.arange(8), 6):
        mm = shop.mm(0.5)
        mm[dimension] = shop.centre[dimension] + 1.01 * shop.rng.choice([-1, 1]) * shop.tolerance[dimension]
        assert not passes(shop.assess(pattern, shop.log_hz(mm)))


@pytest.mark.parametrize("drop", [0.012, 0.03, 0.08])
@pytest.mark.parametrize("mode", [0, 4, 10, 17])
def test_a_mode_that_moved_is_not_excused_as_missing(shop, pattern, mode, drop):
    log_hz = shop.log_hz(shop.centre)
    assert passes(shop.assess(pattern, log_hz))
    log_hz[mode] -= drop
    assert shop.assess(pattern, log_hz).misfit_risk == 1
    assert not passes(shop.assess(pattern, log_hz, strikes=1))


def test_too_few_modes_give_no_verdict(shop, pattern):
    for kept in (0, 1, 15):
        found = shop.assess(pattern, shop.log_hz(shop.centre)[:kept])
        assert found.misfit_risk is None
        assert f"{18 - kept} of 18 modes are missing" in found.doubts[0]


def test_a_forest_of_peaks_never_passes(shop, pattern):
    log_hz = np.append(shop.log_hz(shop.centre), np.log(shop.rng.uniform(500, 33_000, 80)))
    assert not passes(shop.assess(pattern, log_hz))


def test_an_ambiguous_naming_never_passes():
    """Two bars that differ a little in length, heard together: either is well within the tolerance."""
    mm = np.linspace(97, 103, 20)[:, None]
    surface = fit_surface(mm, np.log(np.array([1e7, 2.8e7, 5.4e7, 9e7]) / mm**2), np.array([100.0]), np.array([3.0]))
    model = trained(("length",), surface, 20, (200, 30_000))
    pattern = Pattern(np.arange(4) + 1, surface, 25e-8 * np.eye(4), model.mean, model.covariance)
    limits = Limits(np.array([98.0]), np.array([102.0]), 3.5, 0, 0.001)
    one, other = surface.log_hz(np.array([[99.5], [100.5]]))
    assert passes(assess(pattern, heard(one), limits))
    assert assess(pattern, heard(np.append(one, other)), limits).doubts == (
        "the modes can be named in more than one way",
    )


def test_a_round_bars_twin_modes_count_once():
    mm = np.linspace(97, 103, 20)[:, None]
    log_hz = np.log(np.array([1e7, 1.0001e7, 2.8e7, 2.8e7, 5.4e7]) / mm**2)
    model = trained(("length",), fit_surface(mm, log_hz, np.array([100.0]), np.array([3.0])), 20, (200, 30_000))
    assert np.exp(model.surface.level) == pytest.approx([1000, 2800, 5400])


def test_good_parts_alone_teach_a_window(shop):
    def good():
        return shop.log_hz(shop.mm(0.4))

    parts = {f"G{i}": heard(np.append(np.delete(good(), i % 18), shop.rng.uniform(6, 10))) for i in range(20)}
    window = learn_window(parts, (200, 31_000), 5e-4)
    assert len(window.numbers) == 18
    assert sum(bool(passes(assess(window, heard(good()), NO_DIMENSIONS))) for _ in range(50)) >= 48
    cracked = good() - 0.03 * np.isin(np.arange(18), [0, 6, 10])
    assert assess(window, heard(cracked), NO_DIMENSIONS).misfit_risk == 1
    with pytest.raises(BadInput, match=r"^odd does not ring"):
        learn_window(parts | {"odd": heard(cracked)}, (200, 31_000), 5e-4)


def test_from_good_parts_alone_a_misfit_that_is_rare_among_them_is_no_pass():
    log_hz = np.log([1000.0, 2700.0, 5300.0, 8800.0, 13_000.0])
    window = learn_window({f"G{i}": heard(log_hz) for i in range(5)}, (200, 30_000), 5e-4)
    shift = window.failing_shifts(3.5) * (np.arange(5) == 2)
    near, rare = (assess(window, heard(log_hz - share * shift), NO_DIMENSIONS) for share in (0.7, 1.0))
    assert passes(near)
    assert (rare.misfit_risk, "rare among good parts" in rare.doubts[0]) == (0, True)


def test_one_unusual_reference_among_twenty_does_not_open_the_window():
    log_hz = np.log([1000.0, 2700.0, 5300.0, 8800.0, 13_000.0]) + np.random.default_rng(0).normal(0, 5e-4, (20, 5))
    unusual = log_hz + 0.003 * np.outer(np.arange(20) == 0, np.arange(5) == 2)
    usual, opened = (
        learn_window({f"G{i}": heard(row) for i, row in enumerate(rows)}, (200, 30_000), 5e-4).failing_shifts(3.5)
        for rows in (log_hz, unusual)
    )
    assert opened[0] < 1.2 * usual[0]


def test_an_uncertain_temperature_widens_the_intervals(shop, pattern):
    peaks = heard(shop.log_hz(shop.centre))
    sure, unsure = (assess(pattern, peaks, shop.limits, sd).dimensions.sd_mm for sd in (0, 2e-3))
    assert unsure[5] == pytest.approx(np.hypot(sure[5], 100 * 2e-3), rel=0.1)  # a hotter rod sounds like a larger one


def test_a_dimension_that_one_mode_alone_tells_can_pass_but_not_without_that_mode():
    """A bar bends by its height over its length squared, and stretches by its length."""
    centre, reach = np.array([200.0, 6.0]), np.array([4.5, 0.3])
    length, height = (mm := centre + reach * np.random.default_rng(0).uniform(-1, 1, (40, 2))).T
    hz = np.column_stack([*(each * height / length**2 for each in (5e6, 1.4e7, 2.7e7, 4.5e7)), 2.6e6 / length])
    model = trained(("length", "height"), fit_surface(mm, np.log(hz), centre, reach), 40, (200, 30_000))
    pattern = Pattern(np.arange(5) + 1, model.surface, 25e-8 * np.eye(5), model.mean, model.covariance)
    limits = Limits(centre - reach / 1.5, centre + reach / 1.5, 3.5, 2, 0.001)
    good, long = model.surface.log_hz(np.array([centre, [203.1, 6.1]]))
    found = [assess(pattern, heard(each), limits) for each in (good, good[:4], long)]
    assert [bool(passes(each)) for each in found] == [True, False, False]
