"""A forecaster's own state."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rbfront.data.columns import Column
from rbfront.forecast.envelope import Envelope
from rbfront.forecast.lags import Lagging
from rbfront.forecast.series import Externals, Reading, Record, read_series


@dataclass(frozen=True, eq=False)
class SeriesMemory:
    """What a fitted forecaster holds beside its regressor."""

    name: str | None
    lagging: Lagging
    externals: Externals
    envelope: Envelope
    tail: Record

    def read(
        self, series: Any, exog: Any, owner: str = "series", exog_owner: str = "exog"
    ) -> tuple[Reading, Record]:
        """Put the caller's series and external inputs on the steps of the fit."""
        reading = read_series(series, owner, self.tail.axis)
        return reading, self.externals.beside(reading, exog, exog_owner)

    def example_steps(self, record: Record, owner: str) -> np.ndarray:
        """The steps whose value and lags are all known, of which there must be some."""
        if not len(steps := self.lagging.examples(record.values)):
            raise ValueError(f"{owner} needs more than {self.lagging.reach} consecutive values.")
        return steps

    def inputs(self, record: Record, steps: np.ndarray) -> pd.DataFrame:
        """The regressor's named inputs: the series' lags, then those of each external input."""
        lagging = self.lagging
        names = map(self._own_name, lagging.lags[lagging.differenced :])
        cells = dict(zip(names, lagging.inputs(record.values, steps).T, strict=True))
        for column, raw in zip(self.externals.columns, record.exog.T, strict=True):
            for lag in lagging.lags if column.kind != "ignored" else ():
                cells[_at(column.name, lag)] = _cells(column, raw[steps - lagging.horizon - lag])
        return pd.DataFrame(cells, copy=False)

    def examples(self, record: Record, steps: np.ndarray) -> tuple[pd.DataFrame, pd.Series]:
        changes = record.values[steps] - self.lagging.base(record.values, steps)
        target = pd.Series(changes, name=self._own_name(-self.lagging.horizon))
        return self.inputs(record, steps), target

    def _own_name(self, lag: int) -> str:
        name = self.name or "y"
        while name in (column.name for column in self.externals.columns):
            name += "_"
        base = f"-{_at(name, self.lagging.lags[0])}" if self.lagging.differenced else ""
        return _at(name, lag) + base


def _at(name: str, lag: int) -> str:
    return f"{name}[t{-lag:+d}]" if lag else f"{name}[t]"


def _cells(column: Column, raw: np.ndarray) -> np.ndarray | pd.Categorical | pd.Index:
    """The inverse of `Column.raw`."""
    if column.kind == "category":
        return pd.Categorical.from_codes(np.nan_to_num(raw, nan=-1).astype(int), column.categories)
    return pd.to_datetime(raw, unit="s") if column.kind == "time" else raw
