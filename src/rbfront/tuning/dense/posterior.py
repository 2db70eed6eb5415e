"""The most probable (terms, outputs) coefficients of a (terms, rows) basis, under normal priors."""

import numpy as np
from scipy.linalg import cho_solve
from scipy.special import log_softmax, softmax

from rbfront.tuning.samples import Samples
from rbfront.tuning.workspace import factorize

_ROUNDS, _STEPS_A_ROUND = 5, 12
# Laplace's approximation leaves a logistic model too shy, and its variance with it.
_BOLDNESS, _LARGEST_VARIANCE = 1.5, 1e4


def regression_weights(basis: np.ndarray, targets: np.ndarray, noise: np.ndarray) -> np.ndarray:
    basis, targets = np.ascontiguousarray(basis / np.sqrt(noise)), targets / np.sqrt(noise)
    gram, solved = np.empty((len(basis), len(basis))), np.zeros((len(basis), len(targets)))
    factorize(basis, np.ones(len(basis)), gram)
    for _ in range(3):  # Refining wins back the digits that the normal equations lose.
        gradient = basis @ (targets - solved.T @ basis).T - solved
        solved += cho_solve((gram, True), gradient, check_finite=False)
    return solved


def logistic_weights(basis: np.ndarray, samples: Samples) -> np.ndarray:
    """For log loss. The prior's variance is learned between rounds of descent (MacKay, 1992)."""
    from scipy.optimize import minimize  # Slow to import, and only classes need it.

    targets, weights, t = samples.targets, samples.weights, samples.n_outputs
    solved, variance = np.zeros((t, len(basis))), 20.0

    def objective(
        flat: np.ndarray, terms: np.ndarray, ridge: np.ndarray
    ) -> tuple[float, np.ndarray]:
        point = flat.reshape(t, -1)
        logs = log_softmax(point @ terms, axis=0)
        value = np.vdot(point, point * ridge) / 2 - (targets * logs).sum(axis=0) @ weights
        return value, (((np.exp(logs) - targets) * weights) @ terms.T + point * ridge).ravel()

    for round in range(_ROUNDS):
        chances = softmax(solved @ basis, axis=0)
        working = (chances * (1 - chances)).sum(axis=0) * weights / (t - 1)
        curvatures, axes = np.linalg.eigh((basis * working) @ basis.T)
        curvatures = curvatures.clip(0)
        if round:
            determined = (t - 1) * (curvatures / (curvatures + 1 / variance)).sum() + 1e-9
            variance = np.clip(
                _BOLDNESS * np.vdot(solved, solved) / determined, 1e-3, _LARGEST_VARIANCE
            )
        scales = np.sqrt(curvatures + 1 / variance)  # On these, the objective is nearly round.
        given = (axes / scales).T @ basis, 1 / (variance * scales**2)
        start, limit = (solved @ axes * scales).ravel(), {"maxiter": _STEPS_A_ROUND}
        found = minimize(objective, start, given, "L-BFGS-B", jac=True, options=limit).x
        solved = found.reshape(t, -1) @ (axes / scales).T
    return solved.T
