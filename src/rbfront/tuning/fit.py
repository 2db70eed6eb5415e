"""A network being fitted to samples: its weights, residuals and local descent."""

import math
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from rbfront.network import Network
from rbfront.network.compiled.lanes import aligned
from rbfront.network.coordinates import PLAIN, Coordinates
from rbfront.network.predictor import row_chunks
from rbfront.network.units import Layout
from rbfront.tuning import adam, lbfgs, levenberg_marquardt
from rbfront.tuning.clock import Clock
from rbfront.tuning.objective import Penalty, differentiate, evaluate
from rbfront.tuning.samples import Samples
from rbfront.tuning.workspace import Stop, Workspace, factorize

Method = Literal["levenberg-marquardt", "l-bfgs"]

# Work is counted in nanoseconds of a nominal core, from sizes alone, so that it is repeatable.
_CALL_WORK = 60e3
_WORK_BETWEEN_CHECKS = 10e6
_EXTENT = 8.0
_DAMPING = 0.1
_SPLINE_RATE, _MAP_RATE = 0.1, 0.25  # Every unit feels these.


def step_work(samples: Samples, layout: Layout, method: Method) -> float:
    """The nominal cost of one step of `method`."""
    n, m, d, t = samples.n_rows, layout.n_units, layout.n_inputs, samples.n_outputs
    p, size, shared = (
        m + samples.n_trend_terms,
        layout.weights_at,
        layout.weights_at - layout.splines_at,
    )
    work = 2000 + n * m * (1.5 + 0.25 * d) + samples.loss.work(n, p, t) + 30 * size
    if shared:
        work += n * (0.5 * shared + 0.1 * m * d)
    if method == "levenberg-marquardt":
        size += (t - 1) * shared
        work += size * (n * (0.7 + 0.1 * p + 0.028 * size) + size * (3 + 0.012 * size))
    return work


def workspace_for(samples: Samples, layout: Layout, roughness: float, degree: int) -> Workspace:
    """`degree` is that of any splines."""
    m, d, t, n = layout.n_units, layout.n_inputs, samples.n_outputs, samples.n_rows
    p, has_map = m + samples.n_trend_terms, layout.weights_at > layout.matrix_at
    basis = aligned(p + t, n)
    basis[m:p] = samples.trend_basis
    basis[p:] = samples.weighted_targets
    warped = aligned(samples.n_inputs, n) if degree else samples.inputs
    return Workspace(
        layout=layout,
        loss=samples.loss.kernel,
        inputs=aligned(d, n) if has_map else warped,
        sqrt_weights=samples.sqrt_weights,
        basis=basis,
        ridge=np.empty(p),
        units=np.full((m, 2 * d + 1), float(roughness)),
        gram=np.empty((p + t, p + t)),
        weights=np.empty((t, p)),
        residuals=np.empty((t, n)),
        deltas=aligned(m, n),
        moments=np.empty((m, 2 * d)),
        spare=np.empty((2, n)),
        bent=samples.inputs,
        spline_terms=samples.spline_terms(degree),
        warped=warped,
        by_points=np.empty((2 * d, n if has_map or degree else 0)),
        by_warped=np.empty((samples.n_inputs if degree else 0, n)),
    )


