"""`scales`, `periods` and `noise`."""

import numpy as np
import pandas as pd
import pytest
from estimators.quick import classifier, regressor, rmse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from training.test_scaling import hints_of

from rbfront import RBFForecaster, load
from rbfront.export.rows import drawn_rows
from rbfront.network.features import encode

DECLARED = {"scales": {"pressure": "log"}, "periods": {1: 360}}


def table(n, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"pressure": 10 ** rng.uniform(-3, 3, n), "angle": rng.uniform(0, 360, n)})
    return X, pd.Series(9 + np.log(X.pressure) + np.cos(np.radians(X.angle - 40)), name="flow")


X, y = table(60)
NEW, TRUTH = table(200, 1)


@pytest.fixture(scope="module")
def model():
    bump = np.exp(np.sin(np.radians(X.angle)) * np.tanh(np.log(X.pressure)))
    return regressor(**DECLARED).fit(X, y + bump).select(2)


@pytest.mark.filterwarnings("ignore:Neighbouring rows")
@pytest.mark.parametrize("search", ["memetic", "moea", "de", "newrb"])
def test_a_law_that_is_straight_on_the_declared_scales_is_found_and_extends(search):
    fitted = regressor(search=search, trend="linear", max_units=1, regularization=0, **DECLARED)
    fitted.set_params(effort=1 if search == "newrb" else 0.05, target_bounds=None)
    far = NEW.assign(pressure=NEW.pressure / 500, angle=NEW.angle - 720)
    assert rmse(fitted.fit(X, y).predict(far), TRUTH - np.log(500)) < 1e-3


def test_the_model_is_periodic_and_finite_at_zero_and_below(model):
    turned = NEW.assign(angle=NEW.angle + 3 * 360)
    assert_allclose(model.predict(turned), model.predict(NEW), rtol=1e-11)
    assert model.is_extrapolating(turned).mean() < 0.1
    beyond = NEW[:3].assign(pressure=[0, -1, -1e200])
    assert (abs(model.predict(beyond)) < 100).all() and model.is_extrapolating(beyond).all()


def test_the_far_side_of_the_circle_is_extrapolation():
    angles = np.linspace(-60, 60, 40)[:, None] % 360
    fitted = classifier(periods={0: 360}).fit(angles, angles[:, 0] < 180)
    assert_array_equal(fitted.is_extrapolating([[0], [720], [-330], [180]]), [0, 0, 0, 1])
    drawn = drawn_rows(fitted.model_)
    assert drawn.min() < -50 and drawn.max() > 50 and abs(drawn).max() < 120


def test_gradients_follow(model):
    for k, name in enumerate(NEW):
        h = 1e-6 * NEW[name]
        up, down = (model.predict(NEW.assign(**{name: NEW[name] + d})) for d in (h, -h))
        assert_allclose(model.gradient(NEW)[:, k] * h, (up - down) / 2, atol=1e-12)


def test_the_parameters_travel_with_the_model(model, tmp_path):
    model.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert clone(loaded).get_params() == model.get_params()
    assert_array_equal(loaded.predict(NEW), model.predict(NEW))


def test_a_warm_start_and_a_checkpoint_notice_other_declarations(tmp_path):
    warm = regressor(warm_start=True).fit(X, y).set_params(**DECLARED).fit(X, y)
    assert [feature.kind for feature in warm.network_.features] == ["log", "sine", "cosine"]
    saving = regressor(checkpoint=tmp_path / "run", **DECLARED).fit(X, y).fit(X, y)
    with pytest.raises(ValueError, match="made with scales"):
        saving.set_params(scales=None).fit(X, y)


def test_a_declared_column_is_neither_tamed_nor_taken_for_row_numbers():
    rng = np.random.default_rng(0)
    rows = np.c_[np.arange(60), np.sinh(4 * rng.normal(size=60))]
    fitted = regressor(periods={0: 7}, scales={1: "linear"}).fit(rows, rng.normal(size=60))
    assert [feature.kind for feature in fitted.network_.features] == ["sine", "cosine", "linear"]


