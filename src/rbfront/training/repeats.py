"""Rows that nearly repeat: jittered readings, finite differences, an optimiser's last steps.

They lie far closer to each other than to the rest, and than a new point would lie to any of them.
"""

import math

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

_ROWS_EXAMINED, _NEIGHBORS = 800, 12
_FEWEST_SETTINGS = 8  # Fewer clumps are kinds of row, and new rows will be of those kinds.
# Of scattered rows, about this share over k have a neighbour k times closer than is usual, at most.
_BY_CHANCE = 2.5
_SKEW = 10.0  # A positive input that reaches so many medians is judged by its logarithm.


def near_repeats(raw: np.ndarray, targets: np.ndarray) -> np.ndarray | None:
    """A label for each of these distinct, shuffled rows, or None if they lie scattered."""
    if len(raw) <= _FEWEST_SETTINGS:
        return None
    points = np.column_stack([_standardised(column) for column in raw.T])
    if not (radius := _clump_radius(points)):
        return None
    labels = _within(points, radius)
    # Rows whose targets differ as much as any others do cannot give each other away.
    tells = labels.max() + 1 >= _FEWEST_SETTINGS and unexplained(labels, targets) < 0.5
    return labels if tells else None


def few_of_each(clumps: np.ndarray) -> np.ndarray:
    """A mask. An optimiser's last steps are one point, and must not outvote all the others."""
    turn = pd.Series(clumps).groupby(clumps).cumcount().to_numpy()
    return turn < np.median(np.bincount(clumps))


def unexplained(labels: np.ndarray, targets: np.ndarray) -> float:
    """The share of the targets' variance that lies within the labels' groups."""
    frame = pd.DataFrame(np.column_stack([_standardised(target) for target in targets.T]))
    squares = (frame - frame.groupby(labels).transform("mean")).to_numpy() ** 2
    return float(squares.mean(axis=1).sum() / max(len(labels) - len(np.unique(labels)), 1))


def _standardised(values: np.ndarray) -> np.ndarray:
    """A gap lies apart from every value."""
    present, result = ~np.isnan(values), np.full(len(values), 4.0)
    values = values[present].astype(np.float64)
    if not len(values) or not np.ptp(values):
        return 4.0 * ~present
    if values.min() > 0 and _SKEW * np.median(values) < values.max():
        values = np.log(values)
    values = (values - values.min()) / np.ptp(values)
    result[present] = (values - values.mean()) / values.std()
    return result


def _clump_radius(points: np.ndarray) -> float:
    """The height at which a tree of clusters has joined most rows beyond what chance would."""
    from scipy.cluster.hierarchy import linkage

    if len(points) > _ROWS_EXAMINED:  # A neighbourhood, as a random sample would part the repeats
        squares = ((points - points[0]) ** 2).sum(axis=1)
        points = points[np.argpartition(squares, _ROWS_EXAMINED)[:_ROWS_EXAMINED]]
    n, heights = len(points), linkage(points, "complete")[:, 2]
    joined = np.arange(1, n - _FEWEST_SETTINGS + 1)
    usual = heights[(joined + n - 2) // 2] + 1e-300  # The median of the later heights
    surplus = joined / n - _BY_CHANCE * heights[joined - 1] / usual
    if surplus[best := surplus.argmax()] < 0.1 + 1 / math.sqrt(n):
        return 0.0
    return max(float(heights[best]) * 1.001, float(usual[best]) / 100)


def _within(points: np.ndarray, radius: float) -> np.ndarray:
    """Label the chains of near rows. Rounding first leaves few rows of even a large clump."""
    from scipy.spatial import KDTree

    step = radius / 8
    cells, cell_of = np.unique(np.round(points / step), axis=0, return_inverse=True)
    n = len(cells)
    found = KDTree(cells).query(cells, _NEIGHBORS, distance_upper_bound=radius / step + 1)[1]
    row, place = np.nonzero(found < n)
    links = coo_array((np.ones(len(row)), (row, found[row, place])), shape=(n, n))
    return connected_components(links, directed=False)[1][cell_of.ravel()]
