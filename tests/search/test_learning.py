"""What the default search learns beside its units, seen through the estimators."""

import numpy as np
import pandas as pd
import pytest
from estimators.quick import NOISE, classifier, hill, hill_samples, regressor, rmse
from numpy.testing import assert_allclose

from rbfront import RBFClassifier, RBFRegressor
from rbfront.network import Feature
from rbfront.network.warps import Exp, Log
from rbfront.search import MOEA
from rbfront.search.moea.first_population import units_in

DEFAULT = {"effort": 0.1, "cv": 3, "random_state": 0}


def uniform(n, d, seed=0):
    """Rows to learn from, and new ones."""
    X = np.random.default_rng(seed).uniform(-1, 1, (n + 1000, d))
    return X[:n], X[n:]


def power_law(X):
    return 3 * X[:, 0] ** 1.5 * X[:, 2] ** 0.5 / X[:, 1]


def test_a_power_law_is_recovered_through_logarithms():
    X, new = (10**rows for rows in uniform(40, 3))
    model = RBFRegressor(**DEFAULT).fit(X, power_law(X))
    coordinates = model.network_.core.coordinates
    assert [type(warp) for warp in coordinates.bends + coordinates.unwarps] == [Log] * 3 + [Exp]
    assert_allclose(model.predict(new), power_law(new), rtol=1e-3)
    assert_allclose(model.select(0).predict(new), power_law(new), rtol=1e-2)  # With no unit


def test_a_ridge_function_is_recovered_through_a_map_of_one_row():
    (X, new), direction = uniform(80, 5), np.array([1.0, -0.8, 0.6, 1.2, -0.5])
    model = RBFRegressor(**DEFAULT).fit(X, np.sin(2 * X @ direction))
    assert model.network_.core.coordinates.matrix.shape == (1, 5)
    inside = new[abs(new @ direction) < 2]
    assert rmse(model.predict(inside), np.sin(2 * inside @ direction)) < 0.01  # Of 0.7


def test_a_regressor_reads_two_inputs_among_forty():
    X, new = uniform(200, 40)
    y = hill(X[:, [7, 30]]) + np.random.default_rng(1).normal(0, NOISE, 200)
    model = RBFRegressor(**DEFAULT).fit(X, y)
    assert model.network_.core.coordinates.read == (7, 30)
    assert rmse(model.predict(new), hill(new[:, [7, 30]])) < NOISE


@pytest.mark.parametrize("n_rows", [400, 1600])
def test_a_classifier_finds_a_disc_in_two_inputs_among_thirty(n_rows):
    X, new = uniform(n_rows, 30)
    inside, new_inside = ((rows[:, [4, 21]] ** 2).sum(axis=1) < 0.6 for rows in (X, new))
    assert classifier(cv=2).fit(X, inside).score(new, new_inside) > 0.93  # Chance is 0.53.


@pytest.mark.parametrize("n_rows", [1000, 3000])
def test_a_rare_compact_class_is_found(n_rows):
    rng, place = np.random.default_rng(0), np.array([0.5, -0.3, 0.2])
    (X, new), rare = uniform(n_rows, 3), np.arange(n_rows) % 100 == 0
    X[rare] = place + rng.normal(0, 0.03, (rare.sum(), 3))
    model = RBFClassifier(**DEFAULT).fit(X, rare)
    assert model.predict(place + rng.normal(0, 0.03, (200, 3))).mean() > 0.7
    assert model.predict(new).mean() < 0.01


@pytest.mark.parametrize("scales", [None, {"y": "log"}], ids=["learned", "declared"])
def test_a_skewed_target_keeps_its_mean(scales):
    X, new = uniform(600, 2)
    y = np.exp(2 * X[:, 0] + np.random.default_rng(1).normal(0, 0.8, 600))
    model = regressor(cv=3, scales=scales).fit(X, pd.Series(y, name="y"))
    assert model.predict(X).mean() == pytest.approx(y.mean(), rel=0.03)
    # The median is 0.73 of the mean.
    assert model.predict(new).mean() == pytest.approx(np.exp(2 * new[:, 0] + 0.32).mean(), rel=0.12)


