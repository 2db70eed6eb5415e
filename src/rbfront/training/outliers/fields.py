"""Which cells of a field are slips, such as a misplaced decimal point.

A stray stands out from the cells beside it by more than the tail of the runs' sharpest features
explains, and from what the other runs' curves predict by far more than any other cell of its run.
Cells that stand out side by side, or at one place in several runs, vouch for each other.
"""

import numpy as np

from rbfront.network.predictor import row_chunks

_FEWEST_CELLS, _FEWEST_ROWS, _MOST_DONORS, _MOST_SUSPECT_ROWS = 8, 10, 160, 200
_CELLS_AT_ONCE = 2**16
_TAIL, _MARGIN = 5, 2.0  # Steps from the median to the eighth decile, in logarithms; and a factor
_SLIGHT = 0.01  # Of the usual range of a run
_ALONE = 4.0  # Times the largest miss among the run's other cells
_RIDGE = 1e-10  # Of the trace


def stray_cells(y: np.ndarray) -> np.ndarray:
    """A mask of (rows, places) values of one quantity, which may have gaps."""
    strays = np.zeros(y.shape, bool)
    if len(y) < _FEWEST_ROWS or y.shape[1] < _FEWEST_CELLS:
        return strays
    suspects = _suspects(y)
    suspects[:, suspects.sum(axis=0) > 1] = False
    rows = np.flatnonzero(suspects.any(axis=1))
    if not 0 < len(rows) <= _MOST_SUSPECT_ROWS:
        return strays
    donors = np.random.default_rng(0).permutation(len(y))[:_MOST_DONORS]
    curves = np.array([_bridged(y[row], suspects[row]) for row in donors])
    middle = np.median(curves, axis=0)
    unit = abs(curves - middle).max() or 1.0
    curves = (curves - middle) / unit
    products = curves @ curves.T
    for row in rows:
        others, own = donors != row, (y[row] - middle) / unit
        trusted = ~(suspects[row] | np.isnan(own))
        if trusted.sum() < _FEWEST_CELLS / 2:
            continue
        known, unknown = curves[others], curves[np.ix_(others, ~trusted)]
        gram = products[np.ix_(others, others)] - unknown @ unknown.T
        gram += _RIDGE * (products.trace() + 1) * np.eye(len(gram))
        misses = abs(own - np.linalg.solve(gram, known @ np.where(trusted, own, 0)) @ known)
        # A stray next to an end makes that end a suspect too, but the other runs clear it.
        worst = np.convolve(np.where(suspects[row], misses, 0), [1, 0, 1], "same")
        stands_out = misses > _ALONE * np.maximum(worst, misses[trusted].max())
        strays[row] = suspects[row] & stands_out & (2 * misses > _spikes(_bends(own[None]))[0])
    return strays


def _suspects(y: np.ndarray) -> np.ndarray:
    """A cell at an end or a gap has one side only, so it must stand out among jumps too."""
    spikes, bends = np.empty((2, len(y)))
    for rows in row_chunks(len(y), 1 + _CELLS_AT_ONCE // y.shape[1]):
        own = _bends(y[rows])
        spikes[rows], bends[rows] = np.fmax.reduce(_spikes(own), 1), np.fmax.reduce(own, 1)
    suspects, measured = np.zeros(y.shape, bool), ~np.isnan(spikes)
    if measured.sum() < _FEWEST_ROWS:
        return suspects
    ranges = np.fmax.reduce(y, axis=1) - np.fmin.reduce(y, axis=1)
    if not (slight := _SLIGHT * np.median(ranges[measured])):
        return suspects
    inner, outer = (_beyond_the_tail(sharpest[measured], slight) for sharpest in (spikes, bends))
    own = _bends(y[sharp := spikes > inner])
    one_sided = np.isnan(own[:, :-2] + own[:, 2:])
    suspects[sharp] = _spikes(own) > np.where(one_sided, max(inner, outer), inner)
    return suspects


def _beyond_the_tail(sizes: np.ndarray, slight: float) -> float:
    usual, high = np.maximum(np.quantile(sizes, [0.5, 0.8]), slight)
    return float(_MARGIN * usual * min(high / usual, 1e6) ** _TAIL)


def _bends(y: np.ndarray) -> np.ndarray:
    """The sizes of the second differences, with two unknown ones past each end."""
    return np.pad(abs(np.diff(y, 2)), ((0, 0), (2, 2)), constant_values=np.nan)


def _spikes(bends: np.ndarray) -> np.ndarray:
    """Each cell's distance from the nearer of the lines through the two cells on either side.

    It is nothing at a jump or a kink, where one of those lines holds.
    """
    return np.fmin(bends[:, :-2], bends[:, 2:])


def _bridged(curve: np.ndarray, suspects: np.ndarray) -> np.ndarray:
    """With straight lines across its gaps and suspects."""
    known = np.flatnonzero(~(suspects | np.isnan(curve)))
    if not len(known):
        return np.zeros(len(curve))
    return np.interp(np.arange(len(curve)), known, curve[known])
