"""Cells that have types of their own and are held in memory, as those of Parquet are."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO

import numpy as np
import pandas as pd

from rbfront.files.columns import DecimalMark
from rbfront.files.grid import is_text
from rbfront.files.layout import NoRowsError, TableLayout

_BLOCK_ROWS = 4096


@dataclass(eq=False)
class MemoryGrid:
    layout: TableLayout
    decimal: DecimalMark
    row_numbers: np.ndarray
    columns: list[np.ndarray]
    rows: np.ndarray
    unit: str = "row"

    def text(self, positions: Sequence[int]) -> list[np.ndarray]:
        return [_spelled(self.columns[position]) for position in positions]

    def records(self, indices: np.ndarray) -> Iterator[list[str]]:
        for start in range(0, len(indices), _BLOCK_ROWS):
            block = indices[start : start + _BLOCK_ROWS]
            yield from map(list, zip(*(_spelled(c[block]) for c in self.columns), strict=True))


def header_alone(header: list[str] | None) -> MemoryGrid:
    none, columns = np.zeros(0, int), [np.zeros(0) for _ in header or ()]
    return MemoryGrid(TableLayout(0, header), DecimalMark.of((), None), none, columns, none)


def read_parquet(stream: IO[bytes], decimal: str | None) -> tuple[MemoryGrid, list[int]]:
    """Return the grid, and the columns that the file declares to be categories."""
    try:
        frame = pd.read_parquet(stream, engine="pyarrow")
    except ImportError:
        raise ValueError("reading Parquet needs: pip install 'rbfront[parquet]'") from None
    except Exception as error:  # A damaged file fails in Arrow, in its JSON or in pandas.
        raise ValueError(f"it is no Parquet file that can be read ({error}).") from None
    if frame.empty:
        raise NoRowsError
    if any(frame.index.names) or isinstance(frame.index, pd.DatetimeIndex):
        frame = frame.reset_index(allow_duplicates=True)
    grid = MemoryGrid(
        TableLayout(0, [str(name) for name in frame.columns]),
        DecimalMark(decimal, decimal is not None),
        np.arange(len(frame)) + 1,
        [_parquet_column(series) for _, series in frame.items()],
        np.arange(len(frame)),
    )
    return grid, [p for p, dtype in enumerate(frame.dtypes) if dtype == "category"]


def _parquet_column(series: pd.Series) -> np.ndarray:
    if series.dtype.kind in "iu" and not series.hasnans:
        return series.to_numpy(np.int64 if series.max() < 2**63 else np.float64)
    if series.dtype.kind in "iuf":
        return series.to_numpy(np.float64, na_value=np.nan)
    cells = series.astype(str) if series.dtype.kind == "M" else series.astype(object).map(spell)
    return np.where(series.isna(), "", cells.to_numpy(object))


def spell(cell: object, mark: str = ".") -> str:
    if isinstance(cell, float):
        return "" if math.isnan(cell) else repr(cell).removesuffix(".0").replace(".", mark)
    return str(cell)


def _spelled(column: np.ndarray) -> np.ndarray:
    return column if is_text(column) else np.array(list(map(spell, column.tolist())), object)