def test_a_circle_stays_round_on_a_short_arc_of_time():
    times = pd.DataFrame({"when": pd.date_range("2024-01-01", periods=30, freq="10min")})
    fitted = regressor(periods={"when": 86400}).fit(times, np.arange(30.0) ** 2)
    z = encode(fitted.network_.features, fitted.to_raw(times))
    steps = np.linalg.norm(np.diff(z), axis=0)
    assert_allclose(steps, steps[0])
    assert_allclose((z**2).mean(), 1)


def test_hints_carry_what_is_fixed():
    Y = pd.DataFrame({"rate": np.exp(5 * y), "flow": y, "other": y**2})
    scales = {"rate": "log", "flow": "linear", "pressure": "linear"}
    hints = hints_of(regressor(scales=scales, noise=0), X, Y)
    assert hints.exact and hints.unwarps[1].is_identity
    assert_array_equal(hints.free_inputs, [False, True])
    assert_array_equal(hints.free_targets, [False, False, True])
    sums = hints.unwarps[0].inverse(Y.rate / Y.rate.std(ddof=0))
    assert_allclose(sums, (y - y.mean()) / y.std(ddof=0), atol=1e-10)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"scales": "log"}, "scales must be a dict"),
        ({"scales": {0: "sqrt"}}, "'log' or 'linear'"),
        ({"scales": {True: "log"}}, "scales must be a dict"),
        ({"periods": {1: 0}}, "positive numbers"),
        ({"periods": {1: np.inf}}, "positive numbers"),
        ({"noise": 0.1}, "noise must be 'auto' or 0"),
        ({"scales": {"presure": "log"}}, r"'presure'.*\['pressure'.*'flow'"),
        ({"scales": {5: "log"}}, "the key 5"),
        ({"periods": {"flow": 3}}, "periods has the key 'flow'"),
        ({"scales": {0: "log", "pressure": "log"}}, "'pressure' twice"),
        ({"scales": {1: "linear"}, "periods": {1: 360}}, "'angle' is in both"),
        ({"periods": {"kind": 2}}, "'kind' is a category"),
        ({"scales": {"when": "log"}}, "'when', a time"),
        ({"scales": {"gap": "log"}}, "'gap', which is 0 in row 107"),
        ({"scales": {"flow": "log"}, "shape": "axis"}, "'flow'.*shape='axis'"),
        ({"noise": 0, "search": "de"}, "noise=0 .* search='de'"),
    ],
)
def test_a_declaration_that_cannot_hold_is_refused(params, message):
    when = pd.to_datetime(X.angle, unit="D")
    rows = X.assign(kind=["a", "b"] * 30, when=when, gap=abs(X.index - 7.0) / 3)
    labels, weights = X.index + 100, np.arange(60) > 1
    with pytest.raises(ValueError, match=message):
        regressor(**params).fit(rows.set_axis(labels), y.set_axis(labels), weights)


def test_exact_samples_must_not_contradict_each_other():
    angles = np.linspace(0, 2 * np.pi, 9)[:, None]
    exact = regressor(noise=0, periods={0: 2 * np.pi})
    assert hints_of(exact, angles, np.sin(angles[:, 0])).exact
    with pytest.raises(ValueError, match=r"0.0 in row 0 and 8.0 in row 8"):
        exact.fit(angles, np.arange(9.0))
    with pytest.raises(ValueError, match="not for classes"):
        classifier(noise=0).fit(X, y > 9)


def test_a_forecaster_declares_each_lag(tmp_path):
    sales = pd.Series(1.03 ** np.arange(60) * y.to_numpy() ** 0.1, name="sales")
    template = regressor(cv=2, max_units=1, scales={"sales": "log"}, periods={"angle": 360})
    RBFForecaster(template, lags=2).fit(sales, X[["angle"]]).save(tmp_path / "saved.json")
    loaded = load(tmp_path / "saved.json")
    assert loaded.regressor.scales == {"sales": "log"} and not loaded.differenced_
    assert loaded.regressor_.scales.keys() == {"sales[t]", "sales[t-1]", "sales[t+1]"}
    assert loaded.regressor_.periods == {"angle[t]": 360, "angle[t-1]": 360}
    with pytest.raises(ValueError, match="difference cannot go with a logarithm"):
        loaded.set_params(difference=True).fit(sales, X[["angle"]])
