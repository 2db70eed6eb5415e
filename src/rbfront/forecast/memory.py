"""A forecaster's own state."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rbfront.data.tables import warn
from rbfront.errors import OutlierWarning
from rbfront.forecast.envelope import Envelope
from rbfront.forecast.lags import Lagging
from rbfront.forecast.screening import STEP, Finding, Screen, never_negative
from rbfront.forecast.series import Externals, Reading, Record, read_series
from rbfront.forecast.smoother import Smoother
from rbfront.network.bounds import Bounds

Cell = tuple[int | float | str, str, float, str]  # Row, column, value and reason


@dataclass(frozen=True, eq=False)
class SeriesMemory:
    """What a fitted forecaster holds beside its regressor."""

    name: str | None
    lagging: Lagging
    externals: Externals
    envelope: Envelope
    tail: Record
    screen: Screen
    bounds: Bounds  # The caller's `target_bounds`
    floored: bool  # Whether a series that was never negative is taken to stay so
    n_rows: int  # That the network learned from, or 0 if that is unknown
    n_set_aside: int = 0
    set_aside: tuple[Cell, ...] = ()  # No file holds these.
    smoother: Smoother | None = None  # At the end of the tail
    share: float = 0.0  # The smoother's, of each prediction

    def read(
        self, series: Any, exog: Any, owner: str = "series", exog_owner: str = "exog"
    ) -> tuple[Reading, Record]:
        """Put the caller's series and external inputs on the steps of the fit."""
        reading = read_series(series, owner, self.tail.axis)
        record = self.externals.beside(reading, exog, exog_owner)
        return reading, self.screen.without_codes(record)[0]

    def after(self, history: Any, exog: Any) -> "SeriesMemory":
        """At the end of another series, which is screened as the first was."""
        reading = read_series(history, "history", self.tail.axis)
        given, screen = self.externals.beside(reading, exog, "history_exog"), self.screen
        if screen.spikes:
            screen = screen.learn_codes(given, self.externals.columns)
        record, findings = screen.cleaned(given)
        smoother = self.smoother and self.smoother.following(record.values)
        # A history too short to show the season is left to the network.
        if smoother and np.count_nonzero(~np.isnan(record.values)) < smoother.fewest_values:
            smoother = None
        return replace(
            self.reporting(given, findings),
            tail=record.tail(self.lagging.reach),
            envelope=self.envelope.including(record.values),
            floored=self.floored and never_negative(given.values, findings),
            smoother=smoother,
            share=self.share if smoother else 0.0,
        )

    def reporting(self, record: Record, findings: list[Finding]) -> "SeriesMemory":
        """With these findings as what is set aside, and a warning of those that are new."""
        rows = np.array([found.position for found in findings], dtype=int)
        axis, steps = record.axis, rows + 1 - len(record.values)
        labels = axis.labels(steps) if axis else pd.Index(rows)
        labels = labels if labels.dtype.kind in "iuf" else labels.map(str)
        names = [self._own_name, *(column.name for column in self.externals.columns)]
        cells = tuple(
            (label, names[found.column], float(found.value), found.reason)
            for label, found in zip(labels.tolist(), findings, strict=True)
        )
        earlier = set(self.set_aside)
        if new := [cell for cell in cells if cell not in earlier]:
            warn(
                f"{described(new)} To use the series as it is, set outliers to keep.",
                OutlierWarning,
            )
        return replace(self, set_aside=cells, n_set_aside=len(cells))

    def blended(self, predicted: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The network's predictions of these values, with the smoother's share and in bounds."""
        if self.smoother:
            smoothed = self.smoother.predict(values, self.lagging.horizon)
            seen = np.cumsum(~np.isnan(values)) - self.lagging.horizon
            usable = (seen >= self.smoother.fewest_values) & ~np.isnan(smoothed)
            predicted = np.where(usable, predicted + self.share * (smoothed - predicted), predicted)
        if self.floored and never_negative(values, []):
            predicted = np.maximum(predicted, 0)
        return np.clip(predicted, self.bounds.low, self.bounds.high)

    def labelled(self, values: np.ndarray) -> Any:
        """Values that follow the tail, under its next labels if it has any."""
        if (axis := self.tail.axis) is None:
            return values
        return pd.Series(values, axis.labels(np.arange(len(values)) + 1), name=self.name)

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


def described(cells: Sequence[Cell]) -> str:
    """A sentence for each column and reason."""
    kinds: dict[tuple[str, str], list[Cell]] = {}
    for cell in cells:
        kinds.setdefault((cell[1], cell[3]), []).append(cell)
    sentences = []
    for (column, reason), ((row, _, value, _), *others) in kinds.items():
        place = str(row).removesuffix(" 00:00:00") + f" and {len(others)} more" * bool(others)
        action = "Earlier values were moved to meet" if reason == STEP else "Set aside"
        sentences.append(f"{action} {reason} in {column}: {value:g} at {place}.")
    return " ".join(sentences)


def own_name(given: str | None, externals: Externals) -> str:
    """What the series is called among its external inputs."""
    name = given or "y"
    while name in (column.name for column in externals.columns):
        name += "_"
    return name
