import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import KFold, TimeSeriesSplit

from rbfront import RBFForecaster, RBFRegressor, load
from rbfront.model.document import read_document, write_document
from rbfront.search import SEARCHES

N = 120
MONTHS = pd.date_range("2010-01-31", periods=N + 12, freq="ME", name="month")


def quick(**params):
    return RBFRegressor(**{"effort": 0.05, "max_units": 2, "cv": 2, "random_state": 0} | params)


def linear(**params):
    """Least squares, whose right answers can be worked out."""
    return quick(max_units=0, shape="axis", regularization=0, **params)


@pytest.fixture(scope="module")
def exog():
    rng = np.random.default_rng(0)
    sky = rng.choice(["clear", "rain", "snow"], len(MONTHS))
    return pd.DataFrame({"price": rng.normal(size=len(MONTHS)), "sky": sky}, MONTHS)


@pytest.fixture(scope="module")
def whole(exog):
    """s(t + 1) = 0.5 s(t) + 2 price(t - 1) + 3 [it rains at t], exactly."""
    push = 2 * exog.price.shift(2).fillna(0) + 3 * (exog.sky.shift(1) == "rain")
    return (2 * push.ewm(alpha=0.5, adjust=False).mean()).rename("sales")


@pytest.fixture(scope="module")
def sales(whole):
    return whole[:N]


@pytest.fixture(scope="module")
def driven(sales, exog):
    return RBFForecaster(linear(), lags=2).fit(sales, exog)


@pytest.fixture(scope="module")
def wave():
    return np.sin(0.7 * np.arange(N)) ** 3 + np.random.default_rng(1).normal(0, 0.02, N)


@pytest.fixture(scope="module")
def curved(wave):
    return RBFForecaster(quick(), lags=[3, 0, 1], horizon=3).fit(wave).select(n_units=2)


def test_predictions_are_those_of_least_squares_on_shifted_columns(wave):
    series = pd.Series(wave)
    design = pd.concat([series.shift(2), series.shift(6), series * 0 + 1], axis=1)
    expected = design @ np.linalg.lstsq(design[6:], series[6:])[0]

    predicted = RBFForecaster(linear(), lags=[0, 4], horizon=2).fit(wave).predict(wave)

    assert np.isnan(predicted[:6]).all()
    assert_allclose(predicted, expected, atol=1e-5)


def test_forecast_feeds_predictions_back_a_horizon_at_a_time(curved, wave):
    values = list(wave)
    for _ in range(10):
        values.append(curved.regressor_.network_.predict([values[-3], values[-4], values[-6]])[0])
    assert_allclose(curved.forecast(10), values[N:], atol=1e-12)
    assert_allclose(curved.forecast(3, history=wave[:50]), curved.predict(wave)[50:53], atol=1e-12)


def test_a_prediction_reads_nothing_within_its_horizon(curved, wave):
    changed = np.append(wave[:60], wave[60:] + 1)
    differs = ~np.isclose(curved.predict(changed), curved.predict(wave), equal_nan=True)
    assert differs.argmax() == 63


def test_inputs_have_readable_names(driven):
    names = ["sales[t]", "sales[t-1]", "price[t]", "price[t-1]", "sky[t]", "sky[t-1]"]
    assert list(driven.regressor_.feature_names_in_) == names
    assert driven.regressor_.model_.targets == ("sales[t+1]",)
    assert driven.lags_ == [0, 1]


@pytest.mark.parametrize(
    "arrange",
    [
        lambda exog: exog[N:],
        lambda exog: exog[N:-1],
        lambda exog: exog[::-1][["sky", "price"]],
        lambda exog: exog[N:].reset_index(drop=True),
        lambda exog: pl.DataFrame(exog[N:].to_dict("list")),
    ],
    ids=["dated", "just enough", "whole and reordered", "undated", "polars"],
)
def test_external_inputs_drive_a_forecast_that_continues_the_dates(driven, whole, exog, arrange):
    forecast = driven.forecast(12, arrange(exog))
    pd.testing.assert_series_equal(forecast, whole[N:], atol=1e-4, check_freq=False)


