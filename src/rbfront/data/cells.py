"""Reading the cells of one column as numbers, times or category names, whatever their dtype."""

import datetime as dt
import math
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from rbfront.data.dates import parse_dates
from rbfront.data.durations import are_durations, parse_durations
from rbfront.data.spelling import BOOLEANS, CellError, parse_number, refuse_mixed_symbols

TIME_TYPES = dt.date, np.datetime64, pd.Period


def distinct(cells: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each cell's position among the distinct values (-1 if it is missing), and those values."""
    try:
        positions, uniques = pd.factorize(cells)
    except (TypeError, NotImplementedError) as error:
        raise TypeError(
            f"Column {cells.name!r} holds lists or other collections. Each cell of this argument "
            "must be a string, a number, a boolean or a time."
        ) from error
    values = uniques.tolist()
    present = np.array([not _is_blank(value) for value in values], dtype=bool)
    if present.all():
        return positions, values
    renumbered = np.append(np.where(present, present.cumsum() - 1, -1), -1)
    return renumbered[positions], [values[k] for k in np.flatnonzero(present)]


def by_cell(positions: np.ndarray, values: Sequence[float] | np.ndarray) -> np.ndarray:
    """Spread one number for each distinct value over the cells, with NaN for the missing."""
    return np.append(np.asarray(values, dtype=np.float64), np.nan)[positions]


def row_name(index: pd.Index, position: int) -> str:
    """A row as its owner would look it up: by its label, which by default is its position."""
    return f"row {index[position : position + 1].tolist()[0]!r}"


def category_name(value: Any) -> str:
    """A category as text. Whole floats count as integers, which one gap turns into floats."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        value = int(value)
    return str(value)


def number_of(value: Any) -> float | None:
    """The number that a cell holds or spells, if any. Durations and clock times are seconds."""
    if isinstance(value, str):
        text = value.strip().lower()  # No file says what a comma stands for, so it is refused.
        return None if "," in text else BOOLEANS.get(text, parse_number(text, "."))
    if isinstance(value, dt.timedelta | np.timedelta64):
        return pd.Timedelta(value).total_seconds()
    if isinstance(value, dt.time):
        return 3600 * value.hour + 60 * value.minute + value.second + value.microsecond / 1e6
    return float(value) if isinstance(value, Real | Decimal | np.bool_) else None


def as_numbers(cells: pd.Series, what: str, remedy: str = "") -> np.ndarray:
    """Floats, with NaN for missing cells. `what` names the column if a cell is refused."""
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(np.float64, na_value=np.nan)
    if cells.dtype.kind == "m":
        return _seconds(pd.TimedeltaIndex(cells).to_numpy())
    positions, values = distinct(cells)
    texts = [value.strip() if isinstance(value, str) else "" for value in values]
    try:
        if are_durations(texts):
            return by_cell(positions, parse_durations(texts, ""))
        if None in (numbers := list(map(number_of, values))):
            raise CellError(numbers.index(None), "is not a number")
        refuse_mixed_symbols(texts)
    except CellError as error:
        where = _where(cells, positions, values, error.index)
        raise ValueError(f"{what} must hold numbers, but {where}. {remedy}".strip()) from None
    return by_cell(positions, np.array(numbers))


def as_times(cells: pd.Series, what: str) -> np.ndarray:
    """Seconds since 1970-01-01 UTC, with NaN for missing cells. A time without a zone is UTC."""
    if cells.dtype.kind == "M" and not isinstance(cells.dtype, pd.ArrowDtype):
        return _since_1970(pd.DatetimeIndex(cells))
    positions, values = distinct(cells)
    starts = (value.start_time if isinstance(value, pd.Period) else value for value in values)
    texts = [str(time).strip() if isinstance(time, (str, *TIME_TYPES)) else "" for time in starts]
    try:
        return by_cell(positions, _since_1970(pd.DatetimeIndex(parse_dates(texts, None))))
    except CellError as error:
        raise ValueError(
            f"{what} must hold times, but {_where(cells, positions, values, error.index)}. Write "
            "dates as 2024-12-31, or convert the column with pandas.to_datetime."
        ) from None


def _is_blank(value: Any) -> bool:
    """Converting an array to text spells its gaps "nan", and Arrow tells NaN from missing."""
    if isinstance(value, str):
        return value.strip() in ("", "nan", "NaN")
    return isinstance(value, float) and math.isnan(value)


def _where(cells: pd.Series, positions: np.ndarray, values: list[Any], stray: int) -> str:
    return f"{row_name(cells.index, int((positions == stray).argmax()))} holds {values[stray]!r}"


def _since_1970(times: pd.DatetimeIndex) -> np.ndarray:
    naive = times if times.tz is None else times.tz_convert(None)
    return _seconds(naive.to_numpy() - np.datetime64(0, "s"))


def _seconds(spans: np.ndarray) -> np.ndarray:
    """Whole seconds are split off first, so that every resolution rounds alike."""
    whole, second = spans.astype("m8[s]"), np.timedelta64(1, "s")
    return whole / second + (spans - whole) / second
