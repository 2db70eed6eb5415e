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
from benchmarks.cases import HELD_OUT, LEAST_FUNCTION_ERROR, SUITES, Case, cases
from benchmarks.papers import YU_HE
from benchmarks.tables import RESULTS, argument_parser, geometric_mean, print_table, store, timed

KEY = ["suite", "set", "split"]
FIFTHS = [f"coverage_fifth_{k}" for k in range(1, 6)]  # From the lowest predictions up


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


def by_set(results: pd.DataFrame, column: str, average: Any = "mean") -> pd.DataFrame:
    """Average over the splits: one row a set, one column a model."""
    table = results.pivot_table(column, "set", "model", average, sort=False)
    return table[["rbfront", *table.columns.drop("rbfront")]]


def ratios_to_peers(table: pd.DataFrame, label: str) -> list[dict[str, Any]]:
    """Return our figure over each peer's as geometric means, for all sets and the held-out."""
    ratios = table.drop(columns="rbfront").rdiv(table["rbfront"], axis=0)
    parts = {"all": ratios, "held-out": ratios[ratios.index.isin(HELD_OUT)]}
    return [
        {"ours / peer's": label, "sets": f"{name} ({len(part)})", **part.apply(geometric_mean)}
        for name, part in parts.items()
        if len(part)
    ]


def report_suite(suite: str, ours: pd.DataFrame, peers: pd.DataFrame) -> None:
    peers = peers.merge(ours[KEY]).rename(columns={"peer": "model"})
    peers["error"] = peers["error"].fillna(peers["log_loss"])
    # Where a peer lacks a split, an average over the others would not be comparable.
    if peers.empty or (peers.groupby("model").size() < len(ours)).any():
        sys.exit(f"Peers' results for {suite} are missing: run python -m benchmarks.peers.")
    results = pd.concat([ours.assign(model="rbfront", size=ours["units"]), peers])

    def show(title: str, table: pd.DataFrame) -> None:
        marked = table.rename(lambda name: name + "*" * (name in HELD_OUT))
        print_table(f"{suite}: {title}", marked.reset_index())

    errors, sizes = by_set(results, "error", geometric_mean), by_set(results, "size")
    fit, predict = by_set(results, "fit_seconds"), by_set(results, "predict_seconds")
    over_best = errors["rbfront"] / errors.drop(columns="rbfront").min(axis=1)
    measure_name = "log loss" if SUITES[suite].classifies else "error"
    show(f"test {measure_name}", errors.assign(**{"ours / best peer": over_best}))
    ratios = ratios_to_peers(errors, measure_name)
    if SUITES[suite].classifies:
        accuracy = by_set(results, "accuracy")
        means = {"mean": accuracy.mean()}
        if accuracy.index.isin(HELD_OUT).any():
            means["held-out mean"] = accuracy[accuracy.index.isin(HELD_OUT)].mean()
        accuracy = pd.concat([accuracy, pd.DataFrame(means).T]).rename_axis("set")
        show("test accuracy", accuracy.map("{:.4f}".format))
        ratios += ratios_to_peers(sizes[["rbfront", "svc"]], "units / support vectors")
    size_units = peers.groupby("model")["size_unit"].first().to_dict() | {"rbfront": "units"}
    show("size", sizes.rename(columns=lambda model: f"{model} {size_units[model]}"))
    show("seconds to fit", fit)
    show("milliseconds to predict", 1000 * predict)
    if not SUITES[suite].classifies:
        trust = ours.groupby("set", sort=False)[["coverage", "extrapolating"]].mean()
        show("share of test rows in the 90% interval, and flagged as extrapolating", trust)
    ratios += ratios_to_peers(fit, "fit time") + ratios_to_peers(predict, "predict time")
    print_table(f"{suite}: geometric means", pd.DataFrame(ratios))
    print(f"Worst ratio to the best peer: {over_best.max():.3g}, on {over_best.idxmax()}.\n")


