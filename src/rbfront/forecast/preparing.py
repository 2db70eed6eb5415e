"""From the caller's series to a screened record, its lags and the steps to learn from."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rbfront.errors import ParameterError
from rbfront.estimators.regressor import RBFRegressor
from rbfront.forecast.declared import DeclaredSeries
from rbfront.forecast.envelope import Envelope
from rbfront.forecast.memory import SeriesMemory, own_name
from rbfront.forecast.screening import STEP, Screen, never_negative
from rbfront.forecast.series import Externals, Record, read_series
from rbfront.forecast.settling import given_lags, settle_lagging, training_steps
from rbfront.network.bounds import Bounds
from rbfront.training.blas_threads import serial_blas
from rbfront.training.bounding import require_within
from rbfront.training.settings import Settings


class Request(NamedTuple):
    lags: Any
    horizon: Any
    difference: Any
    template: RBFRegressor
    settings: Settings


class Prepared(NamedTuple):
    memory: SeriesMemory
    record: Record
    steps: np.ndarray
    declared: DeclaredSeries
    free: bool  # Whether the caller left open how the series is modelled


def prepare(asked: Request, series: Any, exog: Any) -> Prepared:
    reading, externals = read_series(series, "series"), Externals.learn(exog)
    given = externals.beside(reading, exog)
    name = None if reading.name is None else str(reading.name)
    declared = DeclaredSeries(asked.settings, own_name(name, externals), externals)
    automatic = given_lags(asked.lags) is None and asked.difference == "auto"
    free, screen = automatic and not declared.needs_levels, Screen()
    if asked.template.outliers != "keep":
        screen = Screen(spikes=True, steps=free).learn_codes(given, externals.columns)
    record, findings = screen.cleaned(given)
    stated = asked.template.target_bounds
    bounds = Bounds() if stated is None or isinstance(stated, str) else Bounds.of(*stated)
    require_within(bounds, given.values[~np.isnan(record.values)], name or "y", stated)

    envelope = Envelope.of(record.values)
    drifts = bool(envelope.drift) and not declared.needs_levels
    # Only changes mean the same on both sides of a step.
    difference = any(found.reason == STEP for found in findings) or asked.difference
    has_slope = asked.settings.trend == "linear"
    with serial_blas():
        lagging = settle_lagging(
            asked.lags, asked.horizon, difference, record, externals, drifts, has_slope
        )
    if lagging.differenced and declared.needs_levels:
        raise ParameterError(
            "$difference cannot go with a logarithm or a period of the series.", "difference"
        )
    steps = training_steps(record, lagging, warns=bool(np.isnan(given.values).any()))
    memory = SeriesMemory(
        name,
        lagging,
        externals,
        envelope,
        record.tail(lagging.reach),
        screen=replace(screen, steps=screen.steps and lagging.differenced),
        bounds=bounds,
        floored=isinstance(stated, str) and never_negative(given.values, findings),
        n_rows=len(steps),
    )
    return Prepared(memory.reporting(given, findings), record, steps, declared, free)
