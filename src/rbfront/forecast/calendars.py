"""Ways to number the labels of an index, so that time becomes whole numbers and back.

A label lies on a calendar if numbering it and naming that number gives the label again.
"""

from abc import abstractmethod
from collections.abc import Iterator
from datetime import timezone, tzinfo

import numpy as np
import pandas as pd
from msgspec import Struct

_EPOCH = np.datetime64("1970-01-01")
_MONDAY_TO_FRIDAY = "1111100"


class Calendar(Struct, frozen=True, tag_field="kind", tag=str.lower):
    @abstractmethod
    def reads(self, index: pd.Index) -> bool:
        """Whether the index has the type that this calendar numbers."""

    @abstractmethod
    def counts(self, index: pd.Index) -> np.ndarray: ...

    @abstractmethod
    def labels(self, counts: np.ndarray) -> pd.Index: ...

    def holds(self, index: pd.Index) -> np.ndarray:
        return np.asarray(self.labels(self.counts(index)) == index)


class Numbers(Calendar, frozen=True):
    """label = origin + count * spacing. They are integers if those two are."""

    origin: int | float = 0
    spacing: int | float = 1

    def reads(self, index: pd.Index) -> bool:
        return index.dtype.kind in "iuf"

    def counts(self, index: pd.Index) -> np.ndarray:
        if index.dtype.kind in "iu" and self == Numbers():
            return index.to_numpy(np.int64)
        return np.rint((index.to_numpy(np.float64) - self.origin) / self.spacing).astype(np.int64)

    def labels(self, counts: np.ndarray) -> pd.Index:
        labels = self.origin + counts * self.spacing
        if labels.dtype.kind == "f":  # So that three steps of 0.1 are 0.3
            labels = labels.round(9 - int(np.log10(self.spacing)))
        return pd.Index(labels)

    def holds(self, index: pd.Index) -> np.ndarray:
        # Fractions are often printed short, such as 1990.083 for a February.
        misses = self.labels(self.counts(index)).to_numpy() - index.to_numpy()
        return np.abs(misses) <= 0.1 * self.spacing


class Rows(Numbers, frozen=True):
    """Row numbers, which say nothing about the length of a step."""


class Periods(Calendar, frozen=True):
    frequency: str

    def reads(self, index: pd.Index) -> bool:
        return isinstance(index, pd.PeriodIndex) and index.freqstr == self.frequency

    def counts(self, index: pd.Index) -> np.ndarray:
        return index.asi8

    def labels(self, counts: np.ndarray) -> pd.Index:
        return pd.PeriodIndex.from_ordinals(counts, freq=self.frequency)


class Durations(Calendar, frozen=True):
    unit: str

    def reads(self, index: pd.Index) -> bool:
        return isinstance(index, pd.TimedeltaIndex)

    def counts(self, index: pd.Index) -> np.ndarray:
        return index.as_unit(self.unit).asi8

    def labels(self, counts: np.ndarray) -> pd.Index:
        return pd.TimedeltaIndex(counts.astype(f"m8[{self.unit}]"))


class Dates(Calendar, frozen=True):
    """Ticks of the local clock, on which a day is one step whatever daylight saving does."""

    unit: str
    zone: str | None

    def reads(self, index: pd.Index) -> bool:
        return isinstance(index, pd.DatetimeIndex) and (index.tz is None) == (self.zone is None)

    def counts(self, index: pd.Index) -> np.ndarray:
        return self._local(index).astype(np.int64)

    def labels(self, counts: np.ndarray) -> pd.Index:
        return self._zoned(counts.astype(f"M8[{self.unit}]"))

    def _local(self, index: pd.Index) -> np.ndarray:
        local = index.tz_convert(self.zone).tz_localize(None) if self.zone else index
        return local.as_unit(self.unit).to_numpy()

    def _zoned(self, local: np.ndarray) -> pd.Index:
        summer = np.ones(len(local), dtype=bool)
        index = pd.DatetimeIndex(local)
        return index.tz_localize(self.zone, ambiguous=summer, nonexistent="shift_forward")

    def _days_and_times(self, index: pd.Index) -> tuple[np.ndarray, np.ndarray]:
        local = self._local(index)
        days = local.astype("M8[D]")
        return days, (local - days).astype(np.int64)

    def _at(self, days: np.ndarray, times: np.ndarray | int) -> pd.Index:
        return self._zoned(days + np.asarray(times).astype(f"m8[{self.unit}]"))


class Elapsed(Dates, frozen=True):
    """Ticks of real time, on which an hour is one step whatever daylight saving does."""

    def counts(self, index: pd.Index) -> np.ndarray:
        return index.as_unit(self.unit).asi8

    def labels(self, counts: np.ndarray) -> pd.Index:
        universal = pd.DatetimeIndex(counts.astype(f"M8[{self.unit}]"), tz="UTC")
        return universal.tz_convert(self.zone)


