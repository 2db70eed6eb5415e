"""Where an input's measurements end, and its codes for a missing value begin."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

Side = Literal[-1, 1]  # Below, or above


class Fence(NamedTuple):
    """A raw number beyond the limit, on this side of it, counts as missing."""

    column: int
    side: Side
    limit: float

    @property
    def sign(self) -> str:
        return "<" if self.side < 0 else ">"

    def excludes(self, x: Any) -> Any:
        return x < self.limit if self.side < 0 else x > self.limit


def fenced(raw: np.ndarray, fences: Sequence[Fence]) -> np.ndarray:
    """(rows, columns) with NaN for each code. It is a copy only if there are fences."""
    if fences:
        raw = np.array(raw, np.float64)
    for fence in fences:
        raw[fence.excludes(raw[:, fence.column]), fence.column] = np.nan
    return raw
