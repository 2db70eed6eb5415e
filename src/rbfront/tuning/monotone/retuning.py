"""Moving centres and radii, where weights alone can obey the signs only by leaving the rows.

Each step is Levenberg and Marquardt's under the linearised constraints. It counts if the weights
that are then solved for the moved units come nearer to the goal.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from rbfront.network import Network
from rbfront.tuning.clock import Clock
from rbfront.tuning.monotone.inequalities import shortest_within
from rbfront.tuning.monotone.nearest import (
    Goal,
    Projection,
    Solution,
    root_of,
    unwhitened,
    whitened,
)
from rbfront.tuning.monotone.searching import Effort
from rbfront.tuning.monotone.slopes import Sites, Slopes

_GLANCE = Effort(starts=8, draws=16, steps=6)
_STEPS, _ROUNDS, _MOST_FAILURES = 12, 3, 3
_LEAST_GAIN = 0.05


def retuned(
    goal: Goal, solution: Solution, enough: float, rng: np.random.Generator, clock: Clock
) -> Solution:
    """Descend until the distance is small `enough`. The result has only been glanced over."""
    damping, failures = 1.0, 0
    for _ in range(_STEPS):
        if solution.distance < enough or failures == _MOST_FAILURES or clock.expired:
            break
        moved = _moved(goal, solution.network, solution.sites, damping * solution.distance)
        trial = Projection(goal, moved).solve(solution.sites, _GLANCE, _ROUNDS, rng, clock)
        failures = 0 if trial.distance < (1 - _LEAST_GAIN) * solution.distance else failures + 1
        if trial.distance < solution.distance:
            solution, damping = trial, damping / 3
        else:
            damping *= 8
    return solution


def _moved(goal: Goal, network: Network, sites: Sites, damping: float) -> Network:
    """`damping` is the price of moving a unit by its radius, or of scaling that by e."""
    slopes, (m, d), n = Slopes(network, goal.signs), network.centers.shape, len(goal.values)
    reach = np.minimum(network.radii, abs(slopes.matrix) @ (goal.box.high - goal.box.low))
    scales = np.hstack([reach, np.ones(network.radii.shape)])[:, :, None]
    by_units = (slopes.values_by_units(goal.points) * scales).reshape(-1, n)
    jacobian = np.vstack([by_units, network.basis(goal.points)])
    prior = block_diag(damping * np.eye(len(by_units)), goal.stiffness)
    pull = jacobian @ (goal.weights * (goal.values - network.sums(goal.points)[0]))
    change = network.coefficients - goal.start.coefficients
    pull[len(by_units) :] -= goal.stiffness @ change[:, 0]
    jacobian *= np.sqrt(goal.weights)
    root = root_of(jacobian @ jacobian.T + prior)
    normals = (slopes.by_units(sites) * scales).reshape(len(by_units), -1)
    normals = whitened(root, np.vstack([normals, slopes.by_coefficients(sites)]))
    free = whitened(root, pull)
    step, _ = shortest_within(normals, goal.margin - slopes.at(sites) - free @ normals)
    moves = unwhitened(root, free + step)[: len(by_units)].reshape(m, -1).clip(-1, 1)
    centers, radii = network.centers + moves[:, :d] * reach, network.radii * np.exp(moves[:, d:])
    return replace(network, centers=centers, radii=radii)
