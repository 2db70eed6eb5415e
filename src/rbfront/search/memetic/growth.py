"""Filling the front: a size at a time or, on many rows, in strides and then from above."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from rbfront.network import Network
from rbfront.network.clusters import cluster_means
from rbfront.network.coordinates import Coordinates
from rbfront.search.base import Problem
from rbfront.search.memetic.archive import Archive, Course, loss_of
from rbfront.tuning.dense.bending import even_warps

_STRIDE, _THINNING = Course(60, 12.0, 0.1), Course(30, 3.0, 0.05)
_SCATTERED_RADIUS, _SCATTERED_ROUGHNESS = 0.3, 5.0
_DEGREE, _MOST_SHARED = 12, 700
_ROWS_A_SHARED_PARAMETER = 8


def empty(problem: Problem, coordinates: Coordinates) -> Network:
    samples = problem.samples
    read, t = len(coordinates.read) or samples.n_inputs, samples.n_outputs
    d = len(coordinates.matrix) or read
    radii = np.ones((0, 1 if problem.shape == "sphere" or not d else d))
    trend = np.zeros((min(samples.n_trend_terms, 1 + read), t))
    return Network(np.zeros((0, d)), radii, np.zeros((0, t)), trend, coordinates=coordinates)


def refit(archive: Archive) -> None:
    """Fit the trend alone, and after a warm start every elite, to the present rows."""
    earlier, lent = archive.elites, archive.lent
    # Coming from too little noise, and not too much, finds a faint signal that is really there.
    archive.elites, archive.losses = {}, archive.losses | {0: 0.01}
    fit = archive.start(empty(archive.problem, replace(lent, matrix=lent.matrix[:0])))
    for _ in range(8):
        before = fit.value
        if archive.tune(fit).is_final and math.isclose(fit.value, before, rel_tol=1e-2):
            break
    archive.elites[0], archive.losses[0] = fit.network(), loss_of(fit)
    for size, elite in earlier.items():
        if size:
            archive.race(elite, 2)
    hints = archive.problem.hints
    if hints and lent.n_params and archive.samples.loss.has_noise:
        # Learned coordinates hurt where the axes were right, so plain ones stay in the race.
        if archive.policy.race_plain and archive.has_dense:
            _sprout(archive, Coordinates(lent.read, unwarps=hints.unwarps))
        _sprout(archive, lent)


def _sprout(archive: Archive, coordinates: Coordinates) -> None:
    """Race the first sizes of a line that starts from nothing in these coordinates."""
    network = empty(archive.problem, coordinates)
    for size in archive.plan.sizes[1 : archive.policy.first_sizes + 1]:
        if archive.clock.expired:
            return
        archive.race(archive.resized(network, size), _stages(archive))
        assert archive.last_raced is not None
        network = archive.last_raced.network()


def _stages(archive: Archive) -> int:
    return max(1, round((3 if archive.plan.clean else 2) * _care(archive)))


def extend(archive: Archive) -> None:
    """Fill each planned size greedily from the next smaller one."""
    for smaller, size in pairwise(archive.plan.sizes):
        if size not in archive.elites and not archive.clock.expired:
            archive.race(archive.resized(archive.elites[smaller], size), _stages(archive))


def stride(archive: Archive) -> None:
    """Reach a much larger size at once, which crosses the plateaus that stop greedy growth."""
    size = archive.plan.stride
    if not archive.clock.expired:
        large = size > archive.policy.first_stride
        # A thinned network has been tuned for longer than the one that it came from.
        best = archive.elites[min(archive.elites, key=archive.losses.__getitem__)]
        child = archive.resized(best, size) if large else _scattered(archive, size)
        archive.race(child, 1, course=_STRIDE.times(_care(archive)))


def thin(archive: Archive) -> None:
    """Prune a large elite down through the planned sizes, for as long as that wins."""
    sizes = [size for size in archive.plan.sizes if 0 < size <= archive.plan.thin]
    for larger, size in pairwise(reversed(sizes)):
        if archive.clock.expired or larger not in archive.elites:
            return
        rival, course = archive.elites.get(size), _THINNING.times(_care(archive))
        archive.race(archive.resized(archive.elites[larger], size), 1, course=course)
        if archive.elites[size] is rival and size <= archive.policy.first_sizes:
            return


def _scattered(archive: Archive, size: int) -> Network:
    """Narrow, rough units on clusters of rows, with every shared stage that the rows can bear."""
    lent = archive.lent
    if archive.has_dense:  # It is to rival the dense network, and so shares none of its guesses.
        bends = even_warps(archive.samples.bent(Coordinates(lent.read)))
        lent = Coordinates(lent.read, bends, unwarps=lent.unwarps)
    start = empty(archive.problem, lent)
    coordinates, d, inputs = start.coordinates, start.n_inputs, archive.samples.inputs
    bearable = min(archive.samples.n_rows // _ROWS_A_SHARED_PARAMETER, _MOST_SHARED)
    if (degree := min(_DEGREE, bearable // d)) >= 3:
        coordinates = replace(coordinates, splines=np.zeros((d, degree)))
    if 1 < d * d <= bearable:
        coordinates = replace(coordinates, matrix=np.eye(d))
    points = coordinates.mapped(coordinates.warped(inputs[:, : 64 * size])).T
    centers = np.resize(cluster_means(points, size), (size, points.shape[1]))
    radii = np.full(centers.shape, _SCATTERED_RADIUS * math.sqrt(points.shape[1]))
    weights = np.zeros((size, start.n_outputs))
    return Network(centers, radii, weights, start.trend, _SCATTERED_ROUGHNESS, coordinates)


def _care(archive: Archive) -> float:
    """Less effort cuts the breeding long before it cuts this."""
    effort = archive.problem.effort
    return math.sqrt(max(effort, min(80 * effort, 1)))
