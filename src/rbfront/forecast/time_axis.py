"""The even steps that a series' index lies on, and their continuation."""

from dataclasses import dataclass
from itertools import chain
from typing import Annotated

import numpy as np
import pandas as pd
from msgspec import Meta

from rbfront.forecast.calendars import ExactCalendar, Rows, likely_calendars
from rbfront.forecast.late_stamps import Rounded, rounded_calendars

Steps = Annotated[int, Meta(ge=1)]
AnyCalendar = ExactCalendar | Rounded

# Labels that fill less of their span than this are irregular, and not a series with gaps.
_LEAST_FILLED = 1 / 3
_EVEN_OUT = "Resample it to even steps, or drop the index if the rows are consecutive steps."
_CYCLES = [pd.Timedelta(days=days) for days in (1, 7, 365.25)]


@dataclass(frozen=True)
class TimeAxis:
    """Step k is the calendar's count `last + k * step`, so the series ends at step 0."""

    calendar: AnyCalendar
    step: Steps
    last: int
    name: str | None

    @classmethod
    def of(
        cls, index: pd.Index, owner: str, fitted: "TimeAxis | None" = None, remedy: str = _EVEN_OUT
    ) -> "TimeAxis":
        """The axis that leaves the fewest gaps. A `fitted` one fixes the length of a step."""
        name = None if index.name is None else str(index.name)
        if is_row_numbers(index):
            return cls(Rows(), 1, len(index) - 1, name)
        if fitted and not isinstance(fitted.calendar, Rows) and fitted.calendar.reads(index):
            for calendar in chain([fitted.calendar], rounded_calendars(index, fitted.calendar)):
                if found := cls._on(calendar, index, name, fitted.step):
                    return found[1]
            first, second = fitted.labels(np.arange(-1, 1))
            raise ValueError(
                f"The index of {owner} does not keep the steps that the forecaster was fitted on, "
                f"such as {first} to {second}. Resample it to those steps."
            )
        best = None
        for calendar in chain(likely_calendars(index), rounded_calendars(index)):
            if best and isinstance(calendar, Rounded) and not isinstance(best[1].calendar, Rounded):
                break
            found = cls._on(calendar, index, name)
            if found and (best is None or found[0] < best[0]):
                best = found
                if best[0] == len(index):
                    break
        if best is None:
            raise ValueError(f"{_unevenness(index.sort_values(), owner)} {remedy}")
        return best[1]

    @classmethod
    def _on(
        cls, calendar: AnyCalendar, index: pd.Index, name: str | None, step: int | None = None
    ) -> "tuple[int, TimeAxis] | None":
        """The number of steps that the index spans on this calendar, if it lies evenly on it."""
        counts = np.sort(calendar.counts(index))
        strides = np.diff(counts)
        step = step or int(np.gcd.reduce(strides)) or 1
        n_steps = int(counts[-1] - counts[0]) // step + 1
        even = (
            strides.all()
            and not (strides % step).any()
            and 2 * np.count_nonzero(strides == step) >= len(strides)
            and len(index) >= _LEAST_FILLED * n_steps
            and calendar.holds(index).all()
        )
        return (n_steps, cls(calendar, step, int(counts[-1]), name)) if even else None

    def labels(self, steps: np.ndarray) -> pd.Index:
        return self.calendar.labels(self.last + steps * self.step).rename(self.name)

    def locate(self, index: pd.Index) -> tuple[np.ndarray, np.ndarray]:
        """Each label's step, and whether it lies on the axis at all."""
        steps, remainders = np.divmod(self.calendar.counts(index) - self.last, self.step)
        return steps, (remainders == 0) & self.calendar.holds(index)

    def seasons(self, n_steps: int) -> list[int]:
        """The steps in a day, a week and a year, where a series this long can tell."""
        ends = self.labels(np.array([1 - n_steps, 0]))
        ends = ends.to_timestamp() if isinstance(ends, pd.PeriodIndex) else ends
        if ends.dtype.kind not in "Mm" or n_steps < 2:
            return []
        lengths = (round(cycle / (ends[1] - ends[0]) * (n_steps - 1)) for cycle in _CYCLES)
        return [length for length in lengths if length >= 2]


def is_row_numbers(index: pd.Index) -> bool:
    """Whether the index is what pandas makes when it is given none."""
    return index.dtype.kind in "iu" and index.equals(pd.RangeIndex(len(index)))


def time_index(index: pd.Index, owner: str) -> pd.Index:
    """The index as distinct dates, periods, durations or numbers."""
    if isinstance(index, pd.CategoricalIndex):
        index = index.astype(index.categories.dtype)
    if isinstance(index.dtype, pd.ArrowDtype):
        index = pd.Index(index.tolist(), name=index.name)
    index = index.infer_objects() if index.nlevels == 1 else index.to_flat_index()
    if (blank := index.isna() | (index.dtype.kind == "f" and np.isinf(index))).any():
        raise ValueError(f"The index of {owner} has no date in row {blank.argmax()}.")
    if index.dtype.kind not in "iufMm" and not isinstance(index, pd.PeriodIndex):
        try:
            index = pd.to_datetime(index, format="ISO8601")
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"The index of {owner} must hold dates, periods or evenly stepped numbers, but "
                f"has labels such as {index[0]!r}. Convert it with pandas.to_datetime, or drop it "
                "if the rows are consecutive steps."
            ) from error
    if index.has_duplicates:
        raise ValueError(
            f"The index of {owner} has repeated dates: {index[index.duplicated()][0]} appears more "
            "than once. Keep one row a step, such as with groupby(level=0).mean(); local times "
            "that repeat when the clocks go back need their time zone."
        )
    return index


def _unevenness(ordered: pd.Index, owner: str) -> str:
    dated = ordered.dtype.kind in "Mm" or isinstance(ordered, pd.PeriodIndex)
    strides = np.diff(ordered.asi8 if dated else ordered.to_numpy())
    odd = int(np.abs(strides - np.median(strides)).argmax())
    return (
        f"The times of {owner} are not evenly spaced, or have more gaps than values: "
        f"{ordered[odd]} is followed by {ordered[odd + 1]}."
    )
