"""A Gaussian RBF network in scaled inputs, as an immutable value."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from rbfront.network.coordinates import PLAIN, Coordinates, frozen
from rbfront.network.units import activations, falloffs


@dataclass(frozen=True, eq=False)
class Network:
    """unwarp(bias + w @ slopes + sum_j weights[j] * profile(sum_k ((z_k - c_jk) / r_jk)^2)).

    `coordinates` warps the scaled inputs into w and maps those to z. The network knows nothing
    about training, columns or units of measurement.
    """

    centers: np.ndarray  # (units, dimensions of z)
    radii: np.ndarray  # As the centres, or one column for spheres, or one row that all share
    weights: np.ndarray  # (units, outputs)
    trend: np.ndarray  # (0, 1 or 1 + inputs, outputs): nothing, the bias, or it and the slopes
    roughness: float = 0.0
    coordinates: Coordinates = PLAIN

    def __post_init__(self) -> None:
        for name in ("centers", "radii", "weights", "trend"):
            object.__setattr__(self, name, frozen(getattr(self, name)))
        # The kernels do not check bounds, so no network may exist whose parts disagree.
        if not (
            self.centers.ndim == self.weights.ndim == 2
            and len(self.weights) == self.n_units
            and self.radii.shape in ((self.n_units, 1), self.centers.shape, (1, self.n_dimensions))
            and self.coordinates.suits(self.n_dimensions, self.n_outputs)
            and self.trend.shape in ((terms, self.n_outputs) for terms in (0, 1, 1 + self.n_inputs))
        ):
            raise ValueError(
                f"These shapes do not form a network: centers {self.centers.shape}, radii "
                f"{self.radii.shape}, weights {self.weights.shape}, trend {self.trend.shape}."
            )

    def __reduce__(self) -> tuple[Any, ...]:  # Unpickled arrays would be writable.
        return Network, tuple(getattr(self, entry.name) for entry in fields(self))

    @property
    def n_units(self) -> int:
        return self.centers.shape[0]

    @property
    def n_dimensions(self) -> int:
        return self.centers.shape[1]

    @property
    def n_inputs(self) -> int:
        """How many are read."""
        return self.coordinates.matrix.shape[1] or self.n_dimensions

    @property
    def n_outputs(self) -> int:
        return self.weights.shape[1]

    @property
    def is_dense(self) -> bool:
        """Whether its units share their radii, as those of a Gaussian process do."""
        return len(self.radii) < self.n_units

    @property
    def n_params(self) -> int:
        own = self.centers.size + self.radii.size + self.weights.size + self.trend.size
        return own + bool(self.roughness) + self.coordinates.n_params

    @property
    def coefficients(self) -> np.ndarray:
        """(units + trend terms, outputs): a fresh array of all that the outputs are linear in."""
        return np.vstack([self.weights, self.trend])

    @property
    def bias(self) -> np.ndarray:
        """(outputs,), zero without a trend."""
        return self.trend[0] if len(self.trend) else np.zeros(self.n_outputs)

    @property
    def slopes(self) -> np.ndarray:
        """(inputs, outputs), zero without a linear trend."""
        return self.trend[1:] if len(self.trend) > 1 else np.zeros((self.n_inputs, self.n_outputs))

    def basis(self, inputs: np.ndarray) -> np.ndarray:
        """(units + trend terms, rows): what `coefficients` multiply, for (inputs, rows)."""
        warped = self.coordinates.warped(inputs)
        trend = np.vstack([np.ones(inputs.shape[1]), warped])[: len(self.trend)]
        return np.vstack([self._activations(warped), trend])

    def sums(self, inputs: np.ndarray) -> np.ndarray:
        """The outputs before they are unwarped."""
        warped = self.coordinates.warped(inputs)
        sums = self.weights.T @ self._activations(warped)
        return sums + self.slopes.T @ warped + self.bias[:, None]

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        """Return (outputs, rows) for (inputs, rows)."""
        return self.coordinates.unwarped(self.sums(inputs))

    def gradient(self, inputs: np.ndarray) -> np.ndarray:
        """Return the outputs' derivatives as (rows, outputs, inputs) for (inputs, rows)."""
        coordinates = self.coordinates
        points = coordinates.mapped(coordinates.warped(inputs))
        falloff = falloffs(points, self.centers, self.radii, self.roughness)
        sharpness = np.broadcast_to(2 / self.radii**2, self.centers.shape)
        gradient = np.empty((inputs.shape[1], self.n_outputs, self.n_dimensions))
        for k, z in enumerate(points):
            towards = falloff * (self.centers[:, k, None] - z)
            gradient[:, :, k] = towards.T @ (self.weights * sharpness[:, k, None])
        if coordinates.matrix.size:
            gradient = gradient @ coordinates.matrix
        gradient = gradient + self.slopes.T
        if coordinates.unwarps:
            gradient *= coordinates.unwarp_slopes(self.sums(inputs)).T[:, :, None]
        return coordinates.by_inputs(gradient, inputs)

    def _activations(self, warped: np.ndarray) -> np.ndarray:
        points = self.coordinates.mapped(warped)
        return activations(points, self.centers, self.radii, roughness=self.roughness)
