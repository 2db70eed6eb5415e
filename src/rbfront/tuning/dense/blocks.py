"""Cutting rows into blocks of neighbours, which lose little by counting as independent."""

import math

import numpy as np


def blocks_of(points: np.ndarray, size: int) -> np.ndarray:
    """(blocks, rows a block) for (dimensions, rows). Blocks are equal, so a few rows are left."""
    n = points.shape[1]
    count = 1 if n <= 1.4 * size else math.ceil(n / size)
    return np.array(_cut(points, np.arange(n - n % count), count))


def _cut(points: np.ndarray, rows: np.ndarray, count: int) -> list[np.ndarray]:
    if count == 1:
        return [rows]
    own = points[:, rows]
    rows = rows[np.argsort(own[own.var(axis=1).argmax()], kind="stable")]
    half = count // 2
    at = len(rows) // count * half
    return _cut(points, rows[:at], half) + _cut(points, rows[at:], count - half)
