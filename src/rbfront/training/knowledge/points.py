"""Where a teacher is asked for its values."""

import numpy as np

from rbfront.data.dataset import Dataset

# A point lies this share of the way from a run to a place in the box, or at that place if over 1.
_NEAREST, _FARTHEST = 0.1, 2.5


def points_around(
    raw: np.ndarray, count: int, data: Dataset, rng: np.random.Generator
) -> np.ndarray:
    """Raw rows, near these and all over their box. Each keeps a run's categories and gaps."""
    points = raw[np.arange(count) % len(raw)]
    shares = rng.uniform(_NEAREST, _FARTHEST, count).clip(max=1)
    for k, column in enumerate(data.columns):
        values = np.sort(raw[~np.isnan(raw[:, k]), k])
        if column.kind != "category" and len(values) > 1:
            ranks = (rng.permutation(count) + 0.5) / count * (len(values) + 1)
            places = np.interp(ranks, np.arange(len(values) + 2), _widened(values))
            points[:, k] += shares * (places - points[:, k])
    return points


def _widened(values: np.ndarray) -> np.ndarray:
    """A sample falls short of its range's ends, by about the gap next to each. Signs are kept."""
    low, high = values[0], values[-1]
    gap = min(2, len(values) - 1)
    below, above = low - (values[gap] - low) / gap, high + (high - values[-1 - gap]) / gap
    below = max(below, 0.7 * low) if low >= 0 else below
    above = min(above, 0.7 * high) if high <= 0 else above
    return np.concatenate([[below], values, [above]])
