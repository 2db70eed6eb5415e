"""Forecasting one series from its own past and from external inputs."""

import copy
import math
from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from msgspec.structs import asdict
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from rbfront.data.tables import warn
from rbfront.errors import ParameterError
from rbfront.estimators.regressor import RBFRegressor
from rbfront.forecast.declared import DeclaredSeries
from rbfront.forecast.envelope import Envelope
from rbfront.forecast.lag_choice import LagChooser
from rbfront.forecast.lags import Lagging
from rbfront.forecast.memory import SeriesMemory, own_name
from rbfront.forecast.saving import SavedSettings, forecasting_json, read_forecasting
from rbfront.forecast.series import Externals, Record, read_series
from rbfront.forecast.time_splits import fewest_rows, time_splits
from rbfront.model.file import write_model
from rbfront.model.front import Front
from rbfront.model.model import Model
from rbfront.model.writing import PathLike
from rbfront.search.checks import is_number
from rbfront.training.blas_threads import serial_blas
from rbfront.training.settings import Settings, params_from, settings_document
from rbfront.tuning.clock import Clock

MOST_STEPS = 10_000_000
MOST_CELLS = 1_000_000_000  # In the table of lagged inputs


class RBFForecaster(BaseEstimator):
    """Predicts s(t + horizon) from s(t - lag), and each external input at t - lag, for each lag.

    regressor   an RBFRegressor whose settings to use; its validation is put in time order
    lags        "auto", a count n for 0 to n - 1, or the lags themselves, where 0 is the present
    horizon     how many steps ahead one prediction is
    difference  whether to predict changes from changes; "auto" does so for a trending series
    limits      what `forecast` stays within: "auto", (low, high) with None for no bound, or None
    """

    regressor_: RBFRegressor
    memory_: SeriesMemory

    def __init__(
        self,
        regressor: RBFRegressor | None = None,
        lags: Any = "auto",
        horizon: int = 1,
        *,
        difference: bool | str = "auto",
        limits: Any = "auto",
    ) -> None:
        self.regressor = regressor
        self.lags = lags
        self.horizon = horizon
        self.difference = difference
        self.limits = limits

    @classmethod
    def from_model(cls, model: Model) -> Self:
        memory, saved = read_forecasting(model)
        forecaster = cls(**asdict(saved))
        if saved.regressor is not None:
            forecaster.regressor = RBFRegressor(**params_from(saved.regressor))
        forecaster._fixed_limits()
        forecaster.regressor_ = RBFRegressor.from_model(replace(model, forecasting=None))
        forecaster.memory_ = memory
        return forecaster

    def set_params(self, **params: Any) -> Self:
        """A parameter such as `regressor__search__spread` also applies to the default regressor."""
        nested = any(name.startswith("regressor__") for name in params)
        if nested and params.get("regressor", self.regressor) is None:
            params["regressor"] = RBFRegressor()
        return super().set_params(**params)

    def fit(self, series: Any, exog: Any = None) -> Self:
        """Choose the lags, and fit the regressor's front with validation in time order.

        After a KeyboardInterrupt, which is raised again, the forecaster holds the front so far.
        """
        template = RBFRegressor() if self.regressor is None else self.regressor
        if not isinstance(template, RBFRegressor):
            raise ValueError(f"regressor must be an RBFRegressor or None; got {template!r}.")
        settings = Settings.of(template.get_params(deep=False))
        clock = Clock(settings.max_time)
        self._fixed_limits()
        reading, externals = read_series(series, "series"), Externals.learn(exog)
        record = externals.beside(reading, exog)
        envelope = Envelope.of(record.values)
        name = None if reading.name is None else str(reading.name)
        declared = DeclaredSeries(settings, own_name(name, externals), externals)
        drifts = bool(envelope.drift) and not declared.needs_levels
        with serial_blas():
            lagging = self._lagging(record, externals, drifts, settings.trend == "linear")
        if lagging.differenced and declared.needs_levels:
            raise ParameterError(
                "$difference cannot go with a logarithm or a period of the series.", "difference"
            )
        steps = _training_steps(record, lagging)
        memory = SeriesMemory(name, lagging, externals, envelope, record.tail(lagging.reach))

        # A published search reads "auto" as no validation, but a forecaster always wants it.
        cv = template.cv if settings.cv is None else settings.cv
        splits = time_splits(cv, steps, lagging.horizon)
        regressor = clone(copy.copy(template).set_params(cv=splits, row_numbers="keep"))
        regressor.set_params(target_bounds=None)  # It may predict changes, and not values.
        regressor.set_params(**declared.parameters(lagging))
        if template.max_time is not None:
            regressor.set_params(max_time=max(clock.remaining, 1e-3))
        if template.warm_start and hasattr(self, "memory_"):
            before = self.memory_
            if (before.name, before.lagging, before.externals) == (name, lagging, externals):
                regressor = copy.copy(self.regressor_).set_params(**regressor.get_params(False))
        earlier = getattr(regressor, "model_", None)
        try:
            regressor.fit(*memory.examples(record, steps))
        finally:
            if getattr(regressor, "model_", None) is not earlier:
                self.regressor_, self.memory_ = regressor, memory
        return self

    @property
    def lags_(self) -> list[int]:
        check_is_fitted(self)
        return list(self.memory_.lagging.lags)

    @property
    def differenced_(self) -> bool:
        check_is_fitted(self)
        return self.memory_.lagging.differenced

    @property
    def front_(self) -> Front:
        check_is_fitted(self)
        return self.regressor_.front_

    @property
    def n_units_(self) -> int:
        check_is_fitted(self)
        return self.regressor_.n_units_

    @property
    def cut_short_(self) -> bool:
        check_is_fitted(self)
        return self.regressor_.cut_short_

    def predict(self, series: Any, exog: Any = None) -> Any:
        """Predict each value from the true ones a horizon before; NaN where lags do not reach.

        A pandas series gives one with the same index, and anything else gives an array.
        """
        check_is_fitted(self)
        reading, record = self.memory_.read(series, exog)
        lagging, predicted = self.memory_.lagging, np.full(len(record.values), np.nan)
        if len(steps := lagging.reachable(record.values)):
            outputs = self.regressor_.predict(self.memory_.inputs(record, steps))
            predicted[steps] = outputs + lagging.base(record.values, steps)
        if reading.index is None:
            return predicted
        return pd.Series(predicted[reading.positions], reading.index, name=reading.name)

    def forecast(
        self, steps: int, exog: Any = None, history: Any = None, *, history_exog: Any = None
    ) -> Any:
        """Continue the training series, or `history`, feeding predictions back as inputs.

        `exog` starts at the first future step; `history_exog` runs beside `history`. A pandas
        series gives one that continues its index, and anything else gives an array.
        """
        check_is_fitted(self)
        if not is_number(steps, 1, MOST_STEPS, whole=True):
            raise ParameterError(
                f"$steps must be a whole number, 1 to {MOST_STEPS:,}; got {steps!r}.", "steps"
            )
        memory = self.memory_
        lagging, past, envelope = memory.lagging, memory.tail, memory.envelope
        if history is not None:
            _, record = memory.read(history, history_exog, "history", "history_exog")
            past, envelope = record.tail(lagging.reach), envelope.including(record.values)
        elif history_exog is not None:
            raise ValueError("history_exog was given without the history that it runs beside.")
        future = memory.externals.after(past, exog, steps, steps - int(lagging.delays[0]))
        values = np.append(past.values, np.full(steps, np.nan))
        unknown = np.flatnonzero(np.isnan(values))
        if driven := bool(memory.externals.columns):
            whole = Record(np.zeros(len(values)), np.vstack([past.exog, future]), None)
            rows = np.array(self.regressor_.to_raw(memory.inputs(whole, unknown)), order="C")
        else:
            rows = np.empty((len(unknown), self.regressor_.n_features_in_))
        if (fixed := self._fixed_limits()) is None:
            limits = envelope.limits(unknown - np.flatnonzero(~np.isnan(values))[-1], driven)
        else:
            limits = np.broadcast_to(np.array(fixed)[:, None], (2, len(unknown)))
        predict = self.regressor_.network_.predict
        held = lagging.fill(values, unknown, rows, predict, limits)[-steps:]
        if fixed is None and held.any():
            warn(
                f"The forecast strays far from the series' range at step {held.argmax() + 1}, and "
                "is held at a limit; do not rely on it from there. Limits of None free it."
            )
        if past.axis is None:
            return values[-steps:]
        return pd.Series(values[-steps:], past.axis.labels(np.arange(steps) + 1), name=memory.name)

    def select(
        self,
        n_units: int | None = None,
        *,
        max_units: int | None = None,
        max_error: Any = None,
        validation: Any = None,
    ) -> Self:
        """Return a fitted copy that uses another network of the front, as the regressor does.

        `validation` is a series, or the pair (series, exog).
        """
        check_is_fitted(self)
        if validation is not None:
            paired = isinstance(validation, tuple) and len(validation) == 2
            series, exog = validation if paired else (validation, None)
            _, record = self.memory_.read(series, exog, "validation", "validation's exog")
            steps = self.memory_.example_steps(record, "validation")
            validation = self.memory_.examples(record, steps)
        selected = copy.copy(self)
        selected.regressor_ = self.regressor_.select(
            n_units, max_units=max_units, max_error=max_error, validation=validation
        )
        return selected

    def save(self, path: PathLike) -> None:
        """Write the front and the end of the series to a JSON file, which `rbfront.load` reads."""
        check_is_fitted(self)
        lags, fixed = self._given_lags(), self._fixed_limits()
        settings = SavedSettings(
            self.regressor and settings_document(self.regressor.get_params(False)),
            "auto" if lags is None else list(lags) if np.ndim(self.lags) else self.lags,
            self.horizon,
            self.difference,
            "auto" if fixed is None else [x if math.isfinite(x) else None for x in fixed],
        )
        state = forecasting_json(self.memory_, settings)
        write_model(replace(self.regressor_.model_, forecasting=state), path)

    def _lagging(
        self, record: Record, externals: Externals, drifts: bool, has_slope: bool
    ) -> Lagging:
        if not is_number(self.horizon, 1, whole=True):
            raise ParameterError(
                f"$horizon must be a whole number, 1 or more; got {self.horizon!r}.", "horizon"
            )
        if self.difference not in ("auto", True, False):
            raise ValueError(f"difference must be 'auto', True or False; got {self.difference!r}.")
        horizon, lags, automatic = int(self.horizon), self._given_lags(), self.difference == "auto"
        differenced = drifts if automatic else bool(self.difference)
        if lags is not None:
            if automatic:  # Named lags stay as they are, if the network can follow a trend so.
                differenced = differenced and not has_slope and len(lags) > 1
            elif differenced and len(lags) < 2:
                raise ParameterError(
                    "$difference needs two lags or more; got $lags.", "difference", lags=self.lags
                )
            return Lagging(lags, horizon, differenced)
        if automatic and len(Lagging((0, 1), horizon).examples(record.values)) < fewest_rows(
            horizon
        ):
            differenced = False
        chooser = LagChooser(record, externals.columns, horizon)
        lagging = chooser.lags(differenced)
        return chooser.or_levels(lagging) if automatic and differenced and has_slope else lagging

    def _given_lags(self) -> tuple[int, ...] | None:
        lags = self.lags
        if isinstance(lags, str) and lags == "auto":
            return None
        if is_number(lags, 1, MOST_STEPS, whole=True):
            return tuple(range(lags))
        if np.ndim(lags) == 1 and len(lags) and all(is_number(lag, 0, whole=True) for lag in lags):
            return tuple(sorted(set(map(int, lags))))
        raise ValueError(
            "lags must be 'auto', a count of 1 or more, or a list of whole numbers from 0, which "
            f"is the present; got {lags!r}."
        )

    def _fixed_limits(self) -> tuple[float, float] | None:
        """The caller's own limits, or None for the automatic ones."""
        if isinstance(self.limits, str) and self.limits == "auto":
            return None
        ends: Any = (None, None) if self.limits is None else self.limits
        if np.shape(ends) == (2,) and all(end is None or isinstance(end, Real) for end in ends):
            low = -math.inf if ends[0] is None else float(ends[0])
            high = math.inf if ends[1] is None else float(ends[1])
            if low < high:
                return low, high
        raise ValueError(f"limits must be 'auto', None or (low, high); got {self.limits!r}.")


def _training_steps(record: Record, lagging: Lagging) -> np.ndarray:
    steps, needed = lagging.examples(record.values), fewest_rows(lagging.horizon)
    missing = np.isnan(record.values)
    gaps = ""
    if missing.any():
        gaps = (
            f"The series has gaps: {missing.sum()} of its {len(missing)} steps have no value, "
            f"first {record.label(int(missing.argmax()))}. "
        )
    if len(steps) < needed:
        raise ValueError(
            f"{gaps}The series is too short: lags up to {lagging.lags[-1]} with horizon="
            f"{lagging.horizon} need {lagging.reach + needed} consecutive values, and it has "
            f"{(~missing).sum()} in all. Give more values, or lower the lags or the horizon."
        )
    n_inputs = len(lagging.lags) * (1 + record.exog.shape[1])
    if len(steps) * n_inputs > MOST_CELLS:
        raise ValueError(
            f"{len(steps):,} steps with {n_inputs:,} lagged inputs would take "
            f"{len(steps) * n_inputs * 8e-9:.0f} GB. Use fewer lags, or the end of the series."
        )
    if gaps:
        warn(f"{gaps}Training uses the {len(steps)} rows that touch none.")
    return steps
