"""Sobol indices of a field, whose points are sums of known terms."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from rbfront import RBFRegressor
from rbfront.report import plot_effects, render_report

T = np.linspace(0, 1, 50)
RANGES = {0: (0, 1), 1: (0, 1)}
X = np.random.default_rng(0).random((60, 2))
# Two quantities, a thousandfold apart. On the unit square, x has the variance 1/12, and x^2 4/45.
FACTORS = np.array([[*(1 - T), *(300 * T)], [*(2 * T**2), *np.full(50, 1000)]])
VARIANCES = FACTORS**2 * np.array([[1 / 12], [4 / 45]])
NAMES = [f"{quantity}{k}" for quantity in "uv" for k in range(50)]
EXACT = pd.DataFrame(X ** [1, 2] @ FACTORS, columns=NAMES)


def fit(noise):
    jitter = np.random.default_rng(1).normal(0, noise, X.shape) @ FACTORS
    model = RBFRegressor(basis="always", cv=3, max_units=3, random_state=0, target_bounds=None)
    return model.fit(X, EXACT + jitter)


@pytest.fixture(scope="module")
def model():
    return fit(0.003)


def test_points_count_by_their_variance_and_quantities_alike(model):
    shares = [own.sum(axis=1) / own.sum() for own in np.hsplit(VARIANCES, 2)]
    # The quantities are standardised by 60 rows, so they count only nearly alike.
    assert_allclose(model.sensitivity(RANGES)["total_order"], np.mean(shares, axis=0), atol=0.03)


@pytest.mark.parametrize("k", [0, 25, 99])
def test_one_point_has_its_own_indices(model, k):
    found = model.sensitivity(RANGES, target=NAMES[k])
    assert_allclose(found["first_order"], VARIANCES[:, k] / VARIANCES[:, k].sum(), atol=0.01)


def test_the_uncertainty_grows_with_the_model_s_error(model):
    rough = fit(0.15)
    for target in (None, "u25"):
        sure, unsure = (m.sensitivity(RANGES, target=target) for m in (model, rough))
        assert (3 * sure["total_order_std"] < unsure["total_order_std"]).all()
        assert (
            abs(unsure["total_order"] - sure["total_order"]) < 4 * unsure["total_order_std"]
        ).all()
        assert (unsure["total_order_std"] < 0.2).all()


def test_effects_are_drawn_in_its_units_for_the_point_that_varies_most(model):
    (ax, *_) = plot_effects(model, RANGES, figure=Figure())
    assert ax.get_ylabel() == "u49"
    x, effect = ax.lines[0].get_data()
    assert_allclose(effect, 2 * x**2, atol=0.03)
    assert "What moves all 100 targets" in render_report(model, X, EXACT)
