"""The next runs towards an optimum: near the best run, and far from it once that has settled.

Nothing is remembered. The region that is trusted reaches to the best run's neighbours, so it
shrinks as runs beside the best fail to beat it, and grows when the best moves on.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds

from rbfront.design.filling import SAME, gaps, in_gaps
from rbfront.design.history import RunHistory
from rbfront.design.promise import Promise
from rbfront.design.space import Space
from rbfront.design.surrogate import MOST_RUNS, Surrogate, fit_outcome

_RUNS_A_TERM = 1.8  # Of a quadratic, in the local model
_NEIGHBORS_AN_INPUT, _WIDEST = 2, 0.25
_SETTLING, _SETTLED = 3e-3, 1e-5  # Radii at which half of the runs, and all, look elsewhere
_APART = 0.03  # The distance within which runs are one to the global model
_LOUDEST_NOISE = 0.5  # As a share of the variance among the local model's runs
_CANDIDATES = 150


class Region(NamedTuple):
    promise: Promise
    center: np.ndarray
    radius: float
    spacing: float  # That a new run keeps from all others


def fewest_runs(space: Space) -> int:
    """Before a model is worth asking."""
    return len(space.variables) + 3


class Improver:
    def __init__(self, space: Space, runs: RunHistory, rng: np.random.Generator) -> None:
        self._space, self._runs, self._rng = space, runs, rng

    def batch(self, pending: np.ndarray, n: int) -> np.ndarray:
        """Up to n points. Each assumes that those before it turn out as predicted."""
        chosen = pending
        for _ in range(n):
            taken, near = np.vstack([self._runs.points, chosen]), self._near
            # Runs that wait on one another's results learn less in one place.
            crowded = len(chosen) >= _NEIGHBORS_AN_INPUT * len(self._space.variables)
            settling = near is None or near.radius < _SETTLING or crowded
            point = None
            if near and near.radius > _SETTLED and not (settling and len(taken) % 2):
                point = self._most_promising(near, chosen, taken)
            if point is None and self._far:
                point = self._most_promising(self._far, chosen, taken)
            if point is None:
                point = in_gaps(self._space, taken, 1, self._rng)
            chosen = np.vstack([chosen, point])
        return chosen[len(pending) :]

    @cached_property
    def _near(self) -> Region | None:
        """The smallest neighbourhood of the best run in which the values stand out from noise."""
        runs, d = self._runs, len(self._space.variables)
        center = runs.points[runs.best()]
        order = np.argsort(gaps(runs.points, center[None]), kind="stable")
        least = max(int(_RUNS_A_TERM * (d + 1) * (d + 2) / 2), 5 * d + 2)
        count, most = least, min(len(runs), MOST_RUNS)
        while True:
            window = runs.take(order[: min(count, most)])
            promise = self._promise(window)
            goal = promise.goal[0] if promise and promise.goal else None
            if count >= most or (promise and not (goal and goal.noise > _LOUDEST_NOISE)):
                break
            count *= 2
        if not promise:
            return None
        if goal:
            center = window.points[_best_smoothed(window, goal)]
        neighbor = min(_NEIGHBORS_AN_INPUT * d * count // least, len(runs) - 1)
        radius = np.sort(gaps(runs.points, center[None]))[neighbor] / math.sqrt(d)
        return Region(promise, center.clip(0, 1), min(radius, _WIDEST), SAME)

    @cached_property
    def _far(self) -> Region | None:
        """The whole box, as seen by the best run of each cluster."""
        runs, kept = self._runs, [self._runs.best()]
        room = gaps(runs.points, runs.points[kept])
        for row in np.lexsort((runs.values, ~runs.feasible)):
            if room[row] > _APART:
                kept.append(row)
                room = np.minimum(room, gaps(runs.points, runs.points[[row]]))
        some = np.linspace(0, len(kept) - 1, min(len(kept), MOST_RUNS)).astype(int)
        promise = self._promise(runs.take(np.array(kept)[some]))
        return Region(promise, runs.points[kept[0]].clip(0, 1), 1.0, _APART) if promise else None

    def _promise(self, runs: RunHistory) -> Promise | None:
        """None if the runs give nothing to go by."""
        done, goal = runs.take(~runs.failed), None
        limits = [fit_outcome(done.points, column, 0.0) for column in done.constraints.T]
        if runs.failed.any():
            limits.append(fit_outcome(runs.points, runs.failed - 0.5, 0.0))
        if done.feasible.any():
            turn = not self._space.unordered.any()
            if fitted := fit_outcome(done.points, done.values, done.values.min(), turn):
                model = fitted[0]
                best = model.smoothed[_best_smoothed(done, model)]
                goal = model.believing(runs.points[runs.failed]), best
        return Promise(goal, list(filter(None, limits))) if goal or any(limits) else None

    def _most_promising(
        self, region: Region, pending: np.ndarray, taken: np.ndarray
    ) -> np.ndarray | None:
        space, promise = self._space, region.promise.believing(pending)
        reach = np.maximum(region.radius, 1 / space.counts)
        box = Bounds((region.center - reach).clip(0, 1), (region.center + reach).clip(0, 1))
        points = self._candidates(region, box)
        points = points[gaps(points, taken) > region.spacing]
        if not len(points):
            return None
        scores = promise.at(points)
        peaks = []
        for search, start in (
            (promise.climbed, points[scores.argmax()]),
            (promise.likeliest, space.snapped(region.center[None])[0]),
        ):
            # First as if whole numbers could be split, and then with them rounded and held.
            for held in np.unique([space.unordered, np.isfinite(space.counts)], axis=0):
                if not held.all():
                    within = Bounds(np.where(held, start, box.lb), np.where(held, start, box.ub))
                    start = space.snapped(search(start, within, region.radius)[None])[0]
            peaks.append(start)
        found = np.array(peaks)[gaps(np.array(peaks), taken) > region.spacing]
        return np.vstack([points, found])[np.append(scores, promise.at(found)).argmax()]

    def _candidates(self, region: Region, box: Bounds) -> np.ndarray:
        """All over the box, and at every distance from its centre. Some change category."""
        space, rng, shape = self._space, self._rng, (_CANDIDATES, self._space.width)
        if region.radius >= 1:
            spread = space.candidates(_CANDIDATES, rng)
        else:
            spread = rng.uniform(box.lb, box.ub, shape)
        lengths = region.radius * 10 ** rng.uniform(-2.5, -0.3, (_CANDIDATES, 1))
        close = (region.center + lengths * rng.normal(size=shape)).clip(box.lb, box.ub)
        if space.unordered.any() and region.radius < 1:
            labels = region.center + 1.5 * rng.random(shape) * rng.integers(3, size=(shape[0], 1))
            spread = np.where(space.unordered, labels / labels.max(), spread)
        return space.snapped(np.vstack([spread, close]))


def _best_smoothed(runs: RunHistory, model: Surrogate) -> int:
    """The best run, going by a model of those that did not fail. Noise flatters the least value."""
    values = runs.values.copy()
    values[~runs.failed] = model.smoothed
    return RunHistory(runs.points, values, runs.constraints).best()
