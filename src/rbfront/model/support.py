"""Where the training data lies, remembered as balls around cluster means and not as rows."""

from dataclasses import dataclass

import numpy as np

from rbfront.data.rounding import is_constant
from rbfront.model.extents import Extent, extents_of
from rbfront.network import Feature
from rbfront.network.clusters import square_distances
from rbfront.network.features import encode
from rbfront.network.predictor import row_chunks

_MOST_BALLS, _ROWS_A_BALL, _MOST_ROWS = 128, 5, 8192
# The balls cover this share of rows that they were not fitted to, and then grow by the margin.
_COVERED, _MARGIN = 0.995, 1.05
_PSEUDO_ROWS = 4  # A ball's radius leans on the typical one with the weight of so many rows.
_UNSEEN_NOVELTY = 1.5
_LEAST_SLACK, _MOST_SLACK = 0.1, 0.35  # Past each end of a feature, as shares of its range
_FARTHEST = 1e100  # Features are clipped here, so that their squares cannot overflow.


@dataclass(frozen=True, eq=False)
class Support:
    """Novelty is the distance to the nearest ball's centre in its radii: 1 is the edge."""

    features: tuple[Feature, ...]  # Standardised, whatever scaling the search used
    centers: np.ndarray  # (balls, features)
    radii: np.ndarray  # (balls,)
    complete: tuple[int, ...]  # Columns that had no gap and no unknown category
    constant: tuple[tuple[int, float], ...]  # Columns that had one value, and the value
    ranges: tuple[tuple[float, float], ...] = ()  # Each feature's. Among many, balls overlook one.
    extents: tuple[Extent, ...] = ()

    def novelty(self, raw: np.ndarray) -> np.ndarray:
        novelty = np.empty(len(raw))
        for rows in row_chunks(len(raw), 1024):
            block = raw[rows]
            points = encode(self.features, block).T.clip(-_FARTHEST, _FARTHEST)
            squares = square_distances(points, self.centers)
            near = np.sqrt((squares / self.radii**2).min(axis=1))
            unseen = np.isnan(block[:, self.complete]).any(axis=1)
            if self.ranges:
                low, high = np.transpose(self.ranges)
                out = (abs(2 * points - low - high) / (high - low)).max(axis=1)
                near = np.where(out > 1, np.maximum(near, out), near)
            for column, value in self.constant:
                unseen |= np.abs(block[:, column] - value) > 1e-6 * abs(value)
            novelty[rows] = np.maximum(near, _UNSEEN_NOVELTY * unseen)
        return novelty

    @classmethod
    def of(
        cls, features: tuple[Feature, ...], raw: np.ndarray, rng: np.random.Generator
    ) -> "Support":
        complete = np.flatnonzero(~np.isnan(raw).any(axis=0))
        constant = [(int(k), float(raw[0, k])) for k in complete if is_constant(raw[:, k])]
        shuffled = raw[rng.permutation(len(raw))[:_MOST_ROWS]]
        points = encode(features, shuffled).T
        # Copies of a row would vouch for each other, and make the balls too tight.
        _, firsts = np.unique(points @ rng.normal(size=len(features)), return_index=True)
        centers, radii = _balls(_between_levels(features, points[np.sort(firsts)]))
        ranges = tuple(_range(encode((feature,), raw)[0]) for feature in features)
        columns = tuple(complete.tolist()), tuple(constant)
        extents = extents_of(features, raw, shuffled[np.sort(firsts)])
        return cls(features, centers, radii, *columns, ranges, extents)


def is_outside(novelty: np.ndarray) -> np.ndarray:
    return ~(novelty <= 1)


def _range(values: np.ndarray) -> tuple[float, float]:
    """New rows pass a thin tail's end by about as much as the last few rows lie apart."""
    third = min(2, len(values) - 1)
    low, above, below, high = np.sort(values)[[0, third, -1 - third, -1]]
    span = high - low + 1e-6
    slack = np.clip(
        [2 * (above - low), 2 * (high - below)], _LEAST_SLACK * span, _MOST_SLACK * span
    )
    return float(low - slack[0]), float(high + slack[1])


def _between_levels(features: tuple[Feature, ...], points: np.ndarray) -> np.ndarray:
    """Spread the rows of a grid over its cells, which are inside it, but not over wide gaps."""
    points, rng = points.copy(), np.random.default_rng(0)
    for feature, z in zip(features, points.T, strict=True):
        levels, level_of = np.unique(z, return_inverse=True)
        if feature.transform.reads == "value" and 3 <= len(levels) <= len(z) / 2:
            gaps = np.diff(levels)
            reach = np.pad(np.minimum(gaps / 2, np.median(gaps)), 1)
            z += rng.uniform(-reach[level_of], reach[level_of + 1])
    return points


def _balls(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cluster shuffled, distinct points, and size each ball by leaving out each point in turn."""
    n, d = points.shape
    if n < 2:
        return points, np.ones(1)
    centers = points[: int(np.clip(n // _ROWS_A_BALL, 1, _MOST_BALLS))]
    for _ in range(6):
        owners = square_distances(points, centers).argmin(axis=1)
        counts = np.bincount(owners)
        sums = np.column_stack([np.bincount(owners, points[:, k]) for k in range(d)])
        shared = counts > 1  # The mean of one row would be a copy of it.
        centers = sums[shared] / counts[shared, None]
    members = np.flatnonzero(shared[owners])
    own, counts = (np.cumsum(shared) - 1)[owners[members]], counts[shared]

    squares = square_distances(points, centers)
    inside = squares[members, own] * counts[own] / (counts[own] - 1)
    typical = np.median(inside) + 1e-4
    totals = np.bincount(own, inside) + _PSEUDO_ROWS * typical
    variances = totals / (counts + _PSEUDO_ROWS)
    ratios = squares / variances
    without = np.maximum((totals[own] - inside) / (counts[own] - 1 + _PSEUDO_ROWS), 1e-6)
    ratios[members, own] = inside * counts[own] / (counts[own] - 1) / without
    # A few outliers must not stretch the edge, so it is also bounded through the bulk.
    nearest = np.sqrt(ratios.min(axis=1))
    edge = min(np.quantile(nearest, _COVERED, method="higher"), 2.5 * np.quantile(nearest, 0.9))
    edge = max(edge, 1e-6)  # Clusters of rows that differ only by rounding have no extent.
    return centers, _MARGIN * edge * np.sqrt(variances)
