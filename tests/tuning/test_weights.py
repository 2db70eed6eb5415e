import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from rbfront.network.compiled.products import gram_of
from rbfront.tuning.samples import Samples
from rbfront.tuning.weights import CUTOFF, basic, solve_factor, solve_network, squared_errors


def random_samples(rng, n_rows, n_inputs=3, n_outputs=2, trend="none"):
    inputs, targets = rng.uniform(size=(n_inputs, n_rows)), rng.normal(size=(n_outputs, n_rows))
    return Samples(inputs, targets, rng.uniform(0.5, 1.5, n_rows), trend)


def pseudo_inverse_fit(samples, centers, radii):
    X, roots = samples.inputs.T, np.sqrt(samples.weights)[:, None]
    units = np.exp(-cdist(X, centers, "sqeuclidean") / radii.T**2)
    trend = np.column_stack([np.ones(len(X)), X])[:, : samples.n_trend_terms]
    basis, targets = np.hstack([units, trend]) * roots, samples.targets.T * roots
    weights = np.linalg.pinv(basis, rcond=CUTOFF) @ targets
    return weights, ((basis @ weights - targets) ** 2).sum()


@given(
    n_rows=st.sampled_from([1, 2, 7, 255, 256, 257, 700]),
    n_units=st.integers(0, 13),
    n_outputs=st.integers(1, 6),
    trend=st.sampled_from(["none", "constant", "linear"]),
    seed=st.integers(0, 1000),
)
def test_weights_are_those_of_the_pseudo_inverse(n_rows, n_units, n_outputs, trend, seed):
    rng = np.random.default_rng(seed)
    samples = random_samples(rng, n_rows, 3, n_outputs, trend)
    centers, radii = rng.uniform(size=(n_units, 3)), rng.uniform(0.3, 1, (n_units, 1))
    weights, error = pseudo_inverse_fit(samples, centers, radii)

    network, ours = solve_network(samples, centers, radii)

    assert_allclose(np.vstack([network.weights, network.trend]), weights, rtol=1e-7, atol=1e-9)
    assert ours == pytest.approx(error, abs=1e-9)


def test_twin_units_share_their_weight_and_a_dead_unit_gets_none():
    samples = random_samples(np.random.default_rng(0), 50, n_inputs=1, n_outputs=1)
    alone, error = solve_network(samples, np.array([[0.3]]), np.ones((1, 1)))

    network, same_error = solve_network(samples, np.array([[0.3], [99], [0.3]]), np.ones((3, 1)))

    assert_allclose(network.weights, alone.weights * [[0.5], [0], [0.5]], atol=1e-14)
    assert same_error == pytest.approx(error)


def test_wide_units_keep_the_digits_that_normal_equations_would_lose():
    x = np.linspace(0, 1, 300)[None]
    centers, radii = np.linspace(0, 1, 9)[:, None], np.ones((9, 1))
    basis = np.exp(-((x - centers) ** 2))
    weights = np.random.default_rng(0).normal(size=(9, 1))
    assert np.linalg.cond(basis) > 1e9

    network, _ = solve_network(Samples(x, weights.T @ basis, np.ones(300)), centers, radii)

    assert_allclose(network.weights, weights, atol=1e-4)  # The condition number times 1e-15


def test_ill_conditioning_is_found_where_no_pivot_is_small():
    n = 60  # This triangle has a unit diagonal, and a singular value of about 2**-n.
    factor = np.zeros((n + 1, n + 1))
    factor[:n, :n] = np.eye(n) - np.triu(np.ones((n, n)), 1)
    factor[:n, n] = 1

    weights, _ = solve_factor(factor, n)

    assert_allclose(
        weights, np.linalg.pinv(factor[:n, :n], rcond=CUTOFF) @ factor[:n, n:], atol=1e-12
    )


def test_the_basic_solution_puts_a_shared_weight_on_the_longer_term():
    factor = np.array([[1.0, 2, 1], [0, 0, 3], [0, 0, 4]])

    weights, squares = solve_factor(factor, 2, basic)

    assert_allclose(weights, [[0], [0.5]])
    assert_allclose(squares, [25])


def test_networks_are_scored_together_as_they_are_alone():
    rng = np.random.default_rng(1)
    samples, sizes = random_samples(rng, 300, trend="constant"), np.array([4, 0, 9, 3, 1])
    centers, radii = rng.uniform(size=(17, 3)), np.full((17, 1), 0.6)
    centers[14] = centers[13]  # The fourth network is singular.
    parts = (np.split(values, sizes.cumsum()[:-1]) for values in (centers, radii))
    expected = [pseudo_inverse_fit(samples, *units)[1] for units in zip(*parts, strict=True)]

    assert_allclose(squared_errors(samples, centers, radii, sizes), expected, rtol=1e-10)


@given(st.integers(1, 110), st.sampled_from([1, 7, 60, 250, 1024, 2100]))
def test_the_gram_matrix_is_numpys_by_either_route(size, n):
    rows, gram = np.random.default_rng(size).normal(size=(size, n)), np.full((size, size), np.nan)
    gram_of(rows, gram)
    assert_allclose(np.tril(gram), np.tril(rows @ rows.T), rtol=0, atol=1e-10)
