"""The stated error is that at a new point, however the rows lie."""

import numpy as np
import pandas as pd
import pytest
from estimators.quick import regressor, rmse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import TimeSeriesSplit

from rbfront import RBFRegressor
from rbfront.data.columns import Column
from rbfront.data.dataset import Dataset
from rbfront.training.arrangement import Arrangement
from rbfront.training.folds import make_folds, row_keys

LATER = np.random.default_rng(99).random((2000, 2))


def surface(X):
    return np.sin(4 * X[:, 0]) * np.cos(3 * X[:, -1]) + 0.5 * X[:, 0]


def grid(*levels):
    axes = (np.linspace(0, 1, n) for n in levels)
    return np.stack(np.meshgrid(*axes), -1).reshape(-1, len(levels))


def folds_of(X, y=None, kind="number"):
    """Our folds, and those that take no notice of the arrangement, as positions in X."""
    columns = (Column("first", kind), *(Column(f"x{k}") for k in range(1, X.shape[1])))
    data = Dataset(columns, False, X, (surface(X) if y is None else y)[:, None], ("y",))
    rows = np.random.default_rng(0).permutation(len(X))
    given = "auto", data, rows, row_keys(data, rows)
    both = make_folds(*given, arrangement=Arrangement.of(*given)), make_folds(*given)
    return [[(rows[a].tolist(), rows[b].tolist()) for a, b in folds] for folds in both]


def stated(model):
    return model.model_.member.validation_error


@pytest.mark.parametrize("law", ["uniform", "normal", "lognormal"])
@pytest.mark.parametrize("shape", [(20, 1), (200, 1), (30, 2), (300, 3), (3000, 8)])
def test_scattered_rows_are_shuffled(law, shape):
    for seed in range(5):
        ours, shuffled = folds_of(getattr(np.random.default_rng(seed), law)(size=shape))
        assert ours == shuffled


def test_a_grid_with_holes_is_shuffled():
    ours, shuffled = folds_of(np.random.default_rng(0).permutation(grid(14, 4, 5))[:210])
    assert ours == shuffled


@pytest.mark.parametrize(
    ("n_settings", "jitter"), [(12, 1e-3), (40, 1e-7), (40, 3e-3), (900, 1e-5)]
)
def test_jittered_readings_stay_together(n_settings, jitter):
    rng, setting = np.random.default_rng(0), np.arange(4 * n_settings) // 4
    X = rng.random((n_settings, 3))[setting] + jitter * rng.normal(size=(len(setting), 3))
    for training, held_out in folds_of(X)[0]:
        assert not set(setting[training]) & set(setting[held_out])


def test_an_optimiser_s_last_steps_count_as_a_few_points():
    rng = np.random.default_rng(0)
    steps = 0.4 + 0.01 * 0.8 ** np.arange(90)[:, None] * rng.normal(size=(90, 3))
    held_out = np.concatenate([b for _, b in folds_of(np.vstack([rng.random((30, 3)), steps]))[0]])
    assert (held_out < 30).sum() >= 25
    assert (held_out >= 30).sum() <= 3


@pytest.mark.parametrize("levels", [(30, 4), (3, 3, 3), (6, 5)])
def test_a_complete_grid_loses_whole_inner_levels(levels):
    X = grid(*levels)
    for training, held_out in folds_of(X)[0]:
        assert any(not set(x[training]) & set(x[held_out]) for x in X.T)
        assert_array_equal(np.ptp(X[training], axis=0), 1)


def test_sweeps_at_scattered_settings_stay_whole():
    sweep = np.arange(120) // 10
    X = np.column_stack([np.arange(120) % 10, np.random.default_rng(0).random((12, 2))[sweep]])
    for training, held_out in folds_of(X)[0]:
        assert not set(sweep[training]) & set(sweep[held_out])


def test_dated_rows_go_forward_only_if_they_drift():
    price, steps = np.random.default_rng(0).normal(size=(2, 300))
    X = np.column_stack([86400.0 * np.arange(300), price])
    assert all(max(a) < min(b) for a, b in folds_of(X, price + steps.cumsum(), "time")[0])
    ours, shuffled = folds_of(X, price + steps, "time")
    assert ours == shuffled


@pytest.mark.parametrize("dated", [False, True])
def test_time_folds_predict_the_last_five_tenths(dated):
    rng = np.random.default_rng(0)
    X, y = np.column_stack([np.arange(100.0), rng.random(100)]), rng.normal(size=100)
    misses = [
        y[b] - LinearRegression().fit(X[a], y[a]).predict(X[b])
        for a, b in TimeSeriesSplit(5, test_size=10).split(X)
    ]
    frame, order = pd.DataFrame(X, columns=["t", "x"]), np.arange(100)
    if dated:
        frame["t"], order = pd.date_range("2024", periods=100), rng.permutation(100)
    model = regressor(cv="time", max_units=0, shape="axis", regularization=0)
    model.fit(frame.iloc[order], y[order])
    assert_allclose(stated(model), rmse(np.concatenate(misses), 0), rtol=1e-5)


def test_jittered_readings_give_a_smooth_network_and_its_true_error():
    rng = np.random.default_rng(0)
    settings = rng.random((40, 2))
    y = np.repeat(surface(settings) + 0.1 * rng.normal(size=40), 5) + 0.002 * rng.normal(size=200)
    X = np.repeat(settings, 5, axis=0) + 1e-4 * rng.normal(size=(200, 2))
    model = RBFRegressor(random_state=0).fit(X, y)
    error = rmse(model.predict(LATER), surface(LATER))
    assert error < 0.1  # Passing through the settings would keep all of their noise.
    assert 0.6 < stated(model) / np.hypot(error, 0.1) < 1.7


def test_the_error_between_sweeps_is_stated():
    model = RBFRegressor(random_state=0).fit(X := grid(20, 5), surface(X))
    # Shuffled folds state under a hundredth of it.
    assert 0.25 < stated(model) / rmse(model.predict(LATER), surface(LATER)) < 4


@pytest.mark.parametrize("shape", ["auto", "axis"])
def test_no_size_swings_past_the_last_date(shape):
    y = np.random.default_rng(0).normal(size=200).cumsum()
    X = pd.DataFrame({"date": pd.date_range("2024", periods=260)})
    model = RBFRegressor(shape=shape, max_units=12, random_state=0).fit(X[:200], y)
    for size in model.front_.sizes:
        assert abs(model.select(size).predict(X[200:]) - y.mean()).max() < 1.5 * np.ptp(y)


def test_a_fold_s_fewer_rows_do_not_inflate_the_error_on_exact_samples():
    def ratio(seed):
        X = np.random.default_rng(seed).random((25, 2))
        ours, as_held_out = (
            RBFRegressor(cv=cv, effort=0.1, random_state=0).fit(X, surface(X)) for cv in ("auto", 5)
        )
        error = rmse(ours.predict(LATER), surface(LATER))
        return stated(ours) / error, stated(ours) / stated(as_held_out)

    over_test, over_held_out = np.exp(np.log([ratio(seed) for seed in range(5)]).mean(axis=0))
    assert 0.4 < over_test < 2.5
    assert over_held_out < 0.8
