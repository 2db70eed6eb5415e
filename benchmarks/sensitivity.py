"""Sobol indices from few runs, against those of the simulator itself and of kriging."""

import argparse
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.simulators import SIMULATORS, Simulator
from benchmarks.tables import RESULTS, print_table, store, timed
from rbfront import RBFRegressor

RUNS = {name: 15 * len(simulator.ranges) for name, simulator in SIMULATORS.items()}
RUNS["ishigami"] = 200
REPORTED = ("borehole", "piston", "otl_circuit", "wing_weight", "ishigami")
STORED = RESULTS / "sensitivity.csv"


def indices_of(function: Callable[[np.ndarray], np.ndarray], simulator: Simulator, n: int):
    """(2, inputs) first and total indices, on the simulator's box, of f((inputs, rows))."""
    box = [stats.uniform(low, high - low) for low, high in simulator.ranges.values()]
    result = stats.sobol_indices(func=function, n=n, dists=box, rng=1)
    return np.array([result.first_order, result.total_order])


def kriging(X: pd.DataFrame, y: pd.Series, simulator: Simulator) -> np.ndarray:
    from smt.surrogate_models import KRG

    model = KRG(n_start=1, print_global=False)
    model.set_training_values(X.to_numpy(), y.to_numpy())
    model.train()

    def predict(columns: np.ndarray) -> np.ndarray:
        return np.vstack([*map(model.predict_values, np.array_split(columns.T, 128))]).T

    return indices_of(predict, simulator, 2**14)  # As many rows as ours


def measure(name: str, n_runs: int, noise: float, seed: int, with_kriging: bool) -> dict:
    simulator = SIMULATORS[name]
    truth = indices_of(lambda columns: simulator.function(*columns), simulator, 2**17)
    X, y = simulator.run(stats.qmc.LatinHypercube(len(simulator.ranges), rng=seed).random(n_runs))
    y += noise * y.std() * np.random.default_rng(seed).normal(size=n_runs)
    model = RBFRegressor(random_state=seed).fit(X, y)
    boxed, seconds = timed(model.sensitivity, simulator.ranges)

    def misses(frame: pd.DataFrame) -> np.ndarray:
        return abs(frame[["first_order", "total_order"]].to_numpy().T - truth)

    matters = truth > 0.01
    stds = boxed[["first_order_std", "total_order_std"]].to_numpy().T
    row = {"function": name, "runs": n_runs, "noise": noise, "seed": seed}
    row |= {"error": misses(boxed).max(), "error_by_default": misses(model.sensitivity()).max()}
    row |= {"largest_std": stds.max(), "covered": np.mean((misses(boxed) <= 2 * stds)[matters])}
    if with_kriging:
        row["kriging"] = abs(kriging(X, y, simulator) - truth).max()
    return row | {"seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", nargs="*", default=REPORTED)
    parser.add_argument("--seeds", type=int, nargs="*", default=[0, 1, 2])
    parser.add_argument("--share", type=float, default=1.0, help="of the usual number of runs")
    parser.add_argument("--noise", type=float, default=0.0, help="over the output's deviation")
    parser.add_argument("--kriging", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in options.functions:
        for seed in options.seeds:
            n_runs = round(options.share * RUNS[name])
            row = measure(name, n_runs, options.noise, seed, options.kriging)
            store(STORED, row, ["noise", "function", "runs", "seed"])
    cases = pd.read_csv(STORED).drop(columns="seed").groupby(["noise", "function", "runs"])
    table = cases.max().assign(covered=cases["covered"].mean()).reset_index()
    print_table("The worst index and seed; `covered` is the share within two deviations", table)


if __name__ == "__main__":
    main()
