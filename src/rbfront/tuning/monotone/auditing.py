"""Making sure of a network that will be delivered."""

import numpy as np

from rbfront.network import Network
from rbfront.tuning.clock import Clock
from rbfront.tuning.monotone.nearest import Solution, is_near, lift, nearest, shortfalls
from rbfront.tuning.monotone.proving import prove
from rbfront.tuning.monotone.searching import SEARCH, Effort, descend, least_slopes
from rbfront.tuning.monotone.slopes import Sites, Slopes

_AUDIT = Effort(starts=64, draws=96, steps=25, jumps=1)
_SOLVES, _ATTEMPTS = 2, 6


def audited(
    solution: Solution, work: float, rng: np.random.Generator, clock: Clock
) -> tuple[Network, bool]:
    """Prove it within this `work`, or else mend it until a fresh search finds nothing.

    The clock cuts short only the proof and the solving, since lifting always mends.
    """
    goal, network, sites, _ = solution
    for attempt in range(_ATTEMPTS):
        slopes = Slopes(network, goal.signs)
        proved, suspects = prove(slopes, goal.box, work, clock)
        if proved:
            return network, True
        known = Sites.joined(sites, suspects)
        found, values = least_slopes(slopes, goal.box, known, _AUDIT, rng)
        lowest = found.take(np.argsort(values)[: _AUDIT.starts])
        lowest, polished = descend(slopes, goal.box, lowest, 4 * _AUDIT.steps)
        found, values = Sites.joined(found, lowest), np.append(values, polished)
        # What is not proved gets the whole margin, against a hollow that every search has missed.
        safest = lift(goal, network, found, values - goal.margin / 2)
        if values.min() > goal.margin / 4:
            break
        sites = Sites.joined(sites, shortfalls(goal, found, values))
        lifted = lift(goal, network, found, values)
        if attempt < _SOLVES and not is_near(goal, goal.distance(lifted), goal.distance(network)):
            _, lifted, sites, _ = nearest(goal, network, sites, SEARCH, rng, clock)
        network = lifted
    return safest, False
