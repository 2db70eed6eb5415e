"""The default search on González's problems, against the paper, an expert and its own restarts.

Figures are means over 5 seeds, and times are processor seconds of one core.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from benchmarks.expert import expert_error
from benchmarks.papers import PUBLISHED, gain, paper_problem, published_sizes, score_front
from benchmarks.tables import argument_parser, geometric_mean, print_table, timed
from rbfront import RBFRegressor
from rbfront.datasets import nrmse
from rbfront.search import Memetic
from rbfront.search.base import Problem, State
from rbfront.search.memetic.schedule import Plan

Row = dict[str, Any]
LABELS = (*PUBLISHED, "mg6 integrated", "mg85 integrated")


@dataclass(frozen=True)
class Greedy(Memetic):
    """The default search, stopped where it would begin to breed."""

    def plan(self, problem: Problem, state: State, losses: dict[int, float]) -> Plan:
        plan = super().plan(problem, state, losses)
        return replace(plan, breeding=0.0, last=True) if plan.breeding else plan


def paper_estimator(name: str, seed: int, **parameters: Any) -> RBFRegressor:
    largest = published_sizes(name)[-1]
    model = RBFRegressor(shape="sphere", trend="constant", max_units=largest, random_state=seed)
    return model.set_params(**parameters)


def fitted_errors(model: RBFRegressor, label: str, data: Path, seed: int) -> pd.DataFrame:
    """Fit, and return the training and test error at each size of the problem's table."""
    name = label.split()[0]
    problem, measure = paper_problem(name, data, seed, integrated=label != name)
    _, seconds = timed(model.fit, problem.X_train, problem.y_train)
    sides = {"train": (problem.X_train, problem.y_train), "test": (problem.X_test, problem.y_test)}
    sizes = published_sizes(name)
    errors = {side: score_front(model, sizes, *rows, measure) for side, rows in sides.items()}
    return pd.DataFrame(errors).rename_axis("units").assign(seconds=seconds)


def published_rows(label: str, data: Path, seeds: range) -> Row:
    name = label.split()[0]
    runs = pd.concat(fitted_errors(paper_estimator(name, s), label, data, s) for s in seeds)
    means = runs.groupby("units")["test"].mean()
    gains = [row.mean / means[size] for size, row in PUBLISHED[name].items()]
    return {
        "problem": label,
        "gain": gain(name, means),
        "least gain of a row": min(gains),
        "rows at or under the paper's": f"{sum(g >= 1 for g in gains)} of {len(gains)}",
        "seconds a fit": runs["seconds"].mean(),
    }


def equal_parameters(name: str, data: Path, seeds: range) -> Row:
    """Each published row against the default's best-validated network of no more parameters."""
    sizes, errors = published_sizes(name), []
    for seed in seeds:
        problem, measure = paper_problem(name, data, seed)
        model = RBFRegressor(max_units=sizes[-1], random_state=seed)
        front = model.fit(problem.X_train, problem.y_train).front_.to_frame().set_index("n_units")
        fitted = np.array([member.network.core.n_params for member in model.front_])
        for size in sizes:
            # Under a budget that not even the trend fits in, it stands for the front, and loses.
            within = front[fitted <= max(size * (problem.X_train.shape[1] + 2), fitted.min())]
            chosen = model.select(n_units=within["validation_error"].idxmin())
            errors.append((size, measure(problem.y_test, chosen.predict(problem.X_test))))
    means = pd.DataFrame(errors).groupby(0)[1].mean()
    gains = [row.mean / means[size] for size, row in PUBLISHED[name].items()]
    return {"problem": name, "gain": gain(name, means), "least": min(gains), "most": max(gains)}


def noisy(name: str, data: Path, seeds: range) -> Row:
    rows = []
    for seed in seeds:
        problem, _ = paper_problem(name, data, seed)
        model, seconds = timed(
            RBFRegressor(random_state=seed).fit, problem.X_train, problem.y_train
        )
        error = nrmse(problem.y_test, model.predict(problem.X_test))
        rows.append({"clean test NRMSE": error, "units": model.n_units_, "seconds": seconds})
    return {"problem": name, **pd.DataFrame(rows).mean()}


