"""The Kalman filter, against conditioning one large normal distribution."""

import numpy as np
from numpy.testing import assert_allclose
from scipy.linalg import block_diag
from scipy.stats import t as student

from rbfront.forecast.smoother import Smoother

DRIFTS, PRIORS = (0.3, 0.02, 0.05, 0.05), (0.0, 0.4, 2.0, 2.0)
SMOOTHER = Smoother(False, 0.0, 1.0, 0.9, (0.7,), 0.5, DRIFTS, PRIORS, freedom=9)


def joint_covariance(n):
    c, s = np.cos(0.7), np.sin(0.7)
    move, read = block_diag([[1, 0.9], [0, 0.9]], [[c, s], [-s, c]]), np.array([1, 0, 1, 0])
    effects = [read @ np.linalg.matrix_power(move, k) for k in range(n + 1)]
    loadings = np.block(
        [[effects[t - k] if k <= t else np.zeros(4) for k in range(n + 1)] for t in range(1, n + 1)]
    )
    variances = np.concatenate([[1e7, *PRIORS[1:]], np.tile(DRIFTS, n)])
    return (loadings * variances) @ loadings.T + 0.5 * np.eye(n)


def test_forecasts_are_the_conditional_distribution():
    values = np.random.default_rng(0).normal(size=20)
    values[[6, 19]] = np.nan
    known, joint = np.flatnonzero(~np.isnan(values)), joint_covariance(25)
    weights = np.linalg.solve(joint[np.ix_(known, known)], joint[known, 20:])
    mean = values[known] @ weights
    deviation = np.sqrt(np.diag(joint[20:, 20:] - joint[20:, known] @ weights))

    middle, upper = SMOOTHER.following(values).forecast(5, (0.5, 0.9))

    assert_allclose(middle, mean, atol=1e-5)
    assert_allclose(upper, mean + student.ppf(0.9, 9) * deviation, atol=1e-5)
    assert_allclose(SMOOTHER.predict(np.append(values, [5, 5, 5]), 3)[-1], mean[2], atol=1e-5)
