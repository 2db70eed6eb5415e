"""Fitting a smoother by marginal likelihood, which also decides on its seasons and logarithm."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from rbfront.forecast.smoother import Smoother
from rbfront.tuning.clock import Clock

FEWEST_VALUES = 12
_RECENT = 1_500  # Steps that the variances are fitted on, or three of the longest season
_MOST_WAVES, _MOST_SEASONS = 12, 2
_DAMPING = 0.97
_EXACT = 1e-20  # A variance, of a standardised series
# Normal priors on the logarithms of variances, over that of noise and level together: the noise's
# odds against the level; the slope's drift and start; the waves' drift and start; and on the power
# by which higher waves fade.
_USUAL = np.array([0.0, -8.0, -2.0, -6.0, 0.0, 1.0])
_LEEWAY = np.array([3.0, 2.0, 2.0, 2.0, 4.0, 1.5])
_SEASON_PRICE = 1.0


class _Fit(NamedTuple):
    cost: float  # Minus the log posterior, in the series' own units
    smoother: Smoother
    parameters: np.ndarray


def fit_smoother(values: np.ndarray, periods: Sequence[float], clock: Clock) -> Smoother | None:
    """None for a series that is too short or constant. Each of the periods must earn its place."""
    known = np.flatnonzero(~np.isnan(values))
    periods = [period for period in periods if 1.5 * period <= len(known)]
    positive = bool((values[known] > 0).all())
    recent = values[known[-max(_RECENT, int(3 * max(periods, default=0))) :][0] : known[-1] + 1]
    if len(known) < FEWEST_VALUES or np.nanmin(recent) == np.nanmax(recent):
        return None
    fits = []
    for logged in (False, True) if positive else (False,):
        best, seasons = _fit(recent, logged, [], _USUAL, clock), list[float]()
        for period in periods:
            if len(seasons) < _MOST_SEASONS:
                start = best.parameters if seasons else _USUAL
                tried = _fit(recent, logged, [*seasons, period], start, clock)
                if tried.cost + _SEASON_PRICE < best.cost:
                    best, seasons = tried, [*seasons, period]
        fits.append(best)
    return min(fits, key=lambda fit: fit.cost).smoother.following(values)


def _waves(periods: Sequence[float]) -> tuple[tuple[float, ...], np.ndarray]:
    """Distinct angles, and which harmonic of its season each is."""
    harmonics: dict[float, int] = {}
    for period in periods:
        for k in range(1, min(int(period / 2), _MOST_WAVES) + 1):
            harmonics.setdefault(round(2 * math.pi * k / period, 14), k)
    return tuple(harmonics), np.array(list(harmonics.values()), float)


def _fit(
    values: np.ndarray, logged: bool, periods: Sequence[float], start: np.ndarray, clock: Clock
) -> _Fit:
    warped = np.log(values) if logged else values
    center, scale = float(warped[0]), float(np.nanmax(warped) - np.nanmin(warped)) or 1.0
    scaled = (warped - center) / scale
    scored = np.flatnonzero(~np.isnan(values))[1:]  # The first value only sets the level.
    n, (angles, harmonics) = len(scored), _waves(periods)
    free = len(_USUAL) if periods else 3
    stretch = n * math.log(scale) + (warped[scored].sum() if logged else 0.0)

    def smoother(parameters: np.ndarray, unit: float = 1.0) -> Smoother:
        odds, *variances, fading = np.append(parameters, _USUAL[free:])
        slope_drift, slope, wave_drift, wave = unit * np.exp(variances)
        shares = np.repeat(harmonics**-fading, 2)
        drifts = np.append([unit * expit(-odds), slope_drift], wave_drift * shares).tolist()
        priors = np.append([0.0, slope], wave * shares).tolist()
        model = _DAMPING, angles, float(unit * expit(odds)), tuple(drifts), tuple(priors)
        return Smoother(logged, center, scale, *model, freedom=max(n - free, 1))

    def judged(parameters: np.ndarray) -> tuple[float, float]:
        """The cost, and the unit of variance that makes it least."""
        predicted, variance, _ = smoother(parameters).filtered(scaled, jump=np.inf)[0][:, scored]
        variance = np.maximum(variance, 1e-3)  # Only rounding takes it under one.
        unit = float(np.mean((scaled[scored] - predicted) ** 2 / variance)) + _EXACT
        oddness = np.sum(((parameters - _USUAL[:free]) / _LEEWAY[:free]) ** 2)
        return (n * math.log(unit) + np.log(variance).sum() + oddness) / 2, unit

    def stop_when_late(_: np.ndarray) -> None:
        if clock.expired:
            raise StopIteration

    found = minimize(
        lambda parameters: judged(parameters)[0] / n,
        start[:free],
        method="L-BFGS-B",
        bounds=[(-25, 15)] * min(free, 5) + [(0, 8)] * (free > 5),
        callback=stop_when_late,
        options={"eps": 1e-4, "ftol": 1e-5, "maxiter": 30},
    ).x
    cost, unit = judged(found)
    return _Fit(cost + stretch, smoother(found, unit), found)
