"""A network being fitted to samples: its weights, residuals and local descent."""

import math
from typing import Literal

import numpy as np

from rbfront.network import Network
from rbfront.network.compiled.lanes import aligned
from rbfront.tuning.clock import Clock
from rbfront.tuning.lbfgs import LBFGS
from rbfront.tuning.levenberg_marquardt import LevenbergMarquardt
from rbfront.tuning.objective import Penalty, Workspace, evaluate, factorize
from rbfront.tuning.samples import Samples

Method = Literal["levenberg-marquardt", "l-bfgs"]

# Work is counted in nanoseconds of a nominal core, from sizes alone, so that it is repeatable.
_CALL_WORK = 60e3
_WORK_BETWEEN_CHECKS = 10e6
_EXTENT = 8.0
_DAMPING = 0.1


def step_work(samples: Samples, n_units: int, n_radii: int, method: Method) -> float:
    """The nominal cost of one step of `method`."""
    n, d, t = samples.n_rows, samples.n_inputs, samples.n_outputs
    p, size = n_units + samples.n_trend_terms, n_units * (d + n_radii)
    solving = (
        n * t * (12 + 0.15 * p) if samples.log_loss else p * (n * (0.02 * p + 0.3 * t) + 4 * p)
    )
    work = 2000 + n * n_units * (1.5 + 0.25 * d) + solving + 30 * size
    if method == "levenberg-marquardt":
        work += size * (n * (0.7 + 0.1 * p + 0.028 * size) + size * (3 + 0.012 * size))
    return work