def report_yu_he(ours: pd.DataFrame) -> None:
    rows = [
        {
            "set": name + "*" * (name in HELD_OUT),
            "splits": len(runs),
            "accuracy": f"{runs['accuracy'].mean():.4f}",
            "deviation": runs["accuracy"].std(),
            "units": runs["units"].mean(),
            "published accuracy": f"{YU_HE[name]['de'].accuracy:.4f}",
            "published units": YU_HE[name]["de"].n_units,
            "seconds to fit": runs["fit_seconds"].mean(),
        }
        for name, runs in ours.groupby("set", sort=False)
    ]
    print_table("Yu and He's protocol: random 60/40 splits", pd.DataFrame(rows))


def report_honesty(ours: pd.DataFrame) -> None:
    """Print how well validation foretells the test error, and how well it picks the size."""
    groups = dict(list(ours.groupby("suite", sort=False)))
    # Yu and He's many splits of four small sets would outweigh all the others.
    pooled = ours[ours["suite"] != "yu-he"]
    groups |= {"all but yu-he": pooled, "held-out of those": pooled[pooled["set"].isin(HELD_OUT)]}
    groups["all tables"] = ours[ours["suite"].str.contains("tables")]
    groups["all simulators"] = ours[ours["suite"].str.match("functions|simulators")]
    rows = []
    for name, runs in groups.items():
        if len(runs):
            stated, error = (
                runs[column].clip(LEAST_FUNCTION_ERROR) for column in ("validation_error", "error")
            )
            ratio = stated / error
            rows.append(
                {
                    "suite": name,
                    "cases": len(runs),
                    "validation / test": geometric_mean(ratio),
                    "within 0.75-1.33": ratio.between(0.75, 1.33).mean(),
                    "within 0.5-2": ratio.between(0.5, 2).mean(),
                    "chosen / best size": geometric_mean(runs["error"] / runs["best_error"]),
                    "90% coverage": runs["coverage"].mean(),
                    "on the worst set": runs.groupby(["suite", "set"])["coverage"].mean().min(),
                    "extrapolating": runs["extrapolating"].mean(),
                }
            )
    print_table("What the model says of itself, against the test rows", pd.DataFrame(rows))


def report_intervals(ours: pd.DataFrame, peers: pd.DataFrame) -> None:
    """CRPS is over that of the stored Gaussian process with the lowest test error on each case."""
    ours = ours.reindex(columns=[*KEY, "coverage", *FIFTHS, "crps"]).dropna()
    peers = peers.reindex(columns=[*KEY, "error", "crps"]).dropna()
    ours = ours.merge(
        peers.sort_values("error").drop_duplicates(KEY), "left", KEY, suffixes=("", "_peer")
    )
    rows = []
    for name, runs in [*ours.groupby("suite", sort=False), ("all", ours)]:
        ratios = (runs["crps"] / runs["crps_peer"]).dropna()
        fifths = runs.groupby(["suite", "set"])[FIFTHS].mean().mean()
        rows.append(
            {
                "suite": name,
                "cases": len(runs),
                "coverage": runs["coverage"].mean(),
                "cases with 80%": (runs["coverage"] >= 0.8).mean(),
                **fifths.rename(lambda column: column.removeprefix("coverage_")),
                "CRPS / process's": geometric_mean(ratios) if len(ratios) else np.nan,
                "cases compared": len(ratios),
            }
        )
    print_table("90% intervals, also by fifths of the predicted values", pd.DataFrame(rows))


def report(ours: pd.DataFrame) -> None:
    peers = pd.read_csv(RESULTS / "peers.csv")
    for suite, runs in ours.groupby("suite", sort=False):
        if suite == "yu-he":
            report_yu_he(runs)
        else:
            report_suite(suite, runs, peers)
    report_honesty(ours)
    report_intervals(ours, peers)
    print("`*` held out while choosing defaults.")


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
    report(ours)


if __name__ == "__main__":
    main()
