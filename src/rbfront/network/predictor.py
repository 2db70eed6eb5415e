"""A network with the scaling around it: raw numbers in, predictions out."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from rbfront.network.basis import Basis
from rbfront.network.bounds import Bounds
from rbfront.network.compiled.kernels import evaluator
from rbfront.network.compiled.lanes import MOST_LANES, aligned
from rbfront.network.compiled.programs import n_slots, padded, program_of
from rbfront.network.features import Feature, encode, feature_table, stack_height
from rbfront.network.fences import Fence, fenced
from rbfront.network.network import Network, frozen
from rbfront.network.transforms import Linear, Transform
from rbfront.network.units import BLOCK, pack_units
from rbfront.network.warps import Exp

# Rows handled at a time, which bounds working memory.
CHUNK = 16_384
# Learned coordinates hold a feature within this, so that no warp or matrix meets an infinity.
FARTHEST = 1e100


def row_chunks(n_rows: int, size: int = CHUNK) -> list[slice]:
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]


def softmax(logits: np.ndarray, axis: int = -1) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=axis, keepdims=True))
    return odds / odds.sum(axis=axis, keepdims=True)


@dataclass(frozen=True, eq=False)
class Predictor:
    """y = offset + scale * core(features(x)), within any bounds, or through a classifier's softmax.

    With a basis, offset + scale * core(...) are its coefficients, and the bounds come after it.
    Raw rows have one slot for each original column, a category's code, and NaN for missing.
    """

    n_columns: int
    features: tuple[Feature, ...]
    core: Network
    offset: np.ndarray  # (outputs,)
    scale: np.ndarray  # (outputs,)
    softmax: bool = False
    bounds: tuple[Bounds, ...] = ()  # None, or one for each target
    fences: tuple[Fence, ...] = ()
    basis: Basis | None = None

    def __post_init__(self) -> None:
        for name in ("offset", "scale"):
            object.__setattr__(self, name, frozen(getattr(self, name)))
        if not (
            self.core.coordinates.can_read(self.core.n_inputs, len(self.features))
            and all(0 <= feature.column < self.n_columns for feature in self.features)
            and all(0 <= fence.column < self.n_columns for fence in self.fences)
            and self.offset.shape == self.scale.shape == (self.core.n_outputs,)
            and len(self.bounds) in (0, self.n_targets * (not self.softmax))
            and not (self.basis and (self.softmax or len(self.basis.modes) != len(self.scale)))
        ):
            raise ValueError("The features or the output scaling do not match the network.")

    def __reduce__(self) -> tuple[Any, ...]:
        return Predictor, tuple(getattr(self, entry.name) for entry in fields(self))

    @property
    def n_units(self) -> int:
        return self.core.n_units

    @property
    def n_targets(self) -> int:
        """The width of y: the targets, or the classes."""
        return len(self.basis.mean) if self.basis else self.core.n_outputs

    @property
    def target_scale(self) -> np.ndarray:
        """(targets,): the deviations in which several targets' errors are pooled."""
        return self.basis.scale if self.basis else self.scale

    @cached_property
    def before_basis(self) -> "Predictor":
        """The predictor of the coefficients. Without a basis, they are the targets."""
        return replace(self, bounds=(), basis=None) if self.basis else self

    @property
    def read_features(self) -> tuple[Feature, ...]:
        """Those that this network depends on, in the order of its warps and slopes."""
        return tuple(self.features[k] for k in self.core.coordinates.read) or self.features

    @property
    def weights(self) -> np.ndarray:
        """(units, outputs), in the units of what `unwarps` take."""
        return self.core.weights * self._ends[0]

    @property
    def slopes(self) -> np.ndarray:
        """(features that are read, outputs), in the units of what `unwarps` take."""
        return self.core.slopes * self._ends[0]

    @property
    def bias(self) -> np.ndarray:
        """(outputs,), in the units of what `unwarps` take."""
        return self.core.bias * self._ends[0] + self._ends[1]

    @property
    def unwarps(self) -> tuple[Transform, ...]:
        """From each output's sum to the target's units: nothing, or an `Exp` of the sum itself."""
        return self._ends[2]

    @cached_property
    def _ends(self) -> tuple[np.ndarray, np.ndarray, tuple[Transform, ...]]:
        """The factors and shifts that move into the core's sums, and what is then left to do."""
        factors, shifts = self.scale.copy(), self.offset.copy()
        unwarps: list[Transform] = [Linear()] * len(factors)
        for o, unwarp in enumerate(self.core.coordinates.unwarps):
            if isinstance(unwarp, Exp):
                scale, offset = float(self.scale[o]), float(self.offset[o])
                pole, reach = unwarp.pole * scale + offset, unwarp.reach * scale
                unwarps[o] = Exp(pole, reach, 1.0, 0.0, unwarp.top)
                factors[o], shifts[o] = unwarp.rate, unwarp.shift
        return factors, shifts, tuple(unwarps)

    def predict(self, X: Any, n_threads: int = 1) -> np.ndarray:
        """Return (rows,) for one target, else (rows, targets or classes). X may be a single row."""
        X = self._rows(X)
        out = np.empty((len(X), self.n_targets))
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
        """Return dy/dx as (rows, columns) for one target, else (rows, targets, columns)."""
        X = self._rows(X)
        out = np.zeros((len(X), self.core.n_outputs, self.n_columns))
        for rows in row_chunks(len(X), 8 * BLOCK):
            raw = fenced(X[rows].astype(np.float64), self.fences)
            inputs = encode(self.features, raw)
            inputs = inputs if self.core.coordinates.is_plain else _held(inputs)
            by_feature = self.core.gradient(inputs) * self.scale[:, None]
            if self.softmax:
                p = self.predict(raw)[:, :, None]
                by_feature = p * (by_feature - (p * by_feature).sum(axis=1, keepdims=True))
            for k, feature in enumerate(self.features):
                with np.errstate(over="ignore"):  # A slope is finite even at infinity.
                    slope = feature.slope(raw[:, feature.column])
                out[rows, :, feature.column] += by_feature[:, :, k] * slope[:, None]
        if self.basis:
            out = self.basis.modes.T @ out
        if self.bounds:
            y, (low, high) = self.predict(X).reshape(out.shape[:2]), self._limits
            out[((y <= low) | (y >= high))[:, :, None] & ~np.isnan(out)] = 0
        return out if self.softmax or out.shape[1] > 1 else out[:, 0]

    def bounded(self, values: np.ndarray) -> np.ndarray:
        """Move (rows, targets) values within the bounds, in place."""
        return values.clip(*self._limits, out=values) if self.bounds else values

    @cached_property
    def _limits(self) -> tuple[np.ndarray, np.ndarray]:
        return np.array([b.low for b in self.bounds]), np.array([b.high for b in self.bounds])

    def _rows(self, X: Any) -> np.ndarray:
        X = np.asarray(X)
        if X.ndim == 1:
            X = X[None]
        if X.ndim != 2 or X.shape[1] != self.n_columns:
            raise ValueError(f"Expected rows of {self.n_columns} numbers, got shape {X.shape}.")
        return X

    def _fill_by_chunks(self, X: np.ndarray, out: np.ndarray) -> None:
        # Only converting and a softmax need working memory. Without them, far fewer calls do.
        whole = X.dtype == np.float64 and not (self.softmax or self.fences or self.basis)
        for rows in row_chunks(len(X), 64 * CHUNK if whole else CHUNK):
            self._fill(X[rows], out[rows])

    def _fill(self, X: np.ndarray, out: np.ndarray) -> None:
        height, packed = self._packed
        # Zeros, since idle lanes must not meet slow denormal numbers.
        scratch = (
            np.zeros((height, MOST_LANES)) if len(X) < BLOCK else aligned(height, BLOCK, np.zeros)
        )
        ends = np.empty((len(X), len(self.offset))) if self.basis else out
        evaluator()(fenced(X.astype(np.float64, copy=False), self.fences), *packed, scratch, ends)
        if self.basis:
            self.basis.expand(ends, out)
        if self.softmax:
            out[:] = softmax(out)
        self.bounded(out)

    @cached_property
    def _packed(self) -> tuple[int, tuple[np.ndarray, ...]]:
        """The rows of scratch that the kernel needs, and its constants."""
        slopes = [self.slopes] if len(self.core.trend) > 1 else []
        weights = np.vstack([self.weights, *slopes, self.bias])
        units = pack_units(self.core.centers, self.core.radii, self.core.roughness)
        table, warps = feature_table(self.read_features), self._warp_programs()
        matrix = self.core.coordinates.matrix
        stack = max(stack_height(table), n_slots(warps))
        height = len(table) + len(matrix) + len(self.offset) + stack
        return height, tuple(map(frozen, (table, warps, matrix, units, units.T, weights)))

    def _warp_programs(self) -> np.ndarray:
        coordinates = self.core.coordinates
        if coordinates.is_plain:
            return padded([])

        def warp(k: int, u: Any) -> Any:
            return coordinates.warp(k, _held(u))

        inputs = [program_of(partial(warp, k)) for k in range(self.core.n_inputs)]
        return padded([*inputs, *(program_of(unwarp.value) for unwarp in self.unwarps)])


def _held(u: Any) -> Any:
    return np.minimum(np.maximum(u, -FARTHEST), FARTHEST)
