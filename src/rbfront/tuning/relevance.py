"""How much each unit matters to a fit, by the two measures of González et al. (2003), Section II.

Both look at what the trend leaves unexplained, and both honour the samples' weights.
"""

import numpy as np
from scipy.linalg.lapack import dgeqp3, dgeqrf, dgesdd

from rbfront.tuning.fit import Fit
from rbfront.tuning.selection import forward_selection


def singular_values(fit: Fit) -> np.ndarray:
    """The activation matrix's singular values (Eq. 12), one for each unit.

    A singular value belongs to no column. QR with column pivoting orders the units, each the most
    independent of those before it, and the k-th of them is given the k-th largest value.
    """
    m = fit.n_units
    units = _triangle(fit)[:m, :m]
    values = np.empty(m)
    values[dgeqp3(units)[1] - 1] = dgesdd(units, compute_uv=0)[1]
    return values


def error_reduction_ratios(fit: Fit) -> np.ndarray:
    """Each unit's share of the targets' sum of squares (Eq. 11), summed over the outputs.

        err[j] = (u[j] . y)^2 / (u[j] . u[j]) / (y . y)

    Units are orthogonalised in forward-selection order: the largest ratio goes next.
    """
    m, triangle = fit.n_units, _triangle(fit)
    explained = np.zeros(m)
    for unit, gain in forward_selection(triangle[:m, :m].T, triangle[:m, m:]):
        explained[unit] = gain
    everything = fit.samples.weighted_targets
    return explained / (np.vdot(everything, everything) or 1.0)


def _triangle(fit: Fit) -> np.ndarray:
    """Columns for the units, then the targets, with their inner products but few rows.

    This is R in the QR factorisation of [trend, units, targets], less the trend's part.
    """
    m, basis = fit.n_units, fit.basis
    stacked = np.concatenate([basis[m:], basis[:m], fit.samples.weighted_targets])
    size, n_terms = len(stacked), len(basis) - m
    factored = dgeqrf(stacked.T, overwrite_a=True)[0][:size]
    square = np.zeros((size, size))  # There may be fewer samples than columns.
    square[: len(factored)] = np.triu(factored)
    return square[n_terms:, n_terms:]
