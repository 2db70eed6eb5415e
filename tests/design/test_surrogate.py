import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import quad
from scipy.optimize import approx_fprime
from scipy.stats import norm, qmc

from rbfront.design.promise import Promise, log_improvement
from rbfront.design.surrogate import fit_outcome

X = qmc.LatinHypercube(3, seed=0).random(30)
POINTS = np.random.default_rng(0).random((6, 3))


@pytest.fixture(scope="module")
def fitted():
    y = np.sin(5 * X[:, 0]) + (X[:, 1] - X[:, 2]) ** 2
    return fit_outcome(X, y, np.median(y), turn=True)


def test_it_passes_through_exact_runs(fitted):
    mean, deviation = fitted[0].predict(X)
    assert_allclose(mean, fitted[0].targets, atol=0.01)
    assert deviation.max() < 0.01 and np.sum(mean < fitted[1]) == 15


def test_believing_is_gaussian_conditioning(fitted):
    model = fitted[0]
    joint = model.covariances(POINTS, POINTS)
    told = joint[:2, :2] + model.noise * np.eye(2)
    expected = joint[2:, 2:] - joint[2:, :2] @ np.linalg.solve(told, joint[:2, 2:])
    mean, deviation = model.believing(POINTS[:2]).predict(POINTS[2:])
    assert_allclose(deviation**2, expected.diagonal(), rtol=1e-3)
    assert_allclose(mean, model.predict(POINTS[2:])[0], atol=1e-6)


def test_the_promise_has_the_slope_of_its_differences(fitted):
    promise = Promise(fitted, [fit_outcome(X, np.cos(6 * X[:, 2] * X[:, 1]), 0.0)])
    for point in POINTS:
        value, slope = promise.with_slope(point)
        ahead, behind = (
            approx_fprime(point, lambda x: promise.at(x[None])[0], step) for step in (1e-3, -1e-3)
        )
        assert_allclose(value, promise.at(point[None])[0], rtol=1e-3)
        assert_allclose(slope, (ahead + behind) / 2, atol=0.02 * abs(slope).max())


@pytest.mark.parametrize("z", [-20.0, -3.0, 0.0, 2.0, 30.0])
def test_the_expected_improvement_is_its_integral(z):
    integral = quad(lambda gain: gain * norm.pdf(z - gain), 0, max(z, 0) + 10, epsabs=0)[0]
    assert_allclose(log_improvement(z), (np.log(integral), norm.cdf(z) / integral), rtol=1e-6)
