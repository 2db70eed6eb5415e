"""What ten times as much of anything does to the default fit's time, on one core."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.speed.timing import Row, load_kernels, noisy_rows, row, smooth, wall
from rbfront import RBFClassifier, RBFRegressor

Table = tuple[Any, np.ndarray]
MOST_GROWTH = 12


def all_inputs_matter(count: int) -> Table:
    rng = np.random.default_rng(0)
    X, directions = rng.normal(size=(1000, count)), rng.normal(size=(count, 4)) / np.sqrt(count)
    return X, np.sin(X @ directions).sum(axis=1) + rng.normal(0, 0.1, len(X))


def categories(count: int) -> Table:
    rng, (X, y) = np.random.default_rng(0), noisy_rows(3000, 8)
    kinds = rng.integers(count, size=len(y))
    table = pd.DataFrame(X).add_prefix("x").assign(kind=[f"kind {k}" for k in kinds])
    return table, y + rng.normal(size=count)[kinds]


def classes(count: int, n_rows: int = 3000) -> Table:
    """Each is three overlapping clouds."""
    rng = np.random.default_rng(0)
    clouds = rng.integers(3 * count, size=n_rows)
    X = rng.normal(size=(3 * count, 16))[clouds] + rng.normal(0, 0.8, (n_rows, 16))
    return X, clouds % count


def targets(count: int) -> Table:
    rng, (X, _) = np.random.default_rng(0), noisy_rows(1000, 8)
    clean = np.column_stack([smooth(X[:, rng.permutation(8)]) for _ in range(count)])
    return X, clean + rng.normal(0, 0.15, clean.shape)


EXTENTS: dict[str, tuple[Callable[[int], Table], tuple[int, ...]]] = {
    "inputs, of which 8 matter": (partial(noisy_rows, 1000), (8, 60, 80)),
    "inputs that all matter": (all_inputs_matter, (8, 60)),
    "rows": (partial(noisy_rows, n_inputs=8), (100, 1000, 10_000)),
    "categories": (categories, (10, 100)),
    "classes": (classes, (3,)),
    "targets": (targets, (2,)),
}


def measure() -> Iterator[Row]:
    with threadpool_limits(1):
        load_kernels()
        for name, (make, counts) in EXTENTS.items():
            model = (RBFClassifier if make is classes else RBFRegressor)(random_state=0)
            for count in counts:
                small, large = (wall(model.fit, *make(k))[1] for k in (count, 10 * count))
                title = f"{10 * count:,} {name}: seconds, against {count:,}"
                yield row(title, large, small, 1 / MOST_GROWTH)
