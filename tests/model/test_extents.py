import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rbfront.model.extents import extents_of
from rbfront.network import Feature

pytestmark = pytest.mark.filterwarnings("error")


def extents(raw, categories=()):
    kinds = ("equals" if k in categories else "linear" for k in range(raw.shape[1]))
    return extents_of([Feature(*pair) for pair in enumerate(kinds)], raw, raw)


def explained(raw, categories=()):
    return np.array([extent.explained for extent in extents(raw, categories)])


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.floats(-1e300, 1e300), min_size=1, max_size=6))
def test_an_extent_holds_the_values_closely(values):
    (extent,) = extents(np.array([*values, np.nan])[:, None])
    slack = 0.002 * (max(values) - min(values))
    assert 0 <= min(values) - extent.low <= slack + 4 * np.spacing(abs(extent.low))
    assert 0 <= extent.high - max(values) <= slack + 4 * np.spacing(abs(extent.high))
    assert (
        np.sign([extent.low, extent.high]).tolist() == np.sign([min(values), max(values)]).tolist()
    )


@pytest.mark.parametrize("shape", [(12, 3), (30, 20), (150, 10)])
def test_chance_is_seldom_taken_for_a_tie(shape):
    rng = np.random.default_rng(0)
    draws = [draw(size=shape) for draw in (rng.uniform, rng.lognormal) for _ in range(25)]
    assert sum(explained(raw).any() for raw in draws) <= 2


def test_a_full_grid_has_no_tie():
    grid = np.array(list(itertools.product([0, 1], [1, 10, 100], range(4))), float)
    assert not explained(grid, categories=[2]).any()


def test_a_copy_is_found_in_three_distinct_rows():
    assert explained(np.array([[0.0, 2], [1, 0], [2, 1]]), categories=[0, 1]).tolist() == [1, 1]


def test_the_share_is_the_squared_correlation():
    raw = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], 1000)
    assert explained(raw) == pytest.approx(np.corrcoef(raw.T)[0, 1] ** 2, abs=0.03)


@pytest.mark.parametrize("law", [np.add, np.divide, lambda a, b: (a - 1.5) ** 2])
def test_a_derived_input_is_found_among_free_ones(law):
    raw = np.random.default_rng(0).uniform(1, 2, (80, 4))
    raw[:, 3] = law(raw[:, 0], raw[:, 1])
    shares = explained(raw)
    assert min(shares[[0, 3]]) > 0.9
    assert shares[2] == 0


def test_a_number_that_follows_a_category_is_found_despite_gaps():
    rng = np.random.default_rng(0)
    codes = rng.integers(6, size=200)
    raw = np.column_stack([codes, np.array([3, 0, 5, 1, 4, 2])[codes] + rng.random(200)])
    raw[::25, 0] = raw[1::25, 1] = np.nan
    assert explained(raw, categories=[0])[1] > 0.7
