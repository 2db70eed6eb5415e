"""The checked rows of one fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rbfront.data.columns import Column


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows of positive weight. `raw` may be a memory map, so it is only ever read in parts."""

    columns: tuple[Column, ...]
    named: bool
    raw: Any  # (rows, columns): an array of any numeric dtype, or `SomeRows` of one
    y: np.ndarray  # (rows, targets), or (rows,) positions in `classes`
    targets: tuple[str, ...]
    flat: bool = True
    classes: np.ndarray | None = None
    weights: np.ndarray | None = None  # From `scaled_weights`
    groups: Any = None
    kept: np.ndarray | None = None  # A mask of the caller's rows, if zero weights dropped any

    def __len__(self) -> int:
        return len(self.raw)

    def floats(self, rows: np.ndarray) -> np.ndarray:
        """A copy of some raw rows, with NaN in the ignored columns."""
        raw = self.raw[rows].astype(np.float64, copy=False)
        raw[:, [column.kind == "ignored" for column in self.columns]] = np.nan
        return raw
