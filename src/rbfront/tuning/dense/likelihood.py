"""Twice the negative log marginal likelihood of a dense network.

Each target is a Gaussian process, with a variance of its own that is maximised out:

    covariance = profile(|z - z'|^2) + 1 + trend * w . w' + noise / weight, on the diagonal
    w = bent input + splines,    z = e^scale * [diag(e^relevance); map] @ w

Blocks of rows count as independent, so the cost is linear in the rows.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rbfront.tuning.dense.bending import Bender, Bent
from rbfront.tuning.dense.kernels import Blocks, factor
from rbfront.tuning.samples import Samples

Values = dict[str, np.ndarray]  # Matrices by name. Variances and the roughness are logarithms.

ROUNDING = 2e-15  # The least noise that Cholesky bears, over the diagonal and the root of the rows
_MOST_SLOPED_OUTPUTS = 12
_POOLED_SHARE = 0.1  # Of the mean variance, in each target's


class Covariance(NamedTuple):
    metric: np.ndarray  # (dimensions, inputs): z = metric @ w
    roughness: float
    trend: float
    noise: float

    @classmethod
    def of(cls, values: Values) -> "Covariance":
        axes = [np.diag(np.exp(row)) for row in values.get("relevance", ())]
        metric = np.concatenate([*axes, values["map"]]) if "map" in values else axes[0]
        scale, *variances = (
            math.exp(values[name][0, 0]) if name in values else 0.0
            for name in ("scale", "roughness", "trend", "noise")
        )
        return cls(scale * metric, *variances)

    def least_noise(self, n_rows: int) -> float:
        return ROUNDING * math.sqrt(n_rows) * (2 + self.trend * self.metric.shape[1])

    def blocks(
        self, warped: np.ndarray, targets: np.ndarray, weights: np.ndarray, bias: bool
    ) -> Blocks:
        """For (B, inputs, n), (B, outputs, n) and (B, n)."""
        count, d, n = warped.shape
        linear = np.full((count, d + 1, n), float(bias))
        linear[:, 1:] = math.sqrt(self.trend) * warped
        unit = np.ones(2 * len(self.metric) + 1)
        unit[-1] = self.roughness
        squares = np.empty((4, count, n, n))
        return Blocks(
            points=np.ascontiguousarray(self.metric @ warped),
            linear=linear,
            noise=self.noise / weights + self.least_noise(n),
            weights=np.array(targets, order="C"),
            factor=squares[0],
            falloff=squares[1],
            roughening=squares[2],
            excess=squares[3],
            precision=np.empty((count, n)),
            unit=unit,
        )


class Likelihood:
    def __init__(
        self,
        samples: Samples,
        rows: np.ndarray,
        free_targets: np.ndarray,
        read: np.ndarray | None = None,
        degree: int = 0,
    ) -> None:
        """`rows` is (blocks, rows a block). `degree` is that of any splines."""
        self.samples, self.rows, self._degree = samples, rows, degree
        self.free_targets = free_targets
        self.read = np.arange(samples.n_inputs) if read is None else read
        self.inputs = samples.inputs[np.ix_(self.read, rows.ravel())]
        self.targets = samples.targets[:, rows.ravel()]
        self.weights = samples.weights[rows]

    def of_inputs(self, kept: np.ndarray) -> "Likelihood":
        return Likelihood(self.samples, self.rows, self.free_targets, self.read[kept])

    @cached_property
    def input_bender(self) -> Bender:
        return Bender(self.inputs, self.samples.inputs[self.read], self.samples.warpable[self.read])

    @cached_property
    def target_bender(self) -> Bender:
        return Bender(self.targets, self.samples.targets, self.free_targets)

    @cached_property
    def spline_basis(self) -> np.ndarray:
        return self.samples.take(self.rows.ravel()).spline_terms(self._degree)

    def split(self, rows: np.ndarray) -> np.ndarray:
        """(variables, rows) as (blocks, variables, rows a block)."""
        return rows.reshape(len(rows), *self.rows.shape).transpose(1, 0, 2)


class Evaluation:
    """The likelihood at some values. `derivatives` completes it, and can be called once."""

    def __init__(self, likelihood: Likelihood, values: Values) -> None:
        self.likelihood, self.values = likelihood, values
        warped, targets, jacobian = likelihood.inputs, likelihood.targets, 0.0
        self.bent_inputs: Bent | None = None
        self.bent_targets: Bent | None = None
        if "bends" in values:
            self.bent_inputs = likelihood.input_bender.apply(values["bends"].T)
            warped = self.bent_inputs.values
        if "splines" in values:
            warped = warped + (values["splines"][:, None] @ likelihood.spline_basis)[:, 0]
        if "target_bends" in values:
            self.bent_targets = likelihood.target_bender.apply(values["target_bends"].T)
            targets = self.bent_targets.values
            jacobian, self.by_jacobian = likelihood.target_bender.log_jacobian(self.bent_targets)
        self.covariance = Covariance.of(values)
        self.warped, self.targets = likelihood.split(warped), likelihood.split(targets)
        self.blocks = self.covariance.blocks(
            self.warped, self.targets, likelihood.weights, likelihood.samples.trend != "none"
        )
        log_determinant = factor(self.blocks)
        n = likelihood.rows.size
        own = np.vecdot(self.blocks.weights, self.targets).sum(axis=0) / n + 1e-14
        # Or the output that is easiest to fit would decide everything.
        share = _POOLED_SHARE if likelihood.samples.loss.has_noise else 1.0
        pooled = self.variances = own  # The latter are for derivatives.
        if len(own) > 1:
            pooled = (1 - share) * own + share * own.mean()
            self.variances = 1 / ((1 - share) / pooled + share * np.mean(1 / pooled))
        self.value = math.inf
        if math.isfinite(log_determinant) and own.min() > 0:
            misfit = n * float(np.log(pooled).sum())
            self.value = misfit + len(targets) * log_determinant - 2 * jacobian

    @property
    def noise(self) -> float:
        """The least variance that it puts down to noise, in any of the standardised targets."""
        return self.covariance.noise * self.variances.min()

    def left_out(self) -> np.ndarray:
        """(outputs, rows) leave-one-out residuals of the bent targets. It follows `derivatives`."""
        residuals = self.blocks.weights / self.blocks.precision[:, None]
        return residuals.transpose(1, 0, 2).reshape(len(self.variances), -1)

    def slopes(self) -> np.ndarray:
        """(inputs, outputs * rows): the fitted function's derivatives by the warped inputs."""
        blocks, parts = self.blocks, []
        for weights in blocks.weights.transpose(1, 0, 2)[:_MOST_SLOPED_OUTPUTS, :, None]:
            pull = (blocks.points * weights) @ blocks.falloff
            by_points = 2 * (pull - blocks.points * (weights @ blocks.falloff))
            linear = self.covariance.trend * (self.warped * weights).sum(axis=2, keepdims=True)
            parts.extend(self.covariance.metric.T @ by_points + linear)
        return np.hstack(parts)
