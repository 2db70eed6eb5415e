"""From the text of one column to numbers, truth values, dates or categories.

Each distinct cell is read once, so the cost in Python follows the variety, not the rows.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from rbfront.data.dates import fits_format, is_date, parse_dates
from rbfront.data.durations import are_durations, parse_durations
from rbfront.data.spelling import (
    BOOLEANS,
    GAPS,
    CellError,
    first_proven_mark,
    is_gap,
    is_number,
    parse_number,
    proven_marks,
    refuse_mixed_symbols,
)

UNCALCULATED = "#UNCALCULATED"  # Stands in for a workbook's formula that has no value yet.
_WITH_UNIT = re.compile(r"[-+]?[0-9][0-9.,]*\s?([^\W\d_][^\s\d]{0,7}|°[CF]?)")
_CODE = re.compile("[A-Z]{2,5}")
_CLOCK_FORMATS = "%H.%M.%S", "%H:%M:%S", "%H:%M"
_CELLS_JUDGED = 2000
_OR_TEXT = "or pass --text with the column's name if it holds categories"


@dataclass(frozen=True)
class DecimalMark:
    """What a file says about its decimal mark, for numbers such as 1.234 that do not."""

    mark: str | None = None
    given: bool = False  # By the user, so the other mark is never tried.
    separator: str = ","

    @classmethod
    def of(cls, cells: Iterable[str], given: str | None, separator: str = ",") -> "DecimalMark":
        """Take the user's mark, or else the one that some cells of the file prove."""
        marks = proven_marks({cell.strip() for cell in cells})
        mark = given or (min(marks) if len(marks) == 1 else None)
        # A file that proves both marks is as unclear as a semicolon file that proves none.
        return cls(mark, given is not None, ";" if marks else separator)

    @property
    def presumed(self) -> str | None:
        """The mark under which a column of plain numbers needs no second look."""
        return self.mark or (None if self.separator in ";\t" else ".")

    def settle(self, cells: list[str]) -> str | None:
        """Choose for a column in which every number reads both ways."""
        if self.mark or any("," in cell for cell in cells):
            return self.mark
        # A tab-separated column of 1.234 and 5.678 is a fixed format; 950 and 1.234 may not be.
        fixed_format = self.separator == "\t" and all("." in cell for cell in cells)
        return "." if fixed_format else self.presumed


