"""The dense network's likelihood, its derivatives and its bends."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, DotProduct

from rbfront.tuning.clock import Clock
from rbfront.tuning.dense import groups
from rbfront.tuning.dense.bending import Bender
from rbfront.tuning.dense.blocks import blocks_of
from rbfront.tuning.dense.derivatives import derivatives
from rbfront.tuning.dense.descent import descend
from rbfront.tuning.dense.likelihood import Evaluation, Likelihood
from rbfront.tuning.losses.log_loss import LogLoss
from rbfront.tuning.losses.squared_error import SquaredError
from rbfront.tuning.samples import Samples

RNG = np.random.default_rng(0)
X, WEIGHTS = RNG.uniform(-1.7, 1.7, (3, 66)), RNG.uniform(0.5, 2, 66)
Y = np.array([np.sin(X[0] + X[1]), np.exp(X[2] / 2) * X[0]]) + RNG.normal(0, 0.1, (2, 66))
SAMPLES = Samples(X, Y, WEIGHTS, "linear", warpable=np.ones(3, bool))
ROWS, FREE = RNG.permutation(66).reshape(3, 22), np.ones(2, bool)
VALUES = {
    "scale": np.array([[-0.7]]),
    "relevance": np.array([[0.3, -0.2, -0.6]]),
    "trend": np.array([[-1.0]]),
    "noise": np.array([[-3.0]]),
    "roughness": np.array([[0.4]]),
    "map": RNG.normal(0, 0.5, (2, 3)),
    "bends": np.array([[1.2, -0.7, 3.0]]),
    "splines": RNG.normal(0, 0.1, (3, 4)),
    "target_bends": np.array([[0.8, -1.5]]),
}


def only(*names):
    return {name: VALUES[name] for name in ("scale", "noise", *names)}


def process_of(rows, variance=1.0):
    """Scikit-learn's process at the Gaussian values, on the first target."""
    lengths = np.exp(0.7 - VALUES["relevance"][0]) / np.sqrt(2)
    kernel = RBF(lengths) + ConstantKernel(1.0) + np.exp(-1) * DotProduct(0.0, "fixed")
    noise = variance * np.exp(-3) / WEIGHTS[rows]
    process = GaussianProcessRegressor(variance * kernel, alpha=noise, optimizer=None)
    return process.fit(X.T[rows], Y[0, rows])


def gaussian_evaluation():
    likelihood = Likelihood(replace(SAMPLES, targets=Y[:1]), ROWS, FREE[:1])
    return Evaluation(likelihood, only("relevance", "trend"))


def test_the_likelihood_is_scikit_learns_at_its_best_variance():
    def cost(variance):
        logs = sum(process_of(rows, variance).log_marginal_likelihood() for rows in ROWS)
        return -2 * logs - ROWS.size * (1 + np.log(2 * np.pi))

    ours = gaussian_evaluation()
    (variance,) = ours.variances
    assert ours.value == pytest.approx(cost(variance), rel=1e-9)
    assert ours.value < min(cost(0.95 * variance), cost(1.05 * variance))


def test_left_out_residuals_and_slopes_are_those_of_the_process():
    ours, rows = gaussian_evaluation(), ROWS[0]
    derivatives(ours)
    left_out = [Y[0, i] - process_of(rows[rows != i]).predict(X.T[[i]])[0] for i in rows]
    assert_allclose(ours.left_out()[0, :22], left_out, atol=1e-9)
    predict, points = process_of(rows).predict, X.T[rows]
    slopes = [(predict(points + h) - predict(points - h)) / 2e-5 for h in 1e-5 * np.eye(3)]
    assert_allclose(ours.slopes()[:, :22], slopes, atol=1e-7)


@pytest.mark.parametrize("trend", ["none", "constant"])
def test_a_rough_mapped_likelihood_of_two_targets_matches_plain_numpy(trend):
    metric = np.exp(-0.7) * np.vstack([np.diag(np.exp(VALUES["relevance"][0])), VALUES["map"]])
    squares, log_determinant, rho = 0, 0, np.exp(0.4)
    for rows in ROWS:
        z = (metric @ X[:, rows]).T
        s = ((z[:, None] - z) ** 2).sum(axis=2)
        K = np.exp(2 * (1 - np.sqrt(1 + rho * s)) / rho) + (trend == "constant")
        K += np.diag(np.exp(-3) / WEIGHTS[rows])
        squares += np.diag(Y[:, rows] @ np.linalg.solve(K, Y[:, rows].T))
        log_determinant += np.linalg.slogdet(K)[1]
    likelihood = Likelihood(replace(SAMPLES, trend=trend), ROWS, FREE)
    ours = Evaluation(likelihood, only("relevance", "map", "roughness")).value
    variances = (0.9 * squares + 0.1 * squares.mean()) / 66  # A tenth is pooled.
    assert ours == pytest.approx(66 * np.log(variances).sum() + 2 * log_determinant, rel=1e-9)


