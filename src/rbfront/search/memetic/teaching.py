"""The dense network as a teacher: small networks learn the rows, and its values among them."""

import math
from dataclasses import replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from rbfront.network import Network
from rbfront.network.clusters import square_distances
from rbfront.search.base import Problem
from rbfront.search.memetic.guard import probes_ahead
from rbfront.search.memetic.lending import Loan
from rbfront.tuning.samples import Samples

_FEWEST_POINTS, _NEIGHBORS = 200, 6
_FAR_SHARE = 0.3  # Of the points, which lie between any two rows and not between neighbours
_OVERSHOOT = 0.1
_NOISE_SHARE = 0.1  # With less of its error on the rows themselves, a teacher interpolates them.
_LEAST_TRUST = 1 / 64

_lessons: "WeakKeyDictionary[Problem, Lesson]" = WeakKeyDictionary()


class Lesson:
    def __init__(
        self, problem: Problem, teacher: Network, teacher_loss: float, seed: int = 0
    ) -> None:
        samples, rng = problem.distinct, np.random.default_rng(seed)
        self.teacher, self._teacher_loss, self._n_rows = teacher, teacher_loss, samples.n_rows
        points, weights = _among(samples, teacher, rng)
        if problem.clocks:  # Left free there, a pupil would swing.
            ahead = probes_ahead(samples.inputs, problem.clocks, rng, len(weights) // 4)
            points, weights = (
                np.hstack([points, ahead]),
                np.append(weights, weights[: len(ahead.T)]),
            )
        inputs = np.hstack([samples.inputs, points])
        self._taught = teacher.outputs(inputs)
        on_rows, among = np.hsplit(self._taught, [samples.n_rows])
        targets, weights = np.hstack([samples.targets, among]), np.append(samples.weights, weights)
        self.samples = replace(samples, inputs=inputs, targets=targets, weights=weights)
        self._noise = float(samples.mean(((samples.targets - on_rows) ** 2).mean(axis=0)))
        self.is_exact = self._noise < _NOISE_SHARE * teacher_loss

    def trust(self, pupil_loss: float) -> float:
        """The weight of the points among the rows, in a few steps.

        On exact data the teacher errs there and not on the rows, so a pupil that has caught up
        must be free to pass it.
        """
        share = (self._noise + pupil_loss) / (self._teacher_loss + 1e-300)
        return 4.0 ** round(math.log(min(max(share, _LEAST_TRUST), 1), 4))

    def weighted(self, trust: float) -> Samples:
        weights = self.samples.weights.copy()
        weights[self._n_rows :] *= trust
        return replace(self.samples, weights=weights)

    def excess(self, pupil: Network) -> float:
        """A pupil's loss over the teacher's, if its departures from it are all errors."""
        squares = ((pupil.outputs(self.samples.inputs) - self._taught) ** 2).mean(axis=0)
        departure = float(self.samples.mean(squares))
        if self.is_exact:  # Then errors gather in the corners, which no two rows may span.
            points, taught = self._in_the_box
            departure = max(departure, float(np.mean((pupil.outputs(points) - taught) ** 2)))
        return 1 + departure / (self._teacher_loss + self.samples.loss.least_loss)

    @cached_property
    def _in_the_box(self) -> tuple[np.ndarray, np.ndarray]:
        """Points whose inputs come each from another row, and the teacher's values there."""
        points = self.samples.take(slice(self._n_rows)).recombined(5 * _FEWEST_POINTS)
        return points, self.teacher.outputs(points)


def lesson_of(problem: Problem, loan: Loan) -> Lesson:
    """The same in every round of a run, so it is kept for as long as the run's rows are."""
    if (known := _lessons.get(problem)) is None or known.teacher is not loan.dense[-1]:
        known = _lessons[problem] = Lesson(problem, loan.dense[-1], loan.loss)
    return known


def _among(
    samples: Samples, teacher: Network, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Points in the boxes that pairs of rows span, and weights that sum to about the rows'."""
    n, inputs, coordinates = samples.n_rows, samples.inputs, teacher.coordinates
    count, near = max(n, _FEWEST_POINTS), min(_NEIGHBORS, n - 1)
    places = coordinates.mapped(coordinates.warped(inputs)).T / teacher.radii
    neighbors = np.argpartition(square_distances(places, places), near, axis=1)
    first = np.arange(count) % n
    second = neighbors[first, rng.integers(near + 1, size=count)]
    second = np.where(rng.random(count) < _FAR_SHARE, rng.integers(n, size=count), second)
    shares = rng.uniform(-_OVERSHOOT, 1 + _OVERSHOOT, (samples.n_inputs, count))
    shares = np.where(samples.n_levels[:, None] > 2, shares, shares.round())
    points = inputs[:, first] + shares * (inputs[:, second] - inputs[:, first])
    points = points.clip(inputs.min(axis=1, keepdims=True), inputs.max(axis=1, keepdims=True))
    return points, np.minimum(samples.weights[first], samples.weights[second]).clip(
        max=1
    ) * n / count