def test_a_target_declared_logarithmic_is_right_in_each_of_its_decades():
    X, new = uniform(150, 2)
    y = np.exp(6 * hill(X) + np.random.default_rng(1).normal(0, 0.02, 150))
    model = RBFRegressor(**DEFAULT, scales={"y": "log"}).fit(X, pd.Series(y, name="y"))
    assert rmse(np.log(model.predict(new)), 6 * hill(new)) < 0.1  # They span 13.


def test_a_declared_period_carries_a_wave_to_other_turns():
    def wave(hours):
        return np.exp(np.sin(2 * np.pi * hours[:, 0] / 24))

    X, new = (240 * rows for rows in uniform(30, 1))
    model = RBFRegressor(**DEFAULT, periods={0: 24}).fit(X, wave(X))
    assert rmse(model.predict(new + 1000), wave(new + 1000)) < 0.01


@pytest.mark.parametrize("n_targets", [1, 3])
@pytest.mark.parametrize("noise", [0, 0.3])
def test_without_noise_the_network_passes_through_the_rows(noise, n_targets):
    X, new = uniform(60, 2)
    Y = np.column_stack([hill(X), np.exp(3 * X[:, 0]), abs(X[:, 1])])[:, :n_targets]
    Y = Y + np.random.default_rng(1).normal(0, noise, Y.shape)
    model = RBFRegressor(**DEFAULT, noise=0).fit(X, Y)
    assert (abs(model.predict(X) - Y).max(axis=0) < 1e-6 * Y.std(axis=0)).all()
    assert rmse(model.predict(new)[:, 0], hill(new)) < 0.1 + 1.5 * noise


@pytest.mark.parametrize("shape", ["sphere", "axis"])
def test_an_explicit_shape_stays_plain(shape):
    X = 10 ** uniform(40, 3)[0]
    for member in RBFRegressor(**DEFAULT, shape=shape).fit(X, power_law(X)).front_:
        core = member.network.core
        assert core.coordinates.is_plain and not core.roughness
        assert core.radii.shape == (core.n_units, 1 if shape == "sphere" else 3)


def test_a_default_front_gives_the_moea_a_head_start():
    X, y = hill_samples()
    front = RBFRegressor(**DEFAULT).fit(X, y).front_

    def error(first):
        search = MOEA(4, 1, local_steps=0, final_steps=0, first_population=first)
        return rmse(regressor(search=search, max_units=2, trend="linear").fit(X, y).predict(X), y)

    assert error(list(front)) < 0.7 * error(())


def test_a_unit_in_learned_coordinates_keeps_its_place_in_a_first_population():
    X, y = hill_samples()
    network = regressor().fit(np.c_[np.exp(3 * X[:, 0]), X[:, 1]], y).select(1).network_
    assert network.core.coordinates.warps(0)
    centers, radii = units_in([Feature(0), Feature(1)], network)
    assert_allclose(centers, [[1, 0]], atol=0.25)  # The first input runs from 0.05 to 20.
    assert_allclose(radii, np.sqrt(1.5 * 0.5), rtol=0.3)


def test_a_target_that_is_an_exact_line_does_not_spoil_another():
    X, new = uniform(60, 2)
    alone, beside = (
        rmse(RBFRegressor(**DEFAULT).fit(X, Y).predict(new)[:, 0], hill(new))
        for Y in (np.c_[hill(X)], np.c_[hill(X), X[:, 0] + X[:, 1]])
    )
    assert beside < max(4 * alone, 0.01)  # A plane's error is 0.5.


def test_a_learned_logarithm_does_not_blow_up_in_an_empty_corner():
    # Runs that crowd a narrow peak, and leave the right edge almost empty
    across = """22 29 93 63 58 34 85 17 42 76 40 46 54 89 100 72 79 25 66 11
    44 52 54 53 54 67 54 46 32 80 48 17 57 44 39 32 65 46 42 62"""
    up = """58 91 97 46 75 68 16 84 52 36 30 61 69 47 14 78 38 26 93 22
    43 49 53 40 48 53 26 52 40 60 37 42 56 84 18 58 67 70 56 34"""
    X = np.array([across.split(), up.split()], float).T / 10
    new = np.random.default_rng(0).uniform(1.1, 10, (2000, 2))

    def peak(X):
        return np.exp(-((X - 5) ** 2).sum(axis=1))

    model = RBFRegressor(**DEFAULT).fit(X, peak(X))
    assert abs(model.predict(new) - peak(new)).max() < 0.3
