"""Workbooks and Parquet, whose cells have types of their own and are held in memory."""

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np
import pandas as pd

from rbfront.files.columns import DecimalMark
from rbfront.files.grid import data_rows, is_text
from rbfront.files.layout import HEAD_RECORDS, Layout, count_values, find_layout
from rbfront.files.spelling import first_proven_mark, is_number

_BLOCK_ROWS = 4096


@dataclass(eq=False)
class MemoryGrid:
    layout: Layout
    decimal: DecimalMark
    row_numbers: np.ndarray
    columns: list[np.ndarray]
    rows: np.ndarray = field(init=False)
    unit: str = "row"

    def __post_init__(self) -> None:
        self.rows = np.arange(len(self.row_numbers))

    def text(self, positions: Sequence[int]) -> list[np.ndarray]:
        return [_spelled(self.columns[position]) for position in positions]

    def records(self, indices: np.ndarray) -> Iterator[list[str]]:
        for start in range(0, len(indices), _BLOCK_ROWS):
            block = indices[start : start + _BLOCK_ROWS]
            yield from map(list, zip(*(_spelled(c[block]) for c in self.columns), strict=True))


def read_workbook(
    stream: IO[bytes], sheet: str | None, header: bool | None, decimal: str | None
) -> MemoryGrid:
    from python_calamine import CalamineError

    try:
        chosen = _choose_sheet(stream, sheet)
        rows = chosen.to_python(preserve_errors=True)  # From the first row and column in use.
    except CalamineError as error:
        raise ValueError(f"it is no workbook that can be read ({error}).") from None
    layout = find_layout(_head(chosen), header)
    body = rows[layout.start :]
    if not body:
        raise ValueError("it has no rows of data.")
    texts = (cell for cells in body[:HEAD_RECORDS] for cell in cells if type(cell) is str)
    mark = DecimalMark.of(texts, decimal)
    columns = [_sheet_column(cells, mark) for cells in zip(*body, strict=True)]
    row_numbers = np.arange(len(body)) + chosen.start[0] + layout.start + 1
    grid = MemoryGrid(layout, mark, row_numbers, columns)
    grid.rows = data_rows(grid)
    return grid


def read_parquet(stream: IO[bytes], decimal: str | None) -> tuple[MemoryGrid, list[int]]:
    """Return the grid, and the columns that the file declares to be categories."""
    try:
        import pyarrow
    except ImportError:
        raise ValueError("reading Parquet needs: pip install 'rbfront[parquet]'") from None
    try:
        frame = pd.read_parquet(stream, engine="pyarrow")
    except (pyarrow.ArrowException, OSError) as error:
        raise ValueError(f"it is no Parquet file that can be read ({error}).") from None
    if frame.empty:
        raise ValueError("it has no rows of data.")
    if any(frame.index.names) or isinstance(frame.index, pd.DatetimeIndex):
        frame = frame.reset_index(allow_duplicates=True)
    grid = MemoryGrid(
        Layout(0, [str(name) for name in frame.columns]),
        DecimalMark(decimal, decimal is not None),
        np.arange(len(frame)) + 1,
        [_parquet_column(series) for _, series in frame.items()],
    )
    return grid, [p for p, dtype in enumerate(frame.dtypes) if dtype == "category"]


def _choose_sheet(stream: IO[bytes], wanted: str | None) -> Any:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with warnings.catch_warnings():
        # Calamine announces a new default for merged cells, which are not used here.
        warnings.simplefilter("ignore", DeprecationWarning)
        book = CalamineWorkbook.from_filelike(stream)
        if wanted is None:
            visible = [
                book.get_sheet_by_name(about.name)
                for about in book.sheets_metadata
                if about.typ == SheetTypeEnum.WorkSheet
                and about.visible == SheetVisibleEnum.Visible
            ]
            return _only_table([sheet for sheet in visible if sheet.start is not None])
        names = {str(number): name for number, name in enumerate(book.sheet_names, start=1)}
        names |= {name.strip().casefold(): name for name in book.sheet_names}
        if (name := names.get(wanted.strip().casefold())) is None:
            listed = ", ".join(map(repr, book.sheet_names))
            raise ValueError(f"it has no sheet {wanted!r}. --sheet can be {listed}.")
        return book.get_sheet_by_name(name)


def _only_table(sheets: list[Any]) -> Any:
    """Return the longest sheet, if the others are mere notes or lists of words."""
    if not sheets:
        raise ValueError("it is empty.")
    heads = [_head(sheet) for sheet in sheets]
    values = [count_values(head) for head in heads]
    # Lines of prose have one cell each, and do not count.
    lengths = [
        sum(len(cells) - cells.count("") > 1 or any(map(is_number, cells)) for cells in head)
        for head in heads
    ]
    best = lengths.index(max(lengths))
    tables = [
        sheet
        for sheet, length, count in zip(sheets, lengths, values, strict=True)
        if length == lengths[best] or count > min(1, values[best])
    ]
    if len(tables) > 1:
        listed = ", ".join(repr(sheet.name) for sheet in tables)
        raise ValueError(f"several sheets hold data: {listed}. Choose one with --sheet.")
    return tables[0]


def _head(sheet: Any) -> list[list[str]]:
    rows = sheet.to_python(nrows=HEAD_RECORDS, preserve_errors=True)
    return [[_spell(cell) for cell in cells] for cells in rows]


def _sheet_column(cells: tuple[Any, ...], decimal: DecimalMark) -> np.ndarray:
    if all(type(cell) in (float, int) or cell == "" for cell in cells):
        return np.array([np.nan if cell == "" else cell for cell in cells], dtype=np.float64)
    # Numbers among text take its decimal mark, or 1.234 would be read as thousands.
    texts = (cell.strip() for cell in cells if type(cell) is str)
    mark = (None if decimal.given else first_proven_mark(texts)) or decimal.mark or "."
    return np.array([_spell(cell, mark) for cell in cells], dtype=object)


def _parquet_column(series: pd.Series) -> np.ndarray:
    if series.dtype.kind in "iu" and not series.hasnans:
        return series.to_numpy(np.int64 if series.max() < 2**63 else np.float64)
    if series.dtype.kind in "iuf":
        return series.to_numpy(np.float64, na_value=np.nan)
    cells = series.astype(str) if series.dtype.kind == "M" else series.astype(object).map(_spell)
    return np.where(series.isna(), "", cells.to_numpy(object))


def _spell(cell: object, mark: str = ".") -> str:
    if isinstance(cell, float):
        return "" if math.isnan(cell) else repr(cell).removesuffix(".0").replace(".", mark)
    return str(cell)


def _spelled(column: np.ndarray) -> np.ndarray:
    return column if is_text(column) else np.array(list(map(_spell, column.tolist())), object)
