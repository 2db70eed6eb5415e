from types import SimpleNamespace

import numpy as np
from network.learned import learned_core
from numpy.testing import assert_array_equal

from rbfront.data.columns import Column
from rbfront.data.dataset import Dataset
from rbfront.search.base import State
from rbfront.training.campaign import Standing
from rbfront.training.checkpoint import Checkpoint


def test_a_checkpoint_keeps_every_learned_stage(tmp_path):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(9, 4)), rng.normal(size=(9, 2))
    data = Dataset(tuple(map(Column, "abcd")), True, X, y, ("y", "z"))
    samples = SimpleNamespace(inputs=X.T, targets=y.T, n_inputs=4, n_outputs=2)
    search = SimpleNamespace(n_islands=1, is_whole=lambda state: True)
    runs = [SimpleNamespace(whole=SimpleNamespace(samples=samples, hints=None), search=search)]
    elites = {n_units: learned_core(rng, 4, 2, n_units=n_units) for n_units in (0, 1, 3)}
    standing = Standing(0, ((State(elites=elites),),), rounds_done=1)

    Checkpoint(tmp_path / "file", data, {}).resume(runs, standing)
    resumed = Checkpoint(tmp_path / "file", data, {}).resume(runs, Standing.start(runs, 0))

    for n_units, network in elites.items():
        assert_array_equal(resumed.lead.elites[n_units].outputs(X.T), network.outputs(X.T))
