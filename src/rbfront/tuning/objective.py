"""The compiled objective that both optimisers minimise, and its gradient.

    value = loss + sum_j ridge[j] |w_j|^2 + penalty(centres, log radii)

A point is a flat vector, in the order of `Layout`. A quadratic loss solves the output weights at
every point (variable projection; Golub and Pereyra, 1973). For any other they are part of it.
"""

import math
from typing import NamedTuple

import numpy as np

from rbfront.network.compiled.blas import PLAIN, TRANSPOSED, gemm
from rbfront.network.compiled.compiling import kernel, summing_kernel
from rbfront.network.units import Layout, activate, center_at, radius_at, steepen
from rbfront.tuning.losses.log_loss import LOG_LOSS, log_loss
from rbfront.tuning.losses.squared_error import squared_error
from rbfront.tuning.sharing import add_gradient, place_rows, pull_back
from rbfront.tuning.workspace import Workspace, assign

# Radii stay within exp(+-30), where their squares neither overflow nor vanish.
LOG_RADIUS_LIMIT = 30.0
_MOMENT_BLOCK = 512


class Penalty(NamedTuple):
    """With D = log(radii) - log_radius, as (units, radii a unit), the penalty is

    sum(sharpness / r^2) + center * sum(c^2)
    + entry * sum(D^2) + row * sum(row sums^2) + column * sum(column sums^2) + total * sum(D)^2
    + sum(stiffness * (shared parameters - anchor)^2).
    """

    sharpness: np.ndarray  # (inputs,)
    center: float = 0.0
    log_radius: float = 0.0
    entry: float = 0.0
    row: float = 0.0
    column: float = 0.0
    total: float = 0.0
    stiffness: np.ndarray = np.zeros(0)
    anchor: np.ndarray = np.zeros(0)

    def times(self, factor: float) -> "Penalty":
        strengths = set(self._fields) - {"log_radius", "anchor"}
        return self._replace(**{name: factor * getattr(self, name) for name in strengths})


@kernel
def penalize(point: np.ndarray, layout: Layout, penalty: Penalty, half: np.ndarray) -> float:
    """Return the units' penalty, and write half its gradient."""
    m, d, s = layout.n_units, layout.n_inputs, layout.n_radii
    value, total = 0.0, 0.0
    for j in range(m):
        row = 0.0
        for at in range(center_at(layout, j, 0), center_at(layout, j, d)):
            half[at] = penalty.center * point[at]
            value += half[at] * point[at]
        for k in range(s):
            row += point[radius_at(layout, j, k)] - penalty.log_radius
        for k in range(s):
            at = radius_at(layout, j, k)
            half[at] = penalty.entry * (point[at] - penalty.log_radius) + penalty.row * row
        total += row
    for k in range(s):
        column = 0.0
        for j in range(m):
            column += point[radius_at(layout, j, k)] - penalty.log_radius
        for j in range(m):
            at = radius_at(layout, j, k)
            half[at] += penalty.column * column + penalty.total * total
            value += half[at] * (point[at] - penalty.log_radius)
    for j in range(m):
        for k in range(d):
            at = radius_at(layout, j, k)
            sharpness = penalty.sharpness[k] * math.exp(-2.0 * point[at])
            value += sharpness
            half[at] -= sharpness
    for a in range(len(penalty.anchor)):
        offset = point[layout.splines_at + a] - penalty.anchor[a]
        half[layout.splines_at + a] = penalty.stiffness[a] * offset
        value += penalty.stiffness[a] * offset * offset
    return value


@kernel
def evaluate(point: np.ndarray, work: Workspace, penalty: Penalty, half: np.ndarray) -> float:
    """Return the value at `point`, fill `work`, and start `half` with the penalty's gradient."""
    units, weights, layout = work.units, work.weights, work.layout
    (t, p), d = weights.shape, layout.n_inputs
    for j in range(layout.n_units):
        for k in range(d):
            log_radius = point[radius_at(layout, j, k)]
            if not abs(log_radius) < LOG_RADIUS_LIMIT:
                return math.inf
            units[j, k] = point[center_at(layout, j, k)]
            units[j, d + k] = math.exp(-log_radius)
    place_rows(point, work)
    activate(work.inputs, units, work.sqrt_weights, work.basis)
    given = len(point) > layout.weights_at
    if given:
        for o in range(t):
            assign(weights[o], 1.0, point[layout.weights_at + o * p :])
    # Kernels cannot take functions, so each loss registers its own on this line.
    value = log_loss(work) if work.loss == LOG_LOSS else squared_error(work, not given)
    for o in range(t):
        for j in range(p):
            value += work.ridge[j] * weights[o, j] * weights[o, j]
    return value + penalize(point, layout, penalty, half)


@summing_kernel
def propagate(work: Workspace) -> None:
    """Carry the residuals back to each unit, as `deltas` times its falloff.

    Sum their products with x - c and with (x - c)^2, for each unit and input.
    """
    (t, p), m, (d, n) = work.weights.shape, len(work.units), work.inputs.shape
    residuals, weights = work.residuals, work.weights
    gemm((PLAIN, TRANSPOSED, n, m, t, 1.0, residuals, n, weights, max(p, 1), 0.0, work.deltas, n))
    for j in range(m):
        for k in range(2 * d):
            work.moments[j, k] = 0.0
    for block in range((n + _MOMENT_BLOCK - 1) // _MOMENT_BLOCK):
        rows = slice(block * _MOMENT_BLOCK, (block + 1) * _MOMENT_BLOCK)
        for j in range(m):
            delta, phi = work.deltas[j, rows], work.basis[j, rows]
            for i in range(len(delta)):
                delta[i] *= phi[i]
            steepen(work.inputs, block * _MOMENT_BLOCK, work.units[j], delta)
            for k in range(d):
                x, center, first, second = work.inputs[k, rows], work.units[j, k], 0.0, 0.0
                for i in range(len(delta)):
                    offset = x[i] - center
                    term = delta[i] * offset
                    first += term
                    second += term * offset
                work.moments[j, k] += first
                work.moments[j, d + k] += second


@kernel
def differentiate(point: np.ndarray, work: Workspace, half: np.ndarray) -> None:
    """Complete `half`, half the gradient at the point last evaluated."""
    weights, residuals, layout = work.weights, work.residuals, work.layout
    (t, p), m, (d, n) = weights.shape, len(work.units), work.inputs.shape
    propagate(work)
    for j in range(m):
        for k in range(d):
            factor = 2.0 * work.units[j, d + k] * work.units[j, d + k]
            half[center_at(layout, j, k)] -= factor * work.moments[j, k]
            half[radius_at(layout, j, k)] -= factor * work.moments[j, d + k]
    if layout.weights_at > layout.splines_at:
        pull_back(point, work)
        add_gradient(work, half)
    if len(half) > layout.weights_at:
        tail = half[layout.weights_at :]
        gemm((TRANSPOSED, PLAIN, p, t, n, -1.0, work.basis, n, residuals, n, 0.0, tail, p))
        for o in range(t):
            for j in range(p):
                tail[o * p + j] += work.ridge[j] * weights[o, j]
