"""A forecaster's own state, and its part of the model file, described in docs/forecasting.md."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from rbfront.data.columns import Column
from rbfront.forecast.envelope import Envelope
from rbfront.forecast.lags import Lagging
from rbfront.forecast.series import Externals, Reading, Record, read_series
from rbfront.forecast.time_axis import TimeAxis
from rbfront.model.file import Document


@dataclass(frozen=True, eq=False)
class Memory:
    """What a fitted forecaster holds beside its regressor."""

    name: str | None
    lagging: Lagging
    externals: Externals
    envelope: Envelope
    tail: Record

    @classmethod
    def from_document(cls, document: Document) -> "Memory":
        columns = tuple(
            Column(**entry | {"categories": tuple(entry["categories"])})
            for entry in document["exog"]["columns"]
        )
        values, exog = (np.array(document["tail"][part], np.float64) for part in ("values", "exog"))
        return cls(
            document["name"],
            Lagging(tuple(document["lags"]), document["horizon"], document["differenced"]),
            Externals(columns, document["exog"]["named"]),
            Envelope(**document["envelope"]),
            Record(values, exog, document["axis"] and TimeAxis.from_document(document["axis"])),
        )

    def document(self) -> Document:
        tail = {"values": self.tail.values, "exog": self.tail.exog}
        return {
            "name": self.name,
            **asdict(self.lagging),
            "exog": asdict(self.externals),
            "envelope": asdict(self.envelope),
            "tail": {k: np.where(np.isnan(v), np.array(None), v).tolist() for k, v in tail.items()},
            "axis": self.tail.axis and self.tail.axis.document(),
        }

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
        name = self.name or "y"
        while name in (column.name for column in self.externals.columns):
            name += "_"
        return name
