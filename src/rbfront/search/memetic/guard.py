"""Keeping a network near the target's range between the training rows, where no residual shows."""

from dataclasses import replace

import numpy as np

from rbfront.network import Network
from rbfront.tuning.samples import Samples

_PINS = 12
_OVERSHOOT = 0.3  # Of the target's range


class Probes:
    """Points between the rows, and the bounds on a network's outputs there."""

    def __init__(self, inputs: np.ndarray, samples: Samples, trend: Network) -> None:
        """A network may go as far as `trend`, the best one without units, and a little further."""
        self._inputs = inputs
        low, high = samples.targets.min(axis=1)[:, None], samples.targets.max(axis=1)[:, None]
        self._margin = _OVERSHOOT * (high - low) + 1e-6
        straight = trend.outputs(self._inputs)
        self._low = np.minimum(low, straight + self._margin / 2)
        self._high = np.maximum(high, straight - self._margin / 2)

    def are_passed_by(self, network: Network) -> bool:
        return bool(self._excess(network)[1].max(initial=0) <= 1)

    def pinned(self, samples: Samples, network: Network, weight: float) -> Samples:
        """The samples, and the probes where `network` strays most, with targets within bounds."""
        allowed, excess = self._excess(network)
        worst = np.argsort(-excess)[:_PINS]
        worst = worst[excess[worst] > 0.7]
        return replace(
            samples,
            inputs=np.hstack([samples.inputs, self._inputs[:, worst]]),
            targets=np.hstack([samples.targets, allowed[:, worst]]),
            weights=np.append(samples.weights, np.full(len(worst), weight)),
        )

    def _excess(self, network: Network) -> tuple[np.ndarray, np.ndarray]:
        """The nearest outputs within bounds, and each probe's distance from them, in margins."""
        outputs = network.outputs(self._inputs)
        allowed = outputs.clip(self._low, self._high)
        return allowed, (np.abs(outputs - allowed) / self._margin).max(axis=0)