def time_to_front(name: str, data: Path, seeds: range) -> Row:
    """Double the effort until whole fits match the expert's mean training error, and time those."""

    def expert(seed: int) -> tuple[float, float]:
        problem, measure = paper_problem(name, data, seed)
        runs = [timed(expert_error, problem, measure, m, seed) for m in published_sizes(name)]
        return geometric_mean([error for error, _ in runs]), sum(seconds for _, seconds in runs)

    def ours(seed: int, effort: float) -> tuple[float, float]:
        front = fitted_errors(paper_estimator(name, seed, cv=None, effort=effort), name, data, seed)
        return geometric_mean(front["train"]), front["seconds"].iloc[0]

    goal, allowed = np.mean([expert(seed) for seed in seeds], axis=0)
    for effort in 2.0 ** np.arange(-8, 3):
        error, seconds = np.mean([ours(seed, effort) for seed in seeds], axis=0)
        if error <= goal:
            return {
                "problem": name,
                "expert's error": goal,
                "our error": error,
                "effort": effort,
                "expert's seconds": allowed,
                "our seconds": seconds,
                "times sooner": allowed / seconds,
            }
    raise RuntimeError(f"No effort reached the expert's error on {name}.")


def restarts(name: str, data: Path, seed: int, effort: float, seconds: float) -> pd.DataFrame:
    """Grow fronts until the time is up, and keep each size's best by training error."""
    runs = []
    for restart in count(1000 * seed):
        model = paper_estimator(name, restart, search=Greedy(), cv=None, effort=effort)
        runs.append(fitted_errors(model, name, data, seed))
        if (seconds := seconds - runs[-1]["seconds"].iloc[0]) <= 0:
            break
    return pd.concat(runs).sort_values("train").groupby("units").first()


def evolution(name: str, data: Path, seeds: range) -> Row:
    """Restarts' error over evolution's, with many brief restarts and with fewer, thorough ones."""
    ratios = []
    for seed in seeds:
        ours = fitted_errors(paper_estimator(name, seed, cv=None), name, data, seed)
        ratios.append({})
        for style, effort in ("brief", 1), ("thorough", 25):
            theirs = restarts(name, data, seed, effort, ours["seconds"].iloc[0])
            for side in "train", "test":
                ratios[-1][f"{style}, {side}"] = geometric_mean(theirs[side] / ours[side])
    return {"problem": name, **pd.DataFrame(ratios).apply(geometric_mean)}


def certified(name: str, data: Path, seeds: range) -> Row:
    lines = (data / f"{name}.dat").read_text().splitlines()
    expected = next(float(line.split()[-1]) for line in lines if "Residual Sum of Squares" in line)
    y, x = np.loadtxt(lines[60:], unpack=True)
    model = RBFRegressor(shape="sphere", trend="none", regularization=0, min_units=1, max_units=1)
    fits = (model.set_params(random_state=seed).fit(x[:, None], y) for seed in seeds)
    worst = max(((fit.predict(x[:, None]) - y) ** 2).sum() for fit in fits)
    digits = -np.log10(abs(worst / expected - 1))
    return {"problem": name, "certified": str(expected), "ours": f"{worst:.10e}", "digits": digits}


Experiment = Callable[[str, Path, range], Row]
EXPERIMENTS: dict[str, tuple[str, Experiment, tuple[str, ...]]] = {
    "rows": ("The published rows", published_rows, LABELS),
    "parameters": ("Learned coordinates", equal_parameters, ("f7", "mg6", "mg85")),
    "noisy": ("Noisy f5, with all defaults", noisy, ("noisy_f5",)),
    "expert": ("Time to an expert's front", time_to_front, ("f7", "mg6")),
    "restarts": ("Restarts' error over evolution's", evolution, ("f5", "f7", "mg6", "mg85")),
    "nist": ("NIST's residual sum of squares", certified, ("Eckerle4",)),
}


def on_one_core(experiment: Experiment, name: str, data: Path, seeds: range) -> Row:
    with threadpool_limits(1):
        fitted_errors(paper_estimator("wm1", 0, effort=0.01), "wm1", data, 0)  # Loads the kernels.
        return experiment(name, data, seeds)


def tables(keys: list[str], data: Path, seeds: range, jobs: int) -> Iterator[tuple[str, list[Row]]]:
    for title, experiment, names in map(EXPERIMENTS.__getitem__, keys):
        yield title, Parallel(jobs)(delayed(on_one_core)(experiment, n, data, seeds) for n in names)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=EXPERIMENTS, default=list(EXPERIMENTS))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=1, help="processes, one core each")
    options = parser.parse_args()
    for title, rows in tables(options.only, options.data, range(options.seeds), options.jobs):
        print_table(title, pd.DataFrame(rows))


if __name__ == "__main__":
    main()
