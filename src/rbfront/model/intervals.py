"""From the posterior's variance to one network's errors, as held-out rows have measured them."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from rbfront.network.basis import Basis
from rbfront.network.warps import Spline

LEVELS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.925, 0.95, 0.975, 0.99, 0.999)
MOST_LOG_LEVEL = 5.0


def normal_width(coverage: float) -> float:
    return NormalDist().inv_cdf((1 + coverage) / 2)


WIDTHS = np.array([normal_width(level) for level in LEVELS])


def multiple_at(coverage: float, multiples: np.ndarray) -> float:
    """Interpolate one multiple for each of the LEVELS. Past the last, the tail is normal."""
    if not 0 < coverage < 1:
        raise ValueError(f"coverage must lie between 0 and 1, such as 0.9; got {coverage!r}.")
    width = normal_width(coverage)
    return float(np.interp(width, WIDTHS, multiples) * max(width / WIDTHS[-1], 1))


def level_terms(places: np.ndarray, sums: np.ndarray, degree: int) -> np.ndarray:
    """(read + 1, degree, rows): bounded polynomials of each input, and of the standardised sum."""
    return Spline.basis(np.vstack([places, sums.clip(-1e100, 1e100)]), degree)


@dataclass(frozen=True, eq=False)
class Calibration:
    """One target's squared error before any unwarp, where the posterior's variance is v:

        level^2 * (gain * v + misfit + noise) + v * min(amplitude, gain * (v / reach)^2)

    The last term takes over where v is larger than at any row that could test it.
    """

    gain: float
    misfit: float
    noise: float
    amplitude: float
    reach: float
    center: float  # Of the network's sums
    spread: float
    levels: np.ndarray  # (read + 1, degree): the coefficients of the level's logarithm
    shift: float  # And its constant
    below: np.ndarray  # (LEVELS,): how far an interval reaches, in standard deviations
    above: np.ndarray

    def log_level(self, places: np.ndarray, sums: np.ndarray) -> np.ndarray:
        terms = level_terms(places, (sums - self.center) / self.spread, self.levels.shape[1])
        return np.tensordot(self.levels, terms) + self.shift

    def untested(self, v: np.ndarray) -> np.ndarray:
        return v * np.minimum(self.amplitude, self.gain * np.minimum(v / self.reach, 1e50) ** 2)

    def variances(self, v: np.ndarray, log_level: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The function's, and the noise's."""
        squared = np.exp(2 * log_level.clip(-MOST_LOG_LEVEL, MOST_LOG_LEVEL))
        return squared * (self.gain * v + self.misfit) + self.untested(v), squared * self.noise


@dataclass(frozen=True, eq=False)
class FieldCalibration(Calibration):
    """One calibration for all the cells of a field, each of which errs by its own multiple.

    The sums that set the level are the predictions, over the basis's scale.
    """

    root: np.ndarray  # (directions, modes): root.T @ root is the covariance of coefficients' errors
    outside: np.ndarray  # (targets,): the standardised error that no mode spans
    size: float  # Which gives the multiples a mean square of 1

    def multiples(self, basis: Basis) -> np.ndarray:
        """(targets,), in their units."""
        inside = np.linalg.norm(self.root @ (basis.modes / basis.scale), axis=0)
        return np.hypot(inside, self.outside) / self.size * basis.scale

    def log_level(self, places: np.ndarray, sums: np.ndarray) -> np.ndarray:
        """(targets, rows) for such sums."""
        by_row = super().log_level(places, np.full(places.shape[1], self.center))
        standard = np.append(0.0, ((sums - self.center) / self.spread).clip(-1e100, 1e100))
        by_sum = self.levels[-1] @ Spline.basis(standard[None], self.levels.shape[1])[0]
        return by_row + (by_sum[1:] - by_sum[0]).reshape(sums.shape)
