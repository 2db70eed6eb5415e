"""What a constrained network must stay near, and the linear algebra of that distance."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular

from rbfront.network import Network
from rbfront.network.coordinates import Coordinates
from rbfront.tuning.dense.inducing import cholesky
from rbfront.tuning.monotone.box import Box

_JITTER = 1e-14


@dataclass(frozen=True, eq=False)
class Goal:
    """distance = sum(weights * (outputs - values)^2) + |(coefficients - anchor) @ stiffness|^2.

    Its networks are as `Slopes` takes them, and read the inputs after `splines`.
    """

    bent_points: np.ndarray
    bent_box: Box
    splines: np.ndarray
    values: np.ndarray
    weights: np.ndarray
    anchor: np.ndarray
    stiffness: np.ndarray  # A square root of the prior's precision
    signs: np.ndarray
    margin: float  # The slope to aim for. Half of it is kept wherever the search has been.
    error: float  # The free network's own, as a distance. Costs are judged against it.

    @cached_property
    def points(self) -> np.ndarray:
        return Coordinates(splines=self.splines).warped(self.bent_points)

    @cached_property
    def box(self) -> Box:
        return self.bent_box.splined(self.splines)

    def misses(self, network: Network) -> np.ndarray:
        """Their squares sum to the distance."""
        on_points = (self.values - network.sums(self.points)[0]) * np.sqrt(self.weights)
        return np.append(on_points, (self.anchor - network.coefficients[:, 0]) @ self.stiffness)

    def distance(self, network: Network) -> float:
        return float(np.sum(self.misses(network) ** 2))

    def design(self, network: Network) -> np.ndarray:
        """(coefficients, misses): by how much each lessens each."""
        return np.hstack([network.basis(self.points) * np.sqrt(self.weights), self.stiffness])


class Metric:
    """Steps in which |misses - change @ design|^2 is |free - step|^2, but for a constant."""

    def __init__(self, design: np.ndarray, misses: np.ndarray, precision: float) -> None:
        """The normal equations are quicker, and serve if their jitter is within `precision`."""
        scales = np.linalg.norm(design, axis=1)
        scales += 1e-6 * scales.max()
        design = design / scales[:, None]
        if precision > _JITTER:
            root = cholesky(design @ design.T, _JITTER)
        else:
            root = np.transpose(
                np.linalg.qr(np.vstack([design.T, 1e-12 * np.eye(len(design))]), "r")
            )
        self.root = scales[:, None] * root
        self.free = self.whitened(design @ misses * scales)

    def whitened(self, normals: np.ndarray) -> np.ndarray:
        return solve_triangular(self.root, normals, lower=True, check_finite=False)

    def change(self, step: np.ndarray) -> np.ndarray:
        return solve_triangular(self.root, step, lower=True, trans="T", check_finite=False)


def with_coefficients(network: Network, coefficients: np.ndarray) -> Network:
    m = network.n_units
    return replace(network, weights=coefficients[:m, None], trend=coefficients[m:, None])
