"""Output weights from all the rows of a table that is only ever read in blocks."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from rbfront.network import Network
from rbfront.network.compiled.products import gram_of
from rbfront.network.predictor import softmax
from rbfront.tuning.samples import Samples


@dataclass(frozen=True, eq=False)
class WeightSums:
    """The sums over rows that give a Newton step on one network's output weights.

    The step is exact for squared error. For log loss it uses one curvature for all classes, large
    enough along each row to err towards a short step.
    """

    gram: np.ndarray  # Its lower triangle
    pull: np.ndarray

    @classmethod
    def of(cls, network: Network, block: Samples) -> "WeightSums":
        basis = block.basis(network.centers, network.radii)
        outputs = np.vstack([network.weights, network.trend]).T @ basis / block.roots
        if block.log_loss:
            outputs = softmax(outputs, axis=0)
        pull = basis @ ((block.aims - outputs) * block.roots).T
        if block.log_loss:
            basis *= np.sqrt(2 * (outputs * (1 - outputs)).max(axis=0) + 1e-2)
        gram = np.zeros((len(basis), len(basis)))
        gram_of(basis, gram)
        return cls(gram, pull)

    def __add__(self, other: "WeightSums") -> "WeightSums":
        return WeightSums(self.gram + other.gram, self.pull + other.pull)

    def step(self, network: Network, ridge: np.ndarray) -> Network:
        weights, m = np.vstack([network.weights, network.trend]), network.n_units
        if not len(weights):
            return network
        # The jitter damps the step and not the weights, so it cannot make the fit worse.
        curvature = self.gram + np.diag(ridge + 1e-12 * (self.gram.diagonal() + 1))
        factor = cho_factor(curvature, lower=True)
        weights += cho_solve(factor, self.pull - ridge[:, None] * weights)
        return replace(network, weights=weights[:m], trend=weights[m:])
