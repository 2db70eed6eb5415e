"""`suggest`: from the runs so far to the next ones."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from rbfront.data.tables import FrameOrArray, as_pandas, warn
from rbfront.design.exploring import MOST_EXPLORED, informative
from rbfront.design.filling import first_design, in_gaps
from rbfront.design.history import RunHistory, without_codes
from rbfront.design.improving import Improver, fewest_runs
from rbfront.design.space import Space
from rbfront.errors import ParameterError
from rbfront.training.blas_threads import serial_blas

GOALS = "minimize", "maximize", "explore"
MOST_AT_ONCE = 1000


def suggest(
    X: Any,
    y: Any,
    bounds: Any,
    n: int = 1,
    *,
    goal: str = "minimize",
    constraints: Any = None,
    pending: Any = None,
    random_state: Any = None,
) -> FrameOrArray:
    """Return the next `n` rows to run. The runs so far are the whole state.

    Parameters
    ----------
    X : frame or array of shape (runs, inputs), or None
        The inputs of the finished runs, in any order. They may lie outside `bounds`. With no
        rows, the result is a first design.
    y : array of shape (runs,), or None
        Their values, exact or noisy. NaN, infinity or a code such as -999 marks a run that failed.
    bounds : list, or dict by name
        For each input, `(low, high)`, perhaps followed by "log", "int" or both, or a list of
        choices. Two numbers are always a range, so give those two choices as a set.
    n : int
        How many rows, which can be run at the same time.
    goal : "minimize", "maximize" or "explore"
        "explore" picks the runs that most improve a model of `y` over the whole box.
    constraints : array of shape (runs,) or (runs, constraints), optional
        More results of each run, which is feasible if all are 0 or less.
    pending : frame or array, optional
        The inputs of runs that have been started and have no result yet.
    random_state : int, RandomState or Generator, optional

    Returns
    -------
    A pandas frame if `bounds` is a dict or `X` is a frame, and otherwise an array. No row repeats
    a run, so there are fewer than `n`, with a warning, if the choices run out.
    """
    if goal not in GOALS:
        raise ParameterError(f"$goal is not one of {', '.join(GOALS)}.", goal=goal)
    check_count("n", n, MOST_AT_ONCE)
    if goal == "explore" and constraints is not None:
        text = "$goal covers the whole box, and takes no $constraints. Leave them out."
        raise ParameterError(text, "constraints", goal=goal)
    X = None if X is None else as_pandas(X)
    space = Space(bounds, list(X) if isinstance(X, pd.DataFrame) and X.shape[1] else None)
    runs = RunHistory.of(space, X, y, constraints)
    runs = replace(runs, values=without_codes(runs.values, "y"))
    if goal == "maximize":
        runs = replace(runs, values=-runs.values)
    waiting, rng = space.points(pending, "pending"), generator(random_state)
    if goal == "explore" and len(runs) + len(waiting) > MOST_EXPLORED:
        text = f"$goal takes at most {MOST_EXPLORED:,} runs. Past that, a random design serves."
        raise ParameterError(text, goal=goal)
    # One seed then serves a whole study, without offering the same candidates each time.
    rng = np.random.default_rng([int(rng.integers(2**63)), len(runs) + len(waiting)])
    points = next_points(space, runs, waiting, n, goal == "explore", rng)
    if len(points) < n:
        warn(f"Only {len(points)} of the {n} rows are left to suggest: all others have been taken.")
    return space.rows(points)


def next_points(
    space: Space,
    runs: RunHistory,
    pending: np.ndarray,
    n: int,
    explore: bool,
    rng: np.random.Generator,
) -> np.ndarray:
    taken = np.vstack([runs.points, pending])
    with serial_blas():
        if not len(taken):
            points = first_design(space, n, not explore, rng)
        elif np.count_nonzero(~runs.failed) < fewest_runs(space):
            points = taken[:0]
        elif explore:
            points = informative(space, runs, pending, n, rng)
        else:
            points = Improver(space, runs, rng).batch(pending, n)
    if len(points) == n:
        return points
    return np.vstack([points, in_gaps(space, np.vstack([taken, points]), n - len(points), rng)])


def check_count(name: str, value: Any, most: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not 1 <= int(value) <= most:
        raise ParameterError(f"${name} is not a whole number from 1 to {most:,}.", **{name: value})


def generator(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError):
        text = "$random_state is not a whole number, 0 or more, or a generator."
        raise ParameterError(text, random_state=random_state) from None
