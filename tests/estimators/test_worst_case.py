import re

import numpy as np
import pandas as pd
import pytest
from estimators.quick import PLANE, blobs, classifier, hill_samples, regressor
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog
from scipy.stats import gmean
from sklearn.base import clone

import rbfront
from rbfront import RBFForecaster, RBFRegressor
from rbfront.report import render_report


def law(X):
    return np.sqrt(X[:, 0]) * np.tanh(3 * X[:, 1] / X[:, 0]) + np.sin(2 * X[:, 1])


X = np.random.default_rng(0).uniform([0.5, 0], [4, 2], (200, 2))
y = law(X)
GRID = np.stack(np.meshgrid(*np.linspace(X.min(0), X.max(0), 80).T), axis=-1).reshape(-1, 2)
QUICK = {"effort": 0.1, "cv": 2, "random_state": 0}


def worst(model, rows=GRID):
    return abs(model.predict(rows) - law(rows)).max()


@pytest.fixture(scope="module")
def usual():
    return RBFRegressor(**QUICK).fit(X, y)


@pytest.fixture(scope="module")
def lean():
    return RBFRegressor(**QUICK | {"effort": 0.3}, loss="worst", max_params=40).fit(X, y)


@pytest.fixture(scope="module")
def pair():
    targets = pd.DataFrame({"small": y / 1000, "large": 1000 * np.cos(X[:, 0] + X[:, 1])})
    return regressor(cv=2, loss="worst").fit(X, targets), targets


@pytest.mark.parametrize("n_rows", [150, 6000])
def test_the_worst_case_plane_is_that_of_a_linear_programme(n_rows):
    rows = np.random.default_rng(1).uniform(size=(n_rows, 2))
    values = rows[:, 0] ** 4 + rows[:, 0] * rows[:, 1]
    terms = np.column_stack([rows, np.ones(n_rows)])
    sides = np.column_stack([np.vstack([terms, -terms]), -np.ones(2 * n_rows)])
    least = linprog([0, 0, 0, 1], sides, np.append(values, -values), bounds=(None, None)).fun
    found = {
        loss: abs(regressor(**PLANE, loss=loss).fit(rows, values).predict(rows) - values).max()
        for loss in ("auto", "worst")
    }
    assert found["worst"] < 1.1 * least < 1.3 * least < found["auto"]


def test_a_logarithmic_target_is_levelled_in_its_own_units():
    values, given = np.exp(2 * y), {"scales": {"y": "log"}, "max_units": 1}
    misses = regressor(**given, loss="worst").fit(X, values).predict(X) - values
    assert_allclose(misses.max(), -misses.min(), rtol=0.25)
    assert (
        abs(misses).max() < 0.8 * abs(regressor(**given).fit(X, values).predict(X) - values).max()
    )


def test_a_fit_spends_a_budget_better_than_a_later_selection(usual, lean):
    assert all(member.n_params <= 40 for member in lean.front_)

    def least(model, seed):
        model = clone(model).set_params(random_state=seed).fit(X, y) if seed else model
        return min(worst(member.network, X) for member in model.front_ if member.n_params <= 40)

    # One seed's ratio is typically 0.3, but 1 where the folds veto the change.
    assert gmean([least(lean, seed) / least(usual, seed) for seed in range(4)]) < 0.8


def test_the_stated_worst_case_is_near_the_true_one_or_above_it(usual, lean):
    for model in usual, lean:
        inside = GRID[~model.is_extrapolating(GRID)]
        for member in model.front_:
            stated, chosen = member.errors["largest_error"], model.select(member.n_units)
            assert worst(chosen, X) <= stated * (1 + 1e-6)
            assert worst(chosen, inside) < 3 * stated
    trend = usual.select(0)
    assert trend.model_.member.errors["largest_error"] < 2 * worst(trend)


def test_selecting_by_worst_case_and_by_numbers(usual, lean):
    front = usual.front_.to_frame().set_index("n_units")
    for bound, most in front[["largest_error", "n_params"]].itertuples(index=False):
        within = front[front["largest_error"] <= bound]
        assert usual.select(largest_error=bound).n_units_ == within["n_params"].idxmin()
        within = front[front["n_params"] <= most]
        assert usual.select(max_params=most).n_units_ == within["validation_error"].idxmin()
    front = lean.front_.to_frame().set_index("n_units")
    assert lean.select(max_params=40).n_units_ == front["largest_error"].idxmin()


