"""The default fit, with its whole front and validation, beside its peers. One core each."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.cases import HELD_OUT, Case, cases
from benchmarks.speed.timing import Row, load_kernels, row, wall
from benchmarks.tables import geometric_mean
from rbfront import RBFRegressor

MANY_SAMPLES = 300


def fitted(case: Case, max_time: float | None = None) -> tuple[float, float]:
    """Our seconds and test error."""
    model = RBFRegressor(random_state=case.split, max_time=max_time)
    seconds = wall(model.fit, case.X_train, case.y_train)[1]
    return seconds, case.test_error(model.predict(case.X_test))


def beside_processes(case: Case) -> Row:
    one, *careful = (peers.measure(case, peer) for peer in ("gp", "gp-gaussian", "gp-matern"))
    return {
        "rows": len(case.X_train),
        "ours": fitted(case)[0],
        "one": one["fit_seconds"],
        "careful": sum(kernel["fit_seconds"] for kernel in careful),
        "wins when capped": fitted(case, one["fit_seconds"])[1] <= one["error"],
    }


def median_row(title: str, ours: pd.Series, theirs: pd.Series, target: float) -> Row:
    return row(title, ours.median(), theirs.median(), target) | {"ratio": (theirs / ours).median()}


def simulators(data: Path) -> Iterator[Row]:
    with threadpool_limits(1):
        load_kernels()
        for suite in "functions-10", "functions-40":
            runs = pd.DataFrame(map(beside_processes, cases(data, suite)))
            title = f"{suite}: median seconds, against the careful process"
            yield median_row(title, runs["ours"], runs["careful"], 1)
            if len(many := runs[runs["rows"] >= MANY_SAMPLES]):
                title = f"{suite}, from {MANY_SAMPLES} rows: median seconds, against one process"
                yield median_row(title, many["ours"], many["one"], 2)
            title = f"{suite}, capped at one process's time: share with no more error than it"
            yield row(title, runs["wins when capped"].mean())


def beside_catboost(case: Case) -> Row:
    theirs = peers.measure(case, "catboost")["fit_seconds"]
    return {"set": case.name, "rows": len(case.X_train), "ours": fitted(case)[0], "theirs": theirs}


def tables(data: Path) -> Iterator[Row]:
    suites = "tables", "pmlb-tables", "friedman"
    with threadpool_limits(1):
        load_kernels()
        runs = pd.DataFrame(beside_catboost(c) for s in suites for c in cases(data, s, splits=1))
    for _, run in runs.iterrows():
        title = f"{run['set']}, {run['rows']:,} rows: seconds, against CatBoost"
        yield row(title, run["ours"], run["theirs"], 1 / 2)
    groups = {
        "All": runs,
        "Held out": runs[runs["set"].isin(HELD_OUT)],
        "Over 2,000 rows": runs[runs["rows"] > 2000],
    }
    for name, some in groups.items():
        means = some[["ours", "theirs"]].apply(geometric_mean)
        yield row(f"{name}, {len(some)} sets: geometric mean seconds, against CatBoost", *means, 2)
