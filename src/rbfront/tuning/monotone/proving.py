"""Proving that no slope in a box is negative, by branch and bound on Chebyshev interpolants.

On a cell, a slope is within a known remainder of its interpolant, which is at least its constant
coefficient less the sizes of the others. The remainder falls geometrically with the degree, so
large weights that cancel cost little, where they would defeat interval arithmetic.

A function that is at most M on the Bernstein ellipse of parameter e is within 4 M e^-n / (e - 1)
of its interpolant of degree n (Trefethen, Approximation Theory and Approximation Practice,
Theorem 8.2). Interpolating one input after another multiplies that by Lebesgue constants. M follows
from |F(s)| <= F(Re s), which holds for both profiles while 1 + roughness * Re s is positive.
"""

import math

import numpy as np
from numpy.polynomial import chebyshev

from rbfront.network.predictor import row_chunks
from rbfront.network.units import profile_expression, reach_of
from rbfront.tuning.clock import Clock
from rbfront.tuning.monotone.box import Box
from rbfront.tuning.monotone.slopes import Sites, Slopes

_NODES = 1, 12, 10, 8, 6, 5  # Along an input, by the number of inputs that slide
_ELLIPSES = np.array([2.0, 4.0, 8.0, 20.0, 60.0, 400.0])
_ROUNDING = 16 * np.finfo(float).eps
_CELLS_A_CHUNK = 60_000  # Units times nodes


