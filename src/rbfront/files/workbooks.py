"""Choosing a workbook's sheet, and reading its cells as a person sees them."""

import datetime as dt
import zipfile
import zlib
from typing import IO, Any
from xml.etree.ElementTree import ParseError

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from rbfront.data.spelling import first_proven_mark, is_number
from rbfront.files.columns import DecimalMark
from rbfront.files.grid import data_rows
from rbfront.files.layout import (
    HEAD_RECORDS,
    NoRowsError,
    count_values,
    find_layout,
    is_units,
    n_filled,
)
from rbfront.files.memory_grid import MemoryGrid, spell
from rbfront.files.xlsx import mended

_ZIP_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, LookupError, RuntimeError
_SheetRows = dict[int, list[Any]]  # By their number in the sheet, from 0


def read_workbook(
    stream: IO[bytes], wanted: str | None, header: bool | None, decimal: str | None
) -> MemoryGrid:
    try:
        sheet = _choose_sheet(stream, wanted)
    except (CalamineError, ParseError, *_ZIP_DAMAGE) as error:
        raise ValueError(f"it is no workbook that can be read ({error}).") from None
    rows, merged = _rows_in_use(sheet), _merged_ranges(sheet)
    _fill_down(rows, merged)
    layout = find_layout(_spelled(list(rows.values())[:HEAD_RECORDS]), header)
    rows = dict(list(rows.items())[layout.start :])
    if not rows:
        raise NoRowsError(layout)
    _fill_across(rows, merged)
    body = list(rows.values())
    texts = (cell for cells in body[:HEAD_RECORDS] for cell in cells if type(cell) is str)
    mark = DecimalMark.of(texts, decimal)
    columns = [_sheet_column(cells, mark) for cells in zip(*body, strict=True)]
    grid = MemoryGrid(layout, mark, np.array(list(rows)) + 1, columns, np.arange(len(rows)))
    grid.rows = data_rows(grid)
    return grid


def _choose_sheet(stream: IO[bytes], wanted: str | None) -> Any:
    stream, scattered = mended(stream)
    stream.seek(0)
    book = CalamineWorkbook.from_filelike(stream)

    def opened(name: str) -> Any:
        if name in scattered:
            raise ValueError(
                f"sheet {name!r} has cells far from its others, as far as {scattered[name]}. "
                "Delete them, or choose another sheet with --sheet."
            )
        try:
            return book.get_sheet_by_name(name, load_merged_cells=True)
        except MergedCellsNotSupported:
            return book.get_sheet_by_name(name, load_merged_cells=False)
        except CalamineError as error:
            raise ValueError(f"its sheet {name!r} cannot be read ({error}).") from None

    if wanted is None:
        visible = [
            opened(about.name)
            for about in book.sheets_metadata
            if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
        ]
        return _only_table([sheet for sheet in visible if sheet.start is not None])
    names = {str(number): name for number, name in enumerate(book.sheet_names, start=1)}
    names |= {name.strip().casefold(): name for name in book.sheet_names}
    if (name := names.get(wanted.strip().casefold())) is None:
        listed = ", ".join(map(repr, book.sheet_names))
        raise ValueError(f"it has no sheet {wanted!r}. --sheet can be {listed}.")
    return opened(name)


def _only_table(sheets: list[Any]) -> Any:
    """Return the longest sheet, if the others are mere notes or lists of words."""
    if not sheets:
        raise NoRowsError(problem="is empty")
    heads = [
        _spelled(sheet.to_python(nrows=HEAD_RECORDS, preserve_errors=True)) for sheet in sheets
    ]
    values = [count_values(head) for head in heads]
    # Lines of prose have one cell each, and do not count.
    lengths = [
        sum(n_filled(cells) > 1 or any(map(is_number, cells)) for cells in head) for head in heads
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


def _rows_in_use(sheet: Any) -> _SheetRows:
    """From the first column in use. One empty row stands for a run of them."""
    rows, after_a_gap = {}, False
    if sheet.start is not None:
        for number, cells in enumerate(sheet.to_python(preserve_errors=True), sheet.start[0]):
            if not ((empty := n_filled(cells) == 0) and after_a_gap):
                rows[number] = cells
            after_a_gap = empty
    return rows


def _merged_ranges(sheet: Any) -> list[tuple[range, range]]:
    """The rows and columns of each, counted as in `_rows_in_use`."""
    try:
        ranges = sheet.merged_cell_ranges if sheet.start else []
    except MergedCellsNotSupported:
        return []
    return [
        (
            range(top, min(bottom, sheet.end[0]) + 1),
            range(left - sheet.start[1], min(right, sheet.end[1]) + 1 - sheet.start[1]),
        )
        for (top, left), (bottom, right) in ranges
        if sheet.start[0] <= top <= sheet.end[0] and sheet.start[1] <= left <= sheet.end[1]
    ]


def _fill_down(rows: _SheetRows, merged: list[tuple[range, range]]) -> None:
    """A row that is empty, or that gives units, only makes the cell above it taller."""
    head = dict(zip(rows, _spelled(list(rows.values())[:HEAD_RECORDS]), strict=False))
    units = {n for n, cells in head.items() if is_units(cells, frozenset(range(len(cells))))}
    for numbers, columns in merged:
        for number in numbers[1:] if numbers[0] in rows else ():
            if n_filled(rows.get(number, [])) and number not in units:
                rows[number][columns[0]] = rows[numbers[0]][columns[0]]


def _fill_across(rows: _SheetRows, merged: list[tuple[range, range]]) -> None:
    """A cell alone in its row is a heading, and a column with nothing of its own only widens."""
    if wide := [(numbers, columns) for numbers, columns in merged if len(columns) > 1]:
        in_use = [n_filled(list(cells)) > 0 for cells in zip(*rows.values(), strict=True)]
        for numbers, columns in wide:
            for cells in (rows[n] for n in numbers if n_filled(rows.get(n, [])) > 1):
                for column in filter(in_use.__getitem__, columns[1:]):
                    cells[column] = cells[columns[0]]


def _spelled(rows: list[list[Any]]) -> list[list[str]]:
    return [[spell(cell) for cell in cells] for cells in rows]


def _sheet_column(cells: tuple[Any, ...], decimal: DecimalMark) -> np.ndarray:
    if all(type(cell) in (float, int) or cell == "" for cell in cells):
        return np.array([np.nan if cell == "" else cell for cell in cells], dtype=np.float64)
    if any(type(cell) is dt.time for cell in cells):
        cells = tuple(map(_past_midnight, cells))
    # Numbers among text take its decimal mark, or 1.234 would be read as thousands.
    texts = (cell.strip() for cell in cells if type(cell) is str)
    mark = (None if decimal.given else first_proven_mark(texts)) or decimal.mark or "."
    return np.array([spell(cell, mark) for cell in cells], dtype=object)


def _past_midnight(cell: Any) -> Any:
    """Under a clock's format, 24 hours or more arrive as a date in January 1900."""
    if isinstance(cell, dt.date) and cell.year == 1900:
        return dt.datetime.fromisoformat(str(cell)) - dt.datetime(1899, 12, 31)
    return cell
