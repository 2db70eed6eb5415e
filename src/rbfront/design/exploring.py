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


def informative(
    space: Space, runs: RunHistory, pending: np.ndarray, n: int, rng: np.random.Generator
) -> np.ndarray:
    """Points that each add most to those before: n, or fewer if the model has no doubts left."""
    fitted = runs.take(rng.permutation(np.flatnonzero(~runs.failed))[:MOST_RUNS])
    if not (model := _learned(fitted.points, fitted.values)):
        return pending[:0]
    taken = np.vstack([runs.points, pending])
    references = space.spread(qmc.Sobol(len(space.variables), seed=rng).random(_REFERENCES))
    candidates = space.candidates(_CANDIDATES + n, rng)[: 2 * _CANDIDATES + n]
    candidates = candidates[gaps(candidates, taken) > SAME]
    candidates = np.unique(candidates, axis=0)
    if not len(candidates):
        return candidates
    weights = _surprise(model, fitted.points, references)
    weights *= model.coordinates.unwarp_slopes(model.predict(references)[0][None])[0] ** 2
    model = model.believing(taken[gaps(taken, fitted.points) > 0])
    chances = _chances_of_success(runs, candidates, rng)
    shared = model.covariances(candidates, references) * np.sqrt(weights)
    among = model.covariances(candidates, candidates)
    chosen: list[int] = []
    while len(chosen) < n:
        doubtful = among.diagonal() > _CLEAR * model.rounding
        doubtful[chosen] = False
        if not doubtful.any():
            break
        variances = among.diagonal().clip(0) + model.noise
        gains = np.where(doubtful, chances * np.vecdot(shared, shared) / variances, -1)
        chosen.append(best := int(gains.argmax()))
        lesson = among[best] / variances[best]
        shared -= np.outer(lesson, shared[best])
        among -= np.outer(lesson, among[best])
    return candidates[chosen]


def _learned(points: np.ndarray, values: np.ndarray) -> Surrogate | None:
    """The dense network of a fit, with the bends and the map that pay."""
    if not np.ptp(values):
        return None
    (n, d), values = points.shape, values / abs(values).max()
    origin, axes = points.mean(axis=0), np.diag(1 / points.std(axis=0).clip(0.01))
    inputs, targets = (points - origin) @ axes, (values - values.mean()) / values.std()
    free = np.ones(d, bool)
    samples = Samples(inputs.T, targets[None], np.ones(n), "linear", warpable=free)
    hints = Hints(free, np.full(d, np.nan), np.ones(1, bool), np.full(1, np.nan))
    learner = Learner(samples, hints, Clock())
    plain = learner.glance()
    return plain and Surrogate(learner.warped(plain), points, origin, axes)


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
