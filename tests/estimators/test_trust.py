import numpy as np
import pandas as pd
import pytest
from estimators.quick import classifier, hill, hill_samples, regressor
from numpy.testing import assert_allclose, assert_array_equal

X, y = hill_samples()


def differences(function, rows, steps):
    """Central differences, with the inputs on the last axis."""
    moves = zip(np.diag(steps), steps, strict=True)
    return np.stack(
        [(function(rows + m) - function(rows - m)) / (2 * h) for m, h in moves], axis=-1
    )


@pytest.mark.parametrize("shape", ["sphere", "axis"])
@pytest.mark.parametrize("task", ["one target", "two targets", "classes"])
def test_gradient_matches_finite_differences_in_the_callers_units(task, shape):
    units = np.array([1e3, 1e-3])
    rows = X * units
    if task == "classes":
        model = classifier(shape=shape, max_units=2).fit(rows, np.digitize(y, [0.2, 1])).select(2)
    else:
        target = y if task == "one target" else np.column_stack([y, 50 * y * X[:, 1]])
        model = regressor(shape=shape, max_units=2).fit(rows, target).select(2)
    function = model.predict_proba if task == "classes" else model.predict
    expected = differences(function, rows, 1e-5 * units)
    assert_allclose(model.gradient(rows) * units, expected * units, rtol=1e-5, atol=1e-6)


def test_gradient_passes_through_the_taming_of_a_heavy_tail():
    rows = np.column_stack([np.sinh(3 * np.random.default_rng(0).normal(size=len(X))), X[:, 1]])
    model = regressor(max_units=2).fit(rows, np.arcsinh(rows[:, 0]) * X[:, 1]).select(2)
    assert model.network_.features[0].kind == "asinh"
    expected = differences(model.predict, rows, [1e-6, 1e-6])
    assert_allclose(model.gradient(rows), expected, rtol=1e-4, atol=1e-6)


def test_gradient_is_nan_for_categories_and_gaps_and_per_second_for_times():
    seconds = np.round(1e6 * X[:, 1])
    frame = pd.DataFrame(
        {
            "a": np.where(np.arange(len(X)) == 0, np.nan, X[:, 0]),
            "side": np.where(y > 0.5, "in", "out"),
            "when": pd.to_datetime(1.7e9 + seconds, unit="s"),
        }
    )
    gradient = regressor(max_units=0, trend="linear").fit(frame, 3 * seconds).gradient(frame[:2])
    assert_array_equal(np.isnan(gradient), [[True, True, False], [False, True, False]])
    assert_allclose(gradient[:, 2], 3, rtol=0.02)


def ring(n, seed):
    """Rows around a hole, with noise whose tails are heavier than normal."""
    rng = np.random.default_rng(seed)
    angle, radius = rng.uniform(0, 2 * np.pi, n), rng.uniform(0.6, 1, n)
    rows = radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    return rows, hill(rows) + 0.1 * rng.laplace(size=n)


@pytest.fixture(scope="module")
def model():
    return regressor(cv=3, max_units=2).fit(*ring(800, 0))


@pytest.mark.parametrize("coverage", [0.5, 0.9, 0.99])
def test_intervals_cover_what_they_promise(model, coverage):
    rows, target = ring(8000, 1)
    lower, upper = model.predict_interval(rows, coverage)
    # Three standard errors of a quantile that was measured on 800 rows
    tolerance = 3 * np.sqrt(coverage * (1 - coverage) / 800)
    assert np.mean((lower <= target) & (target <= upper)) == pytest.approx(coverage, abs=tolerance)


def test_std_is_the_size_of_the_errors_and_scales_the_interval(model):
    rows, target = ring(4000, 2)
    predicted, std = model.predict(rows, return_std=True)
    assert np.sqrt(np.mean(((target - predicted) / std) ** 2)) == pytest.approx(1, abs=0.15)
    lower, upper = model.predict_interval(rows)
    assert_allclose((lower - predicted) / std, (lower - predicted)[0] / std[0])
    assert_allclose((upper - predicted) / std, (upper - predicted)[0] / std[0])


def test_intervals_widen_away_from_the_data(model):
    lower, upper = model.predict_interval([[0.8, 0], [1.3, 0], [2, 0], [10, 0], [0, 0]])
    widths = upper - lower
    assert (np.diff(widths[:4]) > 0).all()
    assert widths[4] > 1.2 * widths[0]  # The noise is most of both.


@pytest.mark.parametrize("coverage", [0, 1, 90, np.nan])
def test_an_impossible_coverage_is_refused(model, coverage):
    with pytest.raises(ValueError, match="between 0 and 1"):
        model.predict_interval(X, coverage)


def test_rows_outside_or_in_a_hole_are_extrapolating(model):
    assert model.is_extrapolating([[0, 0], [0.1, -0.1], [1, 1], [3, 0], [0, -1e100]]).all()
    assert model.is_extrapolating(ring(4000, 3)[0]).mean() <= 0.03


@pytest.mark.parametrize("columns", [1, 3, 12])
@pytest.mark.parametrize("law", ["normal", "uniform", "lognormal"])
def test_few_ordinary_rows_are_extrapolating(law, columns):
    rows = getattr(np.random.default_rng(0), law)(size=(4500, columns))
    model = regressor(max_units=0).fit(rows[:500], rows[:500, 0])
    assert model.is_extrapolating(rows[500:]).mean() <= 0.05  # Seeds reach 0.03.
    assert model.is_extrapolating(100 * np.abs(rows).max(axis=0, keepdims=True)).all()
