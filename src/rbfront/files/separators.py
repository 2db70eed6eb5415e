"""Splitting lines into cells, and choosing the separator that does it best."""

import csv
import re
from collections.abc import Iterable
from typing import Any

from rbfront.data.spelling import is_gap, is_number
from rbfront.files.layout import extent, usual_width

WHITESPACE = " "
_CANDIDATES = ("\t", ";", "|", ",", WHITESPACE)  # In a tie, the one rarest in text wins.
_NAMED = {
    **dict.fromkeys(("space", "whitespace"), WHITESPACE),
    **dict.fromkeys(("tab", "\\t"), "\t"),
    "comma": ",",
    "semicolon": ";",
    "pipe": "|",
}
_BESIDE_DIGIT = re.compile(r"[0-9]([\t;|,])|([\t;|,])-?[0-9]")
_OPENING_QUOTE = re.compile(r'[ \t;|,]"')
_WORD = re.compile(r'(?:"[^"]*"|\S)+')
_DECIMAL_COMMA = re.compile(r"\s*-?[0-9]+(,[0-9]+)?\s*")


def split(lines: Iterable[str], separator: str) -> Any:
    """Return a `csv.reader` of the lines. A space stands for any run of spaces and tabs."""
    if separator == WHITESPACE:
        lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def named_separator(name: str) -> str:
    separator = _NAMED.get(name.lower(), name)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise ValueError(f"--separator must be one character, tab or space, not {name!r}.")
    return separator


def find_separator(lines: list[str], decimal: str | None) -> str:
    """Return the separator that splits the lines most evenly; a tab if none splits them."""
    lines = [line for line in lines if line.strip()]
    if _may_be_one_column(lines):
        if decimal is None:
            raise ValueError(
                "it may hold one column with decimal commas or two columns of whole numbers. "
                "Pass --decimal , for one or --separator , for two."
            )
        return "\t" if decimal == "," else ","
    scores = {separator: _score(lines, separator) for separator in _CANDIDATES}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] > 0 else "\t"


def _may_be_one_column(lines: list[str]) -> bool:
    """Whether one name stands over lines such as 1,5."""
    if len(lines) < 2 or "," in lines[0] or is_number(lines[0].strip()):
        return False
    body = [line for line in lines[1:] if not is_gap(line.strip())]
    return all(map(_DECIMAL_COMMA.fullmatch, body)) and any("," in line for line in body)


def _score(lines: list[str], separator: str) -> float:
    try:
        records = [cells for cells in split(lines, separator) if extent(cells)]
    except csv.Error:
        return 0.0
    split_up = [cells for cells in records if len(cells) > 1]
    if not split_up or (2 * len(split_up) < len(records) and len(records[-1]) == 1):
        return 0.0
    width = usual_width(split_up)
    even = [cells for cells in split_up if len(cells) == width]
    sample = even[:: len(even) // 20 + 1]
    if separator == WHITESPACE and not any(is_number(cell) for row in sample for cell in row):
        return 0.0  # Sentences or time stamps in a single column.
    unsplit = sum(any(_is_unsplit(cell.strip(), separator) for cell in row) for row in sample)
    n_rows = len(records) - _count_titles(records, width, lines)
    share = (len(even) + len(split_up)) / (2 * n_rows)
    return share * (1 - 0.6 * unsplit / len(sample))


def _count_titles(records: list[list[str]], width: int, lines: list[str]) -> int:
    """Count the unsplit lines on top, which are no mark against a separator."""
    count = next(index for index, cells in enumerate(records) if len(cells) > 1)
    if count == 0:
        return 0
    # Unless they may be names or rows with spaces between their cells.
    word_counts = {len(_WORD.findall(line)) for line in lines[count - len(records) :]}
    has_numbers = any(is_number(cell.strip()) for cell in records[count])
    for index, (line,) in enumerate(records[:count]):
        words = line.lstrip("#%").split()
        names = index == count - 1 and has_numbers and len(words) in (width, *word_counts)
        row = len(words) in word_counts and any(map(is_number, words))
        if len(words) > 1 and (names or row):
            return index
    return count


def _is_unsplit(cell: str, separator: str) -> bool:
    """Whether a cell looks like several that another separator would part."""
    if is_number(cell):
        return False
    if cell.count('"') % 2 and _OPENING_QUOTE.search(cell):  # As commas cut "1,5" "2,5".
        return True
    words = cell.split()
    if len(words) > 1 and all(is_number(word) or is_gap(word) for word in words):
        return True
    return any(separator not in found for found in _BESIDE_DIGIT.findall(cell))
