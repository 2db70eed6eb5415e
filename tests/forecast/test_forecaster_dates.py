"""Indexes are continued as pandas itself would continue them, or refused by name."""

import msgspec
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbfront.forecast.series import read_series
from rbfront.forecast.time_axis import TimeAxis

FREQUENCIES = "250ms 15min h 5h D 2D B W-WED 2W MS ME BMS BME SMS SME QS QE-NOV BQE YS YE-JUN 5YS"


def months_from(start, n):
    return pd.DatetimeIndex([pd.Timestamp(start) + pd.DateOffset(months=k) for k in range(n)])


INDEXES = {name: pd.date_range("1961-01-30", periods=50, freq=name) for name in FREQUENCIES.split()}
INDEXES |= {
    "hours into summer time": pd.date_range("2024-03-30", periods=50, freq="h", tz="Europe/Paris"),
    "hours out of it": pd.date_range("2024-10-26", periods=50, freq="h", tz="Europe/Paris"),
    "hours before it": pd.date_range("2024-03-29 06:00", periods=50, freq="h", tz="Europe/Paris"),
    "days across it": pd.date_range("2024-03-01 09:00", periods=50, tz="America/New_York"),
    "days before it": pd.date_range("2024-02-15", periods=50, tz="dateutil/Europe/Paris"),
    "UTC days": pd.date_range("2024-03-01", periods=50, tz="UTC").tz_convert("Europe/Paris"),
    "fixed offset": pd.date_range("2024-03-01T00:00+05:30", periods=50),
    "zoned months": pd.date_range("2020-01-01", periods=50, freq="MS", tz="Australia/Sydney"),
    "mid-month": months_from("2020-01-15 12:00", 50),
    "the 30th": months_from("2020-01-30", 50),
    "Sunday to Thursday": pd.bdate_range(
        "2024-01-01", periods=50, freq="C", weekmask="Sun Mon Tue Wed Thu"
    ),
    "opening hours": pd.date_range("2024-01-01 09:00", periods=130, freq="bh"),
    "monthly periods": pd.period_range("2020-01", periods=50, freq="M", name="month"),
    "fiscal quarters": pd.period_range("2020Q1", periods=50, freq="Q-MAR"),
    "two-day periods": pd.period_range("2020-01-01", periods=50, freq="2D"),
    "durations": pd.timedelta_range(0, periods=50, freq="9s"),
    "years": pd.Index(np.arange(1900, 1950), name="year"),
    "decades": pd.Index(np.arange(1500, 2000, 10)),
    "epoch nanoseconds": pd.Index(1_700_000_000_000_000_001 + 7 * np.arange(50)),
    "tenths": pd.Index(np.arange(50) / 10),
    "row numbers": pd.RangeIndex(50),
}


def read(index, fitted=None):
    return read_series(pd.Series(np.arange(len(index)), index), "series", fitted)


@pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)
@pytest.mark.parametrize("missing", [[], [3, 17, 18]])
def test_a_shuffled_index_with_gaps_is_placed_and_continued_after_saving(index, missing):
    n = len(index) - 10
    kept = np.random.default_rng(0).permutation(np.delete(np.arange(n), missing))

    reading = read(index[kept])
    axis = msgspec.json.decode(msgspec.json.encode(reading.record.axis), type=TimeAxis)

    assert reading.positions.tolist() == kept.tolist()
    assert np.flatnonzero(np.isnan(reading.record.values)).tolist() == missing
    assert list(axis.labels(np.arange(1, 11))) == list(index[n:])
    assert axis.name == index.name


@given(
    st.sampled_from(FREQUENCIES.split()[2:-1]),
    st.dates(pd.Timestamp("1930").date(), pd.Timestamp("2030").date()),
    st.integers(14, 40),
    st.sampled_from([None, "UTC", "Europe/Berlin"]),
)
def test_any_pandas_range_is_continued_without_its_frequency(frequency, start, n, zone):
    index = pd.date_range(start, periods=n + 5, freq=frequency, tz=zone)
    axis = read(index[np.arange(n)[::-1]]).record.axis
    assert list(axis.labels(np.arange(1, 6))) == list(index[n:])


def test_stated_holidays_are_no_gaps_and_are_skipped():
    index = pd.bdate_range(
        "2024-12-16", periods=14, freq="C", holidays=["2024-12-25", "2025-01-01"]
    )
    record = read(index[:9]).record
    assert not np.isnan(record.values).any()
    assert list(record.axis.labels(np.arange(1, 6))) == list(index[9:])


@pytest.mark.parametrize("spelling", [str, pd.Timestamp.date])
def test_dates_as_text_or_objects_count_as_dates(spelling):
    axis = read(pd.Index(map(spelling, INDEXES["ME"][:20]))).record.axis
    assert axis.labels(np.array([1]))[0] == INDEXES["ME"][20]


