"""From a table to a series in time, its external inputs, and their future values."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rbfront.cli.tables import refuse_infinite, refuse_rows
from rbfront.data.dates import MONTHS
from rbfront.files import Table
from rbfront.forecast.time_axis import TimeAxis

_TIME_NAME = re.compile(r"t|(date|time|datetime|timestamp|year|step)([\W_].*)?", re.IGNORECASE)
_HOUR_NAME = re.compile("hour|hr|time", re.IGNORECASE)
_DATE_PARTS = "year", "month", "day", "hour"


@dataclass(frozen=True, eq=False)
class History:
    """In time order, up to the target's last value. `future` has the inputs of later rows."""

    series: pd.Series
    exog: pd.DataFrame | None
    future: pd.DataFrame | None


def find_time(table: Table, taken: Sequence[str]) -> list[str]:
    """The columns that say when: dates, the parts of a date, or numbers that count evenly."""
    free = [name for name in table.columns if name not in taken]
    try:
        frame = table.frame(free)
    except ValueError as error:
        raise ValueError(
            f"{error} If the column is not needed, pass --time or --no-time."
        ) from None
    dated = [name for name in free if frame[name].dtype.kind == "M"]
    if len(dated) > 1:
        raise ValueError(f"{table.source} has dates in {dated}. Choose one with --time.")
    parts: list[str] = []
    for part in _DATE_PARTS:
        if not (found := [name for name in table.matches(part) if name in free]):
            break
        parts += found[:1]
    if dated and frame[dated[0]].duplicated().any():
        clocks = [name for name in free if table.holds_durations(name)]
        clocks += [name for name in free if _HOUR_NAME.fullmatch(name)]
        dated += [name for name in clocks if name not in dated][:1]
    if dated or len(parts) > 1:
        return dated or parts
    numeric = [name for name in free if frame[name].dtype.kind in "if"]
    named = [name for name in free if _TIME_NAME.fullmatch(name)]
    leading = [name for name in numeric if name == table.columns[0] and _counts(frame[name])]
    return (named or leading)[:1]


def find_target(table: Table, taken: Sequence[str]) -> str:
    """The last free column of numbers: remarks may stand after it."""
    for name in reversed(table.columns):
        if name not in taken:
            cells = table.frame([name])[name]
            if cells.dtype.kind in "ifb" and cells.notna().any():
                return name
    raise ValueError(f"{table.source} has no column of numbers left to forecast. Name a --target.")


def read_times(table: Table, names: Sequence[str]) -> pd.Index:
    """One distinct time a row, or without `names`, the rows' positions."""
    if not names:
        _refuse_empty_lines(table)
        return pd.RangeIndex(len(table))
    times = _whole_times(table, names[0]) if len(names) == 1 else _assembled_times(table, names)
    refuse_rows(table, names[0], times.isna(), "the time is missing or impossible. Correct it.")
    repeated = "an earlier row has the same time. Keep one row a step, or name another --time."
    refuse_rows(table, names[0], times.duplicated(), repeated)
    return times


def read_history(table: Table, target: str, times: pd.Index, exog: pd.DataFrame | None) -> History:
    values = table.frame([target], numbers=[target]).astype(np.float64)
    refuse_infinite(table, values)
    order = times.argsort()
    series = values[target].set_axis(times).iloc[order]
    if not len(known := np.flatnonzero(series.notna())):
        raise ValueError(f"{table.source} has no values in the column {target!r}.")
    end = known[-1] + 1
    remedy = "Give one row a step, name another --time, or take the rows as steps with --no-time."
    TimeAxis.of(series.index[:end], f"the column {times.name!r}", remedy=remedy)
    if exog is None:
        return History(series.iloc[:end], None, None)
    exog = exog.set_axis(times).iloc[order]
    return History(series.iloc[:end], exog.iloc[:end], exog.iloc[end:])


def _counts(cells: pd.Series) -> bool:
    strides = np.diff(np.sort(cells.to_numpy()))
    if len(strides) < 3 or not (strides > 0).all():
        return False
    return bool(np.isclose(strides, np.median(strides), rtol=0.05, atol=0).mean() > 0.8)


def _whole_times(table: Table, name: str) -> pd.Index:
    cells = table.frame([name])[name]
    if cells.dtype.kind not in "if":
        return table.dates(name)
    if cells.between(1500_01, 2200_12).all() or cells.between(1500_01_01, 2200_12_31).all():
        with suppress(ValueError):  # Then they are no 202401 or 20240131, but just numbers.
            return table.dates(name)
    refuse_infinite(table, cells.to_frame())
    return pd.Index(cells)


def _assembled_times(table: Table, names: Sequence[str]) -> pd.Index:
    if len(names) > len(_DATE_PARTS):
        raise ValueError("Give --time once, or once each for the year, month, day and hour.")
    if len(names) == 2:
        day, clock = sorted(names, key=table.holds_durations)
        if table.holds_durations(clock) or table.frame([day])[day].dtype.kind == "M":
            return (table.dates(day) + _times_of_day(table, clock)).rename(f"{day} {clock}")
    frame = table.frame(names, numbers=[names[0], *names[2:]])
    parts = {part: frame[name] for part, name in zip(_DATE_PARTS, names, strict=False)}
    if parts["month"].dtype.kind == "O":
        parts["month"] = parts["month"].str[:3].str.lower().map(pd.Series(range(1, 13), MONTHS))
    if "hour" in parts:
        parts["hour"] = _times_of_day(table, names[-1]) / pd.Timedelta(hours=1)
    dates = pd.to_datetime(pd.DataFrame({"day": 1} | parts), errors="coerce")
    return pd.DatetimeIndex(dates, name="date")


def _times_of_day(table: Table, name: str) -> pd.TimedeltaIndex:
    """Plain numbers are hours."""
    amounts = table.frame([name], numbers=[name])[name].to_numpy()
    seconds = amounts if table.holds_durations(name) else 3600.0 * amounts
    problem = "that is no time of day. Write it as 18:30, or as an hour from 0 to 24."
    refuse_rows(table, name, (seconds < 0) | (seconds > 86400), problem)
    return pd.to_timedelta(seconds, "s").round("us")


def _refuse_empty_lines(table: Table) -> None:
    """A lone column spells a missing value as an empty line, and dropping it would shift time."""
    if len(table.header) == 1:
        after_a_gap = np.diff(table.row_numbers, prepend=table.row_numbers[0] - 1) > 1
        problem = (
            "an empty row comes before it. Write NA there if a value is missing, or delete it."
        )
        refuse_rows(table, table.columns[0], after_a_gap, problem)
