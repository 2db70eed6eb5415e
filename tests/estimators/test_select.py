import numpy as np
import pandas as pd
import pytest
from estimators.quick import blobs, classifier, hill_samples, regressor, rmse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import log_loss

X, y = hill_samples()
TARGETS = pd.DataFrame({"small": y / 1000, "large": 1000 * (y + X[:, 1])})


@pytest.fixture(scope="module")
def model():
    return regressor(cv=2).fit(X, y)


@pytest.fixture(scope="module")
def pair():
    return regressor(cv=2).fit(X, TARGETS)


def table(model):
    return model.front_.to_frame().set_index("n_units")


def test_the_frame_has_a_true_row_for_each_size(model):
    front = table(model)
    assert list(front.index) == [0, 1, 2, 3]
    assert list(front.index[front["chosen"]]) == [model.n_units_]
    assert front["n_params"][1:].is_monotonic_increasing
    assert front["validation_se"].between(0, front["validation_error"], inclusive="neither").all()
    for size, row in front.iterrows():
        assert_allclose(row["train_error"], rmse(model.select(size).predict(X), y))
    assert len(model.history_) > 0


def test_several_targets_have_a_column_each_in_their_own_units(pair):
    row = table(pair).loc[pair.n_units_]
    errors = rmse(pair.predict(X), TARGETS.to_numpy())
    assert_allclose(row[["train_error[small]", "train_error[large]"]].astype(float), errors)
    assert_allclose(row["train_error"], np.sqrt(np.mean((errors / TARGETS.std(ddof=0)) ** 2)))


def test_score_is_r2_with_targets_matched_by_name(pair):
    unexplained = (rmse(pair.predict(X), TARGETS.to_numpy()) / TARGETS.std(ddof=0)) ** 2
    assert_allclose(pair.score(X, TARGETS[["large", "small"]]), 1 - unexplained.mean())


def test_a_classifier_reports_log_loss_and_accuracy_and_selects_by_the_former():
    labels = np.where(y > 0.5, "in", "out")
    model = classifier(cv=2, max_units=2).fit(X, labels)
    front = table(model)
    for size, row in front.iterrows():
        assert_allclose(row["train_error"], log_loss(labels, model.select(size).predict_proba(X)))
        assert_allclose(row["train_accuracy"], np.mean(model.select(size).predict(X) == labels))
    assert model.select(validation=(X, labels)).n_units_ == front["train_error"].idxmin()
    with pytest.raises(ValueError, match="holds the label 'edge'"):
        model.select(validation=(X[:2], ["in", "edge"]))


def test_select_by_size_leaves_the_original_alone(model):
    before, chosen = model.predict(X), model.n_units_
    trend = model.select(n_units=0)
    assert (trend.n_units_, trend.network_.n_units, model.n_units_) == (0, 0, chosen)
    assert table(trend)["chosen"].idxmax() == 0
    assert_array_equal(model.predict(X), before)
    assert_array_equal(trend.select(chosen).predict(X), before)
    assert (trend.predict(X, return_std=True)[1] > model.predict(X, return_std=True)[1]).all()


@pytest.mark.parametrize("budget", [0, 1, 2, 50])
def test_select_within_a_budget(model, budget):
    expected = table(model).loc[:budget, "validation_error"].idxmin()
    assert model.select(max_units=budget).n_units_ == expected


def test_select_within_an_error(model, pair):
    errors = table(model)["validation_error"]
    for bound in errors:
        assert model.select(max_error=bound).n_units_ == errors.index[errors <= bound][0]
    assert pair.select(max_error=[1, 1e6]).n_units_ == 0
    assert pair.select(max_error=[1, 300]).n_units_ > 0
    with pytest.raises(ValueError, match="No network validates"):
        pair.select(max_error=[1e6, 1])


def test_select_on_the_callers_rows(model, pair):
    for size in (0, 3):
        assert model.select(validation=(X, model.select(size).predict(X))).n_units_ == size
        own = pd.DataFrame(pair.select(size).predict(X), columns=TARGETS.columns)
        assert pair.select(validation=(X, own[["large", "small"]])).n_units_ == size


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({}, "exactly one"),
        ({"n_units": 1, "max_units": 2}, "exactly one"),
        ({"n_units": 9}, r"no network of 9 units. Its sizes: \[0, 1, 2, 3\]"),
        ({"max_units": -1}, "the smallest has 0 units"),
        ({"max_units": "2"}, "whole number"),
        ({"max_error": 1e-9}, r"The best is 0\.\d"),
        ({"max_error": [1, 2]}, "one number for each target"),
        ({"max_error": "small"}, "one number for each target"),
        ({"validation": X}, "must be a pair"),
        ({"validation": (X, y[1:])}, "inconsistent numbers"),
        ({"validation": (X, X)}, "y has 2 columns"),
        ({"validation": (X, y * np.nan)}, "missing"),
    ],
)
def test_a_request_that_cannot_be_met_says_what_is_available(model, request_, message):
    with pytest.raises(ValueError, match=message):
        model.select(**request_)


def test_without_validation_only_sizes_and_the_callers_rows_can_select():
    rows, codes = blobs()
    model = regressor(max_units=1).fit(rows, codes)
    assert table(model)["validation_error"].isna().all()
    assert model.n_units_ == table(model)["train_error"].idxmin()
    assert model.select(validation=(rows, codes)).n_units_ == model.n_units_
    for request in ({"max_units": 1}, {"max_error": 9.0}):
        with pytest.raises(ValueError, match="no validation errors"):
            model.select(**request)
    with pytest.raises(ValueError, match="Fit with a cv"):
        model.predict_interval(rows)