@pytest.mark.parametrize("dtype", ["date32[pyarrow]", "timestamp[us][pyarrow]"])
def test_dates_backed_by_arrow_count_as_dates(dtype):
    axis = read(INDEXES["ME"][:20].astype(dtype)).record.axis
    assert axis.labels(np.array([1]))[0] == INDEXES["ME"][20]


def test_fractional_years_printed_short_are_even():
    axis = read(pd.Index((1990 + np.arange(60) / 12).round(3))).record.axis
    assert axis.labels(np.array([1]))[0] == pytest.approx(1995, abs=1e-3)


DAYS = INDEXES["D"]


@pytest.mark.parametrize(
    ("index", "message"),
    [
        (DAYS.insert(5, DAYS[9]), "repeated dates: 1961-02-08"),
        (INDEXES["hours out of it"].tz_localize(None), "repeated dates: 2024-10-27 02:00"),
        (DAYS.insert(5, pd.NaT), "no date in row 5"),
        (DAYS.insert(5, DAYS[4] + pd.Timedelta("12h")), "not evenly spaced.*1961-02-03"),
        (DAYS.insert(50, pd.Timestamp("2061-03-21")), "more gaps than values.*2061-03-21"),
        (DAYS + pd.to_timedelta(np.arange(50) ** 2, unit="s"), "not evenly spaced"),
        (pd.Index(np.arange(20.0) ** 1.5), "not evenly spaced"),
        (pd.Index([0, 1, 2, np.inf]), "no date in row 3"),
        (pd.Index([100 * year + month for year in (2020, 2021) for month in range(1, 13)]), "gaps"),
        (pd.Index(["01/02/2020", "02/02/2020"]), "must hold dates.*01/02/2020"),
        (pd.MultiIndex.from_product([[1, 2], [3, 4]]), "must hold dates"),
    ],
)
def test_an_index_that_is_not_even_steps_is_refused(index, message):
    with pytest.raises(ValueError, match=message):
        read(index)


@pytest.mark.parametrize(("fitted", "other"), [("D", "h"), ("D", "2D"), ("MS", "QS"), ("B", "D")])
def test_another_step_than_the_fitted_one_is_refused(fitted, other):
    with pytest.raises(ValueError, match="does not keep the steps"):
        read(INDEXES[other], read(INDEXES[fitted]).record.axis)


def late(index, most):
    return index + pd.to_timedelta(np.random.default_rng(0).random(len(index)) * most, "s")


@pytest.mark.parametrize(
    ("index", "most"),
    [
        (pd.date_range("2024", periods=90, freq="20min"), 0.04),
        (pd.date_range("2024-03-05 10:03:17", periods=90, freq="min"), 3),
        (pd.date_range("2024", periods=90, freq="100ms"), 0.004),
        (pd.date_range("2024-03-01 06:00", periods=90, tz="Europe/Berlin"), 2),
        (pd.date_range("2024", periods=90, freq="MS"), 0.3),
        (pd.bdate_range("2024", periods=90), 20),
        (pd.timedelta_range(0, periods=90, freq="s"), 0.04),
    ],
)
def test_late_stamps_lie_on_their_steps(index, most):
    record = read(late(index[:80], most).delete(30)).record
    assert np.flatnonzero(np.isnan(record.values)).tolist() == [30]
    assert abs(record.axis.labels(np.arange(1, 11)) - index[80:]).max().total_seconds() <= most
    for fitted in (record.axis, read(index).record.axis):
        assert len(read(late(index[50:], most), fitted).record.values) == 40


def test_a_logger_whose_lateness_adds_up_keeps_its_own_pace():
    strides = 1 + np.random.default_rng(0).uniform(0, 0.008, 1010)
    index = pd.Timestamp("2024") + pd.to_timedelta(strides.cumsum(), "s")
    record = read(index[:1000]).record
    assert len(record.values) == 1000
    assert abs(record.axis.labels(np.arange(1, 11)) - index[1000:]).max() < pd.Timedelta("0.15s")


def test_a_short_history_takes_its_calendar_from_the_fit():
    axis, index = read(INDEXES["B"]).record.axis, pd.DatetimeIndex(["2024-01-04", "2024-01-05"])
    assert read(index, axis).record.axis.labels(np.array([1]))[0] == pd.Timestamp("2024-01-08")


@pytest.mark.parametrize(("name", "season"), [("h", 24), ("B", 5), ("D", 7), ("QS", 4), ("ME", 12)])
def test_calendars_suggest_their_season(name, season):
    assert season in read(INDEXES[name]).record.axis.seasons(50)
