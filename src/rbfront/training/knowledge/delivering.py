"""What a fit whose search saw teachers, and not its runs, must put right before it is delivered."""

from dataclasses import replace

import numpy as np

from rbfront.data.dataset import Dataset
from rbfront.model.extents import extents_of
from rbfront.model.support import Support
from rbfront.network import Network
from rbfront.training.arrangement import row_hashes
from rbfront.tuning.samples import Samples

_SAY = 1e5  # Of a run, against a point of the teacher
_FURTHER = 1.3  # Times as far from the middle


def through_the_runs(network: Network, runs: Samples, points: np.ndarray) -> Network:
    """A dense network, taken through exact runs with the least change at and around `points`.

    It was solved on those points of its teacher, among which the runs had no special say.
    """
    coordinates, m = network.coordinates, network.n_units
    if not network.is_dense or m < runs.n_rows:
        return network
    outputs = network.outputs(runs.inputs)
    misses = coordinates.sums_for(runs.targets) - coordinates.sums_for(outputs)
    middle = points.mean(axis=1, keepdims=True)
    kept = network.basis(np.hstack([points, middle + _FURTHER * (points - middle)]))
    basis = np.hstack([_SAY * network.basis(runs.inputs), kept])
    wanted = np.pad(_SAY * misses, ((0, 0), (0, kept.shape[1])))
    change = np.linalg.lstsq(basis.T, wanted.T, rcond=1e-15)[0]
    return replace(network, weights=network.weights + change[:m], trend=network.trend + change[m:])


def with_cheap_extents(support: Support, data: Dataset) -> Support:
    """The study's ranges are those of all its runs. Novelty stays that of the dear ones."""
    raw = np.vstack([level.floats(np.arange(len(level))) for level in (data, *data.cheaper)])
    firsts = np.unique(row_hashes(raw), return_index=True)[1]  # In no order, as hashes are
    return replace(support, extents=extents_of(support.features, raw, raw[firsts]))
