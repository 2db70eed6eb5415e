import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from network.learned import STAGES, formula, learned_core
from network.test_network import FEATURES, mixed_rows
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

from rbfront.network import Feature, Network, Predictor
from rbfront.network.coordinates import Coordinates
from rbfront.network.features import encode
from rbfront.network.units import BLOCK
from rbfront.network.warps import Exp, Log, Spline

any_stages = st.sets(st.sampled_from(STAGES))
WARPS = [
    Log(-2, 0.5, 1.3, 0.2),
    Log(1, -2, -0.7, 0),
    Exp(-1, 0.5, 0.8, 0.1, 2),
    Exp(1, -2, -1, 0, 1),
]
WARPS += [Spline((0.2, -0.05, 0.02, 0.01))]


def predictor_of(stages, classifying=False, n_units=4):
    core = learned_core(np.random.default_rng(0), len(FEATURES), 3, stages, n_units)
    return Predictor(4, FEATURES, core, [5.0, -1.0, 0.0], [2.0, 0.5, 1.0], classifying)


@given(any_stages, st.sampled_from([1, 9, BLOCK + 1]), st.sampled_from([0, 1, 70]), st.booleans())
def test_any_mix_of_stages_follows_the_formula(stages, n_rows, n_units, classifying):
    predictor = predictor_of(stages, classifying, n_units)
    X = mixed_rows(np.random.default_rng(1), n_rows)
    Z = encode(FEATURES, X)
    expected = formula(predictor.core, Z.T)
    assert_allclose(predictor.core.outputs(Z).T, expected, rtol=0, atol=1e-12)
    expected = predictor.offset + predictor.scale * expected
    expected = softmax(expected, axis=1) if classifying else expected
    found = predictor.predict(X)
    assert_allclose(found, expected, rtol=0, atol=1e-12)
    assert_array_equal(pickle.loads(pickle.dumps(predictor)).predict(X[0]), found[:1])


@given(any_stages, st.booleans())
def test_the_gradient_matches_finite_differences(stages, classifying):
    predictor, X = predictor_of(stages, classifying), mixed_rows(np.random.default_rng(2))
    slopes = [predictor.predict(X + h) - predictor.predict(X - h) for h in 1e-6 * np.eye(4)]
    expected = np.stack(slopes, axis=-1) / 2e-6
    expected[:, :, 2] = expected[::5, :, 1] = np.nan  # A category and a gap have no slope.
    assert_allclose(predictor.gradient(X), expected, rtol=0, atol=1e-6)


@given(any_stages)
def test_huge_inputs_give_finite_numbers(stages):
    core = learned_core(np.random.default_rng(3), 3, 1, {"bends", *stages})
    predictor = Predictor(3, tuple(Feature(k, scale=1e-9) for k in range(3)), core, [0.0], [1.0])
    X = np.random.default_rng(4).choice([0, 1e20, -1e160, 1e160, 1e308, -1e308], (100, 3))
    assert np.isfinite(predictor.predict(X)).all() and np.isfinite(predictor.gradient(X)).all()


def test_a_rough_unit_is_zero_at_any_great_distance():
    core = Network([[0.0]], [[1.0]], [[1.0]], [[0.0]], roughness=3.0)
    assert_array_equal(core.outputs(np.array([[0, 1e3, 1e200, -1e308]])), [[1, 0, 0, 0]])


def test_the_compiled_logarithm_is_within_a_few_ulp_of_numpys():
    stages = Coordinates(bends=(Log(0.0, 1.0, 1.0, 0.0),))
    core = Network(*np.zeros((3, 0, 1)), [[0.0], [1.0]], coordinates=stages)
    x = np.concatenate([np.linspace(0.25, 4, 50_001), np.geomspace(1, 1e99, 5000)])
    ours = Predictor(1, (Feature(0),), core, [0.0], [1.0]).predict(x[:, None])
    assert (abs(ours - np.log(x)) <= 4 * np.spacing(abs(np.log(x)))).all()


@pytest.mark.parametrize("warp", WARPS)
def test_a_warps_slope_and_inverse_belong_to_its_value(warp):
    u = np.linspace(-4, 4, 801)  # It holds each point where a warp's two pieces meet.
    differences = (warp.value(u + 1e-7) - warp.value(u - 1e-7)) / 2e-7
    assert_allclose(warp.slope(u), differences, rtol=1e-5)
    interpolated = isinstance(warp, Spline)
    assert_allclose(warp.inverse(warp.value(u)), u, rtol=0, atol=1e-4 if interpolated else 1e-10)


@pytest.mark.parametrize("warp", WARPS)
def test_a_warp_is_finite_and_never_turns_back(warp):
    values = warp.value(np.sinh(np.linspace(-230, 230, 20_001)))
    assert np.isfinite(values).all() and (np.diff(values) >= -1e-12).all()


@pytest.mark.parametrize("read", [(0, 1, 4), (0, 1, 1), (-1, 0, 1)])
def test_a_network_reads_only_features_that_exist(read):
    predictor = predictor_of({"read"})
    with pytest.raises(ValueError, match="do not match"):
        replace(predictor, core=replace(predictor.core, coordinates=Coordinates(read)))
