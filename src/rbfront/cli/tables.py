"""Opening a command's table, giving its columns roles, and citing its faulty rows."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rbfront.cli.options import TableOptions
from rbfront.files import Table, read_table


def open_table(data: Path, options: TableOptions, may_be_empty: bool = False) -> Table:
    given: dict[str, Any] = dict(vars(options), may_be_empty=may_be_empty)
    return read_table(data, text_columns=given.pop("text") or (), **given)


def assign_roles(table: Table, named: Mapping[str, Sequence[str | None]]) -> dict[str, str]:
    """Return the option that names each column. None may have two."""
    roles: dict[str, str] = {}
    for option, names in named.items():
        for column in (table.find(name) for name in names if name is not None):
            if (other := roles.setdefault(column, option)) != option:
                raise ValueError(f"{other} and {option} both name the column {column!r}.")
    return roles


def refuse_rows(table: Table, column: str, faulty: np.ndarray | pd.Series, problem: str) -> None:
    """Raise for the first faulty row, at its place in the file."""
    if len(rows := np.flatnonzero(faulty)):
        others = f" (and {len(rows) - 1:,} more)" * (len(rows) > 1)
        raise ValueError(
            f"{table.source}, {table.place(rows[0])}{others}, column {column!r}: {problem}"
        )


def refuse_infinite(table: Table, frame: pd.DataFrame) -> None:
    floats = frame.select_dtypes("floating")
    infinite = np.isinf(floats.to_numpy(np.float64))
    for k in np.flatnonzero(infinite.any(axis=0)):
        problem = "the number is infinite. Correct it."
        refuse_rows(table, str(floats.columns[k]), infinite[:, k], problem)
