import numpy as np
import pytest
from estimators.quick import NOISE, blobs, classifier, hill, hill_samples, regressor, rmse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LassoCV, RidgeCV

X, y = hill_samples()
NEW = hill_samples(400, seed=1)[0]
DEFAULTS = {"max_units": None, "cv": "auto", "effort": 1}
GOOD = 2 * NOISE  # The best plane's error is ten times the noise.


@pytest.mark.parametrize(
    ("scale", "offset"), [(1, 0), (1e-6, 0), (1e6, 0), (1, 1e9), (1e-200, 0), (1e200, 0)]
)
def test_units_do_not_matter(scale, offset):
    def inputs(rows):
        return rows * [scale, 1] + [offset, 0]

    model = regressor().fit(inputs(X), y * scale + offset)
    assert rmse((model.predict(inputs(NEW)) - offset) / scale, hill(NEW)) < GOOD


def test_repeated_rows_with_equal_targets():
    model = regressor(cv=2).fit(np.tile(X, (3, 1)), np.tile(y, 3))
    assert rmse(model.predict(NEW), hill(NEW)) < GOOD


def test_copies_of_noisy_rows_do_not_pass_for_exact_data():
    model = regressor(cv=2, max_units=None).fit(np.tile(X, (3, 1)), np.tile(y, 3))
    assert rmse(model.predict(NEW), hill(NEW)) < NOISE  # One copy gives half of it.


def test_repeated_rows_with_conflicting_targets_give_their_mean():
    model = regressor().fit(np.tile(X, (2, 1)), np.concatenate([y - 0.3, y + 0.3]))
    assert rmse(model.predict(NEW), hill(NEW)) < 0.15


@pytest.mark.parametrize(
    "extra",
    [
        pytest.param(lambda rows: np.full(len(rows), 7.0), id="constant"),
        pytest.param(lambda rows: rows[:, 0], id="identical"),
        pytest.param(lambda rows: rows.sum(axis=1), id="collinear"),
        pytest.param(lambda rows: np.full(len(rows), np.nan), id="empty"),
        pytest.param(lambda rows: np.random.default_rng(5).normal(size=(len(rows), 3)), id="noise"),
    ],
)
def test_useless_columns_do_little_harm(extra):
    model = regressor().fit(np.column_stack([X, extra(X)]), y)
    assert rmse(model.predict(np.column_stack([NEW, extra(NEW)])), hill(NEW)) < 0.15


@pytest.mark.parametrize("value", [0.0, -3.7, 1e9])
def test_a_constant_target_is_predicted_by_the_trend_alone(value):
    model = regressor(cv=2).fit(X, np.full(len(X), value))
    assert model.n_units_ == 0
    assert_allclose(model.predict_interval(NEW[:5] / 2), value, rtol=1e-12, atol=1e-9)


def test_constant_inputs_give_the_mean_or_the_class_shares():
    ones = np.ones((40, 2))
    assert_allclose(regressor(cv=2).fit(ones, y[:40]).predict(ones), y[:40].mean(), atol=0.01)
    chances = classifier().fit(ones, np.arange(40) < 10).predict_proba(ones[:1])
    assert_allclose(chances, [[0.75, 0.25]], atol=0.05)


def test_heavy_tailed_inputs():
    rng = np.random.default_rng(0)
    logs = rng.normal(size=(700, 2)) * [2, 1]
    rows, target = np.column_stack([np.exp(logs[:, 0]), logs[:, 1]]), logs.sum(axis=1)
    model = regressor(max_units=5).fit(rows[:300], target[:300] + NOISE * rng.normal(size=300))
    assert rmse(model.predict(rows[300:]), target[300:]) < 0.3 * target.std()


def test_more_columns_than_rows():
    rng = np.random.default_rng(0)
    factor = rng.normal(size=220)
    rows = factor[:, None] + rng.normal(size=(220, 50))
    model = regressor(cv=3, max_units=2).fit(rows[:20], factor[:20])
    assert rmse(model.predict(rows[20:]), factor[20:]) < 0.6 * factor.std()


@pytest.mark.parametrize("n", [1, 2, 3])
def test_very_few_rows_give_predictions_among_their_targets(n):
    rows, target = np.array([[0.0], [1.0], [3.0]])[:n], np.array([10.0, 12.0, 13.0])[:n]
    predicted = regressor(cv="auto").fit(rows, target).predict(np.linspace(0, rows[-1], 20))
    assert target.min() - 1 <= predicted.min() <= predicted.max() <= target.max() + 1


