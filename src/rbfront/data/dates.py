"""Dates in their usual spellings, rewritten as ISO 8601 for pandas to parse.

Days and times of day are read apart, since each repeats even where no time stamp does.
"""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from rbfront.data.spelling import CellError

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = (
    "(?P<name>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>[12]\d{3})"
_ANY_YEAR = r"(?P<year>\d{4}|\d\d)"
_BEFORE_TIME = "(?:T|,? +)?"
_TIME = re.compile(
    r"(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?P<half>[ap]m)?"
    r" ?(?:Z|UTC|GMT|(?P<offset>[+-]\d\d(?::?\d\d)?))?",
    re.IGNORECASE | re.ASCII,
)
# After a date, as in 13/03/2024 18.00.00
_DOTTED_TIME = re.compile(r"(?<=\d\d)(T|,? +|-(?=\d\d\.\d\d\.))(\d\d?)\.(\d\d)(?:\.(\d\d))?")
_SPELLINGS = [
    re.compile(_WEEKDAY + date + _BEFORE_TIME, re.IGNORECASE | re.ASCII)
    for date in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<first>\d\d?)(?:[-/]|\. ?)(?P<second>\d\d?)(?:[-/]|\. ?)(?P<year>\d{4})",
        r"(?P<first>\d\d?)/(?P<second>\d\d?)/(?P<year>\d\d)",
        r"(?P<first>\d\d)\.(?P<second>\d\d)\.(?P<year>\d\d)",
        rf"{_DAY}[-/ ]?{_NAME}(?:[-/ ]|, )?{_ANY_YEAR}",
        rf"{_NAME}[-/ ]{_DAY}(?:[-/ ]|, ?){_ANY_YEAR}",
        rf"{_YEAR}[-/ ]{_NAME}(?:[-/ ]{_DAY})?",
        rf"{_NAME}(?:[-/ ]|, ){_YEAR}",
        rf"{_YEAR}[-/M](?P<month>0?[1-9]|1[0-2])",
        rf"(?P<month>0?[1-9]|1[0-2])[-/]{_YEAR}",
        rf"{_YEAR}[- ]?Q(?P<quarter>[1-4])",
        rf"Q(?P<quarter>[1-4])[-/ ]{_YEAR}",
        # Bare digits are numbers first, so these serve only columns asked for as dates.
        rf"{_YEAR}(?:(?P<month>\d\d)(?P<day>\d\d)?)?",
    )
]
# Dates for certain, but which part is the year?
_UNORDERED = re.compile(rf"\d\d-\d\d-\d\d{_BEFORE_TIME}|{_NAME}-\d\d", re.IGNORECASE)
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d(:\d\d(:\d\d(\.\d+)?)?)?(Z|[+-]\d\d:\d\d)?)?")
_REMEDY = "give the spelling with --date-format, such as %d/%m/%Y or %m/%d/%Y"

_Parts = dict[str, str]


def is_date(cell: str) -> bool:
    """Whether a stripped cell has the shape of a date, and is not just digits."""
    if cell.isdigit() or _ISO.fullmatch(cell):
        return not cell.isdigit()
    day = _day(cell := _with_colons(cell))
    time = cell[len(day) :]
    return bool((_parts(day) or _UNORDERED.fullmatch(day)) and (not time or _TIME.fullmatch(time)))


