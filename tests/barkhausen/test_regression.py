"""On features from a known linear law."""

import numpy as np
import pytest
from scipy.optimize import minimize

from station.barkhausen.features import Reading
from station.barkhausen.judging import validation
from station.barkhausen.masters import novelty
from station.barkhausen.regression import kl_weights, regress
from station.barkhausen.sensitivity import reparameterise, sensitivity

SLOPES = np.array([1.0, -0.5, 0.3, 0.0])


def packets(rng, label, count, scatter=0.2, own=None):
    own = scatter * rng.standard_normal(4) if own is None else own
    return label * SLOPES + own + rng.standard_normal((count, 4)) + rng.standard_normal((count, 1))


def specimens(rng, count, each=100):
    labels = rng.normal(0, 2, count)
    return [Reading.of(packets(rng, label, each)) for label in labels], labels


@pytest.mark.parametrize("prior", ["evidence", "kl", "least-squares"])
def test_intervals_cover_new_specimens_with_many_packets_and_with_few(prior):
    rng = np.random.default_rng(0)
    coverage = {100: [], 12: []}
    for _ in range(12):
        model, _ = regress(*specimens(rng, 12), np.arange(12), prior)
        for count, found in coverage.items():
            readings, labels = specimens(rng, 60, count)
            found.append(validation([model.predict(each) for each in readings], labels)["coverage_95"])
    assert 0.92 <= np.mean(coverage[100]) <= 0.99
    assert 0.93 <= np.mean(coverage[12]) < 1


def test_an_uncertain_gain_moves_the_weights_to_features_that_it_does_not_change():
    rng = np.random.default_rng(6)
    labels = rng.normal(0, 2, 30)
    # The first three features are levels in decibels, and the fourth is a shape.
    readings = [Reading.of(packets(rng, 0.0, 100) + label * np.array([1, 1, 1, 0.5])) for label in labels]
    sure, unsure = (regress(readings, labels, np.arange(30), "evidence", sd_db)[0] for sd_db in (0.0, 2.0))
    assert abs(unsure.predict(readings[0], 1.0).allowance) < 0.2 * sure.predict(readings[0], 1.0).allowance
    assert validation([unsure.predict(each) for each in readings], labels)["r2"] > 0.9


def test_least_squares_is_numpys_and_the_kl_prior_moves_towards_it():
    readings, labels = specimens(np.random.default_rng(1), 20)
    design = np.column_stack([np.ones(20), [each.mean for each in readings]])
    expected = np.linalg.lstsq(design, labels)[0][1:]
    weights = {p: regress(readings, labels, np.arange(20), p)[0].weights for p in ("evidence", "kl", "least-squares")}
    misfit = {
        prior: np.linalg.norm((design[:, 1:] - design[:, 1:].mean(0)) @ (w - expected)) for prior, w in weights.items()
    }
    assert weights["least-squares"] == pytest.approx(expected)
    assert misfit["kl"] < misfit["evidence"]


def test_a_round_of_the_kl_fit_is_the_numerical_minimum_of_the_divergence(monkeypatch):
    gram, moment, precision = np.array([[4.0, 3.0], [3.0, 5.0]]), np.array([1.0, -2.0]), np.array([2.0, 0.5])
    posterior = gram + np.diag(precision)
    mean = np.linalg.solve(posterior, moment)

    def divergence(prior):
        return (
            np.diag(posterior) @ np.exp(prior[2:])
            + (prior[:2] - mean) @ posterior @ (prior[:2] - mean)
            - prior[2:].sum()
        )

    best = minimize(divergence, np.zeros(4), tol=1e-10).x
    fitted = np.diag(np.exp(-best[2:]))
    monkeypatch.setattr("station.barkhausen.regression._KL_ROUNDS", 2)
    assert kl_weights(gram, moment, precision) == pytest.approx(
        np.linalg.solve(gram + fitted, moment + fitted @ best[:2]), abs=1e-5
    )


def test_readings_of_one_specimen_never_validate_each_other():
    """Each specimen has a label that its features do not explain, and features that tell which specimen it is."""
    rng = np.random.default_rng(2)
    owns, labels = 3 * rng.standard_normal((5, 4)), np.repeat(rng.standard_normal(5), 8)
    readings = [Reading.of(packets(rng, 0.0, 100, own=own)) for own in owns.repeat(8, axis=0)]
    leaky, honest = (regress(readings, labels, by, "evidence") for by in (np.arange(40), np.arange(40) // 8))
    assert validation(leaky[1], labels)["r2"] > 0.8
    assert validation(honest[1], labels)["r2"] < 0.2
    assert honest[0].widening > 2


def test_rebuilt_packets_have_the_stated_spread():
    rng = np.random.default_rng(3)
    reading = Reading.of(packets(rng, 1.0, 20_000))
    assert np.cov(reparameterise(reading, 2, False, rng).T) == pytest.approx(4 * reading.covariance, abs=0.3)
    ordered = reparameterise(reading, 1, True, rng)
    assert np.corrcoef(ordered.T) == pytest.approx(np.ones((4, 4)))
    assert ordered.std(axis=0) == pytest.approx(np.sqrt(np.diag(reading.covariance)), rel=0.03)


def test_the_sensitivity_analysis_equals_least_squares_on_the_packets_and_ranks_as_the_paper_does():
    rng = np.random.default_rng(4)
    labels = rng.normal(0, 2, 15)
    raw = [np.column_stack([np.ones(150), packets(rng, label, 150)]) for label in labels]
    errors = []
    for i, label in enumerate(labels):
        weights = np.linalg.lstsq(np.concatenate(raw[:i] + raw[i + 1 :]), np.delete(labels, i).repeat(150))[0]
        errors.append(raw[i] @ weights - label)
    measured, one, two, three, ordered = sensitivity([Reading.of(each[:, 1:]) for each in raw], labels, np.arange(15))
    assert measured.rmse == pytest.approx(np.sqrt(np.mean(np.square(errors))))
    assert one.rmse == pytest.approx(measured.rmse, rel=0.05)
    assert ordered.rmse < one.rmse < two.rmse < three.rmse


def test_a_part_off_the_references_line_is_novel_though_each_feature_is_in_range():
    rng = np.random.default_rng(5)
    references, _ = specimens(rng, 20)
    assert np.mean([novelty(references, each) > 1 for each in specimens(rng, 200)[0]]) <= 0.02
    assert novelty(references, Reading.of(packets(rng, 0.0, 100, own=np.array([1.5, 1.5, 0, 0])))) > 1