@pytest.mark.parametrize(
    ("values", "samples"),
    [
        pytest.param(only("relevance"), SAMPLES, id="radii"),
        pytest.param(only("map", "trend", "roughness"), SAMPLES, id="a map alone"),
        pytest.param(only("relevance", "trend", "splines"), SAMPLES, id="splines"),
        pytest.param(only(*VALUES.keys() - {"splines"}), SAMPLES, id="bends"),
        pytest.param(only("relevance", "trend"), replace(SAMPLES, loss=LogLoss()), id="classes"),
    ],
)
def test_the_gradient_matches_finite_differences(values, samples):
    likelihood, values = Likelihood(samples, ROWS, FREE, degree=4), dict(sorted(values.items()))
    gradient, _ = derivatives(Evaluation(likelihood, values))
    slopes = []
    for name, part in values.items():
        for h in 1e-5 * np.eye(part.size).reshape(-1, *part.shape):
            up, down = (Evaluation(likelihood, values | {name: part + d}).value for d in (h, -h))
            slopes.append((up - down) / 2e-5)
    assert_allclose(gradient, slopes, rtol=1e-6, atol=1e-5)


@pytest.mark.parametrize("loss", [SquaredError(), LogLoss()], ids=["values", "classes"])
def test_the_curvature_is_never_negative(loss):
    likelihood = Likelihood(replace(SAMPLES, loss=loss), ROWS, FREE)
    _, curvature = derivatives(Evaluation(likelihood, only("relevance", "trend")))
    assert_allclose(curvature, curvature.T, atol=1e-9)
    assert np.linalg.eigvalsh(curvature).min() > -1e-8


def test_descent_finds_the_radii_and_the_noise_of_a_drawn_process():
    rng, radii = np.random.default_rng(1), np.array([0.8, 2.5])
    inputs = rng.uniform(-2, 2, (2, 200))
    K = np.exp(-(((inputs.T[:, None] - inputs.T) / radii) ** 2).sum(axis=2)) + 0.01 * np.eye(200)
    samples = Samples(inputs, rng.normal(size=(4, 200)) @ np.linalg.cholesky(K).T, np.ones(200))
    start = groups.for_values(2, exact=False)
    del start["trend"], start["roughness"]
    found = descend(Likelihood(samples, np.arange(200)[None], np.ones(4, bool)), start, Clock())
    covariance = found.evaluation.covariance
    assert_allclose(1 / covariance.metric.diagonal(), radii, rtol=0.2)
    assert 0.005 < covariance.noise < 0.02 and 0.008 < found.left_out_loss < 0.018


@pytest.mark.parametrize("bend", [-12, -2, 0, 0.5, 3, 12])
def test_a_bend_is_a_standardised_logarithm_that_its_transforms_repeat(bend):
    bender = Bender(X, X, np.ones(3, bool))
    bent = bender.apply(np.full((3, 1), float(bend)))
    for x, g, log, exp in zip(
        X, bent.values, bender.warps(bent), bender.unwarps(bent), strict=True
    ):
        p = (x - x.min()) / np.ptp(x)
        plain = np.sign(bend) * np.log1p(p * np.expm1(bend)) if bend else p
        assert_allclose(g, (plain - plain.mean()) / plain.std(), atol=1e-8 if bend else 1e-3)
        assert_allclose(log.value(x), g, atol=1e-8)
        assert_allclose(exp.value(g), x, atol=1e-8)


def test_the_logarithmic_bend_takes_logarithms_only_of_what_has_them():
    rows = np.array([np.exp(3 * X[0]), -np.exp(X[1]), X[2]])
    bender = Bender(rows, rows, np.ones(3, bool))
    bends = bender.logarithmic(np.zeros(3))
    assert np.isnan(bends[2, 0])
    expected = (X[:2] - X[:2].mean(axis=1, keepdims=True)) / X[:2].std(axis=1, keepdims=True)
    assert_allclose(bender.apply(np.nan_to_num(bends)).values[:2], expected * [[1], [-1]])


def test_two_levels_a_constant_and_a_fixed_input_are_not_bent():
    rows = np.array([np.sign(X[0]), np.ones(66), X[2]])
    bender = Bender(rows, rows, np.array([True, True, False]))
    bent = bender.apply(np.full((3, 1), 2.0))
    assert_array_equal(bent.values, rows)
    assert all(warp.is_identity for warp in bender.warps(bent))


def test_blocks_are_equal_disjoint_and_local():
    points = np.random.default_rng(0).uniform(size=(2, 803))
    blocks = blocks_of(points, 101)
    assert blocks.shape == (8, 100) and len(np.unique(blocks)) == 800
    assert np.ptp(points[:, blocks], axis=2).prod(axis=0).max() < 0.2  # An eighth is 0.125.
