"""How much of a forecast goes to the smoother, by its errors on the steps that validate."""

import math

import numpy as np
from scipy.special import expit

from rbfront.forecast.lags import Lagging
from rbfront.forecast.series import Record
from rbfront.forecast.smoother import Smoother

# Set on the development series of benchmarks/competitions.py. Near a tie one step ahead, the
# smoother does better further on.
_HEAD_START = 1.0
# One step ahead, it hardly shows that the network's lags miss a slow season altogether.
_SLOW_SEASON, _SLOW_HEAD_START = 24, 3.0
_LEAST_SHARE = 0.1
_N_VARIANCES = 3  # Roughly what the smoother has learned from those same steps


def smoother_share(
    smoother: Smoother, record: Record, steps: np.ndarray, lagging: Lagging, network_error: float
) -> float:
    """From 0 to 1. The ratio of the two errors counts for more, the more steps it rests on."""
    values = record.values
    misses = (smoother.predict(values, lagging.horizon) - values)[steps]
    spread = float(np.nanmax(values) - np.nanmin(values))
    flattery = 1 + _N_VARIANCES / np.count_nonzero(~np.isnan(values))
    error = flattery * math.sqrt(np.mean((misses / spread) ** 2))
    if not network_error / spread > 1e-6 or math.isnan(error):  # Exact, or not validated
        return 0.0
    lead = math.log(network_error / spread / max(error, 1e-12))
    unseen = smoother.fewest_values > max(_SLOW_SEASON, 2 * lagging.reach)
    head_start = _SLOW_HEAD_START if unseen else _HEAD_START
    share = float(expit(head_start + math.sqrt(len(steps)) * lead))
    return share if _LEAST_SHARE < share < 1 - _LEAST_SHARE else float(round(share))
