"""Each input's main effect: the mean output at each of its values, as the others vary."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import qmc

from rbfront.design.sensitivity_inputs import Marginal, raw_at
from rbfront.design.sensitivity_outputs import Watched

_POINTS, _ROWS = 65, 256
_TAIL = 0.002  # The share of a distribution that is not drawn at each end, which may have none


class Effect(NamedTuple):
    """The band holds 80% of the curves at fixed other inputs, each shifted to the same mean.

    It has no width if the input's effect is the same whatever the others are.
    """

    column: int
    x: np.ndarray  # Raw numbers
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


def effect_of(watched: Watched, marginals: Sequence[Marginal], column: int) -> Effect:
    """Of one target, in its units."""
    others = raw_at(marginals, qmc.Sobol(len(marginals), bits=64, seed=0).random(_ROWS))
    quantiles = marginals[column].quantile(np.linspace(_TAIL, 1 - _TAIL, _POINTS))
    x, weights = np.unique(quantiles, return_counts=True)
    raw = np.tile(others, (len(x), 1))
    raw[:, column] = np.repeat(x, _ROWS)
    curves = watched.origin + watched.unit * watched.values(raw).reshape(len(x), _ROWS)
    levels = np.average(curves, axis=0, weights=weights)
    band = np.quantile(curves - levels + levels.mean(), [0.1, 0.9], axis=1)
    low, high = band.clip(curves.min(), curves.max())  # A shifted probability could pass 1.
    return Effect(column, x, curves.mean(axis=1), low, high)
