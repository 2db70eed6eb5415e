"""The test problems of González et al. (2003), doi 10.1109/TNN.2003.820657."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

__all__ = ["PROBLEMS", "ReferenceProblem", "load_problem", "mackey_glass", "nrmse"]

PROBLEMS = ("dick", "wm1", "wm2", "f5", "f7", "noisy_f5", "mg6", "mg85")

# The paper's "5% of white noise" is undefined. This share of the target's standard
# deviation gives the floor of about 0.32 under the training errors of its Table VIII.
_NOISE = 0.34


@dataclass(frozen=True, eq=False)
class ReferenceProblem:
    """Training and test samples: inputs of shape (rows, inputs), targets of shape (rows,)."""

    X_train: np.ndarray
    y_train: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray


def load_problem(
    name: str, seed: int | None = 0, series: ArrayLike | None = None
) -> ReferenceProblem:
    """Return one of `PROBLEMS`, sampled as in the paper.

    dick, wm1, wm2
        Eq. 40-42, with 100 training and 1,000 test points, evenly spaced.
    f5, f7
        Eq. 43 and 44. `seed` draws one training point in each cell of a 20 x 20
        grid; the test points form a 31 x 31 grid.
    noisy_f5
        f5 with Gaussian noise on the training targets only.
    mg6, mg85
        Predict the Mackey-Glass series 6 or 85 steps ahead from s(t-18), s(t-12),
        s(t-6) and s(t), with 500 training steps and the next 500 as the test.
        `series` holds s(0), s(1), ... and defaults to that of `mackey_glass`.
    """
    if name not in PROBLEMS:
        raise ValueError(f"There is no problem {name!r}. Choose from {', '.join(PROBLEMS)}.")
    # The paper gives no start. These skip the transient and end within 1,201 steps.
    if name == "mg6":
        return _forecast(series, horizon=6, start=118)
    if name == "mg85":
        return _forecast(series, horizon=85, start=116)
    if series is not None:
        raise ValueError(f"Only mg6 and mg85 take a series; leave it out for {name!r}.")
    if name in _CURVES:
        return _curve(*_CURVES[name])
    rng = np.random.default_rng(seed)
    problem = _surface(_f7, 0.0, 1.0, rng) if name == "f7" else _surface(_f5, -0.5, 0.5, rng)
    if name == "noisy_f5":
        return replace(problem, y_train=rng.normal(problem.y_train, _NOISE * problem.y_train.std()))
    return problem


def mackey_glass(
    n_steps: int,
    *,
    delay: int = 17,
    alpha: float = 0.2,
    beta: float = 0.1,
    initial: float = 1.2,
    substeps: int = 10,
) -> np.ndarray:
    """Return s(0), ..., s(n_steps - 1) of the Mackey-Glass equation (Eq. 45):

        s'(t) = alpha * s(t - delay) / (1 + s(t - delay)^10) - beta * s(t)

    with s(0) = initial and s(t) = 0 for t < 0, by `substeps` Runge-Kutta steps of fourth
    order a unit of time. The series is chaotic: another integrator's drifts away from it.
    """
    for name, value in (("n_steps", n_steps), ("delay", delay), ("substeps", substeps)):
        if not isinstance(value, int | np.integer) or value < 1:
            raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}.")
    h, lag = 1 / int(substeps), int(delay) * int(substeps)
    s = float(initial)
    series = [s]
    # A ring of the delayed term at the start, middle and end of each of the last `lag` steps.
    delayed = [[0.0, 0.0, 0.0]] * lag
    for step in range((int(n_steps) - 1) * int(substeps)):
        start, middle, end = delayed[step % lag]
        k1 = start - beta * s
        k2 = middle - beta * (s + h / 2 * k1)
        k3 = middle - beta * (s + h / 2 * k2)
        k4 = end - beta * (s + h * k3)
        following = s + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
        # Cubic Hermite interpolation: a plain average would lower the order to two.
        halfway = (s + following) / 2 + h / 8 * (k1 - (end - beta * following))
        delayed[step % lag] = [alpha * x / (1 + x**10) for x in (s, halfway, following)]
        s = following
        if (step + 1) % substeps == 0:
            series.append(s)
    return np.array(series)


def nrmse(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """Return the RMSE over the standard deviation of `y_true`: predicting its mean scores 1.

    Several targets, one a column, count equally: the result is their root mean square.
    """
    actual, predicted = np.asarray(y_true, dtype=float), np.asarray(y_pred, dtype=float)
    if actual.shape != predicted.shape:
        raise ValueError(
            f"y_true has shape {actual.shape} and y_pred {predicted.shape}; they must be equal."
        )
    if actual.size == 0 or np.any(np.ptp(actual, axis=0) == 0):
        raise ValueError("NRMSE is undefined where y_true does not vary. Use the plain RMSE.")
    return float(np.sqrt(np.mean(((actual - predicted) / actual.std(axis=0)) ** 2)))


_CURVES: dict[str, tuple[Callable[[np.ndarray], np.ndarray], float]] = {
    "dick": (lambda x: 3 * x * (x - 1) * (x - 1.9) * (x + 0.7) * (x + 1.8), 2.1),
    "wm1": (lambda x: x**3, 1.0),
    "wm2": (lambda x: np.sin(2 * np.pi * x), 1.0),
}


def _f5(x1: np.ndarray, x2: np.ndarray) -> np.ndarray:
    return 42.659 * (0.1 + x1 * (0.05 + x1**4 - 10 * x1**2 * x2**2 + 5 * x2**4))


def _f7(x1: np.ndarray, x2: np.ndarray) -> np.ndarray:
    return 1.9 * (1.35 + np.exp(x1 - x2) * np.sin(13 * (x1 - 0.6) ** 2) * np.sin(7 * x2))


def _curve(function: Callable[[np.ndarray], np.ndarray], reach: float) -> ReferenceProblem:
    train, test = np.linspace(-reach, reach, 100), np.linspace(-reach, reach, 1000)
    return ReferenceProblem(train[:, None], function(train), test[:, None], function(test))


def _surface(
    function: Callable[[np.ndarray, np.ndarray], np.ndarray],
    low: float,
    high: float,
    rng: np.random.Generator,
) -> ReferenceProblem:
    cells, nodes = (np.array(list(np.ndindex(side, side))) for side in (20, 31))
    train = low + (high - low) * (cells + rng.uniform(size=cells.shape)) / 20
    test = low + (high - low) * nodes / 30
    return ReferenceProblem(train, function(*train.T), test, function(*test.T))


def _forecast(series: ArrayLike | None, horizon: int, start: int) -> ReferenceProblem:
    needed = start + 1000 + horizon
    values = mackey_glass(needed) if series is None else np.asarray(series, dtype=float)
    if values.ndim != 1 or len(values) < needed:
        raise ValueError(
            f"series must be one column of at least {needed} values, not an array of "
            f"shape {values.shape}. Pass s(0), s(1), ... without their times."
        )
    gaps = np.flatnonzero(~np.isfinite(values[:needed]))
    if gaps.size:
        raise ValueError(f"series has no finite value at step {gaps[0]}. Fill that gap.")
    now = np.arange(start, start + 1000)
    X, y = np.column_stack([values[now - lag] for lag in (18, 12, 6, 0)]), values[now + horizon]
    return ReferenceProblem(X[:500], y[:500], X[500:], y[500:])
