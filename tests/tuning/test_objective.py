import numpy as np
import pytest
from numpy.testing import assert_allclose
from tuning.plain import PENALTY, ridge_weights, squares, two_hills

from rbfront.tuning.fit import Fit
from rbfront.tuning.objective import differentiate, evaluate

RIDGE, UNITS = 0.1, 3


@pytest.mark.parametrize("trend", ["none", "linear"])
@pytest.mark.parametrize("n_radii", [1, 2], ids=["sphere", "axis"])
@pytest.mark.parametrize("log_loss", [False, True], ids=["squared error", "log loss"])
def test_the_value_and_gradient_match_plain_numpy(log_loss, n_radii, trend):
    samples = two_hills(700, log_loss, trend)  # More rows than any block of the kernels
    rng, size = np.random.default_rng(1), UNITS * (2 + n_radii)
    centers, radii = rng.normal(size=(UNITS, 2)), rng.uniform(0.7, 2, (UNITS, n_radii))
    weights = rng.normal(size=(UNITS + samples.n_trend_terms, 2))
    fit = Fit(samples, centers, radii, weights, RIDGE, PENALTY)

    def objective(point):
        units = point[:size].reshape(UNITS, -1)
        geometry = samples, units[:, :2], np.exp(units[:, 2:])
        weights = point[size:].reshape(2, -1).T if log_loss else ridge_weights(*geometry, RIDGE)
        return (squares(*geometry, weights, RIDGE, PENALTY) ** 2).sum()

    half = np.empty_like(fit.point)
    value = evaluate(fit.point, fit._work, PENALTY, half)
    differentiate(fit.point, fit._work, half)
    assert value == fit.value == pytest.approx(objective(fit.point), rel=1e-12)
    steps = 1e-5 * np.eye(len(half))
    slopes = [(objective(fit.point + h) - objective(fit.point - h)) / 2e-5 for h in steps]
    # Rounding a value near 1e3, over a step of 1e-5, leaves 1e-8. The penalty's slopes are 1e-2.
    assert_allclose(2 * half, slopes, rtol=1e-7, atol=1e-6)


def test_a_radius_that_would_overflow_has_no_value():
    assert Fit(two_hills(), np.zeros((1, 2)), np.array([[1e-200]])).value == np.inf


def test_twin_units_fit_as_well_as_one():
    one, twins = (Fit(two_hills(), np.zeros((m, 2)), np.ones((m, 1))) for m in (1, 2))
    assert twins.loss == pytest.approx(one.loss, rel=1e-10)
