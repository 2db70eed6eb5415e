"""`rbfront forecast`: fit a forecaster or open a saved one, and continue a table's series."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rbfront.cli.fitting import saving_if_interrupted
from rbfront.cli.matching import read_columns
from rbfront.cli.options import SeriesOptions, flag
from rbfront.cli.predicting import check_coverage
from rbfront.cli.samples import read_learnable
from rbfront.cli.series import History, find_target, find_time, read_history, read_times
from rbfront.cli.summary import facts, forecasting_facts, listed, verdict
from rbfront.cli.tables import assign_roles
from rbfront.cli.terminal import counted, say
from rbfront.data.columns import Column
from rbfront.estimators.regressor import RBFRegressor
from rbfront.files import Table
from rbfront.forecast.forecaster import RBFForecaster
from rbfront.forecast.saving import read_forecasting
from rbfront.model.model import Model


@dataclass(frozen=True)
class Roles:
    """The columns of a series. A saved forecaster says how its external inputs are typed."""

    target: str
    time: Sequence[str]
    inputs: Sequence[str]
    fitted_inputs: Sequence[Column] = ()

    @classmethod
    def of(cls, table: Table, options: SeriesOptions, saved: Model | None) -> "Roles":
        if options.time and options.no_time:
            raise ValueError("--time and --no-time contradict each other.")
        target, inputs, time, fitted = options.target, options.input or [], options.time or [], []
        if saved is not None:
            memory, _ = read_forecasting(saved)
            fitted, target = list(memory.externals.columns), target or memory.name
            inputs = inputs or [column.name for column in fitted]
            if len(inputs) != len(fitted):
                raise ValueError(f"The model takes {counted(len(fitted), 'external input')}.")
            fitted_time = memory.tail.axis.name if memory.tail.axis else None
            if not (time or options.no_time) and fitted_time and table.matches(fitted_time):
                time = [fitted_time]
        roles = assign_roles(table, {"--target": [target], "--input": inputs, "--time": time})
        if not (time or options.no_time):
            time = find_time(table, list(roles))
        time = [table.find(name) for name in time]
        if target is None:
            target = find_target(table, [*roles, *time])
        return cls(table.find(target), time, [table.find(name) for name in inputs], fitted)

    def history(self, table: Table) -> History:
        return read_history(table, self.target, read_times(table, self.time), self._exog(table))

    def future(self, table: Table, after: Any) -> pd.DataFrame:
        """Read a file of future inputs: by time if it has the time's columns, else in order."""
        if (exog := self._exog(table)) is None:
            raise ValueError("--future gives values of external inputs. Name those with --input.")
        if self.time and all(map(table.matches, self.time)):
            times = read_times(table, self.time)
            if isinstance(times, pd.DatetimeIndex) != isinstance(after, pd.Timestamp):
                raise ValueError(f"{table.source} must give its times as the series does: {after}.")
            return exog.set_axis(times)[times > after].sort_index()
        return exog.reset_index(drop=True)

    def _exog(self, table: Table) -> pd.DataFrame | None:
        if self.fitted_inputs:
            return read_columns(table, self.inputs, self.fitted_inputs)
        return read_learnable(table, self.inputs) if self.inputs else None


def new_forecaster(parameters: dict[str, Any], given: dict[str, Any]) -> RBFForecaster:
    """`given` holds the forecaster's own options, less those left at their defaults."""
    lags, limits = _lags(given.get("lags", "auto")), _limits(given.get("limits", "auto"))
    given = given | {"lags": lags, "limits": limits}
    return RBFForecaster(RBFRegressor(**parameters), **given)


def saved_forecaster(model: Model, fit_options: Sequence[str]) -> RBFForecaster:
    if model.forecasting is None:
        raise ValueError("This model is no forecaster. Use it with rbfront predict.")
    if fit_options:
        raise ValueError(f"{flag(fit_options[0])} is for a new fit, so it cannot go with --model.")
    return RBFForecaster.from_model(model)