def prove(slopes: Slopes, box: Box, work: float, clock: Clock) -> tuple[bool, Sites]:
    """Whether every slope is positive, and any sites near which one was found not to be.

    It gives up rather than evaluate more than `work` units at nodes.
    """
    given, box = box, _along_one(box, slopes.matrix)
    sliding, nowhere = np.flatnonzero(box.widths), Sites.nowhere(len(box.low))
    if not slopes.network.n_units:
        return bool((slopes.everywhere(box.low[:, None]) >= 0).all()), nowhere
    if not may_prove(given, slopes.matrix):
        return False, nowhere
    grid = _Grid(slopes, sliding)
    if box.n_states > work / grid.work:
        return False, nowhere
    middles = box.middles().T
    halves = np.tile(box.widths / 2, (len(middles), 1))
    while len(middles):
        if (work := work - len(middles) * grid.work) < 0 or clock.expired:
            return False, nowhere
        parts = []
        for some in row_chunks(len(middles), _CELLS_A_CHUNK // grid.work + 1):
            points = middles[some, :, None] + halves[some, :, None] * grid.nodes
            points = np.hstack(list(points))
            values = slopes.everywhere(points)
            if (broken := values.min(axis=1) < 0).any():
                along = np.flatnonzero(slopes.signs)
                return False, Sites(given.nearest(points[:, values.argmin(axis=1)]), along).take(
                    broken
                )
            parts.append(grid.bounds(values, middles[some], halves[some]))
        bounds, culprits = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        open_ = ~(bounds >= 0)
        middles, halves = _halved(middles[open_], halves[open_], culprits[open_])
    return True, nowhere


def may_prove(box: Box, matrix: np.ndarray) -> bool:
    """Whether so few inputs slide that a proof is worth trying."""
    sliding = int(np.count_nonzero(box.widths))
    return sliding > 0 and (len(matrix) == 1 or sliding < len(_NODES))


def _along_one(box: Box, matrix: np.ndarray) -> Box:
    """Under a map of one row, a longer range of one input meets every slope that the box has."""
    if len(matrix) > 1 or not (spans := abs(matrix[0]) * box.widths).any():
        return box
    widths = box.widths * spans.sum() / spans.max() * (np.arange(len(spans)) == spans.argmax())
    middle = (box.low + box.high) / 2
    return Box(middle - widths / 2, middle + widths / 2, box.choices)


def _falloff(s: np.ndarray, roughness: float) -> np.ndarray:
    """F, for any s above -1 / roughness. Far away it is overstated."""
    s = np.minimum(s, reach_of(roughness))
    return profile_expression(s, roughness) / np.sqrt(1 + roughness * s)


def _halved(
    middles: np.ndarray, halves: np.ndarray, inputs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    shifts = halves / 2 * (np.arange(halves.shape[1]) == inputs[:, None])
    return np.vstack([middles - shifts, middles + shifts]), np.vstack([halves - shifts] * 2)


class _Grid:
    """Chebyshev's extreme points on a cell, along each input that slides."""

    def __init__(self, slopes: Slopes, sliding: np.ndarray) -> None:
        self._slopes, self._sliding, d = slopes, sliding, len(sliding)
        self._count = _NODES[d]
        line = chebyshev.chebpts2(self._count)
        self._degrees = np.indices([self._count] * d).reshape(d, -1)
        self.nodes = np.zeros((len(slopes.signs), self._count**d))
        self.nodes[sliding] = line[self._degrees]
        self._to_coefficients = np.linalg.inv(chebyshev.chebvander(line, self._count - 1))
        self._lebesgue = (1 + 2 / math.pi * math.log(self._count)) ** np.arange(d + 1)
        n_signed, m = np.count_nonzero(slopes.signs), slopes.network.n_units
        self.work = int((m + n_signed * d) * (self._count**d + 4 * d * len(_ELLIPSES)))

    def bounds(
        self, values: np.ndarray, middles: np.ndarray, halves: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each cell, a lower bound on all of its slopes, and the input that most loosens it."""
        shape, terms = (len(values), len(middles), -1), values
        for _ in self._sliding:  # Transform the last axis, and move it to the front.
            terms = terms.reshape(-1, self._count) @ self._to_coefficients.T
            terms = terms.reshape(shape[0] * shape[1], -1, self._count).swapaxes(1, 2)
        terms = terms.reshape(shape)
        sizes, (remainders, rounding) = abs(terms[..., 1:]), self._remainders(middles, halves)
        bounds = terms[..., 0] - sizes.sum(axis=2) - remainders.sum(axis=2) - rounding
        worst = bounds.argmin(axis=0), np.arange(len(middles))
        looseness = sizes[worst] @ self._degrees.T[1:] + self._count * remainders[worst]
        return bounds[worst], self._sliding[looseness.argmax(axis=1)]

    def _remainders(self, middles: np.ndarray, halves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(signed inputs, cells, sliding inputs), and (signed inputs, cells) for rounding."""
        slopes, network = self._slopes, self._slopes.network
        scales, sliding = np.sqrt(slopes.sharpness), self._sliding
        # How far, in each unit's radii, one step along each input goes: (units, inputs)
        speeds = np.sqrt(slopes.sharpness @ slopes.matrix**2)
        z, spans = middles @ slopes.matrix.T, halves @ abs(slopes.matrix.T)
        offsets = abs(z[:, None] - network.centers) * scales  # (cells, units, dimensions)
        near = np.linalg.norm((offsets - spans[:, None] * scales).clip(0), axis=2)
        far = np.linalg.norm(offsets + spans[:, None] * scales, axis=2)
        heights = 2 * abs(network.weights) * speeds[:, np.flatnonzero(slopes.signs)]

        # An ellipse leaves the cell along one input: (ellipses, cells, sliding inputs, units)
        e = _ELLIPSES[:, None, None, None]
        reach = halves[:, sliding, None] * speeds.T[sliding]
        beyond, aside = reach * ((e + 1 / e) / 2 - 1), reach * (e - 1 / e) / 2
        s = (near[:, None] - beyond).clip(0) ** 2 - aside**2
        analytic = s > -min(0.9 / (network.roughness + 1e-300), 50)
        falloff = np.where(analytic, _falloff(s * analytic, network.roughness), 1e100)
        largest = (falloff * (far[:, None] + beyond + aside)) @ heights
        remainders = (4 * largest * e ** (1 - self._count) / (e - 1)).min(axis=0)
        magnitude = (_falloff(near**2, network.roughness) * (1 + far)) @ heights
        rounding = _ROUNDING * self._lebesgue[-1] * magnitude.T
        return remainders.transpose(2, 0, 1) * self._lebesgue[:-1], rounding
