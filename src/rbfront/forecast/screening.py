"""What is set aside in a series: codes for a missing value, lone spikes and steps in level."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import maximum_filter1d, median_filter

from rbfront.data.columns import Column
from rbfront.forecast.cycles import cycles, without_gaps
from rbfront.forecast.series import Record
from rbfront.model.schema import Count, Raw
from rbfront.training.outliers.codes import Certainty, codes_in

_FEWEST_VALUES = 16
# In units of the change that nine steps in ten stay within. For normal noise, 3 is 7 deviations.
_STRAY, _WILD = 3.0, 10.0
_MOST_SPIKES, _MOST_STEPS = 0.05, 3  # More than this share or number are the series' nature.
_DELAY = 6  # Steps within which an unusual external input explains an unusual value

CODE, SPIKE, STEP = "a code for a missing value", "a lone spike", "a step in level"


class Finding(NamedTuple):
    position: int
    column: int  # 0 is the series, and its external inputs follow.
    value: float
    reason: str


@dataclass(frozen=True)
class Screen:
    """What a forecaster looks for, in its series and in any later history."""

    codes: tuple[tuple[Count, Raw], ...] = ()  # A column as in `Finding`, and its code
    spikes: bool = False
    steps: bool = False

    def learn_codes(self, record: Record, columns: Sequence[Column]) -> "Screen":
        """Add this record's codes. A value that returns with a season is none."""
        values, found = record.values, set(self.codes)
        for code, _, certainty in codes_in(values, Certainty.SOME):
            at = np.flatnonzero(values == code)
            if certainty == Certainty.SOME:
                real = _recurring(at, _periods(record), len(values)) | _driven(at, record.exog)
                if 3 * len(at) > len(values) or real.mean() > 0.8:
                    continue
            found.add((0, code))
        for k, column in enumerate(columns):
            if column.kind == "number":
                for code, _, certainty in codes_in(record.exog[:, k], Certainty.SOME):
                    if certainty > Certainty.SOME or (0, code) in found:
                        found.add((k + 1, code))
        return replace(self, codes=tuple(sorted(found)))

    def without_codes(self, record: Record) -> tuple[Record, list[Finding]]:
        cells, findings = np.column_stack([record.values, record.exog]), []
        for column, code in self.codes:
            at = np.flatnonzero(cells[:, column] == code)
            findings += [Finding(position, column, code, CODE) for position in at.tolist()]
            cells[at, column] = np.nan
        if np.isnan(cells[:, 0]).all():
            raise ValueError(f"The series has no values but {findings[0].value:g}, {CODE}.")
        return replace(record, values=cells[:, 0].copy(), exog=cells[:, 1:]), findings

    def cleaned(self, record: Record) -> tuple[Record, list[Finding]]:
        """Codes and spikes become gaps, and what precedes a step moves to the level after it."""
        record, findings = self.without_codes(record)
        known = ~np.isnan(record.values)
        if not self.spikes or known.sum() < _FEWEST_VALUES:
            return record, findings
        periods, values = _periods(record), record.values.copy()
        view = _View.plainest(values, periods)
        if not view.usual:  # A series that mostly stands still consists of its exceptions.
            return record, findings
        spikes = view.spikes(known)
        spikes = spikes[~(_recurring(spikes, periods, len(values)) | _driven(spikes, record.exog))]
        if len(spikes) <= max(2, _MOST_SPIKES * known.sum()):
            findings += [Finding(at, 0, values[at], SPIKE) for at in spikes.tolist()]
            values[spikes] = np.nan
        steps, sizes = view.steps(~np.isnan(values))
        changes = np.diff(record.exog, axis=0, prepend=record.exog[:1])
        real = _recurring(steps, periods, len(values)) | _driven(steps, changes)
        if self.steps and len(steps) <= _MOST_STEPS and not real.any():
            for at, size in zip(steps.tolist(), sizes, strict=True):
                findings.append(Finding(at, 0, values[at], STEP))
                values[:at] = values[:at] * np.exp(size) if view.logged else values[:at] + size
        return replace(record, values=values), sorted(findings)


