"""Where, in the first records of a file, the header and the data begin."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from statistics import median_low
from typing import Any

from rbfront.data.dates import is_date
from rbfront.data.spelling import BOOLEANS, is_gap, is_number

HEAD_RECORDS = 300

# A rule or a dash, or brackets around anything but an accountant's negative number.
_ORNAMENT = re.compile(r"[-=_+|: \N{EN DASH}\N{EM DASH}]*|\[.*\]|\((?![\d.,$ ]+\)).*\)")
_SYMBOL = (
    "(?:[nµμumcdhkMG]?(?:m|g|s|A|K|mol|N|Pa|J|Wh?|V|Hz|[lL]|bar|Ω|[Oo]hm|Nm)"
    "|%|°[CF]?|deg[CF]?|rad|sec|min|h|hr|days?|years?|rpm|ppm|psi|dB|ft|in|lbs?|mph|USD|EUR)"
    r"(?:\^?-?[1-4]|[²³])?"
)
_UNIT = re.compile(rf"(?:1/)?{_SYMBOL}(?:[/*· ]{_SYMBOL})*")
_COMMENT_MARK = re.compile(r"#+ +(?!of )")


@dataclass(frozen=True)
class TableLayout:
    start: int  # The first record of data.
    header: list[str] | None
    has_index: bool = False


class NoRowsError(ValueError):
    def __init__(self, layout: TableLayout | None = None, problem: str = "has no rows of data"):
        super().__init__(f"it {problem}.")
        self.header = layout.header if layout else None


def extent(cells: list[str]) -> int:
    """Count the cells up to the last that is filled."""
    return next((len(cells) - i for i, cell in enumerate(reversed(cells)) if cell.strip()), 0)


def usual_width(records: list[list[str]]) -> int:
    """Return the commonest number of cells; in a tie, that of the later records."""
    return Counter(len(cells) for cells in reversed(records)).most_common(1)[0][0]


@lru_cache(maxsize=4096)
def is_value(cell: str) -> bool:
    return is_number(cell) or cell.lower() in BOOLEANS or is_date(cell)


def is_word(cell: str) -> bool:
    return not is_gap(cell) and not is_value(cell)


def find_layout(
    head: list[list[str]], header: bool | None, *, aligned: bool = False
) -> TableLayout:
    """Find the header: the record with words above the columns that hold values.

    `aligned` says that white space separates the cells, so titles too fall into many cells.
    """
    records = {
        index: [cell.strip() for cell in cells] for index, cells in enumerate(head) if extent(cells)
    }
    if not records:
        raise NoRowsError(problem="is empty")
    if aligned:
        records = _without_prose(records)
    rows = list(records.values())
    sample = rows[len(rows) // 2 :]
    if len(sample) > 1 and n_filled(sample[-1]) == 1:  # Perhaps a note under the table.
        sample = [cells for cells in sample if n_filled(cells) > 1] or sample
    columns = frozenset(_value_columns(sample))
    usual = median_low(n_filled(cells) for cells in sample)
    if not any(_tally(cells, columns)[0] for cells in sample):
        usual = max(map(n_filled, sample))

    first_data = next(
        (i for i, cells in records.items() if _is_data(cells, columns, usual)), len(head)
    )
    # Above the data, what is neither a title nor a comment is the header or an untidy row.
    above = {
        index: cells
        for index, cells in records.items()
        if index < first_data and not _is_title(cells, columns, usual)
    }
    top = _best_header(above, columns, aligned) if above else None
    if top is None:
        top = min([*above, first_data])
    if top not in records:
        raise NoRowsError
    if header is None:
        header = _is_header(records[top], sample, columns)
    if not header:
        start = min([*above, top])
        while 0 not in columns and start - 1 in records and _is_bare_label(head[start - 1]):
            start -= 1
        return TableLayout(start, None)

    start = top + 1
    while start < len(head) and is_units([cell.strip() for cell in head[start]], columns):
        start += 1
    names = list(head[top]) if not aligned else records[top]
    if mark := _COMMENT_MARK.match(names[0]):
        names[0] = names[0][mark.end() :]
    body = [cells for index, cells in records.items() if index >= start]
    labelled = _first_column_is_labels(body)
    one_short = len(names) > 1 and all(extent(cells) > len(names) for cells in body[:5])
    numbered = all(cells[0] == str(number) for number, cells in enumerate(body[:5], start=1))
    if labelled and one_short and (numbered or is_word(body[0][0])):
        names = ["", *names]  # R's write.table gives row names no cell in the header.
    has_index = labelled and len(names) > 1 and names[0].strip() in ("", "Unnamed: 0")
    return TableLayout(start, names, has_index)


def count_values(head: list[list[str]]) -> int:
    """Count the values in the columns that mostly hold values, as notes seldom have."""
    rows = [[cell.strip() for cell in cells] for cells in head if extent(cells)]
    columns = frozenset(_value_columns(rows)) if rows else frozenset()
    return sum(_tally(cells, columns)[0] for cells in rows)


def n_filled(cells: list[Any]) -> int:
    return len(cells) - cells.count("")


def _tally(cells: list[str], columns: frozenset[int]) -> tuple[int, int]:
    """Count a record's values and words in the columns that should hold values."""
    chosen = [cell for position, cell in enumerate(cells) if position in columns]
    return sum(map(is_value, chosen)), sum(map(is_word, chosen))


