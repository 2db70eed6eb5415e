"""Priors that keep a network smooth, with a strength that follows the noise.

A network's score is like twice its negative log posterior, with the variances of the noise, the
weights, the slopes and each input's reciprocal radii integrated out. Each variance leaves a term
count * log(total). Fixing the variances at their current estimates, total / count, bounds the
score from above by the objective that `Fit` minimises, so descent and re-estimation alternate.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rbfront.network import Network
from rbfront.network.coordinates import PLAIN, Coordinates
from rbfront.tuning.fit import Fit
from rbfront.tuning.objective import Penalty, penalize
from rbfront.tuning.samples import Samples

_EXACT = 1e-20  # A mean squared error that is only rounding
# However clean the data, weights much past this cost digits in exports and swing outside it.
_LARGE_WEIGHT = 300.0
_BIAS_PRECISION = 1e-2
_PARAMETER_DISCOUNT = 0.4
# Slopes that outnumber the rows interpolate them. With no noise, rounding would pick among them.
_LEAST_WIDE_NOISE = 1e-7
_MOST_CROWDING = 0.7  # Parameters a row
_SPLINE_SPREAD, _MAP_SPREAD = 0.08, 0.25  # Of an entry
_CHARGE = 2.0  # For each of their entries, as in Akaike's criterion


class _Parts(NamedTuple):
    """What the priors read of a network, or of a fit."""

    samples: Samples
    weights: np.ndarray  # The units', then the trend's
    log_radii: np.ndarray
    n_dimensions: int
    coordinates: Coordinates

    @classmethod
    def of(cls, fit: Fit) -> "_Parts":
        return cls(fit.samples, fit.weights, fit.log_radii, fit.layout.n_inputs, fit.coordinates)


@dataclass(frozen=True)
class Priors:
    """`strength` multiplies every prior; 0 leaves the plain loss.

    The residual of `clean` data is not noise, so there they fade while parameters are few.
    `least_noise` is added to each mean loss, so that interpolating the rows gains little.
    """

    strength: float = 1.0
    clean: bool = False
    least_noise: float = 0.0
    lent: Coordinates = PLAIN  # By the dense network

    def objective(
        self, samples: Samples, start: Network, loss: float
    ) -> tuple[np.ndarray, Penalty]:
        """The ridge and penalty for a fit from `start`, whose mean loss is about `loss`."""
        shape = np.log(start.radii), start.n_dimensions, start.coordinates
        return self._objective(_Parts(samples, start.coefficients, *shape), loss)

    def fit(self, samples: Samples, start: Network, loss: float) -> Fit:
        """`samples` are already bent by the coordinates of `start`."""
        parts = start.centers, start.radii, start.coefficients
        objective = self.objective(samples, start, loss)
        return Fit(samples, *parts, *objective, start.roughness, start.coordinates)

    def refresh(self, fit: Fit) -> None:
        """Estimate the variances again."""
        fit.regularize(*self._objective(_Parts.of(fit), fit.mean_loss))

    def score(self, fit: Fit) -> float:
        """Lower is better, among networks of one size on the same samples."""
        parts, samples, m = _Parts.of(fit), fit.samples, fit.n_units
        score = fit.loss
        if samples.loss.has_noise:
            noise = self._noise(samples, score / samples.n_rows) * samples.stretch
            score = _evidence(parts) * math.log(noise)
        prior = sum(count * float(np.log(total).sum()) for count, total in _terms(parts))
        prior += float(np.vdot(fit.weights[:m], fit.weights[:m])) / _LARGE_WEIGHT**2
        geometry = _geometry(parts, 1.0, np.zeros(parts.n_dimensions))
        geometry = self._with_shared(geometry, parts.coordinates, 1.0)
        prior += penalize(fit.point, fit.layout, geometry, np.empty(len(fit.point)))
        score += self._strength(parts) * prior + _CHARGE * len(fit.penalty.anchor)
        return score if math.isfinite(score) and math.isfinite(fit.value) else math.inf

    def _noise(self, samples: Samples, loss: float) -> float:
        wide = samples.n_trend_terms >= samples.n_rows
        return loss + self.least_noise + (_LEAST_WIDE_NOISE if wide else _EXACT)

    def _strength(self, parts: _Parts) -> float:
        m, s = parts.log_radii.shape
        crowding = m * (parts.n_dimensions + s + 1) / parts.samples.n_rows
        return self.strength * (min(max(crowding, 0.15), 1.0) if self.clean else 1.0)

    def _objective(self, parts: _Parts, loss: float) -> tuple[np.ndarray, Penalty]:
        samples, m, noise = parts.samples, len(parts.log_radii), self._strength(parts)
        if samples.loss.has_noise:
            noise *= self._noise(samples, loss) * samples.n_rows / _evidence(parts)
        units, slopes, sharpness = (noise * count / total for count, total in _terms(parts))
        ridge = np.empty(len(parts.weights))
        ridge[m + 1 :] = slopes
        ridge[:m] = units + noise / _LARGE_WEIGHT**2
        ridge[m : m + 1] = noise * _BIAS_PRECISION
        penalty = _geometry(parts, noise, sharpness)
        return ridge, self._with_shared(penalty, parts.coordinates, noise)

    def _with_shared(self, penalty: Penalty, coordinates: Coordinates, noise: float) -> Penalty:
        """Splines and a map are drawn to those that were lent, or to none, whichever is nearer."""
        splines, matrix = coordinates.splines, coordinates.matrix
        if not (splines.size or matrix.size):
            return penalty
        anchors = (
            _nearest(splines, np.zeros(splines.shape), self.lent.splines),
            _nearest(matrix, np.eye(*matrix.shape), self.lent.matrix),
        )
        spreads = np.repeat([_SPLINE_SPREAD, _MAP_SPREAD], [splines.size, matrix.size])
        return penalty._replace(stiffness=noise / spreads**2, anchor=np.append(*anchors))


def _nearest(values: np.ndarray, *anchors: np.ndarray) -> np.ndarray:
    alike = (anchor for anchor in anchors if anchor.shape == values.shape)
    return min(alike, key=lambda anchor: float(np.linalg.norm(values - anchor)))


def _determined(parts: _Parts) -> float:
    """How many units the rows can determine. Priors that grew past it would flatten a fit."""
    most = _MOST_CROWDING * parts.samples.n_rows / (2 * parts.n_dimensions + 1)
    return min(len(parts.log_radii), max(most, 2))


def _evidence(parts: _Parts) -> float:
    """The count of target values, discounted for those that the parameters use up."""
    samples, m = parts.samples, _determined(parts)
    values, width = (
        samples.n_rows * samples.n_outputs,
        parts.n_dimensions + parts.log_radii.shape[1],
    )
    params = m * width + (m + samples.n_trend_terms) * samples.n_outputs
    return values / (1 + _PARAMETER_DISCOUNT * params / values)


def _terms(parts: _Parts) -> list[tuple[float, np.ndarray]]:
    samples, m, d = parts.samples, len(parts.log_radii), parts.n_dimensions
    beliefs, size = samples.loss.beliefs, _determined(parts)
    crowding = (size + 1) * (2 * d + 1) / samples.n_rows
    units, slopes = parts.weights[:m], parts.weights[m + 1 :]
    sharpness = np.exp(-2 * parts.log_radii).sum(axis=0) + np.zeros(d)
    count, total = beliefs.weights.term(np.vdot(units, units), size * samples.n_outputs, crowding)
    return [
        (count * samples.loss.weight_count(d, samples.n_outputs), total),
        beliefs.slopes.term(np.vdot(slopes, slopes), slopes.size, crowding),
        beliefs.sharpness.term(sharpness, size, crowding),
    ]


def _geometry(parts: _Parts, noise: float, sharpness: np.ndarray) -> Penalty:
    """Rewrite the two-way decomposition of the log radii in the sums that the kernels take."""
    beliefs, m, s = (
        parts.samples.loss.beliefs,
        max(len(parts.log_radii), 1),
        parts.log_radii.shape[1],
    )
    entry = noise * beliefs.remainder
    row = (noise * beliefs.by_unit / s - entry) / s
    column = (noise * beliefs.by_input / m - entry) / m
    total = (noise * beliefs.overall / (m * s) - entry - row * s - column * m) / (m * s)
    log_radius = math.log(beliefs.radius * math.sqrt(max(parts.n_dimensions, 1)))
    return Penalty(sharpness, noise * beliefs.center, log_radius, entry, row, column, total)
