import datetime as dt
import enum
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from estimators.quick import blobs, classifier, hill_samples, regressor
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import DataConversionWarning

from rbfront import load
from rbfront.data.targets import MOST_CLASSES

pytestmark = pytest.mark.filterwarnings("error")

X, y = hill_samples(30)
POINTS, CODES = blobs(30, classes=2)
DAYS = [dt.date(2024, 5, 1), dt.date(1950, 1, 1)]
OBJECT = np.dtype(object)


def labelled(pair, container=list, **options):
    return container([pair[code] for code in CODES], **options)


LABELS = {
    "bool": (labelled([True, False]), "?"),
    "int8": (labelled([7, -3], np.array, dtype="i1"), "i1"),
    "big-endian": (labelled([7, -3], np.array, dtype=">i4"), "i4"),
    "uint64": (labelled([2**64 - 1, 2**64 - 2], np.array, dtype="u8"), "u8"),
    "huge int": (labelled([10**30, 1]), OBJECT),
    "object int": (labelled([7, -3], np.array, dtype=object), "i8"),
    "whole float": (labelled([1.0, 0.0]), "f8"),
    "float32": (labelled([0.1, 2.5], np.array, dtype="f4"), "f4"),
    "text": (labelled(['é "\n', "=1"]), OBJECT),
    "text of digits": (labelled(["10", "09"], np.array), OBJECT),
    "bytes": (labelled([b"\xff", b"a"], np.array), OBJECT),
    "nullable int": (labelled([7, -3], pd.Series, dtype="Int32"), "i4"),
    "nullable bool": (labelled([True, False], pd.Series, dtype="boolean"), "?"),
    "nullable text": (labelled(["b", "a"], pd.Series, dtype="string"), OBJECT),
    "arrow-backed int": (labelled([7, -3], pd.Series, dtype="int16[pyarrow]"), "i2"),
    "categorical": (labelled(["b", "a"], pd.Categorical, categories=["z", "b", "a"]), OBJECT),
    "categorical int": (labelled([7, -3], pd.Series, dtype="category"), "i8"),
    "intervals": (pd.cut(pd.Series(CODES), [-np.inf, 0.5, np.inf]), OBJECT),
    "polars text": (labelled(["b", "a"], pl.Series, dtype=pl.Categorical), OBJECT),
    "polars bool": (labelled([True, False], pl.Series), "?"),
    "arrow text": (pa.chunked_array([labelled(["b", "a"])]), OBJECT),
    "date": (labelled(DAYS), OBJECT),
    "datetime64": (labelled(DAYS, np.array, dtype="M8[s]"), "M8[s]"),
    "zoned": (labelled([pd.Timestamp(day, tz="Asia/Tokyo") for day in DAYS], pd.Series), OBJECT),
    "timedelta64": (labelled([5, 1], np.array, dtype="m8[s]"), "m8[s]"),
    "decimal": (labelled([Decimal("0.10"), Decimal(2)]), OBJECT),
}


@pytest.mark.parametrize("name", LABELS)
def test_labels_come_back_as_given_also_from_a_file(name, tmp_path):
    labels, dtype = LABELS[name]
    model = classifier(max_units=0).fit(POINTS, labels)
    model.save(tmp_path / "model.json")
    for fitted in (model, load(tmp_path / "model.json")):
        predicted = fitted.predict(POINTS)
        assert predicted.dtype == dtype
        assert list(predicted) == (labels.to_pylist() if name == "arrow text" else list(labels))
        assert fitted.classes_[0] < fitted.classes_[1]
        assert_array_equal(fitted.predict_proba(POINTS), model.predict_proba(POINTS))
        assert fitted.score(POINTS, labels) == 1


def test_labels_that_need_code_are_fitted_but_not_saved(tmp_path):
    labels = labelled(list(enum.Enum("Side", ["UP", "DOWN"])))
    model = classifier(max_units=0).fit(POINTS, labels)
    assert list(model.predict(POINTS)) == labels
    with pytest.raises(ValueError, match="cannot hold the label"):
        model.save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


def with_cell(values, cell, row=4):
    return [cell if k == row else value for k, value in enumerate(values)]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (with_cell(CODES.tolist(), "1"), "mix types: row 0 holds 0 and row 4 holds '1'"),
        (with_cell(CODES, np.nan), r"missing \(NaN\) in row 4\."),
        (with_cell(CODES, np.inf), "infinite in row 4"),
        (with_cell(labelled("ab"), None), "missing.* row 4"),
        (with_cell(labelled("ab"), np.nan), "missing.* row 4"),
        (with_cell(labelled("ab"), " "), "missing.* row 4"),
        (pd.Series(with_cell(CODES, pd.NA), dtype="Int64"), "missing.* row 4"),
        (pl.Series(with_cell(labelled("ab"), None)), "missing.* row 4"),
        (y, "continuous.*RBFRegressor"),
        (["a"] * 30, "only one class, 'a'"),
        (np.eye(2)[CODES], "has 2 columns"),
        (CODES[:-1], "inconsistent numbers of samples: 30 and 29"),
        (CODES * 1j, "Complex"),
    ],
)
def test_bad_labels_are_refused(labels, message):
    with pytest.raises(ValueError, match=message):
        classifier().fit(POINTS, labels)


