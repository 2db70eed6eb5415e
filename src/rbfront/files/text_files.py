"""Delimited text: the head gives the layout, and the C parser of pandas reads the rest."""

import csv
import io
import re
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from statistics import median_high
from typing import IO, Any

import numpy as np
import pandas as pd

from rbfront.data.spelling import GAP_SPELLINGS, is_gap, is_number
from rbfront.files.columns import DecimalMark
from rbfront.files.grid import blank, data_columns, data_rows, is_text
from rbfront.files.layout import (
    HEAD_RECORDS,
    NoRowsError,
    extent,
    find_layout,
    is_word,
    usual_width,
)
from rbfront.files.separators import WHITESPACE, find_separator, split

MOST_COLUMNS = 110_000  # The widest field, its inputs, and some to ignore
_LONG_LINE, _MOST_LONG_LINES = 30_000, 12

# From 3.1 on, pandas rounds floats correctly by default and deprecates the option.
_PANDAS = tuple(int(part) for part in pd.__version__.split(".")[:2])
_EXACT_FLOATS = {} if _PANDAS >= (3, 1) else {"float_precision": "round_trip"}


class _Text(io.TextIOWrapper):
    """A stream that counts the lines that pandas takes from it, after a `lead` line."""

    lead = ""
    n_breaks = 0
    ends_open = False

    def read(self, size: int | None = -1, /) -> str:
        text = _without_nul(super().read(size))
        if text:
            self.n_breaks += text.count("\n")
            self.ends_open = not text.endswith("\n")
        lead, self.lead = self.lead, ""
        return lead + text


def _without_nul(text: str) -> str:
    if "\0" in text:  # UTF-16 can pass for UTF-8, and pandas would cut cells short at each NUL.
        raise UnicodeError
    return text