class Months(Dates, frozen=True):
    """The same days of each month. A short month gives its last day in place of a later one."""

    days: tuple[int, ...]
    time: int
    roll: str | None = None  # Whether a weekend moves the day "forward" or "backward"

    def counts(self, index: pd.Index) -> np.ndarray:
        days, _ = self._days_and_times(index)
        months = days.astype("M8[M]")
        slot = np.searchsorted(self.days[:-1], (days - months).astype(np.int64) + 1)
        return months.astype(np.int64) * len(self.days) + slot

    def labels(self, counts: np.ndarray) -> pd.Index:
        months, slot = np.divmod(counts, len(self.days))
        first, following = ((months + k).astype("M8[M]").astype("M8[D]") for k in (0, 1))
        days = np.minimum(first + np.array(self.days, "m8[D]")[slot], following)
        days -= np.timedelta64(1, "D")
        if self.roll:
            days = np.busday_offset(days, 0, "forward" if self.roll == "forward" else "backward")
        return self._at(days, self.time)


class Timetable(Dates, frozen=True):
    """The same times on some days of each week: business days, or opening hours."""

    weekdays: str  # Seven of 0 or 1, from Monday
    times: tuple[int, ...]
    holidays: tuple[str, ...] = ()

    def counts(self, index: pd.Index) -> np.ndarray:
        days, times = self._days_and_times(index)
        day = np.busday_count(self._first_day, days, self.weekdays, self.holidays)
        return day * len(self.times) + np.searchsorted(self.times[:-1], times)

    def labels(self, counts: np.ndarray) -> pd.Index:
        day, slot = np.divmod(counts, len(self.times))
        days = np.busday_offset(self._first_day, day, "raise", self.weekdays, self.holidays)
        return self._at(days, np.array(self.times)[slot])

    @property
    def _first_day(self) -> np.datetime64:
        return np.busday_offset(_EPOCH, 0, "forward", self.weekdays, self.holidays)


# A model file names each by its class, as the `kind`.
ExactCalendar = Numbers | Rows | Periods | Durations | Dates | Elapsed | Months | Timetable


def likely_calendars(index: pd.Index) -> Iterator[ExactCalendar]:
    """Calendars that distinct labels may lie on, with the more natural reading first."""
    if isinstance(index, pd.DatetimeIndex):
        yield from _dated_calendars(index)
    elif isinstance(index, pd.PeriodIndex):
        yield Periods(index.freqstr)
    elif isinstance(index, pd.TimedeltaIndex):
        yield Durations(index.unit)
    elif len(index) == 1:
        yield Numbers() if index.dtype.kind in "iu" else Numbers(float(index[0]))
    else:
        if index.dtype.kind in "iu":
            yield Numbers()
            if np.abs(index).max() > 2**53:  # As fractions they would lose digits.
                return
        labels = np.sort(index.to_numpy(np.float64))
        strides = np.diff(labels)
        n_steps = np.rint(strides / np.quantile(strides, 0.5, method="lower")).sum()
        yield Numbers(float(labels[0]), float((labels[-1] - labels[0]) / n_steps))


def _dated_calendars(index: pd.DatetimeIndex) -> Iterator[ExactCalendar]:
    clock = Dates(index.unit, None if index.tz is None else _zone_name(index.tz))
    basis = clock.unit, clock.zone
    days, ticks = clock._days_and_times(index)
    times, n_days = tuple(np.unique(ticks).tolist()), len(np.unique(days))
    if isinstance(stated := index.freq, pd.offsets.BusinessDay) and len(times) == 1:
        week = stated.calendar or np.busdaycalendar()
        weekdays = "".join(str(int(is_open)) for is_open in week.weekmask)
        holidays = week.holidays[week.holidays >= days.min()]
        yield Timetable(*basis, weekdays, times, tuple(holidays.astype(str).tolist()))
    if len(times) == 1:
        if len(index) <= 2 * len(np.unique(days.astype("M8[M]"))):
            for in_month in [(31,), (int(index.day.max()),), (1, 15), (1, 16), (15, 31)]:
                yield Months(*basis, in_month, times[0])
            yield Months(*basis, (1,), times[0], "forward")
            yield Months(*basis, (31,), times[0], "backward")
        yield clock
    yield Elapsed(*basis)
    yield clock
    # A day or an hour counts as closed only if it stays away for long; otherwise it is a gap.
    if len(times) == 1 or (n_days >= 5 and len(index) >= 0.75 * n_days * len(times)):
        seen = "".join("1" if (index.day_of_week == day).any() else "0" for day in range(7))
        for weekdays in ["1111111", _MONDAY_TO_FRIDAY] + [seen] * (n_days >= 4 * seen.count("1")):
            yield Timetable(*basis, weekdays, times)


def _zone_name(zone: tzinfo) -> str:
    if (offset := zone.utcoffset(None)) is not None:
        return str(timezone(offset))
    # dateutil's zones print as tzfile('/usr/share/zoneinfo/Europe/Paris').
    return str(zone).removeprefix("tzfile('").removesuffix("')").rpartition("zoneinfo/")[2]
