"""Splitting rows for validation, so that no fold is measured on a row that it has learned."""

import math
from collections.abc import Sequence
from itertools import pairwise
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import PredefinedSplit, check_cv

from rbfront.data.dataset import Dataset
from rbfront.errors import ParameterError
from rbfront.training.arrangement import Arrangement, row_hashes
from rbfront.training.repeats import few_of_each

_MOST_LEVELS = 12
_SCATTERED = Arrangement()


class Fold(NamedTuple):
    """Positions among the searched rows."""

    training: np.ndarray
    held_out: np.ndarray


def row_keys(data: Dataset, rows: np.ndarray) -> np.ndarray:
    """A hash of each row, shared by the rows that have the same inputs.

    Where a few settings are each measured many times, new rows will repeat them too, and holding
    out whole settings would measure the wrong thing. There, only exact copies share a key, or
    no rows do if even the targets must repeat.
    """
    raw = data.floats(rows)
    levels = [len(pd.unique(column[:2048])) for column in raw.T]
    if max(levels) <= _MOST_LEVELS and np.log(levels).sum() <= np.log(len(rows) / 2):
        return row_hashes(np.column_stack([raw, data.y[rows], rows]))
    settings = row_hashes(raw)
    setting_of, distinct = pd.factorize(settings)
    if len(distinct) == len(rows):
        return settings
    categories = max(len(column.categories) for column in data.columns)
    recurring = np.bincount(setting_of)[setting_of] > max(len(rows) / 10, _MOST_LEVELS)
    recurring |= 2 * categories > len(distinct)
    return np.where(recurring, row_hashes(np.column_stack([raw, data.y[rows]])), settings)


def make_folds(
    cv: Any,
    data: Dataset,
    rows: np.ndarray,
    keys: np.ndarray,
    learned: Sequence[np.ndarray] = (),
    seconds: float = math.inf,
    arrangement: Arrangement = _SCATTERED,
) -> list[Fold]:
    """Split the shuffled `rows`. For a warm start, `learned` holds the keys that each fold saw."""
    if cv is None:
        return []
    barred = np.array([np.isin(keys, seen) for seen in learned], dtype=bool).reshape(-1, len(rows))
    n_folds = len(barred) or _automatic(len(rows), seconds)[1]
    if arrangement.times is not None:
        folds = _in_time_order(arrangement.times, n_folds)
    elif arrangement.levels:
        folds = [Fold(np.flatnonzero(~m), np.flatnonzero(m)) for m in arrangement.levels[:n_folds]]
    elif isinstance(cv, str | Integral):
        ties = next(t for t in (arrangement.sweeps, arrangement.clumps, keys) if t is not None)
        folds = _deal(cv, data, rows, ties, barred, seconds)
        if arrangement.clumps is not None:
            counted = few_of_each(arrangement.clumps)
            folds = [Fold(f.training, f.held_out[counted[f.held_out]]) for f in folds]
    else:
        folds = _callers_folds(cv, data, rows)
    if not len(barred):
        return folds
    # A fold that would lose most of its held-out rows cannot be continued: none is returned.
    honest = [
        Fold(f.training, f.held_out[~b[f.held_out]]) for f, b in zip(folds, barred, strict=False)
    ]
    enough = all(2 * len(h.held_out) > len(f.held_out) for h, f in zip(honest, folds, strict=False))
    return honest if enough and len(folds) == len(barred) else []


def _automatic(n_rows: int, seconds: float) -> tuple[int, int]:
    """Parts to cut the rows into, and how many of them to hold out in turn.

    The latter is odd, so that with the all-rows run the tasks share out evenly among cores.
    Fewer serve when they still hold out 500 rows, or when there is little time.
    """
    if n_rows >= 5_000 or (n_rows >= 200 and seconds < max(1.0, n_rows / 2000)):
        return 7 if n_rows >= 1_000 else 5, 1
    return (6, 3) if n_rows >= 1_000 or (n_rows >= 200 and seconds < 3) else (5, 5)


