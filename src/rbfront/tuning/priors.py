"""Priors that keep a network smooth, with a strength that follows the noise.

A network's score is like twice its negative log posterior, with the variances of the noise, the
weights, the slopes and each input's reciprocal radii integrated out. Each variance leaves a term
count * log(total). Fixing the variances at their current estimates, total / count, bounds the
score from above by the objective that `Fit` minimises, so descent and re-estimation alternate.
"""

import math
from dataclasses import dataclass

import numpy as np

from rbfront.network import Network
from rbfront.tuning.fit import Fit
from rbfront.tuning.objective import Penalty, penalize
from rbfront.tuning.samples import Samples

_EXACT = 1e-20  # A mean squared error that is only rounding
# However clean the data, weights much past this cost digits in exports and swing outside it.
_LARGE_WEIGHT = 300.0
_BIAS_PRECISION = 1e-2
_PARAMETER_DISCOUNT = 0.4
_SPARSE_FLOOR, _SPARSE_COUNT = 0.03, 2.0
# Slopes that outnumber the rows interpolate them. With no noise, rounding would pick among them.
_LEAST_WIDE_NOISE = 1e-7
_MOST_CROWDING = 0.7  # Parameters a row


@dataclass(frozen=True)
class Priors:
    """`strength` multiplies every prior; 0 leaves the plain loss.

    The residual of `clean` data is not noise, so there they fade while parameters are few.
    `least_noise` is added to each mean loss, so that interpolating the rows gains little.
    """

    strength: float = 1.0
    clean: bool = False
    least_noise: float = 0.0
    active: int | None = None  # About how many inputs matter, where most are believed not to

    def objective(
        self, samples: Samples, start: Network, loss: float
    ) -> tuple[np.ndarray, Penalty]:
        """The ridge and penalty for a fit from `start`, whose mean loss is about `loss`."""
        return self._objective(samples, start.coefficients, np.log(start.radii), loss)

    def fit(self, samples: Samples, start: Network, loss: float) -> Fit:
        objective = self.objective(samples, start, loss)
        return Fit(samples, start.centers, start.radii, start.coefficients, *objective)

    def refresh(self, fit: Fit) -> None:
        """Estimate the variances again."""
        fit.regularize(*self._objective(fit.samples, fit.weights, fit.log_radii, fit.mean_loss))

    def score(self, fit: Fit) -> float:
        """Lower is better, among networks of one size on the same samples."""
        samples, (m, s), d = fit.samples, fit.log_radii.shape, fit.samples.n_inputs
        score = fit.loss
        if samples.loss.has_noise:
            noise = self._noise(score / samples.n_rows)
            score = _evidence(samples, m, s, self.active) * math.log(noise)
        terms = _terms(samples, fit.weights, fit.log_radii, self.active)
        prior = sum(count * float(np.log(total).sum()) for count, total in terms)
        prior += float(np.vdot(fit.weights[:m], fit.weights[:m])) / _LARGE_WEIGHT**2
        geometry = _geometry(samples, m, s, 1.0, np.zeros(d))
        prior += penalize(fit.point, fit.layout, geometry, np.empty(len(fit.point)))
        score += self._strength(samples, m, s) * prior
        return score if math.isfinite(score) and math.isfinite(fit.value) else math.inf

    def _noise(self, loss: float) -> float:
        return loss + self.least_noise + (_LEAST_WIDE_NOISE if self.active else _EXACT)

    def _strength(self, samples: Samples, m: int, s: int) -> float:
        crowding = m * (samples.n_inputs + s + 1) / samples.n_rows
        return self.strength * (min(max(crowding, 0.15), 1.0) if self.clean else 1.0)

    def _objective(
        self, samples: Samples, weights: np.ndarray, log_radii: np.ndarray, loss: float
    ) -> tuple[np.ndarray, Penalty]:
        m, s = log_radii.shape
        noise = self._strength(samples, m, s)
        if samples.loss.has_noise:
            noise *= self._noise(loss) * samples.n_rows / _evidence(samples, m, s, self.active)
        terms = _terms(samples, weights, log_radii, self.active)
        units, slopes, sharpness = (noise * count / total for count, total in terms)
        ridge = np.empty(len(weights))
        ridge[m + 1 :] = slopes
        ridge[:m] = units + noise / _LARGE_WEIGHT**2
        ridge[m : m + 1] = noise * _BIAS_PRECISION
        return ridge, _geometry(samples, m, s, noise, sharpness)


def _determined(samples: Samples, m: float, d: int) -> float:
    """How many of m units the rows can determine. Priors that grew past it would flatten a fit."""
    return min(m, max(_MOST_CROWDING * samples.n_rows / (2 * d + 1), 2))


def _evidence(samples: Samples, m: float, s: int, active: int | None) -> float:
    """The count of target values, discounted for those that the parameters use up."""
    values = samples.n_rows * samples.n_outputs
    d = active or samples.n_inputs
    m = _determined(samples, m, d)
    params = m * (d + min(s, d)) + (m + min(samples.n_trend_terms, d + 1)) * samples.n_outputs
    return values / (1 + _PARAMETER_DISCOUNT * params / values)


def _terms(
    samples: Samples, weights: np.ndarray, log_radii: np.ndarray, active: int | None
) -> list[tuple[float, np.ndarray]]:
    beliefs, m, d = samples.loss.beliefs, len(log_radii), active or samples.n_inputs
    size = _determined(samples, m, d)
    crowding = (size + 1) * (2 * d + 1) / samples.n_rows
    units, slopes = weights[:m], weights[m + 1 :]
    sharpness = np.exp(-2 * log_radii).sum(axis=0) + np.zeros(samples.n_inputs)
    count, total = beliefs.weights.term(np.vdot(units, units), size * samples.n_outputs, crowding)
    count *= samples.loss.weight_count(d, samples.n_outputs)
    if active:  # A variance for each input, so that a small slope shrinks to nothing
        squares = np.vecdot(slopes, slopes)
        floor = _SPARSE_FLOOR * (squares.sum() + 1) / samples.n_inputs
        by_slopes = _SPARSE_COUNT * samples.n_outputs, squares + floor
    else:
        by_slopes = beliefs.slopes.term(np.vdot(slopes, slopes), slopes.size, crowding)
    return [(count, total), by_slopes, beliefs.sharpness.term(sharpness, size, crowding)]


def _geometry(samples: Samples, m: int, s: int, noise: float, sharpness: np.ndarray) -> Penalty:
    """Rewrite the two-way decomposition of the log radii in the sums that the kernels take."""
    beliefs, m = samples.loss.beliefs, max(m, 1)
    entry = noise * beliefs.remainder
    row = (noise * beliefs.by_unit / s - entry) / s
    column = (noise * beliefs.by_input / m - entry) / m
    total = (noise * beliefs.overall / (m * s) - entry - row * s - column * m) / (m * s)
    log_radius = math.log(beliefs.radius * math.sqrt(max(samples.n_inputs, 1)))
    return Penalty(sharpness, noise * beliefs.center, log_radius, entry, row, column, total)
