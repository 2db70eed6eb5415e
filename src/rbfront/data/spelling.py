"""How one cell spells a number, a truth value or a gap."""

import re
from collections.abc import Iterable

BOOLEANS = {"true": True, "false": False}

# Gaps in any column. "NA" can also be a code among codes: see `TextColumn.as_text`.
GAPS = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"})
# Among numbers and dates these are gaps too, in any case; among words they are categories.
_GAPS_AMONG_VALUES = {gap.lower() for gap in GAPS} | {
    *("none", "nat", "n.a.", "missing", "-nan"),
    *(".", "-", "--", "\N{EN DASH}", "\N{EM DASH}"),
}
GAP_SPELLINGS = GAPS | {
    case(gap) for gap in _GAPS_AMONG_VALUES for case in (str.lower, str.upper, str.title)
}

_SPACERS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\u2019"
_MINUS = "\N{MINUS SIGN}"
CURRENCIES = "$€£¥₹"


def _number_pattern(mark: str, group: str) -> re.Pattern[str]:
    group = f"[{group}{_SPACERS}]"
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+)"
    digits = rf"(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:(?:e[+-]?|d[+-])[0-9]+)?"
    sign, money = f"[-+{_MINUS}]", f"[{CURRENCIES}]"
    prefix = rf"(?:{sign}?(?:{money}\s?)?|{money}\s?{sign})"
    return re.compile(rf"{prefix}{digits}(?:\s?[%{CURRENCIES}])?|{sign}?inf(?:inity)?", re.I)


def _plain_digits(mark: str, group: str) -> dict[int, str | None]:
    ornaments = dict.fromkeys(group + _SPACERS + CURRENCIES + "%")
    return str.maketrans({**ornaments, mark: ".", _MINUS: "-", "d": "e", "D": "e"})


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_BARE = {mark: re.compile(rf"-?[0-9]+(?:[{mark}][0-9]+)?") for mark in ".,"}
_PLAIN = {".": _plain_digits(".", ","), ",": _plain_digits(",", ".")}


def is_gap(cell: str) -> bool:
    """Whether a stripped cell, among numbers or dates, stands for a missing value."""
    return cell.lower() in _GAPS_AMONG_VALUES


def is_number(cell: str) -> bool:
    """Whether a stripped cell is a number under either decimal mark."""
    return bool(_NUMBER["."].fullmatch(cell) or _NUMBER[","].fullmatch(cell))


def parse_number(cell: str, mark: str) -> float | None:
    """Return the value of a stripped cell under a decimal mark, or None if it has none."""
    if _BARE[mark].fullmatch(cell):  # Nearly every cell, and several times quicker.
        return float(cell.replace(",", "."))
    if not _NUMBER[mark].fullmatch(cell):
        return None
    plain = "".join(cell.translate(_PLAIN[mark]).split())
    if not cell.endswith("%"):
        return float(plain)
    # Moving the point, unlike dividing, gives the very float that a spreadsheet holds.
    digits, _, exponent = plain.lower().partition("e")
    return float(f"{digits}e{int(exponent or 0) - 2}")


def proven_marks(cells: Iterable[str]) -> set[str]:
    """Return the decimal marks proved by cells, such as 2,5, that have only one reading."""
    readings = ([mark for mark in ".," if _NUMBER[mark].fullmatch(cell)] for cell in cells)
    return {marks[0] for marks in readings if len(marks) == 1}


def first_proven_mark(cells: Iterable[str]) -> str | None:
    proofs = (proven_marks([cell]) for cell in cells if "." in cell or "," in cell)
    return next((marks.pop() for marks in proofs if marks), None)


def refuse_mixed_symbols(cells: list[str]) -> None:
    """Refuse 5% beside 7, or $5 beside €7: they are on no common scale."""
    everything = "".join(cells)
    symbols = [symbol for symbol in CURRENCIES if symbol in everything]
    for symbol in ["%"] * ("%" in everything) + symbols[1:]:
        marked = [symbol in cell for cell in cells]
        if not all(marked):
            problem = f"has a {symbol} that other cells lack. Write the column in one unit."
            raise CellError(marked.index(True), problem)


class CellError(ValueError):
    """A fault in one cell. `index` counts within the cells that were being read."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(problem)
        self.index = index