class Fit:
    """Units on samples, with the best output weights for a quadratic loss, or else given ones.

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
        roughness: float = 0.0,
        coordinates: Coordinates = PLAIN,
    ) -> None:
        """`weights` is (units + trend terms, outputs); a quadratic loss ignores it.

        `samples` are already `bent` by the coordinates, whose splines and map are tuned here.
        """
        splines, matrix = coordinates.splines, coordinates.matrix
        (m, s), t = radii.shape, samples.n_outputs
        p, d = m + samples.n_trend_terms, len(matrix) or samples.n_inputs
        if centers.shape != (m, d) or s not in (1, d):
            raise ValueError(f"Centres {centers.shape} and radii {radii.shape} need {d} inputs.")
        self.samples, self.n_units, self.n_radii = samples, m, s
        self.roughness, self._coordinates = roughness, coordinates
        self.work_done = _CALL_WORK
        self._damping = np.array([_DAMPING])  # Kept, so that a later descent need not learn it
        self.layout = layout = Layout.of(m, d, s, splines.size, matrix.size)
        self.point = np.zeros(layout.weights_at + (0 if samples.loss.quadratic else p * t))
        self.centers, self.log_radii = layout.split(self.point)
        self.centers[:], self.log_radii[:] = centers, np.log(radii)
        shared = self.point[layout.shared]
        if shared.size:
            shared[:] = np.append(splines, matrix)
        if not samples.loss.quadratic and weights is not None:
            self.point[layout.weights_at :] = weights.T.ravel()
        self._work = work = workspace_for(samples, layout, roughness, splines.shape[1])
        self.inputs = work.inputs  # As the units see them
        # Views, which each evaluation fills. Those of rows are scaled by `sqrt_weights`.
        self.ridge, self.basis = work.ridge, work.basis[:p]  # (p,) and (p, rows)
        self.weights = self._work.weights.T  # (p, outputs): the units', then the trend's
        self.residuals = self._work.residuals  # (outputs, rows): targets less their estimates
        free = Penalty(np.zeros(d), stiffness=0 * shared, anchor=0 * shared)
        self.regularize(ridge, penalty or free)

    @property
    def loss(self) -> float:
        """The weighted sum of squared errors, or twice the negative log likelihood."""
        return self.samples.loss.value(self.residuals, self.samples)

    @property
    def mean_loss(self) -> float:
        return self.loss / self.samples.n_rows

    @property
    def coordinates(self) -> Coordinates:
        given, layout = self._coordinates, self.layout
        if layout.weights_at == layout.splines_at:
            return given
        splines = self.point[layout.splines_at : layout.matrix_at].reshape(given.splines.shape)
        matrix = self.point[layout.matrix_at : layout.weights_at].reshape(given.matrix.shape)
        return replace(given, splines=splines, matrix=matrix)

    def network(self) -> Network:
        units, m = (self.centers, np.exp(self.log_radii)), self.n_units
        return Network(*units, self.weights[:m], self.weights[m:], self.roughness, self.coordinates)

    def regularize(self, ridge: np.ndarray | float, penalty: Penalty) -> None:
        """Change the objective, and evaluate it."""
        self.ridge[:] = ridge
        self.penalty = penalty
        self._evaluate()

    def impose(self, weights: np.ndarray) -> None:
        """Replace the solved weights of a quadratic loss, until it is next evaluated."""
        self.weights[:] = weights
        self.residuals[:] = self.samples.weighted_targets - weights.T @ self.basis

    def working_basis(self, basis: np.ndarray, power: int = 1) -> np.ndarray:
        """Rows scaled, `power` times, so that least squares on them mimics the loss nearby."""
        if self.samples.loss.quadratic:  # It is its own mimic, and the product would be a copy.
            return basis
        weights = self.samples.loss.working_weights(self.residuals, self.samples)
        return basis * np.sqrt(weights) ** power

    def factor(self) -> np.ndarray:
        """A matrix whose lower triangle is the Cholesky factor of the weights' curvature."""
        work, p = self._work, len(self.ridge)
        if not self.samples.loss.quadratic:  # Otherwise solving the weights left it there.
            factorize(self.working_basis(work.basis), work.ridge, work.gram)
        return work.gram[:p, :p]

    def tune(
        self, method: Method, steps: int, tolerance: float = 1e-9, clock: Clock | None = None
    ) -> Stop:
        """Descend until steps gain under a `tolerance` share of the value. Say why it stopped."""
        if not len(self.point) or not math.isfinite(self.value):
            return Stop.CONVERGED if math.isfinite(self.value) else Stop.NON_FINITE
        self._damping[0] = min(self._damping[0], _DAMPING)
        if method == "levenberg-marquardt":
            marquardt = levenberg_marquardt.Marquardt.start(self._work, self._damping)
            descend = partial(levenberg_marquardt.descend, marquardt)
        else:
            descend = partial(lbfgs.descend, lbfgs.LBFGS.start(len(self.point), self._spreads()))
        cost, stop = step_work(self.samples, self.layout, method), Stop.STEP_LIMIT
        while steps > 0 and stop is Stop.STEP_LIMIT:
            if clock and clock.expired:
                stop = Stop.CLOCK
                break
            asked = min(steps, math.ceil(_WORK_BETWEEN_CHECKS / cost))
            taken, code = descend(self.point, self._work, self.penalty, asked, float(tolerance))
            stop, steps = Stop(code), steps - asked
            self.work_done += cost * min(taken + 1, asked)
        self.work_done += _CALL_WORK
        self._evaluate()
        return stop

    def anneal(self, steps: int, rate: float, clock: Clock) -> None:
        """So many steps of Adam, which move a centre or a log radius by at most about `rate`."""
        samples, layout, degree = self.samples, self.layout, self._work.spline_terms.shape[1]
        some = samples.take(np.arange(min(adam.BATCH, samples.n_rows)))
        batch, share = (
            workspace_for(some, layout, self.roughness, degree),
            some.n_rows / samples.n_rows,
        )
        batch.ridge[:] = share * self.ridge
        point = np.append(self.point[: layout.weights_at], self.weights.T)
        rates = np.full(len(point), rate)
        rates[layout.splines_at : layout.matrix_at] *= _SPLINE_RATE
        rates[layout.matrix_at : layout.weights_at] *= _MAP_RATE
        own, penalty = adam.Adam.start(batch, rates, steps), self.penalty.times(share)
        cost = step_work(some, layout, "l-bfgs")
        for asked in row_chunks(steps, math.ceil(_WORK_BETWEEN_CHECKS / cost)):
            if clock.expired or not adam.descend(own, point, self._work, penalty, asked.stop):
                return  # Until its rate has fallen, it may be worse than it started.
            self.work_done += cost * (asked.stop - asked.start)
        self.point[:] = point[: len(self.point)]
        self._evaluate()

    def _evaluate(self) -> None:
        self.value = evaluate(self.point, self._work, self.penalty, np.empty(len(self.point)))
        self.work_done += step_work(self.samples, self.layout, "l-bfgs")

    def _spreads(self) -> np.ndarray:
        """A cheap guess at the inverse curvature along each parameter but the weights."""
        m, d, penalty = self.n_units, self.layout.n_inputs, self.penalty
        self.factor()  # For the free weights' guess
        phi = self.working_basis(self.basis[:m])
        energy = np.vecdot(phi, phi) * np.vecdot(self.weights[:m], self.weights[:m])
        # A new unit has no weight yet, and must not be thought free to go anywhere.
        energy = 2.5 * energy[:, None] + 0.04 * energy.sum() / max(m, 1)
        sharpness = np.exp(-2 * self.log_radii)
        extent = sharpness / (1 + _EXTENT * sharpness)  # Of the data under a unit, in its radii
        by_radius = penalty.sharpness if self.n_radii == d else penalty.sharpness.sum()
        curvature = np.empty(self.layout.weights_at)
        of_centers, of_radii = self.layout.split(curvature)
        of_centers[:] = energy * sharpness * extent + penalty.center
        of_radii[:] = 1.5 * d / self.n_radii * energy * extent**2
        of_radii += penalty.entry + 2 * by_radius * sharpness
        if len(penalty.anchor):
            curvature[self.layout.shared] = self._shared_curvature() + penalty.stiffness
        return 1 / (curvature + 1e-3 * self.value / self.samples.n_rows + 1e-300)

    def _shared_curvature(self) -> np.ndarray:
        """From the squares of the rows' gradients, which estimate Fisher's information."""
        work, given = self._work, self._coordinates
        differentiate(self.point, work, np.zeros(len(self.point)))
        by_warped, by_points = work.by_warped, work.by_points[: len(given.matrix)]
        of_splines = np.repeat(np.vecdot(by_warped, by_warped) / 2, given.splines.shape[1])
        of_matrix = np.repeat(np.vecdot(by_points, by_points), given.matrix.shape[1])
        noise = np.mean(self.residuals**2) + 1e-300 if self.samples.loss.has_noise else 1.0
        return np.append(of_splines, of_matrix) / noise
