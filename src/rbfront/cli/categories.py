"""Categories that a training table spells in several ways, such as TIN and tin."""

from collections import defaultdict

import pandas as pd

from rbfront.cli.terminal import say
from rbfront.files import Table
from rbfront.files.columns import unformatted

_LONGEST_SYMBOL = 2


def in_one_spelling(table: Table, cells: pd.Series) -> pd.Series:
    """Give each word its commonest spelling, and refuse where case may carry a meaning."""
    spellings = defaultdict(list)
    for spelling in (
        cells.value_counts(sort=False).sort_values(ascending=False, kind="stable").index
    ):
        spellings[unformatted(spelling)].append(spelling)
    usual = {other: first for first, *others in spellings.values() for other in others}
    if not usual:
        return cells

    name, example = str(cells.name), next(iter(usual))
    if table.is_kept_as_text(name):
        say(f"In {name!r}, {example!r} and {usual[example]!r} are kept as two categories.")
        return cells
    # Case tells Aa from aa, and TiN from tin.
    symbols = max(map(len, spellings)) <= _LONGEST_SYMBOL
    for other, first in usual.items():
        if symbols or not (_is_plainly_cased(other) and _is_plainly_cased(first)):
            raise ValueError(
                f"{table.source}, {table.place(int((cells == other).argmax()))}, column {name!r}: "
                f"{other!r} and {first!r} may be one category or two. Spell them alike, or pass "
                "--text with the column's name to keep them apart."
            )
    say(
        f"In {name!r}, categories that differ only in case are one: {example!r} counts as "
        f"{usual[example]!r}. Pass --text with the column's name to keep them apart."
    )
    return cells.mask(cells.isin(usual), cells.map(usual))


def _is_plainly_cased(word: str) -> bool:
    return word in (word.lower(), word.upper(), word.title(), word.capitalize())
