import copy
import dataclasses
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import RBFInterpolator
from scipy.spatial.distance import cdist
from scipy.special import softmax

from rbfront.network import Feature, Network, Predictor
from rbfront.network.predictor import CHUNK
from rbfront.network.units import BLOCK, activations

# A plain column, a heavy-tailed one with a mark for its gaps, a category, and one left unread.
FEATURES = (
    Feature(0, "linear", 1.0, 2.0, 0.7, 0.1),
    Feature(1, "asinh", -1.0, 0.5, 0.4, -0.2, fill=0.3),
    Feature(1, "missing", fill=1.0),
    Feature(2, "equals", 1.0, gain=1.5, shift=-0.5),
)


def random_network(rng, m=4, d=4, t=2, spheres=False, terms=None):
    radii = rng.uniform(1, 3, (m, 1 if spheres else d))
    trend = rng.normal(size=(1 + d if terms is None else terms, t))
    return Network(rng.normal(size=(m, d)), radii, rng.normal(size=(m, t)), trend)


def formula(network, Z):
    outputs = np.column_stack([np.ones(len(Z)), Z])[:, : len(network.trend)] @ network.trend
    for center, radius, weight in zip(network.centers, network.radii, network.weights, strict=True):
        outputs += np.exp(-cdist(Z / radius, [center / radius], "sqeuclidean")) @ weight[None]
    return outputs


def plain(network):
    features = tuple(map(Feature, range(network.n_inputs)))
    outputs = network.n_outputs
    return Predictor(len(features), features, network, np.zeros(outputs), np.ones(outputs))


def mixed(rng, classifying=False):
    return Predictor(4, FEATURES, random_network(rng), [5.0, -1.0], [2.0, 0.5], classifying)


def mixed_rows(rng, n=30):
    X = 3 * rng.normal(size=(n, 4))
    X[:, 2] = rng.integers(3, size=n)
    X[::5, 1] = np.nan
    return X


def test_a_network_reproduces_scipys_gaussian_interpolant():
    rng = np.random.default_rng(7)
    centers, y, queries = rng.uniform(size=(8, 2)), rng.normal(size=8), rng.uniform(size=(40, 2))
    oracle = RBFInterpolator(centers, y, kernel="gaussian", epsilon=1 / 0.3, degree=-1)
    radii = np.full((8, 1), 0.3)
    weights = np.linalg.solve(activations(centers.T, centers, radii), y)
    network = Network(centers, radii, weights[:, None], np.zeros((0, 1)))
    # The system is well conditioned, so only rounding separates the two.
    assert_allclose(plain(network).predict(queries), oracle(queries), rtol=0, atol=1e-10)


@given(
    n=st.sampled_from([1, 8, 9, BLOCK - 1, BLOCK, BLOCK + 1, 2 * BLOCK + 3]),
    m=st.integers(0, 5),
    d=st.integers(1, 5),
    t=st.integers(1, 3),
    spheres=st.booleans(),
    terms=st.sampled_from([0, 1, None]),
)
def test_both_kernels_agree_with_the_formula(n, m, d, t, spheres, terms):
    rng = np.random.default_rng(n)
    network, Z = random_network(rng, m, d, t, spheres, terms), rng.normal(size=(n, d))
    assert_allclose(network.outputs(Z.T).T, formula(network, Z), rtol=0, atol=1e-13)
    assert_allclose(
        plain(network).predict(Z).reshape(n, t), formula(network, Z), rtol=0, atol=1e-13
    )


def test_the_polynomial_exp_is_within_two_ulp_of_numpys():
    x = np.concatenate([np.linspace(0, 8.94, 200_001), np.geomspace(1e-170, 1, 1000)])
    ours, theirs = activations(x[None], np.zeros((1, 1)), np.ones((1, 1)))[0], np.exp(-x * x)
    assert (np.abs(ours - theirs) <= 2 * np.spacing(theirs)).all()


