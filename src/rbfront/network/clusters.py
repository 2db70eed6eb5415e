"""Distances between (rows, dimensions) points, the means of their clusters, and offsets."""

import hashlib

import numpy as np


def private_rng(rows: np.ndarray) -> np.random.Generator:
    """Repeatable, but only by someone who has the rows. So offsets from it cannot be undone."""
    return np.random.default_rng(list(hashlib.sha256(rows.tobytes()).digest()))


def square_distances(points: np.ndarray, centers: np.ndarray) -> np.ndarray:
    squares = points @ (-2 * centers.T)
    squares += (centers**2).sum(axis=1)
    squares += (points**2).sum(axis=1, keepdims=True)
    return np.maximum(squares, 0, out=squares)


def cluster_means(points: np.ndarray, count: int) -> np.ndarray:
    """A few steps of k-means, from the first `count` distinct points. There may be fewer."""
    keys = points @ np.random.default_rng(0).normal(size=points.shape[1])
    points = points[np.sort(np.unique(keys, return_index=True)[1])]
    centers = points[:count].copy()
    for _ in range(3 if len(points) > count else 0):
        parts = np.array_split(points, len(points) // 1024 + 1)
        owners = np.concatenate([square_distances(part, centers).argmin(axis=1) for part in parts])
        sizes = np.bincount(owners, minlength=count)
        sums = np.column_stack([np.bincount(owners, column, count) for column in points.T])
        centers[sizes > 0] = sums[sizes > 0] / sizes[sizes > 0, None]
    return centers
