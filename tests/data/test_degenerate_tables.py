"""Under the defaults, no table gives a traceback, a NaN or a numerical warning."""

import numpy as np
import pandas as pd
import pytest
from estimators.quick import hill_samples

from rbfront import RBFClassifier, RBFRegressor, load

pytestmark = [
    pytest.mark.filterwarnings("error::RuntimeWarning"),
    pytest.mark.filterwarnings("ignore::UserWarning"),  # Advice on the table
]

X, y = hill_samples(40)
NORMAL = np.random.default_rng(0).normal(size=(40, 3000))
LONG, LONG_Y = hill_samples(1600)
NOISY_Y = LONG_Y + np.random.default_rng(1).normal(0, 0.5, 1600)
DAYS = pd.Timestamp("2020") + pd.to_timedelta(400 * X[:, 0], unit="D")
TABLES = {
    **{f"{n} rows": (X[:n], y[:n]) for n in range(1, 6)},
    "3 positive rows": (np.exp(X[:3]), np.exp(y[:3])),
    "a constant target": (X, 0 * y + 3),
    "a constant target among several": (X, np.c_[y, 0 * y + 3, np.exp(3 * y)]),
    "a target that is constant but once": (X, np.arange(40) == 7),
    "constant inputs": (0 * X, y),
    "an input that is constant but once": (np.c_[X, np.arange(40) == 7], y),
    "only such an input": (np.eye(40)[:, 7:8], y),
    "one row repeated": (X[[0] * 40], y[[0] * 40]),
    "two rows repeated": (X[[0, 1] * 20], y[[0, 1] * 20]),
    "three rows repeated": (X[[0, 1, 2] * 13], y[[0, 1, 2] * 13]),
    "two levels": (NORMAL[:, :4] > 0, y),
    "twin inputs": (X[:, [0, 0, 0]], np.sin(3 * X[:, 0])),
    "sixty decades": (10 ** (30 * X), 10 ** (30 * X[:, 0])),
    "a far outlier": (np.r_[X[1:], [[1e12, 0]]], np.r_[y[1:], -1e12]),
    "a huge weight": (X, y, np.r_[1e300, np.ones(39)]),
    "weights over many decades": (X, y, 10 ** (40 * X[:, 0])),
    "300 inputs": (NORMAL[:, :300], NORMAL[:, 0] ** 3),
    "3000 inputs": (NORMAL[:10], y[:10]),
    "many targets": (X, X @ NORMAL[:2, :20] + y[:, None]),
    "gaps": (np.where(NORMAL[:, :2] > 0, np.nan, X), y),
    "dates": (pd.DataFrame({"day": DAYS, "kind": list("abcd") * 10}), y),
}


def assert_sound(model, rows, tmp_path=None):
    assert np.isfinite(model.front_.to_frame()["train_error"]).all()
    for size in model.front_.sizes:
        one = model.select(size)
        assert np.isfinite(getattr(one, "predict_proba", one.predict)(rows)).all()
    if isinstance(rows, np.ndarray):  # A gap has no slope, and nor has a frame's category.
        assert np.isfinite(model.gradient(np.nan_to_num(rows[:5]))).all()
    if tmp_path:  # Loading checks every number.
        model.save(tmp_path / "model.json")
        assert (load(tmp_path / "model.json").predict(rows) == model.predict(rows)).all()


def quick(estimator=RBFRegressor, **params):
    return estimator(effort=0.003, random_state=0, **params)


@pytest.mark.parametrize("name", TABLES)
def test_a_regressor(name, tmp_path):
    assert_sound(quick().fit(*TABLES[name]), TABLES[name][0], tmp_path)


@pytest.mark.parametrize("name", [name for name in TABLES if "target" not in name][1:])
def test_a_classifier(name, tmp_path):
    rows, _, *weights = TABLES[name]
    assert_sound(quick(RBFClassifier).fit(rows, np.arange(len(rows)) % 2, *weights), rows, tmp_path)


@pytest.mark.parametrize(
    "name", ["1 rows", "2 rows", "3 rows", *(n for n in TABLES if "target" in n), "300 inputs"]
)
def test_exact_rows(name):
    assert_sound(quick(noise=0, cv=None).fit(*TABLES[name]), TABLES[name][0])


@pytest.mark.parametrize("n_classes", [20, 40])
def test_many_classes(n_classes):
    assert_sound(quick(RBFClassifier).fit(X, y.argsort().argsort() * n_classes // 40), X)


@pytest.mark.parametrize("trend", ["none", "constant", "linear"])
@pytest.mark.parametrize("long", [False, True], ids=["short", "long"])
def test_every_trend(trend, long, tmp_path):
    rows, target = (LONG, NOISY_Y) if long else (X, y)
    assert_sound(quick(trend=trend, cv=2).fit(rows, np.exp(target)), rows, tmp_path)
    assert_sound(quick(RBFClassifier, trend=trend, cv=2).fit(rows, target > 0.5), rows, tmp_path)


@pytest.mark.parametrize("max_time", [1e-9, 0.003, 0.03])
@pytest.mark.parametrize("noise", ["auto", 0])
def test_next_to_no_time(max_time, noise):
    assert_sound(quick(max_time=max_time, noise=noise).fit(X, y), X)
    assert_sound(quick(max_time=max_time).fit(LONG, NOISY_Y), LONG)
    assert_sound(quick(RBFClassifier, max_time=max_time).fit(X, y > 0.5), X)


@pytest.mark.parametrize(("least", "most"), [(0, 11), (0, 33), (13, 13), (37, None), (7, 70)])
@pytest.mark.parametrize("estimator", [RBFRegressor, RBFClassifier])
def test_limits_on_the_size_hold_on_many_rows(estimator, least, most):
    model = quick(estimator, min_units=least, max_units=most, cv=None)
    sizes = model.fit(LONG, NOISY_Y if estimator is RBFRegressor else NOISY_Y > 0.5).front_.sizes
    assert sizes[0] == least and sizes[-1] == (most or sizes[-1])
    assert_sound(model, LONG)


@pytest.mark.parametrize("estimator", [RBFRegressor, RBFClassifier])
def test_warm_starts_on_ever_more_rows(estimator):
    rows, target = np.c_[np.exp(2 * LONG), np.roll(LONG, 1, axis=0)], np.exp(NOISY_Y)
    model = quick(estimator, warm_start=True, cv=2)
    for n in (8, 30, 1600, 20):
        model.fit(rows[:n], target[:n] if estimator is RBFRegressor else target[:n] > 1.5)
        assert_sound(model, rows)
