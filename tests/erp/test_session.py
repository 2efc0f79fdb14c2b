from dataclasses import replace

import numpy as np
import pytest
import torch

from station.erp.estimate import Doubt
from station.erp.fit import fit_field
from station.erp.levels import band_levels, caution
from station.erp.observations import observe
from station.erp.problem import MIN_POINTS_UNTAUGHT
from station.erp.risk import half_width_db, risks
from station.erp.samples import Glances, Point
from station.erp.session import Outcome, Session
from station.erp.teaching import teach
from station.erp.unusual import unusualness
from station.erp.workspace import Workspace
from tests.erp.rig import PLATE, Laser, complex_normal, full_scan, hiding, limited, passes, scan, true_db, waves


def test_a_good_part_passes_and_its_intervals_hold_the_truth(problem, good):
    run = scan(problem, Laser(good))
    assert run.passed
    assert run.advice[-1].stop == Outcome.WITHIN
    assert (abs(run.levels_db - true_db(problem, good)) < run.widths_db / 2).all()
    assert (run.estimate.points < MIN_POINTS_UNTAUGHT) == bool(problem.taught)


@pytest.mark.parametrize("gain_db", [2.0, -4.0])
def test_a_part_beyond_either_limit_fails(problem, good, gain_db):
    bands = tuple(replace(band, lower_limit_db=band.limit_db - 4) for band in problem.bands)
    run = scan(replace(problem, bands=bands), Laser(good * 10 ** (gain_db / 20)))
    assert run.advice[-1].stop == Outcome.OUTSIDE
    assert run.estimate.risk >= 0.99


def test_no_part_passes_on_fewer_points_than_the_risk_is_calibrated_for(problem, good):
    problem = replace(limited(problem, good, 20.0), max_points=problem.calibrated_points - 1)
    run = scan(problem, Laser(good))
    assert run.advice[-1].stop == Outcome.WITHIN
    assert run.estimate.doubts == (Doubt.FEW,)


def test_a_part_on_its_limit_is_given_up_early(problem, good):
    run = scan(replace(limited(problem, good, 0.0), gauge_sd_db=0.2), Laser(good))
    assert run.advice[-1].stop == Outcome.TOO_NEAR
    assert run.estimate.points < problem.max_points


def test_streamed_points_give_what_one_batch_gives(problem, good):
    problem = replace(limited(problem, good, 0.02), fixed_points=80)
    run, space = scan(problem, Laser(good)), Workspace(problem, torch.device("cpu"))
    assert sum(advice.estimate is not None for advice in run.advice) > 1
    seen = observe(run.samples, space.groups)
    widen = caution(unusualness(space, space.taught, seen) if space.taught else None)
    levels = band_levels(space, problem, fit_field(space, seen), widen)
    np.testing.assert_allclose(run.levels_db, levels.level_db, atol=1e-9)
    np.testing.assert_allclose(run.widths_db, 2 * half_width_db(levels, problem))
    assert run.estimate.risk == pytest.approx(risks(levels, problem)[1])


def test_the_same_samples_give_the_same_advice_whenever_it_is_asked_to_conclude(problem, good):
    problem = limited(problem, good, 0.15)
    run, again = scan(problem, Laser(good)), Session(problem)
    again.start()
    assert again.conclude() is None
    for number, (sample, before) in enumerate(zip(run.samples, run.advice[1:], strict=True)):
        advice = again.add(sample)
        assert (advice.estimate, advice.stop, len(advice.actions)) == (
            before.estimate,
            before.stop,
            len(before.actions),
        )
        if number % 7 == 0:
            assert not passes(problem, again.conclude())


