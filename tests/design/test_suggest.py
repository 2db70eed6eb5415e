import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from scipy.stats import qmc

from rbfront import suggest

SQUARE = [(0, 1), (0, 1)]
MIXED = {
    "rate": (1e-5, 1e-1, "log"),
    "teeth": (3, 12, "int"),
    "metal": ["tin", "iron", "zinc"],
    "gauge": [0.5, 2, 8],
    "fixed": (7, 7),
}


def bowl(X):
    return (X[:, 0] - 0.3) ** 2 + 5 * (X[:, 0] + X[:, 1] - 0.9) ** 2


@pytest.fixture(scope="module")
def X():
    return qmc.LatinHypercube(2, seed=0).random(16)


def test_a_first_design_for_exploring_is_a_latin_hypercube_on_each_scale():
    rows = suggest(None, None, [(2, 4), (1, 1e10, "log")], 10, goal="explore", random_state=0)
    assert sorted(((rows[:, 0] - 2) * 5).astype(int)) == list(range(10))
    assert sorted(np.log10(rows[:, 1]).astype(int)) == list(range(10))


@pytest.mark.parametrize(("goal", "sign"), [("minimize", 1), ("maximize", -1)])
def test_the_next_run_is_the_optimum_of_a_tilted_bowl(X, goal, sign):
    row = suggest(X, sign * bowl(X), SQUARE, goal=goal, random_state=0)
    assert_allclose(row, [[0.3, 0.6]], atol=0.01)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
@pytest.mark.parametrize("goal", ["minimize", "explore"])
def test_the_unit_of_the_values_is_no_matter(X, scale, goal):
    y = np.sin(5 * X[:, 0]) + bowl(X)
    plain, scaled = (suggest(X, y * s, SQUARE, goal=goal, random_state=0) for s in (1, scale))
    assert_allclose(scaled, plain, atol=0.01)


@pytest.mark.parametrize("goal", ["minimize", "explore"])
def test_batches_and_pending_runs_are_not_repeated(X, goal):
    y = np.sin(7 * X[:, 0]) * np.cos(5 * X[:, 1])
    first = suggest(X, y, SQUARE, 3, goal=goal, random_state=0)
    second = suggest(X, y, SQUARE, 3, goal=goal, pending=first, random_state=0)
    assert pdist(np.vstack([X, first, second])).min() > 1e-3
    assert_array_equal(first, suggest(X, y, SQUARE, 3, goal=goal, random_state=0))


def test_runs_outside_narrowed_bounds_still_teach(X):
    row = suggest(X, bowl(X), [(0.5, 0.55), (0.3, 0.5)], random_state=0)
    assert_allclose(row, [[0.5, 0.4]], atol=0.01)


def test_exploring_gathers_where_the_function_ripples():
    X = qmc.LatinHypercube(2, seed=1).random(30)
    y = np.sin(14 * X[:, 1]) * np.exp(-(((X[:, 0] - 0.75) / 0.15) ** 2))
    assert np.mean(suggest(X, y, SQUARE, 10, goal="explore", random_state=0)[:, 0] > 0.5) >= 0.8


def test_exploring_keeps_out_of_where_runs_fail():
    X = qmc.LatinHypercube(2, seed=1).random(40)
    y = np.where(X[:, 0] > 0.5, np.nan, np.sin(9 * X[:, 1]) * np.cos(7 * X[:, 0]))
    assert np.mean(suggest(X, y, SQUARE, 10, goal="explore", random_state=0)[:, 0] < 0.55) >= 0.8


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from([0.0, 1.0, 2.5, -1e30, 1e300, np.nan, np.inf]), max_size=16),
    st.sampled_from(["minimize", "explore"]),
)
def test_any_values_give_new_rows_that_may_be_run(y, goal):
    X = suggest(None, None, MIXED, 16, random_state=0)[: len(y)]
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        rows = suggest(X, y, MIXED, 2, goal=goal, random_state=0)
    assert list(rows) == list(MIXED) and len(rows) == 2
    assert rows["rate"].between(1e-5, 1e-1).all() and (rows["fixed"] == 7).all()
    assert rows["teeth"].dtype == np.int64 and rows["teeth"].between(3, 12).all()
    assert set(rows["metal"]) <= set(MIXED["metal"]) and set(rows["gauge"]) <= {0.5, 2, 8}
    assert not pd.concat([X, rows]).duplicated().any()


def test_frames_go_by_name(X):
    frame = pd.DataFrame({"b": X[:, 1], "note": "x", "a": X[:, 0]})
    rows = suggest(frame, bowl(X), {"a": (0, 1), "b": (0, 1)}, random_state=0)
    assert_allclose(rows[["a", "b"]], suggest(X, bowl(X), SQUARE, random_state=0), atol=1e-6)


def test_a_finite_space_runs_out_without_a_repeat():
    grid = np.array([(a, b) for a in range(3) for b in range(3)])
    with pytest.warns(UserWarning, match="Only 2 of the 4"):
        rows = suggest(grid[2:], bowl(grid[2:]), [range(3), (0, 2, "int")], 4, random_state=0)
    assert_array_equal(cdist(grid[:2], rows).min(axis=1), 0)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"bounds": [(1, 0), (0, 1)]}, "lower end must come first"),
        ({"bounds": [(0, 1, "log"), (0, 1)]}, "above 0"),
        ({"bounds": [(0, np.inf), (0, 1)]}, "finite"),
        ({"bounds": [(0, None), (0, 1)]}, "finite"),
        ({"bounds": [(None, None), (0, 1)]}, "finite"),
        ({"bounds": [(0, 1, "lin"), (0, 1)]}, "only 'log' and 'int'"),
        ({"bounds": [(0, 1)]}, "X has 2 columns"),
        ({"bounds": [["a", "b"], (0, 1)]}, r"row 0 .* is not one of \['a', 'b'\]"),
        ({"y": [1.0]}, "X has 16 runs"),
        ({"y": np.ones((16, 2))}, "only one target"),
        ({"n": 0}, "n=0"),
        ({"goal": "best"}, "minimize, maximize, explore"),
        ({"goal": "explore", "constraints": np.ones(16)}, "takes no constraints"),
        ({"pending": [[0.5, np.nan]]}, "pending, row 0"),
    ],
)
def test_bad_input_is_refused_by_name(X, change, words):
    with pytest.raises(ValueError, match=words):
        suggest(**{"X": X, "y": bowl(X), "bounds": SQUARE} | change)


def test_a_code_marks_a_failed_run():
    X = np.random.default_rng(0).random((9, 2))
    y = np.append(np.nan, X[1:].sum(axis=1))
    with pytest.warns(UserWarning, match="-999 in y looks like a code"):
        coded = suggest(X, np.nan_to_num(y, nan=-999), [(0, 1)] * 2, random_state=0)
    assert (coded == suggest(X, y, [(0, 1)] * 2, random_state=0)).all()