def test_far_rows_give_zero_and_nan_stays_nan():
    x = np.array([[0.0, 9.0, 27.0, 1e8, 1e200, -np.inf, np.nan]])
    values = activations(x, np.zeros((1, 1)), np.ones((1, 1)))
    assert_array_equal(values, [[1, 0, 0, 0, 0, 0, np.nan]])


def test_units_far_from_the_origin_lose_no_digits():
    offsets = np.arange(-8, 9) / 4
    values = activations(2.0**40 + offsets[None], np.array([[2.0**40]]), np.ones((1, 1)))
    assert_allclose(values[0], np.exp(-(offsets**2)), rtol=1e-15)


@pytest.mark.parametrize("classifying", [False, True])
def test_a_predictor_encodes_and_scales_as_documented(classifying):
    rng = np.random.default_rng(0)
    predictor, X = mixed(rng, classifying), mixed_rows(rng)
    gaps = np.isnan(X[:, 1])
    tamed = np.where(gaps, 0.3, 0.4 * np.arcsinh((X[:, 1] + 1) / 0.5) - 0.2)
    Z = np.column_stack([0.7 * (X[:, 0] - 1) / 2 + 0.1, tamed, gaps, 1.5 * (X[:, 2] == 1) - 0.5])
    expected = [5, -1] + [2, 0.5] * formula(predictor.core, Z)
    expected = softmax(expected, axis=1) if classifying else expected
    assert_allclose(predictor.predict(X), expected, rtol=0, atol=1e-13)


@pytest.mark.parametrize("classifying", [False, True])
def test_the_gradient_matches_finite_differences(classifying):
    rng = np.random.default_rng(1)
    predictor, X = mixed(rng, classifying), mixed_rows(rng)
    slopes = [predictor.predict(X + h) - predictor.predict(X - h) for h in 1e-5 * np.eye(4)]
    expected = np.stack(slopes, axis=-1) / 2e-5
    expected[:, :, 2] = expected[::5, :, 1] = np.nan  # A category and a gap have no slope.
    assert_allclose(predictor.gradient(X), expected, rtol=0, atol=1e-8)


def test_threads_and_layouts_do_not_change_a_prediction():
    rng = np.random.default_rng(2)
    predictor, X = mixed(rng), mixed_rows(rng, 2 * CHUNK + 5).astype(np.float32)
    expected = predictor.predict(X.astype(np.float64))
    assert_array_equal(predictor.predict(X, n_threads=3), expected)
    assert_array_equal(predictor.predict(np.asfortranarray(X, np.float64)), expected)
    assert_array_equal(predictor.predict(X[-1]), expected[-1:])


def test_a_network_keeps_its_own_copies():
    centers = np.zeros((1, 2))
    network = Network(centers, [[1.0]], [[1.0]], [[0.0]])
    centers += 1
    assert_array_equal(network.centers, 0)
    with pytest.raises(dataclasses.FrozenInstanceError):
        network.centers = centers


@pytest.mark.parametrize(
    "copied", [lambda value: value, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))]
)
def test_every_copy_is_equal_and_read_only(copied):
    rng = np.random.default_rng(3)
    original, X = mixed(rng, classifying=True), mixed_rows(rng)
    expected, twin = original.predict(X), copied(original)
    assert_array_equal(twin.predict(X), expected)
    core = twin.core
    for array in (core.centers, core.radii, core.weights, core.trend, twin.offset, twin.scale):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


@pytest.mark.parametrize(
    ("name", "shape"), [("centers", (3, 4)), ("radii", (4, 2)), ("weights", 4), ("trend", (2, 2))]
)
def test_parts_that_disagree_form_no_network(name, shape):
    with pytest.raises(ValueError, match="do not form a network"):
        dataclasses.replace(random_network(np.random.default_rng(0)), **{name: np.ones(shape)})


def test_rows_of_another_width_never_reach_the_kernel():
    with pytest.raises(ValueError, match="rows of 4 numbers"):
        mixed(np.random.default_rng(0)).predict(np.zeros((2, 3)))
