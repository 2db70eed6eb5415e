"""The one-parameter family of warps from a straight line to a logarithm.

With p the position in the training range, from 0 to 1, a bend b gives log(1 - p + p e^b) / b. Its
slopes at the two ends are in the ratio e^b, so b = log(max / min) is the plain logarithm.
"""

from typing import NamedTuple

import numpy as np

from rbfront.network.transforms import Linear, Transform
from rbfront.network.warps import Exp, Log
from rbfront.tuning.samples import FEWEST_LEVELS, Samples

MOST_BEND = 32.0
_LEAST_BEND = 1e-4  # Under it, the pole is so far away that the logarithm loses its digits.
_HEADROOM = 3.0  # How far past the largest target an exponential runs, as a logarithm


class Bent(NamedTuple):
    """Standardised rows, their derivatives by the bend, and what standardised them."""

    bends: np.ndarray
    values: np.ndarray
    by_bend: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray
    stretch: np.ndarray  # d log(deviation) / d bend


class Bender:
    """Bends each row of (variables, samples), within the range of `whole`."""

    def __init__(self, values: np.ndarray, whole: np.ndarray, free: np.ndarray) -> None:
        self._values = values
        self.low = whole.min(axis=1, keepdims=True)
        self.span = whole.max(axis=1, keepdims=True) - self.low
        self.positions = p = (values - self.low) / np.where(self.span > 0, self.span, 1)
        inner = (p > 0) & (p < 1)
        self.bendable = (inner.any(axis=1) & free)[:, None]  # Two levels always lie on a line.
        self._levels = (np.diff(np.sort(p), axis=1) > 0).sum(axis=1, keepdims=True) + 1
        self._is_learned = self._levels >= FEWEST_LEVELS
        # An extreme value stands for its whole cell. Otherwise a pole on it would be infinitely
        # likely.
        first = p.min(axis=1, keepdims=True, where=inner, initial=1.0)
        last = p.max(axis=1, keepdims=True, where=inner, initial=0.0)
        self._cells = np.where(inner, p, np.where(p > 0, (1 + last) / 2, first / 2))

    def logarithmic(self, zeros: np.ndarray) -> np.ndarray:
        """The bends that take logarithms of the distance from `zeros`, or NaN where it is none."""
        near, far = self.low - zeros[:, None], self.low + self.span - zeros[:, None]
        ratio = np.divide(far, near, out=np.full_like(far, np.nan), where=near * far > 0)
        return np.log(ratio).clip(-MOST_BEND, MOST_BEND) * self.bendable

    def even(self) -> np.ndarray:
        """The gentlest bends that leave little more skew than chance would."""
        p = self.positions[:, :512]
        side = np.where(_skew(p) < 0, -1.0, 1.0)
        bends, allowed = np.zeros_like(side), 0.4 + 2 * np.sqrt(6 / p.shape[1])
        skewed = ((side * _skew(p) > allowed) & (self._levels > 3) & self.bendable).ravel()
        for bend in (1, 2, 3, 4, 5, 6, 8):
            if not skewed.any():
                break
            bends[skewed] = side[skewed] * bend
            after = _skew(np.log(1 - p[skewed] + p[skewed] * np.exp(bends[skewed])))
            skewed[skewed] = (after > allowed / 2).ravel()
        return bends

    def apply(self, bends: np.ndarray) -> Bent:
        bends = np.where(abs(bends) < _LEAST_BEND, _LEAST_BEND, bends.clip(-MOST_BEND, MOST_BEND))
        raised = self.positions * np.exp(bends)
        x = 1 - self.positions + raised
        values = np.log(x) / bends
        by_bend = (raised / x - values) / bends * (self.bendable & self._is_learned)
        mean = _mean(values)
        values -= mean
        deviation = np.sqrt(_mean(values * values)) + (self.span == 0)
        deviation[deviation < 1e-12] = 1.0  # The sample missed every row that differs.
        values /= deviation
        by_bend = (by_bend - _mean(by_bend)) / deviation
        stretch = _mean(values * by_bend)
        by_bend -= values * stretch
        values = np.where(self.bendable, values, self._values)
        return Bent(bends, values, by_bend, mean, deviation, stretch)

    def log_jacobian(self, bent: Bent) -> tuple[float, np.ndarray]:
        """The sum of the log slopes at the samples, and its derivative by each bend."""
        bends, growth = bent.bends, np.expm1(bent.bends)
        raised = self._cells * (growth + 1)
        x = 1 - self._cells + raised
        spans = np.where(self.bendable, self.span, 1)
        logs = np.log(growth / (bends * bent.deviation * spans)) - _mean(np.log(x))
        slopes = 1 + 1 / growth - 1 / bends - bent.stretch - _mean(raised / x)
        n = x.shape[1] * self.bendable
        return float((n * logs).sum()), n * slopes * self._is_learned

    def warps(self, bent: Bent, least: float = 0.0) -> tuple[Transform, ...]:
        """From each variable to its `bent` values. Bends under `least` are left out."""
        return tuple(
            Linear() if p is None or p[4] < least else Log(*p[:4]) for p in self._parts(bent)
        )

    def unwarps(self, bent: Bent) -> tuple[Transform, ...]:
        return tuple(
            Linear() if p is None else Exp(p[0], p[1], 1 / p[2], -p[3] / p[2], p[4] + _HEADROOM)
            for p in self._parts(bent)
        )

    def _parts(self, bent: Bent) -> list[tuple[float, float, float, float, float] | None]:
        """Pole, reach, gain and shift as `Log` has them, and the bend's size."""
        bends, size = bent.bends, abs(bent.bends)
        reach = np.sign(bends) * self.span / np.expm1(size)
        pole = self.low + self.span * (bends < 0) - reach
        gain, shift = 1 / (bends * bent.deviation), ((bends < 0) - bent.mean) / bent.deviation
        rows = np.hstack([pole, reach, gain, shift, size]).tolist()
        curved = self.bendable.ravel()
        return [tuple(row) if kept else None for row, kept in zip(rows, curved, strict=True)]


def even_warps(samples: Samples) -> tuple[Transform, ...]:
    """Warps that need no targets: they spread skewed inputs evenly."""
    bender = Bender(samples.inputs[:, :4096], samples.inputs, samples.warpable)
    return bender.warps(bender.apply(bender.even()), least=0.5)


def _mean(rows: np.ndarray) -> np.ndarray:
    return rows.sum(axis=1, keepdims=True) / rows.shape[1]


def _skew(rows: np.ndarray) -> np.ndarray:
    centered = rows - _mean(rows)
    squares = centered * centered
    return _mean(squares * centered) / (_mean(squares) + 1e-100) ** 1.5
