"""What the default search finds, and which size it then chooses."""

import numpy as np
import pytest
from estimators.quick import NOISE, blobs, hill, hill_samples, regressor, rmse
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from rbfront import RBFClassifier, RBFRegressor
from rbfront.datasets import load_problem, nrmse
from rbfront.training.choosing import choose_size
from rbfront.tuning.losses.log_loss import LogLoss
from rbfront.tuning.losses.squared_error import SquaredError


@pytest.mark.parametrize("shape", ["auto", "axis"])
def test_the_network_that_made_clean_data_is_recovered(shape):
    centers, radii = np.array([[-0.5, 0.4], [0.1, -0.6], [0.6, 0.5]]), np.array([0.3, 0.5, 0.4])

    def truth(X):
        return np.exp(-((X[:, None] - centers) ** 2).sum(axis=2) / radii**2) @ [2, -1, 1.5]

    X, X_test = np.random.default_rng(0).uniform(-1, 1, (2, 200, 2))
    model = RBFRegressor(shape=shape, max_units=3, cv=None, random_state=0).fit(X, truth(X))
    assert rmse(model.predict(X_test), truth(X_test)) < 1e-6


def test_every_size_up_to_a_small_max_units_is_filled_and_larger_ones_thin_out():
    X, y = hill_samples()
    assert list(regressor(min_units=2, max_units=13).fit(X, y).front_.sizes) == [*range(2, 14)]
    sizes = regressor(max_units=45).fit(X, y).front_.sizes
    assert sizes[-1] == 45
    assert len(sizes) < 20


def test_more_effort_breeds_a_better_front():
    problem = load_problem("f5")
    fronts = (
        regressor(max_units=8, shape="sphere", effort=effort).fit(problem.X_train, problem.y_train)
        for effort in (0.001, 0.3)
    )
    grown, bred = (model.front_.to_frame()["train_error"][3:] for model in fronts)
    assert np.exp(np.log(bred / grown).mean()) < 0.6  # Seeds give 0.2 to 0.4; no effect gives 1.


def test_noise_is_not_fitted():
    problem = load_problem("noisy_f5")
    model = RBFRegressor(random_state=0).fit(problem.X_train, problem.y_train)
    assert nrmse(problem.y_test, model.predict(problem.X_test)) < 0.141  # The paper's best size


@pytest.mark.parametrize("slope", [0, 3])
@pytest.mark.parametrize("seed", range(3))
def test_pure_noise_or_a_noisy_line_gives_next_to_the_trend_alone(slope, seed):
    X, X_test, noise = np.random.default_rng(seed).normal(size=(3, 300, 3))
    model = RBFRegressor(random_state=seed).fit(X, slope * X[:, 0] + noise[:, 0])
    assert model.n_units_ <= 2
    assert rmse(model.predict(X_test), slope * X_test[:, 0]) < 0.25


def test_an_exact_line_gives_the_trend_alone():
    X, _ = hill_samples()
    model = RBFRegressor(random_state=0).fit(X, X @ [2, -3] + 1)
    assert model.n_units_ == 0
    assert_allclose(model.predict([[5, 5]]), -4, atol=1e-7)


@pytest.mark.parametrize("n_rows", [150, 700])  # With and without leave-one-out
def test_validation_foretells_the_error_on_new_rows(n_rows):
    model = RBFRegressor(random_state=0).fit(*hill_samples(n_rows))
    X_test, y_test = hill_samples(5000, seed=1)
    chosen = model.front_.to_frame().query("chosen").iloc[0]
    error = rmse(model.predict(X_test), y_test)
    assert abs(chosen["validation_error"] - error) < 3 * chosen["validation_se"]
    assert rmse(model.predict(X_test), hill(X_test)) < NOISE / 2


def test_the_guard_against_wild_values_spares_a_peak_between_the_rows():
    x = np.delete(np.linspace(-10, 10, 41), 20)[:, None]
    model = RBFRegressor(random_state=0, effort=0.2).fit(x, np.sinc(x[:, 0] / np.pi))
    assert model.predict([[0.0]])[0] == pytest.approx(1, abs=0.01)


def test_probabilities_are_near_the_true_ones():
    rng = np.random.default_rng(0)
    X, X_test = rng.normal(size=(2, 1500, 2))

    def chance(X):
        return 1 / (1 + np.exp(2 * (X**2).sum(axis=1) - 3))

    model = RBFClassifier(random_state=0).fit(X, rng.random(1500) < chance(X))
    assert np.abs(model.predict_proba(X_test)[:, 1] - chance(X_test)).mean() < 0.03


def test_classes_far_apart_are_predicted_with_confidence():
    X, y = blobs(300)
    probabilities = RBFClassifier(random_state=0).fit(X, y).predict_proba(X)
    assert probabilities[np.arange(300), y].mean() > 0.99


@pytest.mark.parametrize(
    ("saving", "classifying", "size"),
    [(0.018, False, 6), (0.022, False, 14), (0.013, True, 6), (0.017, True, 14)],
)
def test_twice_the_units_are_chosen_only_if_they_save_their_price(saving, classifying, size):
    loss = LogLoss() if classifying else SquaredError()
    assert choose_size({0: 2.0, 6: 1.0, 14: 1 - saving, 30: 1.0}, loss) == size


@pytest.mark.parametrize("search", ["memetic", "de"])
def test_cv_none_chooses_the_least_training_error(search):
    front = regressor(search=search, max_units=8).fit(*hill_samples()).front_.to_frame()
    assert front["chosen"].argmax() == front["train_error"].argmin()


def test_a_rare_class_gets_the_probabilities_of_logistic_regression():
    rng = np.random.default_rng(0)
    X, X_test = rng.normal(size=(2, 4000, 2))
    y = rng.random(4000) < 1 / (1 + np.exp(8 - 3 * X[:, 0]))  # About 1%
    ours = RBFClassifier(max_units=0, random_state=0).fit(X, y).predict_proba(X_test)
    oracle = LogisticRegression(C=100).fit(X, y).predict_proba(X_test)
    assert np.abs(ours - oracle).max() < 0.1
