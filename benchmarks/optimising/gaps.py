"""The gap to the optimum after 15 runs an input, stored run by run."""

from collections.abc import Iterator
from itertools import product

import pandas as pd

from benchmarks.optimising.optimisers import OPTIMISERS
from benchmarks.optimising.problems import CONSTRAINED, Problem, bbob
from benchmarks.tables import RESULTS, geometric_mean, print_table, store, timed

STORED, KEY = RESULTS / "optimising.csv", ["suite", "problem", "inputs", "seed", "optimiser"]
INSTANCE = 1  # The defaults were settled on others.


def problems(suite: str) -> Iterator[tuple[str, Problem]]:
    if suite == "constrained":
        yield from CONSTRAINED.items()
    else:
        for n_inputs, number in product((2, 4, 8), range(1, 25)):
            yield f"f{number:02}", bbob(number, n_inputs, INSTANCE)


def measure(suite: str, optimiser: str, seed: int, again: bool) -> None:
    stored = pd.read_csv(STORED)[KEY].to_numpy().tolist() if STORED.exists() else []
    for name, problem in problems(suite):
        key = [suite, name, len(problem.bounds), seed, optimiser]
        if again or key not in stored:
            gap, seconds = timed(problem.gap, OPTIMISERS[optimiser], seed)
            store(STORED, dict(zip(KEY, key, strict=True)) | {"gap": gap, "seconds": seconds}, KEY)


def report(suite: str) -> None:
    """Each peer is compared on the runs that it and rbfront have both made."""
    gaps = pd.read_csv(STORED).query("suite == @suite")
    gaps = gaps.pivot(index=KEY[1:4], columns="optimiser", values="gap")
    rows, by = [], "inputs" if suite == "bbob" else "problem"
    for peer in gaps.columns.drop("rbfront"):
        both = gaps[["rbfront", peer]].dropna()
        for part, runs in [*both.groupby(by), ("all", both)]:
            ours, theirs = map(geometric_mean, runs.to_numpy().T)
            rows.append([peer, part, len(runs), ours, theirs, ours / theirs])
    columns = ["peer", by, "runs", "rbfront's gap", "peer's gap", "ratio"]
    print_table(f"Gaps on {suite} problems", pd.DataFrame(rows, columns=columns))
