"""Error, flash, stack and instructions of the single-precision C export on a Cortex-M4.

Each map is fitted by default, and exported at the largest size within a budget of stored numbers.
The board's error is the largest against `predict`, in standard deviations of the target: on the
rows that the export measured, and on as many fresh ones. QEMU counts instructions, not cycles.
"""

import argparse
import re
import shutil
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import qmc

from benchmarks.cortex.board import PROGRAMS, run_on_board
from benchmarks.tables import RESULTS, print_table
from rbfront import RBFRegressor
from rbfront.export.rows import drawn_rows, errors_between


def thermistor(ohms: np.ndarray) -> np.ndarray:
    """Steinhart and Hart's law, in degrees Celsius."""
    return 1 / (1.129e-3 + 2.341e-4 * np.log(ohms) + 8.767e-8 * np.log(ohms) ** 3) - 273.15


def battery(charge: np.ndarray, celsius: np.ndarray, amperes: np.ndarray) -> np.ndarray:
    rest = 3.4 + 0.5 * charge + 0.3 * charge**4 - 0.4 * np.exp(-15 * charge)
    return rest - 0.02 * np.exp(2000 * (1 / (celsius + 273.15) - 1 / 298.15)) * np.arcsinh(amperes)


def waves(*x: np.ndarray) -> np.ndarray:
    return np.sin(sum(x[:4])) * np.cos(x[4] - x[5]) + x[6] * x[7]


# The function, each input's range, and the budget
MAPS = (
    (thermistor, [(500, 100_000)], 32),
    (battery, [(0.02, 1), (-10, 50), (-5, 5)], 128),
    (waves, [(-1, 1)] * 8, 512),
)
N_ROWS = 400


def measure() -> Iterator[dict[str, Any]]:
    for function, ranges, budget in MAPS:
        low, high = np.transpose(ranges)
        X = qmc.scale(qmc.LatinHypercube(len(ranges), seed=0).random(N_ROWS), low, high)
        estimator = RBFRegressor(random_state=0).fit(X, function(*X.T))
        size = max(m.n_units for m in estimator.front_ if m.n_params <= budget)
        model = (estimator := estimator.select(n_units=size)).model_
        source = str(estimator.export("c", precision="single", tolerance=np.inf))
        drawn = drawn_rows(model)
        fresh = np.random.default_rng(1).uniform(low, high, drawn.shape)
        outputs, costs = run_on_board(source, np.vstack([drawn, fresh]))
        row = {"map": function.__name__, "inputs": len(ranges), "units": size}
        row["numbers"] = model.member.n_params
        row["stated error"] = float(re.findall(r"(\S+) of the target's standard", source)[0])
        row["same rows"] = errors_between(model, outputs[: len(drawn)], drawn).max()
        row["fresh rows"] = errors_between(model, outputs[len(drawn) :], fresh).max()
        for name, cost in reversed(costs.items()):
            row |= {f"{name} {what}": value for what, value in cost._asdict().items()}
        yield row


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    if absent := [program for program in PROGRAMS if not shutil.which(program)]:
        raise SystemExit(f"This benchmark needs {' and '.join(absent)}.")
    table = pd.DataFrame(measure())
    table.to_csv(RESULTS / "cortex.csv", index=False, float_format="%.3g")
    print_table("Errors", table.iloc[:, :7])
    print_table("Bytes and instructions for a call", table.drop(columns=table.columns[1:7]))


if __name__ == "__main__":
    main()
