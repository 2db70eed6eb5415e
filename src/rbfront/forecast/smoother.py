"""Exponential smoothing of a level, a damped slope and a season, in its state-space form."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from msgspec import Meta
from scipy.special import stdtrit

from rbfront.forecast.kalman import run_filter
from rbfront.model.schema import Raw, Scaled

Variance = Annotated[float, Meta(ge=0, le=1e100)]

_UNKNOWN_LEVEL = 1e6  # Its variance, over that of the noise and the level's own drift
_JUMP = 8.0  # In deviations


@dataclass(frozen=True)
class Smoother:
    """It works on (value - center) / scale, or on that of the logarithm, and in those units."""

    logged: bool
    center: Raw
    scale: Annotated[float, Meta(gt=0)]
    damping: Annotated[float, Meta(ge=0, le=1)]
    angles: tuple[Annotated[float, Meta(ge=1e-9, le=4)], ...]  # Of each wave, in radians a step
    noise: Variance
    drifts: tuple[Variance, ...]  # What a step adds to the variance of each state
    priors: tuple[Variance, ...]  # The variance of each state before the first value
    freedom: Annotated[float, Meta(ge=1)]  # Of the Student distribution of errors
    # The state after the last value that it followed
    mean: tuple[Scaled, ...] = ()
    covariance: tuple[tuple[Scaled, ...], ...] = ()

    @property
    def fewest_values(self) -> int:
        """What it takes to see the longest season once."""
        return max((round(2 * np.pi / angle) for angle in self.angles), default=1)

    def scaled(self, values: np.ndarray) -> np.ndarray:
        """A value that has no logarithm is NaN."""
        if self.logged:
            values = np.log(np.where(values > 0, values, np.nan))
        return (values - self.center) / self.scale

    def filtered(
        self, scaled: np.ndarray, horizon: int = 1, jump: float = _JUMP
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """From no knowledge: what `run_filter` finds, and the last mean and covariance."""
        mean, covariance = np.zeros((len(self.priors), 1)), np.diag(self.priors)
        mean[0] = scaled[np.isnan(scaled).argmin()]
        covariance[0, 0] = _UNKNOWN_LEVEL * (self.noise + self.drifts[0])
        return self._run(scaled, mean, covariance, horizon, jump), mean, covariance

    def following(self, values: np.ndarray) -> "Smoother | None":
        """At the end of these values, or None if they lack the logarithm that it needs."""
        if self.logged and (values <= 0).any():
            return None
        _, mean, covariance = self.filtered(self.scaled(values))
        rows = tuple(map(tuple, covariance.tolist()))
        return replace(self, mean=tuple(mean[:, 0].tolist()), covariance=rows)

    def predict(self, values: np.ndarray, horizon: int) -> np.ndarray:
        """Each value from those a horizon and more before it; NaN after one without a logarithm."""
        ahead = self.filtered(self.scaled(values), horizon)[0][2]
        if self.logged:
            ahead[np.logical_or.accumulate(values <= 0)] = np.nan
        return self._unscaled(np.append(np.full(horizon, np.nan), ahead)[: len(values)])

    def forecast(self, steps: int, probabilities: tuple[float, ...] = (0.5,)) -> np.ndarray:
        """(probabilities, steps): quantiles of the values to come."""
        state = np.array(self.mean)[:, None].copy(), np.array(self.covariance)
        middle, variance, _ = self._run(np.full(steps, np.nan), *state, 1, _JUMP)
        multiples = stdtrit(self.freedom, np.array(probabilities))[:, None]
        return self._unscaled(middle + multiples * np.sqrt(np.maximum(variance, 0)))

    def _unscaled(self, scaled: np.ndarray) -> np.ndarray:
        values = self.center + self.scale * scaled
        return np.exp(np.minimum(values, 700)) if self.logged else values

    def _run(
        self, scaled: np.ndarray, mean: np.ndarray, cov: np.ndarray, horizon: int, jump: float
    ) -> np.ndarray:
        angles, found = np.array(self.angles), np.empty((3, len(scaled)))
        turns = np.column_stack([np.cos(angles), np.sin(angles)])
        waves = np.column_stack([np.cos(horizon * angles), np.sin(horizon * angles)])
        reader = np.append([1, np.sum(self.damping ** np.arange(1, horizon + 1))], waves)
        model = float(self.damping), turns, np.array(self.drifts), float(self.noise)
        run_filter(scaled, mean, cov, *model, jump, reader, np.empty(len(mean)), found)
        return found
