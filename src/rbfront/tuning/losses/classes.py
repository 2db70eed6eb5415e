"""How any fit to classes is judged, and the published searches' least squares on them."""

import math

import numpy as np

from rbfront.network import Network
from rbfront.tuning.losses.squared_error import SquaredError
from rbfront.tuning.samples import Samples

_MOST_ROWS = 5000  # Plenty to fit one factor


class Classes:
    """The part of a `Loss` that judges logits against one-hot targets, by log loss."""

    has_noise, softmax = False, True
    least_loss, heaviest_row = 0.02, 0.1  # The few rows of a rare class may be meant to count.
    # Log loss rests on a few rows near the boundary, so it moves much more than accuracy does.
    choice_price, focus_price = 0.015, 0.015

    def row_losses(self, outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
        logits = outputs - outputs.max(axis=0)
        return np.log(np.exp(logits).sum(axis=0)) - (logits * targets).sum(axis=0)

    def error(self, mean_loss: float, scale: np.ndarray | float) -> float:
        return mean_loss

    def report(
        self, stage: str, outputs: np.ndarray, rows: Samples, scale: np.ndarray, names: list[str]
    ) -> dict[str, float]:
        losses = self.row_losses(outputs, rows.targets)
        hits = outputs.argmax(axis=0) == rows.targets.argmax(axis=0)
        return {
            f"{stage}_error": float(rows.mean(losses)),
            f"{stage}_se": rows.standard_error(losses),
            f"{stage}_accuracy": float(rows.mean(hits)),
        }


class ClassScores(Classes, SquaredError):
    """Least squares on one-hot targets. One factor then makes logits of the scores."""

    def output_scale(self, network: Network, samples: Samples) -> float:
        samples = samples.take(_scaling_rows(samples))
        return logit_scale(network.outputs(samples.inputs), samples)


def _scaling_rows(samples: Samples) -> slice:
    return slice(None, None, math.ceil(samples.n_rows / _MOST_ROWS))


def logit_scale(scores: np.ndarray, samples: Samples) -> float:
    """The factor that makes calibrated logits of (classes, rows) scores, which keeps their order.

    It minimises log loss against labels smoothed by one pseudo-row, so it is finite even when
    every row is classified rightly.
    """
    from scipy.optimize import minimize_scalar  # Slow to import, and only classes need it.

    some = _scaling_rows(samples)
    scores, weights, n = scores[:, some], samples.weights[some], samples.n_rows
    targets = (samples.targets[:, some] * n + 1 / samples.n_outputs) / (n + 1)

    def loss(log_scale: float) -> float:
        return weights @ Classes().row_losses(scores * np.exp(log_scale), targets)

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 5), options={"xatol": 1e-3}).x))
