"""Naming thousands of columns in one option."""

import re
from collections.abc import Sequence

from rbfront.files import Table


def columns_named(table: Table, entries: Sequence[str]) -> list[str]:
    """An entry is a column's name, or else FIRST..LAST, or a pattern in which * is any text."""
    return [column for entry in entries for column in _expanded(table, entry)]


def _expanded(table: Table, entry: str) -> list[str]:
    if table.matches(entry):
        return [entry]
    if "*" in entry:
        pattern = re.compile(".*".join(map(re.escape, re.split(r"\*+", entry))))
        if found := list(filter(pattern.fullmatch, table.columns)):
            return found
        raise ValueError(f"{table.source} has no column that matches {entry!r}.")
    first, dots, last = entry.partition("..")
    if not (dots and first and last):
        return [entry]  # The table will say what is close to it.
    ends = table.find(first), table.find(last)
    places = {name: k for k, name in enumerate(table.columns)}
    start, stop = (places.get(end, 0) for end in ends)  # An index comes before every column.
    if start > stop:
        raise ValueError(f"In {table.source}, {first!r} comes after {last!r}. Swap them.")
    return table.columns[start : stop + 1]
