"""Reading the caller's series and external inputs onto even steps."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rbfront.data.cells import as_numbers
from rbfront.data.columns import Column
from rbfront.data.inputs import learn_columns, raw_numbers
from rbfront.data.tables import FrameOrArray, as_pandas, as_table, warn
from rbfront.forecast.calendars import Numbers
from rbfront.forecast.time_axis import TimeAxis, is_row_numbers, time_index


@dataclass(frozen=True, eq=False)
class Record:
    """One value a step, oldest first, with NaN in the gaps."""

    values: np.ndarray
    exog: np.ndarray  # (steps, external inputs), as raw numbers
    axis: TimeAxis | None  # None if the series came without an index

    @property
    def seasons(self) -> list[int]:
        return self.axis.seasons(len(self.values)) if self.axis else []

    def label(self, position: int) -> str:
        if self.axis is None:
            return f"row {position}"
        return str(self.axis.labels(np.array([position + 1 - len(self.values)]))[0])

    def tail(self, reach: int) -> "Record":
        """What a forecast needs. Gaps there are predicted, which takes another `reach` steps.

        Gaps among those earlier steps are interpolated.
        """
        known = np.flatnonzero(~np.isnan(self.values))
        if (span := known[-1] + 1 - known[0]) < reach:
            raise ValueError(f"history needs {reach} steps to fill the lags, but has {span}.")
        start = known[-1] + 1 - reach
        if np.isnan(self.values[start : known[-1]]).any():
            start = max(start - reach, known[0])
        values = self.values[start:].copy()
        values[:reach] = np.interp(start + np.arange(reach), known, self.values[known])
        return Record(values, self.exog[start:].copy(), self.axis)


@dataclass(frozen=True, eq=False)
class Reading:
    """A record, and where the caller's rows lie in it."""

    record: Record
    positions: np.ndarray
    name: Any
    index: pd.Index | None


def read_series(series: Any, owner: str, fitted: TimeAxis | None = None) -> Reading:
    cells = _one_column(series, owner)
    given = as_numbers(cells, f"The {owner}", "Correct the cell, or leave it empty if it is a gap.")
    if np.isnan(given).all():
        raise ValueError(f"The {owner} has no values.")
    if (infinite := np.isinf(given)).any():
        raise ValueError(f"The {owner} is infinite at {cells.index[infinite.argmax()]}.")
    index, axis, positions = _index_of(series), None, np.arange(len(given))
    if index is not None:
        times = time_index(index, f"the {owner}")
        axis = TimeAxis.of(times, f"the {owner}", fitted)
        steps, _ = axis.locate(times)
        positions = steps - steps.min()
    values = np.full(positions.max() + 1, np.nan)
    values[positions] = given
    return Reading(Record(values, np.empty((len(values), 0)), axis), positions, cells.name, index)


