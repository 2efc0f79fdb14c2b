from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import ncx2

from station.erp.levels import FOR_ERP
from station.erp.problem import Band
from station.erp.risk import DB, TAIL_DOF, Levels, half_width_db, risks, undecidable
from tests.erp.rig import PLATE

BANDS = (Band(200, 500, 60.4, 59.7), Band(500, 1000, 70.3), Band(200, 1000, 75.0, 70.8))
LEVELS_DB = np.array([60.0, 70.0, 71.0])


@pytest.mark.parametrize(
    ("scale_db", "fixed_db", "gauge_db"), [(0.2, 0, 0), (0.1, 0.1, 0.1), (0.02, 0, 0.3), (0, 0, 0.2)]
)
def test_risk_and_interval_match_monte_carlo(scale_db, fixed_db, gauge_db):
    problem, rng = replace(PLATE, bands=BANDS, gauge_sd_db=gauge_db), np.random.default_rng(0)
    levels = Levels(LEVELS_DB, np.full(3, scale_db), np.full(3, fixed_db))
    errors = np.hypot(scale_db, fixed_db) * rng.standard_t(TAIL_DOF, (200_000, 3)) + rng.normal(
        0, gauge_db, (200_000, 1)
    )
    outside = (LEVELS_DB + errors > [60.4, 70.3, 75.0]) | (LEVELS_DB + errors < [59.7, -np.inf, 70.8])
    each, overall = risks(levels, problem)
    np.testing.assert_allclose(each, outside.mean(0), atol=0.004)
    assert overall == pytest.approx(outside.any(1).mean(), abs=0.004)
    np.testing.assert_allclose((abs(errors) <= half_width_db(levels, problem)).mean(0), 0.95, atol=0.005)


@pytest.mark.parametrize("tail", [0.3, 0.1, 0.01, 1e-3, 1e-5])
@pytest.mark.parametrize(("count", "centre"), [(1, 1600), (20, 400), (200, 0.1)])
def test_neither_risk_is_below_the_posteriors_exact_tail(tail, count, centre):
    power = ncx2(count, centre)
    mean, variance, skew = power.stats("mvs")
    sd_db = np.array([DB * variance**0.5 / mean])
    levels = Levels(DB * np.log([mean]), FOR_ERP.posterior * sd_db, np.zeros(1), sd_db, skew)
    low_db, high_db = DB * np.log([power.ppf(tail), power.isf(tail)])
    limits = Band(0, 1, high_db), Band(0, 1, 99, low_db), Band(0, 1, low_db), Band(0, 1, 99, high_db)
    stated = [risks(levels, replace(PLATE, bands=(band,)))[1] for band in limits]
    assert min(*stated[:2], *(1 - np.array(stated[2:]))) >= 0.995 * tail


def test_bands_that_hold_the_same_lines_do_not_fail_a_part_together():
    levels = Levels(np.full(3, 80.15), np.full(3, 0.1), np.zeros(3))
    each, overall = risks(levels, replace(PLATE, bands=(Band(200, 1000, 80.0),) * 3))
    assert 0.9 < overall == pytest.approx(each[0])


def test_an_exact_level_is_in_or_out():
    problem, none = replace(PLATE, bands=BANDS), np.zeros(3)
    assert risks(Levels(LEVELS_DB, none, none), problem)[1] == pytest.approx(0)
    assert risks(Levels(LEVELS_DB - 0.25, none, none), problem)[1] == pytest.approx(1)


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("levels", [([np.nan], [0.1]), ([np.inf], [0.1]), ([50.0], [np.nan]), ([50.0], [np.inf])])
def test_nan_or_infinity_is_never_a_small_risk(levels):
    problem = replace(PLATE, bands=(Band(200, 1000, 70.0),))
    assert not risks(Levels(*np.array(levels), np.zeros(1)), problem)[1] <= 0.4


@pytest.mark.parametrize(
    ("level_db", "scale_db", "expected"),
    [(69.95, 0.01, True), (69.95, 0.5, False), (69.0, 0.01, False), (60.05, 0.01, True)],
)
def test_a_level_is_undecidable_only_if_the_gauge_keeps_it_open(level_db, scale_db, expected):
    problem = replace(PLATE, bands=(Band(200, 1000, 70.0, 60.0),), gauge_sd_db=0.1)
    assert undecidable(Levels(np.array([level_db]), np.array([scale_db]), np.zeros(1)), problem) == expected
