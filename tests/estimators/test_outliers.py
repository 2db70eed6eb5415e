"""Cells that are not measurements are set aside, and real extremes are not."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from estimators.quick import classifier, regressor
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris

import rbfront
from rbfront.errors import OutlierWarning
from rbfront.report.page import render_report

pytestmark = pytest.mark.filterwarnings("ignore::rbfront.errors.OutlierWarning")


def samples(n=150, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.random((n, 2))
    return X, 5 + np.sin(4 * X[:, 0]) * X[:, 1] + 0.03 * rng.normal(size=n)


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ([-999.0], "code"),
        ([-999.0, -999.0, 9999.0], "code"),
        ([-1.0] * 40, "code"),
        ([1e30], "code"),
        ([52.0], "stray"),
        ([0.0, 0.53, -4.9, 7.5], "stray"),
    ],
)
def test_a_fit_with_spoiled_targets_is_the_fit_without_their_rows(values, reason):
    (X, y), n = samples(), len(values)
    y[:n] = values
    with pytest.warns(OutlierWarning, match="Set aside"):
        model = regressor().fit(X, y)
    expected = [[row, "y", value, reason] for row, value in enumerate(values)]
    assert model.outliers_[["row", "column", "value", "reason"]].to_numpy().tolist() == expected
    assert_array_equal(model.predict(X), regressor(outliers="keep").fit(X[n:], y[n:]).predict(X))


REAL = {
    "peak": (100, lambda x, z, rng: x + 20 * np.exp(-(((x - 0.5) / 0.015) ** 2)) + 0.03 * z),
    "jump": (100, lambda x, z, rng: x + 5 * (x > 0.93) + 0.01 * z),
    "plateau": (100, lambda x, z, rng: np.where(x < 0.2, -1, 5 + x + 0.03 * z)),
    "pole": (20, lambda x, z, rng: 1 / (x + 0.01)),
    "skewed noise": (300, lambda x, z, rng: np.exp(2 * x + 1.5 * z)),
    "power law": (300, lambda x, z, rng: (1 + x) * rng.pareto(1.8, len(x))),
    "zeros": (300, lambda x, z, rng: (5 + x + 0.1 * z) * (rng.random(len(x)) > 0.08)),
    "rare claims": (300, lambda x, z, rng: np.exp(z) * (rng.random(len(x)) < 0.12)),
}


@pytest.mark.parametrize("kind", REAL)
@pytest.mark.parametrize("seed", range(2))
def test_real_extremes_are_kept(kind, seed):
    (n, target), rng = REAL[kind], np.random.default_rng(seed)
    x = rng.random(n)
    model = regressor(max_units=0, shape="axis").fit(x[:, None], target(x, rng.normal(size=n), rng))
    assert model.outliers_.empty


def test_a_grade_on_the_wrong_side_of_a_border_is_real_but_a_misplaced_point_is_not():
    X, grades = load_iris(return_X_y=True)
    assert regressor(max_units=0).fit(X, grades).outliers_.empty
    grades[120] *= 10
    assert regressor(max_units=0).fit(X, grades).outliers_.row.tolist() == [120]


@pytest.mark.parametrize(
    "column", [np.logspace(-9, 9, 15), [-40, 0, 5, 10, 15, 20, 25, 30, 35, 40]]
)
def test_the_end_of_a_design_is_no_code(column):
    x = np.tile(column, 3)
    assert regressor(max_units=0).fit(x[:, None], np.arcsinh(x)).outliers_.empty


@pytest.mark.parametrize(
    ("params", "screens"),
    [
        ({"outliers": "keep"}, False),
        ({"noise": 0}, False),
        ({"search": "newrb", "cv": None}, False),
        ({"search": "newrb", "cv": "auto"}, True),
    ],
)
def test_which_fits_set_targets_aside(params, screens):
    X, y = samples(30)
    y[3] = -999
    assert len(regressor(effort=1, **params).fit(X, y).outliers_) == screens


def test_rows_keep_their_labels_beside_weights_groups_and_listed_splits():
    X, y = samples(60)
    frame = pd.DataFrame(X, [f"run {k}" for k in range(60)], ["a", "b"])
    targets = pd.DataFrame({"lift": y, "drag": 2 + X[:, 0] * y}, frame.index)
    targets.loc["run 9", "drag"] *= 100
    weights, groups = np.arange(60) % 4, np.arange(60) // 5
    cv = [(np.arange(40), np.arange(40, 60))]
    model = regressor(cv=cv).fit(frame, targets, weights, groups)
    assert model.outliers_[["row", "column"]].to_numpy().tolist() == [["run 9", "drag"]]
    weights[9] = 0
    without = regressor(cv=cv).fit(frame, targets, weights, groups)
    assert_allclose(model.predict(frame), without.predict(frame), atol=1e-4)


def test_the_error_is_given_with_and_without_and_the_file_holds_no_cell(tmp_path):
    X, y = samples(100)
    y[7] = 54.321
    model = regressor(cv=3).fit(X, y)
    errors = model.front_.to_frame().query("chosen").iloc[0]
    assert errors.validation_error < 0.1
    miss = y[7] - model.predict(X[[7]])[0]
    whole = np.sqrt((99 * errors.validation_error**2 + miss**2) / 100)
    assert errors.validation_error_with_outliers == pytest.approx(whole)
    model.save(tmp_path / "model.json")
    text = (tmp_path / "model.json").read_text()
    assert "54.321" not in text
    assert [group["count"] for group in json.loads(text)["set_aside"]] == [1]
    assert "54.321" in render_report(model, X, y)
    assert f"{whole:.4g} with them" in render_report(rbfront.load(tmp_path / "model.json"), X, y)


@pytest.mark.parametrize("code", [-999.0, -1.0, 9.9e37])
@pytest.mark.parametrize("make", [regressor, classifier])
def test_an_inputs_code_is_a_gap_in_the_fit_and_ever_after(make, code, tmp_path):
    gaps, y = samples(80)
    y = y > 5.1 if make is classifier else y
    gaps[:3, 0] = np.nan
    coded = np.nan_to_num(gaps, nan=code)
    model, expected = make().fit(coded, y), make().fit(gaps, y).network_.predict(gaps)
    assert model.outliers_.row.tolist() == [0, 1, 2]
    model.save(tmp_path / "model.json")
    for same in (model, pickle.loads(pickle.dumps(model)), rbfront.load(tmp_path / "model.json")):
        assert_allclose(same.network_.predict(coded), expected, atol=1e-12)
        assert_allclose(same.network_.predict(coded.astype(np.float32)), expected, atol=1e-4)
        assert_array_equal(same.to_raw(coded), gaps)
        assert_array_equal(same.network_.gradient(coded), same.network_.gradient(gaps))
    assert (coded[:3, 0] == code).all()


@pytest.mark.parametrize("make", [regressor, classifier])
def test_a_fit_says_when_nothing_beats_guessing(make):
    X, y = samples(200)
    y = y > 5.1 if make is classifier else y
    assert make(cv=3).fit(X, y).model_.beats_guessing
    model = make(cv=3).fit(X, np.random.default_rng(0).permutation(y))
    assert "No size beats guessing" in render_report(model, X, y)


def test_the_only_row_of_a_category_may_differ():
    X, y = samples(100)
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "metal": ["iron"] * 99 + ["gold"]})
    y[99] = 50
    assert regressor(max_units=0).fit(frame, y).outliers_.empty
