"""Many rows, inputs, units and classes, and one core against two.

Each large fit runs in a new process, whose peak resident memory includes Python and the data.
"""

import resource
import tracemalloc
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from benchmarks.speed.growth import classes
from benchmarks.speed.predicting import multiply_and_add
from benchmarks.speed.timing import Row, clean_error, in_turns, load_kernels, noisy_rows, row, wall
from rbfront import RBFClassifier, RBFRegressor
from rbfront.network.compiled.lanes import LANES

MILLION = 1_000_000


def alone(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_megabytes() -> float:
    """Linux's own record, since `getrusage` inherits the parent's peak."""
    status = Path("/proc/self/status")
    if not status.exists():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def regress(X: np.ndarray, y: np.ndarray, cores: int, peer: bool = False, **settings: Any) -> Row:
    load_kernels()
    model = RBFRegressor(n_jobs=cores, random_state=0, **settings)
    model = HistGradientBoostingRegressor(max_iter=300, random_state=0) if peer else model
    with threadpool_limits(cores):
        seconds = wall(model.fit, X, y)[1]
    error = clean_error(model.predict, X.shape[1])
    return {"seconds": seconds, "error": error, "peak": peak_megabytes(), "model": model}


def generated(n_rows: int, n_inputs: int, cores: int, peer: bool = False) -> Row:
    return regress(*noisy_rows(n_rows, n_inputs), cores, peer)


def many_rows() -> Iterator[Row]:
    for cores in 1, 2:
        ours, peer = (alone(generated, MILLION, 10, cores, peer) for peer in (False, True))
        title = f"1,000,000 x 10 on {cores} core(s)"
        yield row(f"{title}, against boosting: seconds", ours["seconds"], peer["seconds"], 1 / 5)
    yield row(f"{title}, against boosting: error", ours["error"], peer["error"], 1)
    yield row(f"{title}: peak MB, against 3 x the data + 500", ours["peak"], 3 * 88 + 500, 1)
    tenth = alone(generated, MILLION // 10, 10, 2)["seconds"]
    yield row(f"{title}: seconds, against a tenth of the rows", ours["seconds"], tenth, 1 / 10)

    mapped = alone(memory_mapped, 10 * MILLION)
    title = "10,000,000 x 10, memory-mapped, on 2 cores"
    yield row(f"{title}: seconds, against 1,000,000", mapped["seconds"], ours["seconds"], 1 / 10)
    yield row(f"{title}: error", mapped["error"])
    yield row(f"{title}: working MB to predict, against 100,000 rows", *mapped["working"])


def two_cores() -> Iterator[Row]:
    """The last row is the machine's own ceiling: arithmetic that shares nothing."""
    load_kernels()
    for n_rows in 500, 5000, MILLION:
        X, y = noisy_rows(n_rows, 10)
        seconds = np.zeros(2)
        for seed in range(3):
            models = [RBFRegressor(n_jobs=cores, random_state=seed) for cores in (2, 1)]
            seconds += in_turns(*(partial(model.fit, X, y) for model in models), turns=2)
            if not models[0].front_.to_frame().equals(models[1].front_.to_frame()):
                raise RuntimeError("One core and two found different fronts.")
        yield row(f"Fitting {n_rows:,} rows: seconds on two cores, against one", *seconds / 3, 1.7)

    X = noisy_rows(4 * MILLION, 10)[0]
    two, one = (partial(models[0].network_.predict, X, cores) for cores in (2, 1))
    if not np.array_equal(one(), two()):
        raise RuntimeError("One core and two predict differently.")
    seconds = in_turns(two, one, turns=20)
    yield row("Predicting 4,000,000 rows: seconds on two cores, against one", *seconds, 1.7)

    def loops(cores: int) -> None:
        with ThreadPoolExecutor(cores) as pool:
            for lanes in np.ones((2, 2, LANES)):
                pool.submit(multiply_and_add, *lanes, 0.5, 20 * MILLION)

    seconds = in_turns(partial(loops, 2), partial(loops, 1), turns=10)
    yield row("Two bare loops: seconds on two cores, against one", *seconds)


def memory_mapped(n_rows: int) -> Row:
    with TemporaryDirectory() as folder:
        X = np.lib.format.open_memmap(Path(folder, "X.npy"), "w+", float, (n_rows, 10))
        y = np.empty(n_rows)
        for start in range(0, n_rows, MILLION):
            X[start : start + MILLION], y[start : start + MILLION] = noisy_rows(MILLION, 10, start)
        X.flush()
        result = regress(X, y, 2)
        return result | {
            "working": [working_megabytes(result["model"], X[:n]) for n in (n_rows, 10**5)]
        }


def working_megabytes(model: RBFRegressor, X: np.ndarray) -> float:
    """What predicting allocates besides its result."""
    tracemalloc.start()
    size = model.predict(X).nbytes
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return (peak - size) / 1e6


def other_extents() -> Iterator[Row]:
    ours, peer = (alone(generated, 5000, 200, 2, peer) for peer in (False, True))
    for key in "seconds", "error":
        yield row(f"5,000 x 200 on 2 cores, against boosting: {key}", ours[key], peer[key])
    large = regress(*noisy_rows(10_000, 10), 2, min_units=500, max_units=500)
    yield row("10,000 x 10 with 500 units on 2 cores: seconds", large["seconds"])

    X, y = classes(26, 20_000)
    models = RBFClassifier(n_jobs=2, random_state=0), HistGradientBoostingClassifier(random_state=0)
    with threadpool_limits(2):
        seconds = [wall(model.fit, X[:15_000], y[:15_000])[1] for model in models]
    title = "15,000 x 16 in 26 classes on 2 cores, against boosting"
    yield row(f"{title}: seconds", *seconds)
    yield row(f"{title}: error rate", *(1 - m.score(X[15_000:], y[15_000:]) for m in models))


def measure() -> list[Row]:
    return [*many_rows(), *two_cores(), *other_extents()]
