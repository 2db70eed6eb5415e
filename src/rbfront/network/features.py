"""The scaled inputs that units see, each a function of one raw column."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from rbfront.network.compiled.kernels import encoder

KINDS = ("linear", "asinh", "equals", "missing")


class Feature(NamedTuple):
    """z = fill where the raw value x is NaN, and otherwise z = gain * g(x) + shift.

    kind        g(x)
    "linear"    (x - center) / scale
    "asinh"     asinh((x - center) / scale), which tames a heavy tail
    "equals"    1 if x == center, else 0: marks the category whose code is `center`
    "missing"   0, so that z tells only whether x is missing
    """

    column: int
    kind: Literal["linear", "asinh", "equals", "missing"] = "linear"
    center: float = 0.0
    scale: float = 1.0
    gain: float = 1.0
    shift: float = 0.0
    fill: float = 0.0

    def slope(self, x: np.ndarray) -> np.ndarray:
        """dz/dx: NaN for a category, and for a missing value."""
        if self.kind == "equals":
            return np.full(len(x), np.nan)
        slope = np.where(np.isnan(x), np.nan, self.gain / self.scale * (self.kind != "missing"))
        if self.kind == "asinh":
            return slope / np.hypot((x - self.center) / self.scale, 1.0)
        return slope


def feature_table(features: Sequence[Feature]) -> np.ndarray:
    """The features as the kernels read them, one a row."""
    rows = [(feature.column, KINDS.index(feature.kind), *feature[2:]) for feature in features]
    return np.array(rows, dtype=np.float64).reshape(len(rows), len(Feature._fields))


def encode(features: Sequence[Feature], raw: np.ndarray) -> np.ndarray:
    """Return the features of raw rows, as (features, rows)."""
    if any(not 0 <= feature.column < raw.shape[1] for feature in features):
        raise ValueError(f"The features read more columns than the {raw.shape[1]} given.")
    inputs = np.empty((len(features), len(raw)))
    encoder()(np.asarray(raw, dtype=np.float64), feature_table(features), inputs)
    return inputs