def forecast_table(
    forecaster: RBFForecaster,
    table: Table,
    roles: Roles,
    future: Table | None,
    steps: int,
    save: Path | None,
    coverage: float | None,
) -> pd.DataFrame:
    """Fit the forecaster unless it is fitted, and return the times and values that come next."""
    if coverage is not None:
        check_coverage(coverage)
    history = roles.history(table)
    if future is not None:
        history = replace(history, future=roles.future(future, after=history.series.index[-1]))
    fitted = hasattr(forecaster, "regressor_")
    lags = forecaster.lags_ if fitted else forecaster.lags
    n_needed = steps - forecaster.horizon - (min(lags) if isinstance(lags, list) else 0)
    _check_future(history, n_needed, steps)
    _announce(table, roles, history)

    if not fitted:
        with saving_if_interrupted(forecaster, save):
            forecaster.fit(history.series, history.exog)
    found = forecasting_facts(forecaster.memory_)
    for line in facts(found | {"Chosen": verdict(forecaster.regressor_.model_)}):
        say(line)
    if save is not None:
        forecaster.save(save)
        say(f"Saved the forecaster to {save}.")
    later = history.future if n_needed > 0 else None
    asked = {"exog": later, "history": history.series, "history_exog": history.exog}
    parts = {"predicted": (values := forecaster.forecast(steps, **asked))}
    if coverage is not None:
        ends = forecaster.forecast_interval(steps, **asked, coverage=coverage)
        parts["lower"], parts["upper"] = ends
    times = values.index if roles.time else pd.RangeIndex(1, steps + 1, name="step")
    columns = {f"{part}_{roles.target}": column.to_numpy() for part, column in parts.items()}
    return pd.DataFrame({times.name: times} | columns)


def _check_future(history: History, n_needed: int, steps: int) -> None:
    """The forecaster would refuse too, but only after its fit."""
    if (future := history.future) is None:
        return
    n_given = int(np.append(future.isna().any(axis=1), True).argmax())
    if n_given < n_needed:
        raise ValueError(
            f"--steps {steps} needs {listed(list(future))} for the next "
            f"{counted(n_needed, 'step')}, and has values for {n_given}. Give them in rows at the "
            "end whose target is empty, or with --future FILE; or lower --steps."
        )


def _announce(table: Table, roles: Roles, history: History) -> None:
    series = history.series
    first, last = (str(time).removesuffix(" 00:00:00") for time in series.index[[0, -1]])
    used = {roles.target, *roles.time, *roles.inputs}
    unused = listed([name for name in table.columns if name not in used])
    entries = {
        "Task": "forecasting",
        "Target": f"{roles.target}, {counted(int(series.count()), 'value')}",
        "Time": f"{listed(roles.time)}, {first} to {last}" if roles.time else "the rows' order",
        "Inputs": listed(roles.inputs),
        "Unused": unused and f"{unused} (see --input and --time)",
    }
    for line in facts(entries):
        say(line)


def _lags(text: str) -> str | int | list[int]:
    if text.lower() == "auto":
        return "auto"
    words = text.replace(",", " ").split()
    if words and all(word.isdecimal() for word in words):
        if "," in text or len(words) > 1:
            return [int(word) for word in words]
        if int(text) > 0:
            return int(text)
    raise ValueError(
        f"--lags must be auto, a count such as 12, or a list such as 0,6,12; got {text!r}."
    )


def _limits(text: str) -> str | tuple[float | None, float | None] | None:
    if text.lower() in ("auto", "none"):
        return "auto" if text.lower() == "auto" else None
    with suppress(ValueError):
        low, high = (float(end) if end.strip() else None for end in text.split(","))
        if low is None or high is None or low < high:
            return low, high
    raise ValueError(
        f"--limits must be auto, none, or LOW,HIGH with either left empty; got {text!r}."
    )
