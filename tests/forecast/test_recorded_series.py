"""Series as they are really recorded: spikes, steps, codes, slow seasons and floors."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

from rbfront import RBFForecaster, RBFRegressor, load
from rbfront.datasets import mackey_glass
from rbfront.forecast.cycles import cycles
from rbfront.forecast.screening import CODE, SPIKE, STEP, Screen
from rbfront.forecast.series import Externals, read_series

T = np.arange(132)
MONTHS = pd.date_range("2010", periods=132, freq="MS")
SEASON = 100 + 15 * np.sin(np.pi * T / 6)


def noise(n=132, seed=0):
    return np.random.default_rng(seed).normal(size=n)


def fit(series, exog=None, **params):
    regressor = RBFRegressor(effort=0.05, max_units=1, cv=2, random_state=0, **params)
    return RBFForecaster(regressor).fit(series, exog)


def rmse(a, b):
    return np.sqrt(np.mean((np.asarray(a) - b) ** 2))


def findings(series, exog=None):
    externals = Externals.learn(exog)
    record = externals.beside(read_series(series, "series"), exog)
    screen = Screen(spikes=True, steps=True).learn_codes(record, externals.columns)
    return [(found.position, found.reason) for found in screen.cleaned(record)[1]]


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize(
    ("change", "place", "reason"),
    [
        (400 * (T == 40), 40, SPIKE),
        (-60 * (T == 0), 0, SPIKE),
        (400 * (T == 119), 119, SPIKE),
        (200 * (T >= 70), 70, STEP),
        (-50 * (T >= 115), 115, STEP),
    ],
)
def test_a_spike_or_a_step_leaves_the_season_and_is_reported(change, place, reason, dated):
    series = pd.Series(SEASON + change + 2.5 * noise(), MONTHS if dated else T)[:120]
    with pytest.warns(UserWarning, match=reason):
        forecaster = fit(series)
    assert rmse(forecaster.forecast(12), (SEASON + change)[120:]) < 4  # The season's size is 10.6.
    row = str(MONTHS[place]) if dated else place
    assert forecaster.outliers_.to_numpy().tolist() == [[row, "y", series.iloc[place], reason]]
    assert forecaster.forecast(12, history=series).equals(forecaster.forecast(12))


@pytest.mark.filterwarnings("ignore::rbfront.errors.OutlierWarning")
def test_a_code_is_a_gap_in_the_series_its_inputs_and_a_history(tmp_path):
    series, exog = SEASON / 5 + noise(), 30 + noise(seed=1)
    lost = np.isin(T, [9, 10, 11, 12, 50, 77, 130])
    coded, blank = ([np.where(lost, x, v) for v in (series, exog)] for x in (-200, np.nan))
    with pytest.warns(UserWarning, match="-200 at 9 and 6 more"):
        forecaster = fit(*coded)
    forecaster.save(tmp_path / "model.json")
    with pytest.warns(UserWarning, match="has gaps"):
        expected = fit(*blank)
    loaded = load(tmp_path / "model.json")
    assert list(forecaster.outliers_.reason) == [CODE] * 14
    assert not hasattr(loaded, "outliers_")
    assert_array_equal(loaded.forecast(5, exog), expected.forecast(5, exog))
    assert_array_equal(loaded.predict(*coded), expected.predict(*blank))
    assert_array_equal(
        loaded.forecast(5, exog, coded[0][:52], history_exog=coded[1][:52]),
        expected.forecast(5, exog, blank[0][:52], history_exog=blank[1][:52]),
    )


REAL = {
    "chaos": mackey_glass(600),
    "bursts": noise(600) * np.exp(lfilter([0.4], [1, -0.95], noise(600, 1))),
    "decay": 0.5 ** np.arange(40),
    "rare demand": np.where(noise(300) > 1.8, 5 + noise(300, 1), 0),
    "two Decembers": pd.Series(100 + 90 * (T % 12 == 11) + noise(), MONTHS)[:30],
    "a steady pulse": 50 * (np.arange(300) % 70 == 9) + noise(300),
    "closed on Sundays": (T % 7 > 0) * (100 + noise()),
    "on and off": 50 * (np.arange(400) // 40 % 2) + noise(400),
    "sawtooth": np.arange(200) % 50 + 0.1 * noise(200),
    "shocks that fade": lfilter([1], [1, -0.6], noise() + 40 * (T == 60)),
}


@pytest.mark.parametrize("name", REAL)
def test_what_belongs_to_a_series_is_kept(name):
    assert findings(REAL[name]) == []


def test_a_stretch_at_another_level_is_two_steps():
    assert findings(SEASON + noise() + 300 * (abs(T - 51) < 2)) == [(50, STEP), (53, STEP)]


def test_a_code_is_found_in_a_series_of_both_signs():
    assert findings(np.where(np.isin(T, [5, 40, 41, 99]), -200, SEASON - 100 + noise())) == [
        (position, CODE) for position in (5, 40, 41, 99)
    ]


def test_a_peak_that_an_external_input_explains_is_kept():
    promotion = 1.0 * np.isin(T, [20, 71, 90])
    series = 100 + 80 * np.roll(promotion, 1) + noise()
    assert findings(series) == [(21, SPIKE), (72, SPIKE), (91, SPIKE)]
    assert findings(series, promotion) == []


@pytest.mark.parametrize("period", [57.3, 250, 400])
def test_a_slow_season_is_found_under_noise_and_a_trend(period):
    t = np.arange(1500)
    series = np.sin(2 * np.pi * t / period) + t / 500 + 0.5 * noise(1500)
    assert cycles(series) == [pytest.approx(period, rel=0.01)]


def test_noise_and_random_walks_have_no_season():
    found = [cycles(f(noise(300, seed))) for seed in range(20) for f in (np.array, np.cumsum)]
    assert sum(map(bool, found)) <= 4


def test_a_series_that_was_never_negative_stays_so_unless_told():
    sales = (200 - 3.2 * T[:54]) + noise(54)
    forecaster = fit(sales)
    assert forecaster.forecast(18).min() == forecaster.forecast_interval(18)[0].min() == 0
    assert forecaster.forecast(18, history=sales - 50).max() < 0
    assert fit(sales, target_bounds=None).forecast(18).min() < -15
    assert fit(sales, target_bounds=(10, None)).forecast(18).min() == 10


def test_a_growing_season_is_smoothed_in_logarithms_and_saved(tmp_path):
    truth = SEASON * 1.015**T
    series = pd.Series(truth * (1 + 0.02 * noise()), MONTHS)
    forecaster = fit(series[:120])
    assert forecaster.smoothing_share_ > 0.5
    assert_allclose(forecaster.forecast(12), truth[120:], rtol=0.06)
    assert forecaster.forecast(1).item() == pytest.approx(forecaster.predict(series).iloc[120])

    forecaster.save(path := tmp_path / "model.json")
    assert_array_equal(load(path).forecast_interval(12), forecaster.forecast_interval(12))
    assert forecaster.set_params(smoothing=False).fit(series).smoothing_share_ == 0


def test_cycles_that_nearly_repeat_all_count_as_rows():
    wave = np.sin(0.7 * T) ** 3 + 0.02 * noise()
    regressor = RBFRegressor(effort=0.05, max_units=2, cv=2, random_state=0)
    front = RBFForecaster(regressor, lags=[0, 1, 3], horizon=3).fit(wave[:120]).front_
    assert front.with_units(2).validation_error < 0.6 * front.with_units(0).validation_error


def test_intervals_of_an_autoregression_widen_as_theory_says():
    series = lfilter([1], [1, -0.8], noise(2000))
    forecaster = RBFForecaster(RBFRegressor(max_units=0, cv=2), lags=1).fit(series)
    lower, upper = forecaster.forecast_interval(12, coverage=0.9)
    deviation = np.sqrt(np.cumsum(0.64 ** np.arange(12)))
    assert_allclose((upper - lower) / 2, 1.645 * deviation, rtol=0.15)


def test_intervals_need_a_share_and_validation():
    unvalidated = RBFForecaster(RBFRegressor(max_units=0, cv=None)).fit(noise())
    with pytest.raises(ValueError, match="coverage must lie"):
        unvalidated.forecast_interval(3, coverage=90)
    with pytest.raises(ValueError, match="Fit with a cv"):
        unvalidated.forecast_interval(3)
