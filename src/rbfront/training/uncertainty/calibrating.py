"""Fitting one target's `Calibration` to held-out residuals.

Each fit takes the errors to follow Laplace's law, under which a few large ones decide little.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rbfront.model.intervals import (
    LEVELS,
    MOST_LOG_LEVEL,
    WIDTHS,
    Calibration,
    level_terms,
    normal_width,
)

_TINY = 1e-100
_GAIN_DOUBT = 2.0  # The prior deviation of the gain's logarithm from the amplitude's
_MOST_OPTIMISM = 10.0  # Of a training error's square. Past this, what is missed is not noise.
_LARGEST_SHARES = 0.9, 0.9999  # Of the constant: the most that is imposed, and that is allowed
_DEGREE, _MOST_TERMS, _LEVEL_ROUNDS = 4, 100, 8
_LEVEL_DOUBT = 0.5  # The prior deviation of a coefficient, from which the evidence starts
_LARGEST_SCORE = 5.0  # In mean absolute errors
_WILD = 30.0  # Times the ninth decile. One fold's wild guess must not set every row's scale.
_WIDEST_MARGIN = 1.5
_ROWS_FOR_A_SKEW = 100


class HeldOut(NamedTuple):
    places: np.ndarray  # (read, rows)
    variances: np.ndarray  # Each by the posterior of the rows that its fold learned
    weights: np.ndarray  # With a mean of 1
    folds: np.ndarray  # Two or more labels


def calibrate(
    rows: HeldOut, residuals: np.ndarray, sums: np.ndarray, amplitude: float, training_miss: float
) -> Calibration:
    """All is measured before any unwarp. A miss is a mean absolute error."""
    v, weights, sizes = rows.variances, rows.weights, abs(residuals) + _TINY
    sizes = np.minimum(sizes, _WILD * np.quantile(sizes, 0.9) + _LARGEST_SCORE * training_miss)
    held_out_miss = float(np.mean(weights * sizes))
    # The folds cannot vouch for a network that misses its own rows by more than they do theirs.
    excess = max(training_miss / held_out_miss, 1.0)
    residuals, sizes = excess * residuals, excess * sizes
    center, spread = float(sums.mean()), max(float(sums.std()), 1e-6)
    degree = int(np.clip(_MOST_TERMS // (len(rows.places) + 1), 1, _DEGREE))
    terms = level_terms(rows.places, (sums - center) / spread, degree)
    persisting = float(np.clip(training_miss / held_out_miss, 1e-6, 1)) ** 2
    floor = _floor(sizes, rows, amplitude, persisting)
    levels, log_level = _levels(sizes / np.sqrt(v + floor), terms, rows)
    shift = -float(np.log(np.mean(weights * np.exp(2 * np.tensordot(levels, terms))))) / 2
    log_level = (log_level + shift).clip(-MOST_LOG_LEVEL, MOST_LOG_LEVEL)
    sizes /= np.exp(log_level)
    floor = _floor(sizes, rows, amplitude, persisting)
    scores = sizes / np.sqrt(v + floor)
    scores = np.minimum(scores, _LARGEST_SCORE * np.mean(weights * scores))
    gain, reach = float(np.mean(weights * scores**2)), 4 * float(np.quantile(v, 0.95))
    fitted = Calibration(
        gain, gain * floor, 0.0, amplitude, reach, center, spread, levels, shift, WIDTHS, WIDTHS
    )
    scores = residuals / np.sqrt(sum(fitted.variances(v, log_level)))
    scores *= _margin(abs(scores), rows)
    both = _multiples(abs(scores), weights)

    def one_side(side: np.ndarray) -> np.ndarray:
        if not (n := side.sum()):
            return both
        own = _multiples(abs(scores[side]), weights[side])
        return both + n / (n + _ROWS_FOR_A_SKEW) * (own - both)

    return replace(fitted, below=one_side(scores < 0), above=one_side(scores > 0))


def _floor(sizes: np.ndarray, rows: HeldOut, amplitude: float, persisting: float) -> float:
    """The most probable c, for errors of variance gain * (v + c).

    The constant's share of a typical error is at least what persists on the training rows.
    """
    shares = np.minimum([persisting, _MOST_OPTIMISM * persisting], _LARGEST_SHARES)
    low, high = shares / (1 - shares)
    floors = np.geomspace(low, high, 12) * np.median(rows.variances)
    deviations = np.sqrt(rows.variances + floors[:, None])
    scales = (sizes / deviations) @ rows.weights / len(sizes)
    costs = np.log(deviations) @ rows.weights + len(sizes) * np.log(scales)
    costs += np.log(np.pi / 2 * scales**2 / (amplitude + _TINY)) ** 2 / (2 * _GAIN_DOUBT**2)
    return float(floors[costs.argmin()])


def _levels(sizes: np.ndarray, terms: np.ndarray, rows: HeldOut) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients of the sizes' logarithm, and its value at each row if its fold is left out.

    Fisher scoring, in which the evidence sets each input's prior variance (MacKay, 1992).
    """
    (groups, degree, n), weights = terms.shape, rows.weights
    basis = terms.reshape(-1, n)
    means = basis @ weights / n
    basis = basis - means[:, None]
    information, orders = (basis * weights) @ basis.T, np.arange(1, degree + 1) ** 2
    variances, solved = np.full((groups, 1), _LEVEL_DOUBT**2), np.zeros(len(basis))
    for _ in range(_LEVEL_ROUNDS):
        ratios = sizes / np.exp(solved @ basis)
        ratios = np.minimum(ratios / np.mean(weights * ratios), 2 * _LARGEST_SCORE)
        excess = ratios / np.mean(weights * ratios) - 1
        ridge = (orders / variances).ravel() * max(np.mean(weights * excess**2), 0.5)
        covariance = np.linalg.inv(information + np.diag(ridge))
        step = covariance @ (basis @ (weights * excess) - ridge * solved)
        solved += step / max(abs(step @ basis).max(), 1)
        determined = (1 - ridge * covariance.diagonal()).reshape(groups, -1).sum(axis=1)
        energy = (solved.reshape(groups, -1) ** 2) @ orders
        variances = (energy / (determined + 0.2) + 1e-8)[:, None]
    left_out, precision = solved @ basis, information + np.diag(ridge)
    for fold in np.unique(rows.folds):  # Rows that repeat each other are left out together.
        own = rows.folds == fold
        pull = basis[:, own] * weights[own]
        change = np.linalg.solve(precision - pull @ basis[:, own].T, pull @ excess[own])
        left_out[own] -= (change @ basis[:, own]).clip(-1, 1)
    return solved.reshape(groups, -1), left_out + solved @ means


def _margin(scores: np.ndarray, rows: HeldOut) -> float:
    """Folds that disagree in their errors' size foretell the delivered network's less well.

    Allow one standard error of that size's logarithm.
    """
    folds = (rows.folds == fold for fold in np.unique(rows.folds))
    logs = np.log([np.average(scores[own], weights=rows.weights[own]) + _TINY for own in folds])
    return min(float(np.exp(logs.std() / np.sqrt(max(len(logs) - 1, 1)))), _WIDEST_MARGIN)


def _multiples(scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Split conformal prediction's quantiles. Past the last score, the tail is taken as normal."""
    n = len(scores)
    levels = np.minimum(np.array(LEVELS) * (n + 1) / n, 1.0)
    quantiles = np.quantile(scores, levels, weights=weights, method="inverted_cdf")
    return quantiles * np.maximum(WIDTHS / normal_width(n / (n + 1)), 1) * (WIDTHS > 0)
