import numpy as np
import pandas as pd
import pytest
from estimators.quick import classifier, hill_samples, regressor
from numpy.testing import assert_allclose, assert_array_equal

from rbfront.data.columns import Column
from rbfront.data.rounding import is_constant
from rbfront.training.preparing import Setup
from rbfront.training.scaling import choose_features
from rbfront.training.settings import Settings

COLUMNS = {
    "normal": ("linear", lambda rng, n: rng.normal(size=n)),
    "lognormal": ("linear", lambda rng, n: rng.lognormal(0, 2.5, n)),
    "mirrored": ("linear", lambda rng, n: 7 - rng.lognormal(0, 2, n)),
    "log-uniform": ("linear", lambda rng, n: 10 ** rng.uniform(-9, 0, n)),
    "often zero": ("linear", lambda rng, n: rng.lognormal(0, 2, n) * (rng.random(n) < 0.5)),
    "both sides": ("asinh", lambda rng, n: np.r_[-300, 400, rng.standard_cauchy(n)]),
    "far out": ("asinh", lambda rng, n: np.r_[1e6, 2e6, rng.normal(size=n)]),
}
ROUNDED = [0.3, 0.1 + 0.2, float(np.float32(0.3))]


@pytest.mark.parametrize("name", COLUMNS)
@pytest.mark.parametrize("n", [60, 300, 5000])
def test_only_tails_that_no_logarithm_evens_are_tamed(name, n):
    kind, draw = COLUMNS[name]
    raw = np.column_stack([draw(np.random.default_rng(seed), n) for seed in range(10)])
    features = choose_features([Column("x")] * 10, raw, "standard", tames=True)
    assert [feature.kind for feature in features] == [kind] * 10


def test_rounding_is_told_from_a_small_spread():
    single, noise = np.float32(0.3), np.random.default_rng(0).normal(size=5)
    for values in (ROUNDED, [single, np.nextafter(single, 1)], [6e23, np.float32(6e23)], [0, 0]):
        assert is_constant(np.array(values, float))
    for values in (1e9 + noise, 1.7e9 + np.arange(2), 1e-300 * noise, 1e300 + 1e291 * noise):
        assert not is_constant(values)


def test_a_rounded_constant_is_constant_as_an_input_and_as_a_target():
    X, y = hill_samples()
    setting = np.resize(ROUNDED, len(X))
    model = regressor().fit(np.c_[X, setting], np.c_[y, setting])
    rows = np.array([[0, 0, value] for value in (*ROUNDED, 0.31)])
    assert_allclose(model.predict(rows), [[model.predict(rows)[0, 0], 0.3]] * 4, rtol=1e-12)
    assert_array_equal(model.is_extrapolating(rows), [False, False, False, True])


def hints_of(estimator, X, y):
    data = estimator._dataset(X, y, None, None)
    return Setup(data, Settings.of(estimator.get_params(deep=False)), 0, None).problem.hints


def test_hints_say_what_is_free_and_where_zero_lies():
    X, y = hill_samples()
    x, times = X[:, 0] + 3, pd.to_datetime(1e6 * X[:, 1], unit="s")
    table = pd.DataFrame({"x": x, "kind": np.where(y > 1, "a", "b"), "when": times})
    hints = hints_of(regressor(), table, y)
    assert_array_equal(hints.free_inputs, [True, False, False])
    assert_allclose(hints.input_zeros, [-x.mean() / x.std(), np.nan, np.nan])
    assert_allclose(hints.target_zeros, [-y.mean() / y.std()])
    assert hints.free_targets.all() and not hints_of(classifier(), X, y > 1).free_targets.any()
    assert hints_of(regressor(shape="axis"), X, y) is hints_of(regressor(search="de"), X, y) is None


def test_extrapolation_is_judged_in_decades_where_the_rows_span_them():
    x = np.logspace(-4, 0, 60)[:, None]
    model = regressor(max_units=1).fit(x, np.log(x[:, 0]))
    assert model.network_.features[0].kind == "linear"
    assert not model.is_extrapolating(np.logspace(-4, 0, 333)[:, None]).any()
    assert model.is_extrapolating([[-1e-3], [30]]).all()