class TextColumn:
    """The cells of a column, stripped. `row_of` places a `CellError` from its methods."""

    def __init__(self, cells: np.ndarray, decimal: DecimalMark, date_format: str | None) -> None:
        self._codes, distinct = pd.factorize(cells)
        self._distinct = [cell.strip() for cell in distinct.tolist()]
        filled = [not is_gap(cell) for cell in self._distinct]
        self._present = np.flatnonzero(filled)
        self._values = list(compress(self._distinct, filled))
        self._decimal = decimal
        self._date_format = date_format

    def inferred(self) -> Any:
        """Return the column as the type that most of its cells have."""
        if not self._values:
            return self.as_numbers()
        if self._is_boolean():
            truth = pd.array(self.as_numbers(), dtype="boolean")
            return truth if truth.isna().any() else truth.to_numpy(bool)
        if self._mostly(is_number) or self.holds_durations():
            return self.as_numbers(_OR_TEXT)
        if fits_format(self._values, self._date_format) or self._mostly(is_date):
            return self.as_dates()
        self._refuse_units()
        codes = all(_CODE.fullmatch(cell) for cell in self._values)
        return self._text(GAPS - {"NA"} if codes else GAPS, {})

    def as_text(self, known: Collection[str] | None) -> np.ndarray:
        """Return the cells as written; `known` categories say whether NA is one of them."""
        if known is None:
            return self._text({"", "?"}, {})
        alike = Counter(map(unformatted, known))
        by_value = {unformatted(name): name for name in known if alike[unformatted(name)] == 1}
        respelled = {
            cell: by_value.get(unformatted(cell), cell)
            for cell in set(self._distinct).difference(known, GAPS)
        }
        return self._text(GAPS.difference(known), respelled)

    def as_numbers(self, alternative: str = "or leave it empty") -> np.ndarray:
        if self._is_boolean():
            return self._spread(np.array([BOOLEANS[cell.lower()] for cell in self._values], float))
        if self.holds_durations():
            return self._spread(parse_durations(self._values, alternative))
        return self._spread(_parse_numbers(self._values, self._decimal, alternative))

    def holds_durations(self) -> bool:
        if fits_format(self._values, self._date_format):
            return self._date_format in _CLOCK_FORMATS
        return are_durations(self._values)

    def refuse_uncalculated(self) -> None:
        if UNCALCULATED in self._values:
            raise CellError(
                self._values.index(UNCALCULATED),
                "stands for a formula that was never calculated. Open the workbook in a "
                "spreadsheet program, let it recalculate, and save it.",
            )

    def as_dates(self) -> np.ndarray:
        return self._spread(parse_dates(self._values, self._date_format))

    def row_of(self, error: CellError) -> int:
        return int(np.argmax(self._codes == self._present[error.index]))

    def _is_boolean(self) -> bool:
        return all(cell.lower() in BOOLEANS for cell in self._values)

    def _mostly(self, test: Callable[[str], bool]) -> bool:
        """Whether half of the distinct values pass, or half of the rows, in an even sample."""
        filled_rows = self._codes[np.isin(self._codes, self._present)]
        for codes in (self._present, filled_rows):
            sample = codes[
                np.linspace(0, len(codes) - 1, min(len(codes), _CELLS_JUDGED), dtype=int)
            ]
            if 2 * sum(test(self._distinct[code]) for code in sample) >= len(sample):
                return True
        return False

    def _refuse_units(self) -> None:
        """Refuse 12 kg, 15 kg, 9 kg, which would pass for categories."""
        units = set()
        for cell in self._values:
            if match := _WITH_UNIT.fullmatch(cell):
                units.add(match[1])
            elif not is_number(cell):
                return
        if len(units) == 1 and len(self._values) > 2:
            index = next(i for i, cell in enumerate(self._values) if not is_number(cell))
            raise CellError(index, f"is a number with a unit. Remove the units, {_OR_TEXT}.")

    def _text(self, gaps: Collection[str], respelled: dict[str, str]) -> np.ndarray:
        labels = [None if cell in gaps else respelled.get(cell, cell) for cell in self._distinct]
        return np.array(labels, dtype=object)[self._codes]

    def _spread(self, values: np.ndarray) -> np.ndarray:
        distinct = np.full(len(self._distinct), None, dtype=values.dtype)
        distinct[self._present] = values
        return distinct[self._codes]


def narrowed(values: Any) -> Any:
    """Make whole numbers integers, so that a label 3 is the same from every format."""
    if values.dtype != np.float64 or not values[0].is_integer():
        return values
    whole = (np.abs(values) < 2**53).all() and (values == np.rint(values)).all()
    return values.astype(np.int64) if whole else values


def unformatted(cell: str) -> str:
    """Undo what retyping or another program does to a category: 1.0 for 1, TIN for tin."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", unicodedata.normalize("NFKC", cell).casefold())


def _parse_numbers(cells: list[str], decimal: DecimalMark, alternative: str) -> np.ndarray:
    mark = decimal.mark or "."
    if not decimal.given:
        mark = _column_mark(cells, decimal) or mark
    values = [parse_number(cell, mark) for cell in cells]
    if None in values:
        index = values.index(None)
        if is_number(cells[index]):
            problem = f"is not a number with {mark!r} as the decimal mark"
            raise CellError(index, f"{problem}. Use one mark, and name it with --decimal.")
        raise CellError(index, f"is not a number. Correct the cell, {alternative}.")
    refuse_mixed_symbols(cells)
    return np.array(values, dtype=np.float64)


def _column_mark(cells: list[str], decimal: DecimalMark) -> str | None:
    """Return the mark that the column proves or its file implies; None if it is no matter."""
    if proven := first_proven_mark(cells):
        return proven
    unclear = next((c for c in cells if ("." in c or "," in c) and is_number(c)), None)
    if unclear is None:
        return None
    mark = decimal.settle([cell for cell in cells if is_number(cell)])
    if mark is None:
        point, comma = (parse_number(unclear, mark) for mark in ".,")
        raise CellError(
            cells.index(unclear),
            f"is {point:g} with a decimal point and {comma:g} with a decimal comma. "
            "Pass --decimal . or --decimal , to say which.",
        )
    return mark
