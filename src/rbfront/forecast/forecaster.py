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
from rbfront.forecast.continuation import Continuation
from rbfront.forecast.cycles import cycles
from rbfront.forecast.memory import SeriesMemory
from rbfront.forecast.preparing import Request, prepare
from rbfront.forecast.saving import SavedSettings, forecasting_json, read_forecasting
from rbfront.forecast.settling import (
    MOST_STEPS,
    fixed_limits,
    given_lags,
)
from rbfront.forecast.sharing import smoother_share
from rbfront.forecast.smoother_fitting import fit_smoother
from rbfront.forecast.time_splits import time_splits
from rbfront.model.file import write_model
from rbfront.model.front import Front
from rbfront.model.model import Model
from rbfront.model.writing import PathLike
from rbfront.search.checks import is_number
from rbfront.training.blas_threads import serial_blas
from rbfront.training.settings import Settings, params_from, settings_document
from rbfront.tuning.clock import Clock

MOST_INTERVAL_STEPS = 100_000


class RBFForecaster(BaseEstimator):
    """Predicts s(t + horizon) from s(t - lag), and each external input at t - lag, for each lag.

    regressor   an RBFRegressor whose settings to use; its validation is put in time order
    lags        "auto", a count n for 0 to n - 1, or the lags themselves, where 0 is the present
    horizon     how many steps ahead one prediction is
    difference  whether to predict changes from changes; "auto" does so for a trending series
    limits      what `forecast` stays within: "auto", (low, high) with None for no bound, or None
    smoothing   whether exponential smoothing may share the forecast, if all else is "auto"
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
        smoothing: bool = True,
    ) -> None:
        self.regressor = regressor
        self.lags = lags
        self.horizon = horizon
        self.difference = difference
        self.limits = limits
        self.smoothing = smoothing

    @classmethod
    def from_model(cls, model: Model) -> Self:
        memory, saved = read_forecasting(model)
        forecaster = cls(**asdict(saved))
        if saved.regressor is not None:
            forecaster.regressor = RBFRegressor(**params_from(saved.regressor))
        fixed_limits(forecaster.limits)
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
        if settings.basis not in ("auto", None):
            raise ParameterError("A forecaster cannot use $basis.", basis=settings.basis)
        clock = Clock(settings.max_time)
        fixed_limits(self.limits)
        if self.smoothing not in (True, False):
            raise ValueError(f"smoothing must be True or False; got {self.smoothing!r}.")
        asked = Request(self.lags, self.horizon, self.difference, template, settings)
        memory, record, steps, declared, free = prepare(asked, series, exog)
        name, lagging, externals = memory.name, memory.lagging, memory.externals

        # A published search reads "auto" as no validation, but a forecaster always wants it.
        cv = template.cv if settings.cv is None else settings.cv
        splits, smoother = time_splits(cv, steps, lagging.horizon), None
        if splits and free and self.smoothing:
            periods = list(dict.fromkeys([*record.seasons, *cycles(record.values)]))
            with serial_blas():
                smoother = fit_smoother(record.values, periods, clock.within(clock.remaining / 4))
        regressor = clone(copy.copy(template).set_params(cv=splits, row_numbers="keep"))
        # These two are about the series, and the regressor may see only its changes.
        regressor.set_params(target_bounds=None, outliers="keep", basis=None)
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
                if smoother and splits:
                    held_out = steps[np.concatenate([held for _, held in splits])]
                    error = regressor.model_.member.validation_error
                    share = smoother_share(smoother, record, held_out, lagging, error)
                    memory = replace(memory, smoother=smoother if share else None, share=share)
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
    def smoothing_share_(self) -> float:
        check_is_fitted(self)
        return self.memory_.share

    @property
    def outliers_(self) -> pd.DataFrame:
        check_is_fitted(self)
        if self.memory_.n_set_aside and not self.memory_.set_aside:
            raise AttributeError("A model file lists no cells, so outliers_ exists only after fit.")
        return pd.DataFrame(self.memory_.set_aside, columns=["row", "column", "value", "reason"])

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
        predicted = self.memory_.blended(predicted, record.values)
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
        continuation = self._continuation(steps, MOST_STEPS, exog, history, history_exog)
        values, held = continuation.forecast()
        if held.any():
            warn(
                f"The forecast strays far from the series' range at step {held.argmax() + 1}, and "
                "is held at a limit; do not rely on it from there. Limits of None free it."
            )
        return continuation.memory.labelled(values)

    def forecast_interval(
        self,
        steps: int,
        exog: Any = None,
        history: Any = None,
        *,
        history_exog: Any = None,
        coverage: float = 0.9,
    ) -> tuple[Any, Any]:
        """(lower, upper) bounds around `forecast` that hold about this share of what follows."""
        if not (isinstance(coverage, Real) and 0 < float(coverage) < 1):
            raise ValueError(f"coverage must lie between 0 and 1, such as 0.9; got {coverage!r}.")
        continuation = self._continuation(steps, MOST_INTERVAL_STEPS, exog, history, history_exog)
        if math.isnan(self.regressor_.model_.member.validation_error):
            raise ParameterError(
                "Intervals rest on validation errors, and this network has none. Fit with a $cv.",
                "cv",
            )
        lower, upper = map(continuation.memory.labelled, continuation.interval(coverage))
        return lower, upper

    def select(
        self,
        n_units: int | None = None,
        *,
        max_units: int | None = None,
        max_error: Any = None,
        validation: Any = None,
        max_params: int | None = None,
        largest_error: Any = None,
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
            n_units,
            max_units=max_units,
            max_error=max_error,
            validation=validation,
            max_params=max_params,
            largest_error=largest_error,
        )
        return selected

    def save(self, path: PathLike) -> None:
        """Write the front and the end of the series to a JSON file, which `rbfront.load` reads."""
        check_is_fitted(self)
        lags, fixed = given_lags(self.lags), fixed_limits(self.limits)
        settings = SavedSettings(
            self.regressor and settings_document(self.regressor.get_params(False)),
            "auto" if lags is None else list(lags) if np.ndim(self.lags) else self.lags,
            self.horizon,
            self.difference,
            "auto" if fixed is None else [x if math.isfinite(x) else None for x in fixed],
            bool(self.smoothing),
        )
        state = forecasting_json(self.memory_, settings)
        write_model(replace(self.regressor_.model_, forecasting=state), path)

    def _continuation(
        self, steps: int, most_steps: int, exog: Any, history: Any, history_exog: Any
    ) -> Continuation:
        check_is_fitted(self)
        if not is_number(steps, 1, most_steps, whole=True):
            raise ParameterError(
                f"$steps must be a whole number, 1 to {most_steps:,}; got {steps!r}.", "steps"
            )
        memory = self.memory_
        if history is not None:
            memory = memory.after(history, history_exog)
        elif history_exog is not None:
            raise ValueError("history_exog was given without the history that it runs beside.")
        n_needed = steps - int(memory.lagging.delays[0])
        future = memory.externals.after(memory.tail, exog, steps, n_needed)
        fixed = fixed_limits(self.limits)
        limits = fixed or (0.0 if memory.floored else -math.inf, math.inf)
        low, high = np.clip(limits, memory.bounds.low, memory.bounds.high)
        return Continuation(self.regressor_, memory, future, (low, high), banded=not fixed)
