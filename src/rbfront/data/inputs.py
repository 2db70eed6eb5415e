"""Turning the caller's X into columns and raw numbers."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rbfront.data.cells import TIME_TYPES, category_name, distinct, number_of, row_name
from rbfront.data.columns import Column, raw_rows
from rbfront.data.dates import is_date
from rbfront.data.durations import are_durations
from rbfront.data.matching import is_positional, places_by_name, refuse_repeats
from rbfront.data.spelling import BOOLEANS, is_number
from rbfront.data.tables import LARGEST, FrameOrArray, SomeRows, warn
from rbfront.network.predictor import row_chunks

MOST_CATEGORIES = 64
_VALUES_EXAMINED = 2000  # A column's commonest values tell what it holds.
_FEWEST_NAMES = 6  # Fewer distinct words than this are categories, even if none repeats.


def learn_columns(table: FrameOrArray, kept: np.ndarray | None = None) -> tuple[Column, ...]:
    """Decide what each column holds, from the rows that the mask `kept` leaves."""
    if isinstance(table, pd.DataFrame):
        names = [str(name) for name in table.columns]
        refuse_repeats(names, "X")
    else:
        names = [f"x{k}" for k in range(table.shape[1])]
    if _is_numeric_array(table):
        return tuple(map(Column, names))
    labelled = zip(names, _frame(table, kept).items(), strict=True)
    return tuple(_learn_column(name, cells) for name, (_, cells) in labelled)


def fit_within(columns: Sequence[Column], earlier: Sequence[Column]) -> bool:
    """Whether these are the `earlier` columns in order, with no input or category that is new."""
    return len(columns) == len(earlier) and all(
        new.name == old.name
        and new.kind in ("ignored", old.kind)
        and set(new.categories) <= set(old.categories)
        for new, old in zip(columns, earlier, strict=True)
    )


def raw_numbers(
    table: FrameOrArray,
    columns: Sequence[Column],
    named: bool,
    owner: str,
    kept: np.ndarray | None = None,
) -> Any:
    """Match a table to the fitted columns, and read only the rows that the mask `kept` leaves."""
    table = _matched(table, columns, named, owner)
    if _is_numeric_array(table) and all(c.kind in ("number", "ignored") for c in columns):
        raw = table if kept is None else SomeRows(table, np.flatnonzero(kept))
        _refuse_infinity(raw, columns, pd.Index(raw.rows) if isinstance(raw, SomeRows) else None)
        return raw
    frame = _frame(table, kept)
    dtypes = set(frame.dtypes.tolist())
    plain = all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes)
    if plain and all(column.kind == "number" for column in columns):
        raw = frame.to_numpy(None if len(dtypes) == 1 else np.float64)  # Often a view
    else:
        raw = raw_rows(columns, frame)
    _refuse_infinity(raw, columns, frame.index)
    return raw


def _is_numeric_array(table: FrameOrArray) -> bool:
    return isinstance(table, np.ndarray) and table.dtype.kind in "biuf"


def _frame(table: FrameOrArray, kept: np.ndarray | None) -> pd.DataFrame:
    frame = table if isinstance(table, pd.DataFrame) else pd.DataFrame(table).infer_objects()
    return frame if kept is None else frame[kept]


def _learn_column(name: str, cells: pd.Series) -> Column:
    kind = cells.dtype.kind
    if kind == "c":
        raise ValueError(f"Complex data not supported: split column {name!r} into two real ones.")
    if kind in "biufmM":
        empty = cells.isna().all()
        return Column(name, "ignored" if empty else "time" if kind == "M" else "number")
    positions, values = distinct(cells)
    if not values:
        return Column(name, "ignored")
    counts = np.bincount(positions[positions >= 0])
    if not str(cells.dtype).startswith(("category", "dictionary")):
        commonest = np.argsort(-counts, kind="stable")[:_VALUES_EXAMINED]
        if column := _column_of_quantities(name, [values[k] for k in commonest], counts[commonest]):
            return column
    if len(values) >= _FEWEST_NAMES and 2 * (counts == 1).sum() > counts.sum():
        warn(f"Column {name!r} is ignored: most of its values occur once, as names of rows do.")
        return Column(name, "ignored")
    tally: Counter[str] = Counter()
    for value, count in zip(values, counts.tolist(), strict=True):
        tally[category_name(value)] += count
    if len(tally) > MOST_CATEGORIES:
        warn(
            f"Column {name!r} has {len(tally)} categories. The {MOST_CATEGORIES} commonest are "
            "told apart, and the others count as missing."
        )
    ranked = sorted(tally, key=lambda category: (-tally[category], category))
    return Column(name, "category", tuple(sorted(ranked[:MOST_CATEGORIES])))


def _column_of_quantities(name: str, values: list[Any], counts: np.ndarray) -> Column | None:
    """A column that is mostly numbers or times is one, and reading it refuses the other cells."""
    looks = np.array([_look(value) for value in values])
    texts = [value.strip() if isinstance(value, str) else "" for value in values]
    if np.isin(looks, ("number", "boolean")).all() or are_durations(texts):
        return Column(name)
    for column in (Column(name), Column(name, "time")):
        alike = looks == column.kind
        if max(alike.mean(), np.average(alike, weights=counts)) > 0.5:
            return column
    return None


def _look(value: Any) -> str:
    if isinstance(value, str):
        text = value.strip()
        if text.isalpha():  # Not even "inf" is a number, since it is also short for several words.
            return "boolean" if text.lower() in BOOLEANS else "text"
        return "number" if is_number(text) else "time" if is_date(text) else "text"
    if isinstance(value, TIME_TYPES):
        return "time"
    return "number" if isinstance(value, complex) or number_of(value) is not None else "text"


def _matched(
    table: FrameOrArray, columns: Sequence[Column], named: bool, owner: str
) -> FrameOrArray:
    """The table with one column for each fitted one, in their order."""
    names = [column.name for column in columns]
    named, labelled = named and not is_positional(names), False
    ignored = [column.name for column in columns if column.kind == "ignored"]
    if isinstance(table, pd.DataFrame):
        if (given := [str(label) for label in table.columns.tolist()]) == names:
            return table
        labelled = not is_positional(given)
        places = places_by_name(given, names, named and labelled, "X lacks columns", ignored)
        if places and (named or labelled):
            return table.iloc[:, places]
    if table.shape[1] != len(columns):
        raise ValueError(
            f"X has {table.shape[1]} features, but {owner} is expecting {len(columns)} features "
            "as input."
            + (f" Without names, X needs a place for the ignored {ignored} too." * bool(ignored))
        )
    if labelled:
        warn(f"X has feature names, but {owner} was fitted without feature names")
    elif named:
        warn(f"X does not have valid feature names, but {owner} was fitted with feature names")
    return table


def _refuse_infinity(
    raw: np.ndarray | SomeRows, columns: Sequence[Column], index: pd.Index | None
) -> None:
    for rows in row_chunks(len(raw)):
        if not (infinite := np.abs(raw[rows]) > LARGEST).any():
            continue
        for row, k in np.argwhere(infinite & [c.kind != "ignored" for c in columns])[:1]:
            where = row_name(pd.RangeIndex(len(raw)) if index is None else index, rows.start + row)
            raise ValueError(
                f"Column {columns[k].name!r} is infinite in {where}, or beyond ±{LARGEST:g}. Give "
                "it a true value, or NaN if it is missing."
            )
