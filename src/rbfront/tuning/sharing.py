"""The compiled stages that all units share: a spline for each input, and the linear map."""

import numpy as np

from rbfront.network.compiled.blas import PLAIN, TRANSPOSED, gemm
from rbfront.network.compiled.compiling import inner
from rbfront.tuning.workspace import Workspace, add_scaled, assign, dot


@inner
def place_rows(point: np.ndarray, work: Workspace) -> None:
    """Fill the warped inputs, the trend's terms and the points that the units see."""
    layout, (d, degree, n) = work.layout, work.spline_terms.shape
    for k in range(d if degree else 0):
        row = work.warped[k]
        assign(row, 1.0, work.bent[k])
        for b in range(degree):
            add_scaled(row, point[layout.splines_at + k * degree + b], work.spline_terms[k, b])
        if len(work.ridge) > layout.n_units + 1:
            term = work.basis[layout.n_units + 1 + k]
            for i in range(n):
                term[i] = row[i] * work.sqrt_weights[i]
    if layout.weights_at > layout.matrix_at:
        matrix, size = point[layout.matrix_at :], layout.n_inputs
        gemm((PLAIN, PLAIN, n, size, d, 1.0, work.warped, n, matrix, d, 0.0, work.inputs, n))


@inner
def pull_back(point: np.ndarray, work: Workspace) -> None:
    """From `deltas` times the falloffs, to half the loss's gradient by each row's z and w."""
    layout, (d, n), (t, p) = work.layout, work.warped.shape, work.weights.shape
    m, size, pulls, sums = layout.n_units, layout.n_inputs, work.moments, work.by_points
    for j in range(m):
        for k in range(size):
            pulls[j, size + k] = 2.0 * work.units[j, size + k] ** 2
            pulls[j, k] = pulls[j, size + k] * work.units[j, k]
    gemm((PLAIN, TRANSPOSED, n, 2 * size, m, 1.0, work.deltas, n, pulls, 2 * size, 0.0, sums, n))
    for k in range(size):
        row, total, z = sums[k], sums[size + k], work.inputs[k]
        for i in range(n):
            row[i] = z[i] * total[i] - row[i]
    if layout.matrix_at == layout.splines_at:
        return
    if layout.weights_at > layout.matrix_at:
        matrix = point[layout.matrix_at :]
        gemm((PLAIN, TRANSPOSED, n, d, size, 1.0, sums, n, matrix, d, 0.0, work.by_warped, n))
    else:
        for k in range(d):
            assign(work.by_warped[k], 1.0, sums[k])
    for o in range(t if p > m + 1 else 0):
        weighted, residuals = work.spare[0], work.residuals[o]
        for i in range(n):
            weighted[i] = residuals[i] * work.sqrt_weights[i]
        for k in range(d):
            add_scaled(work.by_warped[k], -work.weights[o, m + 1 + k], weighted)


@inner
def add_gradient(work: Workspace, half: np.ndarray) -> None:
    layout = work.layout
    for at in range(layout.splines_at, layout.weights_at):
        first, second = factors(work, at)
        half[at] += dot(first, second)


@inner
def factors(work: Workspace, at: int) -> tuple[np.ndarray, np.ndarray]:
    """Two vectors, whose product is each row's part of a shared parameter's gradient."""
    layout, (d, degree, _) = work.layout, work.spline_terms.shape
    if at < layout.matrix_at:
        k, b = divmod(at - layout.splines_at, degree)
        return work.by_warped[k], work.spline_terms[k, b]
    k, b = divmod(at - layout.matrix_at, d)
    return work.by_points[k], work.warped[b]