class Fit:
    """Units on samples, with the best output weights for squared error, or given ones for log loss.

    This is a mutable scratch object; `network()` takes an immutable snapshot.
    """

    def __init__(
        self,
        samples: Samples,
        centers: np.ndarray,
        radii: np.ndarray,
        weights: np.ndarray | None = None,
        ridge: np.ndarray | float = 0.0,
        penalty: Penalty | None = None,
    ) -> None:
        """`weights` is (units + trend terms, outputs); only log loss needs it."""
        (m, s), d, t, n = radii.shape, samples.n_inputs, samples.n_outputs, samples.n_rows
        p = m + samples.n_trend_terms
        if centers.shape != (m, d) or s not in (1, d):
            raise ValueError(f"Centres {centers.shape} and radii {radii.shape} need {d} inputs.")
        self.samples, self.n_units, self.n_radii = samples, m, s
        self.work_done = _CALL_WORK
        self._damping = np.array([_DAMPING])  # Kept, so that a later descent need not learn it
        self.point = np.zeros(m * (d + s) + p * t * samples.log_loss)
        self._units = self.point[: m * (d + s)].reshape(m, d + s)
        self._units[:, :d] = centers
        self._units[:, d:] = np.log(radii)
        if samples.log_loss and weights is not None:
            self.point[m * (d + s) :] = weights.T.ravel()
        basis = aligned(p + t, n)
        basis[m:p] = samples.trend_basis
        basis[p:] = samples.weighted_aims
        self._work = Workspace(
            samples.inputs,
            samples.roots,
            basis,
            np.empty(p),
            np.empty((m, 2 * d)),
            np.empty((p + t, p + t)),
            np.empty((t, p)),
            np.empty((t, n)),
            np.empty((m, n)),
            np.empty((m, 2 * d)),
            np.empty((2, n)),
            s,
            samples.log_loss,
        )
        self.regularize(ridge, penalty or Penalty(np.zeros(d)))

    @property
    def centers(self) -> np.ndarray:
        return self._units[:, : self.samples.n_inputs]

    @property
    def log_radii(self) -> np.ndarray:
        return self._units[:, self.samples.n_inputs :]

    @property
    def ridge(self) -> np.ndarray:
        return self._work.ridge

    @property
    def basis(self) -> np.ndarray:
        """(units + trend terms, rows), scaled by the samples' `roots`."""
        return self._work.basis[: len(self.ridge)]

    @property
    def weights(self) -> np.ndarray:
        """(units + trend terms, outputs)."""
        return self._work.weights.T

    @property
    def residuals(self) -> np.ndarray:
        """(outputs, rows): aims less outputs or probabilities, scaled by `roots`."""
        return self._work.residuals

    @property
    def loss(self) -> float:
        """The weighted sum of squared errors, or twice the negative log likelihood."""
        if not self.samples.log_loss:
            return float(np.vdot(self.residuals, self.residuals))
        logs = np.log(np.maximum(self._probabilities(), 1e-16))
        return float(-2 * (self.samples.aims * logs).sum(axis=0) @ self.samples.weights)

    @property
    def mean_loss(self) -> float:
        return self.loss / self.samples.n_rows

    def network(self) -> Network:
        m = self.n_units
        return Network(self.centers, np.exp(self.log_radii), self.weights[:m], self.weights[m:])

    def regularize(self, ridge: np.ndarray | float, penalty: Penalty) -> None:
        """Change the objective, and evaluate it."""
        self._work.ridge[:] = ridge
        self.penalty = penalty
        self._evaluate()

    def impose(self, weights: np.ndarray) -> None:
        """Replace the solved weights of a squared-error fit, until it is next evaluated."""
        self.weights[:] = weights
        self.residuals[:] = self.samples.weighted_aims - weights.T @ self.basis

    def curvature_roots(self) -> np.ndarray:
        """Row scales under which least squares on `basis` mimics the loss near this fit."""
        if not self.samples.log_loss:
            return np.ones(self.samples.n_rows)
        p = self._probabilities()
        return np.sqrt((p * (1 - p)).mean(axis=0) + 1e-3)

    def factor(self) -> np.ndarray:
        """A matrix whose lower triangle is the Cholesky factor of the weights' curvature."""
        work, p = self._work, len(self.ridge)
        if self.samples.log_loss:
            factorize(work.basis * self.curvature_roots(), work.ridge, work.gram)
        return work.gram[:p, :p]

    def tune(
        self, method: Method, steps: int, tolerance: float = 1e-9, clock: Clock | None = None
    ) -> bool:
        """Descend, and return whether steps stopped gaining a `tolerance` share of the value."""
        if not len(self.point) or not math.isfinite(self.value):
            return True
        self._damping[0] = min(self._damping[0], _DAMPING)
        descent = (
            LevenbergMarquardt(self.point, self._work, self.penalty, self._damping)
            if method == "levenberg-marquardt"
            else LBFGS(self.point, self._work, self.penalty, self._spreads())
        )
        cost = step_work(self.samples, self.n_units, self.n_radii, method)
        converged = False
        while steps > 0 and not converged and not (clock and clock.expired):
            asked = min(steps, math.ceil(_WORK_BETWEEN_CHECKS / cost))
            taken = descent.run(asked, float(tolerance))
            converged, steps = taken < asked, steps - asked
            self.work_done += cost * (taken + converged)
        self.work_done += _CALL_WORK
        self._evaluate()
        return converged

    def _probabilities(self) -> np.ndarray:
        return self.samples.aims - self.residuals / self.samples.roots

    def _evaluate(self) -> None:
        self.value = evaluate(self.point, self._work, self.penalty, np.empty(len(self.point)))
        self.work_done += step_work(self.samples, self.n_units, self.n_radii, "l-bfgs")

    def _spreads(self) -> np.ndarray:
        """A cheap guess at the inverse curvature along each centre and log radius."""
        m, d, penalty = self.n_units, self.samples.n_inputs, self.penalty
        phi = self.basis[:m]
        if self.samples.log_loss:
            self.factor()
            phi = phi * self.curvature_roots()
        energy = np.vecdot(phi, phi) * np.vecdot(self.weights[:m], self.weights[:m])
        # A new unit has no weight yet, and must not be thought free to go anywhere.
        energy = 2.5 * energy[:, None] + 0.04 * energy.sum() / max(m, 1)
        sharpness = np.exp(-2 * self.log_radii)
        extent = sharpness / (1 + _EXTENT * sharpness)  # Of the data under a unit, in its radii
        by_radius = penalty.sharpness if self.n_radii == d else penalty.sharpness.sum()
        curvature = np.empty_like(self._units)
        curvature[:, :d] = energy * sharpness * extent + penalty.center
        curvature[:, d:] = 1.5 * d / self.n_radii * energy * extent**2
        curvature[:, d:] += penalty.entry + 2 * by_radius * sharpness
        return 1 / (curvature.ravel() + 1e-3 * self.value / self.samples.n_rows + 1e-300)
