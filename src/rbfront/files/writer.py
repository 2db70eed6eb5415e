"""CSV output in which floats round-trip and no text can run as a formula."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import IO

import numpy as np
import pandas as pd

from rbfront.data.spelling import is_gap, is_number
from rbfront.files.table import Table

_BLOCK_ROWS = 8192
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def write_csv(stream: IO[str], results: pd.DataFrame, beside: Table | None = None) -> None:
    """Write the columns of `results`, after the original cells of `beside` if it is given.

    Open a file for it with `encoding="utf-8", newline=""`. The table is read again as it is
    written, so the stream must not be the table's own file.
    """
    names = [str(name) for name in results.columns]
    if beside is not None:
        if len(beside) != len(results):
            raise ValueError(f"{len(results)} results cannot go beside {len(beside)} rows.")
        names = beside.header + names
    stream.write(",".join(map(_field, names)) + "\n")

    # Spelled whole, so that a column has a time of day in every row or in none.
    columns = [
        series.astype(str).where(series.notna()) if series.dtype.kind == "M" else series
        for _, series in results.items()
    ]
    originals = None if beside is None else _original_lines(beside)
    for start in range(0, len(results), _BLOCK_ROWS):
        fields = [_fields(series.iloc[start : start + _BLOCK_ROWS]) for series in columns]
        if originals is not None:
            fields.insert(0, list(islice(originals, _BLOCK_ROWS)))
        lines = map(",".join, zip(*fields, strict=True))
        stream.write("\n".join(line or '""' for line in lines) + "\n")


@lru_cache(maxsize=4096)
def _field(text: str) -> str:
    bare = text.strip()
    if len(bare) > 1 and bare[0] in "=+-@" and not is_number(bare) and not is_gap(bare):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _fields(series: pd.Series) -> list[str]:
    if series.dtype.kind in "fiub":
        fields = list(map(str, series.tolist()))
    else:
        fields = [_field(str(value)) for value in series.tolist()]
    for index in np.flatnonzero(series.isna()):
        fields[index] = ""
    return fields


def _original_lines(table: Table) -> Iterator[str]:
    n_copied = 0
    for line in table.plain_lines():  # Splitting and joining would take several times as long.
        n_copied += 1
        yield line
    unsafe = [position for position, bare in enumerate(table.bare_numbers()) if not bare]
    for cells in table.rows(n_copied):
        for position in unsafe:
            cells[position] = _field(cells[position])
        yield ",".join(cells)
