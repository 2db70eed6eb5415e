"""A table whose columns are typed only when a command asks for them."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rbfront.data.spelling import CellError
from rbfront.files.columns import TextColumn, narrowed
from rbfront.files.grid import Grid, data_columns, is_text
from rbfront.files.text_files import TextGrid


class Table:
    """The rows of data in a file. Every method takes column names as `find` does.

    Attributes:
        source: What messages call the file.
        columns: The distinct names of the columns, less an index written by pandas or R.
        has_header: False if the names are column_1, column_2, ... for want of a header.
        header: A name for each of the cells in `rows`, as the file has it.
    """

    def __init__(self, source: str, grid: Grid, date_format: str | None) -> None:
        self.source = source
        self._grid, self._date_format = grid, date_format
        self._rows = grid.rows
        self._kept = data_columns(grid)
        self._text_positions: set[int] = set()

        written = dict(enumerate(grid.layout.header or ()))
        self.has_header = grid.layout.header is not None
        names = _distinct_names([written.get(position, "") for position in self._kept])
        self._positions = dict(zip(names, self._kept, strict=True))
        self.header = [written.get(p, "") for p in self._kept] if self.has_header else names
        self.columns = names[1:] if grid.layout.has_index else names

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def row_numbers(self) -> np.ndarray:
        """The line of each row in an editor, or its row in a spreadsheet."""
        return self._grid.row_numbers[self._rows]

    def place(self, row: int) -> str:
        """Say where a row, counted from 0, is in the file: "line 12" or "row 12"."""
        return f"{self._grid.unit} {self._grid.row_numbers[self._rows[row]]}"

    def matches(self, name: str) -> list[str]:
        """Return the column of that name, else all that differ only in case or spacing."""
        if name in self._positions:
            return [name]
        return list(self._by_loose_name.get(_loose(name), ()))

    @cached_property
    def _by_loose_name(self) -> dict[str, list[str]]:
        columns: dict[str, list[str]] = {}
        for column in self._positions:
            columns.setdefault(_loose(column), []).append(column)
        return columns

    def find(self, name: str) -> str:
        """Return the one column that `name` stands for."""
        matches = self.matches(name)
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise ValueError(
                f"{self.source}: {name!r} could be any of the columns {_listed(matches)}. "
                "Spell the name exactly."
            )
        by_key = {_loose(column): column for column in self.columns}
        close = difflib.get_close_matches(_loose(name), by_key)
        close = close or [key for key in by_key if _loose(name) in key]
        hint = f"Its columns are {_listed(self.columns)}."
        if not self.has_header:
            hint += " If its first row holds names, pass --header."
        elif close:
            hint = f"Close names: {_listed([by_key[key] for key in close])}."
        raise ValueError(f"{self.source} has no column {name!r}. {hint}")

    def keep_as_text(self, names: Iterable[str]) -> None:
        """Make these columns text in every frame that does not ask otherwise."""
        self._text_positions.update(map(self._position, names))

    def is_kept_as_text(self, name: str) -> bool:
        return self._position(name) in self._text_positions

    def frame(
        self,
        columns: Iterable[str] | None = None,
        *,
        text: Collection[str] | Mapping[str, Collection[str]] = (),
        numbers: Collection[str] = (),
        dates: Collection[str] = (),
        gaps: Collection[str] = (),
    ) -> pd.DataFrame:
        """Return typed columns, all by default, under the names by which they were asked for.

        A column is int64, float64, bool, datetime64 or text, as its cells say, unless it is
        in `text`, `numbers` or `dates`. `text` may give each column's known categories, so
        that NA is a category exactly if it was one in training. Words in `gaps` count as empty.
        """
        names = self.columns if columns is None else list(columns)
        positions = {name: self._position(name) for name in names}
        self._refuse_shared(positions)
        known = dict(text) if isinstance(text, Mapping) else dict.fromkeys(text)
        categories = {self._position(name): labels for name, labels in known.items()}
        kinds = dict.fromkeys([*self._text_positions, *categories], "text")
        kinds |= {self._position(name): "numbers" for name in numbers}
        kinds |= {self._position(name): "dates" for name in dates}

        # One more pass over the file serves all the numeric columns whose spelling matters.
        spelled = [p for p in positions.values() if kinds.get(p) in ("text", "dates")]
        cells = dict(enumerate(self._grid.columns))
        cells.update(zip(spelled, self._grid.text(spelled), strict=True))
        for p in positions.values():
            if gaps and is_text(cells[p]):
                cells[p] = np.where([cell.strip() in gaps for cell in cells[p]], "", cells[p])
        typed = {
            name: self._typed(name, cells[p], kinds.get(p), categories.get(p))
            for name, p in positions.items()
        }
        return pd.DataFrame(typed, index=pd.RangeIndex(len(self)), copy=False)

    def dates(self, name: str) -> pd.DatetimeIndex:
        """Return a column as dates, even one of bare years or of 20240131."""
        return pd.DatetimeIndex(self.frame([name], dates=[name])[name])

    def holds_durations(self, name: str) -> bool:
        """Whether a column's numbers are the seconds in durations or times of day."""
        cells = self._grid.columns[self._position(name)][self._rows]
        column = is_text(cells) and TextColumn(cells, self._grid.decimal, self._date_format)
        return bool(column and column.holds_durations())

    def plain_lines(self) -> Iterator[str]:
        """Yield the first rows, or all or none, whose lines are already CSV of bare numbers."""
        width = self._kept[-1] + 1
        if isinstance(self._grid, TextGrid) and sum(self.bare_numbers()) == width:
            yield from self._grid.plain_lines(self._rows, width)

    def rows(self, start: int = 0) -> Iterator[list[str]]:
        """Yield each row's cells as the file has them, one for each name in `header`."""
        kept, width = self._kept, self._kept[-1] + 1
        for cells in self._grid.records(self._rows[start:]):
            if len(cells) != width:
                cells = (cells + [""] * width)[:width]
            yield cells if len(kept) == width else [cells[position] for position in kept]

    def bare_numbers(self) -> list[bool]:
        """Flag the cells in `rows` that are always numbers or gaps, and hold no comma."""
        point = self._grid.decimal.presumed != ","
        return [point and not is_text(self._grid.columns[position]) for position in self._kept]

    def _position(self, name: str) -> int:
        return self._positions[self.find(name)]

    def _refuse_shared(self, positions: dict[str, int]) -> None:
        first_asked: dict[int, str] = {}
        for name, position in positions.items():
            if (other := first_asked.setdefault(position, name)) != name:
                raise ValueError(
                    f"{self.source} has only the column {self.find(name)!r} for both {other!r} "
                    f"and {name!r}. Give each its own column, spelled exactly."
                )

    def _typed(
        self, name: str, cells: np.ndarray, kind: str | None, known: Collection[str] | None
    ) -> Any:
        if len(cells) != len(self):
            cells = cells[self._rows]
        if not is_text(cells):
            return narrowed(cells)
        column = TextColumn(cells, self._grid.decimal, self._date_format)
        try:
            column.refuse_uncalculated()
            if kind == "text":
                return column.as_text(known)
            if kind == "dates":
                return column.as_dates()
            return narrowed(column.as_numbers() if kind == "numbers" else column.inferred())
        except CellError as error:
            value = cells[row := column.row_of(error)].strip()
            raise ValueError(
                f"{self.source}, {self.place(row)}, column {self.find(name)!r}: "
                f"{value[:60]!r} {error}"
            ) from None


def _loose(name: str) -> str:
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", name).casefold())


def _listed(names: list[str], most: int = 12) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more


def _distinct_names(header: list[str]) -> list[str]:
    """Name blanks by position and number repeats, never taking a name that the file uses."""
    written = [" ".join(name.split()) for name in header]
    taken = set(written)
    names: dict[str, None] = {}
    for position, given in enumerate(written, start=1):
        name = stem = given or f"column_{position}"
        copy = 1
        while name in names or (name != given and name in taken):
            copy += 1
            name = f"{stem}_{copy}"
        names[name] = None
    return list(names)
