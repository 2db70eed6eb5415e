"""Finding the length of a season from the values alone."""

import math

import numpy as np
import pandas as pd
from scipy.fft import irfft, next_fast_len, rfft
from scipy.optimize import minimize_scalar
from scipy.signal import detrend


def without_gaps(values: np.ndarray) -> np.ndarray:
    known = np.flatnonzero(~np.isnan(values))
    return np.interp(np.arange(len(values)), known, values[known])


def cycles(values: np.ndarray) -> list[float]:
    """Periods in steps: at most one that the changes show, and one that only the levels show."""
    filled = without_gaps(values)
    if len(filled) < 9 or not np.ptp(filled):
        return []
    filled = (filled - filled[0]) / np.ptp(filled)
    sharp, slow = _repeating_changes(np.diff(filled)), _spectral_line(detrend(filled))
    # A whole period is the same season, unless the two slip apart within the series.
    if sharp and slow and abs(sharp[0] - slow[0]) * len(filled) < 0.1 * slow[0] ** 2:
        return sharp
    return sharp + slow


def _repeating_changes(changes: np.ndarray) -> list[float]:
    """The shortest period at which the changes are about as autocorrelated as at any."""
    size = next_fast_len(2 * len(changes))
    power = np.abs(rfft(changes - changes.mean(), size)) ** 2
    covariance = irfft(power, size)[: len(changes) // 2 + 2]
    start = max(int((covariance < 0).argmax()), 2)
    peaks = covariance[start:]
    chance = (1 + math.sqrt(2 * math.log(len(changes)))) / math.sqrt(len(changes))
    if peaks.max() <= chance * covariance[0]:
        return []
    summits = (peaks >= 0.8 * peaks.max()) & (peaks >= np.append(peaks[1:], -np.inf))
    return [start + int(summits.argmax())]


def _spectral_line(levels: np.ndarray) -> list[float]:
    """The strongest period that stands far above the spectrum on both sides of it.

    Noise drowns the changes of a slow season, but not this.
    """
    n = len(levels)
    power = pd.Series(np.abs(rfft(levels)) ** 2)
    power[0] = np.nan
    below, above = (
        side.shift(2).rolling(8, min_periods=1).median() for side in (power, power[::-1])
    )
    # By chance, the largest of n ordinates is about log(n) times their mean.
    bar = 3 * math.log(n) * np.fmax(below, above[::-1])
    bar[2] *= 4  # Any wandering series seems to have two cycles.
    lines = power[power > bar].loc[2:]
    if lines.empty:
        return []
    steps = np.arange(n)

    def misfit(count: float) -> float:
        angles = 2 * np.pi * count * steps / n
        design = np.column_stack([np.cos(angles), np.sin(angles), steps / n, np.ones(n)])
        return float(np.sum((levels - design @ np.linalg.lstsq(design, levels)[0]) ** 2))

    peak = int(lines.idxmax())
    return [n / float(minimize_scalar(misfit, bounds=(peak - 0.6, min(peak + 0.6, n / 2))).x)]
