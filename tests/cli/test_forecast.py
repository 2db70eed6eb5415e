import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from rbfront import RBFForecaster, RBFRegressor, load

N = 60


@pytest.fixture(scope="module")
def sales():
    """Monthly sales that follow last month's price, with three months still to come."""
    rng = np.random.default_rng(1)
    price = rng.uniform(1, 2, N + 3).round(2)
    amounts = (10 - 3 * np.roll(price, 1) + 0.1 * rng.normal(size=N + 3)).round(3)
    amounts[N:] = np.nan
    months = pd.date_range("2019-01-01", periods=N + 3, freq="MS")
    return pd.DataFrame({"month": months, "price": price, "sales": amounts})


@pytest.fixture(scope="module")
def forecast(cli, quick):
    return lambda data, *options: cli("forecast", data, "--steps", 3, "--lags", 2, *quick, *options)


def in_python(series, exog=None, **settings):
    regressor = RBFRegressor(effort=0.05, max_units=2, cv=2, random_state=0)
    return RBFForecaster(regressor, **{"lags": 2} | settings).fit(series, exog)


def test_dates_continue_with_what_python_forecasts(sales, save, forecast):
    shuffled = sales[:N].sample(frac=1, random_state=0)
    outcome = forecast(save(shuffled, date_format="%d %b %Y"), "--lags", "0,3", "--horizon", 2)
    assert list(outcome.table["month"]) == ["2024-01-01", "2024-02-01", "2024-03-01"]
    expected = in_python(sales.set_index("month")["sales"][:N], lags=[0, 3], horizon=2)
    assert_array_equal(outcome.table["predicted_sales"], expected.forecast(3))
    assert "Unused:  price" in outcome.err


def test_an_interval_is_that_of_python(sales, save, forecast):
    table = forecast(save(sales[:N]), "--interval", 0.8).table
    expected = in_python(sales.set_index("month")["sales"][:N]).forecast_interval(3, coverage=0.8)
    assert_array_equal(table[["lower_sales", "upper_sales"]].T, expected)


def test_remarks_and_empty_columns_are_not_the_series(sales, save, forecast):
    expected = forecast(save(sales[:N])).table
    assert forecast(save(sales[:N].assign(remark="checked", spare=np.nan))).table.equals(expected)
    assert "no column of numbers" in forecast(save(sales[["month"]].assign(remark="ok"))).error


YEARS, MONTHS = 2019 + np.arange(N) // 12, 1 + np.arange(N) % 12


@pytest.mark.parametrize(
    ("times", "following"),
    [
        ({"Jahr": 1960 + np.arange(N)}, [2020, 2021, 2022]),
        ({"Year": YEARS, "Month": MONTHS}, ["2024-01-01", "2024-02-01", "2024-03-01"]),
        ({"date": 100 * YEARS + MONTHS}, ["2024-01-01", "2024-02-01", "2024-03-01"]),
        ({"t": np.arange(N) / 2}, [30, 30.5, 31]),
        ({}, [1, 2, 3]),
    ],
)
def test_the_time_is_found(sales, save, forecast, times, following):
    path = save(pd.DataFrame(times | {"sales": sales["sales"][:N]}))
    assert list(forecast(path).table.iloc[:, 0]) == following


def test_future_inputs_come_from_the_last_rows_or_a_file(sales, save, forecast):
    dated = sales.set_index("month")
    fitted = in_python(dated["sales"][:N], dated[["price"]][:N])
    expected = fitted.forecast(3, dated[["price"]][N:])
    past = save(sales[:N], "past.csv")
    for data, options in [
        (save(sales), ()),
        (past, ("--future", save(sales[::-1], "dated.csv"))),
        (past, ("--future", save(sales[["price"]][N:], "plain.csv"))),
    ]:
        table = forecast(data, "--input", "price", *options).table
        assert_array_equal(table["predicted_sales"], expected)


