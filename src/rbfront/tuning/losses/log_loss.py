"""Log loss after a softmax, the default search's loss for classes."""

import math

import numpy as np

from rbfront.network import Network
from rbfront.network.compiled.blas import PLAIN, gemm
from rbfront.network.compiled.compiling import inner
from rbfront.network.compiled.lanes import LANES, decayed, load, store
from rbfront.network.predictor import softmax
from rbfront.tuning.losses.base import Beliefs, Variance
from rbfront.tuning.losses.classes import Classes
from rbfront.tuning.samples import Samples
from rbfront.tuning.workspace import Workspace, add_scaled, assign, dot

LOG_LOSS = 1


class LogLoss(Classes):
    kernel, quadratic = LOG_LOSS, False
    beliefs = Beliefs(
        weights=Variance(25.0, 4.0, 0.3, 0.8, 0.15),
        slopes=Variance(8.0, 2.5, 0.0, 1.25),
        sharpness=Variance(0.15, 15.0, 0.2, 0.6, 0.03),
        radius=1.1,
        center=0.2,
        overall=5.0,
        by_unit=0.2,
        by_input=1.0,
        remainder=4.0,
    )

    def value(self, residuals: np.ndarray, samples: Samples) -> float:
        logs = np.log(np.maximum(_probabilities(residuals, samples), 1e-16))
        return float(-2 * (samples.smoothed_targets * logs).sum(axis=0) @ samples.weights)

    def link(self, outputs: np.ndarray) -> np.ndarray:
        return softmax(outputs, axis=0)

    def working_weights(self, residuals: np.ndarray, samples: Samples) -> np.ndarray:
        p = _probabilities(residuals, samples)
        return (p * (1 - p)).mean(axis=0) + 1e-3

    def curvature_bound(self, estimates: np.ndarray) -> np.ndarray:
        return 2 * (estimates * (1 - estimates)).max(axis=0) + 1e-2

    def work(self, n_rows: int, n_terms: int, n_outputs: int) -> float:
        return n_rows * n_outputs * (12 + 0.15 * n_terms)

    def weight_count(self, n_inputs: int, n_outputs: int) -> float:
        return 1.0

    def multiple(self, n_outputs: int) -> int:
        return 2

    def output_scale(self, network: Network, samples: Samples) -> float:
        return 1.0


def _probabilities(residuals: np.ndarray, samples: Samples) -> np.ndarray:
    return samples.smoothed_targets - residuals / samples.sqrt_weights


@inner
def log_loss(work: Workspace) -> float:
    """Twice the weighted negative log likelihood, the counterpart of squared error."""
    basis, residuals, sqrt_weights = work.basis, work.residuals, work.sqrt_weights
    (t, p), n = work.weights.shape, basis.shape[1]
    peak, total = work.spare[0], work.spare[1]
    gemm((PLAIN, PLAIN, n, t, p, 1.0, basis, n, work.weights, max(p, 1), 0.0, residuals, n))
    assign(peak, 1.0, residuals[0])
    assign(total, 0.0, sqrt_weights)
    for o in range(t):
        row = residuals[o]
        for i in range(n):
            peak[i] = max(peak[i], row[i])
    loss = 0.0
    for o in range(t):
        row = residuals[o]
        for i in range(n):
            row[i] = peak[i] - row[i]
        loss += dot(row, basis[p + o])
        for i in range(n):
            row[i] /= sqrt_weights[i]
        for i in range(0, n, LANES):
            store(row, i, decayed(load(row, i)))
        add_scaled(total, 1.0, row)
    for i in range(n):
        loss += sqrt_weights[i] * sqrt_weights[i] * math.log(total[i])
        total[i] = sqrt_weights[i] / total[i]
    for o in range(t):
        row, target = residuals[o], basis[p + o]
        for i in range(n):
            row[i] = target[i] - row[i] * total[i]
    return 2.0 * loss
