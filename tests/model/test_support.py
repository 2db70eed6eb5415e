import numpy as np
import pandas as pd
import pytest
from estimators.quick import hill_samples, regressor


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("far", [1e160, -1e200, 1e300])
def test_a_row_whose_square_would_overflow_is_flagged_with_a_finite_std(far):
    model = regressor(cv=2).fit(*hill_samples())
    rows = np.array([[far, 0.0], [far, -far], [1e6, 0.0], [0.0, 0.0]])
    assert model.is_extrapolating(rows).tolist() == [True, True, True, False]
    std = model.predict(rows, return_std=True)[1]
    assert np.isfinite(std).all()
    assert min(std[:2]) > std[2] > std[3]


@pytest.mark.parametrize("levels", [(101, 9), (40, 4), (5, 5, 5)])
def test_the_cells_of_a_grid_are_inside_it(levels):
    X = np.stack(np.meshgrid(*(np.linspace(0, 1, n) for n in levels)), -1).reshape(-1, len(levels))
    model = regressor(max_units=0).fit(X, X[:, 0])
    inside = np.random.default_rng(0).random((2000, len(levels)))
    assert model.is_extrapolating(inside).mean() < 0.01
    inside[:, -1] = 1.3
    assert model.is_extrapolating(inside).all()


def test_one_input_of_many_out_of_its_range_is_flagged():
    X, later = np.random.default_rng(0).random((2, 400, 20))
    model = regressor(max_units=0).fit(X, X[:, 0])
    assert model.is_extrapolating(later).mean() < 0.05
    later[np.arange(400), np.arange(400) % 20] = np.where(np.arange(400) < 200, 1.4, -0.4)
    assert model.is_extrapolating(later).all()


def test_an_unknown_category_is_flagged_where_a_gap_is_not():
    x = np.random.default_rng(0).normal(size=200)
    X = pd.DataFrame({"grade": ["a", "b", "c", None] * 50, "x": x})
    later = pd.DataFrame({"grade": ["a", None, "new"], "x": 0.0})
    assert regressor(max_units=0).fit(X, x).is_extrapolating(later).tolist() == [False, False, True]
