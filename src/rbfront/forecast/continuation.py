"""Forecasts and their intervals: the network's, the smoother's, and the blend of the two."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from rbfront.estimators.regressor import RBFRegressor
from rbfront.forecast.memory import SeriesMemory
from rbfront.forecast.series import Record

N_PATHS = 400


@dataclass(frozen=True, eq=False)
class Continuation:
    """The steps after `memory.tail`."""

    regressor: RBFRegressor
    memory: SeriesMemory
    future: np.ndarray  # (steps, external inputs)
    bounds: tuple[float, float]  # What no value can pass
    banded: bool  # Whether the envelope holds the forecast too

    def forecast(self) -> tuple[np.ndarray, np.ndarray]:
        """The values, and where the part that counts most was held by the envelope."""
        parts, band = self._parts(), self._band(self._unknown[-len(self.future) :])
        leading = max(parts, key=lambda part: part[0])[1]
        at_edge = (leading <= band[0]) | (leading >= band[1])
        held = at_edge & (self.bounds[0] < leading) & (leading < self.bounds[1])
        return np.clip(sum(share * values for share, values in parts), *self.bounds), held

    def interval(self, coverage: float) -> np.ndarray:
        """(2, steps). Each part brings its own spread, and their disagreement adds to it."""
        tails, memory = ((1 - coverage) / 2, (1 + coverage) / 2), self.memory
        spreads = np.zeros((2, len(self.future)))
        parts = self._parts()
        if memory.share < 1:
            simulated = np.quantile(self._network(self._shocks()), tails, axis=0)
            spreads += (1 - memory.share) * (simulated - parts[0][1])
        if memory.smoother:
            quantiles = memory.smoother.forecast(len(self.future), tails)
            # Its variances were estimated, and a series' habits last only so long.
            n, ahead = memory.smoother.freedom, np.arange(len(self.future)) + 1
            doubt = np.sqrt(1 + 2 * (2 + np.minimum(ahead, n / 4)) / n)
            spreads += memory.share * doubt * (quantiles - parts[-1][1])
        middle = sum(share * values for share, values in parts)
        apart = ndtri(tails[1]) * math.sqrt(memory.share * (1 - memory.share))
        sides = np.array([[-1], [1]])
        reach = np.hypot(np.maximum(sides * spreads, 0), apart * (parts[0][1] - parts[-1][1]))
        return np.clip(middle + sides * reach, *self.bounds)

    def _parts(self) -> list[tuple[float, np.ndarray]]:
        """The share and the forecast of the network and of the smoother, where they have one."""
        memory, steps, parts = self.memory, len(self.future), []
        if memory.share < 1:
            parts.append((1 - memory.share, self._network(np.zeros((1, len(self._unknown))))[0]))
        if memory.smoother:
            limits = np.clip(self._band(self._unknown[-steps:]), *self.bounds)
            parts.append((memory.share, np.clip(memory.smoother.forecast(steps)[0], *limits)))
        return parts

    @cached_property
    def _values(self) -> np.ndarray:
        return np.append(self.memory.tail.values, np.full(len(self.future), np.nan))

    @cached_property
    def _unknown(self) -> np.ndarray:
        return np.flatnonzero(np.isnan(self._values))

    def _band(self, steps: np.ndarray) -> np.ndarray:
        if not self.banded:
            return np.broadcast_to([[-np.inf], [np.inf]], (2, len(steps)))
        last = np.flatnonzero(~np.isnan(self.memory.tail.values))[-1]
        return self.memory.envelope.limits(steps - last, bool(self.memory.externals.columns))

    def _shocks(self) -> np.ndarray:
        """(paths, steps): errors of the validated size, and a bias that the rows could not show."""
        rng, n_steps = np.random.default_rng(0), len(self._unknown)
        even = ndtri((np.arange(N_PATHS) + 0.5) / N_PATHS)
        # Drawn step by step, so that a longer forecast starts with the same paths.
        draws = rng.permuted(np.tile(even, (n_steps + 1, 1)), axis=1).T
        bias = draws[:, :1] / math.sqrt(self.memory.n_rows or math.inf)
        return self.regressor.model_.member.validation_error * (draws[:, 1:] + bias)

    def _network(self, shocks: np.ndarray) -> np.ndarray:
        """(paths, steps): predictions with these errors, fed back."""
        memory, unknown = self.memory, self._unknown
        paths = np.tile(self._values, (len(shocks), 1))
        if memory.externals.columns:
            exog = np.vstack([memory.tail.exog, self.future])
            whole = Record(np.zeros(len(exog)), exog, None)
            rows = np.array(self.regressor.to_raw(memory.inputs(whole, unknown)), order="C")
        else:
            rows = np.empty((len(unknown), self.regressor.n_features_in_))
        # The band is there to stop the network's running away, and not the errors' adding up.
        slack = np.sqrt(np.cumsum((shocks**2).max(axis=0)))
        limits = np.clip(self._band(unknown) + np.array([-slack, slack]), *self.bounds)
        memory.lagging.fill(paths, unknown, rows, self.regressor.network_.predict, limits, shocks)
        return paths[:, -len(self.future) :]
