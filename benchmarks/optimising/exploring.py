"""The default fit's error after `goal="explore"`, against a Latin hypercube of equal size."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.stats import qmc

from benchmarks.simulators import FUNCTIONS, run_function
from benchmarks.tables import RESULTS, geometric_mean, print_table, store
from rbfront import RBFRegressor, suggest

STORED, KEY = RESULTS / "exploring.csv", ["function", "seed", "design"]
ROWS_AN_INPUT, SMALLEST_ERROR = 10, 1e-5
_EDGE = 1e-3  # The box is of quantiles, and a normal input has none at 0 or 1.


def run(name: str, points: np.ndarray) -> tuple[pd.DataFrame, pd.Series]:
    return run_function(name, lambda d: points)


def n_inputs(name: str) -> int:
    return run_function(name, lambda d: np.full((1, d), 0.5))[0].shape[1]


def is_localised(name: str) -> bool:
    """Whether a tenth of the points hold over half of the squared slope, by standardised inputs."""
    d, step = n_inputs(name), 0.01
    points = qmc.Sobol(d, seed=0).random(2048) * (1 - step - 2 * _EDGE) + _EDGE
    (X, y), squares = run(name, points), np.zeros(len(points))
    for column, move in zip(X, step * np.eye(d), strict=True):
        moved, values = run(name, points + move)
        squares += ((values - y) / (moved[column] - X[column]) * X[column].std()).to_numpy() ** 2
    squares.sort()
    return bool(squares[-len(squares) // 10 :].sum() > squares.sum() / 2)


def latin(name: str, seed: int) -> np.ndarray:
    d = n_inputs(name)
    return qmc.LatinHypercube(d, seed=seed).random(2 * ROWS_AN_INPUT * d)


def explore(name: str, seed: int) -> np.ndarray:
    """A Latin hypercube of half the size, then ten batches of one row an input."""
    d = n_inputs(name)
    points = qmc.LatinHypercube(d, seed=seed).random(ROWS_AN_INPUT * d)
    bounds = [(_EDGE, 1 - _EDGE)] * d
    for _ in range(ROWS_AN_INPUT):
        more = suggest(points, run(name, points)[1], bounds, d, goal="explore", random_state=seed)
        points = np.vstack([points, more])
    return points


def error(name: str, design: Callable[[str, int], np.ndarray], seed: int) -> float:
    model = RBFRegressor(random_state=seed).fit(*run(name, design(name, seed)))
    X, y = run_function(name, lambda d: np.random.default_rng(1000 + seed).random((2000, d)))
    return max(float(np.sqrt(np.mean((model.predict(X) - y) ** 2)) / y.std()), SMALLEST_ERROR)


def measure(seed: int, again: bool) -> None:
    stored = pd.read_csv(STORED)[KEY].to_numpy().tolist() if STORED.exists() else []
    for name in FUNCTIONS:
        for design in (latin, explore):
            key = [name, seed, design.__name__]
            if again or key not in stored:
                row = {"localised": is_localised(name), "error": error(name, design, seed)}
                store(STORED, dict(zip(KEY, key, strict=True)) | row, KEY)


def report() -> None:
    errors = pd.read_csv(STORED).pivot(index=["localised", *KEY[:2]], columns="design")["error"]
    rows = [
        ["localised" if kind else "others", len(part), *map(geometric_mean, part.to_numpy().T)]
        for kind, part in errors[["explore", "latin"]].dropna().groupby("localised")
    ]
    table = pd.DataFrame(rows, columns=["functions", "runs", "explore", "latin"])
    print_table("Test errors", table.assign(ratio=table["explore"] / table["latin"]))
