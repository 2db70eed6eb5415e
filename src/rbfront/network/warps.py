"""The transforms that a fit learns. Each is smooth over the training range, and finite past it."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.polynomial import chebyshev, polynomial

from rbfront.network.transforms import Transform


@dataclass(frozen=True)
class Log(Transform):
    """gain * log(x) + shift, where x = (u - pole) / reach is 1 or more on the training rows.

    Under FLOOR the logarithm gives way to a curve of the same slope that levels off.
    """

    pole: float
    reach: float
    gain: float
    shift: float

    FLOOR: ClassVar[float] = 0.25

    def value(self, u: Any) -> Any:
        x = (u - self.pole) / self.reach
        held = np.maximum(x, self.FLOOR)
        under = held - x
        return (np.log(held) - under / (under + self.FLOOR)) * self.gain + self.shift

    def slope(self, u: Any) -> Any:
        x = (u - self.pole) / self.reach
        held = np.maximum(x, self.FLOOR)
        return held / np.square(2 * held - x) * (self.gain / self.reach)

    def inverse(self, g: Any) -> Any:
        log = (g - self.shift) / self.gain
        held = np.maximum(log, np.log(self.FLOOR))
        under = np.where(held - log < 1, held - log, np.nan)
        return self.pole + self.reach * (np.exp(held) - self.FLOOR * under / (1 - under))


@dataclass(frozen=True)
class Exp(Transform):
    """pole + reach * exp(x), where x = rate * u + shift, until x reaches `top`; then straight on.

    `top` lies past the training rows, so a trend that is followed far cannot overflow.
    """

    pole: float
    reach: float
    rate: float
    shift: float
    top: float

    def value(self, u: Any) -> Any:
        x = u * self.rate + self.shift
        held = np.minimum(x, self.top)
        return np.exp(held) * (x - held + 1) * self.reach + self.pole

    def slope(self, u: Any) -> Any:
        return np.exp(np.minimum(u * self.rate + self.shift, self.top)) * (self.reach * self.rate)

    def inverse(self, g: Any) -> Any:
        """A value on the pole's far side counts as one just short of it."""
        power = np.maximum((g - self.pole) / self.reach, 1e-3)
        held = np.minimum(power, np.exp(self.top))
        return (np.log(held) + power / held - 1 - self.shift) / self.rate


@dataclass(frozen=True)
class Spline(Transform):
    """u + sum_k coefficients[k] * T[k + 1](q), with Chebyshev's T and q = u / sqrt(2 + u^2).

    As q stays within ±1, the sum is bounded, and far from the rows the warp is a straight line.
    """

    coefficients: tuple[float, ...]

    @staticmethod
    def basis(u: np.ndarray, count: int) -> np.ndarray:
        """(..., count, rows) for (..., rows)."""
        terms, q = np.empty((*u.shape[:-1], count, u.shape[-1])), Spline.squashed(u)
        older, old, twice = 1.0, q, 2 * q
        terms[..., 0, :] = q
        for k in range(1, count):  # NumPy's `chebvander` would need transposing, which is slow.
            older, old = old, np.subtract(twice * old, older, out=terms[..., k, :])
        return terms

    @staticmethod
    def squashed(u: Any) -> Any:
        return u / np.sqrt(np.square(u) + 2)

    @property
    def powers(self) -> np.ndarray:
        """The sum as a polynomial in q, from its constant up."""
        return chebyshev.cheb2poly([0.0, *self.coefficients])

    def value(self, u: Any) -> Any:
        return _horner(self.powers, self.squashed(u)) + u

    def slope(self, u: Any) -> Any:
        by_q = _horner(polynomial.polyder(self.powers), self.squashed(u))
        return by_q * 2 / (np.square(u) + 2) / np.sqrt(np.square(u) + 2) + 1

    def inverse(self, g: Any) -> Any:
        """By interpolation, for plots. Where the warp turns back, the first crossing counts."""
        u = np.sinh(np.linspace(-12, 12, 4001))
        return np.interp(g, np.maximum.accumulate(self.value(u)), u)


def _horner(powers: np.ndarray, q: Any) -> Any:
    total: Any = float(powers[-1])
    for coefficient in powers[-2::-1].tolist():
        total = total * q + coefficient
    return total
