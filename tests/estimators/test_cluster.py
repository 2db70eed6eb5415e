"""Fits on a real Dask cluster, whose workers are processes on loopback."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from estimators.fronts import assert_same_fit
from estimators.quick import classifier, hill_samples, regressor
from joblib import parallel_config

import rbfront
from rbfront.search import MOEA, Memetic
from rbfront.training import workers

distributed = pytest.importorskip("distributed")
X, Y = hill_samples()
FOLDS = {"cv": 2, "max_units": 6}


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def on_cluster(model, y=Y):
    with parallel_config(backend="dask"):
        return model.fit(X, y)


def witness(folder, fatal=False):
    """Memetic(3), whose workers note each copy of the data that they get, and each task.

    If `fatal`, the first worker to finish a task of the second round dies before it answers.
    """
    home = os.getpid()

    def note(event):
        if os.getpid() != home:
            with Path(folder, event).open("a") as log:
                print(os.getpid(), file=log)

    @dataclass(frozen=True)
    class Witness(Memetic):
        def __setstate__(self, state):  # The search travels only with the data.
            note("copies")
            vars(self).update(state)

        def advance(self, problem, state, round):
            note("tasks")
            new = Memetic.advance(self, problem, state, round)
            if fatal and state.history and os.getpid() != home:
                try:
                    Path(folder, "died").touch(exist_ok=False)
                except FileExistsError:
                    return new
                os._exit(1)
            return new

    return Witness(3)


@pytest.mark.parametrize(
    ("make", "search", "y"),
    [(regressor, Memetic(), Y), (classifier, Memetic(3), Y > 1), (regressor, MOEA(8, 100), Y)],
    ids=["default", "classes on islands", "moea"],
)
def test_a_cluster_gives_the_result_of_one_thread(client, make, search, y):
    with distributed.get_task_stream(client) as stream:
        model = on_cluster(make(search=search, **FOLDS), y)
    assert stream.data
    assert_same_fit(model, make(search=search, **FOLDS).fit(X, y))


def test_each_worker_gets_the_data_once_and_then_forgets_it(client, tmp_path):
    model = on_cluster(regressor(search=witness(tmp_path), **FOLDS))
    copies, tasks = ((tmp_path / log).read_text().split() for log in ("copies", "tasks"))
    assert sorted(map(int, copies)) == sorted(client.run(os.getpid).values())
    assert set(tasks) == set(copies) and len(tasks) == 3 * 3 * len(model.history_)
    assert not any(client.run(lambda: len(workers._received_runs)).values())


def test_a_worker_with_another_version_is_named(client):
    def install(version):
        import rbfront

        rbfront.__version__ = version

    odd, sound = list(client.nthreads())[:2]
    client.run(install, "0.0.1", workers=[odd])
    try:
        with pytest.raises(ValueError, match=f"worker at {odd} has rbfront 0.0.1") as refusal:
            on_cluster(regressor(**FOLDS))
    finally:
        client.run(install, rbfront.__version__, workers=[odd])
    assert sound not in str(refusal.value) and "the scheduler at" not in str(refusal.value)


BARE_CLUSTER = """
import sys
sys.modules["rbfront"] = None  # So that it cannot be imported
from distributed import LocalCluster

local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
with LocalCluster(n_workers=1, threads_per_worker=2, processes=False, **local) as cluster:
    print(cluster.scheduler_address, flush=True)
    sys.stdin.read()
"""


def test_a_scheduler_and_a_worker_without_rbfront_are_named():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", BARE_CLUSTER], **pipes) as cluster:
        address = cluster.stdout.readline().strip()
        assert address.startswith("tcp://127.0.0.1:")
        with distributed.Client(address) as bare:
            (worker,) = bare.nthreads()
            named = f"scheduler at {address} cannot import rbfront.*{worker} cannot import rbfront"
            with pytest.raises(ValueError, match=named):
                on_cluster(regressor(**FOLDS))


def test_losing_a_worker_does_not_change_the_result(client, tmp_path):
    # With one worker left joblib would run the rest here, so a third keeps the fit on the cluster.
    client.cluster.scale(3)
    client.wait_for_workers(3)
    before = set(client.run(os.getpid).values())
    model = on_cluster(regressor(search=witness(tmp_path, fatal=True), **FOLDS))
    assert len(before - set(client.run(os.getpid).values())) == 1
    assert_same_fit(model, regressor(search=Memetic(3), **FOLDS).fit(X, Y))
