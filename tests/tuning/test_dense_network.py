"""From a fitted process to a network that can be delivered."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize_scalar
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, Ridge

from rbfront.network.coordinates import PLAIN
from rbfront.tuning.dense.inducing import Process
from rbfront.tuning.dense.likelihood import Covariance
from rbfront.tuning.dense.posterior import logistic_weights, regression_weights
from rbfront.tuning.losses.log_loss import LogLoss
from rbfront.tuning.samples import Samples

RNG = np.random.default_rng(0)
X, NEW = RNG.uniform(-1.7, 1.7, (2, 2, 150))
WEIGHTS = RNG.uniform(0.5, 2, 150)
Y = np.array([np.sin(2 * X[0]) * X[1], np.cos(X[0] + X[1])]) + RNG.normal(0, 0.05, (2, 150))
SAMPLES = Samples(X, Y, WEIGHTS, "linear")
AXES, TURNED = np.diag([0.7, 0.4]), np.array([[0.6, 0.3], [-0.2, 0.5], [0.1, 0.0]])


def network_of(covariance, n_units, samples=SAMPLES):
    return Process.of(PLAIN, covariance, samples, 0.0).network(samples, n_units)


@pytest.mark.parametrize("metric", [AXES, TURNED, TURNED[:1]], ids=["axes", "turned", "one row"])
@pytest.mark.parametrize(("n_units", "tolerance"), [(150, 1e-3), (60, 1e-2)])
def test_the_network_predicts_as_the_exact_process(metric, n_units, tolerance):
    def kernel(A, B):
        return np.exp(-cdist((metric @ A).T, (metric @ B).T, "sqeuclidean")) + 1 + 0.3 * A.T @ B

    exact = kernel(NEW, X) @ np.linalg.solve(kernel(X, X) + np.diag(0.01 / WEIGHTS), Y.T)
    network = network_of(Covariance(metric, 0.0, 0.3, 0.01), n_units)
    assert network.centers.shape == (n_units, min(metric.shape))
    assert_allclose(network.outputs(NEW), exact.T, atol=tolerance)


@pytest.mark.parametrize("copies", [1, 3])
def test_no_centre_is_a_training_row(copies):
    samples = SAMPLES.take(np.arange(150) // copies)
    network = network_of(Covariance(AXES, 0.0, 0.3, 0.01), 150, samples)
    assert network.n_units == 150 and cdist(network.centers, samples.inputs.T).min() > 1e-4


def test_very_wide_units_on_exact_rows_keep_their_weights_small_and_their_accuracy():
    samples = Samples(X, X[:1] ** 3 * X[1], np.ones(150), "linear")
    network = network_of(Covariance(0.05 * np.eye(2), 0.0, 0.0, 0.0), 150, samples)
    assert np.linalg.norm(network.weights) <= 1e6
    assert np.std(network.outputs(NEW) - NEW[0] ** 3 * NEW[1]) < 0.05 * samples.targets.std()


def test_regression_weights_are_those_of_a_ridge():
    basis = np.random.default_rng(1).normal(size=(20, 150))
    ridge = Ridge(1.0, fit_intercept=False).fit(basis.T, Y.T, WEIGHTS)
    assert_allclose(regression_weights(basis, Y, 1 / WEIGHTS), ridge.coef_.T, atol=1e-10)


def test_logistic_weights_are_scikit_learns_with_a_variance_like_the_true_one():
    rng = np.random.default_rng(2)
    basis, truth = rng.normal(size=(30, 150)), rng.normal(0, 0.5, (3, 30))
    codes = (truth @ basis + rng.gumbel(size=(3, 150))).argmax(axis=0)
    solved = logistic_weights(basis, Samples(X, np.eye(3)[codes].T, WEIGHTS, loss=LogLoss()))

    def gap(log_variance):
        oracle = LogisticRegression(C=np.exp(log_variance), fit_intercept=False, tol=1e-8)
        chances = oracle.fit(basis.T, codes, WEIGHTS).predict_proba(basis.T)
        return abs(chances - softmax(basis.T @ solved, axis=1)).max()

    nearest = minimize_scalar(gap, bounds=(-5, 5), options={"xatol": 1e-3})
    assert nearest.fun < 5e-3
    assert 0.1 < np.exp(nearest.x) < 2.5  # The truth is 0.25, and the rule errs on the bold side.
