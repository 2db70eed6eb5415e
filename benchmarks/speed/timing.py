"""What the speed benchmarks share: a wall clock, a smooth noisy function, and rows of results."""

import math
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np

from rbfront import RBFClassifier, RBFRegressor

Row = dict[str, Any]


def row(measure: str, ours: float, peer: float = math.nan, target: float = math.nan) -> Row:
    """`ratio` is the peer's figure over ours, so more is better, and should reach `target`."""
    return {"measure": measure, "ours": ours, "peer": peer, "ratio": peer / ours, "target": target}


def wall(function: Callable[..., Any], *arguments: Any, repeats: int = 1) -> tuple[Any, float]:
    """Return a call's result, and the least of its wall times."""
    least = math.inf
    for _ in range(repeats):
        start = perf_counter()
        result = function(*arguments)
        least = min(least, perf_counter() - start)
    return result, least


def in_turns(*functions: Callable[[], Any], turns: int) -> list[float]:
    """The least wall time of each function. Taking turns spreads the machine's drift over all."""
    return np.min([[wall(f)[1] for f in functions] for _ in range(turns)], axis=0).tolist()


def smooth(X: np.ndarray) -> np.ndarray:
    """Bumps, waves and products of the first eight inputs, with a deviation near 1 on [0, 1]."""
    a, b, c, d, e, f, g, h = X.T[:8]
    bump = np.exp(-6 * ((a - 0.4) ** 2 + (b - 0.6) ** 2))
    return 2 * bump + np.sin(4 * c + 2 * d * e) + 2 * np.log(1 + f) * g + np.sqrt(0.2 + h)


def noisy_rows(n_rows: int, n_inputs: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    X = rng.random((n_rows, n_inputs))
    return X, smooth(X) + rng.normal(0, 0.15, n_rows)


def clean_error(predict: Callable[[np.ndarray], np.ndarray], n_inputs: int) -> float:
    """The RMSE against `smooth` itself, on new rows."""
    X, _ = noisy_rows(20_000, n_inputs, seed=999)
    return float(np.sqrt(np.mean((predict(X) - smooth(X)) ** 2)))


def load_kernels() -> None:
    X, y = noisy_rows(60, 8)
    RBFRegressor(max_units=2).fit(X, y).predict(X)
    RBFRegressor(max_units=12).fit(*noisy_rows(3000, 8))  # Many rows are annealed.
    RBFClassifier(max_units=2).fit(X, y > np.median(y))