def test_history_is_continued_with_its_own_external_inputs(driven, whole, exog):
    forecast = driven.forecast(5, exog[40:], whole[30:40], history_exog=exog)
    pd.testing.assert_series_equal(forecast, whole[40:45], atol=1e-4, check_freq=False)


def test_a_steady_input_may_push_the_forecast_past_the_record(driven, sales):
    settled = driven.forecast(40, pd.DataFrame({"price": [3.0] * 40, "sky": "rain"})).iloc[-1]
    assert settled == pytest.approx((2 * 3 + 3) / 0.5, rel=1e-4)
    assert settled > sales.max() + 0.5 * np.ptp(sales)


def test_one_horizon_ahead_needs_no_future_inputs(driven, whole):
    assert driven.forecast(1).item() == pytest.approx(whole.iloc[N], abs=1e-4)
    assert driven.forecast(1, []).equals(driven.forecast(1))


def test_unsorted_dates_give_the_same_model_and_keep_their_order(driven, sales, exog):
    shuffled = sales.sample(frac=1, random_state=0)
    beside = exog.loc[shuffled.index].reset_index(drop=True)
    forecaster = RBFForecaster(linear(), lags=2).fit(shuffled, beside)
    expected = driven.predict(sales, exog)[shuffled.index]
    pd.testing.assert_series_equal(forecaster.predict(shuffled, beside), expected)


@pytest.mark.parametrize("gaps", [[20, 21, 50], [N - 2], [N - 2, N - 1]])
def test_gaps_are_named_skipped_in_training_and_predicted_through(whole, sales, exog, gaps):
    holed = sales.mask(np.isin(np.arange(N), gaps))
    holed = holed if N - 1 in gaps else holed.dropna()
    with pytest.warns(UserWarning, match=f"{len(gaps)} of its 120 .*{MONTHS[gaps[0]]}"):
        forecaster = RBFForecaster(linear(), lags=2).fit(holed, exog)

    assert_allclose(forecaster.forecast(12, exog), whole[N:], atol=1e-4)
    padded = holed.reindex(sales.index)
    reached = (padded.shift(1) + padded.shift(2)).notna()[holed.index]
    assert_allclose(forecaster.predict(holed, exog), sales[holed.index].where(reached), atol=1e-4)


def test_missing_external_rows_are_named_and_count_as_missing(driven, sales, exog):
    with pytest.warns(UserWarning, match="exog has no row for 1 of .*2010-11-30"):
        predicted = driven.predict(sales, exog.drop(MONTHS[10]))
    blanked = exog.drop(MONTHS[10]).reindex(MONTHS)
    pd.testing.assert_series_equal(predicted, driven.predict(sales, blanked))
    assert predicted[2:].notna().all()


@pytest.mark.parametrize("container", [list, pd.Series, pl.Series, pd.DataFrame, np.vstack])
def test_every_container_gives_the_same_forecast(wave, container):
    expected = RBFForecaster(linear(), lags=3).fit(wave, wave[::-1]).forecast(4, wave)
    forecaster = RBFForecaster(linear(), lags=3).fit(container(wave), container(wave[::-1]))
    assert_array_equal(forecaster.forecast(4, container(wave)), expected)


@pytest.mark.parametrize("cv", ["auto", 3, TimeSeriesSplit(3)])
def test_validation_is_in_time_order_with_a_gap_of_the_horizon(wave, cv):
    regressor = linear(cv=cv)
    splits = RBFForecaster(regressor, lags=2, horizon=4).fit(wave).regressor_.cv

    assert len(splits) == (5 if cv == "auto" else 3)
    assert all(held_out.min() - training.max() - 1 == 4 for training, held_out in splits)
    assert regressor.cv is cv
    assert not hasattr(regressor, "model_")