def test_one_row_of_each_class():
    model = classifier(cv="auto").fit([[0.0], [1.0]], ["a", "b"])
    chances = model.predict_proba([[0.0], [1.0]])
    assert_allclose(chances.sum(axis=1), 1)
    assert chances[0, 0] >= 0.5 and chances[1, 1] >= 0.5


def test_a_class_with_a_single_row_does_not_spoil_the_others():
    rows, codes = blobs()
    model = classifier(cv=3).fit(np.vstack([rows, [[9, 9]]]), np.append(codes, 3))
    assert_array_equal(model.classes_, [0, 1, 2, 3])
    assert np.isfinite(model.front_.to_frame()["validation_error"]).all()
    assert model.score(*blobs(seed=1)) > 0.95


def test_gaps_are_learned_from():
    def with_gaps(rows):
        gaps = np.arange(len(rows)) % 4 == 0
        third = np.where(gaps, np.nan, np.random.default_rng(2).normal(size=len(rows)))
        return np.column_stack([rows, third]), gaps

    (rows, gaps), (new, new_gaps) = with_gaps(X), with_gaps(NEW)
    model = regressor().fit(rows, y + gaps)
    assert rmse(model.predict(new), hill(NEW) + new_gaps) < 0.15


def test_a_gap_first_seen_at_predict_time_is_the_mean_and_is_flagged():
    model = regressor().fit(X, y)
    assert_allclose(model.predict([[0.2, np.nan]]), model.predict([[0.2, X[:, 1].mean()]]))
    assert_array_equal(model.is_extrapolating([[0.2, np.nan], [0.2, 0.0]]), [True, False])


def test_targets_on_very_different_scales_are_all_fitted():
    scales = np.array([1e-6, 1e6])
    targets = np.column_stack([y, y + X[:, 1]]) * scales
    predicted = regressor().fit(X, targets).predict(NEW) / scales
    assert (rmse(predicted, np.column_stack([hill(NEW), hill(NEW) + NEW[:, 1]])) < GOOD).all()


@pytest.mark.parametrize("kind", ["step", "outlier", "noise", "clusters"])
@pytest.mark.parametrize("params", [{"max_units": 8, "cv": 3}, DEFAULTS], ids=["small", "default"])
def test_no_wild_values_between_training_rows(params, kind):
    rng = np.random.default_rng(3)
    x = rng.uniform(0, 1, 40)
    if kind == "clusters":
        x = rng.integers(5, size=40) / 4 + 0.004 * rng.normal(size=40)
    target = {
        "step": (x > 0.5) * 1.0,
        "outlier": np.sin(6 * x) + 8 * (np.arange(40) == 7),
        "noise": rng.normal(size=40),
        "clusters": np.sin(6 * x) + 0.1 * rng.normal(size=40),
    }[kind]
    model = regressor(**params).fit(x[:, None], target)
    grid = np.linspace(-0.5, 1.5, 8000)[:, None]
    predicted = model.predict(grid[~model.is_extrapolating(grid)])
    margin = 0.5 * np.ptp(target)
    assert target.min() - margin < predicted.min() <= predicted.max() < target.max() + margin


@pytest.mark.parametrize(
    ("relevant", "peer"), [(2, LassoCV()), (80, RidgeCV(np.logspace(-2, 3, 20)))]
)
def test_a_wide_table_is_fitted_as_its_kind_of_linear_model_would(relevant, peer):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1050, 80))
    y = X[:, :relevant].sum(axis=1) / np.sqrt(relevant) + rng.normal(0, 0.2, 1050)
    models = regressor(cv="auto"), peer
    ours, theirs = (rmse(model.fit(X[:50], y[:50]).predict(X[50:]), y[50:]) for model in models)
    assert ours < 1.3 * theirs  # The other kind errs over twice as much on the sparse table.


@pytest.mark.parametrize("columns", [120, 300])  # With a linear trend, and too wide for one
def test_two_inputs_are_found_among_many_more_than_the_rows(columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(570, columns))
    y = 2 * np.sin(X[:, 0]) + X[:, 1] + rng.normal(0, 0.2, 570)
    assert regressor(**DEFAULTS).fit(X[:70], y[:70]).score(X[70:], y[70:]) > 0.9
