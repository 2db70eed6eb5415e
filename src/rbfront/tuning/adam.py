"""Adam (Kingma and Ba, 2015) on small batches, for many noisy rows.

A batch stays in the processor's cache and needs no Gram matrix, and one pass over the rows takes
many steps. The rate rises briefly and then falls to zero, which averages out the batches' noise.
"""

import math
from typing import NamedTuple

import numpy as np

from rbfront.network.compiled.compiling import inner, kernel
from rbfront.tuning.objective import Penalty, differentiate, evaluate
from rbfront.tuning.workspace import Workspace, assign

BATCH = 128
_MOMENTUM, _SQUARES_MOMENTUM = 0.9, 0.98
_RISING_SHARE = 0.1


class Adam(NamedTuple):
    """A resumable descent of a fixed length, over rows that are in random order."""

    batch: Workspace
    rates: np.ndarray  # The longest move of each parameter in a step
    counts: np.ndarray  # Steps taken, and in all
    vectors: np.ndarray  # Half the gradient, and the running means of it and of its square

    @classmethod
    def start(cls, batch: Workspace, rates: np.ndarray, steps: int) -> "Adam":
        return cls(batch, rates, np.array([0, steps]), np.zeros((3, len(rates))))


@inner
def _load(work: Workspace, start: int, batch: Workspace) -> None:
    assign(batch.sqrt_weights, 1.0, work.sqrt_weights[start:])
    for j in range(work.layout.n_units, len(work.basis)):
        assign(batch.basis[j], 1.0, work.basis[j, start:])
    for k in range(len(work.bent)):
        assign(batch.bent[k], 1.0, work.bent[k, start:])
        for b in range(work.spline_terms.shape[1]):
            assign(batch.spline_terms[k, b], 1.0, work.spline_terms[k, b, start:])


@kernel
def descend(own: Adam, point: np.ndarray, work: Workspace, penalty: Penalty, until: int) -> bool:
    """Go on to step `until`, unless a value is not finite. The penalties are a batch's share."""
    batch, rates, counts, vectors = own
    half, mean, square = vectors[0], vectors[1], vectors[2]
    n, size = len(work.sqrt_weights), len(batch.sqrt_weights)
    while counts[0] < until:
        _load(work, min(counts[0] * size % n, n - size), batch)
        if not math.isfinite(evaluate(point, batch, penalty, half)):
            return False
        differentiate(point, batch, half)
        counts[0] += 1
        done = counts[0] / (counts[1] + 1)
        pace = min(done / _RISING_SHARE, (1 - done) / (1 - _RISING_SHARE))
        pace *= math.sqrt(1 - _SQUARES_MOMENTUM ** counts[0]) / (1 - _MOMENTUM ** counts[0])
        for a in range(len(point)):
            mean[a] += (1 - _MOMENTUM) * (half[a] - mean[a])
            square[a] += (1 - _SQUARES_MOMENTUM) * (half[a] * half[a] - square[a])
            point[a] -= pace * rates[a] * mean[a] / math.sqrt(square[a] + 1e-12)
    return True
