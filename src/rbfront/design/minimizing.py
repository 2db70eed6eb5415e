"""`minimize`: a loop that suggests runs, makes them, and keeps every one that finished."""

import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs
from scipy.optimize import OptimizeResult

from rbfront.data.tables import warn
from rbfront.design.history import RunHistory
from rbfront.design.improving import fewest_runs
from rbfront.design.space import Space
from rbfront.design.suggesting import MOST_AT_ONCE, check_count, generator, next_points
from rbfront.training.progress import progress_bar

_MOST_RUNS = 100_000


class Trial(NamedTuple):
    number: int
    point: np.ndarray
    x: Any  # As `fun` was given it
    value: float
    constraints: np.ndarray
    error: str | None = None  # The traceback, as an exception may not survive pickling
    misshapen: bool = False  # Whether `fun` returned something that cannot be read


def minimize(
    fun: Callable[[Any], Any],
    bounds: Any,
    budget: int,
    *,
    n_jobs: int | None = None,
    random_state: Any = None,
    resume: OptimizeResult | None = None,
    verbose: bool | None = None,
) -> OptimizeResult:
    """Minimise an expensive function in `budget` runs.

    Parameters
    ----------
    fun : callable
        `fun(x)` returns a value, or `(value, constraint_values)`, which are feasible at 0 or less.
        `x` is a dict if `bounds` is one, and otherwise an array. A run that raises or returns NaN
        has failed, and later runs keep away from it.
    bounds : list, or dict by name
        As for `suggest`.
    budget : int
        The number of runs, with any that are resumed.
    n_jobs : int, optional
        How many runs to make at a time, on joblib's workers.
    random_state : int, RandomState or Generator, optional
    resume : OptimizeResult, optional
        An earlier result, whose runs are kept.
    verbose : bool, optional
        Whether to show progress. By default, it is shown in a terminal or a notebook.

    Returns
    -------
    OptimizeResult
        `x`, `fun` and `maxcv`, the largest violation, are those of the best feasible run, or else
        of the one nearest to feasible. `X`, `y` and `constraints` hold all `nfev` runs, as
        `suggest` takes them, and `errors` has each one's traceback, or None. After Ctrl-C or
        the loss of a worker, the finished runs are returned with `success` False.

    Raises
    ------
    RuntimeError
        If every run of the first design raised, so that there is nothing to keep.
    TypeError
        If the first run returns something else than the above.
    """
    if not callable(fun):
        raise TypeError(f"fun must be a function of one row; got {fun!r}.")
    check_count("budget", budget, _MOST_RUNS)
    space, rng = Space(bounds), generator(random_state)
    trials, stopped = _resumed(space, resume), None
    if verbose is None:
        verbose = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    workers = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
    width = min(effective_n_jobs(n_jobs), MOST_AT_ONCE)
    try:
        with workers, progress_bar(verbose) as show:
            while len(trials) < budget and not _all_raised(space, trials):
                rounds = 1 if trials else -(-fewest_runs(space) // width)
                n, runs = min(rounds * width, budget - len(trials)), _history(space, trials)
                points = next_points(space, runs, runs.points[:0], n, False, rng)
                if not len(points):
                    break
                tasks = enumerate(
                    zip(points, _arguments(space.rows(points)), strict=True), len(runs)
                )
                for trial in workers(delayed(_run)(fun, k, *task) for k, task in tasks):
                    if trial.misshapen and not trials:  # Every other dear run would be wasted too.
                        raise TypeError(trial.error)
                    trials.append(trial)
                    if verbose:
                        show(_status(_history(space, trials), budget))
                trials.sort(key=lambda trial: trial.number)
    except KeyboardInterrupt:
        stopped = "Interrupted"
    except Exception as error:
        if not trials:
            raise
        stopped = f"Stopped by {error!r}"
    return _result(space, trials, stopped)


def _run(fun: Callable[[Any], Any], number: int, point: np.ndarray, x: Any) -> Trial:
    try:
        outcome = fun(x.copy())
    except (Exception, SystemExit):  # A solver's script may end with sys.exit.
        return Trial(number, point, x, np.nan, np.empty(0), traceback.format_exc())
    paired = isinstance(outcome, tuple | list) and len(outcome) == 2
    value, limits = outcome if paired else (outcome, ())
    with suppress(Exception):
        if value is not None:
            limits = np.array(() if limits is None else limits, float).ravel()
            return Trial(number, point, x, np.asarray(value, float).item(), limits)
    error = f"fun must return a number or (number, constraints); at {x!r} it gave {outcome!r}."
    return Trial(number, point, x, np.nan, np.empty(0), error, misshapen=value is not None)


def _arguments(rows: Any) -> list[Any]:
    return rows.to_dict("records") if isinstance(rows, pd.DataFrame) else list(rows)


def _resumed(space: Space, result: OptimizeResult | None) -> list[Trial]:
    if result is None:
        return []
    if not isinstance(result, dict) or not {"X", "y", "constraints", "errors"} <= result.keys():
        raise TypeError("resume must be a result of rbfront.minimize.")
    rows = result["X"]
    runs = RunHistory.of(space, rows, result["y"], result["constraints"])
    rows = pd.DataFrame(rows, columns=list(space.variables)) if space.is_named else np.asarray(rows)
    columns = runs.points, _arguments(rows), runs.values, runs.constraints, result["errors"]
    return [Trial(k, *cells) for k, cells in enumerate(zip(*columns, strict=True))]


def _history(space: Space, trials: list[Trial]) -> RunHistory:
    """A run that lacks some of the constraints has failed."""
    limits = np.full((len(trials), max((t.constraints.size for t in trials), default=0)), np.nan)
    for row, trial in zip(limits, trials, strict=True):
        row[: trial.constraints.size] = trial.constraints
    points = np.reshape([trial.point for trial in trials], (-1, space.width))
    return RunHistory(points, np.array([trial.value for trial in trials]), limits)


def _all_raised(space: Space, trials: list[Trial]) -> bool:
    return len(trials) >= fewest_runs(space) and all(trial.error for trial in trials)


def _status(runs: RunHistory, budget: int) -> str:
    best = f"best {runs.values[runs.best()]:.6g}" if runs.feasible.any() else "none feasible"
    failed = f", {runs.failed.sum()} failed" * bool(runs.failed.any())
    return f"Run {len(runs)} of {budget}: {best}{failed}"


def _result(space: Space, trials: list[Trial], stopped: str | None) -> OptimizeResult:
    runs = _history(space, trials)
    errors = [trial.error for trial in trials]
    if raised := list(filter(None, errors)):
        first = raised[0]
        if len(raised) == len(trials) and not stopped:
            raise RuntimeError(f"All {len(trials)} runs raised an exception. The first:\n\n{first}")
        cause = first.strip().splitlines()[-1]
        warn(f"{len(raised)} of {len(trials)} runs raised, such as {cause}. See result.errors.")
    rows = [trial.x for trial in trials]
    X = pd.DataFrame(rows, columns=list(space.variables)) if space.is_named else np.array(rows)
    result = OptimizeResult(x=None, fun=np.nan, maxcv=np.nan, success=False, nfev=len(runs))
    result.update(X=X, y=runs.values, constraints=runs.constraints, errors=np.array(errors, object))
    result.message = "No run gave a result."
    if not runs.failed.all():
        best = runs.best()
        result.update(x=rows[best], fun=runs.values[best].item())
        result.maxcv = runs.constraints[best].max(initial=0).item()
        result.success = bool(runs.feasible[best] and runs.inside[best]) and not stopped
        result.message = f"Made {len(runs)} runs{'' if result.success else ', none feasible'}."
    if stopped:
        result.message = f"{stopped} after {len(runs)} runs. Pass the result as resume to go on."
        warn(result.message)
    return result
