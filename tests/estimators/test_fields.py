"""Curves and fields: many targets through a basis."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA
from sklearn.metrics import r2_score

import rbfront
from rbfront import RBFClassifier, RBFRegressor
from rbfront.data.quantities import quantities
from rbfront.errors import OutlierWarning
from rbfront.report import plot_field, plot_fit, plot_front, render_report
from rbfront.training.outliers.fields import stray_cells
from rbfront.training.recoding.modes import Modes

TIMES = np.linspace(0, 3, 300)
QUICK = {"random_state": 0, "max_units": 2, "cv": 2}


def decays(n_rows, seed, times=TIMES):
    X = np.random.default_rng(seed).uniform(0.5, 2, (n_rows, 2))
    return X, 50 * X[:, :1] * np.exp(-X[:, 1:] * times)


def rmse(a, b):
    return np.sqrt(np.mean((a - b) ** 2))


X, Y = decays(40, 0)
X_NEW, Y_NEW = decays(200, 1)


@pytest.fixture(scope="module")
def fitted():
    return RBFRegressor(random_state=0, cv=3).fit(X, Y)


def test_new_curves_are_predicted_by_a_few_modes(fitted):
    assert rmse(fitted.predict(X_NEW), Y_NEW) < 0.005 * Y.std(axis=0).mean()
    assert len(fitted.network_.basis.modes) < 12
    pooled = r2_score(Y_NEW + 1, fitted.predict(X_NEW), multioutput="variance_weighted")
    assert fitted.score(X_NEW, Y_NEW + 1) == pytest.approx(pooled)


def test_the_front_has_one_error_in_the_targets_units(fitted):
    table = fitted.front_.to_frame()
    assert len(table.columns) < 10
    assert (table["n_params"] > fitted.network_.basis.modes.size).all()
    small = fitted.select(1)
    assert 0.5 < small.model_.member.validation_error / rmse(small.predict(X_NEW), Y_NEW) < 2.5
    assert fitted.select(max_error=1.0).model_.member.validation_error <= 1.0


def test_the_gradient_matches_finite_differences(fitted):
    small = fitted.select(3)  # A dense network's weights are too large to difference.
    steps = [small.predict(X[:5] + h) - small.predict(X[:5] - h) for h in 1e-5 * np.eye(2)]
    assert_allclose(small.gradient(X[:5]), np.stack(steps, axis=2) / 2e-5, atol=1e-3)


def test_a_saved_or_pickled_field_gives_the_same_intervals(fitted, tmp_path):
    fitted.save(tmp_path / "field.json")
    for copy in (rbfront.load(tmp_path / "field.json"), pickle.loads(pickle.dumps(fitted))):
        assert_array_equal(copy.predict_interval(X_NEW), fitted.predict_interval(X_NEW))


def test_one_target_alone_has_the_interval_that_it_has_in_the_field(fitted):
    whole, one = fitted.predict_interval(X_NEW), fitted.model_.narrowed(7).interval(X_NEW, 0.9)
    assert_allclose(np.array(one)[:, :, 0], np.array(whole)[:, :, 7], rtol=1e-9)


def test_noise_gets_no_modes_and_is_told_from_the_function():
    rng = np.random.default_rng(0)
    model = RBFRegressor(random_state=0, max_units=8, cv=3, target_bounds=None)
    model.fit(X, Y + rng.normal(size=Y.shape))
    readings, (lower, upper) = Y_NEW + rng.normal(size=Y_NEW.shape), model.predict_interval(X_NEW)
    assert len(model.network_.basis.modes) < 10
    assert 0.85 < np.mean((lower <= readings) & (readings <= upper)) < 0.97
    std = model.predict(X_NEW, return_std=True, include_noise=False)[1]
    assert np.median(std) < 0.7


def test_a_fold_learns_its_own_basis():
    """39 modes hold these rows exactly, and next to nothing of a new one."""
    noise = np.random.default_rng(0).normal(size=(40, 300))
    for modes in (3, 39):
        model = RBFRegressor(basis=modes, **QUICK | {"max_units": 0}).fit(X, noise)
        assert 0.98 < model.model_.member.validation_error < 1.25
        assert not model.model_.beats_guessing


def test_quantities_of_different_sizes_are_fitted_alike():
    def frame(X):
        big, small = 1e5 * X[:, :1] * TIMES[:20], 1e-3 * X[:, 1:] * (1 + TIMES[:20])
        return pd.DataFrame(
            np.hstack([big, small]), columns=[f"{q}_{k}" for q in "pu" for k in range(20)]
        )

    model = RBFRegressor(**QUICK).fit(X, frame(X))
    assert len(model.network_.basis.modes) == 2
    assert_allclose(model.predict(X_NEW), frame(X_NEW), rtol=1e-3, atol=1e-9)


def test_runs_that_stop_early_still_count():
    X, Y = decays(30, 2, TIMES[::5])
    Y[np.arange(60) > np.random.default_rng(0).integers(5, 80, (30, 1))] = np.nan
    model = RBFRegressor(random_state=0, max_units=5, cv=2, effort=0.1).fit(X, Y)
    assert rmse(model.predict(X_NEW), Y_NEW[:, ::5]) < 0.02 * Y_NEW.std(axis=0).mean()


def test_a_constant_field_is_its_mean():
    model = RBFRegressor(**QUICK).fit(X, np.tile(Y[0], (40, 1)))
    assert_allclose(model.predict_interval(X_NEW[:1]), [Y[:1]] * 2)


def test_exact_rows_are_passed_through():
    model = RBFRegressor(noise=0, cv=None, random_state=0).fit(X[:12], Y[:12])
    assert_allclose(model.predict(X[:12]), Y[:12], atol=1e-3)


def test_many_unrelated_targets_keep_their_own_errors():
    mixed = X @ np.random.default_rng(0).normal(size=(2, 33))
    model = RBFRegressor(max_units=0, cv=None, outliers="keep").fit(X, mixed)
    assert model.network_.basis is None
    assert "train_error[y32]" in model.front_.to_frame()


@pytest.mark.parametrize(
    ("estimator", "targets", "message"),
    [
        (RBFRegressor(), np.ones((40, 100_001), np.float32), "the limit is 100,000"),
        (RBFRegressor(basis=None), Y, "300 targets without a basis, and the limit is 256"),
        (RBFRegressor(basis=0), Y, "basis must be"),
        (RBFRegressor(basis=2), Y[:, 0], "several targets"),
        (RBFClassifier(basis=2), Y[:, 0] > 60, "several targets"),
        (RBFRegressor(basis=1, noise=0), Y, "1 modes do not"),
        (RBFRegressor(scales={"y3": "log"}), Y, "scales names the target 'y3'"),
        (RBFRegressor(), np.where(TIMES > 2.995, -999, Y), "'y299' is known in fewer"),
    ],
)
def test_what_cannot_be_a_field_is_refused_by_name(estimator, targets, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(X[:4], targets[:4]) if targets.size > 1e6 else estimator.fit(X, targets)


def test_the_report_and_plots_treat_a_field_as_one_thing(fitted):
    page = re.sub(r'src="[^"]*"', "", render_report(fitted, X_NEW, Y_NEW))
    assert "y0 to y299" in page
    assert "y150" not in page
    axes = Figure().subplots(3)
    worst = ((fitted.predict(X_NEW) - Y_NEW) ** 2).sum(axis=1).argmax()
    assert_allclose(plot_field(fitted, X_NEW, Y_NEW, ax=axes[0]).lines[2].get_ydata(), Y_NEW[worst])
    assert plot_fit(fitted, X, Y, inputs=0, target="y9", ax=axes[1]).get_ylabel() == "y9"
    assert plot_front(fitted, ax=axes[2]).get_ylabel() == "RMSE of y0 to y299"


def test_names_that_differ_only_in_numbers_are_one_quantity():
    names = ["p_0.5", "u(1,2)", "p_-1e-3", "u(10,2)", "lift"]
    assert [list(own) for own in quantities(names)] == [[0, 2], [1, 3], [4]]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(4, 12), st.integers(3, 20), st.integers(1, 3), st.integers(0, 99))
def test_modes_reconstruct_as_principal_components_do(n_rows, n_targets, count, seed):
    cells = np.random.default_rng(seed).normal(size=(n_rows, n_targets))
    modes, pca = Modes.of(cells, count), PCA(count).fit(cells)
    coefficients, expected = modes.coefficients(cells), pca.inverse_transform(pca.transform(cells))
    basis = modes.basis(np.zeros(n_targets), np.ones(n_targets))
    assert_allclose(basis.expand(coefficients), expected, atol=1e-8)
    assert np.mean(coefficients**2) == pytest.approx(expected.var(axis=0).mean())


def test_stray_cells_and_codes_become_gaps(tmp_path):
    spoiled = Y.copy()
    spoiled[[3, 3, 17], [1, 150, 40]] *= [10, 1000, 0.1]
    spoiled[8, 20:30] = spoiled[30] = -999
    with pytest.warns(OutlierWarning, match="310 values.*code -999; 3 values.*counts as a gap"):
        model = RBFRegressor(random_state=0, cv=2).fit(X, spoiled)
    assert rmse(model.predict(X_NEW), Y_NEW) < 0.005 * Y.std(axis=0).mean()
    listed = model.outliers_.query("reason == 'stray'")[["row", "column", "value"]]
    cells = [(3, 1), (3, 150), (17, 40)]
    assert listed.to_numpy().tolist() == [[i, f"y{k}", spoiled[i, k]] for i, k in cells]
    model.save(tmp_path / "model.json")
    assert rbfront.load(tmp_path / "model.json").model_.set_aside == model.model_.set_aside


@pytest.mark.parametrize("n_places", [36, 100, 400])
def test_sharp_features_are_no_strays(n_places):
    a, b = np.random.default_rng(0).random((2, 80, 1))
    t = np.linspace(0, 1, n_places)
    fronts, peaks = (t < a) * (1 + b), b * t + np.exp(-(((t - a) / 0.003) ** 2))
    resonances = 1 / np.hypot((0.2 + 0.6 * a) ** 2 - t**2, 0.002 * (1 + b) * t)
    rare_impacts = b * t + 50 * (a - 0.9).clip(0) * (t == t[9])
    for field in (fronts, peaks, resonances, rare_impacts):
        assert not stray_cells(field).any()


def test_a_stray_does_not_hide_that_a_few_targets_are_a_curve():
    spoiled = Y[:, ::5].copy()
    spoiled[3, 9] *= 100
    with pytest.warns(OutlierWarning, match="1 value of 'y9'"):
        assert RBFRegressor(**QUICK).fit(X, spoiled).network_.basis
