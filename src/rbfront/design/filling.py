"""Runs that need no model: a first design, and more in its gaps."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import qmc

from rbfront.design.space import Space

SAME = 1e-7  # Points that are nearer count as one.
_MARGIN = 0.1
_MOST_OPTIMISED = 2000  # Cells of a design whose discrepancy is worth lowering


def gaps(points: np.ndarray, taken: np.ndarray) -> np.ndarray:
    """From each point to the nearest that is taken."""
    return cdist(points, taken).min(axis=1, initial=np.inf)


def first_design(space: Space, n: int, centered: bool, rng: np.random.Generator) -> np.ndarray:
    """A Latin hypercube without repeats.

    A `centered` one starts in the middle and keeps off the walls, where runs tend to fail.
    """
    d = len(space.variables)
    design = np.full((int(centered), d), 0.5)
    if n > len(design):
        method = "random-cd" if d > 1 and n > 3 and n * d <= _MOST_OPTIMISED else None
        cube = qmc.LatinHypercube(d, optimization=method, seed=rng)
        design = np.vstack([design, cube.random(n - len(design))])
    points = space.spread(design)
    if centered:
        points += np.isinf(space.counts) * (1 - 2 * points) * min(_MARGIN, 1 / n)
    return points[np.sort(np.unique(points, axis=0, return_index=True)[1])]


def in_gaps(space: Space, taken: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    """Up to n points, each far from those before it. Many candidates would lead to the corners."""
    candidates = space.candidates(20 * n + 2 * len(taken) + 20, rng)
    chosen: list[int] = []
    room = gaps(candidates, taken)
    while len(chosen) < n and room.max() > SAME:
        chosen.append(int(room.argmax()))
        room = np.minimum(room, gaps(candidates, candidates[chosen[-1:]]))
    return candidates[chosen]
