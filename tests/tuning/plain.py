"""Small tuning problems, and their objective in plain NumPy."""

import numpy as np
from scipy.special import log_softmax

from rbfront.tuning.losses.log_loss import LogLoss
from rbfront.tuning.losses.squared_error import SquaredError
from rbfront.tuning.objective import Penalty
from rbfront.tuning.samples import Samples

PENALTY = Penalty(np.array([0.02, 0.05]), 0.03, 0.2, 0.04, 0.01, 0.02, 0.005)
CENTERS = np.array([[-0.8, 0.5], [0.9, -0.4]])


def basis(samples, centers, radii):
    """(rows, units + trend terms), unweighted."""
    X = samples.inputs.T
    units = np.exp(-(((X[:, None] - centers) / radii) ** 2).sum(axis=2))
    return np.column_stack([units, np.ones(len(X)), X])[:, : len(centers) + samples.n_trend_terms]


def two_hills(n=90, log_loss=False, trend="linear"):
    """Weighted rows with two noisy targets, or two overlapping classes."""
    rng = np.random.default_rng(0)
    X, weights = rng.uniform(-2, 2, (n, 2)), rng.uniform(0.5, 1.5, n)
    Y = np.exp(-((X[:, None] - CENTERS) ** 2).sum(axis=2)) @ [[2.0, -1.0], [-1.5, 2.0]]
    Y += rng.normal(0, 0.5 if log_loss else 0.05, Y.shape)
    if log_loss:
        return Samples(X.T, np.eye(2)[Y.argmax(axis=1)].T, weights, trend, LogLoss())
    return Samples(X.T, Y.T, weights, trend, SquaredError())


def squares(samples, centers, radii, weights, ridge, penalty):
    """Numbers whose squares sum to the objective."""
    outputs, Y = basis(samples, centers, radii) @ weights, samples.targets.T
    misses = Y - outputs
    if isinstance(samples.loss, LogLoss):
        misses = np.sqrt(-2 * log_softmax(outputs, axis=1)[Y > 0])
    D = np.log(radii) - penalty.log_radius
    parts = [
        misses.T * np.sqrt(samples.weights),
        ridge**0.5 * weights,
        penalty.sharpness**0.5 / radii,
        penalty.center**0.5 * centers,
        penalty.entry**0.5 * D,
        penalty.row**0.5 * D.sum(axis=1),
        penalty.column**0.5 * D.sum(axis=0),
        penalty.total**0.5 * D.sum(),
    ]
    return np.concatenate([np.ravel(part) for part in parts])


def ridge_weights(samples, centers, radii, ridge):
    roots = np.sqrt(samples.weights)[:, None]
    A = basis(samples, centers, radii) * roots
    B = np.vstack([samples.targets.T * roots, np.zeros((A.shape[1], samples.n_outputs))])
    return np.linalg.lstsq(np.vstack([A, ridge**0.5 * np.eye(A.shape[1])]), B)[0]
