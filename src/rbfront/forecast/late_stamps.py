"""Calendars for a logger whose stamps are a little early or late."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
import pandas as pd
from msgspec import Meta

from rbfront.forecast.calendars import Calendar, ExactCalendar, likely_calendars

_ROUND_TICKS = pd.to_timedelta([0.001, 0.01, 0.1, 1, 10, 60, 600, 3600], "s")
_MOST_LATE = 0.2  # Of a step
_MOST_DRIFT = pd.Timedelta("1min")


class Rounded(Calendar, frozen=True):
    """Each stamp moves to the nearest tick, by `slack` at most, and `base` numbers it."""

    base: ExactCalendar
    origin: int  # These three are in nanoseconds.
    tick: Annotated[int, Meta(ge=1)]
    slack: int

    def reads(self, index: pd.Index) -> bool:
        return self.base.reads(index)

    def counts(self, index: pd.Index) -> np.ndarray:
        return self.base.counts(_moved(index, self.origin, self.tick))

    def labels(self, counts: np.ndarray) -> pd.Index:
        return self.base.labels(counts)

    def holds(self, index: pd.Index) -> np.ndarray:
        moved = _moved(index, self.origin, self.tick)
        return self.base.holds(moved) & (abs(moved - index) <= pd.Timedelta(self.slack))


def rounded_calendars(index: pd.Index, fitted: Calendar | None = None) -> Iterator[Rounded]:
    """Those that move the stamps least come first. A `fitted` calendar stays the base."""
    if index.dtype.kind not in "Mm" or len(index) < 2:
        return
    try:
        stamps = np.sort(index.as_unit("ns").asi8)
    except pd.errors.OutOfBoundsDatetime:  # No logger ran before 1678.
        return
    strides, unit = np.diff(stamps), pd.Timedelta(1, index.unit).value
    stride = int(np.quantile(strides, 0.5, method="lower"))
    ticks = [tick.value for tick in _ROUND_TICKS if unit < tick.value <= _MOST_LATE * stride]
    grids = [(0, tick, tick // 2) for tick in ticks]
    # A loop that sleeps between readings has a step of its own, which is no round number.
    slack = min(int(_MOST_LATE * stride), _MOST_DRIFT.value)
    counts = np.append(0, np.rint(strides / stride).cumsum())
    fitted_tick = np.polyfit(counts, stamps - stamps[0], 1)[0]
    for tick in (float(f"{fitted_tick:.2g}"), fitted_tick):
        tick = max(round(tick / unit), 1) * unit
        origin = stamps[0] + round(np.median(stamps - stamps[0] - tick * counts) / unit) * unit
        grids.append((int(origin), tick, slack))
    base = fitted.base if isinstance(fitted, Rounded) else fitted
    for origin, tick, slack in grids:
        if (moved := _moved(index, origin, tick)).is_unique:
            for calendar in [base] if base else likely_calendars(moved):
                yield Rounded(calendar, origin, tick, slack)  # type: ignore[arg-type]


def _moved(index: pd.Index, origin: int, tick: int) -> pd.Index:
    late = (index.as_unit("ns").asi8 - origin + tick // 2) % tick - tick // 2
    return (index - pd.to_timedelta(late, "ns")).as_unit(index.unit)
