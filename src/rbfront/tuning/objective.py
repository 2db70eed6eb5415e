"""The compiled objective that both optimisers minimise, and its gradient.

    value = loss + sum_j ridge[j] |w_j|^2 + penalty(centres, log radii)

A point is a flat vector: each unit's centre and log radii in turn. For squared error the output
weights are solved exactly at every point (variable projection; Golub and Pereyra, 1973). For log
loss they follow the units in the vector, one output after another.
"""

import math
from typing import NamedTuple

import numpy as np

from rbfront.network.compiled.blas import PLAIN, TRANSPOSED, UPPER, gemm, potrf, potrs
from rbfront.network.compiled.compiling import inner, kernel, summing_kernel
from rbfront.network.compiled.kernels import activate, add_scaled, decay
from rbfront.network.compiled.products import gram_of

# Added to the Gram matrix's diagonal, relative to it: the least that rounding lets Cholesky bear.
JITTER = 4e-15
# Radii stay within exp(+-30), where their squares neither overflow nor vanish.
LOG_RADIUS_LIMIT = 30.0
_MOMENT_BLOCK = 512


class Penalty(NamedTuple):
    """With D = log(radii) - log_radius, as (units, radii a unit), the penalty is

    sum(sharpness / r^2) + center * sum(c^2)
    + entry * sum(D^2) + row * sum(row sums^2) + column * sum(column sums^2) + total * sum(D)^2.
    """

    sharpness: np.ndarray  # (inputs,)
    center: float = 0.0
    log_radius: float = 0.0
    entry: float = 0.0
    row: float = 0.0
    column: float = 0.0
    total: float = 0.0


class Workspace(NamedTuple):
    """The data and buffers of one size: m units, p basis functions, d inputs, t outputs, n rows."""

    inputs: np.ndarray  # (d, n)
    roots: np.ndarray  # (n,) square roots of the sample weights
    basis: np.ndarray  # (p + t, n) units, trend terms, then targets, all scaled by `roots`
    ridge: np.ndarray  # (p,)
    units: np.ndarray  # (m, 2d) centres and reciprocal radii
    gram: np.ndarray  # (p + t, p + t) whose lower (p, p) corner ends as the Cholesky factor
    weights: np.ndarray  # (t, p)
    residuals: np.ndarray  # (t, n) scaled by `roots`
    pulls: np.ndarray  # (m, n)
    moments: np.ndarray  # (m, 2d)
    spare: np.ndarray  # (2, n)
    n_radii: int
    log_loss: bool


@summing_kernel
def dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@inner
def assign(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] = factor * source[i]


@kernel
def factorize(basis: np.ndarray, ridge: np.ndarray, gram: np.ndarray) -> None:
    """Form basis @ basis.T and factor its ridged leading corner, with more jitter until it can."""
    size, p = len(basis), len(ridge)
    jitter = JITTER
    while True:
        gram_of(basis, gram)
        for j in range(p):
            gram[j, j] += ridge[j] + jitter * (gram[j, j] + 1e-6)
        if potrf((UPPER, p, gram, size)) == 0 or jitter > 1.0:
            return
        jitter *= 10.0


@inner
def _squared_error(work: Workspace) -> float:
    basis, weights, residuals = work.basis, work.weights, work.residuals
    t, p = weights.shape
    factorize(basis, work.ridge, work.gram)
    for o in range(t):
        assign(weights[o], 1.0, work.gram[p + o])
        assign(residuals[o], 1.0, basis[p + o])
    if p:
        potrs((UPPER, p, t, work.gram, p + t, weights, p))
    loss = 0.0
    for o in range(t):
        for j in range(p):
            add_scaled(residuals[o], -weights[o, j], basis[j])
        loss += dot(residuals[o], residuals[o])
    return loss


@inner
def _log_loss(work: Workspace) -> float:
    """Twice the weighted negative log likelihood, the counterpart of squared error."""
    basis, residuals, roots = work.basis, work.residuals, work.roots
    (t, p), n = work.weights.shape, basis.shape[1]
    peak, total = work.spare[0], work.spare[1]
    gemm((PLAIN, PLAIN, n, t, p, 1.0, basis, n, work.weights, max(p, 1), 0.0, residuals, n))
    assign(peak, 1.0, residuals[0])
    assign(total, 0.0, roots)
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
            row[i] /= roots[i]
        decay(row)
        add_scaled(total, 1.0, row)
    for i in range(n):
        loss += roots[i] * roots[i] * math.log(total[i])
        total[i] = roots[i] / total[i]
    for o in range(t):
        row, target = residuals[o], basis[p + o]
        for i in range(n):
            row[i] = target[i] - row[i] * total[i]
    return 2.0 * loss


