"""From a forecaster's parameters to its lags, its bounds and the steps that it learns from."""

import math
from numbers import Real
from typing import Any

import numpy as np

from rbfront.data.tables import warn
from rbfront.errors import ParameterError
from rbfront.forecast.lag_choice import LagChooser
from rbfront.forecast.lags import Lagging
from rbfront.forecast.series import Externals, Record
from rbfront.forecast.time_splits import fewest_rows
from rbfront.search.checks import is_number

MOST_STEPS = 10_000_000
MOST_CELLS = 1_000_000_000  # In the table of lagged inputs


def settle_lagging(
    lags: Any,
    horizon: Any,
    difference: Any,
    record: Record,
    externals: Externals,
    drifts: bool,
    has_slope: bool,
) -> Lagging:
    if not is_number(horizon, 1, whole=True):
        raise ParameterError(
            f"$horizon must be a whole number, 1 or more; got {horizon!r}.", "horizon"
        )
    if difference not in ("auto", True, False):
        raise ValueError(f"difference must be 'auto', True or False; got {difference!r}.")
    horizon, named, automatic = int(horizon), given_lags(lags), difference == "auto"
    differenced = drifts if automatic else bool(difference)
    if named is not None:
        if automatic:  # Named lags stay as they are, if the network can follow a trend so.
            differenced = differenced and not has_slope and len(named) > 1
        elif differenced and len(named) < 2:
            raise ParameterError(
                "$difference needs two lags or more; got $lags.", "difference", lags=lags
            )
        return Lagging(named, horizon, differenced)
    if automatic and len(Lagging((0, 1), horizon).examples(record.values)) < fewest_rows(horizon):
        differenced = False
    chooser = LagChooser(record, externals.columns, horizon)
    lagging = chooser.lags(differenced)
    return chooser.or_levels(lagging) if automatic and differenced and has_slope else lagging


def given_lags(lags: Any) -> tuple[int, ...] | None:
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


def fixed_limits(limits: Any) -> tuple[float, float] | None:
    """The caller's own limits, or None for the automatic ones."""
    if isinstance(limits, str) and limits == "auto":
        return None
    ends: Any = (None, None) if limits is None else limits
    if np.shape(ends) == (2,) and all(end is None or isinstance(end, Real) for end in ends):
        low = -math.inf if ends[0] is None else float(ends[0])
        high = math.inf if ends[1] is None else float(ends[1])
        if low < high:
            return low, high
    raise ValueError(f"limits must be 'auto', None or (low, high); got {limits!r}.")


def training_steps(record: Record, lagging: Lagging, warns: bool) -> np.ndarray:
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
    if gaps and warns:
        warn(f"{gaps}Training uses the {len(steps)} rows that touch none.")
    return steps
