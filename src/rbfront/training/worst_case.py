"""How far a network may err between the rows and in the corners, where no held-out row shows it."""

from collections.abc import Callable, Sequence

import numpy as np

from rbfront.model.support import is_outside
from rbfront.network import Network
from rbfront.network.features import encode
from rbfront.training.preparing import Setup
from rbfront.training.uncertainty.process import evenly

_PROBES, _MOST_ROWS = 1024, 8192
_AT_EACH_END, _ANYWHERE = 0.2, 0.3  # Shares of an input's values. The rest are those of rows.
_MOST_OUTSIDE = 0.1  # Of points whose inputs come each from another row


class Probes:
    """The dense network stands for the truth, give or take how far the folds' differ from it."""

    def __init__(
        self, setup: Setup, dense: Sequence[Network], bounded: Callable[[np.ndarray], np.ndarray]
    ) -> None:
        """`dense` has that of all rows, and then each fold's."""
        self._inputs, self._bounded = encode(setup.scaler.features, _inside(setup)), bounded
        self._truth, *others = (bounded(network.outputs(self._inputs)) for network in dense)
        self._doubt = np.median(abs(np.array(others) - self._truth), axis=0)

    def largest(self, network: Network) -> np.ndarray:
        """For each output, in standard deviations."""
        departure = abs(self._bounded(network.outputs(self._inputs)) - self._truth)
        return (departure + self._doubt).max(axis=1, initial=0)


def _inside(setup: Setup) -> np.ndarray:
    """Raw rows within each input's range, at which the model is not extrapolating.

    There are none if the inputs depend on each other, as lags do: new rows will not fill the box.
    """
    data, rng = setup.data, np.random.default_rng(0)
    raw = data.floats(evenly(len(data), _MOST_ROWS))
    shape = _PROBES, raw.shape[1]
    points = np.take_along_axis(raw, rng.integers(len(raw), size=shape), axis=0)
    if is_outside(setup.support.novelty(points)).mean() > _MOST_OUTSIDE:
        return points[:0]
    low, high = np.fmin.reduce(raw), np.fmax.reduce(raw)
    has_between = ((low < raw) & (raw < high)).any(axis=0)
    free = has_between & [column.kind in ("number", "time") for column in data.columns]
    moved = 2 * _AT_EACH_END + _ANYWHERE
    shares = (rng.random(shape) * moved - _AT_EACH_END) / _ANYWHERE
    anywhere = low * (1 - shares.clip(0, 1)) + high * shares.clip(0, 1)
    points = np.where(free & (rng.random(shape) < moved), anywhere, points)
    return points[~is_outside(setup.support.novelty(points))]
