"""Looking for the least slopes in a box, by descent from many starts at once."""

from typing import NamedTuple

import numpy as np

from rbfront.network.predictor import row_chunks
from rbfront.tuning.monotone.box import Box
from rbfront.tuning.monotone.slopes import Sites, Slopes

_CELLS_A_CHUNK = 40_000  # Units times points, so that the work stays in the cache
_FIRST_STEP, _PATIENCE = 0.02, 3


class Effort(NamedTuple):
    starts: int  # For each input that has a sign
    draws: int  # Of which a start is the best
    steps: int = 0  # Of descent
    jumps: int = 0  # Times that the starts try other faces and categories, and descend again
    rounds: int = 1  # Of solving the weights and searching


SEARCH = Effort(starts=16, draws=24, steps=10, rounds=15)


def least_slopes(
    slopes: Slopes, box: Box, known: Sites, effort: Effort, rng: np.random.Generator
) -> tuple[Sites, np.ndarray]:
    """Local minima and their slopes. `known` sites are descended from too."""
    sites = Sites.joined(known, low_sites(slopes, box, effort, rng))
    sites, values = descend(slopes, box, sites, effort.steps)
    for _ in range(effort.jumps):
        sites, values = descend(slopes, box, _jumped(slopes, box, sites, values, rng), effort.steps)
    return sites, values


def descend(slopes: Slopes, box: Box, sites: Sites, steps: int) -> tuple[Sites, np.ndarray]:
    """Projected gradient steps of Barzilai and Borwein (1988). Each site keeps its best point."""
    low, high, widths = box.low[:, None], box.high[:, None], box.widths[:, None]
    best, least = sites.points.copy(), np.full(len(sites.along), np.inf)
    for some in _chunks(slopes, len(least)):
        points, along = sites.take(some)
        values, gradient = slopes.with_gradient(Sites(points, along))
        least[some] = values
        length = _FIRST_STEP / (np.linalg.norm(gradient * widths, axis=0) + 1e-100)
        for _ in range(steps):
            moved = (points - length * gradient * widths**2).clip(low, high)
            values, new = slopes.with_gradient(Sites(moved, along))
            np.copyto(best[:, some], moved, where=values < least[some])
            np.minimum(least[some], values, out=least[some])
            step = moved - points
            curvature = np.vecdot(step.T, (new - gradient).T)
            squares = ((step / (widths + 1e-100)) ** 2).sum(axis=0)
            longest = _PATIENCE * length
            length = np.minimum(squares / np.maximum(curvature, 1e-100) + 1e-3 * length, longest)
            points, gradient = moved, new
    return Sites(best, sites.along), least


def low_sites(slopes: Slopes, box: Box, effort: Effort, rng: np.random.Generator) -> Sites:
    """Winners of separate small contests, which are low and yet not all in one hollow."""
    signed = np.flatnonzero(slopes.signs)
    found = []
    for points in (
        box.draw(effort.starts * effort.draws, rng),
        _on_flanks(slopes, box, effort.starts // 2 * effort.draws, rng),
    ):
        chunks = _chunks(slopes, points.shape[1])
        values = np.hstack([slopes.everywhere(points[:, some]) for some in chunks])
        winners = values.reshape(len(signed), -1, effort.draws).argmin(axis=2)
        winners += effort.draws * np.arange(winners.shape[1])
        found.append(Sites(points[:, winners.ravel()], signed.repeat(winners.shape[1])))
    return Sites.joined(*found)


def _on_flanks(slopes: Slopes, box: Box, count: int, rng: np.random.Generator) -> np.ndarray:
    """Points about where units are steepest. Among many inputs, chance misses a narrow one."""
    network, points = slopes.network, box.draw(count, rng)
    if not network.n_units:
        return points
    units = np.arange(count) * network.n_units // count
    radii = slopes.sharpness[units].T ** -0.5
    noise = rng.normal(size=radii.shape) / np.sqrt(1 + network.n_dimensions)
    # Along a radius wider than the box, any place is as good as the centre.
    z, spans = slopes.matrix @ points, abs(slopes.matrix) @ (box.high - box.low)
    moves = np.where(radii < spans[:, None], network.centers[units].T + noise * radii - z, 0)
    if network.coordinates.matrix.size:
        moves = np.linalg.pinv(slopes.matrix) @ moves
    return box.nearest(points + moves)


def _jumped(
    slopes: Slopes, box: Box, sites: Sites, values: np.ndarray, rng: np.random.Generator
) -> Sites:
    points, values, d = sites.points.copy(), values.copy(), len(box.low)
    for _ in range(min(4 * d, 40)):
        trials = Sites(box.crossed(points, box.draw(len(values), rng), 1.5 / d, rng), sites.along)
        found = np.hstack([slopes.at(trials.take(some)) for some in _chunks(slopes, len(values))])
        np.copyto(points, trials.points, where=found < values)
        np.minimum(values, found, out=values)
    return Sites(points, sites.along)


def _chunks(slopes: Slopes, count: int) -> list[slice]:
    return row_chunks(count, max(_CELLS_A_CHUNK // (slopes.network.n_units + 8), 64))
