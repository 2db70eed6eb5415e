"""Moving units, the map and splines, where weights alone can obey only by leaving the rows.

Each step is Levenberg and Marquardt's under the linearised constraints. It counts if the weights
that are then solved for the moved units come nearer to the goal.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from rbfront.network.coordinates import Coordinates
from rbfront.network.warps import Spline
from rbfront.tuning.clock import Clock
from rbfront.tuning.monotone.goal import Goal, Metric, with_coefficients
from rbfront.tuning.monotone.inequalities import shortest_within
from rbfront.tuning.monotone.nearest import Solution, nearest, precision_for
from rbfront.tuning.monotone.searching import Effort, low_sites
from rbfront.tuning.monotone.slopes import Sites, Slopes
from rbfront.tuning.monotone.splines import rising, rising_conditions

_GLANCE = Effort(starts=8, draws=16, steps=5, rounds=3)
_WATCHED = Effort(starts=32, draws=4)
_MOST_FAILURES = 4
_LEAST_GAIN, _ENOUGH = 0.03, 0.05  # Of the distance with the network's own error; of that error
_SHARED_REACH = 0.2  # A change in an entry of a spline or the map that is like a unit's radius


def retuned(
    solutions: list[Solution], steps: int, rng: np.random.Generator, clock: Clock
) -> list[Solution]:
    """One solution for each output, all with the same units. The result is only glanced over."""
    damping, failures, error = 1.0, 0, sum(solution.goal.error for solution in solutions)
    can_move = solutions[0].network.n_units or solutions[0].goal.splines.any()
    for _ in range(steps if can_move else 0):
        distance = total_distance(solutions)
        if distance < _ENOUGH * error or failures == _MOST_FAILURES or clock.expired:
            break
        moved = _moved([_watched(solution, rng) for solution in solutions], damping * distance)
        trials = [nearest(*start[:3], _GLANCE, rng, clock, to_beat=distance) for start in moved]
        gain = distance - total_distance(trials)
        failures = 0 if gain > _LEAST_GAIN * (distance + error) else failures + 1
        if gain > 0:
            solutions, damping = trials, damping / 4
        else:
            damping *= 8
    return solutions


def total_distance(solutions: list[Solution]) -> float:
    return sum(solution.distance for solution in solutions)


def _watched(solution: Solution, rng: np.random.Generator) -> Solution:
    """With more sites, as a step that knew only those that bind would break the rest."""
    goal, network, sites, _ = solution
    more = low_sites(Slopes(network, goal.signs), goal.box, _WATCHED, rng)
    return solution._replace(sites=Sites.joined(sites, more))


class _Effects(NamedTuple):
    """Of some parameters, one a row."""

    on_values: np.ndarray  # At the goal's points
    on_slopes: np.ndarray  # At the sites
    reach: np.ndarray  # How far each may move in a step


def _moved(solutions: list[Solution], damping: float) -> list[Solution]:
    """`damping` is the price of moving one parameter by its reach. Distances are left stale.

    The unknowns are the units, the map, the splines, and then each output's coefficients.
    """
    on_misses, on_slopes, designs, normals, misses, needs = [], [], [], [], [], []
    for goal, network, sites, _ in solutions:
        slopes = Slopes(network, goal.signs)
        groups = [of(goal, slopes, sites) for of in (_of_units, _of_map, _of_splines)]
        shared = _Effects(*map(np.concatenate, zip(*groups, strict=True)))
        q, p = len(shared.reach), len(goal.anchor)
        on_misses += [shared.on_values * np.sqrt(goal.weights), np.zeros((q, p))]
        on_slopes.append(shared.on_slopes)
        designs.append(goal.design(network))
        normals.append(slopes.by_coefficients(sites))
        misses.append(goal.misses(network))
        needs.append(goal.margin - slopes.at(sites))
    by_splines, lacks = rising_conditions(goal.splines, goal.bent_box, goal.signs)
    on_slopes.append(np.vstack([np.zeros((q - len(by_splines), len(lacks))), by_splines]))
    on_misses.append(np.diag(np.sqrt(damping) / shared.reach))
    design = np.vstack([np.hstack(on_misses), block_diag(*designs, np.zeros((0, q)))])
    precision = min(precision_for(*solution[:2]) for solution in solutions)
    metric = Metric(design, np.concatenate([*misses, np.zeros(q)]), precision)
    whitened = metric.whitened(
        np.vstack([np.hstack(on_slopes), block_diag(*normals, np.zeros((0, len(lacks))))])
    )
    step, _ = shortest_within(whitened, np.concatenate([*needs, lacks]) - metric.free @ whitened)
    change = metric.change(metric.free + step)
    change /= abs(change[:q] / shared.reach).max(initial=1)
    *moves, rest = np.split(change, np.cumsum([len(group.reach) for group in groups]))
    return _after(solutions, moves, rest.reshape(len(solutions), p))


def _after(solutions: list[Solution], moves: list[np.ndarray], rest: np.ndarray) -> list[Solution]:
    (goal, network, _, _), (of_units, of_map, of_splines) = solutions[0], moves
    (m, d), matrix, splines = network.centers.shape, network.coordinates.matrix, goal.splines.copy()
    of_units = of_units.reshape(m, d + network.radii.shape[1])
    moved = replace(
        network,
        centers=network.centers + of_units[:, :d],
        radii=network.radii * np.exp(of_units[:, d:]),
        coordinates=Coordinates(matrix=matrix + of_map.reshape(matrix.shape)),
    )
    splines[splines != 0] += of_splines
    splines, results = rising(splines, goal.bent_box, goal.signs), []
    for (goal, network, sites, distance), change in zip(solutions, rest, strict=True):
        goal = replace(goal, splines=splines)
        network = with_coefficients(moved, network.coefficients[:, 0] + change)
        sites = sites._replace(points=goal.box.nearest(sites.points))
        results.append(Solution(goal, network, sites, distance))
    return results


def _of_units(goal: Goal, slopes: Slopes, sites: Sites) -> _Effects:
    network, spans = slopes.network, abs(slopes.matrix) @ (goal.box.high - goal.box.low)
    reach = np.hstack([np.minimum(network.radii, spans + 1e-6), np.ones(network.radii.shape)])
    return _Effects(
        slopes.values_by_units(goal.points).reshape(reach.size, len(goal.values)),
        slopes.by_units(sites).reshape(reach.size, len(sites.along)),
        reach.ravel(),
    )


def _of_map(goal: Goal, slopes: Slopes, sites: Sites) -> _Effects:
    """The map moves each point, and turns the direction in which a slope is taken."""
    size, d = slopes.network.coordinates.matrix.size, slopes.network.n_dimensions
    if not size:
        return _none(goal, sites)
    on_values = slopes.gradient(goal.points)[:, None] * goal.points
    on_slopes = -slopes.by_units(sites)[:, :d].sum(axis=0)[:, None] * sites.points
    on_slopes += slopes.gradient(sites.points)[:, None] * np.diag(goal.signs)[:, sites.along]
    reach = np.full(size, _SHARED_REACH)
    return _Effects(on_values.reshape(size, -1), on_slopes.reshape(size, -1), reach)


def _of_splines(goal: Goal, slopes: Slopes, sites: Sites) -> _Effects:
    """A spline moves each point, and the ends of the box with any sites on them."""
    used, degree = goal.splines != 0, goal.splines.shape[1]
    if not used.any():
        return _none(goal, sites)
    gradient = slopes.matrix.T @ slopes.gradient(goal.points) + slopes.network.slopes
    on_values = gradient[:, None] * Spline.basis(goal.bent_points, degree)
    grid = goal.bent_box.grid(32)
    gaps = abs(Coordinates(splines=goal.splines).warped(grid)[:, None] - sites.points[:, :, None])
    bent = np.take_along_axis(grid, gaps.argmin(axis=2), axis=1)
    on_slopes = slopes.with_gradient(sites)[1][:, None] * Spline.basis(bent, degree)
    return _Effects(on_values[used], on_slopes[used], np.full(used.sum(), _SHARED_REACH))


def _none(goal: Goal, sites: Sites) -> _Effects:
    return _Effects(np.zeros((0, len(goal.values))), np.zeros((0, len(sites.along))), np.zeros(0))
