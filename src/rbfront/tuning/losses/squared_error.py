"""Squared error, the loss of regression."""

import math
from typing import TYPE_CHECKING

import numpy as np

from rbfront.network import Network
from rbfront.network.compiled.blas import UPPER, potrs
from rbfront.network.compiled.compiling import inner
from rbfront.tuning.losses.base import Beliefs, Variance
from rbfront.tuning.workspace import Workspace, add_scaled, assign, dot, factorize

if TYPE_CHECKING:
    from rbfront.tuning.samples import Samples


def rmse(mean_loss: float, scale: np.ndarray | float) -> float:
    """In the target's units, or standardised for several."""
    return math.sqrt(mean_loss) * _unit(scale)


def _unit(scale: np.ndarray | float) -> float:
    return float(np.ravel(scale)[0]) if np.size(scale) == 1 else 1.0


class SquaredError:
    kernel, quadratic, has_noise, softmax = 0, True, True, False
    least_loss, heaviest_row = 2e-6**2, 0.01
    choice_price, focus_price = 0.02, 0.015
    beliefs = Beliefs(
        weights=Variance(0.33, 9.0, 0.14, 5.0, 0.15),
        slopes=Variance(2.25, 0.5),
        sharpness=Variance(0.28, 100.0, 0.6, 0.7, 0.01),
        radius=2.2,
        center=0.08,
        overall=2.2,
        by_unit=0.7,
        by_input=0.9,
        remainder=0.75,
    )

    def value(self, residuals: np.ndarray, samples: "Samples") -> float:
        return float(np.vdot(residuals, residuals))

    def link(self, outputs: np.ndarray) -> np.ndarray:
        return outputs

    def working_weights(self, residuals: np.ndarray, samples: "Samples") -> np.ndarray:
        return np.ones(samples.n_rows)

    def curvature_bound(self, estimates: np.ndarray) -> float:
        return 1.0

    def work(self, n_rows: int, n_terms: int, n_outputs: int) -> float:
        return n_terms * (n_rows * (0.02 * n_terms + 0.3 * n_outputs) + 4 * n_terms)

    def weight_count(self, n_inputs: int, n_outputs: int) -> float:
        """It stands for its unit's centre and radii too: few with few inputs, shared by outputs."""
        return min(max(n_inputs, 1.5) / 8, 1) * (0.2 + 0.8 / n_outputs)

    def multiple(self, n_outputs: int) -> int:
        return n_outputs

    def output_scale(self, network: Network, samples: "Samples") -> float:
        return 1.0

    def row_losses(self, outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return ((outputs - targets) ** 2).mean(axis=0)

    def error(self, mean_loss: float, scale: np.ndarray | float) -> float:
        return rmse(mean_loss, scale)

    def report(
        self, stage: str, outputs: np.ndarray, rows: "Samples", scale: np.ndarray, names: list[str]
    ) -> dict[str, float]:
        losses, residuals = self.row_losses(outputs, rows.targets), rows.targets - outputs
        loss, se = float(rows.mean(losses)), rows.standard_error(losses)
        return {
            f"{stage}_error": rmse(loss, scale),
            f"{stage}_se": se / (2 * math.sqrt(loss)) * _unit(scale) if loss else 0.0,
            "largest_error": float(np.abs(residuals).max()) * _unit(scale),
        } | dict(zip(names, (np.sqrt(rows.mean(residuals**2)) * scale).tolist(), strict=True))


@inner
def squared_error(work: Workspace, solves: bool) -> float:
    basis, weights, residuals = work.basis, work.weights, work.residuals
    t, p = weights.shape
    if solves and p:
        factorize(basis, work.ridge, work.gram)
        for o in range(t):
            assign(weights[o], 1.0, work.gram[p + o])
        potrs((UPPER, p, t, work.gram, p + t, weights, p))
    loss = 0.0
    for o in range(t):
        assign(residuals[o], 1.0, basis[p + o])
        for j in range(p):
            add_scaled(residuals[o], -weights[o, j], basis[j])
        loss += dot(residuals[o], residuals[o])
    return loss
