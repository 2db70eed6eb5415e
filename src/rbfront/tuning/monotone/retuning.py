"""Moving units, the map and splines, where weights alone can obey only by leaving the rows.

Each step is Levenberg and Marquardt's under the linearised constraints. It counts if the weights
that are then solved for the moved units come nearer to the goal.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rbfront.network import Network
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


def retuned(solution: Solution, steps: int, rng: np.random.Generator, clock: Clock) -> Solution:
    """The result has only been glanced over."""
    damping, failures, error = 1.0, 0, solution.goal.error
    can_move = solution.network.n_units or solution.goal.splines.any()
    for _ in range(steps if can_move else 0):
        if solution.distance < _ENOUGH * error or failures == _MOST_FAILURES or clock.expired:
            break
        goal, network, sites, distance = solution
        watched = Sites.joined(
            sites, low_sites(Slopes(network, goal.signs), goal.box, _WATCHED, rng)
        )
        goal, network = _moved(goal, network, watched, damping * distance)
        watched = watched._replace(points=goal.box.nearest(watched.points))
        trial = nearest(goal, network, watched, _GLANCE, rng, clock, to_beat=distance)
        gained = distance - trial.distance > _LEAST_GAIN * (distance + error)
        failures = 0 if gained else failures + 1
        if trial.distance < distance:
            solution, damping = trial, damping / 4
        else:
            damping *= 8
    return solution


class _Effects(NamedTuple):
    """Of some parameters, one a row."""

    on_values: np.ndarray  # At the goal's points
    on_slopes: np.ndarray  # At the sites
    reach: np.ndarray  # How far each may move in a step


def _moved(goal: Goal, network: Network, sites: Sites, damping: float) -> tuple[Goal, Network]:
    """`damping` is the price of moving one parameter by its reach."""
    slopes, (m, d) = Slopes(network, goal.signs), network.centers.shape
    groups = [of(goal, slopes, sites) for of in (_of_units, _of_map, _of_splines)]
    on_values, on_slopes, reach = (np.concatenate(parts) for parts in zip(*groups, strict=True))
    q, p = len(reach), len(goal.anchor)
    design = np.block(
        [
            [on_values * np.sqrt(goal.weights), np.zeros((q, p)), np.diag(damping**0.5 / reach)],
            [goal.design(network), np.zeros((p, q))],
        ]
    )
    misses = np.append(goal.misses(network), np.zeros(q))
    metric = Metric(design, misses, precision_for(goal, network))
    by_splines, lacks = rising_conditions(goal.splines, goal.bent_box, goal.signs)
    normals = np.hstack(
        [
            np.vstack([on_slopes, slopes.by_coefficients(sites)]),
            np.pad(by_splines, ((q - len(by_splines), p), (0, 0))),
        ]
    )
    normals, needs = metric.whitened(normals), np.append(goal.margin - slopes.at(sites), lacks)
    step, _ = shortest_within(normals, needs - metric.free @ normals)
    change = metric.change(metric.free + step)
    change /= abs(change[:q] / reach).max(initial=1)

    ends = np.cumsum([len(group.reach) for group in groups])
    of_units, of_map, of_splines, of_coefficients = np.split(change, ends)
    of_units, matrix = of_units.reshape(m, d + network.radii.shape[1]), network.coordinates.matrix
    network = replace(
        with_coefficients(network, network.coefficients[:, 0] + of_coefficients),
        centers=network.centers + of_units[:, :d],
        radii=network.radii * np.exp(of_units[:, d:]),
        coordinates=Coordinates(matrix=matrix + of_map.reshape(matrix.shape)),
    )
    if not len(of_splines):
        return goal, network
    splines = goal.splines.copy()
    splines[splines != 0] += of_splines
    return replace(goal, splines=rising(splines, goal.bent_box, goal.signs)), network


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
    parts = (effects.reshape(size, -1) for effects in (on_values, on_slopes))
    return _Effects(*parts, np.full(size, _SHARED_REACH))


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