def test_too_many_classes_are_refused_and_suspiciously_many_warned_of():
    labels = np.arange(3000) % (MOST_CLASSES + 1)
    with pytest.raises(ValueError, match=f"257 classes, and the limit is {MOST_CLASSES}"):
        classifier().fit(np.zeros((3000, 1)), labels)
    with pytest.warns(UserWarning, match="20 classes in 30 rows"):
        classifier(max_units=0).fit(X, np.arange(30) % 20)


def test_a_column_of_labels_is_flattened_with_a_warning():
    with pytest.warns(DataConversionWarning):
        model = classifier(max_units=0).fit(POINTS, pd.DataFrame({"kind": CODES}))
    assert_array_equal(model.predict(POINTS), CODES)
    assert model.model_.targets == ("kind",)


def test_score_is_weighted_accuracy_and_counts_unknown_labels_as_wrong():
    model = classifier(max_units=0).fit(POINTS, CODES)
    assert model.score(POINTS[:3], [0, 0, 5], sample_weight=[2, 1, 1]) == 0.5
    with pytest.raises(ValueError, match="holds the label '0'"):
        model.score(POINTS, CODES.astype(str))
    assert_allclose(np.exp(model.predict_log_proba(POINTS)), model.predict_proba(POINTS))


@pytest.mark.parametrize("shape", [(30,), (30, 1), (30, 2)])
def test_results_have_the_shape_of_the_target_also_from_a_file(shape, tmp_path):
    model = regressor(max_units=1, cv=2).fit(X, np.resize(y, shape))
    model.save(tmp_path / "model.json")

    def results(fitted):
        return *fitted.predict(X, return_std=True), *fitted.predict_interval(X), fitted.gradient(X)

    assert [result.shape for result in results(model)] == [shape] * 4 + [(*shape, 2)]
    for loaded, fitted in zip(results(load(tmp_path / "model.json")), results(model), strict=True):
        assert_array_equal(loaded, fitted, strict=True)


def test_any_spelling_of_numbers_is_the_same_target():
    expected = regressor(max_units=0).fit(X, y).predict(X)
    spellings = list(y), y.astype(str), pd.array(y), pl.Series(y), [Decimal(v) for v in y]
    for target in spellings:
        assert_array_equal(regressor(max_units=0).fit(X, target).predict(X), expected)


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (with_cell(y, np.nan), r"'y' is missing \(NaN\) in row 4\."),
        (with_cell(y, None), "missing.* row 4"),
        (with_cell(y, -np.inf), "infinite.* row 4"),
        (with_cell(y, 1.7e308), "huge in row 4"),
        (with_cell(y, "high"), "row 4 holds 'high'.*RBFClassifier"),
        (pd.Series(with_cell(y, np.nan), index=range(100, 130)), "row 104"),
        (
            pd.DataFrame({"p": with_cell(y, np.nan), "q": with_cell(y, np.nan)}),
            "Every target is missing.* row 4",
        ),
        (
            pl.DataFrame({"p": with_cell(y, np.nan), "q": with_cell(y.tolist(), None)}),
            "Every target is missing.* row 4",
        ),
        (np.full(30, np.nan), "row 0 and 29 more"),
        (pd.DataFrame(X, columns=["p", "p"]), "several columns named 'p'"),
        (pd.date_range("2024-01-01", periods=30), "must hold numbers"),
        (y * 1j, "must hold numbers"),
        (np.zeros((30, 2, 2)), "shape"),
        (np.zeros((30, 0)), "no columns"),
        (3.0, "one entry for each row"),
    ],
)
def test_bad_targets_are_refused(target, message):
    with pytest.raises(ValueError, match=message):
        regressor().fit(X, target)


def test_targets_whose_names_disagree_are_never_matched_by_position():
    table = pd.DataFrame({"a": y, "b": -y, "c": 2 * y, "d": y})
    model = regressor(cv=2).fit(X, table[["a", "b"]])
    expected = model.score(X, table[["a", "b"]].to_numpy())
    assert model.score(X, table[["b", "a"]]) == model.score(X, table) == expected
    with pytest.raises(ValueError, match="y has 4 columns"):
        regressor().fit(X, table.to_numpy()[:, :2]).score(X, table.to_numpy())
    for wrong in table[["b", "c"]], table[["c", "d"]]:
        with pytest.raises(ValueError, match=r"y lacks targets.*'a'"):
            model.score(X, wrong)
        with pytest.raises(ValueError, match=r"y lacks targets.*'a'"):
            model.select(validation=(X, wrong))
        with pytest.raises(ValueError, match=r"y lacks targets.*'a'"):
            model.select(max_error=wrong.std())
