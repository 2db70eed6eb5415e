"""Making a learned spline rise, since no weights can undo a warp that turns back."""

from dataclasses import replace

import numpy as np
from numpy.polynomial import Polynomial, chebyshev

from rbfront.network.coordinates import Coordinates
from rbfront.network.warps import Spline
from rbfront.tuning.monotone.box import Box
from rbfront.tuning.monotone.inequalities import shortest_within

_LEAST_SLOPE, _POINTS = 0.01, 200


def with_rising_splines(coordinates: Coordinates, box: Box, signs: np.ndarray) -> Coordinates:
    """`signs` has one entry for each input that is read."""
    if not coordinates.splines.size:
        return coordinates
    bent = box.warped(replace(coordinates, splines=np.zeros((0, 0))))
    splines = coordinates.splines.copy()
    for k in np.flatnonzero(signs):
        if len(own := np.trim_zeros(splines[k], "b")):
            splines[k, : len(own)] = _rising(own, bent.low[k], bent.high[k])
    same = np.array_equal(splines, coordinates.splines)
    return coordinates if same else replace(coordinates, splines=splines)


def least_slope(coefficients: np.ndarray, low: float, high: float) -> float:
    """The slope is 1 + P'(q) (1 - q^2)^1.5 / sqrt(2), so it turns at a polynomial's roots."""
    spline = Spline(tuple(coefficients))
    p, q = Polynomial(spline.powers), Polynomial([0, 1])
    turns = (p.deriv(2) * (1 - q**2) - 3 * q * p.deriv()).roots().real
    turns = turns[abs(turns) < 1]
    places = np.append(turns * np.sqrt(2 / (1 - turns**2)), [low, high]).clip(low, high)
    return float(np.min(spline.slope(places)))


def _rising(coefficients: np.ndarray, low: float, high: float) -> np.ndarray:
    if least_slope(coefficients, low, high) > 0:
        return coefficients
    u, count = np.sinh(np.linspace(*np.arcsinh([low, high]), _POINTS)), len(coefficients)
    values = Spline.basis(u, count)
    by_q = chebyshev.chebval(Spline.squashed(u), chebyshev.chebder(np.eye(count + 1)[:, 1:]))
    slopes = by_q * 2 / (u**2 + 2) ** 1.5
    inverse = np.linalg.inv(np.linalg.cholesky(values @ values.T + 1e-6 * np.eye(count)))
    step, _ = shortest_within(inverse @ slopes, _LEAST_SLOPE - 1 - coefficients @ slopes)
    coefficients = coefficients + step @ inverse
    least = least_slope(coefficients, low, high)  # It may dip between the points.
    return coefficients if least > 0 else coefficients * (1 - _LEAST_SLOPE) / (1 - least)
