"""Output weights from all the rows of a table that is only ever read in blocks."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from rbfront.network import Network
from rbfront.network.compiled.products import gram_of
from rbfront.tuning.samples import Samples


@dataclass(frozen=True, eq=False)
class WeightSums:
    """The sums over rows that give a Newton step on one network's output weights.

    The step is exact for a quadratic loss, and errs on the short side for any other.
    """

    gram: np.ndarray  # Its lower triangle
    gradient: np.ndarray  # Of minus half the loss

    @classmethod
    def of(cls, network: Network, block: Samples) -> "WeightSums":
        basis = network.basis(block.inputs) * block.sqrt_weights
        targets = network.coordinates.sums_for(block.smoothed_targets)
        estimates = block.loss.link(network.coefficients.T @ basis / block.sqrt_weights)
        gradient = basis @ ((targets - estimates) * block.sqrt_weights).T
        basis *= np.sqrt(block.loss.curvature_bound(estimates))
        gram = np.zeros((len(basis), len(basis)))
        gram_of(basis, gram)
        return cls(gram, gradient)

    def __add__(self, other: "WeightSums") -> "WeightSums":
        return WeightSums(self.gram + other.gram, self.gradient + other.gradient)

    def step(self, network: Network, ridge: np.ndarray) -> Network:
        weights, m = network.coefficients, network.n_units
        if not len(weights):
            return network
        # The jitter damps the step and not the weights, so it cannot make the fit worse.
        curvature = self.gram + np.diag(ridge + 1e-12 * (self.gram.diagonal() + 1))
        factor = cho_factor(curvature, lower=True)
        weights += cho_solve(factor, self.gradient - ridge[:, None] * weights)
        return replace(network, weights=weights[:m], trend=weights[m:])
