"""Tuning for the largest error, by Lawson's (1961) reweighting around least squares."""

import numpy as np

from rbfront.network import Network
from rbfront.tuning.retuning import Retuner

_ROUNDS, _STEPS, _PATIENCE = 30, 3, 10
# Lawson's pace is 1, and he has no floor. But units that move would leave a forgotten row behind.
_PACE, _LEAST_EMPHASIS = 0.7, 0.03


def levelled(network: Network, tuner: Retuner) -> Network:
    """Tune units, splines and map too. Return the network whose largest error was least."""
    misses, emphasis = tuner.misses(network), np.ones(tuner.samples.n_rows)
    best, least, found = network, misses.max(), 0
    for done in range(_ROUNDS):
        if done - found > _PATIENCE or not 0 < misses.max() < np.inf or tuner.clock.expired:
            break
        emphasis = emphasis * (misses / misses.max()) ** _PACE
        emphasis = np.maximum(emphasis / emphasis.mean(), _LEAST_EMPHASIS)
        fit = tuner.start(network, float(np.mean(misses**2)), emphasis)
        tuner.tune(fit, _STEPS)
        misses = tuner.misses(network := fit.network())
        if misses.max() < least and not tuner.is_wild(network):
            best, least, found = network, misses.max(), done
    return best
