"""The splines and the map that all units share, as `Fit` tunes them."""

from dataclasses import replace

import numpy as np
import pytest
from network.learned import formula, learned_core
from numpy.testing import assert_allclose
from scipy.special import log_softmax

from rbfront.tuning.fit import Fit
from rbfront.tuning.losses.log_loss import LogLoss
from rbfront.tuning.objective import Penalty, differentiate, evaluate
from rbfront.tuning.samples import Samples

RNG = np.random.default_rng(0)
X, WEIGHTS, RIDGE = RNG.normal(size=(600, 3)), RNG.uniform(0.5, 1.5, 600), 0.1
STAGES = [("splines",), ("matrix",), ("splines", "matrix", "rough")]


def samples_of(Y, **fields):
    return Samples(X.T, Y.T, WEIGHTS, "linear", warpable=np.ones(3, bool), **fields)


def fit_of(samples, core, *priors):
    parts = core.centers, core.radii, core.coefficients
    return Fit(samples, *parts, *priors, roughness=core.roughness, coordinates=core.coordinates)


def moved(core, point):
    """`core` with the centres, log radii, splines and map that a point lists."""
    splines, matrix = core.coordinates.splines, core.coordinates.matrix
    ends = np.cumsum([2 * core.centers.size, splines.size, matrix.size])
    units, of_splines, of_matrix, _ = np.split(point, ends)
    centers, log_radii = np.hsplit(units.reshape(core.n_units, -1), 2)
    stages = {
        "splines": of_splines.reshape(splines.shape),
        "matrix": of_matrix.reshape(matrix.shape),
    }
    coordinates = replace(core.coordinates, **stages)
    return replace(core, centers=centers, radii=np.exp(log_radii), coordinates=coordinates)


@pytest.mark.parametrize("stages", STAGES, ids=" ".join)
@pytest.mark.parametrize("log_loss", [False, True], ids=["squared error", "log loss"])
def test_the_value_and_gradient_match_plain_numpy(log_loss, stages):
    rng = np.random.default_rng(1)
    core, Y = learned_core(rng, 3, 2, stages, n_units=2), np.sin(X[:, :2] * X[:, 2:])
    Y = np.eye(2)[Y.argmax(axis=1)] if log_loss else Y
    shared = core.coordinates.splines.size + core.coordinates.matrix.size
    stiffness, anchor = rng.uniform(0.5, 2, (2, shared))
    penalty = Penalty(np.zeros(core.n_dimensions), stiffness=stiffness, anchor=anchor)
    fit = fit_of(samples_of(Y, **{"loss": LogLoss()} if log_loss else {}), core, RIDGE, penalty)
    end, terms = 2 * core.centers.size + shared, np.eye(6)

    def objective(point):
        B = formula(replace(moved(core, point), weights=terms[:2], trend=terms[2:]), X)
        if log_loss:
            W = point[end:].reshape(2, -1).T
            losses = -2 * log_softmax(B @ W, axis=1)[Y > 0]
        else:
            W = np.linalg.solve(B.T * WEIGHTS @ B + RIDGE * terms, B.T * WEIGHTS @ Y)
            losses = ((Y - B @ W) ** 2).sum(axis=1)
        offsets = point[end - shared : end] - anchor
        return WEIGHTS @ losses + RIDGE * (W**2).sum() + stiffness @ offsets**2

    half = np.empty_like(fit.point)
    assert evaluate(fit.point, fit._work, penalty, half) == pytest.approx(objective(fit.point))
    differentiate(fit.point, fit._work, half)
    steps = 1e-5 * np.eye(len(half))
    slopes = [(objective(fit.point + h) - objective(fit.point - h)) / 2e-5 for h in steps]
    assert_allclose(2 * half, slopes, rtol=1e-6, atol=1e-5)


@pytest.mark.parametrize("stages", STAGES, ids=" ".join)
@pytest.mark.parametrize("n_outputs", [1, 3])
@pytest.mark.parametrize(
    ("method", "steps", "share"), [("levenberg-marquardt", 60, 1e-5), ("l-bfgs", 300, 0.1)]
)
def test_descent_recovers_the_network_that_made_the_rows(method, steps, share, n_outputs, stages):
    rng = np.random.default_rng(2)
    truth, new = learned_core(rng, 3, n_outputs, stages, n_units=2), rng.normal(size=(200, 3))
    samples = samples_of(formula(truth, X))
    point = fit_of(samples, truth).point
    fit = fit_of(samples, moved(truth, point + rng.normal(0, 0.05, len(point))))

    def error():
        return np.std(formula(fit.network(), new) - formula(truth, new))

    before = error()
    fit.tune(method, steps, tolerance=1e-12)
    assert error() < share * before
