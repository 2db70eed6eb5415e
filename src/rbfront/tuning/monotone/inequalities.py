"""Least squares with inequalities."""

import numpy as np


def shortest_within(normals: np.ndarray, needs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shortest x with x @ normals >= needs, and a mask of the inequalities that bind.

    Lawson and Hanson (1974), chapter 23, reduce this to non-negative least squares. If rounding
    defeats that, x is zero.
    """
    from scipy.optimize import nnls  # Slow to import, and most fits do without it.

    nothing = np.zeros(len(normals)), np.zeros(len(needs), bool)
    lengths = np.linalg.norm(normals, axis=0) + 1e-300
    if not (scale := (needs / lengths).max(initial=0)) > 0:
        return nothing
    system = np.vstack([normals / lengths, needs / lengths / scale])
    target = np.eye(1, len(system), len(normals))[0]
    try:
        multipliers, _ = nnls(system, target, maxiter=10 * len(needs) + 100)
    except RuntimeError:
        return nothing
    residual = system @ multipliers - target
    if not residual[-1] < -1e-13:
        return nothing
    return -scale * residual[:-1] / residual[-1], multipliers > 0
