"""Levenberg-Marquardt on centres, log radii and coordinates, with the weights projected out.

The Jacobian is Kaufman's (1975): each derivative of the basis, less its projection on the basis.
Damping is measured in each unit's own radii, so that a unit that matters little cannot fly off,
and relative to the value, so that it vanishes as a fit becomes exact.
"""

import math
from typing import NamedTuple

import numpy as np

from rbfront.network.compiled.blas import PLAIN, TRANSPOSED, UPPER, gemm, potrf, potrs, syrk
from rbfront.network.compiled.compiling import inner, kernel
from rbfront.network.compiled.lanes import aligned
from rbfront.network.compiled.products import gram_of
from rbfront.network.units import center_at, radius_at, steepen
from rbfront.tuning.objective import Penalty, differentiate, evaluate, propagate
from rbfront.tuning.sharing import factors, pull_back
from rbfront.tuning.workspace import Stop, Workspace, add_scaled, assign, dot

_MOST_DAMPING = 1e8


class Marquardt(NamedTuple):
    """A resumable descent."""

    damping: np.ndarray  # One number, updated in place
    jacobian: np.ndarray
    shares: np.ndarray  # Of each basis function in each row of the Jacobian
    curvature: np.ndarray
    damped: np.ndarray
    vectors: np.ndarray

    @classmethod
    def start(cls, work: Workspace, damping: np.ndarray) -> "Marquardt":
        size, p, n = work.layout.weights_at, len(work.ridge), len(work.sqrt_weights)
        # A shared parameter has a row of the Jacobian for each output.
        rows = size + (len(work.weights) - 1) * (size - work.layout.splines_at)
        buffers = map(np.empty, [(rows, p), (rows, rows), (size, size), (5, size)])
        return cls(damping, aligned(rows, n), *buffers)


@inner
def _jacobian(work: Workspace, jacobian: np.ndarray) -> None:
    """The derivative of each unit's activations by each of its parameters."""
    (d, n), layout, falloff = work.inputs.shape, work.layout, work.spare[0]
    for j in range(layout.n_units):
        assign(falloff, 1.0, work.basis[j])
        steepen(work.inputs, 0, work.units[j], falloff)
        for k in range(layout.n_radii):
            assign(jacobian[radius_at(layout, j, k)], 0.0, falloff)
        for k in range(d):
            x, center, factor = work.inputs[k], work.units[j, k], 2 * work.units[j, d + k] ** 2
            by_center = jacobian[center_at(layout, j, k)]
            by_radius = jacobian[radius_at(layout, j, k)]
            for i in range(n):
                offset = x[i] - center
                slope = factor * falloff[i] * offset
                by_center[i] = slope
                by_radius[i] += slope * offset


@inner
def _shared_jacobian(point: np.ndarray, work: Workspace, jacobian: np.ndarray) -> None:
    """The derivative of each output by each shared parameter. It overwrites the residuals."""
    layout, residuals, count = work.layout, work.residuals, len(point) - work.layout.splines_at
    for o in range(len(residuals) if count else 0):
        for other in range(len(residuals)):
            for i in range(residuals.shape[1]):
                residuals[other, i] = -1.0 if other == o else 0.0
        propagate(work)
        pull_back(point, work)
        for at in range(layout.splines_at, len(point)):
            (first, second), row = factors(work, at), jacobian[at + o * count]
            for i in range(len(row)):
                row[i] = first[i] * second[i]


@inner
def _sum_over_outputs(work: Workspace, penalty: Penalty, out: np.ndarray) -> None:
    """Gather the shared parameters' rows of the products into those of the first output."""
    layout, t = work.layout, len(work.weights)
    count = layout.weights_at - layout.splines_at
    for a in range(layout.splines_at, layout.weights_at):
        for b in range(a + 1):
            total, j = 0.0, b // (layout.n_inputs + layout.n_radii)
            for o in range(t):
                if b < layout.splines_at:
                    total += work.weights[o, j] * out[a + o * count, b]
                else:
                    total += out[a + o * count, b + o * count]
            out[a, b] = total
        out[a, a] += penalty.stiffness[a - layout.splines_at]


