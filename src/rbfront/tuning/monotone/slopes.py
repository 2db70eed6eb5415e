"""A network's slopes along chosen inputs, and their derivatives.

These networks have one output, a linear trend, and no coordinates but a map. With z the mapped
point, v the map's column for the input, and F = -d profile / ds, the slope is

    trend[input] + sum_j weights[j] * F(s_j) * approach_j,   approach = 2 sum (c - z) v / r^2.
"""

from typing import NamedTuple

import numpy as np

from rbfront.network import Network
from rbfront.network.units import activate, pack_units


class Sites(NamedTuple):
    """Points, each with the one input along which its slope is taken."""

    points: np.ndarray  # (inputs, sites)
    along: np.ndarray  # (sites,)

    def take(self, which: np.ndarray | slice) -> "Sites":
        return Sites(self.points[:, which], self.along[which])

    @classmethod
    def nowhere(cls, n_inputs: int) -> "Sites":
        return cls(np.zeros((n_inputs, 0)), np.arange(0))

    @classmethod
    def joined(cls, *parts: "Sites") -> "Sites":
        return cls(*(np.hstack(arrays) for arrays in zip(*parts, strict=True)))


class _Terms(NamedTuple):
    z: np.ndarray  # (dimensions, sites)
    v: np.ndarray
    falloff: np.ndarray  # (units, sites)
    approach: np.ndarray
    steepness: np.ndarray | float


class Slopes:
    """Each is multiplied by its input's sign, so that none should be negative."""

    def __init__(self, network: Network, signs: np.ndarray) -> None:
        self.network, self.signs = network, signs
        matrix = network.coordinates.matrix
        self.matrix = matrix if matrix.size else np.eye(network.n_inputs)
        self.sharpness = np.broadcast_to(network.radii**-2.0, network.centers.shape).copy()
        self._pulls = self.sharpness * network.centers
        self._units = pack_units(network.centers, network.radii, network.roughness)
        self._weights, self._trend = network.weights[:, 0], network.slopes[:, 0] * signs

    def at(self, sites: Sites) -> np.ndarray:
        terms = self._terms(sites)
        return self._weights @ (terms.falloff * terms.approach) + self._trend[sites.along]

    def everywhere(self, points: np.ndarray) -> np.ndarray:
        """(inputs that have a sign, points), for little more than the price of one input."""
        signed = np.flatnonzero(self.signs)
        directions = (self.matrix * self.signs).T[signed]
        return directions @ self.gradient(points) + self._trend[signed, None]

    def gradient(self, points: np.ndarray) -> np.ndarray:
        """Of the units' sum, by the mapped points."""
        z, weights = self.matrix @ points, 2 * self.network.weights
        falloff = self._falloff(z)[0]
        return (weights * self._pulls).T @ falloff - z * ((weights * self.sharpness).T @ falloff)

    def with_gradient(self, sites: Sites) -> tuple[np.ndarray, np.ndarray]:
        """The slopes, and their (inputs, sites) derivatives by the points."""
        terms = self._terms(sites)
        weighted = self.network.weights * terms.falloff
        parts = weighted * terms.approach
        bends = parts * self._decay(terms)
        by_z = self._pulls.T @ bends - terms.z * (self.sharpness.T @ bends)
        by_z -= terms.v * (self.sharpness.T @ weighted)
        return parts.sum(axis=0) + self._trend[sites.along], 2 * self.matrix.T @ by_z

    def by_coefficients(self, sites: Sites) -> np.ndarray:
        """(units + trend terms, sites): what the coefficients multiply to give the slopes."""
        terms = self._terms(sites)
        trend = np.vstack([0 * self.signs, np.diag(self.signs)])[:, sites.along]
        return np.vstack([terms.falloff * terms.approach, trend])

    def by_units(self, sites: Sites) -> np.ndarray:
        """(units, centre then log radii, sites): the slopes' derivatives."""
        terms = self._terms(sites)
        offsets = terms.z - self.network.centers[:, :, None]
        factor = 2 * (self.network.weights * terms.falloff)[:, None] * self.sharpness[:, :, None]
        bends = (terms.approach * self._decay(terms))[:, None] * offsets
        return self._stacked(factor * (bends + terms.v), factor * offsets * (bends + 2 * terms.v))

    def values_by_units(self, points: np.ndarray) -> np.ndarray:
        """As `by_units`, for the network's own values."""
        z = self.matrix @ points
        offsets = z - self.network.centers[:, :, None]
        weighted = 2 * self.network.weights * self._falloff(z)[0]
        by_centers = weighted[:, None] * self.sharpness[:, :, None] * offsets
        return self._stacked(by_centers, by_centers * offsets)

    def _stacked(self, by_centers: np.ndarray, by_radii: np.ndarray) -> np.ndarray:
        if self.network.radii.shape[1] == 1:
            by_radii = by_radii.sum(axis=1, keepdims=True)
        return np.concatenate([by_centers, by_radii], axis=1)

    def _terms(self, sites: Sites) -> _Terms:
        z, v = self.matrix @ sites.points, (self.matrix * self.signs)[:, sites.along]
        falloff, steepness = self._falloff(z)
        approach = self._pulls @ (2 * v) - self.sharpness @ (2 * z * v)
        return _Terms(z, v, falloff, approach, steepness)

    def _falloff(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
        """F and the steepness, whose reciprocal is 1 - roughness * log(profile) / 2."""
        falloff = np.empty((len(self._units), z.shape[1]))
        activate(np.ascontiguousarray(z), self._units, np.ones(z.shape[1]), falloff)
        if not (roughness := self.network.roughness):
            return falloff, 1.0
        steepness = 2 / roughness / (2 / roughness - np.log(falloff + 1e-300))
        return falloff * steepness, steepness

    def _decay(self, terms: _Terms) -> np.ndarray | float:
        """-d log F / ds."""
        return terms.steepness * (1 + self.network.roughness / 2 * terms.steepness)
