"""The rows that a network is fitted to, laid out for the kernels."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from rbfront.network.units import activations
from rbfront.tuning.losses.base import Loss
from rbfront.tuning.losses.squared_error import SquaredError

Trend = Literal["none", "constant", "linear"]


@dataclass(frozen=True, eq=False)
class Samples:
    """Scaled inputs and targets, one sample a column, with the model's trend and loss."""

    inputs: np.ndarray  # (inputs, rows)
    targets: np.ndarray  # (outputs, rows); one-hot for classes
    weights: np.ndarray  # (rows,), positive; an ordinary row has about 1
    trend: Trend = "none"
    loss: Loss = field(default_factory=SquaredError)
    smoothing: np.ndarray | None = None  # The share of every row's label that goes to each class

    def __post_init__(self) -> None:
        for name in ("inputs", "targets", "weights"):  # One layout, so one compilation.
            object.__setattr__(self, name, np.require(getattr(self, name), np.float64, ["C", "W"]))

    @property
    def n_rows(self) -> int:
        return self.inputs.shape[1]

    @property
    def n_inputs(self) -> int:
        return len(self.inputs)

    @property
    def n_outputs(self) -> int:
        return len(self.targets)

    @property
    def n_trend_terms(self) -> int:
        return {"none": 0, "constant": 1, "linear": 1 + self.n_inputs}[self.trend]

    @cached_property
    def sqrt_weights(self) -> np.ndarray:
        """Square roots of the weights: rows scaled by these give weighted least squares."""
        return np.sqrt(self.weights)

    @cached_property
    def smoothed_targets(self) -> np.ndarray:
        """The targets after smoothing, which are what a fit is drawn to."""
        if self.smoothing is None:
            return self.targets
        return (1 - self.smoothing.sum()) * self.targets + self.smoothing[:, None]

    @cached_property
    def weighted_targets(self) -> np.ndarray:
        return self.smoothed_targets * self.sqrt_weights

    @cached_property
    def trend_basis(self) -> np.ndarray:
        """(trend terms, rows), scaled by `sqrt_weights`."""
        terms = np.vstack([np.ones(self.n_rows), self.inputs])
        return terms[: self.n_trend_terms] * self.sqrt_weights

    def basis(self, centers: np.ndarray, radii: np.ndarray) -> np.ndarray:
        """(units + trend terms, rows), scaled by `sqrt_weights`."""
        return np.vstack(
            [activations(self.inputs, centers, radii, self.sqrt_weights), self.trend_basis]
        )

    def mean(self, values: np.ndarray) -> np.ndarray:
        return values @ self.weights / self.weights.sum()

    def standard_error(self, values: np.ndarray) -> float:
        shares = self.weights / self.weights.sum()
        return float(np.linalg.norm(shares * (values - self.mean(values))))

    def take(self, rows: np.ndarray | slice) -> "Samples":
        parts = self.inputs[:, rows], self.targets[:, rows], self.weights[rows]
        return Samples(*parts, self.trend, self.loss, self.smoothing)


def tempered(weights: np.ndarray, share: float = 0.01) -> np.ndarray:
    """Cap each weight at a share of the capped total, or at ten average rows if that is more."""
    share = max(share, 10 / len(weights))
    if weights.max() <= share * weights.sum():
        return weights
    # With the k heaviest capped, cap = share * (k * cap + the sum of the others).
    k = np.arange(math.ceil(1 / share - 1e-9))
    others = np.cumsum(np.sort(weights))[::-1][k]
    return np.minimum(weights, (share * others / (1 - share * k)).min())
