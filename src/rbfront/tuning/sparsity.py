"""Whether a wide table's trend rests on a few inputs, or a little on all of them."""

import math
from itertools import islice

import numpy as np

from rbfront.tuning.samples import Samples
from rbfront.tuning.selection import forward_selection

_FEWEST_INPUTS, _MOST_ROWS = 12, 1000


def sparse_slopes(samples: Samples) -> np.ndarray | None:
    """(inputs, outputs), mostly zero, if a few slopes have more evidence than a ridge on all.

    With over four rows an input it matters little, and is not examined.
    """
    n, d = samples.n_rows, samples.n_inputs
    wide = d >= max(n / 4, _FEWEST_INPUTS) and n <= _MOST_ROWS
    if not wide or not samples.loss.has_noise:
        return None
    X, y = (
        (rows - np.average(rows, axis=1, weights=samples.weights)[:, None]) * samples.sqrt_weights
        for rows in (samples.inputs, samples.targets)
    )
    if not y.any():
        return None
    cost, few = _cost_of_few(X, y)
    if not cost < _cost_of_all(X, y):
        return None
    slopes = np.zeros((d, samples.n_outputs))
    slopes[few] = np.linalg.lstsq(X[few].T, y.T)[0]
    return slopes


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
