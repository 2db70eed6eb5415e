"""How long the command line takes to start, and to compile its kernels on a first run.

Times are wall seconds of whole processes. The peer is Python importing scikit-learn's Gaussian
process and gradient boosting.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.speed.timing import Row, row

RBFRONT = "-m", "rbfront"
PEER = (
    "-c",
    "from sklearn.gaussian_process import GaussianProcessRegressor;"
    "from sklearn.ensemble import HistGradientBoostingRegressor",
)


def measure(repeats: int = 5) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"NUMBA_CACHE_DIR": str(Path(folder, "kernels"))}

        def seconds(*arguments: str) -> float:
            began = time.perf_counter()
            command = sys.executable, *arguments
            subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
            return time.perf_counter() - began

        _write_table(Path(folder, "small.csv"))
        fit = *RBFRONT, "fit", "small.csv", "--max-units", "4", "--seed", "0", "-o", "model.json"
        predict = *RBFRONT, "predict", "model.json", "small.csv"
        seconds(*PEER)  # So that the cold run does not also pay for reading libraries from disk
        cold, warm = (seconds(*RBFRONT, "demo") for _ in range(2))
        seconds(*fit)
        seconds(*predict)

        # Taking turns spreads any drift of the machine over all three.
        commands = PEER, (*RBFRONT, "--help"), predict
        turns = [[seconds(*command) for command in commands] for _ in range(repeats)]
        peer, helping, predicting = map(statistics.median, zip(*turns, strict=True))
    return [
        row("rbfront --help, s", helping, peer, 4),
        row("rbfront predict on 100 rows, s", predicting, peer, 1 / 1.5),
        row("The first rbfront demo of an installation, s", cold),
        row("A later rbfront demo, s", warm),
    ]


def _write_table(path: Path) -> None:
    X = np.random.default_rng(0).uniform(size=(100, 3))
    rows = np.column_stack([X, np.sin(3 * X[:, 0]) + X[:, 1] * X[:, 2]])
    np.savetxt(path, rows, fmt="%.6f", delimiter=",", header="a,b,c,y", comments="")
