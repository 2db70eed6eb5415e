"""Points between the training rows, at which a model will not say that it is extrapolating."""

from dataclasses import replace

import numpy as np

from rbfront.model.support import Support, is_outside
from rbfront.network import Feature

_CANDIDATES, _MOST_PROBES = 2048, 768


def probes_between(inputs: np.ndarray, support: Support, rng: np.random.Generator) -> np.ndarray:
    """Return (features, probes) on lines through pairs of the (features, rows) `inputs`."""
    first, second = (
        inputs[:, rows] for rows in rng.integers(inputs.shape[1], size=(2, _CANDIDATES))
    )
    points = first + rng.uniform(-0.05, 0.5, _CANDIDATES) * (second - first)
    unchanged = tuple(Feature(k) for k in range(len(inputs)))
    novelty = replace(support, features=unchanged, complete=(), constant=()).novelty(points.T)
    return points[:, np.flatnonzero(~is_outside(novelty))[:_MOST_PROBES]]
