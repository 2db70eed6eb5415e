"""Held-out residuals of a network, as if it had also learned all other held-out rows.

A fold learns four fifths of the rows, and on clean data the last fifth can halve the error. Near
its parameters a network is a linear model, whose leave-one-out residuals have a closed form
(Rasmussen and Williams, 2006, Eq. 5.12). That is honest here, and not on the training rows,
because the point of linearisation has seen no held-out row.
"""

import numpy as np
from scipy.linalg.lapack import dpotri

from rbfront.network import Network
from rbfront.network.units import falloffs
from rbfront.tuning.priors import Priors
from rbfront.tuning.samples import Samples
from rbfront.tuning.workspace import factorize

# Moving a unit by its radius costs this share of the squared error, which keeps moves near-linear.
_DAMPING = 0.1


def left_out_residuals(
    network: Network, rows: Samples, n_learned: int, priors: Priors
) -> np.ndarray:
    """Return (outputs, rows) residuals of the rows that follow the `n_learned` training rows."""
    n, t = rows.n_rows, rows.n_outputs
    residuals = (rows.targets - network.outputs(rows.inputs)) * rows.sqrt_weights
    loss = float((residuals[:, :n_learned] ** 2).sum())
    tangents = _tangents(network, rows, loss, n_learned, priors).reshape(n * t, -1)
    covariance = np.empty((n * t, n * t))
    factorize(np.ascontiguousarray(tangents), np.ones(n * t), covariance)
    # The factor's last corner is that of the held-out rows' covariance, given the others.
    precision = np.tril(dpotri(covariance[n_learned * t :, n_learned * t :], lower=True)[0])
    precision += np.tril(precision, -1).T
    duals = (precision @ residuals[:, n_learned:].T.ravel()).reshape(-1, t, 1)
    own = np.einsum("ioiq->ioq", precision.reshape(len(duals), t, -1, t))
    return np.linalg.solve(own, duals)[..., 0].T / rows.sqrt_weights[n_learned:]


def _tangents(
    network: Network, rows: Samples, loss: float, n_learned: int, priors: Priors
) -> np.ndarray:
    """(rows, outputs, parameters): derivatives, in prior deviations over the noise's."""
    s, n, t = network.radii.shape[1], rows.n_rows, rows.n_outputs
    ridge, penalty = priors.objective(rows.take(slice(n_learned)), network, loss / n_learned)
    basis = (network.basis(rows.inputs) * rows.sqrt_weights).T
    offsets = (rows.inputs.T[:, None] - network.centers) / network.radii
    falloff = (
        falloffs(rows.inputs, network.centers, network.radii, network.roughness) * rows.sqrt_weights
    )
    by_center = 2 * falloff.T[..., None] * offsets
    by_radius = by_center * offsets
    if s == 1:
        by_radius = by_radius.sum(axis=2, keepdims=True)
    damping = _DAMPING * loss + 1e-18
    by_center /= np.sqrt(damping + penalty.center * network.radii**2)
    by_radius /= np.sqrt(damping + penalty.entry)
    by_unit = np.concatenate([by_center, by_radius], axis=2)[:, None] * network.weights.T[..., None]
    by_weight = (basis / np.sqrt(ridge + 1e-13))[:, None, None] * np.eye(t)[..., None]
    return np.concatenate([by_unit.reshape(n, t, -1), by_weight.reshape(n, t, -1)], axis=2)
