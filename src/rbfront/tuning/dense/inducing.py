"""A dense network that can be delivered: its centres lie off the rows, and may be fewer.

The weights are the Gaussian process's most probable, given those centres (Seeger, Williams and
Lawrence, 2003).
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from rbfront.network import Network
from rbfront.network.clusters import cluster_means, private_rng, square_distances
from rbfront.network.coordinates import Coordinates
from rbfront.network.units import activations
from rbfront.tuning.dense.likelihood import Covariance
from rbfront.tuning.dense.posterior import logistic_weights, regression_weights
from rbfront.tuning.samples import Samples

_MOST_ROWS, _ROWS_A_CENTER = 12_000, 8
_OFFSET = 0.2  # Of a centre from its place, as a share of the distance to the next centre
_LARGEST_WEIGHTS = 1e6  # A larger norm would cost an export its eighth digit.
_FEW_ROWS, _POINTS_A_ROW, _POINT_WEIGHT = 200, 4, 0.1
_STRETCHES, _STRETCH, _WIDEST_SPREAD = 4, 1.6, 0.7


class Process(NamedTuple):
    """What the marginal likelihood chose."""

    coordinates: Coordinates
    radii: np.ndarray  # (1, dimensions)
    covariance: Covariance
    left_out_loss: float

    @classmethod
    def of(
        cls, coordinates: Coordinates, covariance: Covariance, samples: Samples, loss: float
    ) -> "Process":
        """Write the covariance's metric as radii, along axes on which the rows have unit spread."""
        metric = covariance.metric
        if np.array_equal(metric, np.diag(metric.diagonal())):
            return cls(coordinates, 1 / abs(metric.diagonal()[None]), covariance, loss)
        points = coordinates.warped(samples.inputs[:, :_MOST_ROWS])
        _, lengths, axes = np.linalg.svd(metric, full_matrices=False)
        axes *= np.sign(axes[np.arange(len(axes)), abs(axes).argmax(axis=1)])[:, None]
        spreads = (axes @ points).std(axis=1).clip(0.05)
        coordinates = replace(coordinates, matrix=axes / spreads[:, None])
        return cls(coordinates, 1 / (lengths * spreads).clip(1e-12)[None], covariance, loss)

    def network(self, samples: Samples, n_units: int) -> Network:
        """Wide units that huddle need huge weights. Spread out, they draw the same curves."""
        samples = samples.take(slice(_MOST_ROWS))
        points = self.coordinates.mapped(self.coordinates.warped(samples.inputs)).T / self.radii
        centers, ridge = _centers(points[: _ROWS_A_CENTER * n_units], n_units), 1e-14 * n_units
        for attempt in range(_STRETCHES + 20):
            network = self._solved(samples, centers * self.radii, ridge)
            if not (excess := np.linalg.norm(network.weights) / _LARGEST_WEIGHTS) > 1:
                break
            if not attempt and self.covariance.noise and samples.n_rows <= _FEW_ROWS:
                samples = _with_values_among(samples, network)
            if attempt < _STRETCHES:
                middle, spreads = centers.mean(axis=0), centers.std(axis=0) + 1e-30
                centers = middle + (centers - middle) * (_WIDEST_SPREAD / spreads).clip(1, _STRETCH)
            else:
                ridge *= np.clip(excess**2, 4, 100)
        return network

    def _solved(self, samples: Samples, centers: np.ndarray, ridge: float) -> Network:
        """Solve in a basis whose coefficients all have a standard normal prior."""
        covariance, m = self.covariance, len(centers)
        root = cholesky(
            activations(centers.T, centers, self.radii, None, covariance.roughness), ridge
        )
        n_read = len(self.coordinates.read) or samples.n_inputs
        deviations = np.append(1.0, np.full(n_read, math.sqrt(covariance.trend)))
        deviations = deviations[: samples.n_trend_terms, None]
        blank = np.zeros((m, samples.n_outputs)), np.zeros((len(deviations), samples.n_outputs))
        network = Network(centers, self.radii, *blank, covariance.roughness, self.coordinates)
        basis = network.basis(samples.inputs)
        basis[:m] = solve_triangular(root, basis[:m], lower=True, check_finite=False)
        basis[m:] *= deviations
        if samples.loss.has_noise:
            noise = covariance.noise / samples.weights + covariance.least_noise(
                min(samples.n_rows, 500)
            )
            solved = regression_weights(basis, self.coordinates.sums_for(samples.targets), noise)
        else:
            solved = logistic_weights(basis, samples)
        weights = solve_triangular(root, solved[:m], lower=True, trans="T", check_finite=False)
        return replace(network, weights=weights, trend=solved[m:] * deviations)


def _with_values_among(samples: Samples, network: Network) -> Samples:
    """A few rows do not pin moved units down, so the faithful network adds its values elsewhere."""
    points = samples.recombined(count := _POINTS_A_ROW * samples.n_rows)
    return replace(
        samples,
        inputs=np.hstack([samples.inputs, points]),
        targets=np.hstack([samples.targets, network.outputs(points)]),
        weights=np.append(samples.weights, np.full(count, _POINT_WEIGHT)),
    )


def cholesky(matrix: np.ndarray, ridge: float) -> np.ndarray:
    while True:
        try:
            return np.linalg.cholesky(matrix + ridge * np.eye(len(matrix)))
        except np.linalg.LinAlgError:
            ridge *= 10


def _centers(points: np.ndarray, count: int) -> np.ndarray:
    """`count` cluster means of (rows, dimensions) points, each nudged so that none is a row."""
    rng = private_rng(points)
    centers = cluster_means(points, count)
    squares = square_distances(centers, centers)
    np.fill_diagonal(squares, np.inf)
    gaps = np.sqrt(squares.min(axis=1).clip(1e-6 * points.var(axis=0).sum() + 1e-30, 1e6))
    places = np.arange(count) % len(centers)  # There may be fewer distinct rows than units.
    moves = rng.normal(size=(count, points.shape[1])) * (points.std(axis=0) + 1e-12)
    moves /= np.linalg.norm(moves, axis=1, keepdims=True)
    return centers[places] + _OFFSET * gaps[places, None] * moves
