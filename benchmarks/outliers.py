"""What spoiled targets cost, and what looking for them costs on clean rows.

3% of the training rows, and at least one, are spoiled at random. Each is equally likely to be
written as -999, to have its decimal point moved one place to the right, or to be shifted up or
down by 5 to 10 of the target's deviations. "spoiled" is the test error over that of the same fit
without those rows. "clean" and "time" compare the default with outliers="keep" on unspoiled rows.
"""

import warnings

import numpy as np
import pandas as pd

from benchmarks.cases import SUITES, Case, cases
from benchmarks.tables import argument_parser, geometric_mean, print_table, timed
from rbfront import RBFRegressor

SHARE = 0.03


def spoil(case: Case) -> tuple[np.ndarray, np.ndarray]:
    """Return the spoiled training targets, and a mask of the rows that were spoiled."""
    rng = np.random.default_rng([case.split, *case.name.encode()])
    y = case.y_train.to_numpy(float, copy=True).reshape(len(case.y_train), -1)
    rows = rng.choice(len(y), max(round(SHARE * len(y)), 1), replace=False)
    targets = rng.integers(y.shape[1], size=len(rows))
    shifts = rng.choice([-1, 1], len(rows)) * rng.uniform(5, 10, len(rows)) * y.std(axis=0)[targets]
    true = y[rows, targets]
    y[rows, targets] = np.choose(rng.integers(3, size=len(rows)), [-999, 10 * true, true + shifts])
    return y.reshape(case.y_train.shape), np.isin(np.arange(len(y)), rows)


def measure(case: Case) -> dict[str, float]:
    def fit(X: pd.DataFrame, y: np.ndarray, outliers: str = "auto") -> tuple[float, float, int]:
        model = RBFRegressor(outliers=outliers, random_state=case.split)
        _, seconds = timed(model.fit, X, y)
        return case.test_error(model.predict(case.X_test)), seconds, len(model.outliers_)

    X, y = case.X_train, case.y_train.to_numpy()
    wrong, rows = spoil(case)
    spoiled, without = fit(X, wrong), fit(X[~rows], y[~rows])
    clean, kept = fit(X, y), fit(X, y, "keep")
    return {
        "spoiled": spoiled[0] / without[0],
        "clean": clean[0] / kept[0],
        "time": clean[1] / kept[1],
        "rows spoiled": int(rows.sum()),
        "set aside": spoiled[2],
        "set aside when clean": clean[2],
    }


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=["tables", "functions-40"])
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--splits", type=int, default=1)
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    for suite in options.suites:
        chosen = list(cases(options.data, suite, sets=options.sets, splits=options.splits))
        if not chosen or SUITES[suite].classifies:
            parser.error(f"{suite} has no regression set among those asked for.")
        RBFRegressor().fit(chosen[0].X_train[:50], chosen[0].y_train[:50])  # Loads the kernels.
        rows = [{"set": case.name, **measure(case)} for case in chosen]
        table = pd.DataFrame(rows)
        means = table[["spoiled", "clean", "time"]].apply(geometric_mean)
        print_table(suite, pd.DataFrame([*rows, {"set": "geometric mean", **means}]))


if __name__ == "__main__":
    main()