def test_a_saved_forecaster_serves_the_other_commands(sales, save, forecast, cli, tmp_path):
    model, data = tmp_path / "model.json", save(sales)
    first = forecast(data, "--input", "price", "--save", model).table
    assert cli("forecast", data, "--model", model, "--steps", 3).table.equals(first)

    earlier = sales[:43].assign(sales=sales["sales"][:40])
    table = cli("forecast", save(earlier, "earlier.csv"), "--model", model, "--steps", 3).table
    dated = sales.set_index("month")
    exog, history = dated[["price"]], dated["sales"][:40]
    expected = load(model).forecast(3, exog[40:43], history, history_exog=exog[:40])
    assert_array_equal(table["predicted_sales"], expected)

    assert "forecasting" in cli("show", model).out
    assert "price[t]" in cli("export", model, "--to", "formula").out
    assert cli("report", model, data, "-o", tmp_path / "report.html").status == 0
    assert "rbfront forecast" in cli("predict", model, data).error
    assert (
        "--cv is for a new fit"
        in cli("forecast", data, "--model", model, "--steps=1", "--cv=3").error
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--input", "price", "--steps", "9"], "for the next 8 steps, and has values for 3"),
        (["--lags", "-1"], "--lags must be"),
        (["--interval", "90"], "--interval must lie"),
        (["--limits", "5"], "--limits must be"),
        (["--time", "price"], "an earlier row has the same time"),
        (["--target", "sales", "--input", "sales"], "both name"),
        (["--units", "2"], "--max-units"),
    ],
)
def test_a_slip_is_refused_before_the_fit(sales, save, forecast, options, message):
    assert message in forecast(save(sales), *options).error


def test_uneven_dates_are_refused_with_the_way_out(sales, save, forecast):
    path = save(sales[:N].assign(month=pd.Timestamp(0) + pd.to_timedelta(np.arange(N) ** 2, "D")))
    assert "--no-time" in forecast(path).error
    assert list(forecast(path, "--no-time").table["step"]) == [1, 2, 3]


def test_no_file_is_overwritten(sales, save, forecast, tmp_path):
    data, future, new = save(sales), save(sales, "future.csv"), tmp_path / "new"
    assert "overwrite the data" in forecast(data, "--save", data).error
    assert "overwrite the future" in forecast(data, "--future", future, "-o", future).error
    assert "overwrite the saved model" in forecast(data, "--save", new, "-o", new).error


def test_an_empty_line_in_a_lone_column_is_not_closed_up(sales, tmp_path, forecast):
    path, cells = tmp_path / "lone.csv", [str(value) for value in sales["sales"][:N]]
    path.write_text("\n".join(["sales", *cells[:30], "", *cells[31:]]))
    assert "line 33" in forecast(path).error
    path.write_text("\n".join(["sales", *cells[:30], "NA", *cells[31:]]))
    with pytest.warns(UserWarning, match="gaps"):
        expected = in_python(sales["sales"][:N].mask(np.arange(N) == 30)).forecast(3)
    assert_array_equal(forecast(path).table["predicted_sales"], expected)


@pytest.mark.parametrize(
    ("name", "clock", "options"),
    [
        ("Time", "%H:%M:%S", ()),
        ("Uhrzeit", "%H.%M.%S", ()),
        ("hour", "%H", ()),
        ("at", "%I:%M %p", ("--time", "at", "--time", "Date")),
    ],
)
def test_a_date_beside_a_time_of_day_is_one_clock(forecast, save, tmp_path, name, clock, options):
    times = pd.date_range("2024-03-13", periods=48, freq="h")
    columns = {"Date": times.date, "level": np.sin(np.arange(48)), name: times.strftime(clock)}
    log, saved = save(pd.DataFrame(columns)), tmp_path / "log.json"
    table = forecast(log, "--save", saved, *options).table
    assert table[f"Date {name}"].tolist() == [f"2024-03-15 0{hour}:00:00" for hour in range(3)]
    assert list(table)[1] == "predicted_level"
