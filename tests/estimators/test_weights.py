import numpy as np
import pandas as pd
import pytest
from estimators.quick import NOISE, PLANE, blobs, classifier, hill, hill_samples, regressor, rmse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import KFold

from rbfront.tuning.samples import tempered

X, y = hill_samples(60)
KEPT = np.arange(60) % 4 != 1
UNEVEN = np.random.default_rng(1).uniform(0.5, 2, 60)


def assert_same_front(first, second):
    pd.testing.assert_frame_equal(
        first.front_.to_frame(), second.front_.to_frame(), check_exact=True
    )


@pytest.mark.parametrize("cv", [2, KFold(2)])
@pytest.mark.parametrize("weights", [None, UNEVEN], ids=["equal", "uneven"])
def test_a_zero_weight_is_a_dropped_row_whatever_it_holds(weights, cv):
    rows, target = np.where(KEPT[:, None], X, np.inf), np.where(KEPT, y, np.nan)
    zeroed = regressor(cv=cv).fit(rows, target, KEPT * (1 if weights is None else weights))
    dropped = regressor(cv=cv).fit(X[KEPT], y[KEPT], None if weights is None else weights[KEPT])
    assert_same_front(zeroed, dropped)
    assert_array_equal(zeroed.predict(X, return_std=True), dropped.predict(X, return_std=True))


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_a_zero_weight_drops_its_class_category_and_group(class_weight):
    frame = pd.DataFrame(
        {
            "a": pd.Series(X[:, 0], dtype=object).where(KEPT, "broken"),
            "b": np.where(KEPT, np.where(X[:, 1] > 0, "up", "down"), "aside"),
        }
    )
    labels = pd.Series(np.where(KEPT, np.where(y > 0.6, "high", "low"), "gone")).mask(y == y[1])
    groups = np.where(KEPT, np.arange(60) // 6, np.nan)
    params = {"cv": 2, "class_weight": class_weight, "max_units": 1}
    zeroed = classifier(**params).fit(frame, labels, KEPT * UNEVEN, groups)
    dropped = classifier(**params).fit(frame[KEPT], labels[KEPT], UNEVEN[KEPT], groups[KEPT])
    assert_array_equal(zeroed.classes_, ["high", "low"])
    assert zeroed.model_.columns[1].categories == ("down", "up")
    assert_same_front(zeroed, dropped)


@pytest.mark.parametrize("container", [np.array, pd.DataFrame])
def test_errors_count_rows_as_the_caller_does(container):
    rows = X.copy()
    rows[50, 0] = np.inf
    with pytest.raises(ValueError, match="infinite in row 50"):
        regressor().fit(container(rows), y, KEPT)
    with pytest.raises(ValueError, match="in row 50"):
        regressor().fit(container(X), rows[:, 0], KEPT)


def test_weights_give_weighted_least_squares():
    model = regressor(**PLANE).fit(X, y, UNEVEN**4)
    design, roots = np.column_stack([np.ones(60), X]), UNEVEN**2
    plane = np.linalg.lstsq(design * roots[:, None], y * roots)[0]
    assert_allclose(model.predict(X), design @ plane, atol=1e-5)


@pytest.mark.parametrize("factor", [2.0**-1000, 2.0**1022])
def test_the_scale_of_the_weights_does_not_matter(factor):
    assert_same_front(regressor().fit(X, y, UNEVEN * factor), regressor().fit(X, y, UNEVEN))


def test_equal_weights_are_no_weights():
    assert_same_front(regressor().fit(X, y, 0.3), regressor().fit(X, y))


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.where(np.arange(60) == 9, -1, 1), "negative.* row 9"),
        (np.where(np.arange(60) == 9, np.nan, 1), "missing.* row 9"),
        (np.where(np.arange(60) == 9, np.inf, 1), "infinite in row 9"),
        (["heavy"] * 60, "must hold numbers"),
        (np.zeros(60), "Every sample_weight is zero"),
        (np.ones(59), "60 and 59"),
        (np.ones((60, 2)), r"shape \(60,\)"),
    ],
)
def test_bad_weights_are_refused(weights, message):
    with pytest.raises(ValueError, match=message):
        regressor().fit(X, y, weights)


@pytest.mark.parametrize(
    ("class_weight", "weights", "share"),
    [
        (None, None, 0.2),
        ("balanced", None, 0.5),
        ("balanced", np.arange(1, 201), 0.5),
        ({"rare": 16}, None, 0.8),
        ({"rare": 8}, np.where(np.arange(200) < 40, 2, 1), 0.8),
    ],
)
def test_class_weights_set_the_prior(class_weight, weights, share):
    labels, ones = np.where(np.arange(200) < 40, "rare", "usual"), np.ones((200, 1))
    model = classifier(class_weight=class_weight).fit(ones, labels, weights)
    assert_allclose(model.predict_proba(ones[:1])[0, 0], share, atol=0.03)


def test_a_class_of_weight_zero_is_dropped():
    rows, codes = blobs()
    zeroed = classifier(class_weight={1: 0}, max_units=1).fit(rows, codes)
    assert_array_equal(zeroed.classes_, [0, 2])
    assert_same_front(zeroed, classifier(max_units=1).fit(rows[codes != 1], codes[codes != 1]))


@pytest.mark.parametrize(
    ("class_weight", "message"),
    [
        ("even", "class_weight must be"),
        ({0: -1}, "class_weight must be"),
        ({"0": 2}, r"names \['0'\], but the classes are \[0, 1, 2\]"),
        ({0: 0, 1: 0}, "only one class"),
        ({0: 0, 1: 0, 2: 0}, "zero for every class"),
    ],
)
def test_bad_class_weights_are_refused(class_weight, message):
    with pytest.raises(ValueError, match=message):
        classifier(class_weight=class_weight).fit(*blobs())


@pytest.mark.parametrize("seed", range(3))
def test_a_row_pinned_by_a_huge_weight_does_not_decide_the_intervals(seed):
    (X, y), (X_test, y_test) = hill_samples(200, seed), hill_samples(2000, 9)
    model = regressor(cv="auto").fit(X, y, sample_weight=[1000] + [1] * 199)
    assert abs(model.predict(X[:1])[0] - y[0]) < 0.01
    lower, upper = model.predict_interval(X_test)
    assert 0.8 < np.mean((lower <= y_test) & (y_test <= upper)) < 0.97


@pytest.mark.parametrize("n", [30, 200, 5000])
def test_tempered_weights_are_the_fixed_point_of_capping(n):
    weights = expected = np.exp(4 * np.random.default_rng(0).normal(size=n))
    for _ in range(1000):
        expected = np.minimum(weights, max(0.01, 10 / n) * expected.sum())
    assert expected.max() < weights.max()
    assert_allclose(tempered(weights), expected)


@pytest.mark.parametrize("weight", [1e4, 1e7, 1e15])
def test_a_huge_weight_does_not_spoil_the_other_rows(weight):
    (X, y), (X_test, _) = hill_samples(200), hill_samples(2000, 9)
    weights, truth = [weight] + [1] * 199, hill(X_test)
    assert rmse(regressor(cv=3).fit(X, y, weights).predict(X_test), truth) < NOISE
    assert classifier(cv=3).fit(X, y > 0.5, weights).score(X_test, truth > 0.5) > 0.9
