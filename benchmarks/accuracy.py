"""Fit rbfront with its defaults, store the results, and print them beside the peers'.

Errors are test RMSE over the test target's standard deviation, or log loss for classes.
Times are processor seconds on one core; predicting is for all test rows.
"""

import sys
from collections.abc import Iterator, Sequence
from functools import cache
from multiprocessing import Pool
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import rbfront
from benchmarks.cases import SUITES, Case, cases
from benchmarks.reporting import FIFTHS, KEY, report
from benchmarks.tables import RESULTS, argument_parser, store, timed


def default_estimator(classifies: bool, seed: int) -> Any:
    estimator = rbfront.RBFClassifier if classifies else rbfront.RBFRegressor
    return estimator(random_state=seed, n_jobs=1)


@cache
def warm_up(classifies: bool) -> None:
    """Load the compiled kernels, once a process, so that no timing includes that."""
    X = np.random.default_rng(0).normal(size=(40, 2))
    y = np.sin(X).prod(axis=1)
    model = default_estimator(classifies, 0).set_params(max_units=2)
    model.fit(X, y > 0 if classifies else y).predict(X)


def prediction_scores(model: Any, case: Case) -> dict[str, float]:
    predicted = model.predict(case.X_test)
    if not case.classifies:
        return {"error": case.test_error(predicted)}
    scores = case.class_scores(predicted, model.predict_proba(case.X_test))
    return {"error": scores["log_loss"], "accuracy": scores["accuracy"]}


def validation_error(chosen: pd.Series, case: Case) -> float:
    """Return the front's estimate for the chosen size, on the scale of the test error."""
    if case.classifies:
        return chosen["validation_error"]
    if case.y_train.ndim == 1:
        return case.relative_error(chosen["validation_error"])
    return case.relative_error([chosen[f"validation_error[{name}]"] for name in case.y_train])


def trust_scores(model: Any, case: Case) -> dict[str, float]:
    lower, upper = map(np.asarray, model.predict_interval(case.X_test, 0.9))
    actual = case.y_test.to_numpy()
    predicted, std = model.predict(case.X_test, return_std=True)
    covered = (lower <= actual) & (actual <= upper)
    in_order = np.take_along_axis(covered, predicted.argsort(axis=0, kind="stable"), axis=0)
    return {
        "coverage": covered.mean(),
        **dict(zip(FIFTHS, map(np.mean, np.array_split(in_order, len(FIFTHS))), strict=True)),
        "crps": case.crps(predicted, std),
        "extrapolating": np.mean(model.is_extrapolating(case.X_test)),
    }


def measure(case: Case) -> dict[str, Any]:
    """Fit the default estimator to one case, and return its row of results."""
    model = default_estimator(case.classifies, case.split)
    with threadpool_limits(1):
        warm_up(case.classifies)
        _, fit_seconds = timed(model.fit, case.X_train, case.y_train)
        _, predict_seconds = timed(model.predict, case.X_test)
        front = model.front_.to_frame()
        errors = {
            size: prediction_scores(model.select(n_units=size), case)["error"]
            for size in front["n_units"]
        }
        chosen = front[front["chosen"]].iloc[0]
        return case.key | {
            **dict.fromkeys(
                ("error", "accuracy", "coverage", *FIFTHS, "crps", "extrapolating"), np.nan
            ),
            **prediction_scores(model, case),
            **({} if case.classifies else trust_scores(model, case)),
            "validation_error": validation_error(chosen, case),
            "best_error": min(errors.values()),
            "units": model.n_units_,
            "best_units": min(errors, key=errors.__getitem__),
            "largest_units": max(errors),
            "parameters": chosen["n_params"],
            "fit_seconds": fit_seconds,
            "predict_seconds": predict_seconds,
        }


def measure_all(chosen: Sequence[Case], jobs: int) -> Iterator[dict[str, Any]]:
    if jobs == 1:
        yield from map(measure, chosen)
    else:
        with Pool(jobs) as pool:
            yield from pool.imap_unordered(measure, chosen)


def main() -> None:
    parser = argument_parser(__doc__)
    names = sorted({name for suite in SUITES.values() for name in suite.sets})
    parser.add_argument("--suite", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--sets", nargs="+", choices=names, metavar="SET", help=", ".join(names))
    parser.add_argument("--splits", type=int, metavar="N", help="only the first N splits")
    parser.add_argument("--development", action="store_true", help="leave out the held-out sets")
    parser.add_argument("--jobs", type=int, default=1, help="processes, one core each")
    parser.add_argument("--report-only", action="store_true", help="print stored results")
    parser.add_argument(
        "--results",
        type=Path,
        default=RESULTS / "rbfront.csv",
        metavar="CSV",
        help="where results are stored",
    )
    options = parser.parse_args()

    held_out = False if options.development else None
    chosen = [
        case
        for suite in dict.fromkeys(options.suite)
        for case in cases(
            options.data, suite, sets=options.sets, splits=options.splits, held_out=held_out
        )
    ]
    if not chosen:
        parser.error("these options leave no set in the chosen suites")
    if not options.report_only:
        for row in measure_all(chosen, options.jobs):
            store(options.results, row, KEY)
            summary = "{suite} {set} {split}: {error:.3g}, {units} units, {fit_seconds:.1f} s"
            print(summary.format(**row), file=sys.stderr)
    stored = pd.read_csv(options.results) if options.results.exists() else pd.DataFrame(columns=KEY)
    ours = pd.DataFrame([case.key for case in chosen]).merge(stored)
    if ours.empty:
        parser.error(f"{options.results} holds none of these cases: run without --report-only")
    report(ours, options.data)


if __name__ == "__main__":
    main()
