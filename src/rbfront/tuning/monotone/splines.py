"""Keeping the splines of constrained inputs rising: no weights can undo a warp that turns back."""

from functools import cache

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from rbfront.network.warps import Spline
from rbfront.tuning.monotone.box import Box
from rbfront.tuning.monotone.inequalities import shortest_within

_LEAST_SLOPE, _POINTS = 1e-3, 64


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
    values, inputs = Spline.basis(box.grid(_POINTS), splines.shape[1])[used], np.nonzero(used)[0]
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
    slopes = _slope_terms(Spline.squashed(box.grid(_POINTS)[signed].ravel()), splines.shape[1])
    normals = slopes[degrees] * (inputs[:, None] == signed.repeat(_POINTS))
    return normals, _LEAST_SLOPE - 1 - splines[inputs, degrees] @ normals


def least_slope(coefficients: np.ndarray, low: float, high: float) -> float:
    """The slope is 1 + P'(q) (1 - q^2)^1.5 / sqrt(2), so it turns at a polynomial's roots."""
    _, to_turning = _to_powers(len(coefficients))
    ends, turns = Spline.squashed(np.array([low, high])), np.roots(coefficients @ to_turning)
    q = np.append(turns.real, ends).clip(*ends)
    return float(1 + np.min(coefficients @ _slope_terms(q, len(coefficients))))


def _slope_terms(q: np.ndarray, degree: int) -> np.ndarray:
    return _to_powers(degree)[0] @ np.vander(q, degree).T * (1 - q**2) ** 1.5 / np.sqrt(2)


@cache
def _to_powers(degree: int) -> tuple[np.ndarray, np.ndarray]:
    """From a spline's coefficients to those of P' and of P'' (1 - q^2) - 3 q P', highest first."""
    first, turning, q = (
        np.zeros((degree, degree)),
        np.zeros((degree, degree + 1)),
        Polynomial([0, 1]),
    )
    for k in range(degree):
        slope = Chebyshev.basis(k + 1).convert(kind=Polynomial).deriv()
        first[k, : k + 1] = slope.coef
        turning[k, : k + 2] = (slope.deriv() * (1 - q**2) - 3 * q * slope).coef
    return first[:, ::-1], turning[:, ::-1]
