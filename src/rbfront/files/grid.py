"""What every file format yields, and the choice of the rows and columns that hold data."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from rbfront.files.columns import DecimalMark
from rbfront.files.layout import HEAD_RECORDS, NoRowsError, TableLayout, extent, is_value, is_word

FAR = 20  # So many empty rows or columns part a stray cell from a table.
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
_COMMENT_MARKS = ("#", "# ")  # Not #DIV/0! or #12, which may stand in a row of data.
_PROSE = re.compile(r"^[#*]+ |: |\S+ \S+ \S+ \S")


class Grid(Protocol):
    """All the records below the header, empty ones included."""

    layout: TableLayout
    decimal: DecimalMark
    unit: str  # What the user's program calls a record: "line" or "row".
    row_numbers: np.ndarray
    rows: np.ndarray  # The records that hold data.
    columns: list[np.ndarray]  # Numbers where they are plain, else the cells' text.

    def text(self, positions: Sequence[int]) -> list[np.ndarray]:
        """Return some columns as they are written."""

    def records(self, indices: np.ndarray) -> Iterator[list[str]]:
        """Yield some records, in rising order, as they are written."""


def is_text(column: np.ndarray) -> bool:
    return column.dtype == object


def blank(column: np.ndarray) -> np.ndarray:
    """Flag the cells that may be empty: among numbers, NA looks the same."""
    return column == "" if is_text(column) else np.isnan(column)


def data_rows(grid: Grid) -> np.ndarray:
    """Return the records that are not empty, comments, stray cells or notes under the table."""
    n_records, first = len(grid.row_numbers), grid.columns[0]
    suspects = np.arange(n_records)
    for column in reversed(grid.columns[is_text(first) :]):
        suspects = suspects[blank(column[suspects])]

    keep = np.ones(n_records, dtype=bool)
    # Among labels, a word with nothing beside it may be a row whose values are missing.
    labelled = is_text(first) and not _starts_with_values(first)
    if is_text(first) and not labelled:
        keep[:] = [cell[:2] not in _COMMENT_MARKS for cell in first]
    notes, empty = set(), set()
    several_columns = any(not blank(column).all() for column in grid.columns[1:])
    for index, cells in zip(suspects.tolist(), grid.records(suspects), strict=True):
        if extent(cells) == 0:
            empty.add(index)
            keep[index] = False
        elif several_columns and extent(cells) == 1 and is_word(word := cells[0].strip()):
            if labelled and len(cells) > 1 and not _PROSE.search(word):
                continue
            notes.add(index)
            keep[index] = not word.startswith("#")
    for index in _stray_rows(grid, np.flatnonzero(keep)):
        empty.add(index)
        keep[index] = False
    index = n_records - 1
    while index in notes or index in empty:
        if index in empty:
            keep[index:] = False
        index -= 1

    rows = np.flatnonzero(keep)
    if len(rows) == 0:
        raise NoRowsError(grid.layout)
    _refuse_totals(grid, rows)
    return rows


def data_columns(grid: Grid) -> list[int]:
    """Return the columns that have a name or some content, other than one stray cell."""
    header = grid.layout.header
    counts = Counter(position for position, name in enumerate(header or ()) if name.strip())
    counts += Counter({p: int((~blank(c)[grid.rows]).sum()) for p, c in enumerate(grid.columns)})
    used = counts.keys() - isolated(counts) or counts.keys()
    if header is None:  # Columns go by position, so an empty one inside keeps its place.
        return list(range(max(used, default=0) + 1))
    return sorted(used)


def isolated(counts: Counter[int]) -> set[int]:
    """Of rows or columns with these counts of cells, those with one cell and no other near."""
    return {
        line
        for line, count in counts.items()
        if count == 1 and sum(near in counts for near in range(line - FAR, line + FAR + 1)) == 1
    }


def _stray_rows(grid: Grid, rows: np.ndarray) -> list[int]:
    """Those that hold one cell, far from the other `rows`."""
    if len(rows) < 2:
        return []
    # Counted from the record after each row, since a row may run over several lines.
    far = grid.row_numbers[rows[1:]] - grid.row_numbers[rows[:-1] + 1] >= FAR
    apart = rows[np.append(True, far) & np.append(far, True)]
    if len(apart) == len(rows):  # There is no table to stray from.
        return []
    records = zip(apart.tolist(), grid.records(apart), strict=True)
    return [index for index, cells in records if sum(map(bool, map(str.strip, cells))) == 1]


def _starts_with_values(column: np.ndarray) -> bool:
    cells = [cell.strip() for cell in column[:HEAD_RECORDS] if cell[:2] not in _COMMENT_MARKS]
    return sum(map(is_value, cells)) > sum(map(is_word, cells))


def _refuse_totals(grid: Grid, rows: np.ndarray) -> None:
    labels = next((column for column in grid.columns if is_text(column)), None)
    if labels is None or len(rows) < 3:
        return
    label = labels[rows[-1]]
    if _TOTAL.fullmatch(label.strip()) and np.count_nonzero(labels == label) == 1:
        raise ValueError(
            f"{grid.unit} {grid.row_numbers[rows[-1]]} ({label!r}) sums up the other rows and "
            "is no sample. Delete it."
        )