@dataclass(frozen=True)
class Externals:
    """The external inputs that a forecaster was fitted with; there may be none."""

    columns: tuple[Column, ...] = ()
    named: bool = False

    @classmethod
    def learn(cls, exog: Any) -> "Externals":
        if exog is None:
            return cls()
        table = _table(exog)
        return cls(learn_columns(table), isinstance(table, pd.DataFrame))

    def beside(self, reading: Reading, exog: Any, owner: str = "exog") -> Record:
        """The series' record, with the external inputs at each of its steps."""
        record = reading.record
        if (raw := self._raw(exog, owner)) is None:
            return record
        n_steps, n_rows = len(record.values), len(reading.positions)
        steps = _steps_by_index(exog, record.axis, owner, plain=len(raw) == n_rows)
        if steps is None:
            if len(raw) != n_rows:
                raise ValueError(
                    f"{owner} has {len(raw)} rows, but the series has {n_rows}. Give one row a "
                    "value, or give both an index of dates."
                )
            steps = reading.positions + 1 - n_steps
        placed, present = _place(raw, steps, 1 - n_steps, n_steps)
        if (absent := ~present & ~np.isnan(record.values)).any():
            problem = (
                f"{owner} has no row for {absent.sum()} of the series' {n_rows} steps, first for "
                f"{record.label(int(absent.argmax()))}."
            )
            if 2 * absent.sum() > n_rows:
                raise ValueError(f"{problem} Give both the same index, or pass an array.")
            warn(f"{problem} Those inputs count as missing.")
        return replace(record, exog=placed)

    def after(self, past: Record, exog: Any, n_steps: int, n_needed: int) -> np.ndarray:
        """(n_steps, inputs) from the first future step on. The first `n_needed` must be given."""
        needless = n_needed <= 0 and (exog is None or np.shape(exog)[:1] == (0,))
        if needless or (raw := self._raw(exog, "exog")) is None:
            return np.full((n_steps, len(self.columns)), np.nan)
        steps = _steps_by_index(exog, past.axis, "exog", plain=True)
        if steps is None:
            steps = np.arange(1.0, len(raw) + 1)
        placed, present = _place(raw, steps, 1, n_steps)
        if not present[: max(n_needed, 0)].all():
            raise ValueError(
                f"exog must cover the first {n_needed} future steps, but has no row for "
                f"{past.label(len(past.values) + int(present.argmin()))}."
            )
        return placed

    def _raw(self, exog: Any, owner: str) -> np.ndarray | None:
        names = [column.name for column in self.columns]
        if exog is None:
            if names:
                raise ValueError(f"{owner} is needed: the forecaster was fitted with {names}.")
            return None
        if not names:
            raise ValueError(f"{owner} was given, but the forecaster was fitted without any.")
        table = _table(exog)
        if np.ndim(exog) == 1 and isinstance(table, np.ndarray) and len(names) == 1:
            table = pd.DataFrame(table, columns=names)  # One column cannot be out of order.
        try:
            raw = raw_numbers(table, self.columns, self.named, "RBFForecaster")
        except ValueError as error:
            raise ValueError(f"In {owner}: {error}") from error
        return np.asarray(raw, np.float64)


def _index_of(data: Any) -> pd.Index | None:
    return data.index if isinstance(data, pd.Series | pd.DataFrame) else None


def _one_column(data: Any, owner: str) -> pd.Series:
    if isinstance(data := as_pandas(data), pd.Series):
        return data.rename(None) if data.name == "" else data
    if np.ndim(data) == 0 or np.shape(data)[1:] not in ((), (1,)):
        raise ValueError(
            f"The {owner} must be one column of values, but has shape {np.shape(data)}. Put dates "
            "in a pandas index, and pass other columns as external inputs."
        )
    return data.iloc[:, 0] if isinstance(data, pd.DataFrame) else pd.Series(np.ravel(data))


def _table(exog: Any) -> FrameOrArray:
    if np.ndim(exog) != 1:
        return as_table(exog)
    cells = _one_column(exog, "exog")
    return as_table(cells.to_numpy()[:, None] if cells.name is None else cells.to_frame())


def _steps_by_index(exog: Any, axis: TimeAxis | None, owner: str, plain: bool) -> np.ndarray | None:
    """Each row's step, NaN if off the axis; or None if rows must be matched by position.

    `plain` says that pandas' default row numbers are to count as no index.
    """
    index = _index_of(exog)
    if index is None or not len(index) or (plain and is_row_numbers(index)):
        return None
    undated = axis is None or isinstance(axis.calendar, Numbers)
    if index.dtype.kind in "iuf" and not (axis and undated):
        return None
    index = time_index(index, owner)
    if axis and axis.calendar.reads(index):
        steps, on_axis = axis.locate(index)
        return np.where(on_axis, steps, np.nan)
    if axis and not undated:
        raise ValueError(
            f"The index of {owner} ({index.dtype}) cannot be matched with the series' "
            f"({axis.labels(np.arange(1)).dtype}). Convert one of them."
        )
    if (np.diff(TimeAxis.of(index, owner).locate(index)[0]) != 1).any():
        raise ValueError(
            f"The dates of {owner} are unsorted or have gaps, and the series has no dates to "
            "match them with. Give the series the same index."
        )
    return None


def _place(raw: np.ndarray, steps: np.ndarray, first: int, n: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows for `n` steps from the `first`, and which of those were given."""
    wanted = (first <= steps) & (steps < first + n)
    positions = (steps[wanted] - first).astype(int)
    placed, present = np.full((n, raw.shape[1]), np.nan), np.zeros(n, dtype=bool)
    placed[positions], present[positions] = raw[wanted], True
    return placed, present
