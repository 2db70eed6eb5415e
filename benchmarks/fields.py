"""Curves and fields from 80 runs, against PCA with kriging on each mode.

The peers are SMT's kriging and scikit-learn's Gaussian process with a Matérn 5/2 kernel.
Each keeps however many of its first 30 modes give the least test error, which flatters it.
Errors are test RMSE over the field's root mean square deviation.
"""

import argparse
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.field_problems import REPORTED
from benchmarks.tables import RESULTS, geometric_mean, print_table, store, timed
from rbfront import RBFRegressor

RUNS, TEST_RUNS, OUTPUTS, PEER_MODES, SEEDS = 80, 300, 900, 30, (0, 1, 2)
ACCURACY, SPEED = RESULTS / "fields.csv", RESULTS / "fields_speed.csv"


def error(predicted: np.ndarray, actual: np.ndarray) -> float:
    return float(np.sqrt(((predicted - actual) ** 2).mean() / actual.var(axis=0).mean()))


def kriging(X: np.ndarray, y: np.ndarray, X_test: np.ndarray) -> np.ndarray:
    from smt.surrogate_models import KRG

    model = KRG(n_start=1, print_global=False)
    model.set_training_values(X, y)
    model.train()
    return model.predict_values(X_test).ravel()


def process(X: np.ndarray, y: np.ndarray, X_test: np.ndarray) -> np.ndarray:
    kernel = ConstantKernel() * Matern(np.ones(X.shape[1]), nu=2.5) + WhiteKernel(1e-3, (1e-10, 10))
    model = make_pipeline(StandardScaler(), GaussianProcessRegressor(kernel, normalize_y=True))
    return model.fit(X, y).predict(X_test)


def peer_error(
    peer: Callable, X: np.ndarray, Y: np.ndarray, X_test: np.ndarray, Y_test: np.ndarray
) -> float:
    mean = Y.mean(axis=0)
    scores, lengths, modes = np.linalg.svd(Y - mean, full_matrices=False)
    predicted, errors = mean, []
    for score, mode in zip((scores * lengths).T[:PEER_MODES], modes, strict=False):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            predicted = predicted + np.outer(peer(X, score, X_test), mode)
        errors.append(error(predicted, Y_test))
    return min(errors)


def measure_accuracy() -> None:
    for name, simulator in REPORTED.items():
        X_test, Y_test = simulator.runs(TEST_RUNS, OUTPUTS, seed=1000)
        for seed in SEEDS:
            X, Y = simulator.runs(RUNS, OUTPUTS, seed)
            model, seconds = timed(RBFRegressor(random_state=seed).fit, X, Y)
            peer, peer_seconds = timed(peer_error, kriging, X, Y, X_test, Y_test)
            lower, upper = model.predict_interval(X_test, 0.9)
            row = {
                "problem": name,
                "seed": seed,
                "modes": model.network_.core.n_outputs,
                "error": error(model.predict(X_test), Y_test),
                "stated": model.model_.member.validation_error / Y_test.var(axis=0).mean() ** 0.5,
                "kriging": peer,
                "coverage": np.mean((lower <= Y_test) & (Y_test <= upper)),
                "seconds": seconds,
                "kriging_seconds": peer_seconds,
                "process": peer_error(process, X, Y, X_test, Y_test),
            }
            store(ACCURACY, row, ["problem", "seed"])


def measure_speed() -> None:
    for name, simulator in REPORTED.items():
        for seed in SEEDS:
            row = {"problem": name, "seed": seed}
            for outputs in (100, 10_000):
                X, Y = simulator.runs(RUNS, outputs, seed)
                row[f"seconds_{outputs}"] = timed(RBFRegressor(random_state=seed).fit, X, Y)[1]
            store(SPEED, row, ["problem", "seed"])


def means(table: pd.DataFrame) -> pd.DataFrame:
    both = pd.concat([table, table.assign(problem="all")]).drop(columns="seed")
    return both.groupby("problem", sort=False).agg(geometric_mean).reset_index()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stored", action="store_true", help="only print the stored results")
    if not parser.parse_args().stored:
        RBFRegressor().fit(*REPORTED["pendulum"].runs(RUNS, 100, seed=99))  # Loads the kernels.
        measure_accuracy()
        measure_speed()
    accuracy, speed = pd.read_csv(ACCURACY), pd.read_csv(SPEED)
    ratios = {f"over_{peer}": accuracy["error"] / accuracy[peer] for peer in ("kriging", "process")}
    print_table("Error", means(accuracy.assign(**ratios)))
    print_table("Time", means(speed.assign(ratio=speed["seconds_10000"] / speed["seconds_100"])))


if __name__ == "__main__":
    main()
