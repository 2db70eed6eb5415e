import numpy as np
import pytest
from estimators.quick import PLANE, hill_samples, regressor
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold, KFold, PredefinedSplit, TimeSeriesSplit

from rbfront.data.columns import Column
from rbfront.data.dataset import Dataset
from rbfront.training.folds import make_folds, row_keys

X, y = hill_samples(60)
COLUMNS = Column("a"), Column("b")
GROUPS = np.arange(60) // 6


def folds_of(cv, raw, target, columns=COLUMNS, **fields):
    data, rows = Dataset(columns, False, raw, target, ("y",), **fields), np.arange(len(raw))
    return make_folds(cv, data, rows, row_keys(data, rows))


def assert_kept_together(folds, labels):
    for training, held_out in folds:
        assert not set(labels[training]) & set(labels[held_out])


@given(st.lists(st.integers(0, 59), max_size=80), st.integers(2, 6))
def test_folds_hold_out_each_row_once_together_with_its_copies(copies, cv):
    source = np.array([*range(60), *copies])
    folds = folds_of(cv, X[source], y[source, None])
    assert len(folds) == cv
    assert sorted(np.concatenate([fold.held_out for fold in folds])) == list(range(len(source)))
    assert_kept_together(folds, source)


def test_copies_are_found_behind_an_ignored_column():
    source = np.random.default_rng(0).integers(60, size=150)
    raw = np.column_stack([np.arange(150), X[source, 0]])
    folds = folds_of(5, raw, y[source, None], (Column("id", "ignored"), Column("b")))
    assert_kept_together(folds, source)


def test_groups_and_copies_are_both_kept_together():
    source = np.arange(60)
    source[[10, 59]] = 0, 20
    folds = folds_of(4, X[source], y[source, None], groups=GROUPS)
    assert_kept_together(folds, source)
    assert_kept_together(folds, GROUPS)


def test_a_row_that_every_group_has_does_not_join_them():
    source = np.where(np.arange(60) % 6 == 0, 0, np.arange(60))
    folds = folds_of(5, X[source], y[source, None], groups=GROUPS)
    assert [len(fold.held_out) for fold in folds] == [12] * 5
    assert_kept_together(folds, GROUPS)


def test_each_fold_has_its_share_of_each_class():
    codes = np.random.default_rng(0).permutation([0] * 45 + [1] * 10 + [2] * 5)
    for fold in folds_of(5, X, codes, classes=np.arange(3)):
        assert_array_equal(np.bincount(codes[fold.held_out]), [9, 2, 1])


def plane_error(cv, **fit):
    model = regressor(**PLANE, cv=cv).fit(X, y, **fit)
    return model.front_.to_frame()["validation_error"].item()


def oracle_error(splits):
    residuals = [y[b] - LinearRegression().fit(X[a], y[a]).predict(X[b]) for a, b in splits]
    return np.sqrt(np.mean(np.concatenate(residuals) ** 2))


@pytest.mark.parametrize(
    ("cv", "groups"), [(GroupKFold(3), GROUPS), (TimeSeriesSplit(3, gap=2), None)]
)
def test_a_splitter_is_used_as_given(cv, groups):
    expected = oracle_error(cv.split(X, y, groups))
    assert_allclose(plane_error(cv, groups=groups), expected, rtol=1e-5)
    assert_allclose(plane_error(cv.split(X, y, groups)), expected, rtol=1e-5)


@pytest.mark.parametrize("listed", [list, lambda _: PredefinedSplit(np.arange(60) // 20)])
def test_listed_splits_count_rows_of_zero_weight_too(listed):
    kept, splits = np.arange(60) % 4 > 0, list(KFold(3).split(X))
    expected = oracle_error([(a[kept[a]], b[kept[b]]) for a, b in splits])
    assert_allclose(plane_error(listed(splits), sample_weight=kept), expected, rtol=1e-5)


@pytest.mark.parametrize("params", [PLANE, {"max_units": None}], ids=["plane", "default"])
def test_groups_stop_a_fit_from_flattering_itself(params):
    rng = np.random.default_rng(0)
    subject = np.arange(120) // 10
    rows = rng.normal(size=(12, 12))[subject] + 0.01 * rng.normal(size=(120, 12))
    target = rng.normal(size=12)[subject]

    def error(cv=3, **fit):
        model = regressor(cv=cv, **params).fit(rows, target, **fit)
        return model.front_.to_frame()["validation_error"].min()

    assert error(KFold(3, shuffle=True, random_state=0)) < 0.5 * target.std() < error()
    rows += 0.5 * rng.normal(size=rows.shape)  # No longer near repeats
    assert error(groups=[f"s{k}" for k in subject]) > max(0.5 * target.std(), 1.3 * error())


@pytest.mark.parametrize(
    ("cv", "groups", "message"),
    [
        (61, None, "needs a distinct row for each fold, and there are only 60"),
        (11, GROUPS, "needs a group for each fold, and there are only 10"),
        ("auto", np.zeros(60), "only 1"),
        (2, np.where(GROUPS == 3, np.nan, GROUPS), "group is missing in row 18"),
        (2, GROUPS[1:], "X and groups have inconsistent"),
        ([([0, 1, 2], [2, 3])], None, "both sides"),
        ([([0, 1, 2], [60])], None, "positions among the 60 rows"),
        ([], None, "no split"),
    ],
)
def test_impossible_splits_are_refused(cv, groups, message):
    with pytest.raises(ValueError, match=message):
        regressor(cv=cv).fit(X, y, groups=groups)


def test_repeated_readings_stay_together_unless_new_rows_would_repeat_them():
    noise = np.random.default_rng(0).normal(size=(180, 1))
    source = np.arange(180) % 60
    assert_kept_together(folds_of(5, X[source], noise), source)

    source[60:] = 0  # Mostly one setting, such as an idle machine
    assert all(0 in source[training] for training, _ in folds_of(5, X[source], noise))

    sites = np.arange(180) // 9
    column = Column("site", "category", tuple(map(str, range(20))))
    folds = folds_of(5, sites[:, None].astype(float), noise, (column,))
    assert all(set(sites[held_out]) & set(sites[training]) for training, held_out in folds)


def test_repeated_readings_do_not_flatter_the_intervals():
    readings = np.repeat(y, 3) + np.random.default_rng(0).normal(0, 0.002, 180)
    model = regressor(cv="auto", max_units=16).fit(np.repeat(X, 3, axis=0), readings)
    X_test, y_test = hill_samples(2000, seed=1)
    lower, upper = model.predict_interval(X_test)
    assert np.mean((lower <= y_test) & (y_test <= upper)) > 0.7  # Seeds give 0.8 to 0.97.
