"""The checked rows of one fit."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rbfront.data.cells import row_name
from rbfront.data.columns import Column
from rbfront.data.tables import SomeRows
from rbfront.network.fences import Fence


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows of positive weight. `raw` may be a memory map, so it is only ever read in parts."""

    columns: tuple[Column, ...]
    named: bool
    raw: Any  # (rows, columns): an array of any numeric dtype, or `SomeRows` of one
    y: np.ndarray  # (rows, targets) with NaN for gaps, or (rows,) positions in `classes`
    targets: tuple[str, ...]
    flat: bool = True
    classes: np.ndarray | None = None
    weights: np.ndarray | None = None  # From `scaled_weights`
    groups: Any = None
    kept: np.ndarray | None = None  # A mask of the caller's rows, if any were dropped
    index: Any = None  # The caller's labels for all of their rows, if they have any
    is_field: bool = False  # Whether the targets go through a basis, or are its coefficients
    gradients: np.ndarray | None = None  # (rows, targets, columns), NaN where unknown
    cheaper: tuple["Dataset", ...] = ()  # The runs of each lower fidelity, from the lowest up

    def __len__(self) -> int:
        return len(self.raw)

    @property
    def outputs(self) -> tuple[Any, ...]:
        """What a network has an output for: each target, or each class."""
        return self.targets if self.classes is None else tuple(self.classes.tolist())

    def row_name(self, row: int) -> str:
        place = int(row if self.kept is None else np.flatnonzero(self.kept)[row])
        return row_name(pd.RangeIndex(place + 1) if self.index is None else self.index, place)

    def row_labels(self, rows: np.ndarray) -> Any:
        """The caller's labels for these rows, or else their positions in the caller's table."""
        places = rows if self.kept is None else np.flatnonzero(self.kept)[rows]
        return self.index.to_flat_index()[places] if isinstance(self.index, pd.Index) else places

    def without(self, dropped: np.ndarray) -> "Dataset":
        """As if the rows of this mask had had no weight."""
        if not dropped.any():
            return self
        kept = np.ones(len(self), bool) if self.kept is None else self.kept.copy()
        kept[np.flatnonzero(kept)[dropped]] = False
        rows, raw = np.flatnonzero(~dropped), SomeRows.of(self.raw)
        return replace(
            self,
            raw=replace(raw, rows=raw.rows[rows]),
            y=self.y[rows],
            weights=None if self.weights is None else self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            kept=kept,
            gradients=None if self.gradients is None else self.gradients[rows],
        )

    def fenced(self, fences: tuple[Fence, ...]) -> "Dataset":
        if not fences:
            return self
        cheaper = tuple(level.fenced(fences) for level in self.cheaper)
        return replace(self, raw=replace(SomeRows.of(self.raw), fences=fences), cheaper=cheaper)

    def wanted(self, rows: np.ndarray | slice) -> np.ndarray:
        """(rows, outputs): the targets, one-hot for classes."""
        y = self.y[rows]
        return y if self.classes is None else y[:, None] == np.arange(len(self.classes))

    def strata(self, rows: np.ndarray) -> np.ndarray:
        """Labels of which each fold should have its share."""
        return np.zeros(len(rows)) if self.classes is None else self.y[rows]

    def floats(self, rows: np.ndarray) -> np.ndarray:
        """A copy of some raw rows, with NaN in the ignored columns."""
        raw = self.raw[rows].astype(np.float64, copy=False)
        raw[:, [column.kind == "ignored" for column in self.columns]] = np.nan
        return raw