def test_the_front_reports_the_error_of_those_splits(wave):
    forecaster = RBFForecaster(linear(), lags=1).fit(wave)
    x, y = wave[:-1], wave[1:]
    misses = [
        np.polyval(np.polyfit(x[a], y[a], 1), x[b]) - y[b] for a, b in forecaster.regressor_.cv
    ]
    expected = np.sqrt(np.mean(np.concatenate(misses) ** 2))
    assert forecaster.front_.to_frame().validation_error[0] == pytest.approx(expected, rel=1e-4)


def test_select_on_a_series_picks_the_lowest_error_and_leaves_the_original(curved, wave):
    errors = {
        size: np.nanmean((curved.select(size).predict(wave) - wave) ** 2)
        for size in curved.front_.sizes
    }
    assert curved.select(0).select(validation=wave).n_units_ == min(errors, key=errors.get)
    assert curved.n_units_ == 2


def test_a_saved_forecaster_is_identical_and_holds_only_the_tail(driven, sales, exog, tmp_path):
    driven.save(path := tmp_path / "model.json")
    for other in (load(path), pickle.loads(pickle.dumps(driven))):
        for call in (lambda f: f.forecast(12, exog), lambda f: f.predict(sales, exog)):
            pd.testing.assert_series_equal(call(other), call(driven), check_exact=True)
        assert repr(other) == repr(driven)
    assert json.loads(path.read_text())["forecasting"]["tail"]["values"] == sales[-2:].tolist()


def test_units_and_limits_survive_saving_and_the_regressor_saves_plain(curved, tmp_path):
    limited = curved.select(1).set_params(limits=(0, None))
    limited.save(path := tmp_path / "model.json")
    assert_array_equal(load(path).forecast(50), limited.forecast(50))
    assert limited.forecast(50).min() == 0
    load(path).regressor_.save(path)
    assert type(load(path)) is RBFRegressor


@pytest.mark.parametrize("damage", [{"tail": None}, {"lags": [0, 1, 9]}, {"lags": [0, 3]}])
def test_a_damaged_forecaster_is_refused(curved, tmp_path, damage):
    curved.save(path := tmp_path / "model.json")
    document = read_document(path, "model")
    write_document(path, "model", document | {"forecasting": document["forecasting"] | damage})
    with pytest.raises(ValueError, match="damaged"):
        load(path)


def test_a_seed_fixes_the_forecast(wave):
    first = RBFForecaster(quick()).fit(wave)
    assert_array_equal(clone(first).fit(wave).forecast(20), first.forecast(20))


def test_a_warm_start_continues_on_a_longer_series(wave):
    forecaster = RBFForecaster(quick(warm_start=True), lags=2).fit(wave[:100])
    earlier = forecaster.regressor_
    assert len(forecaster.fit(wave).regressor_.history_) > len(earlier.history_)


@pytest.mark.parametrize("search", SEARCHES)
def test_every_search_validates_and_follows_a_trend(search):
    t = np.arange(N + 24)
    truth = (t + 5 * np.sin(t * np.pi / 3)) / 20  # Changes that suit newrb's spread of 1
    series = truth[:N] + np.random.default_rng(0).normal(0, 0.005, N)

    effort = 1 if search == "newrb" else 0.01
    regressor = quick(search=search, max_units=4, cv="auto", effort=effort)
    forecaster = RBFForecaster(regressor).fit(series)

    assert forecaster.front_.to_frame().validation_error.notna().any()
    forecast = forecaster.forecast(24)
    assert forecast[-6:].mean() == pytest.approx(truth[-6:].mean(), abs=0.6)  # Flat misses by 1.2


@pytest.mark.parametrize("rate", [1.05, -1.05])
def test_an_explosive_series_is_held_and_says_so(rate):
    series = rate ** np.arange(60)
    forecaster = RBFForecaster(linear(), lags=1).fit(series)
    with pytest.warns(UserWarning, match="held at a limit"):
        forecast = forecaster.forecast(20_000)

    assert np.abs(forecast).max() <= np.abs(series).max() + 5.3 * np.ptp(series)
    assert_allclose(forecast[:4], rate ** np.arange(60, 64), rtol=1e-4)
    free = forecaster.set_params(limits=None).forecast(200)
    assert free[-1] == pytest.approx(rate**259, rel=1e-2)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("slope", [2, -2, 0])
