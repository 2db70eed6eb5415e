"""The band that recursive forecasts are held in, learned from the series alone."""

from dataclasses import dataclass, replace

import numpy as np

# In units of the series' range
_MARGIN = 0.25
_DRIVEN_MARGIN = 2.0  # An external input held steady can rightly push a series past its record.
_FURTHEST_TREND = 5.0
# Growth often speeds up, so the band opens faster than the series has moved on average.
_HEADROOM = 2.0


@dataclass(frozen=True)
class Envelope:
    low: float
    high: float
    drift: float  # The range over the length, signed, if the series plainly trends; otherwise 0

    @classmethod
    def of(cls, values: np.ndarray) -> "Envelope":
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        return cls(low, high, trend_direction(values) * (high - low) / len(values))

    def including(self, values: np.ndarray) -> "Envelope":
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        return replace(self, low=min(self.low, low), high=max(self.high, high))

    def limits(self, ahead: np.ndarray, driven: bool) -> np.ndarray:
        """(2, steps): the lower and upper limit, this many steps after the last known value."""
        span = self.high - self.low
        furthest = _FURTHEST_TREND * span
        travel = np.clip(_HEADROOM * self.drift * np.maximum(ahead, 0), -furthest, furthest)
        rounding = 1e-12 * abs(self.high)
        margin = (_DRIVEN_MARGIN if driven else _MARGIN) * span + rounding
        return np.array(
            [self.low - margin + np.minimum(travel, 0), self.high + margin + np.maximum(travel, 0)]
        )


def trend_direction(values: np.ndarray) -> int:
    """1 or -1 if the means of the series' tenths rise or fall almost without exception, else 0."""
    known = values[~np.isnan(values)]
    means = [part.mean() for part in np.array_split(known, min(10, len(known)))]
    if len(set(means)) < max(4, len(means) - 2):
        return 0
    spearman = np.corrcoef(np.argsort(means), np.arange(len(means)))[0, 1]
    return int(np.sign(spearman)) if abs(spearman) >= 0.95 else 0
