"""The weights nearest to a network's own whose slopes are nowhere negative.

Slopes are linear in the weights. So an exchange method applies (Hettich and Kortanek, 1993): solve
under the constraints at a few sites, add the sites where slopes are still negative, and repeat.
Whatever shortfall is left at the end is added to the trend, which raises a slope everywhere.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from rbfront.network import Network
from rbfront.tuning.clock import Clock
from rbfront.tuning.dense.inducing import cholesky
from rbfront.tuning.monotone.box import Box
from rbfront.tuning.monotone.inequalities import shortest_within
from rbfront.tuning.monotone.searching import Effort, least_slopes
from rbfront.tuning.monotone.slopes import Sites, Slopes

_ALIKE = 2e-3  # Sites within this share of the box count as one.
_CLOSE_ENOUGH = 0.02  # Of the distance


@dataclass(frozen=True, eq=False)
class Goal:
    """Stay near `values` at `points`, and near the coefficients of `start`, within the signs.

    distance = sum(weights * (outputs - values)^2) + change @ stiffness @ change
    """

    start: Network  # As `Slopes` takes it
    points: np.ndarray
    values: np.ndarray
    weights: np.ndarray
    stiffness: np.ndarray
    signs: np.ndarray
    box: Box
    margin: float  # The slope to aim for. Half of it is kept everywhere that was searched.
    negligible: float  # A distance

    def distance(self, network: Network) -> float:
        change = (network.coefficients - self.start.coefficients)[:, 0]
        misses = network.sums(self.points)[0] - self.values
        return float(self.weights @ misses**2 + change @ self.stiffness @ change)


class Solution(NamedTuple):
    network: Network
    sites: Sites  # Where the constraints bind, or nearly
    distance: float


class Projection:
    """For fixed units. In the coordinates of `_root`, the distance is a plain sum of squares."""

    def __init__(self, goal: Goal, network: Network) -> None:
        self._goal, self._network = goal, network

    def solve(
        self, sites: Sites, effort: Effort, rounds: int, rng: np.random.Generator, clock: Clock
    ) -> Solution:
        """Each round solves at the sites and searches. The best round's lifted network wins."""
        goal, best = self._goal, None
        for _ in range(rounds):
            network, binding = self._within(sites)
            known = sites.take(binding)
            found, slopes = least_slopes(Slopes(network, goal.signs), goal.box, known, effort, rng)
            short = distinct(found, slopes, goal.box, goal.margin / 2)
            kept = binding | (np.arange(len(binding)) >= len(binding) - 2 * len(self._root) - 20)
            sites = Sites.joined(sites.take(kept), short)
            lifted = lift(network, goal, found, slopes)
            if not best or self._distance(lifted) < best.distance:
                best = Solution(lifted, sites, self._distance(lifted))
            least = self._distance(network)  # No network that obeys everywhere is nearer.
            if best.distance <= least * (1 + _CLOSE_ENOUGH) + goal.negligible or clock.expired:
                break
        assert best
        return best._replace(sites=sites)

    @cached_property
    def _basis(self) -> np.ndarray:
        return self._network.basis(self._goal.points) * np.sqrt(self._goal.weights)

    @cached_property
    def _root(self) -> np.ndarray:
        return root_of(self._basis @ self._basis.T + self._goal.stiffness)

    @cached_property
    def _free(self) -> tuple[np.ndarray, float]:
        """The coefficients without constraints, and their distance."""
        goal, start = self._goal, self._goal.start.coefficients[:, 0]
        misses = goal.values * np.sqrt(goal.weights) - start @ self._basis
        free = start + unwhitened(self._root, whitened(self._root, self._basis @ misses))
        return free, goal.distance(with_coefficients(self._network, free))

    def _distance(self, network: Network) -> float:
        change = (network.coefficients[:, 0] - self._free[0]) @ self._root
        return self._free[1] + float(change @ change)

    def _within(self, sites: Sites) -> tuple[Network, np.ndarray]:
        goal, free = self._goal, self._free[0]
        normals = Slopes(self._network, goal.signs).by_coefficients(sites)
        step, binding = shortest_within(whitened(self._root, normals), goal.margin - free @ normals)
        return with_coefficients(self._network, free + unwhitened(self._root, step)), binding


def lift(network: Network, goal: Goal, sites: Sites, slopes: np.ndarray) -> Network:
    """Tilt the trend about the points' mean, until these slopes all have half the margin."""
    lifts = np.zeros(len(goal.signs))
    np.maximum.at(lifts, sites.along, goal.margin / 2 - slopes)
    lifts *= goal.signs
    mean = goal.points @ goal.weights / goal.weights.sum()
    return replace(network, trend=network.trend + np.append(-lifts @ mean, lifts)[:, None])


def distinct(sites: Sites, slopes: np.ndarray, box: Box, under: float) -> Sites:
    """Those whose slopes are `under` a bar, less near copies."""
    order = np.argsort(slopes)
    sites = sites.take(order[slopes[order] < under])
    cells = np.round(sites.points / (_ALIKE * (box.high - box.low)[:, None] + 1e-100))
    keys = np.sin(np.arange(len(cells)) + 1.0) @ cells + sites.along
    return sites.take(np.unique(keys, return_index=True)[1])


def with_coefficients(network: Network, coefficients: np.ndarray) -> Network:
    weights, trend = np.vsplit(coefficients[:, None], [network.n_units])
    return replace(network, weights=weights, trend=trend)


def root_of(curvature: np.ndarray) -> np.ndarray:
    """Cholesky's factor. The jitter damps a change of the weights, and not the weights."""
    scales = np.sqrt(curvature.diagonal() + 1e-12 * curvature.diagonal().max())
    return scales[:, None] * cholesky(curvature / scales / scales[:, None], 1e-14)


def whitened(root: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return solve_triangular(root, columns, lower=True, check_finite=False)


def unwhitened(root: np.ndarray, step: np.ndarray) -> np.ndarray:
    return solve_triangular(root, step, lower=True, trans="T", check_finite=False)
