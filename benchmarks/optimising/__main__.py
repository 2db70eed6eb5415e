"""Measure what is not yet stored of one suite, and print its table."""

import argparse
from statistics import median

from benchmarks.optimising import exploring, gaps
from benchmarks.optimising.optimisers import optuna_point, optuna_study
from benchmarks.optimising.problems import bbob
from benchmarks.tables import timed
from rbfront import suggest

PEERS = {"bbob": ["soogo", "bobyqa", "optuna"], "constrained": ["kriging"]}


def time_steps() -> None:
    """Both choose the 61st run in 4 inputs from the same 60, which Optuna chose."""
    ours, theirs = [], []
    for number in (2, 8, 10, 15, 21):
        problem, study, X, y = bbob(number, 4, gaps.INSTANCE), optuna_study(0), [], []
        for _ in range(60):
            X.append(optuna_point(trial := study.ask(), problem.bounds))
            y.append(problem.function(X[-1]))
            study.tell(trial, y[-1])
        suggest(X[:-1], y[:-1], problem.bounds)  # So that both have loaded their code
        ours.append(timed(suggest, X, y, problem.bounds)[1])
        theirs.append(timed(optuna_point, study.ask(), problem.bounds)[1])
    print(f"Median step: suggest {median(ours):.4f} s, Optuna {median(theirs):.4f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=[*PEERS, "explore", "time"])
    parser.add_argument("--seeds", type=int, nargs="*", default=[0, 1, 2])
    parser.add_argument("--again", action="store_true", help="measure rbfront afresh")
    given = parser.parse_args()
    if given.suite == "time":
        time_steps()
    elif given.suite == "explore":
        for seed in given.seeds:
            exploring.measure(seed, given.again)
        exploring.report()
    else:
        for seed in given.seeds:
            gaps.measure(given.suite, "rbfront", seed, given.again)
            for peer in PEERS[given.suite]:
                gaps.measure(given.suite, peer, seed, again=False)
        gaps.report(given.suite)


if __name__ == "__main__":
    main()
