"""A dense network with a unit on each run, as a Gaussian process that can be asked and told."""

import math
from copy import copy

import numpy as np
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist

from rbfront.network.coordinates import PLAIN, Coordinates
from rbfront.network.units import profile_expression
from rbfront.tuning.clock import Clock
from rbfront.tuning.dense import groups as make
from rbfront.tuning.dense.descent import Group, Hypothesis, descend
from rbfront.tuning.dense.inducing import cholesky
from rbfront.tuning.dense.likelihood import Likelihood
from rbfront.tuning.samples import Samples

MOST_RUNS = 300  # That a model is fitted to. The dense network takes these as one block.
_MOST_CURVED = 20  # Coordinates that can have a quadratic trend
_WILDEST = 1e12  # In typical deviations. A penalty such as 1e30 would flatten all other values.
_UNSEEN = -30.0  # The relevance of a term that only the trend reads


class Surrogate:
    """Its values are bent and standardised, and so in the same order as the outcomes.

    covariance = variance * (profile(|metric @ (w - w')|^2) + 1 + trend * t(w . w'))

    Here w = bend((x - origin) @ axes), and t(p) is p, or (1 + p / 2)^2 for a quadratic trend.
    """

    def __init__(
        self,
        hypothesis: Hypothesis,
        points: np.ndarray,
        origin: np.ndarray,
        axes: np.ndarray,
        curved: bool = False,
    ) -> None:
        evaluation, d = hypothesis.evaluation, axes.shape[1]
        self._origin, self._axes, self._curved = origin, axes, curved
        self._covariance, self._variance = evaluation.covariance, evaluation.variances[0]
        self.coordinates: Coordinates = hypothesis.bends
        self._bends = self.coordinates if evaluation.bent_inputs else PLAIN
        self._metric = self._covariance.metric[:d, :d] if curved else self._covariance.metric
        self._least = self._covariance.least_noise(len(points))
        self._runs = self._warped(points)
        self._centers = self._runs @ self._metric.T
        self._whitener, self._weights = evaluation.blocks.factor[0], evaluation.blocks.weights[0, 0]
        self.rounding = self._variance * self._least
        self.noise = self._variance * self._covariance.noise + self.rounding
        # For each run: its bent value, that without noise, and its squared leave-one-out z-score
        self.targets = evaluation.targets[0, 0]
        self.smoothed = self.targets - self._weights * evaluation.blocks.noise[0]
        self.surprises = self._weights**2 / (evaluation.blocks.precision[0] * self._variance)

    def predict(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean, and the standard deviation without noise."""
        warped = self._warped(points)
        shared = self._prior(warped, self._runs)
        left = 2 + self._trend(np.vecdot(warped, warped))
        left -= ((shared @ self._whitener.T) ** 2).sum(axis=1)
        return shared @ self._weights, np.sqrt(self._variance * left.clip(self._least))

    def with_slopes(self, point: np.ndarray) -> tuple[float, float, np.ndarray, np.ndarray]:
        """`predict` at one point, then both gradients. It is for inputs that are not bent."""
        w, trend = (point - self._origin) @ self._axes, self._covariance.trend
        offsets, products = self._metric @ w - self._centers, self._runs @ w
        squares, own = np.vecdot(offsets, offsets), w @ w
        units = profile_expression(squares, self._covariance.roughness)
        shared = units + 1 + self._trend(products)
        whitened = self._whitener @ shared
        left = max(2 + self._trend(own) - whitened @ whitened, self._least)
        deviation = math.sqrt(self._variance * left)

        falloffs = units / np.sqrt(1 + self._covariance.roughness * squares)
        mixes = np.array([self._weights, whitened @ self._whitener])
        by_w = trend * (mixes * (1 + self._curved * products / 2)) @ self._runs
        by_w -= 2 * (mixes * falloffs) @ offsets @ self._metric
        by_left = trend * (1 + self._curved * own / 2) * w - by_w[1]
        by_deviation = self._axes @ by_left * (self._variance / deviation)
        return shared @ self._weights, deviation, self._axes @ by_w[0], by_deviation

    def covariances(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Of the errors at two sets of points."""
        a, b = self._warped(first), self._warped(second)
        known_a, known_b = (self._prior(w, self._runs) @ self._whitener.T for w in (a, b))
        return self._variance * (self._prior(a, b) - known_a @ known_b.T)

    def believing(self, points: np.ndarray) -> "Surrogate":
        """As if these had been run, with the results that it predicts."""
        if not len(points):
            return self
        warped, after = self._warped(points), copy(self)
        known = self._prior(warped, self._runs) @ self._whitener.T
        left = self._prior(warped, warped) - known @ known.T
        root = cholesky(left, self.noise / self._variance)
        rows = np.hstack([-known @ self._whitener, np.eye(len(points))])
        rows = solve_triangular(root, rows, lower=True, check_finite=False)
        after._whitener = np.vstack([np.pad(self._whitener, ((0, 0), (0, len(points)))), rows])
        after._weights = np.pad(self._weights, (0, len(points)))
        after._runs = np.vstack([self._runs, warped])
        after._centers = after._runs @ self._metric.T
        return after

    def _warped(self, points: np.ndarray) -> np.ndarray:
        return self._bends.bent(((points - self._origin) @ self._axes).T).T

    def _prior(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        squares = cdist(a @ self._metric.T, b @ self._metric.T, "sqeuclidean")
        return profile_expression(squares, self._covariance.roughness) + 1 + self._trend(a @ b.T)

    def _trend(self, products: np.ndarray) -> np.ndarray:
        return self._covariance.trend * ((1 + products / 2) ** 2 if self._curved else products)


def fit_outcome(
    points: np.ndarray, outcomes: np.ndarray, level: float, turn: bool = False
) -> tuple[Surrogate, float] | None:
    """A surrogate with a quadratic trend and a learned bend, and where it has the outcome `level`.

    With `turn`, the units lie along the axes of the bowl that fits best. None if nothing varies.
    """
    if len(points) < 2:
        return None
    (n, d), middle = points.shape, np.median(outcomes)
    offsets = np.append(outcomes, level) - middle
    if typical := np.median(abs(offsets[:n])):
        offsets = offsets.clip(-_WILDEST * typical, _WILDEST * typical)
    if not np.ptp(offsets[:n]):
        return None
    offsets /= abs(offsets[:n]).max()
    targets = (offsets - offsets[:n].mean()) / offsets[:n].std()
    origin, spreads = points.mean(axis=0), points.std(axis=0)
    # Along an input that the runs hardly vary, the model must not see great distances.
    axes = np.diag(1 / spreads.clip(1e-4 * spreads.max() + 1e-12))
    if (curved := d <= _MOST_CURVED) and turn:
        axes = axes @ _bowl_axes((points - origin) @ axes, targets[:n])
    inputs = (points - origin) @ axes
    terms = _quadratic_terms(inputs) if curved else inputs
    excess = targets[:n] - targets[:n].min()
    skew = math.log(excess.max() / np.median(excess)) if np.median(excess) else 0.0
    groups = make.for_values(d, exact=False) | {
        "scale": Group.about(-0.5 - 0.5 * math.log(d), 1.2),
        "relevance": Group.about(np.where(np.arange(terms.shape[1]) < d, 0, _UNSEEN), 1.0),
        "roughness": Group.about(0.0, 2.0),
        "trend": Group.about(-1.0, 5.0),
        "target_bends": Group.about(0.0, 3.0).starting(skew),
    }
    # The level rides along as a row that is not fitted, which keeps it clear of the bend's pole.
    samples = Samples(np.vstack([terms, terms[0]]).T, targets[None], np.ones(n + 1), "linear")
    likelihood = Likelihood(samples, np.arange(n)[None], np.ones(1, bool))
    if not (hypothesis := descend(likelihood, groups, Clock())):
        return None
    surrogate = Surrogate(hypothesis, points, origin, axes, curved)
    return surrogate, float(surrogate.coordinates.sums_for(targets[None, n:])[0, 0])


def _quadratic_terms(w: np.ndarray) -> np.ndarray:
    """Terms whose inner product is (1 + w . w' / 2)^2. The first are w itself."""
    i, j = np.triu_indices(w.shape[1])
    products = w[:, i] * w[:, j] * np.where(i == j, 0.5, math.sqrt(0.5))
    return np.hstack([w, np.ones((len(w), 1)), products])


def _bowl_axes(w: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The principal axes of a quadratic, fitted with more care the lower the value is."""
    d, excess = w.shape[1], values - values.min()
    care = 1 / (excess + np.quantile(excess, 0.3) + 1e-12)
    terms = _quadratic_terms(w) * care[:, None]
    gram = terms.T @ terms
    gram += 1e-6 * gram.diagonal().mean() * np.eye(len(gram))
    upper = np.zeros((d, d))
    upper[np.triu_indices(d)] = np.linalg.solve(gram, terms.T @ (excess * care))[d + 1 :]
    upper *= np.where(np.eye(d), 0.5, math.sqrt(0.5))
    return np.linalg.eigh(upper + upper.T)[1]
