"""The weights nearest to a goal whose slopes are nowhere negative.

Slopes are linear in the weights. So an exchange method applies (Hettich and Kortanek, 1993): solve
under the constraints at a few sites, add the sites where slopes are still negative, and repeat.
Whatever shortfall is left at the end is added to the trend, which raises a slope everywhere.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rbfront.network import Network
from rbfront.tuning.clock import Clock
from rbfront.tuning.monotone.goal import Goal, Metric, with_coefficients
from rbfront.tuning.monotone.inequalities import shortest_within
from rbfront.tuning.monotone.searching import SEARCH, Effort, least_slopes
from rbfront.tuning.monotone.slopes import Sites, Slopes

_ALIKE = 2e-3  # Sites within this share of the box count as one.
_CLOSE_ENOUGH, _NEGLIGIBLE = 0.03, 0.005  # Of the distance, and of the network's own error
_SPARE_SITES = 60
_LARGEST_CHANGE = 1e6  # In the weights. More would cost an export its eighth digit.


class Solution(NamedTuple):
    goal: Goal
    network: Network
    sites: Sites  # Where the constraints bind, or nearly
    distance: float


def nearest(
    goal: Goal,
    network: Network,
    sites: Sites,
    effort: Effort,
    rng: np.random.Generator,
    clock: Clock,
    to_beat: float = math.inf,
) -> Solution:
    """Solve the weights of these units. Give up once they cannot come nearer than `to_beat`."""
    misses, start = goal.misses(network), network.coefficients[:, 0]
    metric = Metric(goal.design(network), misses, precision_for(goal, network))
    floor = max(float(misses @ misses - metric.free @ metric.free), 0.0)
    free, slopes = start + metric.change(metric.free), Slopes(network, goal.signs)
    best, shortest = network, math.inf
    for _ in range(effort.rounds):
        normals = slopes.by_coefficients(sites)
        whitened, needs = metric.whitened(normals), goal.margin - free @ normals
        step, binding = shortest_within(whitened, needs)
        if (least := floor + step @ step) > to_beat:  # More sites would only add to it.
            break
        solved = with_coefficients(network, free + metric.change(step))
        known = sites.take(binding)
        found, values = least_slopes(Slopes(solved, goal.signs), goal.box, known, effort, rng)
        slack = (step @ whitened - needs) / (np.linalg.norm(whitened, axis=0) + 1e-300)
        kept = sites.take(np.argsort(slack)[: 2 * binding.sum() + _SPARE_SITES])
        sites = Sites.joined(kept, shortfalls(goal, found, values))
        lifted = lift(goal, solved, found, values)
        distance = floor + np.sum(((lifted.coefficients[:, 0] - free) @ metric.root) ** 2)
        if distance < shortest:
            best, shortest = lifted, float(distance)
        if is_near(goal, shortest, least) or clock.expired:
            break
    return Solution(goal, best, sites, shortest)


def tamed(solution: Solution, rng: np.random.Generator, clock: Clock) -> Solution:
    """Rows that contradict the signs can buy a slight gain with huge weights. Put a price on it."""
    goal, network, sites, distance = solution
    if np.linalg.norm(network.coefficients[:, 0] - goal.anchor) < _LARGEST_CHANGE:
        return solution
    ridge = np.sqrt(distance) / _LARGEST_CHANGE * np.eye(len(goal.anchor))
    goal = replace(goal, stiffness=np.hstack([goal.stiffness, ridge]))
    return nearest(goal, with_coefficients(network, goal.anchor), sites, SEARCH, rng, clock)


def precision_for(goal: Goal, network: Network) -> float:
    """What a relative rounding error in the normal equations may be."""
    return 1e-4 * goal.error / goal.weights.sum() / (1 + float(np.sum(network.weights**2)))


def is_near(goal: Goal, distance: float, least: float) -> bool:
    return distance <= least * (1 + _CLOSE_ENOUGH) + _NEGLIGIBLE * goal.error


def lift(goal: Goal, network: Network, sites: Sites, slopes: np.ndarray) -> Network:
    """Tilt the trend about the points' mean, until these slopes all have half the margin."""
    lifts = np.zeros(len(goal.signs))
    np.maximum.at(lifts, sites.along, goal.margin / 2 - slopes)
    lifts *= goal.signs
    mean = goal.points @ goal.weights / goal.weights.sum()
    return replace(network, trend=network.trend + np.append(-lifts @ mean, lifts)[:, None])


def shortfalls(goal: Goal, sites: Sites, slopes: np.ndarray) -> Sites:
    """Those whose slopes lack half the margin, less near copies."""
    order = np.argsort(slopes)
    sites = sites.take(order[slopes[order] < goal.margin / 2])
    cells = np.round(sites.points / (_ALIKE * (goal.box.high - goal.box.low)[:, None] + 1e-100))
    keys = np.sin(np.arange(len(cells)) + 1.0) @ cells + sites.along
    return sites.take(np.unique(keys, return_index=True)[1])
