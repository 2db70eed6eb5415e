"""The Gaussian process that a front's networks share, and the points that stand for its rows."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from rbfront.model.posterior import MOST_POINTS, Kernel, Posterior, noisy_root
from rbfront.network import Network
from rbfront.network.clusters import cluster_means, private_rng, square_distances
from rbfront.network.coordinates import Coordinates
from rbfront.network.predictor import row_chunks
from rbfront.tuning.samples import Samples

_EVIDENCE_ROWS, _MOST_ROWS, _MOST_INPUTS = 256, 6000, 48
_NOISY_POINTS, _CLEAN_POINTS = 160, 512
_CLEAN = 1e-3  # The noise's variance, in standardised units
# How far a point lies from a row that it alone stands for, as a share of the way to the next
_NOISY_OFFSET, _CLEAN_OFFSET = 0.2, 0.03
_ROUGHNESS = 2.0  # Between a Gaussian and an exponential, where nothing has learned it
_LEAST_RELEVANCE = 0.1  # Of the most relevant input's


class Prior(NamedTuple):
    kernel: Kernel
    noise: float  # Over the amplitude
    amplitudes: np.ndarray  # (targets,): the variance that multiplies the kernel
    cost: float  # Twice the negative log marginal likelihood

    @classmethod
    def learn(cls, network: Network, is_dense: bool, samples: Samples, exact: bool) -> "Prior":
        """A dense network has learned its kernel. Any other shows which inputs matter."""
        rows = samples.take(evenly(samples.n_rows, _EVIDENCE_ROWS))
        kernel = _kernel_of(network, is_dense, samples.take(evenly(samples.n_rows, 1024)))
        places, targets = kernel.places(rows.inputs), network.coordinates.sums_for(rows.targets)
        targets = targets - rows.mean(targets)[:, None]

        def most_probable(sharpness: float) -> Prior:
            matrix = kernel.coordinates.matrix * sharpness
            scaled = replace(kernel, coordinates=replace(kernel.coordinates, matrix=matrix))
            covariances = scaled.between(places, places)

            def at(noise: float) -> Prior:
                root = noisy_root(covariances, noise / rows.weights)
                whitened = solve_triangular(root, targets.T, lower=True, check_finite=False)
                amplitudes = (whitened**2).mean(axis=0)
                cost = (
                    np.log(amplitudes + 1e-30).mean() * len(root)
                    + 2 * np.log(root.diagonal()).sum()
                )
                return cls(scaled, noise, amplitudes, cost)

            if exact:
                return at(0.0)
            best = min(map(at, (1e-12, 1e-8, 1e-4, 0.1)), key=lambda process: process.cost)
            for step in (30.0, 5.0):
                rivals = best, at(best.noise / step), at(best.noise * step)
                best = min(rivals, key=lambda process: process.cost)
            return best

        sharpnesses = (1.0,) if is_dense else (0.25, 0.7, 2.0)
        return min(map(most_probable, sharpnesses), key=lambda process: process.cost)


class Summary:
    """The rows in clusters, from which the posterior of any part of them follows."""

    def __init__(
        self, process: Prior, samples: Samples, exact: bool, known: np.ndarray | None = None
    ) -> None:
        """`known` is (targets, rows), if some targets have gaps."""
        self._process, self._rows = process, evenly(samples.n_rows, _MOST_ROWS)
        self._known = None if known is None else known[:, self._rows]
        rows, kernel = samples.take(self._rows), process.kernel
        self._places = kernel.places(rows.inputs)
        self._weights = rows.weights * samples.n_rows / rows.n_rows
        self._clean = clean = (process.noise * process.amplitudes).min() < _CLEAN
        count = MOST_POINTS if exact else _CLEAN_POINTS if clean else _NOISY_POINTS
        # A direction that only the trend reads must not be averaged away.
        mapped = kernel.coordinates.mapped(self._places)
        points = np.vstack([mapped, 0.05 * math.sqrt(mapped.var(axis=1).sum()) * self._places]).T
        if rows.n_rows <= count:
            self._owners = np.unique(points, axis=0, return_inverse=True)[1].ravel()
        else:
            centers = cluster_means(
                points[np.random.default_rng(0).permutation(len(points))], count
            )
            blocks = (square_distances(points[r], centers) for r in row_chunks(len(points), 1024))
            self._owners = np.concatenate([block.argmin(axis=1) for block in blocks])

    def of_rows(self, training: np.ndarray) -> Posterior:
        return self._posterior(np.isin(self._rows, training))

    def delivered(self) -> Posterior:
        """Of all the rows, with every point moved so that none is a row."""
        posterior = self._posterior(slice(None))
        points, matrix = posterior.points, posterior.kernel.coordinates.matrix
        if not len(points):
            return posterior
        radii = 1 / (np.linalg.norm(matrix, axis=0)[:, None] + 1e-30)
        room = np.minimum(_gaps(points), _gaps(matrix @ points) * radii).clip(1e-4, 3)
        rng = private_rng(points)
        if self._clean:  # Scattered about a sweep, exact points would give the slope across it.
            waves = np.sin(points + rng.uniform(0, 2 * math.pi, (len(points), 1)))
            moves = _CLEAN_OFFSET * np.median(room, axis=1, keepdims=True) * (1 + waves / 2)
        else:
            moves = _NOISY_OFFSET * room * rng.normal(size=points.shape)
        return replace(posterior, points=points + moves / math.sqrt(len(points)))

    def _posterior(self, kept: np.ndarray | slice) -> Posterior:
        """The mean of exact rows could lie where none was taken, so one of them stands for all."""
        _, firsts, owners = np.unique(self._owners[kept], return_index=True, return_inverse=True)
        places, weights = self._places[:, kept], self._weights[kept]
        points, totals = places[:, firsts], np.bincount(owners, weights)
        if not self._clean:
            for point, u in zip(points, places, strict=True):
                point[:] = np.bincount(owners, weights * u) / totals
        shares = None
        if self._known is not None:
            shares = np.array([np.bincount(owners, weights * k) for k in self._known[:, kept]])
            shares = shares / totals
            shares[~shares.any(axis=1), 0] = 1e-9  # A posterior needs a point.
        return Posterior(self._process.kernel, points, self._process.noise / totals, shares)


def evenly(n: int, most: int) -> np.ndarray:
    """At most so many of n positions."""
    return np.arange(min(n, most)) * n // min(n, most)


def _kernel_of(network: Network, is_dense: bool, rows: Samples) -> Kernel:
    """It also has a trend in inputs that the network dropped, which may only echo the others."""
    learned = network.coordinates
    read, warped = learned.read or range(rows.n_inputs), learned.warped(rows.inputs)
    if not len(read):
        return Kernel(Coordinates(), np.zeros(0), np.zeros(0), 0.0)
    spread = _spread(warped)
    if is_dense:
        matrix = learned.mapped(np.diag(spread)) / network.radii.T
        kept = np.arange(len(read))
    else:
        of_warped = replace(network, coordinates=Coordinates(matrix=learned.matrix))
        slopes = of_warped.gradient(np.ascontiguousarray(warped[:, :_EVIDENCE_ROWS]))
        relevance = np.sqrt((slopes**2).mean(axis=(0, 1))) * spread + 1e-100
        kept = np.sort(np.argsort(-relevance, kind="stable")[:_MOST_INPUTS])
        relevance = np.maximum(relevance[kept] / relevance.max(), _LEAST_RELEVANCE)
        matrix = np.diag(relevance / np.linalg.norm(relevance))
    few = rows.n_inputs <= min(rows.n_rows / 5, _MOST_INPUTS)
    dropped = [k for k in range(rows.n_inputs) if few and k not in read]
    padding = (0, len(dropped)), (0, 0)
    coordinates = Coordinates(
        read=(*(read[k] for k in kept), *dropped),
        bends=(*map(learned.bend, kept.tolist()), *(Coordinates().bend(k) for k in dropped)),
        splines=np.pad(learned.splines[kept], padding) if learned.splines.size else learned.splines,
        matrix=np.pad(matrix, padding[::-1]),
    )
    warped = coordinates.warped(rows.inputs)
    roughness = float(network.roughness) if is_dense else _ROUGHNESS
    return Kernel(coordinates, warped.mean(axis=1), _spread(warped), roughness)


def _gaps(points: np.ndarray) -> np.ndarray:
    """From each of (dimensions, points) to its nearest neighbour."""
    squares = square_distances(points.T, points.T)
    np.fill_diagonal(squares, np.inf)
    return np.sqrt(squares.min(axis=1))


def _spread(values: np.ndarray) -> np.ndarray:
    spread = values.std(axis=1)
    return np.where(spread > 1e-12 * abs(values).max(axis=1), spread, 1.0)
