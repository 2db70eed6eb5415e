"""The covariance of a dense network's values and derivatives (Morris, Mitchell and Ylvisaker).

With s = (w - w') . A (w - w') and v = A (w - w'), and leaving out the trend:

    value at w, value at w'                      profile(s)
    derivative along e at w, value at w'         2 profile'(s) e . v
    derivatives along e at w and e' at w'        -2 profile'(s) e . A e' - 4 profile''(s) e.v e'.v

Observations are listed as every run's value, and then the derivatives.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rbfront.network.clusters import square_distances
from rbfront.network.units import profile_expression
from rbfront.tuning.dense.likelihood import Covariance

_STEP = 1e-30  # A complex step gives a derivative with no loss of digits.


class KnownSlopes(NamedTuple):
    """Known derivatives of one scaled target, each along a unit vector of the scaled inputs."""

    runs: np.ndarray  # (derivatives,)
    columns: np.ndarray  # The caller's, which a period spreads over two inputs
    directions: np.ndarray  # (derivatives, inputs)
    values: np.ndarray

    def take(self, kept: np.ndarray) -> "KnownSlopes":
        return KnownSlopes(*(part[kept] for part in self))


class JointCovariance:
    """Of the observations at (runs, inputs) warped `places`, without their noise."""

    def __init__(self, places: np.ndarray, slopes: KnownSlopes, of: Covariance, bias: bool) -> None:
        self._w, self._runs, self._directions = places, slopes.runs, slopes.directions
        self._of, self._bias, self._A = of, float(bias), of.metric.T @ of.metric
        self._u = u = places @ self._A
        self._s = self._squares(places)
        self._profiles = _profiles(self._s, of.roughness)
        self._linear = np.vstack([places, slopes.directions])
        # e . v and e . A e', from each derivative to each run and to each other derivative
        self._along = np.vecdot(slopes.directions, u[slopes.runs])[:, None] - self._directions @ u.T
        self._across = self._along[:, slopes.runs]
        self._turns = slopes.directions @ self._A @ slopes.directions.T

    def matrix(self) -> np.ndarray:
        n, (value, first, _), (firsts, seconds) = len(self._w), self._profiles, self._spread
        matrix = (self._of.trend * self._linear) @ self._linear.T
        matrix[:n, :n] += value + self._bias
        matrix[n:, :n] += 2 * first[self._runs] * self._along
        matrix[:n, n:] = matrix[n:, :n].T
        matrix[n:, n:] += 4 * seconds * self._across.T * self._across - 2 * firsts * self._turns
        return matrix

    def mean(self, weights: np.ndarray, places: np.ndarray) -> np.ndarray:
        """The function that has these weights on the observations, at other places."""
        own, pulls = self._split(weights)
        value, first, _ = _profiles(self._squares(places), self._of.roughness)
        units = value @ own - 2 * np.vecdot(first, self._reaches(places @ self._A, self._u, pulls))
        return units + self._bias * own.sum() + self._of.trend * places @ (weights @ self._linear)

    def gradient(self, weights: np.ndarray) -> np.ndarray:
        """That function's (runs, inputs) derivatives at the runs."""
        return self._units(weights, self._profiles)[1] + self._of.trend * weights @ self._linear

    def traces(self, excess: np.ndarray) -> tuple[np.ndarray, np.ndarray, float, float]:
        """The derivatives of sum(excess * matrix) by places, A, log roughness and log trend."""
        n, w, directions = len(self._w), self._w, self._directions
        (_, first, second), (firsts, seconds) = self._profiles, self._spread
        mixed, inner, owners = excess[n:, :n], excess[n:, n:], np.eye(n)[self._runs]
        crossed = inner * self._across.T
        by_profiles = (
            excess[:n, :n],
            owners.T @ (4 * mixed * self._along - 2 * (inner * self._turns) @ owners),
            4 * owners.T @ (crossed * self._across) @ owners,
        )
        by_s = np.multiply(by_profiles, (first, second, self._third)).sum(axis=0)
        by_s = by_s + by_s.T
        by_along = 4 * mixed * first[self._runs] + 8 * (crossed * seconds) @ owners
        by_u = (owners * by_along.sum(axis=1)[:, None] - by_along).T @ directions
        apart = by_s.sum(axis=1)[:, None] * w - by_s @ w
        by_A = w.T @ (apart + by_u) - 2 * directions.T @ (inner * firsts) @ directions
        by_linear = self._of.trend * excess @ self._linear
        by_places = (2 * apart + by_u) @ self._A + 2 * by_linear[:n]
        by_roughness = sum(map(np.vdot, by_profiles, self._roughening))
        return by_places, by_A, float(by_roughness), float(np.vdot(by_linear, self._linear))

    def moved(self, weights: np.ndarray, dw: np.ndarray, dA: np.ndarray) -> np.ndarray:
        """(moves, observations): how matrix @ weights changes with moves of the places and A."""
        (own, pulls), w, u = self._split(weights), self._w, self._u
        _, first, second = self._profiles
        du = dw @ self._A + w @ dA
        products = w @ du.mT + dw @ u.T
        diagonal = products.diagonal(axis1=1, axis2=2)
        ds = diagonal[:, :, None] + diagonal[:, None] - 2 * products
        c, dc = self._reaches(u, u, pulls), self._reaches(du, du, pulls)
        q = 2 * first * own - 4 * second * c
        dq = (2 * second * own - 4 * self._third * c) * ds - 4 * second * dc
        values = np.vecdot(q / 2, ds) - 2 * np.vecdot(first, dc)
        gradients = du * q.sum(axis=1)[:, None] - q @ du + u * dq.sum(axis=2)[..., None] - dq @ u
        gradients -= 2 * ((second * ds) @ (pulls @ self._A) + first @ pulls @ dA)
        slopes = self._of.trend * own @ dw
        values += self._of.trend * dw @ (weights @ self._linear)
        return self._observed(values, gradients) + slopes @ self._linear.T

    def roughened(self, weights: np.ndarray) -> np.ndarray:
        """How matrix @ weights changes with the logarithm of the roughness."""
        return self._observed(*self._units(weights, self._roughening))

    def tilted(self, weights: np.ndarray) -> np.ndarray:
        """And with that of the trend."""
        return self._of.trend * self._linear @ (weights @ self._linear)

    @cached_property
    def _spread(self) -> list[np.ndarray]:
        """The profile's two derivatives, for each pair of observed derivatives."""
        return [part[:, self._runs][self._runs] for part in self._profiles[1:]]

    @cached_property
    def _third(self) -> np.ndarray:
        return _profiles(self._s + _STEP * 1j, self._of.roughness)[2].imag / _STEP

    @cached_property
    def _roughening(self) -> list[np.ndarray]:
        stepped = _profiles(self._s, self._of.roughness * (1 + _STEP * 1j))
        return [part.imag / _STEP for part in stepped]

    def _squares(self, places: np.ndarray) -> np.ndarray:
        metric = self._of.metric
        return square_distances(places @ metric.T, self._w @ metric.T)

    def _split(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The values' weights, and a vector a run for those of its derivatives."""
        n, pulls = len(self._w), np.zeros(self._w.shape)
        np.add.at(pulls, self._runs, weights[n:, None] * self._directions)
        return weights[:n], pulls

    @staticmethod
    def _reaches(there: np.ndarray, here: np.ndarray, pulls: np.ndarray) -> np.ndarray:
        """v . pull, from each place to each run."""
        return there @ pulls.T - np.vecdot(here, pulls)[..., None, :]

    def _units(self, weights: np.ndarray, profiles: Any) -> tuple[np.ndarray, np.ndarray]:
        (own, pulls), (value, first, second), u = self._split(weights), profiles, self._u
        c = self._reaches(u, u, pulls)
        q = 2 * first * own - 4 * second * c
        gradients = u * q.sum(axis=1)[:, None] - q @ u - 2 * first @ pulls @ self._A
        return value @ own - 2 * np.vecdot(first, c), gradients

    def _observed(self, values: np.ndarray, gradients: np.ndarray) -> np.ndarray:
        along = np.vecdot(gradients[..., self._runs, :], self._directions)
        return np.concatenate([values, along], axis=-1)


def _profiles(s: np.ndarray, roughness: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The profile and its first two derivatives."""
    value, steepness = profile_expression(s, roughness), 1 / np.sqrt(1 + roughness * s)
    first = -value * steepness
    return value, first, -first * steepness * (1 + roughness * steepness / 2)
