"""Which targets are strays: beyond what the residuals' own tail explains, and on their own."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import gammainc

from rbfront.training.outliers.left_out import LeftOut

_CHANCE = 0.003  # That the tail gives so many rows so far out
_FALSE_SHARE = 0.1  # Of the strays, that the tail may explain
_LEAST_SURPRISE = 6.0  # Deviations
# (residual, surprise): a small miss is more likely the dense network's fault than the row's.
_WORTH_IT = (1.0, 0.0), (1e-4, 15.0), (0.0, 1000.0)
# On few rows the tail's index leans on that of Student's t with 3 or 4 degrees of freedom.
_USUAL_INDEX, _IMAGINED_ROWS = 0.3, 40
_VOUCHERS, _SHOULDER, _CHANCE_OF_A_CLUSTER = 4, 0.02, 0.05
_STEEPEST = 30.0  # How many times further out than its witness an excused row may be
_STARK = 3000.0  # A miss that no roughness of the function explains
_MOST_STRAYS = 0.1  # Any more are a part of what is measured.


def strays(found: LeftOut) -> np.ndarray:
    """A mask of (rows, targets)."""
    suspects, residuals = found.suspects, abs(found.residuals)
    # Where the neighbours are hard to predict too, as at a jump or in louder noise, more is usual.
    honest = ~suspects[found.neighbours, None]
    squares = (found.surprises[found.neighbours] ** 2 * honest).sum(axis=1)
    local = np.sqrt(squares / honest.sum(axis=1).clip(1))
    surprises = abs(found.surprises) / local.clip(1)
    # A row must be wrong in the target's own units too, unless a warp makes it wildly so.
    harms = residuals / (np.sqrt((residuals[~suspects] ** 2).mean(axis=0)) + 1e-100)
    scores = np.minimum(np.sqrt(surprises * harms / local.clip(1)), 1.5 * harms)
    scores = np.maximum(scores, surprises / 100)
    cells = (scores >= _bar(scores.max(axis=1))) & suspects[:, None]
    cells &= np.any([(residuals > least) & (surprises > by) for least, by in _WORTH_IT], axis=0)
    for k in np.flatnonzero(cells.any(axis=0)).tolist():
        cells[:, k] = _unexcused(cells[:, k], found, k)
    # Where many rows share a value, such as zero, the others are the signal.
    varied = (found.targets != np.median(found.targets, axis=0)).sum(axis=0) + 1
    return cells & (cells.sum(axis=0) <= _MOST_STRAYS * varied)


def _bar(scores: np.ndarray) -> float:
    """The lowest score above which rows are far too many for a power law through the next ones.

    The law's index is Hill's (1975), and its uncertainty is integrated out. Lighter tails, and
    logarithmic ones, fall faster than it says.
    """
    logs = np.log(np.sort(scores)[::-1] + 1e-9)
    m = max(len(logs) // 10, 6)
    k = np.arange(1, min(np.sum(logs > np.log(_LEAST_SURPRISE)), len(logs) - m - 1) + 1)
    sums, base = np.cumsum(logs), logs[k + m]
    excess = sums[k + m - 1] - sums[k - 1] - m * base + _USUAL_INDEX * _IMAGINED_ROWS
    expected = m * (1 + (logs[k - 1] - base) / excess) ** -(m + _IMAGINED_ROWS)
    too_many = (gammainc(k, expected) < _CHANCE) & (expected < _FALSE_SHARE * k)
    return float(np.sort(scores)[-k[too_many][-1]]) if too_many.any() else np.inf


def _unexcused(wild: np.ndarray, found: LeftOut, k: int) -> np.ndarray:
    """Some row must have no excuse. Once one has none, other strays may have theirs by chance."""
    y, residuals = found.targets[:, k], found.residuals[:, k]
    sizes = _cluster_sizes(found, residuals)
    lone = wild & (sizes == 1)
    # Where every other row is predicted far better, the function has no jump and no summit.
    excess = abs(residuals) / (abs(residuals[~found.suspects]).max() + 1e-100)
    surprises, rise = abs(found.surprises[:, k]), _rise_to_a_summit(found, y, residuals)
    excused = _at_a_jump(found, y, residuals) & (excess < _STEEPEST) & (surprises < _STARK)
    excused |= (rise < _STEEPEST) & (np.minimum(excess, surprises) < 10 * _STEEPEST)
    excused |= _ends_a_climb(found, y, residuals)
    if not (lone & ~excused).any():
        return np.zeros_like(wild)
    meeting = min(2 * _VOUCHERS * np.mean(found.suspects & (sizes == 1)), 1.0)
    return wild & (lone.sum() * meeting ** (sizes - 1) >= _CHANCE_OF_A_CLUSTER)


def _cluster_sizes(found: LeftOut, residuals: np.ndarray) -> np.ndarray:
    """For each row, the suspects beside it that err alike, as those on a peak do, and itself."""
    rows, n = np.repeat(np.flatnonzero(found.suspects), _VOUCHERS), len(residuals)
    others = found.neighbours[found.suspects, :_VOUCHERS].ravel()
    a, b = residuals[rows], residuals[others]
    alike = found.suspects[others] & (a * b > _SHOULDER * np.maximum(a * a, b * b))
    links = coo_array((np.ones(alike.sum()), (rows[alike], others[alike])), shape=(n, n))
    clusters = connected_components(links, directed=False)[1]
    return np.bincount(clusters)[clusters]


def _at_a_jump(found: LeftOut, y: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """A neighbour is nearer to its value than the prediction is."""
    ahead = np.sign(residuals)[:, None] * (y[:, None] - y[found.neighbours])
    return ahead.min(axis=1) < abs(residuals) / 2


def _rise_to_a_summit(found: LeftOut, y: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """Its height over that of a close neighbour that stands out too, as by a pole. Or infinity."""
    lower, middle, upper = np.quantile(y, [0.25, 0.5, 0.75])
    sides = np.sign(residuals)
    beside = (sides[:, None] * (y[found.neighbours[:, :_VOUCHERS]] - middle)).max(axis=1)
    stands_out = beside > 1.5 * (upper - lower)
    return np.divide(sides * (y - middle), beside, out=np.full(len(y), np.inf), where=stands_out)


def _ends_a_climb(found: LeftOut, y: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """It is beyond the other rows in an input, and next to the one that goes furthest its way."""
    nearest = y[found.neighbours[:, :2]]
    low, high = y[~found.suspects].min(), y[~found.suspects].max()
    leads = np.where(residuals > 0, nearest.max(axis=1) >= high, nearest.min(axis=1) <= low)
    return found.outermost & leads
