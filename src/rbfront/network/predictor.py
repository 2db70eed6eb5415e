"""A network with the scaling around it: raw numbers in, predictions out."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rbfront.network.compiled.kernels import evaluator
from rbfront.network.compiled.lanes import MOST_LANES, aligned
from rbfront.network.features import Feature, encode, feature_table, stack_height
from rbfront.network.network import Network, frozen
from rbfront.network.units import BLOCK, pack_units

# Rows handled at a time, which bounds working memory.
CHUNK = 16_384


def row_chunks(n_rows: int, size: int = CHUNK) -> list[slice]:
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]


def softmax(logits: np.ndarray, axis: int = -1) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=axis, keepdims=True))
    return odds / odds.sum(axis=axis, keepdims=True)


@dataclass(frozen=True, eq=False)
class Predictor:
    """y = offset + scale * core(features(x)), passed through a softmax for a classifier.

    Raw rows have one slot for each original column, a category's code, and NaN for missing.
    """

    n_columns: int
    features: tuple[Feature, ...]
    core: Network
    offset: np.ndarray  # (outputs,)
    scale: np.ndarray  # (outputs,)
    softmax: bool = False

    def __post_init__(self) -> None:
        for name in ("offset", "scale"):
            object.__setattr__(self, name, frozen(getattr(self, name)))
        if not (
            len(self.features) == self.core.n_inputs
            and all(0 <= feature.column < self.n_columns for feature in self.features)
            and self.offset.shape == self.scale.shape == (self.core.n_outputs,)
        ):
            raise ValueError("The features or the output scaling do not match the network.")

    def __reduce__(self) -> tuple[Any, ...]:
        parts = self.n_columns, self.features, self.core, self.offset, self.scale, self.softmax
        return Predictor, parts

    @property
    def n_units(self) -> int:
        return self.core.n_units

    @property
    def weights(self) -> np.ndarray:
        """(units, outputs), in the target's units."""
        return self.core.weights * self.scale

    @property
    def slopes(self) -> np.ndarray:
        """(features, outputs), in the target's units."""
        return self.core.slopes * self.scale

    @property
    def bias(self) -> np.ndarray:
        """(outputs,), in the target's units."""
        return self.core.bias * self.scale + self.offset

    def predict(self, X: Any, n_threads: int = 1) -> np.ndarray:
        """Return (rows,) for one target, else (rows, targets or classes). X may be a single row."""
        X = self._rows(X)
        out = np.empty((len(X), len(self.offset)))
        if len(X) <= CHUNK:
            self._fill(X, out)
        elif n_threads == 1:
            self._fill_by_chunks(X, out)
        else:
            # A few long spans, since each hand-over wakes this thread to fight for the GIL.
            spans = row_chunks(len(X), max(CHUNK, len(X) // (4 * n_threads) + 1))
            with ThreadPoolExecutor(n_threads) as pool:
                list(pool.map(lambda rows: self._fill_by_chunks(X[rows], out[rows]), spans))
        return out if self.softmax or out.shape[1] > 1 else out.ravel()

    def gradient(self, X: Any) -> np.ndarray:
        """Return dy/dx as (rows, columns) for one target, else (rows, outputs, columns)."""
        X = self._rows(X)
        out = np.zeros((len(X), self.core.n_outputs, self.n_columns))
        for rows in row_chunks(len(X), 8 * BLOCK):
            raw = X[rows].astype(np.float64)
            by_feature = self.core.gradient(encode(self.features, raw)) * self.scale[:, None]
            if self.softmax:
                p = self.predict(raw)[:, :, None]
                by_feature = p * (by_feature - (p * by_feature).sum(axis=1, keepdims=True))
            for k, feature in enumerate(self.features):
                slope = feature.slope(raw[:, feature.column])
                out[rows, :, feature.column] += by_feature[:, :, k] * slope[:, None]
        return out if self.softmax or out.shape[1] > 1 else out[:, 0]

    def _rows(self, X: Any) -> np.ndarray:
        X = np.asarray(X)
        if X.ndim == 1:
            X = X[None]
        if X.ndim != 2 or X.shape[1] != self.n_columns:
            raise ValueError(f"Expected rows of {self.n_columns} numbers, got shape {X.shape}.")
        return X

    def _fill_by_chunks(self, X: np.ndarray, out: np.ndarray) -> None:
        # Only converting and a softmax need working memory. Without them, far fewer calls do.
        whole = X.dtype == np.float64 and not self.softmax
        for rows in row_chunks(len(X), 64 * CHUNK if whole else CHUNK):
            self._fill(X[rows], out[rows])

    def _fill(self, X: np.ndarray, out: np.ndarray) -> None:
        height, packed = self._packed
        # Zeros, since idle lanes must not meet slow denormal numbers.
        scratch = (
            np.zeros((height, MOST_LANES)) if len(X) < BLOCK else aligned(height, BLOCK, np.zeros)
        )
        evaluator()(X.astype(np.float64, copy=False), *packed, scratch, out)
        if self.softmax:
            out[:] = softmax(out)

    @cached_property
    def _packed(self) -> tuple[int, tuple[np.ndarray, ...]]:
        """The rows of scratch that the kernel needs, and its constants."""
        slopes = [self.slopes] if len(self.core.trend) > 1 else []
        weights = np.vstack([self.weights, *slopes, self.bias])
        units = pack_units(self.core.centers, self.core.radii, self.core.roughness)
        table = feature_table(self.features)
        height = len(table) + max(stack_height(table), 1 + len(self.offset))
        return height, tuple(map(frozen, (table, units, units.T, weights)))
