"""Whether a wide table rests on a few inputs, or a little on all of them."""

import math
from itertools import islice

import numpy as np

from rbfront.tuning.samples import Samples
from rbfront.tuning.selection import forward_selection

MOST_INPUTS = 256  # That a dense network is fitted on
_FEWEST_INPUTS, _MOST_ROWS = 12, 1000


def few_inputs(samples: Samples) -> np.ndarray | None:
    """The inputs of a few slopes that have more evidence than a ridge on all, if any do.

    With over four rows an input, the dense network finds them unaided.
    """
    samples, d = samples.take(slice(_MOST_ROWS)), samples.n_inputs
    if d < max(samples.n_rows / 4, _FEWEST_INPUTS):
        return None
    X, y = _centered(samples)
    cost, few = _cost_of_few(X, y) if y.any() else (math.inf, [])
    return np.sort(few[:MOST_INPUTS]) if few and cost < _cost_of_all(X, y) else None


def mostly_idle(samples: Samples) -> bool:
    """Whether a table is wide, and most of its inputs on their own say nothing of the targets."""
    if samples.n_inputs < _FEWEST_INPUTS:
        return False
    X, y = _centered(samples.take(slice(10 * _MOST_ROWS)))
    X, y = (rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-300) for rows in (X, y))
    chi_squares = X.shape[1] * ((X @ y.T) ** 2).max(axis=1)
    return bool(np.median(chi_squares) < 2 + 2 * math.log(len(y)))


def _centered(samples: Samples) -> tuple[np.ndarray, np.ndarray]:
    X, y = (rows - samples.mean(rows)[:, None] for rows in (samples.inputs, samples.targets))
    return X * samples.sqrt_weights, y * samples.sqrt_weights


def _cost_of_all(X: np.ndarray, y: np.ndarray) -> float:
    """Twice the negative log evidence of the best ridge regression, up to a constant."""
    t, n = y.shape
    variances, axes = np.linalg.eigh(X.T @ X + 1.0)  # The ones are the bias.
    ratios = 1 + np.logspace(-6, 6, 49)[:, None] * np.maximum(variances, 0) / n
    squares = (((y @ axes) ** 2).sum(axis=0) / ratios).sum(axis=1)
    return float((t * (n * np.log(squares) + np.log(ratios).sum(axis=1))).min())


def _cost_of_few(X: np.ndarray, y: np.ndarray) -> tuple[float, list[int]]:
    """The same for forward selection, by Chen and Chen's (2008) extended BIC, and its inputs."""
    (t, n), d = y.shape, len(X)
    total = float(np.vdot(y, y))
    chosen: list[int] = []
    least: tuple[float, list[int]] = math.inf, []
    left = (1 + 1e-12) * total  # The excess keeps it positive when the fit is exact.
    steps = islice(forward_selection(X, y.T), min(n // 4, d // 3))
    for count, (best, gain) in enumerate(steps, 1):
        chosen, left = [*chosen, best], left - gain
        choices = 2 * math.log(math.comb(d, count))
        # Each slope also costs the digits to which the rows pin it down.
        digits = t * count * math.log(n * total / (left * count))
        least = min(least, (t * n * math.log(left) + choices + digits, chosen))
    return least
