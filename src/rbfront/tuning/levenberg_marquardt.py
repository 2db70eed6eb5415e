"""Levenberg-Marquardt on centres and log radii, with the weights projected out.

The Jacobian is Kaufman's (1975): each derivative of the basis, less its projection on the basis.
Damping is measured in each unit's own radii, so that a unit that matters little cannot fly off,
and relative to the value, so that it vanishes as a fit becomes exact.
"""

import math

import numpy as np

from rbfront.network.compiled.blas import PLAIN, TRANSPOSED, UPPER, gemm, potrf, potrs, syrk
from rbfront.network.compiled.compiling import inner, kernel
from rbfront.network.compiled.kernels import add_scaled
from rbfront.network.compiled.lanes import aligned
from rbfront.network.compiled.products import gram_of
from rbfront.tuning.objective import Penalty, Workspace, assign, differentiate, dot, evaluate

_MOST_DAMPING = 1e8


class LevenbergMarquardt:
    """A resumable descent from `point`, which it updates in place, as it does `damping[0]`."""

    def __init__(
        self, point: np.ndarray, work: Workspace, penalty: Penalty, damping: np.ndarray
    ) -> None:
        size, p, n = len(point), len(work.ridge), len(work.roots)
        self._arguments = (
            point,
            work,
            penalty,
            damping,
            aligned(size, n),
            np.empty((size, p)),
            np.empty((2, size, size)),
            np.empty((5, size)),
        )

    def run(self, steps: int, tolerance: float) -> int:
        """Return the steps taken: fewer than asked once one gains under `tolerance`, relatively."""
        return _descend(*self._arguments, steps, tolerance)


@inner
def _jacobian(work: Workspace, jacobian: np.ndarray) -> None:
    """The derivative of each unit's activations by each of its parameters."""
    (d, n), s = work.inputs.shape, work.n_radii
    for j in range(len(work.units)):
        phi = work.basis[j]
        for k in range(s):
            assign(jacobian[j * (d + s) + d + k], 0.0, phi)
        for k in range(d):
            x, center, factor = work.inputs[k], work.units[j, k], 2 * work.units[j, d + k] ** 2
            by_center, by_radius = jacobian[j * (d + s) + k], jacobian[j * (d + s) + d + k % s]
            for i in range(n):
                offset = x[i] - center
                slope = factor * phi[i] * offset
                by_center[i] = slope
                by_radius[i] += slope * offset


@inner
def _curvature(
    work: Workspace, penalty: Penalty, jacobian: np.ndarray, shares: np.ndarray, out: np.ndarray
) -> None:
    """Write the lower triangle of the Gauss-Newton matrix."""
    (size, n), (t, p) = jacobian.shape, work.weights.shape
    m, d, s = len(work.units), len(work.inputs), work.n_radii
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
    for j in range(m):
        for other in range(j + 1):
            coupling = 0.0
            for o in range(t):
                coupling += work.weights[o, j] * work.weights[o, other]
            for a in range(d + s):
                row = out[j * (d + s) + a, other * (d + s) : (other + 1) * (d + s)]
                for b in range(d + s):
                    row[b] *= coupling
                if a >= d:
                    for b in range(d, d + s):
                        row[b] += penalty.total + (penalty.row if j == other else 0.0)
                    row[a] += penalty.column
        for k in range(d):
            center, radius = j * (d + s) + k, j * (d + s) + d + k % s
            sharpness = penalty.sharpness[k] * work.units[j, d + k] ** 2
            out[center, center] += penalty.center
            out[radius, radius] += 2 * sharpness + penalty.entry * s / d


@kernel
def _descend(
    point: np.ndarray,
    work: Workspace,
    penalty: Penalty,
    damping: np.ndarray,
    jacobian: np.ndarray,
    shares: np.ndarray,
    matrices: np.ndarray,
    vectors: np.ndarray,
    steps: int,
    tolerance: float,
) -> int:
    size, d, s = len(point), len(work.inputs), work.n_radii
    curvature, damped = matrices[0], matrices[1]
    half, trial_half, step, trial, metric = (
        vectors[0],
        vectors[1],
        vectors[2],
        vectors[3],
        vectors[4],
    )
    value = evaluate(point, work, penalty, half)
    for taken in range(steps):
        differentiate(work, half)
        _curvature(work, penalty, jacobian, shares, curvature)
        for a in range(size):
            k = a % (d + s)
            metric[a] = value * (work.units[a // (d + s), d + k] ** 2 if k < d else 1.0)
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
                return taken
        # Nielsen's (1999) rule: relax by how well the quadratic model foresaw the gain.
        gain, foreseen = value - trial_value, -dot(step, half)
        for a in range(size):
            foreseen += damping[0] * metric[a] * step[a] * step[a]
        miss = 2 * gain / foreseen - 1
        damping[0] *= max(1 / 3, 1 - miss * miss * miss)
        value = trial_value
        assign(point, 1.0, trial)
        assign(half, 1.0, trial_half)
        if gain <= tolerance * value:
            return taken
    return steps
