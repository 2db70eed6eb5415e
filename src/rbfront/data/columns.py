"""The caller's columns, and how their cells become raw numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from rbfront.data.cells import as_numbers, as_times, by_cell, category_name, distinct, number_of

# A NaN that arithmetic never makes. To a network an unknown category is a gap, but it can be told.
_UNKNOWN = np.uint64(0x7FF8_0000_0000_0001)


@dataclass(frozen=True)
class Column:
    """kind        raw number
    "number"    the value; a boolean is 0 or 1, and a duration is in seconds
    "category"  the position in `categories`; NaN for any other value
    "time"      seconds since 1970-01-01 UTC
    "ignored"   none is read: the column only identifies rows, or was empty

    A missing cell is NaN.
    """

    name: str
    kind: Literal["number", "category", "time", "ignored"] = "number"
    categories: tuple[str, ...] = ()

    def raw(self, cells: pd.Series) -> np.ndarray:
        what = f"Column {self.name!r}"
        if self.kind == "ignored":
            return np.full(len(cells), np.nan)
        if self.kind == "category":
            return self._codes(cells)
        if self.kind == "time":
            return as_times(cells, what)
        remedy = (
            "Correct the cell, or leave it empty if it is missing. If the values are categories, "
            "fit with a categorical dtype."
        )
        return as_numbers(cells, what, remedy)

    def _codes(self, cells: pd.Series) -> np.ndarray:
        positions, values = distinct(cells)
        codes: dict[object, int] = {name: code for code, name in enumerate(self.categories)}
        if cells.dtype.kind in "biuf" and values:
            # A file's reader turns the categories "01" and "2.50" into numbers if no word is there.
            codes |= {number_of(name): code for code, name in enumerate(self.categories)}
            if not any(isinstance(key, float) for key in codes):
                raise ValueError(
                    f"Column {self.name!r} holds numbers, but was fitted on categories such as "
                    f"{self.categories[0]!r}. Pass the categories themselves; only "
                    "network_.predict takes their codes."
                )
        unknown = _UNKNOWN.view(np.float64)
        found = [codes.get(category_name(value), codes.get(value, unknown)) for value in values]
        return by_cell(positions, found)


def raw_rows(columns: Sequence[Column], frame: pd.DataFrame) -> np.ndarray:
    """Return (rows, columns) raw numbers from a frame whose columns are in this order."""
    raw = np.empty((len(frame), len(columns)), order="F")
    for k, (column, (_, cells)) in enumerate(zip(columns, frame.items(), strict=True)):
        raw[:, k] = column.raw(cells)
    return raw


def has_unknown_category(columns: Sequence[Column], raw: np.ndarray) -> np.ndarray:
    """For each of the rows that `raw_rows` made."""
    codes = raw[:, [column.kind == "category" for column in columns]]
    return (codes.astype(np.float64).view(np.uint64) == _UNKNOWN).any(axis=1)
