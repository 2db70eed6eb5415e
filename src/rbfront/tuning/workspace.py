"""What the kernels of tuning share: their buffers, why they stop, and a little linear algebra."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from rbfront.network.compiled.blas import UPPER, potrf
from rbfront.network.compiled.compiling import inner, kernel, summing_kernel
from rbfront.network.compiled.products import gram_of
from rbfront.network.units import Layout

# Added to the Gram matrix's diagonal, relative to it: the least that rounding lets Cholesky bear.
JITTER = 4e-15


class Stop(IntEnum):
    """Why a descent stopped."""

    CONVERGED, NO_DESCENT, NON_FINITE, STEP_LIMIT, CLOCK = range(5)

    @property
    def is_final(self) -> bool:
        """Whether more steps would be of no use."""
        return self not in (Stop.STEP_LIMIT, Stop.CLOCK)


class Workspace(NamedTuple):
    """The data and buffers of one size: m units, p basis functions, d inputs, t outputs, n rows."""

    layout: Layout
    loss: int  # A `Loss.kernel`
    inputs: np.ndarray  # (d, n) as the units see them
    sqrt_weights: np.ndarray  # (n,) of the samples
    basis: np.ndarray  # (p + t, n) units, trend terms, then targets, all scaled by `sqrt_weights`
    ridge: np.ndarray  # (p,)
    units: np.ndarray  # (m, 2d + 1), as `pack_units` makes them
    gram: np.ndarray  # (p + t, p + t) whose lower (p, p) corner ends as the Cholesky factor
    weights: np.ndarray  # (t, p)
    residuals: np.ndarray  # (t, n) scaled by `sqrt_weights`
    deltas: np.ndarray  # (m, n) the residuals, propagated back to each unit
    moments: np.ndarray  # (m, 2d)
    spare: np.ndarray  # (2, n)
    # For the r inputs that are read. Without a stage, what it would write is what it would read.
    bent: np.ndarray  # (r, n)
    spline_terms: np.ndarray  # (r, degree, n)
    warped: np.ndarray  # (r, n)
    by_points: np.ndarray  # (2d, n), of which the first d rows are the gradient by `inputs`
    by_warped: np.ndarray  # (r, n)


@inner
def add_scaled(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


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