class TextGrid:
    """Keeps plain numbers as arrays, and goes back to the file for their spelling."""

    unit = "line"

    def __init__(
        self,
        opener: Callable[[], IO[bytes]],
        encoding: str,
        header: bool | None,
        separator: str | None,
        decimal: str | None,
    ) -> None:
        self._opener, self._encoding = opener, encoding
        with self._open(skip=0) as stream:
            lines = [_without_nul(line) for line in islice(stream, HEAD_RECORDS)]
        _refuse_too_wide(lines)
        # A few rows of thousands of cells tell as much as many, and each takes long to examine.
        long = [k for k, line in enumerate(lines) if len(line) > _LONG_LINE]
        n_head = long[_MOST_LONG_LINES] if len(long) > _MOST_LONG_LINES else HEAD_RECORDS
        lines = lines[:n_head]
        self._separator = separator or find_separator(lines, decimal)
        with self._open(skip=0) as stream:
            reader = split(stream, self._separator)
            numbered = [(cells, reader.line_num) for cells in islice(reader, n_head)]
        head = [cells for cells, _ in numbered]
        self._aligned = self._separator == WHITESPACE
        if self._aligned and len(head) == len(lines):
            head = _with_spaced_names(head, lines)
        self.layout = find_layout(head, header, aligned=self._aligned)
        self._skip = numbered[self.layout.start - 1][1] if self.layout.start else 0
        body = [cells for cells in head[self.layout.start :] if extent(cells)]
        if not body and len(head) < n_head:
            raise NoRowsError(self.layout)
        self.decimal = DecimalMark.of(chain.from_iterable(body), decimal, self._separator)

        names = self.layout.header or []
        # Pandas may cut a long record short in silence, so a spare column catches the excess.
        self._width = max(map(len, [names, *body])) + 1
        words = {
            position
            for cells in body[:20]
            for position, cell in enumerate(cells)
            if not is_gap(cell.strip()) and not is_number(cell.strip())
        }
        self._read_columns(words)
        self.rows = data_rows(self)
        self._refuse_ragged(len(names) or usual_width(body or [[]]))

    def text(self, positions: Sequence[int]) -> list[np.ndarray]:
        found = {p: self.columns[p] for p in positions if is_text(self.columns[p])}
        found |= self._spellings([position for position in positions if position not in found])
        return [found[position] for position in positions]

    def records(self, indices: np.ndarray) -> Iterator[list[str]]:
        if len(indices) == 0:
            return
        starts = np.flatnonzero(np.diff(indices, prepend=-2) != 1)  # Of unbroken runs.
        lengths = np.diff(starts, append=len(indices))
        lines = self.row_numbers[indices]
        with self._open(self._skip) as stream:
            reader = split(stream, self._separator)
            skipped = self._skip
            for start, length in zip(starts.tolist(), lengths.tolist(), strict=True):
                gap = int(lines[start]) - 1 - skipped - reader.line_num
                deque(islice(stream, gap), maxlen=0)
                skipped += gap
                yield from islice(reader, length)
                if skipped + reader.line_num < lines[start + length - 1]:
                    raise OSError("The input file changed while it was in use.")

    def plain_lines(self, indices: np.ndarray, width: int) -> Iterator[str]:
        """Yield records, from the first, as long as each is a line of `width` unquoted cells."""
        if self._separator != ",":
            return
        lines = self.row_numbers[indices]
        n_consecutive = int(np.count_nonzero(lines - lines[0] == np.arange(len(lines))))
        with self._open(int(lines[0]) - 1) as stream:
            for line in islice(stream, n_consecutive):
                if line.count(",") != width - 1 or '"' in line or " " in line:
                    return
                yield line.removesuffix("\n")

    @contextmanager
    def _open(self, skip: int) -> Iterator[_Text]:
        try:
            with _Text(self._opener(), self._encoding) as stream:
                deque(islice(stream, skip), maxlen=0)
                yield stream
        except csv.Error:
            raise ValueError(
                f"a cell runs past {csv.field_size_limit():,} characters. "
                "Look for a quotation mark that is never closed."
            ) from None

    def _parse(self, stream: _Text, **options: Any) -> pd.DataFrame:
        # A header of our own fixes the width, whatever the first records hold.
        stream.lead = self._separator.join(f'"{p}"' for p in range(self._width)) + "\n"
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            return pd.read_csv(
                stream,
                sep=r"\s+" if self._aligned else self._separator,
                header=0,
                names=range(self._width),
                index_col=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                keep_default_na=False,
                **options,
            )

    def _read_columns(self, words: set[int]) -> None:
        mark = self.decimal.presumed or "."
        try:
            with self._open(self._skip) as stream:
                frame = self._parse(
                    stream,
                    dtype=dict.fromkeys(words, object),
                    na_values={p: GAP_SPELLINGS for p in range(self._width) if p not in words},
                    decimal=mark,
                    **_EXACT_FLOATS,
                )
                n_lines = stream.n_breaks + stream.ends_open
        except pd.errors.ParserError:
            starts, widest = self._scan()
            if widest < self._width:
                raise ValueError(
                    f"a quotation mark in the row at line {starts[-1]} is never closed."
                ) from None
            self._width = widest + 1
            self._read_columns(words)
            return
        one_line_each = n_lines == len(frame)
        self.row_numbers = np.arange(n_lines) + self._skip + 1 if one_line_each else self._scan()[0]

        self.columns = [frame[position].to_numpy() for position in frame]
        trusted = "if" if self.decimal.presumed else "i"
        unclear = [
            position
            for position, column in enumerate(self.columns)
            if position not in words
            and column.dtype.kind not in trusted
            and not (column.dtype.kind == "f" and blank(column).all())
        ]
        for position, cells in self._spellings(unclear).items():
            self.columns[position] = cells

    def _spellings(self, positions: list[int]) -> dict[int, np.ndarray]:
        if not positions:
            return {}
        with self._open(self._skip) as stream:
            frame = self._parse(stream, usecols=positions, dtype=object, na_filter=False)
        return {position: frame[position].to_numpy() for position in positions}

    def _scan(self) -> tuple[np.ndarray, int]:
        """Return the line on which each record starts, and the most cells in any."""
        starts, widest = [self._skip + 1], 0
        with self._open(self._skip) as stream:
            reader = split(stream, self._separator)
            for cells in reader:
                starts.append(self._skip + reader.line_num + 1)
                widest = max(widest, len(cells))
        return np.array(starts[:-1]), widest

    def _refuse_ragged(self, width: int) -> None:
        """Refuse rows whose cells may have slid into the wrong columns."""
        needed = min(width, data_columns(self)[-1] + 1)
        suspects = blank(self.columns[needed - 1])
        for column in self.columns[width:]:
            suspects |= ~blank(column)
        indices = self.rows[suspects[self.rows]]
        for index, cells in zip(indices, self.records(indices), strict=True):
            # A first cell alone, such as a date still to come, has nothing to slide past.
            whole = len(cells) >= needed or (len(cells) == 1 and not self._aligned)
            if whole and extent(cells) <= width:
                continue
            if self._aligned:
                remedy = "Write NA for a missing value and put quotes around text with spaces"
            elif len(cells) < needed:
                remedy = "Give the row all its cells, even the empty ones"
            else:
                remedy = f"Name every column, put quotes around cells with {self._separator!r}"
            count = min(len(cells), max(extent(cells), needed))
            raise ValueError(
                f"line {self.row_numbers[index]} has {count} cell{'s' * (count != 1)}, but the "
                f"table has {needed} columns. {remedy}, or name the right --separator."
            )


def _refuse_too_wide(lines: list[str]) -> None:
    """Judged before the separator is, since trying each one costs seconds on such lines."""
    widths = [max(len(line.split()), *(line.count(s) + 1 for s in ",;\t|")) for line in lines]
    if (width := median_high([width for width in widths if width > 1] or [1])) > MOST_COLUMNS:
        raise ValueError(
            f"it has {width:,} columns, and the limit is {MOST_COLUMNS:,}. Keep the columns "
            "that matter or, if each column is a sample, transpose the table."
        )


def _with_spaced_names(head: list[list[str]], lines: list[str]) -> list[list[str]]:
    """Keep names with spaces whole where wider gaps part them into the table's columns."""
    width = usual_width([cells for cells in head if cells] or [[]])
    parted = (re.split(r"\s{2,}|\t", line.strip()) for line in lines)
    return [
        names if len(cells) > len(names) == width > 1 and all(map(_is_name, names)) else cells
        for cells, names in zip(head, parted, strict=True)
    ]


def _is_name(cell: str) -> bool:
    return is_word(cell) and cell not in ("#", "%") and '"' not in cell