def fits_format(cells: Sequence[str], date_format: str | None) -> bool:
    """Whether the user's format describes some of these cells, not another column's."""
    sample = cells[:: len(cells) // 1000 + 1]
    return date_format is not None and not np.isnat(_convert(sample, date_format)).all()


def parse_dates(cells: Sequence[str], date_format: str | None) -> np.ndarray:
    """Return stripped cells, none a gap, as datetime64. Times with an offset become UTC."""
    if date_format is not None and fits_format(cells, date_format):
        dates = _convert(cells, date_format)
        problem = f"does not fit --date-format {date_format}. Correct the cell or the format."
    else:
        iso = all(map(_ISO.fullmatch, cells))
        dates = _convert(cells, "ISO8601") if iso else _from_any_spelling(cells)
        problem = f"is not a date. Correct the cell, or {_REMEDY}."
    if (failed := np.isnat(dates)).any():
        raise CellError(int(failed.argmax()), problem)
    return dates


def _convert(cells: Sequence[str], date_format: str) -> np.ndarray:
    try:
        dates = pd.to_datetime(list(cells), format=date_format, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise ValueError(f"--date-format {date_format} is not a format: {error}.") from None
    return dates.tz_localize(None).as_unit("us").to_numpy()


def _with_colons(cell: str) -> str:
    return _DOTTED_TIME.sub(lambda t: f"{t[1].replace('-', ' ')}{t[2]}:{t[3]}:{t[4] or '00'}", cell)


def _day(cell: str) -> str:
    """Return what comes before the hour."""
    before, colon, _ = cell.partition(":")
    return before.rstrip("0123456789") if colon else cell


def _parts(day: str) -> _Parts:
    for spelling in _SPELLINGS:
        if match := spelling.fullmatch(day):
            return {name: text for name, text in match.groupdict().items() if text}
    return {}


def _from_any_spelling(cells: Sequence[str]) -> np.ndarray:
    cells = list(map(_with_colons, cells))
    days = _each_once(list(map(_day, cells)), _iso_days)
    times = _each_once([cell[len(_day(cell)) :] for cell in cells], _iso_times)
    return days + (times - np.datetime64("1970-01-01"))


def _each_once(texts: list[str], as_iso: Callable[[list[str]], list[str]]) -> np.ndarray:
    codes, distinct = pd.factorize(np.array(texts, dtype=object))
    try:
        return _convert(as_iso(distinct.tolist()), "ISO8601")[codes]
    except CellError as error:
        error.index = int(np.argmax(codes == error.index))
        raise


def _iso_days(days: list[str]) -> list[str]:
    for index, day in enumerate(days):
        if _UNORDERED.fullmatch(day):
            raise CellError(index, f"does not show which part is the year: {_REMEDY}.")
    dates = list(map(_parts, days))
    day_first = _is_day_first(dates, days)
    return [_iso_day(parts, day_first) if parts else "" for parts in dates]


def _iso_times(times: list[str]) -> list[str]:
    matches = (_TIME.fullmatch(time or "0:00") for time in times)
    return [_iso_time(match) if match else "" for match in matches]


def _is_day_first(dates: list[_Parts], cells: Sequence[str]) -> bool:
    """Settle 01/02/2024 by a date in the same column that has only one reading."""
    pairs = {
        index: (int(parts["first"]), int(parts["second"]))
        for index, parts in enumerate(dates)
        if "first" in parts and int(parts["first"]) != int(parts["second"])
    }
    day_first = next((i for i, (first, second) in pairs.items() if first > 12 >= second), None)
    month_first = next((i for i, (first, second) in pairs.items() if second > 12 >= first), None)
    if day_first is not None and month_first is not None:
        earlier, later = sorted((day_first, month_first))
        other = cells[earlier].rstrip("T, ")
        raise CellError(later, f"orders day and month unlike {other!r}. Use one order throughout.")
    unsettled = [index for index, pair in pairs.items() if max(pair) <= 12]
    if unsettled and day_first is None and month_first is None:
        raise CellError(
            unsettled[0], f"may have the day or the month first, and no row settles it: {_REMEDY}."
        )
    return day_first is not None


def _iso_day(parts: _Parts, day_first: bool) -> str:
    year, month, day = int(parts["year"]), int(parts.get("month", 1)), int(parts.get("day", 1))
    if len(parts["year"]) == 2:
        year += 1900 if year >= 69 else 2000  # The rule of strptime.
    if "first" in parts:
        first, second = int(parts["first"]), int(parts["second"])
        day, month = (first, second) if day_first else (second, first)
    elif "name" in parts:
        month = MONTHS.index(parts["name"][:3].lower()) + 1
    elif "quarter" in parts:
        month = 3 * int(parts["quarter"]) - 2
    return f"{year:04}-{month:02}-{day:02}"


def _iso_time(time: re.Match[str]) -> str:
    hour = int(time["hour"])
    if time["half"]:
        hour = hour % 12 + (12 if time["half"].lower() == "pm" else 0)
    return f"1970-01-01T{hour:02}{time['rest'].replace(',', '.')}{time['offset'] or ''}"
