"""Durations and times of day, as loggers, Python and pandas spell them."""

import re
from collections.abc import Sequence

import numpy as np

from rbfront.data.spelling import CellError

_DURATION = re.compile(
    r"(?:(?P<days>-?\d{1,9}) days?,? \+?)?(?P<minus>-)?(?P<hours>\d{1,9})(?P<mark>[:.])"
    r"(?P<minutes>[0-5]\d)(?:(?P=mark)(?P<seconds>[0-5]\d))?(?:[.,](?P<fraction>\d+))?"
    r" ?(?P<half>[ap]m)?",
    re.IGNORECASE | re.ASCII,
)
_RATIO = re.compile(r"\d+:\d+")
_DOTTED = re.compile(r"(\d\d)\.(\d\d)\.(\d\d)")


def seconds_of(cell: str) -> float | None:
    """The seconds in a stripped 18:30, 18.30.00, 6:30 pm, 1:23.45 or 2 days 06:00:00."""
    if not (time := _DURATION.fullmatch(cell)) or (time["mark"] == "." and not time["seconds"]):
        return None
    hours, minutes, seconds = int(time["hours"]), int(time["minutes"]), time["seconds"]
    if time["fraction"] and not seconds:  # A stopwatch has no hours.
        hours, minutes, seconds = 0, hours, time["minutes"]
    if time["half"]:
        hours = hours % 12 + 12 * (time["half"].lower() == "pm")
    within_days = 3600 * hours + 60 * minutes + float(f"{seconds or 0}.{time['fraction'] or 0}")
    return 86400 * int(time["days"] or 0) + (-within_days if time["minus"] else within_days)


def are_durations(cells: Sequence[str]) -> bool:
    """Whether most of these distinct cells are, and they are no ratios and no dates."""
    cells = cells[:: len(cells) // 2000 + 1]
    others = [cell for cell in cells if seconds_of(cell) is None]
    if not cells or 2 * len(others) > len(cells) or any(map(_RATIO.fullmatch, others)):
        return False
    dotted = [tuple(map(int, parts.groups())) for parts in map(_DOTTED.fullmatch, cells) if parts]
    return not dotted or not _are_days(dotted)


def parse_durations(cells: list[str], alternative: str) -> np.ndarray:
    seconds = list(map(seconds_of, cells))
    if None in seconds:
        problem = f"is not a time such as 18:30:00. Correct the cell, {alternative}."
        raise CellError(seconds.index(None), problem)
    hourless = [cell.count(":") == 1 and "." not in cell for cell in cells]
    if any(hourless) and any(cell.count(":") == 2 for cell in cells):
        problem = "may be hours and minutes, or minutes and seconds. Write all three, as others do."
        raise CellError(hourless.index(True), problem)
    return np.array(seconds)


def _are_days(triples: list[tuple[int, ...]]) -> bool:
    """13.03.24 is both a day and a time, but a column of times soon has one that is no day."""
    day_first = sum(1 <= day <= 31 and 1 <= month <= 12 for day, month, _ in triples)
    month_first = sum(1 <= day <= 31 and 1 <= month <= 12 for month, day, _ in triples)
    _, seconds, thirds = (set(parts) for parts in zip(*triples, strict=True))
    if any(first > 23 for first, _, _ in triples):  # No clock shows it, so allow for slips.
        return 2 * day_first > len(triples)
    ticks = len(thirds) > len(seconds)  # Seconds vary more than minutes, and years less than days.
    return day_first == len(triples) or (month_first == len(triples) and not ticks)
