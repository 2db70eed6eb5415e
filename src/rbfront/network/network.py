"""A Gaussian RBF network in scaled inputs, as an immutable value."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rbfront.network.units import activations, falloffs


def frozen(values: Any) -> np.ndarray:
    """A private, read-only copy, so that no holder of a value can change it for another."""
    array = np.array(values, dtype=np.float64, order="C")
    array.setflags(write=False)
    return array


@dataclass(frozen=True, eq=False)
class Network:
    """f(z) = bias + z @ slopes + sum_j weights[j] * exp(-sum_k ((z_k - centers[j, k]) / r_jk)^2).

    It knows nothing about training, columns or units of measurement.
    """

    centers: np.ndarray  # (units, inputs)
    radii: np.ndarray  # (units, 1) for spheres, or (units, inputs)
    weights: np.ndarray  # (units, outputs)
    trend: np.ndarray  # (0, 1 or 1 + inputs, outputs): nothing, the bias, or it and the slopes

    def __post_init__(self) -> None:
        for name in ("centers", "radii", "weights", "trend"):
            object.__setattr__(self, name, frozen(getattr(self, name)))
        # The kernels do not check bounds, so no network may exist whose parts disagree.
        if not (
            self.centers.ndim == self.weights.ndim == 2
            and len(self.weights) == self.n_units
            and self.radii.shape in ((self.n_units, 1), self.centers.shape)
            and self.trend.shape in ((terms, self.n_outputs) for terms in (0, 1, 1 + self.n_inputs))
        ):
            raise ValueError(
                f"These shapes do not form a network: centers {self.centers.shape}, radii "
                f"{self.radii.shape}, weights {self.weights.shape}, trend {self.trend.shape}."
            )

    def __reduce__(self) -> tuple[Any, ...]:  # Unpickled arrays would be writable.
        return Network, (self.centers, self.radii, self.weights, self.trend)

    @property
    def n_units(self) -> int:
        return self.centers.shape[0]

    @property
    def n_inputs(self) -> int:
        return self.centers.shape[1]

    @property
    def n_outputs(self) -> int:
        return self.weights.shape[1]

    @property
    def n_params(self) -> int:
        return self.centers.size + self.radii.size + self.weights.size + self.trend.size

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

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        """Return (outputs, rows) for (inputs, rows)."""
        sums = self.weights.T @ activations(inputs, self.centers, self.radii)
        return sums + self.slopes.T @ inputs + self.bias[:, None]

    def gradient(self, inputs: np.ndarray) -> np.ndarray:
        """Return df/dz as (rows, outputs, inputs) for (inputs, rows)."""
        falloff = falloffs(inputs, self.centers, self.radii)
        sharpness = np.broadcast_to(2 / self.radii**2, self.centers.shape)
        gradient = np.empty((inputs.shape[1], self.n_outputs, self.n_inputs))
        for k, z in enumerate(inputs):
            towards = falloff * (self.centers[:, k, None] - z)
            gradient[:, :, k] = towards.T @ (self.weights * sharpness[:, k, None]) + self.slopes[k]
        return gradient
