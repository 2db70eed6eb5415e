"""The learned stages around a network's units. Arrays hold one sample a column."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from rbfront.network.transforms import Linear, Transform
from rbfront.network.warps import Spline

_CACHED_TERMS = 100_000  # So many of the splines' stay in the processor's cache.


def frozen(values: Any) -> np.ndarray:
    """A private, read-only copy, so that no holder of a value can change it for another."""
    array = np.array(values, dtype=np.float64, order="C")
    array.setflags(write=False)
    return array


@dataclass(frozen=True, eq=False)
class Coordinates:
    """inputs -> those read -> bend -> spline -> w -> matrix -> z, and sums -> unwarp -> outputs.

    A stage that is empty changes nothing.
    """

    read: tuple[int, ...] = ()  # Positions among the scaled inputs, in order
    bends: tuple[Transform, ...] = ()  # `Log` or `Linear`, one for each input that is read
    splines: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))  # (read, coefficients)
    matrix: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))  # (dimensions, read)
    unwarps: tuple[Transform, ...] = ()  # `Exp` or `Linear`, one for each output

    def __post_init__(self) -> None:
        for name in ("splines", "matrix"):
            stage = getattr(self, name)
            object.__setattr__(self, name, frozen(stage if np.size(stage) else np.zeros((0, 0))))

    def __reduce__(self) -> tuple[Any, ...]:  # Unpickled arrays would be writable.
        return Coordinates, tuple(getattr(self, entry.name) for entry in fields(self))

    @property
    def is_plain(self) -> bool:
        return not any(len(getattr(self, entry.name)) for entry in fields(self))

    @property
    def n_params(self) -> int:
        """A logarithm or exponential has one, its pole. The rest only rescales it."""
        curved = sum(not warp.is_identity for warp in (*self.bends, *self.unwarps))
        return curved + int(np.count_nonzero(self.splines)) + self.matrix.size

    def suits(self, n_dimensions: int, n_outputs: int) -> bool:
        if self is PLAIN:
            return True
        n_read = self.matrix.shape[-1] or n_dimensions
        return (
            self.splines.ndim == self.matrix.ndim == 2
            and {len(self.read), len(self.bends), len(self.splines)} <= {0, n_read}
            and len(self.matrix) in (0, n_dimensions)
            and len(self.unwarps) in (0, n_outputs)
        )

    def can_read(self, n_read: int, n_inputs: int) -> bool:
        """Whether a network that reads `n_read` inputs finds them among `n_inputs`."""
        if not self.read:
            return n_read == n_inputs
        return len(set(self.read) & set(range(n_inputs))) == n_read

    def is_akin(self, other: "Coordinates") -> bool:
        """Whether they differ at most in what tuning moves, so that units can pass between them."""
        same = (self.read, self.bends, self.unwarps) == (other.read, other.bends, other.unwarps)
        return same and self.matrix.shape == other.matrix.shape

    def warps(self, k: int) -> tuple[Transform, ...]:
        """What the `k`-th of the inputs that are read passes through, in order."""
        return tuple(warp for warp in (self.bend(k), self.spline(k)) if not warp.is_identity)

    def bend(self, k: int) -> Transform:
        return self.bends[k] if self.bends else Linear()

    def spline(self, k: int) -> Transform:
        if self.splines.size and self.splines[k].any():
            return Spline(tuple(np.trim_zeros(self.splines[k], "b").tolist()))
        return Linear()

    def warp(self, k: int, u: Any) -> Any:
        """w for the `k`-th of the inputs that are read, of numbers or an expression."""
        for warp in self.warps(k):
            u = warp.value(u)
        return u

    def bent(self, inputs: np.ndarray) -> np.ndarray:
        return _each("value", self.bends, inputs[list(self.read)] if self.read else inputs)

    def warped(self, inputs: np.ndarray) -> np.ndarray:
        bent = self.bent(inputs)
        if not self.splines.size:
            return bent
        warped = np.empty(bent.shape)
        step = max(_CACHED_TERMS // self.splines.size, 64)
        for rows in (slice(start, start + step) for start in range(0, bent.shape[1], step)):
            terms = Spline.basis(bent[:, rows], self.splines.shape[1])
            warped[:, rows] = bent[:, rows] + (self.splines[:, None] @ terms)[:, 0]
        return warped

    def mapped(self, warped: np.ndarray) -> np.ndarray:
        return self.matrix @ warped if self.matrix.size else warped

    def unwarped(self, sums: np.ndarray) -> np.ndarray:
        return _each("value", self.unwarps, sums)

    def sums_for(self, outputs: np.ndarray) -> np.ndarray:
        return _each("inverse", self.unwarps, outputs)

    def unwarp_slopes(self, sums: np.ndarray) -> np.ndarray:
        return _each("slope", self.unwarps, sums)

    def by_inputs(self, gradient: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        """Turn (rows, outputs, read) derivatives by w into derivatives by all the inputs."""
        result = np.zeros((*gradient.shape[:2], len(inputs)))
        for k, position in enumerate(self.read or range(len(inputs))):
            u, slope = inputs[position], np.ones(inputs.shape[1])
            for warp in self.warps(k):
                u, slope = warp.value(u), slope * warp.slope(u)
            result[:, :, position] = gradient[:, :, k] * slope[:, None]
        return result


PLAIN = Coordinates()


def _each(method: str, transforms: Sequence[Transform], rows: np.ndarray) -> np.ndarray:
    if not transforms:
        return rows
    result = np.empty(rows.shape)
    for k, transform in enumerate(transforms):
        result[k] = getattr(transform, method)(rows[k])
    return result
