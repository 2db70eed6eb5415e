"""How a table's rows lie, which says where a new row will, and so what a fold must hold out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rbfront.data.dataset import Dataset
from rbfront.data.drift import ROWS_EXAMINED, Drift
from rbfront.training.repeats import near_repeats, unexplained

_COMPLETE = 0.93  # A design may have lost a few runs.
_SHORTEST_SWEEP, _FEWEST_SWEEPS, _FEWEST_DATES = 8, 5, 20
_LEVEL_STRIDE = 5


@dataclass(frozen=True, eq=False)
class Arrangement:
    """Each array has an entry for every row. Scattered rows have none."""

    times: np.ndarray | None = None  # New rows come later.
    levels: tuple[np.ndarray, ...] = ()  # New rows lie between levels. These masks hold some out.
    n_levels: int = 0  # Of the input that has the fewest
    sweeps: np.ndarray | None = None  # New rows belong to a new sweep.
    clumps: np.ndarray | None = None  # New rows are not near repeats.
    echoes: np.ndarray | None = None  # Labels of repeats whose agreement would pass for low noise

    @classmethod
    def of(cls, cv: Any, data: Dataset, rows: np.ndarray, keys: np.ndarray) -> "Arrangement":
        """`keys` are shared by exact repeats."""
        if isinstance(cv, list) and all(map(_looks_ahead, cv)):
            return cls()  # Steps of a series that come back to one place do so independently.
        raw, targets = data.floats(rows), data.wanted(rows).astype(np.float64)
        setting_of = pd.factorize(row_hashes(raw))[0]
        first = np.unique(setting_of, return_index=True)[1]
        clumps = near_repeats(raw[first], targets[first])
        kinds = max(*(len(column.categories) for column in data.columns), 2 * len(data.outputs))
        clumps = clumps[setting_of] if clumps is not None and clumps.max() >= 2 * kinds else None
        repeats = pd.factorize(keys if clumps is None else clumps)[0]
        echoing = data.classes is None and repeats.max() < 0.8 * len(rows)
        echoes = repeats if echoing and unexplained(repeats, targets) < 0.05 else None

        found: dict[str, Any] = {}
        if isinstance(cv, str) and cv == "time":
            found = {"times": _times(data, rows, raw)}
        elif isinstance(cv, str) and data.groups is None:
            if _drifts(data, raw, targets):
                found = {"times": _times(data, rows, raw)}
            elif data.classes is None and clumps is None:
                found = _design(data, raw, first, np.bincount(setting_of))
        return cls(clumps=clumps, echoes=echoes, **found)


def _looks_ahead(split: Any) -> bool:
    """Whether a listed split holds out only rows after those that it trains on."""
    try:
        return bool(np.max(split[0]) < np.min(split[1]))
    except (TypeError, ValueError, LookupError):  # The folds say what is wrong with it.
        return False


def row_hashes(cells: np.ndarray) -> np.ndarray:
    frame = pd.DataFrame(cells + 0.0)  # Adding zero unsigns it.
    return pd.util.hash_pandas_object(frame, index=False).to_numpy()


def _clock(data: Dataset, raw: np.ndarray) -> int | None:
    """The column of times that has the most values."""
    dated = [k for k, column in enumerate(data.columns) if column.kind == "time"]
    return max(dated, key=lambda k: len(pd.unique(raw[:, k])), default=None)


def _times(data: Dataset, rows: np.ndarray, raw: np.ndarray) -> np.ndarray:
    """Without dates, the table's order. A group counts as of its last row, and a gap as early."""
    k = _clock(data, raw)
    times = pd.Series(rows if k is None else raw[:, k], dtype=float).fillna(-np.inf)
    if data.groups is not None:
        times = times.groupby(pd.factorize(data.groups[rows])[0]).transform("max")
    return times.to_numpy()


def _drifts(data: Dataset, raw: np.ndarray, targets: np.ndarray) -> bool:
    if (k := _clock(data, raw)) is None:
        return False
    some = np.flatnonzero(~np.isnan(raw[:, k]))[:ROWS_EXAMINED]
    if len(np.unique(raw[some, k])) < _FEWEST_DATES:
        return False
    others = raw[some][:, [column.kind != "time" for column in data.columns]]
    return Drift.along(raw[some, k], others, targets[some]).is_real


def _design(
    data: Dataset, raw: np.ndarray, first: np.ndarray, counts: np.ndarray
) -> dict[str, Any]:
    """Sweeps without holes leave no new row on them. With holes, new rows repeat the levels."""
    n_levels = np.array([len(pd.unique(column)) for column in raw[first].T])
    numeric = [column.kind == "number" for column in data.columns] & ~np.isnan(raw).any(axis=0)
    axes = np.flatnonzero(numeric & (n_levels >= 3))
    if len(axes) < 2 or np.bincount(counts).max() < _COMPLETE * len(counts):
        return {}
    if np.sort(n_levels)[-2] > len(first) / 3:  # All inputs but one stay put along a sweep.
        return {}
    cells = pd.util.hash_array((raw + 0.0).ravel()).reshape(raw.shape)
    cells *= 2 * np.arange(raw.shape[1], dtype=np.uint64) + 1
    others = cells.sum(axis=1, keepdims=True) - cells  # A hash of each cell's row without it
    along = min(axes, key=lambda k: len(pd.unique(others[:, k])))
    sweep_of = pd.factorize(row_hashes(np.delete(raw, along, axis=1)))[0]
    lengths = np.bincount(sweep_of[first])
    crossed = len(first) >= _COMPLETE * len(lengths) * n_levels[along]
    if not (crossed or _are_whole(raw[first, along], sweep_of[first], lengths)):
        return {}
    if np.log(len(lengths) / _COMPLETE) < np.log(np.delete(n_levels, along)).sum():
        kinds = max(len(column.categories) for column in data.columns)
        return {"sweeps": sweep_of} if len(lengths) >= max(_FEWEST_SWEEPS, 2 * kinds) else {}
    # The error between levels is that of the inputs with the fewest.
    coarse = axes[n_levels[axes] <= 2 * (fewest := n_levels[axes].min())]
    ranks = [np.unique(raw[:, k], return_inverse=True)[1] for k in coarse if crossed or k != along]
    masks = (
        (rank % _LEVEL_STRIDE == phase) & (rank > 0) & (rank < rank.max())
        for phase in (1, 3, 2, 4, 0)
        for rank in ranks
    )
    return {"levels": tuple(mask for mask in masks if mask.any()), "n_levels": int(fewest)}


def _are_whole(values: np.ndarray, sweep_of: np.ndarray, lengths: np.ndarray) -> bool:
    """Whether sweeps that each have their own values are equally long, or evenly stepped."""
    if lengths.min() < _SHORTEST_SWEEP:
        return False
    order = np.lexsort([values, sweep_of])
    steps, inside = np.diff(values[order]), np.diff(sweep_of[order]) == 0
    even = np.isclose(steps[1:], steps[:-1], 0.05, 0)[inside[1:] & inside[:-1]]
    return bool(not np.ptp(lengths) or even.mean() >= _COMPLETE)
