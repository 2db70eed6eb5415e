"""Keeping a network near the target's range between the training rows, where no residual shows."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rbfront.network import Network
from rbfront.tuning.fit import Fit
from rbfront.tuning.priors import Priors
from rbfront.tuning.samples import Samples

_CANDIDATES, _MOST_PROBES, _PINS = 2048, 768, 12
_PIN_WEIGHTS = 0.03 * 2.0 ** np.arange(14)
_OVERSHOOT = 0.3  # Of the target's range


def probes_between(
    inputs: np.ndarray, is_inside: Callable[[np.ndarray], np.ndarray], rng: np.random.Generator
) -> np.ndarray:
    """(inputs, probes) on lines through pairs of rows, where a model would not be extrapolating."""
    first, second = rng.integers(inputs.shape[1], size=(2, _CANDIDATES))
    shares = rng.uniform(-0.05, 0.5, _CANDIDATES)
    points = inputs[:, first] + shares * (inputs[:, second] - inputs[:, first])
    return points[:, np.flatnonzero(is_inside(points))[:_MOST_PROBES]]


def probes_ahead(
    inputs: np.ndarray, clocks: tuple[int, ...], rng: np.random.Generator, count: int = 256
) -> np.ndarray:
    """Rows moved past the last time, by up to the whole span, and most of them by little."""
    points, shares = inputs[:, rng.integers(inputs.shape[1], size=count)], rng.random(count) ** 2
    for k in clocks:
        points[k] = inputs[k].max() + shares * np.ptp(inputs[k])
    return points


class Guard:
    """The bounds on a network's outputs at the probes."""

    def __init__(self, inputs: np.ndarray, samples: Samples, trend: Network) -> None:
        """A network may go as far as `trend`, the best one without units, and a little further."""
        self._inputs = inputs
        low, high = samples.targets.min(axis=1)[:, None], samples.targets.max(axis=1)[:, None]
        self._margin = _OVERSHOOT * (high - low) + 1e-6
        straight = trend.outputs(self._inputs)
        self._low = np.minimum(low, straight + self._margin / 2)
        self._high = np.maximum(high, straight - self._margin / 2)

    def rejects(self, network: Network) -> bool:
        return network.n_units > 0 and not self._excess(network)[1].max(initial=0) <= 1

    def restrained(self, fit: Fit, priors: Priors, tune: Callable[[Fit], object]) -> Network:
        """Pin the network where it strays, ever more firmly, and tune it again."""
        network, loss = fit.network(), fit.mean_loss
        for weight in _PIN_WEIGHTS:
            fit = priors.fit(self._pinned(fit.samples, network, weight), network, loss)
            tune(fit)
            if not self.rejects(network := fit.network()):
                break
        return network

    def _pinned(self, samples: Samples, network: Network, weight: float) -> Samples:
        """The samples, and the probes where `network` strays most, with targets within bounds."""
        allowed, excess = self._excess(network)
        worst = np.argsort(-excess)[:_PINS]
        worst = worst[excess[worst] > 0.7]
        coordinates = network.coordinates
        return replace(
            samples,
            inputs=np.hstack([samples.inputs, coordinates.bent(self._inputs[:, worst])]),
            targets=np.hstack([samples.targets, coordinates.sums_for(allowed[:, worst])]),
            weights=np.append(samples.weights, np.full(len(worst), weight)),
        )

    def _excess(self, network: Network) -> tuple[np.ndarray, np.ndarray]:
        """The nearest outputs within bounds, and each probe's distance from them, in margins."""
        outputs = network.outputs(self._inputs)
        allowed = outputs.clip(self._low, self._high)
        return allowed, (np.abs(outputs - allowed) / self._margin).max(axis=0)
