"""A forecaster's series: what happened, what was predicted, and what comes next."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from sklearn.utils.validation import check_is_fitted

from rbfront.forecast.forecaster import MOST_INTERVAL_STEPS, RBFForecaster
from rbfront.forecast.series import Record
from rbfront.model.model import Model
from rbfront.report.canvas import BLUE, GREY, ORANGE, canvas, date_ticks
from rbfront.report.rows import JudgedRows, root_mean_square
from rbfront.report.text import counted, label, legend, short

_STEPS_SHOWN, _COVERAGE = 200, 0.9


def plot_forecast(
    model: Any,
    series: Any,
    steps: int,
    *,
    exog: Any = None,
    future_exog: Any = None,
    actual: Any = None,
    last: int | None = None,
    coverage: float | None = _COVERAGE,
    ax: Axes | None = None,
) -> Axes:
    """The end of a series, its predictions from a horizon before, and a forecast of `steps` more.

    `exog` runs beside the series. `future_exog` and `actual`, the values that really followed,
    start at the first future step. `last` is how many steps of the series to show. A validated
    forecaster also gets an interval of this `coverage`, unless that is None.
    """
    past = SeenSeries.of(model, series, exog)
    return draw_forecast(past, steps, future_exog, actual, last, ax, coverage)


def is_forecaster(model: Any) -> bool:
    return isinstance(model, RBFForecaster) or (
        isinstance(model, Model) and model.forecasting is not None
    )


@dataclass(frozen=True, eq=False)
class SeenSeries:
    """A forecaster with the caller's series and external inputs, also as it reads them."""

    forecaster: RBFForecaster
    series: Any
    exog: Any
    record: Record
    positions: np.ndarray  # Of the caller's values in the record

    @classmethod
    def of(cls, model: Any, series: Any, exog: Any) -> "SeenSeries":
        if not is_forecaster(model):
            raise ValueError("This plot is for an RBFForecaster. For a regressor use plot_fit.")
        forecaster = RBFForecaster.from_model(model) if isinstance(model, Model) else model
        check_is_fitted(forecaster)
        reading, record = forecaster.memory_.read(series, exog)
        return cls(forecaster, series, exog, record, reading.positions)

    @property
    def name(self) -> str:
        return self.forecaster.memory_.name or "y"

    @property
    def horizon(self) -> int:
        return self.forecaster.memory_.lagging.horizon

    def rows(self) -> JudgedRows:
        """The lagged table that the network sees."""
        return JudgedRows.of(
            self.forecaster, *self.forecaster.memory_.examples(self.record, self._steps())
        )

    def naive_error(self) -> float:
        """The RMSE, on the same steps, of repeating the latest value that the network is given."""
        steps, values = self._steps(), self.record.values
        latest = values[steps - self.horizon - self.forecaster.lags_[0]]
        return root_mean_square(values[steps] - latest)

    def times(self, start: int, stop: int) -> np.ndarray:
        """Coordinates for these steps, counted from the series' first."""
        if self.record.axis is None:
            return np.arange(start, stop)
        labels = self.record.axis.labels(np.arange(start, stop) + 1 - len(self.record.values))
        if isinstance(labels, pd.PeriodIndex):
            labels = labels.to_timestamp()
        if isinstance(labels, pd.DatetimeIndex):
            labels = labels.tz_localize(None)
        elif isinstance(labels, pd.TimedeltaIndex):
            labels = labels.total_seconds()
        return labels.to_numpy()

    def _steps(self) -> np.ndarray:
        return self.forecaster.memory_.example_steps(self.record, "The series")


def draw_forecast(
    past: SeenSeries,
    steps: int,
    future_exog: Any = None,
    actual: Any = None,
    last: int | None = None,
    ax: Axes | None = None,
    coverage: float | None = _COVERAGE,
) -> Axes:
    if last is not None and last < 1:
        raise ValueError(f"last must be 1 or more; got {last!r}.")
    forecaster, values = past.forecaster, past.record.values
    future = np.asarray(
        forecaster.forecast(steps, future_exog, past.series, history_exog=past.exog)
    )
    predicted = np.full(len(values), np.nan)
    predicted[past.positions] = forecaster.predict(past.series, past.exog)
    shown = min(last or max(_STEPS_SHOWN, 2 * steps), len(values))
    times = past.times(len(values) - shown, len(values) + steps)
    dated = times.dtype.kind == "M"
    x = dates.date2num(times) if dated else times

    ax = canvas(ax)
    (truth,) = ax.plot(x[:shown], values[-shown:], color=GREY, linewidth=2)
    if actual is not None:
        followed = np.asarray(actual, dtype=np.float64).ravel()[:steps]
        ax.plot(x[shown - 1 :][: len(followed) + 1], [values[-1], *followed], color=GREY, lw=2)
    (fitted,) = ax.plot(x[:shown], predicted[-shown:], color=BLUE, linewidth=1)
    marks: dict[str, Any] = {"marker": "o", "markersize": 3, "markevery": slice(1, None)}
    joined = np.append(values[-1], future)
    (ahead,) = ax.plot(x[shown - 1 :], joined, color=ORANGE, **marks if steps <= 30 else {})
    ax.axvspan(x[shown - 1], x[-1], color=GREY, alpha=0.1, linewidth=0)
    if dated:
        date_ticks(ax.xaxis)
    index_name = getattr(getattr(past.series, "index", None), "name", None)
    label(ax.xaxis, short(str(index_name or ("Time" if dated else "Step"))))
    label(ax.yaxis, short(past.name))
    entries: list[tuple[Artist, str]] = [
        (truth, "Actual"),
        (fitted, f"Predicted {counted(past.horizon, 'step')} ahead"),
        (ahead, "Forecast"),
    ]
    validated = not np.isnan(forecaster.regressor_.model_.member.validation_error)
    if coverage is not None and validated and steps <= MOST_INTERVAL_STEPS:
        ends = forecaster.forecast_interval(
            steps, future_exog, past.series, history_exog=past.exog, coverage=coverage
        )
        lower, upper = (np.append(values[-1], end) for end in ends)
        band = ax.fill_between(x[shown - 1 :], lower, upper, color=ORANGE, alpha=0.2, linewidth=0)
        entries.append((band, f"{100 * coverage:g}% interval"))
    legend(ax, entries)
    return ax
