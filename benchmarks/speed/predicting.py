"""Prediction on one core: against NumPy at equal size, and against peers on the same table."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numba import njit
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from benchmarks.cases import cases
from benchmarks.peers import PEERS, standardised_inputs
from benchmarks.speed.timing import Row, in_turns, row, wall
from rbfront import RBFRegressor
from rbfront.network import Feature, Network, Predictor
from rbfront.network.compiled.lanes import LANES, load, store

SHAPES = (10, 2), (30, 8), (160, 16)  # Units, inputs
ROWS, REPEATS = 200_000, 5
# For one unit on one row: two for each input, and these for the exponential and the weighted sum.
OTHER_MULTIPLICATIONS = 16


def spheres(n_units: int, d: int) -> Predictor:
    rng = np.random.default_rng(0)
    centers, weights = rng.normal(size=(n_units, d)), rng.normal(size=(n_units, 1))
    core = Network(centers, np.full((n_units, 1), np.sqrt(d)), weights, np.zeros((0, 1)))
    return Predictor(d, tuple(map(Feature, range(d))), core, np.zeros(1), np.ones(1))


@njit(nogil=True, fastmath={"contract"})
def multiply_and_add(first: np.ndarray, second: np.ndarray, factor: float, count: int) -> None:
    a, b = load(first, 0), load(second, 0)
    for _ in range(count):
        a, b = a * factor + factor, b * factor + factor
    store(first, 0, a + b)


def peak_multiplications() -> float:
    """Fused multiply-adds a second, in a loop that does nothing else and touches no memory."""
    count = 20_000_000
    seconds = wall(multiply_and_add, *np.ones((2, LANES)), 0.5, count, repeats=REPEATS)[1]
    return 2 * LANES * count / seconds


def against_numpy(n_units: int, d: int, peak: float) -> Iterator[Row]:
    X, network = np.random.default_rng(1).normal(size=(ROWS, d)), spheres(n_units, d)
    scaled, centers = X / np.sqrt(d), network.core.centers / np.sqrt(d)
    weights = network.weights.ravel()
    ours, seconds = wall(network.predict, X, repeats=REPEATS)
    theirs, peer = wall(
        lambda: np.exp(-cdist(scaled, centers, "sqeuclidean")) @ weights, repeats=REPEATS
    )
    if not np.allclose(ours, theirs, rtol=0, atol=1e-12):
        raise RuntimeError("predict and NumPy disagree.")
    title = f"{n_units} units, {d} inputs: ns a row, against"
    yield row(f"{title} exp(-cdist) @ w", 1e9 * seconds / ROWS, 1e9 * peer / ROWS, 5)
    limit = 1e9 * n_units * (2 * d + OTHER_MULTIPLICATIONS) / peak
    yield row(f"{title} the arithmetic limit", 1e9 * seconds / ROWS, limit)


def through_the_estimator(shape: str) -> Row:
    """A fitted model of 30 units and 8 inputs, with the checks and scaling around its network."""
    rng = np.random.default_rng(0)
    X, bulk = rng.lognormal(0, 0.7, (2, ROWS, 8))
    y = np.abs(np.log(X) @ rng.normal(size=(8, 5))).sum(axis=1) + rng.normal(0, 0.3, ROWS)
    model = RBFRegressor(shape=shape, min_units=30, max_units=30, random_state=0)
    network, centers, weights = model.fit(X[:5000], y[:5000]).network_, X[:30], y[:30]
    if network.core.coordinates.is_plain != (shape == "axis"):
        raise RuntimeError("Only the default shape was meant to learn coordinates.")
    seconds = in_turns(
        lambda: model.predict(bulk),
        lambda: np.exp(-cdist(bulk, centers, "sqeuclidean")) @ weights,
        turns=REPEATS,
    )
    title = f'The estimator with shape="{shape}": ns a row, against exp(-cdist) @ w'
    return row(title, *1e9 * np.array(seconds) / ROWS, 6)


def against_peers(data: Path, name: str) -> Iterator[Row]:
    case = next(cases(data, "tables", sets=[name]))
    (X, X_test), y = standardised_inputs(case), case.y_train.to_numpy()
    y, bulk = (y - y.mean()) / y.std(), np.resize(X_test, (50_000, X.shape[1]))
    model = RBFRegressor(random_state=0).fit(X, y)
    ours = wall(model.predict, bulk, repeats=REPEATS)[1]
    title = f"{name}, {model.n_units_} units"
    for key in "boosting", "gp":
        rows = slice(1000 if key == "gp" else None)
        peer = PEERS[key].build(X.shape[1], 0).fit(X[rows], y[rows])
        seconds = wall(peer.predict, bulk, repeats=2)[1]
        yield row(f"{title}: ns a row, against {key}", *np.array([ours, seconds]) / 50e-6, 10)
    one = bulk[:1]
    loops = (
        lambda f=f: [f(one) for _ in range(200)] for f in (model.network_.predict, peer.predict)
    )
    ours, theirs = np.array(in_turns(*loops, turns=40)) / 200e-6
    yield row(f"{title}: microseconds for one row, against gp", ours, theirs, 30)


def measure(data: Path) -> list[Row]:
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        peak = peak_multiplications()
        rows = [r for shape in SHAPES for r in against_numpy(*shape, peak)]
        rows += map(through_the_estimator, ("axis", "auto"))
        return rows + [r for name in ("concrete", "kin8nm") for r in against_peers(data, name)]
