"""The Kalman filter of a level, a damped slope and waves (Harvey, 1989).

The state is the level, the slope, and a pair for each wave that turns by its angle at each step.
A value is the level, plus the first of each pair, plus noise.
"""

import numpy as np

from rbfront.network.compiled.compiling import inner, kernel


@inner
def _advance(rows: np.ndarray, damping: float, turns: np.ndarray) -> None:
    """Multiply by the transition matrix from the left, in place."""
    for j in range(rows.shape[1]):
        rows[1, j] *= damping
        rows[0, j] += rows[1, j]
    for k in range(len(turns)):
        cosine, sine = turns[k, 0], turns[k, 1]
        for j in range(rows.shape[1]):
            first, second = rows[2 * k + 2, j], rows[2 * k + 3, j]
            rows[2 * k + 2, j] = cosine * first + sine * second
            rows[2 * k + 3, j] = cosine * second - sine * first


@kernel
def run_filter(
    values: np.ndarray,
    mean: np.ndarray,
    covariance: np.ndarray,
    damping: float,
    turns: np.ndarray,
    drifts: np.ndarray,
    noise: float,
    jump: float,
    reader: np.ndarray,
    gain: np.ndarray,
    found: np.ndarray,
) -> None:
    """Update `mean` (states, 1) and `covariance` in place with the values, which may be NaN.

    `found` (3, steps) receives each value's prediction and variance, and `reader` times the state
    after it. A miss of over `jump` deviations moves the level alone, and leaves the season intact.
    """
    n_states = len(mean)
    for t in range(len(values)):
        _advance(mean, damping, turns)
        _advance(covariance, damping, turns)
        for i in range(n_states):
            for j in range(i):
                covariance[i, j], covariance[j, i] = covariance[j, i], covariance[i, j]
        _advance(covariance, damping, turns)
        for i in range(n_states):
            covariance[i, i] += drifts[i]
            gain[i] = 0.0
        predicted, variance = 0.0, noise
        for j in range(0, n_states, 2):
            predicted += mean[j, 0]
            for i in range(n_states):
                gain[i] += covariance[j, i]
        for j in range(0, n_states, 2):
            variance += gain[j]
        found[0, t], found[1, t], found[2, t] = predicted, variance, 0.0
        if not np.isnan(values[t]):
            miss = values[t] - predicted
            if miss**2 > jump**2 * variance:
                covariance[0, 0] += miss**2
                gain[0] += miss**2
                variance += miss**2
            for i in range(n_states):
                share = gain[i] / variance
                mean[i, 0] += share * miss
                for j in range(n_states):
                    covariance[i, j] -= share * gain[j]
        for i in range(n_states):
            found[2, t] += reader[i] * mean[i, 0]
