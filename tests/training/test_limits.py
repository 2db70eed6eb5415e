import numpy as np
import pytest
from estimators.quick import hill_samples, regressor


@pytest.mark.parametrize(
    ("shape", "n_targets", "params", "cause"),
    [
        ((20, 5001), 1, {}, "5,001 inputs, and the limit is 5,000"),
        ((20, 2), 257, {"basis": None}, "257 targets without a basis, and the limit is 256"),
        ((3000, 2), 1, {"max_units": 2001}, "2,001 units, and the limit is 2,000"),
        ((2001, 2), 1, {"noise": 0, "max_units": None}, "2,001 exact rows, and the limit is 2,000"),
    ],
)
def test_a_fit_past_a_limit_is_refused_with_a_remedy(shape, n_targets, params, cause):
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match=rf"{cause}\. (Select|Fit|Lower|Each) "):
        regressor(**params).fit(rng.random(shape), rng.random((shape[0], n_targets)))


def test_a_huge_max_units_on_a_small_table_means_one_unit_a_row():
    assert regressor(max_units=10**6).fit(*hill_samples(40)).front_.sizes[-1] == 40