@pytest.mark.parametrize("lags", ["auto", 3])
def test_a_straight_line_is_continued(slope, lags):
    line = 7.1 + slope * np.arange(150)
    assert_allclose(RBFForecaster(quick(), lags).fit(line[:50]).forecast(100), line[50:], atol=0.5)


@pytest.mark.parametrize("n", [5, 6, 9])
def test_a_handful_of_values_is_enough(n):
    forecast = RBFForecaster(quick(cv="auto")).fit(0.5 ** np.arange(n)).forecast(3)
    assert np.abs(forecast).max() < 0.5


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"lags": 0}, "lags must be"),
        ({"lags": [-1, 0]}, "lags must be"),
        ({"lags": [0.5]}, "lags must be"),
        ({"lags": []}, "lags must be"),
        ({"lags": 118}, "too short.*need 122 consecutive values, and it has 120"),
        ({"horizon": 0}, "horizon must be"),
        ({"horizon": 500}, "too short"),
        ({"limits": (1, 0)}, "limits must be"),
        ({"difference": "yes"}, "difference must be"),
        ({"difference": True, "lags": 1}, "needs two lags"),
        ({"regressor": "newrb"}, "regressor must be"),
        ({"regressor": quick(cv=KFold(3))}, r"cv \(KFold\) is not in time order"),
        ({"regressor": quick(cv=iter([([0, 1], [119])]))}, "among the .* lagged rows"),
        ({"regressor": quick(cv=100)}, "cv=100 needs a longer series"),
    ],
)
def test_bad_settings_are_refused_by_name(wave, params, message):
    with pytest.raises(ValueError, match=message):
        RBFForecaster(**params).fit(wave)


@pytest.mark.parametrize(
    ("series", "message"),
    [
        ([], "no values"),
        ([np.nan] * 9, "no values"),
        ([1, 2, np.inf, 4], "infinite at 2"),
        ([1, 2, "three", 4], "must hold numbers.*three"),
        (np.ones((9, 2)), "one column"),
        (3.0, "one column"),
        (MONTHS, "must hold numbers"),
    ],
)
def test_bad_series_are_refused_by_name(series, message):
    with pytest.raises(ValueError, match=message):
        RBFForecaster().fit(series)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda f, s, x: f.forecast(0), "steps must be"),
        (lambda f, s, x: f.forecast(3), "exog is needed"),
        (lambda f, s, x: f.forecast(3, x[:N]), "first 2 future steps.*2020-01-31"),
        (lambda f, s, x: f.forecast(3, x[["price"]]), "In exog.*sky"),
        (lambda f, s, x: f.forecast(3, x, s), "history_exog is needed"),
        (lambda f, s, x: f.forecast(3, x, history_exog=x), "without the history"),
        (lambda f, s, x: f.forecast(3, x, s[:1], history_exog=x), "history needs 2 steps"),
        (lambda f, s, x: f.predict(s, x[N:]), "no row for 120"),
        (lambda f, s, x: f.predict(s, x.to_period()), "cannot be matched"),
        (lambda f, s, x: f.predict(s, pd.concat([x, x])), "exog has repeated dates"),
        (lambda f, s, x: f.predict(s.to_numpy(), x), "132 rows, but the series has 120"),
        (lambda f, s, x: f.predict(s.to_numpy(), x[:N][::-1]), "unsorted"),
    ],
)
def test_bad_calls_are_refused_by_name(driven, sales, exog, call, message):
    with pytest.raises(ValueError, match=message):
        call(driven, sales, exog)


def test_unfitted_and_unexpected_inputs_are_refused(curved, wave):
    with pytest.raises(NotFittedError):
        RBFForecaster().forecast(3)
    with pytest.raises(ValueError, match="fitted without any"):
        curved.forecast(3, wave)
