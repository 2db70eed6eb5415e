"""The rows that a network is fitted to, laid out for the kernels."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from rbfront.network.coordinates import Coordinates
from rbfront.network.warps import Spline
from rbfront.tuning.losses.base import Loss
from rbfront.tuning.losses.squared_error import SquaredError

Trend = Literal["none", "constant", "linear"]
# A warp that is fitted to fewer levels only moves them, and says nothing of what lies between.
FEWEST_LEVELS = 6


@dataclass(frozen=True, eq=False)
class Samples:
    """Scaled inputs and targets, one sample a column, with the model's trend and loss."""

    inputs: np.ndarray  # (inputs, rows)
    targets: np.ndarray  # (outputs, rows); one-hot for classes
    weights: np.ndarray  # (rows,), positive; an ordinary row has about 1
    trend: Trend = "none"
    loss: Loss = field(default_factory=SquaredError)
    smoothing: np.ndarray | None = None  # The share of every row's label that goes to each class
    # Whether each input may be warped. By default none may.
    warpable: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    stretch: float = 1.0  # What unwarping does to a typical squared error

    def __post_init__(self) -> None:
        for name in ("inputs", "targets", "weights"):  # One layout, so one compilation.
            object.__setattr__(self, name, np.require(getattr(self, name), np.float64, ["C", "W"]))
        if not len(self.warpable):
            object.__setattr__(self, "warpable", np.zeros(len(self.inputs), bool))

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

    @cached_property
    def n_levels(self) -> np.ndarray:
        """How many distinct values each input has, among the first rows."""
        return (np.diff(np.sort(self.inputs[:, :4096]), axis=1) > 0).sum(axis=1) + 1

    @cached_property
    def rarest_share(self) -> float:
        """Of the rows, in the smallest class that has any. It is 1 without classes."""
        shares = self.targets.mean(axis=1) if self.loss.softmax else np.ones(1)
        return float(shares[shares > 0].min())

    def spline_terms(self, degree: int) -> np.ndarray:
        """(inputs, degree, rows). An input with few levels has few terms, or none."""
        if not degree:
            return np.zeros((self.n_inputs, 0, self.n_rows))
        if degree not in self._spline_terms:
            kept = np.arange(degree) <= self.n_levels[:, None] - FEWEST_LEVELS
            kept &= self.warpable[:, None]
            self._spline_terms[degree] = terms = Spline.basis(self.inputs, degree)
            terms[~kept] = 0
        return self._spline_terms[degree]

    @cached_property
    def _spline_terms(self) -> dict[int, np.ndarray]:
        return {}

    def bent(self, coordinates: Coordinates) -> "Samples":
        """As a network with these coordinates is tuned on them: before its splines and unwarps."""
        inputs, targets = coordinates.bent(self.inputs), coordinates.sums_for(self.targets)
        if inputs is self.inputs and targets is self.targets:
            return self
        warpable = self.warpable[list(coordinates.read) or slice(None)]
        slopes = coordinates.unwarp_slopes(targets) if coordinates.unwarps else 1.0
        stretch = float(np.exp(np.mean(np.log(np.square(slopes) + 1e-300))))
        return replace(self, inputs=inputs, targets=targets, warpable=warpable, stretch=stretch)

    def mean(self, values: np.ndarray) -> np.ndarray:
        return values @ self.weights / self.weights.sum()

    def standard_error(self, values: np.ndarray) -> float:
        shares = self.weights / self.weights.sum()
        return float(np.linalg.norm(shares * (values - self.mean(values))))

    def recombined(self, count: int) -> np.ndarray:
        """(inputs, count) points whose inputs come each from another row, and so reach corners."""
        rows = np.random.default_rng(0).integers(self.n_rows, size=(self.n_inputs, count))
        return np.take_along_axis(self.inputs, rows, axis=1)

    def merged(self, labels: np.ndarray) -> "Samples":
        """One row for each label, in their order: the mean of its rows."""
        _, label_of, counts = np.unique(labels, return_inverse=True, return_counts=True)
        totals = np.bincount(label_of, self.weights)
        inputs, targets = (
            np.reshape(
                [np.bincount(label_of, self.weights * row) for row in part], (-1, len(counts))
            )
            for part in (self.inputs, self.targets)
        )
        return replace(
            self, inputs=inputs / totals, targets=targets / totals, weights=totals / counts
        )

    def take(self, rows: np.ndarray | slice) -> "Samples":
        parts = self.inputs[:, rows], self.targets[:, rows], self.weights[rows]
        return Samples(*parts, self.trend, self.loss, self.smoothing, self.warpable, self.stretch)


def tempered(weights: np.ndarray, share: float = 0.01) -> np.ndarray:
    """Cap each weight at a share of the capped total, or at ten average rows if that is more."""
    share = max(share, 10 / len(weights))
    if weights.max() <= share * weights.sum():
        return weights
    # With the k heaviest capped, cap = share * (k * cap + the sum of the others).
    k = np.arange(math.ceil(1 / share - 1e-9))
    others = np.cumsum(np.sort(weights))[::-1][k]
    return np.minimum(weights, (share * others / (1 - share * k)).min())