@pytest.mark.parametrize("factor", [1e-9, 1e6])
def test_the_unit_of_velocity_changes_nothing(problem, good, factor):
    plain = scan(limited(problem, good, 0.15), Laser(good))
    if problem.taught:
        references = [full_scan(f"R{part}", factor * waves(PLATE.surface, part), 0.01) for part in range(5)]
        problem = replace(problem, taught=teach(PLATE, references).model)
    scaled = scan(limited(problem, factor * good, 0.15), Laser(factor * good))
    assert scaled.nodes == plain.nodes
    assert scaled.estimate.glances == plain.estimate.glances > 0
    assert scaled.estimate.risk == pytest.approx(plain.estimate.risk, rel=1e-3)
    np.testing.assert_allclose(scaled.levels_db, plain.levels_db + 20 * np.log10(factor), atol=1e-5)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize(
    ("kind", "name"),
    [(Point, name) for name in ("velocity", "noise_var", "rattle")]
    + [(Glances, name) for name in ("velocity", "start_s", "step_s", "drive", "background")],
)
def test_nan_or_infinity_in_a_sample_is_an_error(good, lesson, kind, name, bad):
    def spoil(sample):
        if not isinstance(sample, kind):
            return sample
        values = np.zeros(8) if name == "rattle" else np.array(getattr(sample, name))
        values.flat[-1] = bad
        return replace(sample, **{name: values if values.ndim else bad})

    with pytest.raises(ArithmeticError, match="NaN or infinity"):
        scan(replace(PLATE, taught=lesson.model), Laser(good), alter=spoil)


@pytest.mark.parametrize("fixed_points", [None, 20])
@pytest.mark.parametrize("lines", [slice(None), slice(0, 3)], ids=["all", "one band"])
def test_silence_is_an_error_and_not_a_quiet_part(problem, good, lines, fixed_points):
    silent = good.copy()
    silent[:, lines] = 0
    with pytest.raises(ArithmeticError, match="no power"):
        scan(replace(problem, fixed_points=fixed_points), Laser(silent))


def test_every_node_gives_the_sum_less_the_stated_noise_and_needs_no_sweep(good, lesson):
    problem, laser = replace(limited(PLATE, good), taught=lesson.model, fixed_points=1600), Laser(good, noise_share=0.2)
    run = scan(problem, laser)
    power = abs(np.array([point.velocity for point in run.samples])) ** 2 - laser.noise_var
    by_line = problem.power_factor * problem.surface.areas_m2[run.nodes] @ power
    np.testing.assert_allclose(run.levels_db, 10 * np.log10(np.add.reduceat(by_line, [0, 3]) / 1e-12), atol=1e-9)
    assert run.passed
    assert not run.sweeps


def test_more_points_than_are_conditioned_on_all_count(good, lesson):
    count = 1597
    problem = replace(PLATE, taught=lesson.model, fixed_points=count)
    rough = good * (1 + 0.2 * complex_normal(np.random.default_rng(0), 1600, 8))
    run = scan(problem, Laser(rough, 0.0))
    assert len(set(run.nodes)) == run.estimate.points == count
    assert (abs(run.levels_db - true_db(problem, rough)) < np.minimum(run.widths_db / 2, 0.005)).all()
    assert not run.passed


@pytest.mark.parametrize("taught", [False, True])
def test_a_hidden_region_counts_and_widens_the_interval(good, taught):
    def measured(hidden):
        problem, nodes = replace(hiding(PLATE, hidden), fixed_points=60), np.flatnonzero(~hidden)[::13]
        if taught:
            parts = [replace(full_scan(f"R{n}", waves(PLATE.surface, n)[nodes]), nodes=nodes) for n in range(3)]
            problem = replace(problem, taught=teach(problem, parts).model)
        return scan(problem, Laser(good))

    whole, half = (measured(PLATE.surface.nodes_m[:, 0] > x_m) for x_m in (1.0, 0.5))
    assert (half.widths_db > 3 * whole.widths_db).all()
    assert (abs(half.levels_db - true_db(PLATE, good)) < np.minimum(half.widths_db / 2, 1.5)).all()


def test_an_uncertain_placement_widens_the_interval_by_the_slope_of_the_level():
    rising = np.exp(PLATE.surface.nodes_m[:, :1]) * np.ones(8, dtype=complex)  # |v|² grows by 8.686 dB a metre
    run = scan(replace(PLATE, fixed_points=100, placement_sd_m=0.05), Laser(rising, 0.0))
    np.testing.assert_allclose(run.widths_db / 2, 2.447 * 8.686 * 0.05, rtol=0.05)
