"""The runs that most lower a model's error over the whole box.

The criterion is the fall in variance, summed over points that stand for the box. A Gaussian
process thinks itself equally wrong everywhere, so each of those points counts by how far the
leave-one-out errors near it exceeded what the process expected.
"""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import qmc

from rbfront.design.filling import SAME, gaps
from rbfront.design.history import RunHistory
from rbfront.design.promise import Promise
from rbfront.design.space import Space
from rbfront.design.surrogate import MOST_RUNS, Surrogate, fit_outcome
from rbfront.tuning.clock import Clock
from rbfront.tuning.dense.stages import Learner
from rbfront.tuning.hints import Hints
from rbfront.tuning.samples import Samples

MOST_EXPLORED = 3000  # Runs, which all enter one Cholesky factor
_REFERENCES, _CANDIDATES = 512, 512
_EVEN_SHARE = 0.2  # Of the mean weight, which every point has however well it is predicted
_CLEAR = 10  # A variance under so many times its rounding error tells nothing.


class Doubts:
    """What one model would learn of the references from each candidate."""

    def __init__(
        self, model: Surrogate, candidates: np.ndarray, references: np.ndarray, weights: np.ndarray
    ) -> None:
        slopes = model.coordinates.unwarp_slopes(model.predict(references)[0][None])[0]
        self._shared = model.covariances(candidates, references) * np.sqrt(weights) * slopes
        self._among, self._model = model.covariances(candidates, candidates), model

    def gains(self) -> np.ndarray:
        """As shares of the largest, or all 0 if the model has no doubts left."""
        variances = self._among.diagonal()
        gains = np.vecdot(self._shared, self._shared) / (variances.clip(0) + self._model.noise)
        gains[variances < _CLEAR * self._model.rounding] = 0
        return gains / (gains.max() or 1)

    def settle(self, candidate: int) -> None:
        if (variance := self._among[candidate, candidate]) >= _CLEAR * self._model.rounding:
            lesson = self._among[candidate] / (variance + self._model.noise)
            self._shared -= np.outer(lesson, self._shared[candidate])
            self._among -= np.outer(lesson, self._among[candidate])


def informative(
    space: Space, runs: RunHistory, pending: np.ndarray, n: int, rng: np.random.Generator
) -> np.ndarray:
    """Points that each add most to those before: n, or fewer if no model has doubts left."""
    fitted = runs.take(rng.permutation(np.flatnonzero(~runs.failed))[:MOST_RUNS])
    taken = np.vstack([runs.points, pending])
    references = space.spread(qmc.Sobol(len(space.variables), seed=rng).random(_REFERENCES))
    candidates = space.candidates(_CANDIDATES + n, rng)
    candidates = np.unique(candidates[gaps(candidates, taken) > SAME][: _CANDIDATES + n], axis=0)
    if not len(candidates):
        return candidates
    unfitted, doubts = taken[gaps(taken, fitted.points) > 0], []
    for model in _models(fitted.points, fitted.values):
        weights = _surprise(model, fitted.points, references)
        doubts.append(Doubts(model.believing(unfitted), candidates, references, weights))
    chances = _chances_of_success(runs, candidates, rng)
    chosen: list[int] = []
    while len(chosen) < n and (gains := chances * sum(each.gains() for each in doubts)).any():
        chosen.append(best := int(gains.argmax()))
        chances[best] = 0
        for each in doubts:
            each.settle(best)
    return candidates[chosen]


def _models(points: np.ndarray, values: np.ndarray) -> list[Surrogate]:
    """The plain dense network, and any better one. Alone, its bends make that one too sure."""
    if not np.ptp(values):
        return []
    (n, d), values = points.shape, values / abs(values).max()
    origin, axes = points.mean(axis=0), np.diag(1 / points.std(axis=0).clip(0.01))
    inputs, targets = (points - origin) @ axes, (values - values.mean()) / values.std()
    free = np.ones(d, bool)
    samples = Samples(inputs.T, targets[None], np.ones(n), "linear", warpable=free)
    hints = Hints(free, np.full(d, np.nan), np.ones(1, bool), np.full(1, np.nan))
    learner = Learner(samples, hints, Clock())
    if not (plain := learner.glance()):
        return []
    hypotheses = dict.fromkeys([plain, learner.warped(plain)])
    return [Surrogate(hypothesis, points, origin, axes) for hypothesis in hypotheses]


def _surprise(model: Surrogate, runs: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The squared leave-one-out errors over their variances, spread to the points near the runs."""
    nearness = (cdist(points, runs) + 1e-3) ** -4
    local = nearness @ model.surprises / nearness.sum(axis=1)
    return local + _EVEN_SHARE * local.mean()


def _chances_of_success(
    runs: RunHistory, points: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    runs = runs.take(rng.permutation(len(runs))[:MOST_RUNS])
    limit = fit_outcome(runs.points, runs.failed - 0.5, 0.0)
    # Squared, as the model is always most in doubt just where runs fail.
    return np.exp(2 * Promise(None, [limit] if limit else []).at(points))
