"""Keeping the splines of constrained inputs rising: no weights can undo a warp that turns back."""

import numpy as np
from numpy.polynomial import chebyshev, polynomial

from rbfront.network.warps import Spline
from rbfront.tuning.monotone.box import Box
from rbfront.tuning.monotone.inequalities import shortest_within

_LEAST_SLOPE, _POINTS = 1e-3, 64


def grid_of(box: Box) -> np.ndarray:
    """(inputs, points), closer together where a spline can turn faster."""
    return np.sinh(np.linspace(np.arcsinh(box.low), np.arcsinh(box.high), _POINTS)).T


def rising(splines: np.ndarray, box: Box, signs: np.ndarray) -> np.ndarray:
    """Drawn towards a straight line just so far that each signed input's has a positive slope."""
    splines = splines.copy()
    for k in np.flatnonzero(signs) if splines.size else ():
        if not (least := least_slope(splines[k], box.low[k], box.high[k])) > 0:
            splines[k] *= (1 - _LEAST_SLOPE) / (1 - least)
    return splines


def nearest_rising(splines: np.ndarray, box: Box, signs: np.ndarray) -> np.ndarray:
    """By least squares on the splines' values."""
    if np.array_equal(rising(splines, box, signs), splines):
        return splines
    used, splines = splines != 0, splines.copy()
    values, inputs = Spline.basis(grid_of(box), splines.shape[1])[used], np.nonzero(used)[0]
    gram = values @ values.T * (inputs[:, None] == inputs) + 1e-6 * np.eye(len(inputs))
    inverse = np.linalg.inv(np.linalg.cholesky(gram))
    normals, needs = rising_conditions(splines, box, signs)
    splines[used] += shortest_within(inverse @ normals, needs)[0] @ inverse
    return rising(splines, box, signs)  # It may still dip between the grid's points.


def rising_conditions(
    splines: np.ndarray, box: Box, signs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """change @ normals >= needs, on the grid, for a change of the entries that are not zero."""
    inputs, degrees = np.nonzero(splines)
    if not len(signed := np.intersect1d(inputs, np.flatnonzero(signs))):
        return np.zeros((len(inputs), 0)), np.zeros(0)
    u = grid_of(box)[signed].ravel()
    by_q = chebyshev.chebder(np.eye(splines.shape[1] + 1)[:, 1:])
    slopes = chebyshev.chebval(Spline.squashed(u), by_q) * 2 / (u**2 + 2) ** 1.5
    normals = slopes[degrees] * (inputs[:, None] == signed.repeat(_POINTS))
    return normals, _LEAST_SLOPE - 1 - splines[inputs, degrees] @ normals


def least_slope(coefficients: np.ndarray, low: float, high: float) -> float:
    """The slope is 1 + P'(q) (1 - q^2)^1.5 / sqrt(2), so it turns at a polynomial's roots."""
    if not coefficients.any():
        return 1.0
    spline = Spline(tuple(coefficients))
    first, second = (polynomial.polyder(spline.powers, order) for order in (1, 2))
    turning = polynomial.polysub(np.convolve(second, [1, 0, -1]), np.convolve(first, [0, 3]))
    turns = polynomial.polyroots(turning).real
    turns = turns[abs(turns) < 1]
    places = np.append(turns * np.sqrt(2 / (1 - turns**2)), [low, high]).clip(low, high)
    return float(np.min(spline.slope(places)))
