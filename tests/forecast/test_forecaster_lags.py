"""The automatic lags, on processes whose true memory is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from rbfront import RBFForecaster, RBFRegressor


def fit(series, exog=None, horizon=1):
    regressor = RBFRegressor(max_units=0, regularization=0, cv=None, random_state=0)
    return RBFForecaster(regressor, horizon=horizon).fit(series, exog)


def noise(n, seed=0):
    return np.random.default_rng(seed).normal(size=n)


def test_noise_gets_one_lag_and_an_autoregression_its_order():
    assert fit(noise(500)).lags_ == [0]
    assert fit(lfilter([1], [1, -0.5, 0.3, -0.4], noise(500))).lags_ == [0, 1, 2]


def test_a_dependence_that_no_line_sees_is_found():
    series = noise(600)
    for t in range(3, 600):
        series[t] = 2 * np.cos(2 * series[t - 3]) + 0.2 * series[t]
    assert 2 in fit(series).lags_


def test_a_delayed_external_input_is_reached():
    push = noise(400)
    assert 4 in fit(np.roll(push, 5) + 0.1 * noise(400, 1), push).lags_


@pytest.mark.parametrize(
    ("frequency", "season", "n", "horizon"),
    [
        ("MS", 12, 36, 1),
        ("MS", 12, 120, 3),
        ("h", 24, 500, 1),
        ("h", 168, 900, 1),
        (None, 37, 300, 1),
    ],
)
def test_a_seasonal_series_gets_its_season(frequency, season, n, horizon):
    series = noise(season)[np.arange(n) % season] + 0.1 * noise(n, 1)
    if frequency:
        series = pd.Series(series, pd.date_range("2020", periods=n, freq=frequency))
    assert season - horizon in fit(series, horizon=horizon).lags_


def test_the_choice_does_not_depend_on_units():
    series = lfilter([1], [1, -0.5, 0.3, -0.4], noise(200))
    assert fit(1e9 + 1e-3 * series).lags_ == fit(1e-150 * series).lags_ == fit(series).lags_


def test_a_trend_with_a_season_is_differenced_and_continued():
    t = np.arange(168)
    truth = 100 + 2 * t + 20 * noise(12)[t % 12]
    forecaster = fit(truth[:144] + noise(144, 1))

    assert forecaster.differenced_
    assert "y[t-11]-y[t]" in forecaster.regressor_.feature_names_in_
    assert np.abs(forecaster.forecast(24) - truth[144:]).max() < 8  # The trend alone adds 48


def test_a_trend_that_an_external_input_sets_is_predicted_to_its_noise():
    push = np.arange(200) + 5 * noise(200)
    series = np.append(0, push[:-1]) + 0.1 * noise(200, 1)
    forecaster = fit(series, push)
    assert np.nanstd(forecaster.predict(series, push) - series) < 0.12