@kernel
def penalize(
    point: np.ndarray, m: int, d: int, s: int, penalty: Penalty, half: np.ndarray
) -> float:
    """Return the penalty of m units with s radii each, and write half its gradient."""
    value, total = 0.0, 0.0
    for j in range(m):
        at, row = j * (d + s), 0.0
        for k in range(at, at + d):
            half[k] = penalty.center * point[k]
            value += half[k] * point[k]
        for k in range(at + d, at + d + s):
            row += point[k] - penalty.log_radius
        for k in range(at + d, at + d + s):
            half[k] = penalty.entry * (point[k] - penalty.log_radius) + penalty.row * row
        total += row
    for k in range(d, d + s):
        column = 0.0
        for j in range(m):
            column += point[j * (d + s) + k] - penalty.log_radius
        for j in range(m):
            at = j * (d + s) + k
            half[at] += penalty.column * column + penalty.total * total
            value += half[at] * (point[at] - penalty.log_radius)
    for j in range(m):
        for k in range(d):
            at = j * (d + s) + d + k % s
            sharpness = penalty.sharpness[k] * math.exp(-2.0 * point[at])
            value += sharpness
            half[at] -= sharpness
    return value


@kernel
def evaluate(point: np.ndarray, work: Workspace, penalty: Penalty, half: np.ndarray) -> float:
    """Return the value at `point`, fill `work`, and start `half` with the penalty's gradient."""
    units, weights, s = work.units, work.weights, work.n_radii
    (t, p), m, d = weights.shape, len(units), len(work.inputs)
    for j in range(m):
        for k in range(d):
            log_radius = point[j * (d + s) + d + k % s]
            if not abs(log_radius) < LOG_RADIUS_LIMIT:
                return math.inf
            units[j, k] = point[j * (d + s) + k]
            units[j, d + k] = math.exp(-log_radius)
    activate(work.inputs, units, work.roots, work.basis)
    if work.log_loss:
        for o in range(t):
            assign(weights[o], 1.0, point[m * (d + s) + o * p :])
        value = _log_loss(work)
    else:
        value = _squared_error(work)
    for o in range(t):
        for j in range(p):
            value += work.ridge[j] * weights[o, j] * weights[o, j]
    return value + penalize(point, m, d, s, penalty, half)


@summing_kernel
def _moments(work: Workspace) -> None:
    """Sum pulls * basis * (x - c) and pulls * basis * (x - c)^2 for each unit and input."""
    m, (d, n) = len(work.units), work.inputs.shape
    for j in range(m):
        for k in range(2 * d):
            work.moments[j, k] = 0.0
    for block in range((n + _MOMENT_BLOCK - 1) // _MOMENT_BLOCK):
        rows = slice(block * _MOMENT_BLOCK, (block + 1) * _MOMENT_BLOCK)
        for j in range(m):
            pull, phi = work.pulls[j, rows], work.basis[j, rows]
            for i in range(len(pull)):
                pull[i] *= phi[i]
            for k in range(d):
                x, center, first, second = work.inputs[k, rows], work.units[j, k], 0.0, 0.0
                for i in range(len(pull)):
                    offset = x[i] - center
                    term = pull[i] * offset
                    first += term
                    second += term * offset
                work.moments[j, k] += first
                work.moments[j, d + k] += second


@kernel
def differentiate(work: Workspace, half: np.ndarray) -> None:
    """Complete `half`, half the gradient at the point last evaluated."""
    weights, residuals, s = work.weights, work.residuals, work.n_radii
    (t, p), m, (d, n) = weights.shape, len(work.units), work.inputs.shape
    gemm((PLAIN, TRANSPOSED, n, m, t, 1.0, residuals, n, weights, max(p, 1), 0.0, work.pulls, n))
    _moments(work)
    for j in range(m):
        for k in range(d):
            factor = 2.0 * work.units[j, d + k] * work.units[j, d + k]
            half[j * (d + s) + k] -= factor * work.moments[j, k]
            half[j * (d + s) + d + k % s] -= factor * work.moments[j, d + k]
    if work.log_loss and p:
        tail = half[m * (d + s) :]
        gemm((TRANSPOSED, PLAIN, p, t, n, -1.0, work.basis, n, residuals, n, 0.0, tail, p))
        for o in range(t):
            for j in range(p):
                tail[o * p + j] += work.ridge[j] * weights[o, j]