def test_each_target_has_its_own_worst_case(pair):
    model, targets = pair
    stated = model.front_.to_frame().set_index("n_units").filter(like="largest_error[")
    misses = abs(model.predict(X) - targets).max().to_numpy()
    assert (misses <= stated.loc[model.n_units_] * (1 + 1e-6)).all()
    assert (stated.loc[model.n_units_] < 20 * misses).all()
    bounds = pd.Series(stated.loc[2].to_numpy(), index=targets.columns)[::-1]
    assert (stated.loc[model.select(largest_error=bounds).n_units_] <= stated.loc[2]).all()
    with pytest.raises(ValueError, match="No network validates"):
        model.select(largest_error=[1e6, 1e-3])


def test_the_settings_and_figures_survive_a_file(lean, tmp_path):
    lean.save(tmp_path / "model.json")
    loaded = rbfront.load(tmp_path / "model.json")
    assert (loaded.loss, loaded.max_params) == ("worst", 40)
    pd.testing.assert_frame_equal(loaded.front_.to_frame(), lean.front_.to_frame())


def test_the_result_does_not_depend_on_the_workers():
    given = {"cv": 2, "loss": "worst", "max_params": 25, "effort": 0.02}
    one, two = (regressor(**given, n_jobs=n).fit(X[:80], y[:80]) for n in (1, 2))
    assert_array_equal(one.predict(X), two.predict(X))


def test_the_report_gives_the_worst_case_in_its_headline(lean):
    page = render_report(lean, X, y)
    shown = float(re.findall("<dt>Worst error.*?<dd>(.*?)</dd>", page)[0])
    assert_allclose(shown, lean.model_.member.errors["largest_error"], rtol=0.01)
    assert f"<td>{worst(lean, X):.3g}</td>" in page


def test_a_budget_binds_every_kind_of_model():
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(kind=np.where(X[:, 0] > 2, "p", "q"))
    frame.loc[::7, "b"] = np.nan
    series = np.sin(np.arange(120) / 3) ** 3
    models = [
        regressor(max_params=30).fit(frame, y, sample_weight=1 + X[:, 0]),
        regressor(max_params=30, max_units=9, shape="sphere").fit(X, y),
        regressor(max_params=30, max_units=9, search="newrb", effort=1).fit(X, y),
        classifier(max_params=30).fit(*blobs()),
        RBFForecaster(regressor(max_params=30, loss="worst", cv=2), lags=3).fit(series),
    ]
    for model in models:
        assert 20 < model.front_.to_frame()["n_params"].max() <= 30
    assert models[1].network_.core.coordinates.is_plain
    assert models[-1].select(largest_error=0.5).regressor_.model_.member.validation_error < 0.5


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"max_error": 1e-12}, "an RMSE.*use largest_error"),
        ({"largest_error": 1e-12}, "a worst case.*use max_error.*loss='worst'"),
        ({"largest_error": [1, 2]}, "one number for each target"),
        ({"max_params": 2}, r"max_params=2 excludes.*smallest has \d+ numbers"),
        ({"max_params": 2.5}, "whole number"),
        ({"max_params": 50, "largest_error": 1}, "exactly one"),
    ],
)
def test_a_selection_that_cannot_be_met_names_a_remedy(usual, request_, message):
    with pytest.raises(ValueError, match=message):
        usual.select(**request_)


def test_what_cannot_be_honoured_is_refused_by_name():
    for model, rows, message in (
        (regressor(loss="largest"), hill_samples(), "'auto' or 'worst'"),
        (regressor(loss="worst", search="newrb"), hill_samples(), "loss='worst' needs the default"),
        (regressor(max_params=0), hill_samples(), "max_params must be"),
        (regressor(max_params=3), hill_samples(), "max_params=3: the smallest stores 5 numbers"),
        (classifier(loss="worst"), blobs(), "loss='worst' is for regression"),
    ):
        with pytest.raises(ValueError, match=message):
            model.fit(*rows)
    with pytest.raises(ValueError, match="largest_error is for regression"):
        classifier(cv=2, max_units=0).fit(*blobs()).select(largest_error=0.1)
