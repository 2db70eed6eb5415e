"""Unregularised least-squares output weights, as the published searches use them.

Rows are reduced to the triangular factor R of [basis | targets], which has the same solutions and
residuals as they have. Unlike the normal equations, this does not square the condition number, so
a slow, rank-revealing decomposition is needed only where the basis is all but dependent.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.linalg import qr_multiply, solve_triangular

from rbfront.network import Network
from rbfront.network.compiled.compiling import kernel, summing_kernel
from rbfront.network.units import BLOCK, activate_unit, pack_units
from rbfront.tuning.samples import Samples

# Singular values under this share of the largest are rounding, and count as zero.
CUTOFF = 1e-13
# No singular value is cut below this estimated condition number, even if it is 100 times too low.
_SAFE_CONDITION = 0.01 / CUTOFF


def minimum_norm(basis: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Of the weights that fit equally well, the shortest: those of the pseudo-inverse."""
    return np.linalg.lstsq(basis, targets, rcond=CUTOFF)[0]


def basic(basis: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Those of MATLAB's slash: zero for each term that QR with column pivoting finds redundant."""
    rotated, triangle, order = qr_multiply(basis, targets.T, pivoting=True)
    pivots = np.abs(np.diag(triangle))
    rank = np.count_nonzero(pivots > CUTOFF * pivots[0])
    weights = np.zeros(targets.shape)
    if rank:
        weights[order[:rank]] = solve_triangular(triangle[:rank, :rank], rotated.T[:rank])
    return weights


def solve_factor(
    factor: np.ndarray,
    n_terms: int,
    if_dependent: Callable[[np.ndarray, np.ndarray], np.ndarray] = minimum_norm,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights (terms, outputs), and each output's sum of squared residuals.

    `factor` is the square, upper triangular R of a matrix whose first `n_terms` columns are the
    basis and whose others are the targets.
    """
    basis, targets = factor[:n_terms, :n_terms], factor[:n_terms, n_terms:]
    squares = (factor[n_terms:, n_terms:] ** 2).sum(axis=0)
    if not n_terms:
        return targets, squares
    if _well_conditioned(factor, n_terms, np.empty(n_terms)):
        return solve_triangular(basis, targets, check_finite=False), squares
    weights = if_dependent(basis, targets)
    return weights, squares + ((basis @ weights - targets) ** 2).sum(axis=0)


def solve_network(
    samples: Samples, centers: np.ndarray, radii: np.ndarray
) -> tuple[Network, float]:
    """Return the minimum-norm network with these units, and its weighted sum of squares."""
    m, units = len(centers), pack_units(centers, radii)
    factor = _sum_squares(samples, units, np.array([m]), np.empty(1))
    weights, squares = solve_factor(factor, m + samples.n_trend_terms)
    return Network(centers, radii, weights[:m], weights[m:]), float(squares.sum())


def squared_errors(
    samples: Samples, centers: np.ndarray, radii: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """`solve_network`'s error for many networks, whose units are given one network after another.

    It needs no weights unless a basis is ill conditioned, and its memory does not grow with rows.
    """
    errors = np.empty(len(sizes))
    _sum_squares(samples, pack_units(centers, radii), sizes, errors)
    for i in np.flatnonzero(np.isnan(errors)):
        own = slice(start := sizes[:i].sum(), start + sizes[i])
        errors[i] = solve_network(samples, centers[own], radii[own])[1]
    return errors


def _sum_squares(
    samples: Samples, units: np.ndarray, sizes: np.ndarray, errors: np.ndarray
) -> np.ndarray:
    """Fill `errors`, with NaN where a basis is ill conditioned. Return the last factor."""
    width = int(sizes.max()) + samples.n_trend_terms + samples.n_outputs
    factor, block = np.empty((width, width)), np.empty((width, BLOCK))
    rows = samples.inputs, samples.sqrt_weights, samples.trend_basis, samples.weighted_targets
    _factor_each(*rows, units, sizes.astype(np.int64), factor, block, np.empty(width), errors)
    return factor


@kernel
def _factor_each(
    inputs: np.ndarray,
    sqrt_weights: np.ndarray,
    trend: np.ndarray,
    targets: np.ndarray,
    units: np.ndarray,
    sizes: np.ndarray,
    factor: np.ndarray,
    block: np.ndarray,
    probe: np.ndarray,
    errors: np.ndarray,
) -> None:
    first = 0
    for network in range(len(sizes)):
        m = sizes[network]
        n_terms = m + len(trend)
        width = n_terms + len(targets)
        for j in range(width):
            for k in range(width):
                factor[j, k] = 0.0
        for index in range((len(sqrt_weights) + BLOCK - 1) // BLOCK):
            start = index * BLOCK
            scale = sqrt_weights[start : start + BLOCK]
            for j in range(width):
                column = block[j, : len(scale)]
                if j < m:
                    activate_unit(inputs, start, units[first + j], sqrt_weights, column)
                else:
                    source = trend[j - m, start:] if j < n_terms else targets[j - n_terms, start:]
                    for i in range(len(column)):
                        column[i] = source[i]
            _absorb(factor, block, width, len(scale))
        total = 0.0
        for j in range(n_terms, width):
            for k in range(j, width):
                total += factor[j, k] * factor[j, k]
        errors[network] = total if _well_conditioned(factor, n_terms, probe) else math.nan
        first += m


@summing_kernel
def _absorb(factor: np.ndarray, block: np.ndarray, width: int, count: int) -> None:
    """Fold `count` more samples, one a column of `block`, into R by Householder reflections."""
    for j in range(width):
        v, tail = block[j], 0.0
        for i in range(count):
            tail += v[i] * v[i]
        if tail < 1e-200:  # Nothing to reflect, and the reciprocal below could overflow.
            continue
        top = factor[j]
        norm = math.copysign(math.sqrt(top[j] * top[j] + tail), top[j])
        head = top[j] + norm
        gain, top[j] = 1 / (norm * head), -norm
        k = j + 1
        while k + 3 < width:  # Four columns a pass share the loads of `v`.
            a, b, c, d = block[k], block[k + 1], block[k + 2], block[k + 3]
            p, q, r, s = head * top[k], head * top[k + 1], head * top[k + 2], head * top[k + 3]
            for i in range(count):
                p, q, r, s = p + v[i] * a[i], q + v[i] * b[i], r + v[i] * c[i], s + v[i] * d[i]
            p, q, r, s = gain * p, gain * q, gain * r, gain * s
            top[k], top[k + 1] = top[k] - p * head, top[k + 1] - q * head
            top[k + 2], top[k + 3] = top[k + 2] - r * head, top[k + 3] - s * head
            for i in range(count):
                x = v[i]
                a[i], b[i], c[i], d[i] = a[i] - p * x, b[i] - q * x, c[i] - r * x, d[i] - s * x
            k += 4
        for last in range(k, width):
            a, p = block[last], head * top[last]
            for i in range(count):
                p += v[i] * a[i]
            p *= gain
            top[last] -= p * head
            for i in range(count):
                a[i] -= p * v[i]


@summing_kernel
def _well_conditioned(factor: np.ndarray, n: int, probe: np.ndarray) -> bool:
    """Judge R's leading n columns by the estimate of Cline, Moler, Stewart and Wilkinson (1979).

    Solve R'z = e, picking each e = +-1 so that z grows, and then Rw = z. Then |w| / |z| is close
    to the norm of R's inverse. A zero pivot gives infinity or NaN, and so False.
    """
    size = before = after = 0.0
    for j in range(n):
        probe[j] = 0.0
    for j in range(n):
        row, rest = factor[j, j:n], probe[j:n]
        z = (rest[0] + math.copysign(1.0, rest[0])) / row[0]
        for k in range(len(row)):
            rest[k] -= z * row[k]
            size += row[k] * row[k]
        rest[0] = z
        before += z * z
    for j in range(n - 1, -1, -1):
        row, rest, w = factor[j, j + 1 : n], probe[j + 1 : n], probe[j]
        for k in range(len(row)):
            w -= row[k] * rest[k]
        probe[j] = w / factor[j, j]
        after += probe[j] * probe[j]
    return n == 0 or size * (after / before) < _SAFE_CONDITION**2