def _value_columns(sample: list[list[str]]) -> list[int]:
    sample = sample[:: len(sample) // 20 + 1]
    found = []
    for position in range(max(map(len, sample))):
        cells = [cells[position] for cells in sample if position < len(cells)]
        if sum(map(is_value, cells)) >= max(1, sum(map(is_word, cells))):
            found.append(position)
    return found


def _without_prose(records: dict[int, list[str]]) -> dict[int, list[str]]:
    """Drop the records whose number of cells shows them to be sentences."""
    width = usual_width(list(records.values()))
    kept = {}
    for index, cells in records.items():
        if len(cells) == width + 1 and (cells[0] in ("#", "%") or cells[0].endswith(":")):
            cells = cells[1:]
            if any(map(is_value, cells)):
                continue
        elif cells[0] == "#" and records.get(index + 2, [""])[0] != "2":
            continue  # A comment, and not the name of a column that counts the rows.
        over_row_names = len(cells) == width - 1 > 1 and len(records.get(index + 1, ())) == width
        if len(cells) == width or over_row_names or not is_word(cells[0]):
            kept[index] = cells
        elif kept and 2 * sum(map(is_value, cells)) >= len(cells) and index - 1 in kept:
            kept[index] = cells  # A ragged row, which must be refused, not skipped.
    return kept


def _is_data(cells: list[str], columns: frozenset[int], usual: int) -> bool:
    values, words = _tally(cells, columns)
    return values > 0 and words == 0 and n_filled(cells) >= usual and not cells[0].endswith(":")


def is_units(cells: list[str], columns: frozenset[int]) -> bool:
    """Whether a record under the header gives units, underlines the names, or is empty."""
    plain = [cell for cell in cells if not _ORNAMENT.fullmatch(cell)]
    if not plain:
        return bool(columns) or all(cell.startswith("--") for cell in cells if cell)
    return all(map(_UNIT.fullmatch, plain)) and _tally(cells, columns)[1] > 0


def _is_bare_label(cells: list[str]) -> bool:
    """Whether a record such as "red,," is a row without values rather than a title."""
    return len(cells) > 1 and extent(cells) == 1 and cells[0].strip().isalnum()


def _is_title(cells: list[str], columns: frozenset[int], usual: int) -> bool:
    values, words = _tally(cells, columns)
    if values and not words and n_filled(cells) > 1 and not cells[0].endswith(":"):
        return False
    if n_filled(cells) == 1 and usual > 1:
        # Alone in its row: a title, unless it is a value, or a name beside an unnamed index.
        return not values and not (usual == 2 and not cells[0] and extent(cells) == 2)
    return 2 * n_filled(cells) < usual or (cells[0].endswith(":") and n_filled(cells) <= 2)


def _best_header(above: dict[int, list[str]], columns: frozenset[int], aligned: bool) -> int | None:
    """Choose among the records above the data; None if none has a word over values."""
    if not columns:
        return max(above, key=lambda index: (n_filled(above[index]), -index))
    scores = {
        index: (_tally(cells, columns)[1], not cells[0].startswith("#"), n_filled(cells))
        for index, cells in above.items()
        if not (index - 1 in above and is_units(cells, columns))
    }
    best = max(scores.values(), default=(0, False, 0))
    if best[0] == 0:
        return None
    tied = [index for index, score in scores.items() if score == best]
    # Where a title can fall into as many cells as the header, the lower record wins. Else the
    # upper one does, so that a row of stray words is refused instead of being lost.
    lettered = any(letter.isalpha() for cell in above[tied[-1]] for letter in cell)
    if best[0] > 1 and (aligned or best[2] <= 2) and lettered:
        return tied[-1]
    top = tied[-1]
    while top - 1 in tied and not (best[2] == 1 and " " in above[top - 1][0]):
        top -= 1
    return top


def _is_header(cells: list[str], sample: list[list[str]], columns: frozenset[int]) -> bool:
    values, words = _tally(cells, columns)
    if not columns or words > values:
        return True
    counts = [int(cell) for cell in cells if cell.isascii() and cell.isdigit()]
    steps = {b - a for a, b in pairwise(counts)} if len(counts) == values else {0}
    if steps == {1} and cells[:2] == ["", "0"]:
        return True  # The default names of pandas, after its index.
    years = steps <= {1} and all(1900 <= count <= 2100 for count in counts) and values > 0
    positions = steps == {1} and counts[0] == 0
    below = [[cell for p, cell in enumerate(row) if p in columns] or [""] for row in sample]
    unlike_the_rest = (years or positions) and any(
        not row[0].isdigit() or len(row[0]) != len(str(counts[0])) for row in below
    )
    # Even steps over fractions, as wavelengths stand over spectra.
    scale = values > 2 and len(steps) == 1 and min(steps) > 0
    if words or unlike_the_rest or (scale and not any("".join(row).isdigit() for row in below)):
        shown = ", ".join(cells[:6]) + ", ..." * (len(cells) > 6)
        raise ValueError(
            f"its first row ({shown}) may be names or data. Pass --header or --no-header."
        )
    return False


def _first_column_is_labels(body: list[list[str]]) -> bool:
    """Whether the first column could be an index: distinct words or whole numbers."""
    labels = [cells[0] for cells in body]
    distinct = len(set(labels)) == len(labels)
    return distinct and all(label.isdigit() or is_word(label) for label in labels)
