"""A network's form is all but its units. These operators change it, or return their argument."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from rbfront.network import Network
from rbfront.network.coordinates import Coordinates
from rbfront.network.transforms import Linear, Transform
from rbfront.network.warps import Log
from rbfront.search.base import Problem
from rbfront.search.memetic.growth import empty
from rbfront.tuning.dense.bending import Bender
from rbfront.tuning.samples import FEWEST_LEVELS, Samples

_FIRST_DEGREE, _MOST_DEGREE = 4, 16
_FREE = 1e-9  # A spline's new term. One that is zero would stay so.


class Means(NamedTuple):
    samples: Samples
    spare: int  # Numbers that the network leaves of the budget
    rng: np.random.Generator


Reform = Callable[[Network, Means], Network]


def unit_cost(network: Network) -> int:
    return network.n_dimensions + network.radii.shape[1] + network.n_outputs


def first_forms(problem: Problem, lent: Coordinates) -> Iterator[Network]:
    """Networks without units, from the plainest: with and without each stage."""
    if not problem.hints:
        yield empty(problem, lent)
        return
    most = _most_degrees(problem.samples, lent)
    declared, d = problem.hints.unwarps, len(most)
    warps = dict.fromkeys([((), declared), (lent.bends, declared), (lent.bends, lent.unwarps)])
    maps = [np.eye(0)] + [np.eye(d)] * (d > 1) + [np.eye(2, d)] * (d > 2)
    maps += [lent.matrix] * (0 < len(lent.matrix) < d)
    for degree, (bends, unwarps), matrix in product((0, _FIRST_DEGREE), warps, maps):
        splines = _FREE * (np.arange(degree) < most[:, None])
        yield (form := empty(problem, Coordinates(lent.read, bends, splines, matrix, unwarps)))
        if len(matrix) == d:  # The map can shape all units at once.
            yield replace(form, radii=np.ones((0, 1)))


def respline(network: Network, means: Means) -> Network:
    """One input's spline takes the spare numbers, and perhaps a unit's; or it gives some up."""
    stages, rng = network.coordinates, means.rng
    splines, k = np.zeros((network.n_inputs, _MOST_DEGREE)), int(rng.integers(network.n_inputs))
    splines[: len(stages.splines), : stages.splines.shape[1]] = stages.splines
    if not (degree := int(np.count_nonzero(splines[k]))):
        degree = -1 if stages.bend(k).is_identity else -3  # What any spline costs
    if rng.random() < 0.3:
        degree -= int(rng.integers(1, 4))
    else:
        degree += means.spare + unit_cost(network) * int(rng.integers(-1, 2))
    degree = np.clip(degree, 0, _most_degrees(means.samples, stages)[k])
    if degree == np.count_nonzero(splines[k]):
        return network
    splines[k, splines[k] == 0], splines[k, degree:] = _FREE, 0
    return _with(network, splines=splines[:, : np.count_nonzero(splines, axis=1).max()])


def remap(network: Network, means: Means) -> Network:
    if not 1 < network.n_inputs == network.n_dimensions:
        return network
    return _with(network, matrix=np.eye(0 if network.coordinates.matrix.size else network.n_inputs))


def retrend(network: Network, means: Means) -> Network:
    terms = 1 if len(network.trend) > 1 else 1 + network.n_inputs
    return replace(network, trend=np.vstack([network.bias, network.slopes])[:terms])


def roughen(network: Network, means: Means) -> Network:
    return replace(network, roughness=(network.roughness or 0.4) * means.rng.lognormal())


def unbend(network: Network, means: Means) -> Network:
    return _with_bend(network, int(means.rng.integers(network.n_inputs)), Linear())


def rebend(network: Network, means: Means) -> Network:
    """Move the pole of one input's logarithm, which tuning leaves alone, or give it one."""
    stages, k = network.coordinates, int(means.rng.integers(network.n_inputs))
    if not _most_degrees(means.samples, stages)[k]:
        return network
    values = means.samples.inputs[[stages.read[k] if stages.read else k]]
    bend = means.rng.normal(0, 1.5)
    if isinstance(log := stages.bend(k), Log):
        bend = bend / 3 + math.copysign(math.log1p(np.ptp(values) / abs(log.reach)), log.reach)
    bender = Bender(values, values, np.ones(1, bool))
    return _with_bend(network, k, *bender.warps(bender.apply(np.array([[bend]])), least=0.05))


RATES: dict[Reform, float] = {
    respline: 2,
    rebend: 1,
    unbend: 0.7,
    remap: 0.5,
    retrend: 0.5,
    roughen: 0.5,
}


def _most_degrees(samples: Samples, stages: Coordinates) -> np.ndarray:
    """Of the spline of each input that is read."""
    most = (samples.n_levels - FEWEST_LEVELS + 1).clip(0, _MOST_DEGREE) * samples.warpable
    return most[list(stages.read) or slice(None)]


def _with_bend(network: Network, k: int, bend: Transform) -> Network:
    bends = list(map(network.coordinates.bend, range(network.n_inputs)))
    return (
        network if bends[k] == bend else _with(network, bends=(*bends[:k], bend, *bends[k + 1 :]))
    )


def _with(network: Network, **stages: object) -> Network:
    return replace(network, coordinates=replace(network.coordinates, **stages))  # type: ignore[arg-type]
