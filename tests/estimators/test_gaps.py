"""A few targets, some of which are missing in some rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import r2_score

import rbfront
from rbfront import RBFRegressor


def truth(X):
    return np.column_stack([np.sin(3 * X[:, 0]) + X[:, 1], np.cos(4 * X[:, 0]) * X[:, 1]])


rng = np.random.default_rng(0)
X, X_NEW = rng.random((90, 2)), rng.random((400, 2))
Y = truth(X) + 0.05 * rng.normal(size=(90, 2))
Y[X[:, 0] > 0.55, 1] = np.nan
Y[:10][X[:10, 0] < 0.55, 0] = np.nan


@pytest.fixture(scope="module")
def fitted():
    return RBFRegressor(random_state=0, max_units=6, cv=3).fit(X, Y)


def test_each_target_learns_from_all_the_rows_that_have_it(fitted):
    misses = fitted.predict(X_NEW) - truth(X_NEW)
    assert misses[:, 0].std() < 0.05
    assert misses[X_NEW[:, 0] < 0.55, 1].std() < 0.05


def test_filled_cells_do_not_flatter_the_errors(fitted):
    """Half of the second target's cells are smooth guesses. Counted, they would give 0.035."""
    known = ~np.isnan(Y[:, 1])
    measured = np.sqrt(np.mean((fitted.predict(X) - Y)[known, 1] ** 2))
    errors = fitted.model_.member.errors
    assert errors["train_error[y1]"] == pytest.approx(measured, rel=0.12)
    assert 0.043 < errors["validation_error[y1]"] < 0.1


def test_a_target_is_doubted_where_it_was_never_seen(fitted, tmp_path):
    rows = [[0.3, 0.5], [0.95, 0.5]]
    seen, unseen = std = fitted.predict(rows, return_std=True, include_noise=False)[1]
    assert unseen[1] / seen[1] > 2 * unseen[0] / seen[0]
    fitted.save(tmp_path / "gaps.json")
    loaded = rbfront.load(tmp_path / "gaps.json")
    assert_array_equal(loaded.predict(rows, return_std=True, include_noise=False)[1], std)


def test_the_score_leaves_out_the_gaps(fitted):
    pairs = zip(Y.T, fitted.predict(X).T, strict=True)
    expected = np.mean([r2_score(y[~np.isnan(y)], p[~np.isnan(y)]) for y, p in pairs])
    assert fitted.score(X, Y) == pytest.approx(expected)


def test_a_row_or_a_target_without_values_is_refused():
    frame = pd.DataFrame(truth(X), columns=["lift", "drag"])
    with pytest.raises(ValueError, match=r"Every target is missing \(NaN\) in row 3"):
        RBFRegressor().fit(X, frame.drop(3).reindex(frame.index))
    with pytest.raises(ValueError, match="'drag' is known in fewer than 3 rows"):
        RBFRegressor().fit(X, frame.assign(drag=frame["drag"][:2]))
