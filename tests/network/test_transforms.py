import numpy as np
import pytest
from numpy.testing import assert_allclose

from rbfront.network import Feature
from rbfront.network.features import TRANSFORMS, encode
from rbfront.network.units import REACH, activations, profile_expression

X = np.linspace(-20, 30, 40)


@pytest.mark.parametrize("kind", [k for k, t in TRANSFORMS.items() if t.reads == "value"])
def test_slope_and_inverse_belong_to_the_value(kind):
    feature = Feature(0, kind, 1.5, 4.0, 0.7, -0.2)
    below, at, above = (encode([feature], X[:, None] + h)[0] for h in (-1e-5, 0, 1e-5))
    assert_allclose(feature.slope(X), (above - below) / 2e-5, rtol=1e-6)
    assert_allclose(feature.inverse(at), X, rtol=0, atol=1e-11)


def test_the_exported_profile_is_the_compiled_one():
    x = np.linspace(0, 2 * np.sqrt(REACH), 500)
    compiled = activations(x[None], np.zeros((1, 1)), np.ones((1, 1)))[0]
    assert_allclose(profile_expression(x * x), compiled, rtol=0, atol=1e-14)
    assert profile_expression(REACH) < 1e-30


@pytest.mark.parametrize("kind", ["log", "sine", "cosine"])
def test_a_value_whose_scaling_overflows_stays_finite(kind):
    assert np.isfinite(encode([Feature(0, kind, scale=1e-9)], np.array([[1e308], [-1e308]]))).all()
