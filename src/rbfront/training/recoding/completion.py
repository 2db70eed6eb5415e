"""Filling the gaps of a field from the other cells: the completion of lowest rank.

Iteratively reweighted least squares on log det(Z Z' + ridge), as the ridge falls. With P the
inverse of that matrix, a column's missing cells m are -P[m, m]^-1 P[m, known] z[known].
"""

import math

import numpy as np

_BLOCK, _MOST_CELLS = 128, 2_000_000
_FALL, _MOST_STEPS, _PATIENCE = 3.0, 30, 3
_TRIED_SHARE, _MOST_TRIED = 0.02, 500


def completed(cells: np.ndarray) -> np.ndarray:
    """(rows, targets) of a like scale, with NaN in the gaps, in blocks of rows."""
    known = ~np.isnan(cells)
    if known.all():
        return cells
    mean = np.nansum(cells, axis=0) / np.maximum(known.sum(axis=0), 1)
    blocks = np.array_split(cells - mean, math.ceil(len(cells) / _BLOCK))
    return np.vstack([_completed_block(block) for block in blocks]) + mean


def _completed_block(cells: np.ndarray) -> np.ndarray:
    """Some known cells are hidden too. The ridge falls for as long as they are guessed better."""
    missing, places = np.isnan(cells), np.flatnonzero(~np.isnan(cells))
    if not (missing.any() and np.nansum(abs(cells))):
        return np.nan_to_num(cells)
    count = min(math.ceil(_TRIED_SHARE * len(places)), _MOST_TRIED)
    tried = np.random.default_rng(0).choice(places, count, replace=False)
    hidden = missing.copy()
    hidden.flat[tried] = True
    filled, gaps = np.where(hidden, 0, cells), _by_count(hidden)
    first = float(np.vdot(filled, filled)) + 1e-300
    least, best, best_step = math.inf, np.eye(len(cells)), 0
    for step in range(_MOST_STEPS):
        precision = _precision(filled, first / _FALL**step)
        filled = _conditioned(np.where(hidden, 0, cells), gaps, precision)
        if (miss := float(np.square(filled.flat[tried] - cells.flat[tried]).sum())) < least:
            least, best, best_step = miss, precision, step
        if step >= best_step + _PATIENCE:
            break
    return _conditioned(np.where(missing, 0, cells), _by_count(missing), best)


def _precision(filled: np.ndarray, ridge: float) -> np.ndarray:
    """What all the rows share is nearly free, as the mean of the known cells is only rough."""
    variances, axes = np.linalg.eigh(filled @ filled.T + np.vdot(filled, filled) / len(filled))
    return axes / (variances.clip(0) / ridge + 1) @ axes.T


def _by_count(missing: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Batches of columns with equally many gaps: (columns, 1), and their (columns, gaps) rows."""
    counts, batches = missing.sum(axis=0), []
    for count in np.unique(counts[counts > 0]):
        columns = np.flatnonzero(counts == count)
        for part in np.array_split(columns, math.ceil(len(columns) * count**2 / _MOST_CELLS)):
            batches.append((part[:, None], np.nonzero(missing.T[part])[1].reshape(-1, count)))
    return batches


def _conditioned(
    cells: np.ndarray, gaps: list[tuple[np.ndarray, np.ndarray]], precision: np.ndarray
) -> np.ndarray:
    """Fill, in place, cells that have zeros in their gaps."""
    pulls = precision @ cells
    for columns, rows in gaps:
        among = precision[rows[:, :, None], rows[:, None]]
        cells[rows, columns] = -np.linalg.solve(among, pulls[rows, columns][..., None])[..., 0]
    return cells
