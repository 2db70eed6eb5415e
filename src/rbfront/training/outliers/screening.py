"""A fit's rows without the cells that are not measurements.

The searches learn nothing else from this step, so clean rows give the fit that they would give
without it.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rbfront.data.dataset import Dataset
from rbfront.data.quantities import quantities, span_of
from rbfront.data.targets import require_some_values
from rbfront.model.findings import WITH_OUTLIERS, SetAside
from rbfront.model.front import Front, Member
from rbfront.network.features import encode
from rbfront.network.fences import Fence
from rbfront.network.predictor import row_chunks
from rbfront.training.declared import Declared
from rbfront.training.outliers.codes import Certainty, codes_in
from rbfront.training.outliers.fields import stray_cells
from rbfront.training.outliers.left_out import left_out, predictability
from rbfront.training.outliers.strays import strays
from rbfront.training.scaler import scaled_weights
from rbfront.training.scaling import choose_features
from rbfront.training.settings import Settings
from rbfront.tuning.clock import Clock
from rbfront.tuning.samples import Samples

_FEWEST_ROWS, _MOST_ROWS, _MOST_CELLS = 10, 20_000, 300_000
_PREDICTABLE = 0.25  # The share of its variance that shows a value to have a region of its own
_COMMON = 0.04  # A share of the rows
_PINNED = 10.0  # So heavy a weight is the caller's word for a row.
_SINGLE_PRECISION = 1e-6  # A code is still one after passing through it.


class Cells(NamedTuple):
    group: SetAside
    rows: np.ndarray  # Positions in the given data
    values: np.ndarray
    places: np.ndarray | None = None  # Among a field's targets, where they leave gaps


@dataclass(frozen=True, eq=False)
class Screening:
    given: Dataset
    fences: tuple[Fence, ...] = ()
    cells: tuple[Cells, ...] = ()

    @classmethod
    def of(cls, data: Dataset, settings: Settings, clock: Clock) -> "Screening":
        if not settings.screens:
            return cls(data)
        declared = Declared.of(settings, data)
        fences = _fences(data)
        found = cls(data, fences, _coded_inputs(data, fences))
        if data.classes is not None or settings.exact:
            return found
        if data.is_field:
            return replace(found, cells=(*found.cells, *_field_cells(data)))
        for find in (_coded_targets, _stray_targets):
            rows = np.random.default_rng(0).permutation(np.flatnonzero(~found.dropped))
            cells = find(data.fenced(fences), rows, declared, clock)
            more = replace(found, cells=(*found.cells, *cells))
            # Several targets, each with codes in rows of its own, may leave too little.
            found = more if (~more.dropped).sum() >= len(data) / 10 else found
        return found

    @property
    def dropped(self) -> np.ndarray:
        """A mask of the rows that lost a target, or all that they had of a field."""
        if self.given.is_field:
            return np.isnan(self._with_gaps.y).all(axis=1)
        mask = np.zeros(len(self.given), bool)
        for cells in self.cells:
            mask[cells.rows] |= cells.group.is_target
        return mask

    @cached_property
    def _with_gaps(self) -> Dataset:
        if not (lost := [cells for cells in self.cells if cells.places is not None]):
            return self.given
        y = self.given.y.copy()
        for cells in lost:
            y[cells.rows, cells.places] = np.nan
        require_some_values(y, self.given.targets)
        return replace(self.given, y=y)

    def cleaned(self) -> Dataset:
        data = self._with_gaps.without(self.dropped).fenced(self.fences)
        if len(data) < len(self.given) and data.weights is not None:
            return replace(data, weights=scaled_weights(data.weights, 0.999))
        return data

    def to_frame(self) -> pd.DataFrame:
        """One line a cell, in the order of the caller's rows."""
        rows = np.concatenate([np.zeros(0, int), *(cells.rows for cells in self.cells)])
        groups = [cells.group for cells in self.cells for _ in cells.rows]
        names = [name for cells in self.cells for name in self._names(cells)]
        columns = {
            "row": self.given.row_labels(rows),
            "column": pd.Series(names, dtype=object),
            "value": np.concatenate([np.zeros(0), *(cells.values for cells in self.cells)]),
            "reason": pd.Series([group.reason for group in groups], dtype=object),
        }
        return pd.DataFrame(columns).iloc[np.argsort(rows, kind="stable")].reset_index(drop=True)

    def _names(self, cells: Cells) -> list[str]:
        if cells.places is None:
            return [cells.group.column] * len(cells.rows)
        return [self.given.targets[k] for k in cells.places]

    def applied_to(self, front: Front) -> Front:
        """Fence its networks, and add their errors over all rows. None saw the dropped ones."""
        data, dropped = self.given, self.dropped
        weights = np.ones(len(data)) if data.weights is None else data.weights
        share = float(weights[dropped].sum() / weights.sum())
        rows = np.flatnonzero(dropped)
        rows = rows[:: len(rows) // _MOST_ROWS + 1]
        raw, y = data.floats(rows), data.y[rows]

        def applied(member: Member) -> Member:
            network, errors = replace(member.network, fences=self.fences), member.errors
            if len(rows) and not data.is_field:
                misses = np.nan_to_num(network.predict(raw).reshape(y.shape) - y)
                misses /= network.scale if y.shape[1] > 1 else 1.0
                shares = share * weights[rows, None] / weights[rows].sum() / y.shape[1]
                theirs = float(np.hypot.reduce(misses * np.sqrt(shares), axis=None))
                ours = member.validation_error * math.sqrt(1 - share)
                errors = errors | {WITH_OUTLIERS: math.hypot(ours, theirs)}
            return replace(member, network=network, errors=errors)

        return replace(front, members=tuple(map(applied, front))) if self.cells else front


def _affordable_rows(data: Dataset) -> int:
    return int(np.clip(_MOST_CELLS // len(data.columns), 500, _MOST_ROWS))


def _fences(data: Dataset) -> tuple[Fence, ...]:
    """From a sample of the rows, and each column's extremes among the others."""
    order, n = np.random.default_rng(0).permutation(len(data)), _affordable_rows(data)
    raw = data.floats(np.sort(order[:n]))
    if len(data) > n:
        for extreme in (np.fmin, np.fmax):
            ends = extreme.reduce([extreme.reduce(data.raw[r]) for r in row_chunks(len(data))])
            raw = np.vstack([raw, np.where(ends == extreme.reduce(raw), np.nan, ends)])
    fences: dict[tuple[int, int], Fence] = {}
    for k, column in enumerate(data.columns):
        if column.kind == "number":
            for code, side, _ in codes_in(raw[:, k], Certainty.STRONG):
                limit = code - side * _SINGLE_PRECISION * abs(code)
                fences.setdefault((k, side), Fence(k, side, limit))
    return tuple(fences.values())


def _coded_inputs(data: Dataset, fences: tuple[Fence, ...]) -> tuple[Cells, ...]:
    found = []
    for fence in fences:
        values, name = data.raw[:, fence.column].astype(float), data.columns[fence.column].name
        found += [
            _cells(name, False, values, np.flatnonzero(values == code), float(code))
            for code in np.unique(values[fence.excludes(values)])
        ]
    return tuple(found)


def _coded_targets(
    data: Dataset, rows: np.ndarray, declared: Declared, clock: Clock
) -> list[Cells]:
    """A value that might be real is so if its rows lie together."""
    found = []
    for name, y in zip(data.targets, data.y.T, strict=True):
        for code, _, certainty in codes_in(y, Certainty.SOME):
            if certainty < Certainty.PLAIN:
                marks = _samples(data, rows[: _affordable_rows(data)], declared, y[:, None] == code)
                if predictability(marks, clock) > _PREDICTABLE:
                    continue
            found.append(_cells(name, True, y, np.flatnonzero(y == code), code))
    return found


def _stray_targets(
    data: Dataset, rows: np.ndarray, declared: Declared, clock: Clock
) -> list[Cells]:
    """A huge table goes in parts. Until one has strays, only those with a wild target count."""
    rows = rows[~np.isnan(data.y).any(axis=1)[rows]]
    if len(rows) < _FEWEST_ROWS:
        return []
    parts = np.array_split(rows, math.ceil(len(rows) / _affordable_rows(data)))
    low, high = data.y[parts[0]].min(axis=0), data.y[parts[0]].max(axis=0)
    wild = ((data.y < 2 * low - high) | (data.y > 2 * high - low)).any(axis=1)
    cells = np.zeros(data.y.shape, bool)
    for part in parts:
        if part is parts[0] or wild[part].any() or cells.any():
            found = left_out(_samples(data, part, declared, data.y), clock)
            cells[part] = strays(found) if found else False
    for k in np.flatnonzero(cells.any(axis=0)):
        cells[:, k] &= ~np.isin(data.y[:, k], _usual_values(data.y[rows, k]))
    if data.weights is not None:
        cells[data.weights > _PINNED] = False
    return [
        _cells(name, True, y, np.flatnonzero(mask))
        for name, y, mask in zip(data.targets, data.y.T, cells.T, strict=True)
        if mask.any()
    ]


def _field_cells(data: Dataset) -> list[Cells]:
    """The codes and strays of each quantity. Kept, one of them would become a mode."""
    found = []
    for own in quantities(data.targets):
        y = data.y.take(own, axis=1)
        masks = {(code,): y == code for code, _, _ in codes_in(y.ravel(), Certainty.PLAIN)}
        for mask in masks.values():
            y[mask] = np.nan
        strays = stray_cells(y)
        if data.weights is not None:
            strays[data.weights > _PINNED] = False
        for code, mask in (*masks.items(), ((), strays)):
            if mask.any():
                rows, places = np.nonzero(mask)
                names = [data.targets[k] for k in own[np.unique(places)]]
                name = span_of(names) if len(names) > 1 else names[0]
                group = SetAside(name, True, len(rows), "code" if code else "stray", *code)
                found.append(Cells(group, rows, data.y[rows, own[places]], own[places]))
    return found


def _usual_values(y: np.ndarray) -> np.ndarray:
    """Those too common to be slips: zero, and the levels of a target such as a grade."""
    values, counts = np.unique(y, return_counts=True)
    common = counts / len(y) >= _COMMON
    levels = common & (counts > 2)
    has_levels = counts[levels].sum() > len(y) / 2
    return values[(common & (values == 0)) | (levels & has_levels)]


def _cells(name: str, is_target: bool, column: Any, rows: np.ndarray, *code: float) -> Cells:
    group = SetAside(name, is_target, len(rows), "code" if code else "stray", *code)
    return Cells(group, rows, column[rows])


def _samples(data: Dataset, rows: np.ndarray, declared: Declared, y: np.ndarray) -> Samples:
    raw = data.floats(rows)
    features = choose_features(data.columns, raw, "standard", declared, tames=True)
    free = np.array([f.transform.reads == "value" for f in features], bool)
    weights = np.ones(len(rows)) if data.weights is None else data.weights[rows].clip(1e-6, 1)
    return Samples(encode(features, raw), y[rows].T, weights, "linear", warpable=free)
