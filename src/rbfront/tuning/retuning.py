"""Tuning a finished network again, for its error in the targets' own units."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rbfront.network import Network
from rbfront.tuning.clock import Clock
from rbfront.tuning.fit import Fit, step_work
from rbfront.tuning.priors import Priors
from rbfront.tuning.samples import Samples, Trend
from rbfront.tuning.workspace import Stop

_DEAREST_SECOND_ORDER_STEP = 2e7
_FIRST_ORDER_STEPS = 4  # For each second-order one
_PINNED = 1e30
# Weights of this length count as twice the loss. They cancel, and a float lacks the digits.
_LARGE_WEIGHTS = 1000.0
_TRENDS: tuple[Trend, ...] = "none", "constant", "linear"


class Retuner:
    """It adds no number to a network: a spline's terms that are zero stay so."""

    def __init__(
        self, samples: Samples, priors: Priors, clock: Clock, is_wild: Callable[[Network], bool]
    ) -> None:
        self.samples, self.priors, self.clock, self.is_wild = samples, priors, clock, is_wild
        self.work = 0.0
        self._last: tuple[object, Samples] = None, samples

    def misses(self, network: Network) -> np.ndarray:
        """Each row's largest absolute error."""
        return abs(network.outputs(self.samples.inputs) - self.samples.targets).max(axis=0)

    def start(self, network: Network, loss: float, emphasis: np.ndarray | None = None) -> Fit:
        """A fit whose mean loss is about `loss`, with each row's weight times its `emphasis`."""
        samples = self._bent(network)
        if emphasis is not None:
            samples = replace(samples, weights=samples.weights * emphasis)
        fit = self.priors.fit(samples, network, loss)
        self.work += 4 * fit.work_done  # With the operator that it will be handed to
        return fit

    def tune(self, fit: Fit, steps: int) -> Stop:
        before, zeros = fit.work_done, np.flatnonzero(fit.coordinates.splines == 0)
        self.priors.refresh(fit)
        fit.ridge[: fit.n_units] += self.priors.strength * fit.loss / _LARGE_WEIGHTS**2
        fit.penalty.stiffness[zeros], fit.penalty.anchor[zeros] = _PINNED, 0.0
        if step_work(fit.samples, fit.layout, "levenberg-marquardt") < _DEAREST_SECOND_ORDER_STEP:
            stop = fit.tune("levenberg-marquardt", steps, 1e-4, self.clock)
        else:
            stop = fit.tune("l-bfgs", _FIRST_ORDER_STEPS * steps, 1e-5, self.clock)
        fit.point[fit.layout.splines_at + zeros] = 0
        self.work += fit.work_done - before
        return stop

    def cost(self, fit: Fit) -> float:
        """The mean loss, with a charge for large weights."""
        squares = float(np.sum(fit.weights[: fit.n_units] ** 2))
        return fit.mean_loss * (1 + self.priors.strength * squares / _LARGE_WEIGHTS**2)

    def _bent(self, network: Network) -> Samples:
        """Rows weigh by the unwarp's slope, so that a residual is an error in the target."""
        stages, trend = network.coordinates, _TRENDS[min(len(network.trend), 2)]
        if (key := (stages.read, stages.bends, stages.unwarps, trend)) != self._last[0]:
            samples = self.samples.bent(stages)
            slopes = stages.unwarp_slopes(samples.targets) if stages.unwarps else np.ones((1, 1))
            weights = samples.weights * np.mean(slopes**2, axis=0)
            self._last = key, replace(samples, weights=weights, trend=trend, stretch=1.0)
        return self._last[1]