@inner
def _curvature(
    work: Workspace, penalty: Penalty, jacobian: np.ndarray, shares: np.ndarray, out: np.ndarray
) -> None:
    """Write the lower triangle of the Gauss-Newton matrix."""
    (size, n), (t, p) = jacobian.shape, work.weights.shape
    layout = work.layout
    m, d, s = layout.n_units, layout.n_inputs, layout.n_radii
    _jacobian(work, jacobian)
    # Subtracting the projection from the rows, not from their products, keeps twice the digits.
    gemm((TRANSPOSED, PLAIN, p, size, n, 1.0, work.basis, n, jacobian, n, 0.0, shares, p))
    potrs((UPPER, p, size, work.gram, p + t, shares, p))
    gemm((PLAIN, PLAIN, n, size, p, -1.0, work.basis, n, shares, p, 1.0, jacobian, n))
    gram_of(jacobian, out)
    for j in range(p):
        root = math.sqrt(work.ridge[j])
        for a in range(size):
            shares[a, j] *= root
    syrk((UPPER, TRANSPOSED, size, p, 1.0, shares, p, 1.0, out, size))
    _sum_over_outputs(work, penalty, out)
    for j in range(m):
        for other in range(j + 1):
            coupling = 0.0
            for o in range(t):
                coupling += work.weights[o, j] * work.weights[o, other]
            first, last = center_at(layout, other, 0), center_at(layout, other + 1, 0)
            for a in range(center_at(layout, j, 0), center_at(layout, j + 1, 0)):
                row = out[a, first:last]
                for b in range(len(row)):
                    row[b] *= coupling
            for k in range(s):
                row = out[radius_at(layout, j, k), radius_at(layout, other, 0) :]
                for b in range(s):
                    row[b] += penalty.total + (penalty.row if j == other else 0.0)
                row[k] += penalty.column
        for k in range(d):
            center, radius = center_at(layout, j, k), radius_at(layout, j, k)
            sharpness = penalty.sharpness[k] * work.units[j, d + k] ** 2
            out[center, center] += penalty.center
            out[radius, radius] += 2 * sharpness + penalty.entry * s / d


@kernel
def descend(
    own: Marquardt, point: np.ndarray, work: Workspace, penalty: Penalty, steps: int, tol: float
) -> tuple[int, int]:
    """Move `point` until steps gain under the share `tol`. Return their number, and a `Stop`."""
    damping, jacobian, shares, curvature, damped, vectors = own
    size, layout, d = len(point), work.layout, len(work.inputs)
    metric = vectors[4]
    half, trial_half, step, trial = vectors[0], vectors[1], vectors[2], vectors[3]
    value = evaluate(point, work, penalty, half)
    for taken in range(steps):
        differentiate(point, work, half)
        _shared_jacobian(point, work, jacobian)
        _curvature(work, penalty, jacobian, shares, curvature)
        for a in range(layout.splines_at, size):
            metric[a] = value
        for j in range(layout.n_units):
            for k in range(d):
                metric[center_at(layout, j, k)] = value * work.units[j, d + k] ** 2
                metric[radius_at(layout, j, k)] = value
        growth, trial_value = 2.0, math.inf
        while True:
            for a in range(size):
                assign(damped[a, : a + 1], 1.0, curvature[a])
                damped[a, a] += damping[0] * metric[a] + 1e-15 * curvature[a, a]
            if potrf((UPPER, size, damped, size)) == 0:
                assign(step, -1.0, half)
                potrs((UPPER, size, 1, damped, size, step, size))
                assign(trial, 1.0, point)
                add_scaled(trial, 1.0, step)
                trial_value = evaluate(trial, work, penalty, trial_half)
                if trial_value < value:
                    break
            damping[0] *= growth
            growth *= 2.0
            if damping[0] > _MOST_DAMPING:
                finite = math.isfinite(dot(half, half))
                return taken, (Stop.NO_DESCENT if finite else Stop.NON_FINITE).value
        # Nielsen's (1999) rule: relax by how well the quadratic model foresaw the gain.
        gain, foreseen = value - trial_value, -dot(step, half)
        for a in range(size):
            foreseen += damping[0] * metric[a] * step[a] * step[a]
        miss = 2 * gain / foreseen - 1
        damping[0] *= max(1 / 3, 1 - miss * miss * miss)
        value = trial_value
        assign(point, 1.0, trial)
        assign(half, 1.0, trial_half)
        if gain <= tol * value:
            return taken, Stop.CONVERGED.value
    return steps, Stop.STEP_LIMIT.value