class _View(NamedTuple):
    """A series without its season."""

    values: np.ndarray
    logged: bool
    usual: float  # The change that nine steps in ten stay within
    cost: float

    @classmethod
    def plainest(cls, values: np.ndarray, periods: Sequence[float]) -> "_View":
        filled, known = without_gaps(values), ~np.isnan(values)
        seasons = [1, *(round(period) for period in periods if 3 * period <= known.sum())]
        scales = (False, True) if filled.min() > 0 else (False,)
        views = [cls._of(filled, known, logged, n) for logged in scales for n in seasons]
        return min(views, key=lambda view: view.cost)

    @classmethod
    def _of(cls, filled: np.ndarray, known: np.ndarray, logged: bool, season: int) -> "_View":
        values = pd.Series(np.log(filled) if logged else filled)
        trend = values.rolling(season, center=True).median().bfill().ffill()
        phases = (values - trend).where(known).groupby(values.index % season)
        adjusted = (values - phases.transform("median").fillna(0)).to_numpy()
        raw, left = (np.abs(np.diff(np.asarray(v)[known])) for v in (values, adjusted))
        # Medians of few cycles fit some of the noise.
        usual = np.quantile(left, 0.9) / (1 - season / known.sum())
        size = np.log(max(np.minimum(left, usual).mean(), 1e-300)) + 2 * season / known.sum()
        # Near a tie, the series' own units win.
        cost = size + (values[known].mean() + known.sum() ** -0.5 if logged else 0)
        moving = np.quantile(raw, 0.9)
        return cls(adjusted, logged, float(moving and max(usual, 0.1 * moving)), float(cost))

    def spikes(self, known: np.ndarray) -> np.ndarray:
        """Runs of one or two values that leave a calm stretch, and return to it or end it."""
        values = self.values[known]
        middle = median_filter(values, 5, mode="mirror")
        misses = np.abs(values - middle)
        odd = self._standing_out(misses)
        calm = np.abs(np.diff(np.where(odd, middle, values), prepend=middle[0]))
        return np.flatnonzero(known)[odd & (misses > _STRAY * maximum_filter1d(calm, 7))]

    def steps(self, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where a new level starts between calm stretches, and by how much it differs."""
        at = np.flatnonzero(known)
        changes, spans = np.diff(self.values[at]), np.diff(at)
        changes -= spans * np.median(changes / spans)
        sizes = np.abs(changes) / spans
        odd = self._standing_out(sizes)
        odd &= sizes > _STRAY * maximum_filter1d(np.where(odd, 0, sizes), 7)
        odd[[0, -1]] = False  # One value makes no level.
        levels = np.append(0, changes.cumsum())
        for k in np.flatnonzero(odd):  # The new level must last, unlike a swing within a burst.
            around = np.median(levels[k + 1 : k + 4]) - np.median(levels[max(k - 2, 0) : k + 1])
            odd[k] = abs(around - changes[k]) < 0.3 * abs(changes[k])
        return at[1:][odd], changes[odd]

    def _standing_out(self, sizes: np.ndarray) -> np.ndarray:
        """Those that are wild, or large and twice the next: a heavy tail has no such gap."""
        falling = np.sort(sizes)[::-1]
        breaks = (falling[:-1] > _STRAY * self.usual) & (falling[:-1] > 2 * falling[1:])
        return sizes >= falling[:-1][breaks].min(initial=_WILD * self.usual)


def _periods(record: Record) -> list[float]:
    """Also those that appear once the largest changes, which would hide them, are cut down."""
    changes = np.diff(without_gaps(record.values))
    bound = np.quantile(np.abs(changes), 0.9)
    tamed = np.cumsum(np.clip(changes, -bound, bound))
    return sorted({*record.seasons, *cycles(record.values), *cycles(tamed)})


def _recurring(positions: np.ndarray, periods: Sequence[float], n_steps: int) -> np.ndarray:
    """Which come in most cycles of a season; or all, if they come at a steady pace."""
    strides = np.diff(positions[np.diff(positions, prepend=-2) > 1])
    if len(strides) >= 2 and np.ptp(strides) <= 0.12 * strides.mean() * (len(strides) > 2):
        return np.ones(len(positions), dtype=bool)
    found = np.zeros(len(positions), dtype=bool)
    for period in map(round, periods):
        phases = positions % period
        found |= np.bincount(phases)[phases] >= max(2, n_steps / period / 2)
    return found


def _driven(positions: np.ndarray, exog: np.ndarray) -> np.ndarray:
    """Which come shortly after an external input took a rare value, far from its usual ones."""
    table = pd.DataFrame(exog)
    distances = (table - table.median()).abs()
    unusual = np.flatnonzero((distances > 2.5 * distances.quantile(0.85)).any(axis=1))
    before = np.searchsorted(unusual, positions - _DELAY)
    return np.searchsorted(unusual, positions, side="right") > before


def never_negative(values: np.ndarray, findings: Sequence[Finding]) -> bool:
    """Apart from those of the series' values that were set aside."""
    false = [found.position for found in findings if not found.column and found.reason != STEP]
    return not (np.delete(values, false) < 0).any()
