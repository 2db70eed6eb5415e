"""A forecaster's own state."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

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
        columns = self.externals.columns
        return self.lagging.table(self._own_name, record.values, columns, record.exog, steps)

    def examples(self, record: Record, steps: np.ndarray) -> tuple[pd.DataFrame, pd.Series]:
        return self.inputs(record, steps), self.lagging.target(self._own_name, record.values, steps)

    @property
    def _own_name(self) -> str:
        return own_name(self.name, self.externals)


def own_name(given: str | None, externals: Externals) -> str:
    """What the series is called among its external inputs."""
    name = given or "y"
    while name in (column.name for column in externals.columns):
        name += "_"
    return name
