"""How a series becomes the rows of a regression, and how predictions are fed back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rbfront.data.columns import Column


@dataclass(frozen=True)
class Lagging:
    """Step i is predicted from the values at i - horizon - lag, for each lag.

    When `differenced`, the latest of the series' inputs is subtracted from the others and from
    the target, so that the network sees the same numbers at whatever level the series runs.
    """

    lags: tuple[int, ...]  # Increasing
    horizon: int
    differenced: bool = False

    @property
    def delays(self) -> np.ndarray:
        return np.array(self.lags) + self.horizon

    @property
    def reach(self) -> int:
        """How many earlier steps one prediction spans."""
        return self.lags[-1] + self.horizon

    def reachable(self, values: np.ndarray) -> np.ndarray:
        """The steps whose lags are all known."""
        known, n = ~np.isnan(values), max(len(values) - self.reach, 0)
        complete = np.ones(n, dtype=bool)
        for delay in self.delays:
            complete &= known[self.reach - delay :][:n]
        return self.reach + np.flatnonzero(complete)

    def examples(self, values: np.ndarray) -> np.ndarray:
        """The steps that can be learned from: their own value is known too."""
        steps = self.reachable(values)
        return steps[~np.isnan(values[steps])]

    def base(self, values: np.ndarray, steps: np.ndarray) -> np.ndarray | float:
        """What the network's output is added to."""
        return values[steps - self.horizon - self.lags[0]] if self.differenced else 0.0

    def inputs(self, values: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """The series' own columns of the rows that predict these steps."""
        delays, base = self.delays[self.differenced :], self.base(values, steps)
        columns = np.empty((len(delays), len(steps)))
        for column, delay in zip(columns, delays, strict=True):
            np.subtract(values[steps - delay], base, out=column)
        return columns.T

    def target(self, name: str, values: np.ndarray, steps: np.ndarray) -> pd.Series:
        changes = values[steps] - self.base(values, steps)
        return pd.Series(changes, name=self.target_name(name))

    def target_name(self, name: str) -> str:
        return self._series_name(name, -self.horizon)

    def own_names(self, name: str) -> list[str]:
        return [self._series_name(name, lag) for lag in self.lags[self.differenced :]]

    def external_names(self, column: Column) -> list[str]:
        return [_at(column.name, lag) for lag in self.lags if column.kind != "ignored"]

    def table(
        self,
        name: str,
        values: np.ndarray,
        columns: Sequence[Column],
        exog: np.ndarray,
        steps: np.ndarray,
    ) -> pd.DataFrame:
        """The regressor's named inputs: the series' lags, then those of each external input."""
        cells = dict(zip(self.own_names(name), self.inputs(values, steps).T, strict=True))
        for column, raw in zip(columns, exog.T, strict=True):
            for lag, lagged in zip(self.lags, self.external_names(column), strict=False):
                cells[lagged] = _cells(column, raw[steps - self.horizon - lag])
        return pd.DataFrame(cells, copy=False)

    def fill(
        self,
        paths: np.ndarray,
        steps: np.ndarray,
        rows: np.ndarray,
        predict: Callable[[np.ndarray], np.ndarray],
        limits: np.ndarray,
        shocks: np.ndarray,
    ) -> None:
        """Write predictions for increasing `steps`, plus `shocks`, into each row of `paths`.

        `rows` are the raw inputs for those steps, of which the series' own are yet to be filled
        in, and `limits` holds a lower and an upper bound for each.
        """
        sources = steps[:, None] - self.delays
        n_own, (lower, upper) = len(self.lags) - self.differenced, limits
        # The steps of one horizon do not depend on each other.
        starts = np.flatnonzero(np.diff(steps // self.horizon, prepend=-1)).tolist()
        for block in map(slice, starts, [*starts[1:], len(steps)]):
            past, inputs = paths[:, sources[block]], rows[None, block].repeat(len(paths), axis=0)
            inputs[..., :n_own] = past[..., 1:] - past[..., :1] if self.differenced else past
            free = predict(inputs.reshape(-1, rows.shape[1])).reshape(len(paths), -1)
            free = free + shocks[:, block] + (past[..., 0] if self.differenced else 0.0)
            paths[:, steps[block]] = np.minimum(np.maximum(free, lower[block]), upper[block])

    def _series_name(self, name: str, lag: int) -> str:
        return f"{_at(name, lag)}-{_at(name, self.lags[0])}" if self.differenced else _at(name, lag)


def _at(name: str, lag: int) -> str:
    return f"{name}[t{-lag:+d}]" if lag else f"{name}[t]"


def _cells(column: Column, raw: np.ndarray) -> np.ndarray | pd.Categorical | pd.Index:
    """The inverse of `Column.raw`."""
    if column.kind == "category":
        return pd.Categorical.from_codes(np.nan_to_num(raw, nan=-1).astype(int), column.categories)
    return pd.to_datetime(raw, unit="s") if column.kind == "time" else raw
