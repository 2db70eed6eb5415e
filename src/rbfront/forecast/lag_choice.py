"""Choosing lags, by an information criterion on cheap stand-ins for the network."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from rbfront.data.columns import Column
from rbfront.forecast.cycles import cycles
from rbfront.forecast.lags import Lagging
from rbfront.forecast.series import Record
from rbfront.forecast.time_splits import fewest_rows
from rbfront.network.features import encode
from rbfront.training.scaling import choose_features, location_and_spread

_RUNS = 2, 3, 4, 5, 6, 8, 10, 12, 16, 24
_SPACED = [(count, stride) for stride in (2, 4, 8) for count in (3, 5)]
_MOST_ROWS, _MOST_CENTERS, _MOST_INPUTS = 2_000, 64, 128
_RIDGES = 10.0 ** np.arange(-9, 0)
# Mean squared errors under this, of a standardised series, count as exact.
_EXACT = 1e-14


class LagChooser:
    def __init__(self, record: Record, columns: Sequence[Column], horizon: int) -> None:
        self._values, self._horizon = record.values, horizon
        self._known = ~np.isnan(record.values)
        self._seasons = {*record.seasons, *map(round, cycles(record.values))}
        mean, spread = location_and_spread(record.values[self._known])
        # Candidates must be compared on the same rows, so here a gap takes the value before it.
        scaled = pd.Series((record.values - mean) / (spread or 1.0))
        self._filled = scaled.ffill().bfill().to_numpy()
        features = choose_features(columns, record.exog, "standard")
        self._exog = encode(features, record.exog).T if features else record.exog[:, :0]

    def lags(self, differenced: bool) -> Lagging:
        """The best recent lags, and then the best addition for each season in turn."""
        n_steps, least = int(self._known.sum()), 1 + differenced
        best = Lagging(tuple(range(least)), self._horizon, differenced)
        recent = [range(count) for count in _RUNS if count > least]
        # Skipping steps suits a far horizon; a near one depends most on the latest values.
        recent += [range(0, n * stride, stride) for n, stride in _SPACED if stride <= self._horizon]
        best = self._best(best, (lags for lags in recent if lags[-1] < n_steps / 4))
        for season in sorted(self._seasons):
            if 2 * season <= n_steps:
                best = self._best(best, self._seasonal(best.lags, season, n_steps))
        return best

    def or_levels(self, differenced: Lagging) -> Lagging:
        """The best lags in levels, if the level itself matters so much that differences lose."""
        pair = differenced, self.lags(differenced=False)
        steps = self._steps(max(lagging.reach for lagging in pair))
        changes, levels = (self._criterion(lagging, steps, curved=False) for lagging in pair)
        # Near a tie, differences extrapolate better, unless an external input sets the level.
        margin = 0.0 if self._exog.shape[1] else max(0.2, 10 / len(steps))
        return pair[levels < changes - margin]

    def _seasonal(self, lags: tuple[int, ...], season: int, n_steps: int) -> Iterable[set[int]]:
        """The target's place in earlier cycles, and the steps just before it."""
        first = -self._horizon % season
        for n_cycles in (1, 2, 3) if 8 * season <= n_steps else (1,):
            starts = range(first, first + n_cycles * season, season)
            for width in (1, 2, 3):
                earlier = {start + k for start in starts for k in range(width)}
                yield earlier | set(lags)
                if width > 1:
                    yield earlier | set(range(width - 1))

    def _best(self, holder: Lagging, others: Iterable[Iterable[int]]) -> Lagging:
        distinct = {tuple(sorted(lags)) for lags in others} - {holder.lags}
        needed = max(len(holder.examples(self._values)) / 3, fewest_rows(self._horizon))
        candidates = [holder]
        for lags in sorted(distinct, key=lambda lags: (len(lags), lags[::-1])):
            candidate = replace(holder, lags=lags)
            n_inputs = len(lags) * (1 + self._exog.shape[1])
            n_rows = len(candidate.examples(self._values))
            if n_rows >= max(needed, 3 * n_inputs) and n_inputs <= _MOST_INPUTS:
                candidates.append(candidate)
        if len(candidates) == 1:
            return holder
        steps = self._steps(max(candidate.reach for candidate in candidates))
        return min(candidates, key=lambda candidate: self._criterion(candidate, steps))

    def _steps(self, reach: int) -> np.ndarray:
        steps = np.flatnonzero(self._known)
        steps = steps[steps >= steps[0] + reach]
        # At random, since every k-th row could miss most of a season.
        return np.random.default_rng(0).permutation(steps)[:_MOST_ROWS]

    def _criterion(self, lagging: Lagging, steps: np.ndarray, curved: bool = True) -> float:
        """Hannan and Quinn's criterion for the best of a line, and a line plus fixed Gaussians."""
        lagged_exog = self._exog[steps[:, None] - lagging.delays].reshape(len(steps), -1)
        inputs = np.hstack([lagging.inputs(self._filled, steps), lagged_exog])
        inputs -= inputs.mean(axis=0)
        inputs /= np.maximum(inputs.std(axis=0), 1e-9)
        target = self._filled[steps] - lagging.base(self._filled, steps)
        line, strengths, _ = np.linalg.svd(inputs, full_matrices=False)
        line = line[:, strengths > 1e-9 * math.sqrt(len(steps))]

        def beyond_line(columns: np.ndarray) -> np.ndarray:
            centered = columns - columns.mean(axis=0)
            return centered - line @ (line.T @ centered)

        residuals = beyond_line(target)
        errors, freedom = [np.array([residuals @ residuals])], [np.zeros(1)]
        if curved and len(steps) >= 30:
            centers = inputs[: min(_MOST_CENTERS, len(steps) // 4)]
            distances = cdist(inputs, centers, "sqeuclidean") / inputs.shape[1]
            for radius in (1.0, 2.5):
                units = beyond_line(np.exp(-distances / radius**2))
                spectrum, directions = np.linalg.eigh(units.T @ units)
                spectrum = np.maximum(spectrum, 1e-12)
                explained = (residuals @ units @ directions) ** 2 / spectrum
                kept = spectrum / (spectrum + _RIDGES[:, None] * len(steps))
                errors.append(errors[0] - (kept * (2 - kept)) @ explained)
                freedom.append(kept.sum(axis=1))
        n, n_params = len(steps), 1 + inputs.shape[1] + np.concatenate(freedom)
        # The divisor is the small-sample correction of McQuarrie and Tsai.
        charge = 2 * math.log(math.log(max(n, 16))) * n_params / np.maximum(n - n_params - 2, 1e-9)
        return float((np.log(np.maximum(np.concatenate(errors) / n, _EXACT)) + charge).min())