def _in_time_order(times: np.ndarray, n_folds: int) -> list[Fold]:
    """Each fold predicts one of the last tenths of the rows from all earlier ones."""
    starts = np.unique(np.quantile(times, 1 - np.arange(1, n_folds + 1) / 10, method="lower"))
    starts = starts[starts < times.max()]
    folds = [
        Fold(np.flatnonzero(times <= start), np.flatnonzero((start < times) & (times <= end)))
        for start, end in pairwise([*starts, math.inf])
    ]
    if folds:
        return folds
    if (earlier := times < times.max()).any():  # Most rows share the last time.
        return [Fold(np.flatnonzero(earlier), np.flatnonzero(~earlier))]
    raise ParameterError("$cv needs rows from two times or more.", cv="time")


def _deal(
    cv: Any, data: Dataset, rows: np.ndarray, keys: np.ndarray, barred: np.ndarray, seconds: float
) -> list[Fold]:
    """Deal whole groups out like cards, sorted by class, so that each fold has its share."""
    if isinstance(cv, str):
        n_parts, n_folds = _automatic(len(rows), seconds)
        n_folds = len(barred) or n_folds  # More rows must not end a warm start.
    else:
        n_parts = n_folds = int(cv)
    labels = keys if data.groups is None else _joined(data.groups[rows], keys, n_parts)
    group_of, distinct = pd.factorize(labels)
    n_groups = len(distinct)
    if n_groups < (2 if isinstance(cv, str) else cv) and (data.groups is not None or cv != "auto"):
        what = "distinct row" if data.groups is None else "group"
        raise ParameterError(
            f"$cv needs a {what} for each fold, and there are only {n_groups} "
            f"(n_samples={len(rows)}). Use fewer folds, or none.",
            cv=cv,
        )
    if n_groups < 2:
        return []
    n_folds = min(n_folds, n_groups)
    n_parts = min(max(n_parts, n_folds), n_groups)
    order = np.argsort(data.strata(rows)[np.unique(group_of, return_index=True)[1]], kind="stable")
    part = np.empty(n_groups, dtype=int)
    part[order] = np.arange(n_groups) % n_parts
    if len(barred):  # A group stays with the fold that has never learned it, if there is one.
        seen = np.array([np.bincount(group_of, fold, n_groups) > 0 for fold in barred])
        part = np.select([seen.all(axis=0), seen.any(axis=0)], [-1, seen.argmin(axis=0)], part)
    held = (part[group_of] == fold for fold in range(n_folds))
    return [Fold(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in held]


def _joined(groups: np.ndarray, keys: np.ndarray, n_parts: int) -> np.ndarray:
    """Join the groups that hold copies of one row, unless too little would be left to split.

    A row that most groups share, such as a zero reading, is one that a new group will have too.
    """
    group_of, key_of = pd.factorize(groups)[0], pd.factorize(keys)[0]
    n = len(groups)
    links = coo_array((np.ones(n), (group_of, n + key_of)), shape=(2 * n, 2 * n))
    joined = connected_components(links, directed=False)[1][group_of]
    sizes = np.bincount(joined)
    return joined if np.count_nonzero(sizes) >= n_parts and 2 * sizes.max() <= n else group_of


def _callers_folds(cv: Any, data: Dataset, rows: np.ndarray) -> list[Fold]:
    position = np.full(len(data), -1)
    position[rows] = np.arange(len(rows))
    listed = isinstance(cv, PredefinedSplit) or not hasattr(cv, "split")
    if data.kept is not None and listed:  # Fixed lists of rows count the dropped ones too.
        position = np.where(data.kept, position[np.cumsum(data.kept) - 1], -1)
    y = data.y[:, 0] if data.y.ndim == 2 and data.flat else data.y
    folds = []
    for sides in check_cv(cv).split(data.raw, y, data.groups):
        try:
            training, held_out = (np.unique(p[p >= 0]) for p in (position[side] for side in sides))
        except IndexError as error:
            raise ValueError(f"cv must list positions among the {len(position)} rows.") from error
        if np.isin(held_out, training).any():
            raise ValueError("cv puts a row on both sides of a split, which would flatter it.")
        if len(training) and len(held_out):
            folds.append(Fold(training, held_out))
    if not folds:
        raise ValueError(f"cv={cv!r} gives no split with rows on both sides.")
    return folds
