"""Preconditioned L-BFGS (Nocedal, 1980), for many parameters, noisy data and log loss.

A step costs time in proportion to the parameters, where Levenberg-Marquardt's costs their square.
"""

import math
from typing import NamedTuple

import numpy as np

from rbfront.network.compiled.blas import UPPER, potrs
from rbfront.network.compiled.compiling import inner, kernel
from rbfront.tuning.objective import Penalty, differentiate, evaluate
from rbfront.tuning.workspace import Stop, Workspace, add_scaled, assign, dot

_MEMORY = 16
_VALUE, _STORED, _SCALE, _QUIET = range(4)
# Single steps gain erratically, so only this many poor ones in a row mean convergence.
_PATIENCE = 4


class LBFGS(NamedTuple):
    """A resumable descent.

    The first guess at the inverse curvature is `spreads` for the units' parameters. For any free
    weights, it is the inverse of the matrix whose Cholesky factor is in `work.gram`.
    """

    spreads: np.ndarray
    state: np.ndarray
    pairs: np.ndarray  # Past moves, and the gradient's changes over them
    scalars: np.ndarray  # For each pair, its inner product and its share of the direction
    vectors: np.ndarray

    @classmethod
    def start(cls, size: int, spreads: np.ndarray) -> "LBFGS":
        state, pairs = np.array([math.nan, 0.0, 1.0, 0.0]), np.empty((2, _MEMORY, size))
        return cls(spreads, state, pairs, np.empty((2, _MEMORY)), np.empty((4, size)))


@inner
def _precondition(vector: np.ndarray, spreads: np.ndarray, work: Workspace) -> None:
    t, p = work.weights.shape
    for a in range(len(spreads)):
        vector[a] *= spreads[a]
    if len(vector) > len(spreads):
        potrs((UPPER, p, t, work.gram, p + t, vector[len(spreads) :], p))


@kernel
def descend(
    own: LBFGS, point: np.ndarray, work: Workspace, penalty: Penalty, steps: int, tol: float
) -> tuple[int, int]:
    """Move `point` until steps gain under the share `tol`. Return their number, and a `Stop`."""
    spreads, state, pairs, scalars, vectors = own
    moves, changes, products, shares = pairs[0], pairs[1], scalars[0], scalars[1]
    half, trial_half, direction, trial = vectors[0], vectors[1], vectors[2], vectors[3]
    if math.isnan(state[_VALUE]):
        state[_VALUE] = evaluate(point, work, penalty, half)
        differentiate(point, work, half)
    for taken in range(steps):
        value, stored = state[_VALUE], int(state[_STORED])
        oldest = max(stored - _MEMORY, 0)
        assign(direction, -1.0, half)
        for age in range(stored - 1, oldest - 1, -1):
            i = age % _MEMORY
            shares[i] = dot(moves[i], direction) / products[i]
            add_scaled(direction, -shares[i], changes[i])
        _precondition(direction, spreads, work)
        assign(direction, state[_SCALE], direction)
        for age in range(oldest, stored):
            i = age % _MEMORY
            add_scaled(direction, shares[i] - dot(changes[i], direction) / products[i], moves[i])

        slope, longest = 2 * dot(half, direction), 1.0
        for a in range(len(spreads)):
            longest = max(longest, abs(direction[a]))
        length = 1 / longest  # No radius changes by more than a factor of e in one step.
        while True:
            if not -slope * length > 1e-15 * value:
                return taken, (Stop.NO_DESCENT if math.isfinite(slope) else Stop.NON_FINITE).value
            assign(trial, 1.0, point)
            add_scaled(trial, length, direction)
            gain = value - evaluate(trial, work, penalty, trial_half)
            if gain >= -1e-4 * length * slope:
                break
            vertex = 0.5 * length * slope / (gain + length * slope)
            length *= vertex if vertex > 0.1 else 0.1
        differentiate(trial, work, trial_half)

        assign(direction, length, direction)
        assign(point, 1.0, trial)
        assign(trial, 1.0, trial_half)
        add_scaled(trial, -1.0, half)
        assign(half, 1.0, trial_half)
        product = dot(direction, trial)
        if product > 0:
            i = stored % _MEMORY
            assign(moves[i], 1.0, direction)
            assign(changes[i], 1.0, trial)
            _precondition(trial, spreads, work)
            products[i] = product
            state[_SCALE] = product / dot(trial, changes[i])
            state[_STORED] += 1
        else:  # The objective is concave along this step, so stride further.
            state[_SCALE] *= 2.0
        state[_VALUE] = value - gain
        state[_QUIET] = state[_QUIET] + 1 if gain <= tol * value else 0.0
        if state[_QUIET] >= _PATIENCE:
            return taken, Stop.CONVERGED.value
    return steps, Stop.STEP_LIMIT.value
