"""The rows of every accuracy benchmark, and how predictions on them are scored."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm, qmc
from sklearn.metrics import accuracy_score, log_loss
from sklearn.model_selection import train_test_split

from benchmarks.simulators import FUNCTIONS, SIMULATORS, run_function
from benchmarks.tables import geometric_mean

# Each in order of rows, so that a run reaches its costly sets last.
TABLES = (
    "yacht",
    "auto_mpg",
    "energy",
    "concrete",
    "airfoil",
    "abalone",
    "kin8nm",
    "power_plant",
    "california_housing",
    "protein",
)
CLASSIFICATION = ("iris", "wine", "glass", "new_thyroid", "wdbc", "segment", "pendigits")

# From the Penn Machine Learning Benchmarks
PMLB_TABLES = (
    *("1027_ESL", "1029_LEV", "1089_USCrime", "192_vineyard", "201_pol", "210_cloud"),
    *("218_house_8L", "229_pwLinear", "230_machine_cpu", "4544_GeographicalOriginalofMusic"),
    *("503_wind", "505_tecator", "519_vinnie", "522_pm10", "529_pollen", "542_pollution"),
    *("556_analcatdata_apnea2", "560_bodyfat", "666_rmftsa_ladata", "690_visualizing_galaxy"),
    "712_chscase_geyser1",
)
FRIEDMAN = (
    *("584_fri_c4_500_25", "588_fri_c4_1000_100", "634_fri_c2_100_10"),
    *("650_fri_c0_500_50", "653_fri_c0_250_25"),
)
PMLB_CLASSIFICATION = (
    *("analcatdata_authorship", "australian", "balance_scale", "bupa", "car_evaluation", "churn"),
    *("dermatology", "haberman", "hypothyroid", "page_blocks", "ring", "sonar", "spambase"),
    *("texture", "waveform_21", "yeast"),
)

# No default is chosen by looking at these, so they show how the defaults do on new data.
HELD_OUT = frozenset(
    {"airfoil", "auto_mpg", "protein", "piston", "ishigami", "wing_weight", "wine", "segment"}
).union(*(names[2::3] for names in (FUNCTIONS, PMLB_TABLES, FRIEDMAN, PMLB_CLASSIFICATION)))

# Smaller differences between two models of a function are of no use to anyone.
LEAST_FUNCTION_ERROR = 1e-5
# One split of a table this large already gives a steady figure.
_ROWS_FOR_ONE_SPLIT = 3000


@dataclass(frozen=True)
class Suite:
    sets: tuple[str, ...]
    train_rows: int | None = None  # None keeps every training row.
    classifies: bool = False
    n_splits: int = 3
    test_share: float = 0.25
    rows_an_input: int | None = None


SUITES = {
    "tables-60": Suite(TABLES, 60),
    "tables-200": Suite(TABLES, 200),
    "tables-1000": Suite(TABLES, 1000),
    "simulators-100": Suite(tuple(SIMULATORS), 100),
    "simulators-400": Suite(tuple(SIMULATORS), 400),
    "classification": Suite(CLASSIFICATION, classifies=True),
    "tables": Suite(TABLES),
    "functions-10": Suite(FUNCTIONS, n_splits=1, rows_an_input=10),
    "functions-40": Suite(FUNCTIONS, n_splits=1, rows_an_input=40),
    "pmlb-tables": Suite(PMLB_TABLES),
    "friedman": Suite(FRIEDMAN),
    "pmlb-classification": Suite(PMLB_CLASSIFICATION, classifies=True),
    "yu-he": Suite(CLASSIFICATION[:4], classifies=True, n_splits=20, test_share=0.4),
}


@dataclass(frozen=True, eq=False)
class Case:
    """One split of one set. Inputs are as read, with their text columns and gaps."""

    name: str
    suite: str
    split: int
    X_train: pd.DataFrame
    y_train: pd.Series | pd.DataFrame  # A frame only for several targets.
    X_test: pd.DataFrame
    y_test: pd.Series | pd.DataFrame

    @property
    def classifies(self) -> bool:
        return SUITES[self.suite].classifies

    @property
    def key(self) -> dict[str, str | int]:
        """The columns that name this case in a table of results."""
        return {"suite": self.suite, "set": self.name, "split": self.split}

    def relative_error(self, rmse: np.ndarray) -> float:
        """Return each target's RMSE over its test deviation, as a geometric mean over targets."""
        return geometric_mean(np.ravel(rmse) / np.std(self.y_test.to_numpy(), axis=0))

    def test_error(self, predicted: np.ndarray) -> float:
        """Return the relative error of predictions for the test rows."""
        residuals = np.reshape(predicted, self.y_test.shape) - self.y_test.to_numpy()
        error = self.relative_error(np.sqrt(np.mean(residuals**2, axis=0)))
        return max(error, LEAST_FUNCTION_ERROR) if self.name in FUNCTIONS else error

    def crps(self, predicted: np.ndarray, std: np.ndarray) -> float:
        """Return the relative CRPS of normal predictions (Gneiting and Raftery, 2007)."""
        std = np.reshape(std, self.y_test.shape).clip(1e-100)
        z = (np.reshape(predicted, self.y_test.shape) - self.y_test.to_numpy()) / std
        scores = std * (z * (2 * norm.cdf(z) - 1) + 2 * norm.pdf(z) - np.pi**-0.5)
        least = LEAST_FUNCTION_ERROR * np.pi**-0.5  # What errors of that size score
        return max(self.relative_error(scores.mean(axis=0)), least * (self.name in FUNCTIONS))

    def class_scores(self, labels: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
        """Score the test rows' predicted labels, and probabilities in sorted order of class."""
        return {
            "accuracy": accuracy_score(self.y_test, labels),
            "log_loss": log_loss(self.y_test, probabilities, labels=np.unique(self.y_train)),
        }


def cases(
    data: Path,
    suite: str,
    *,
    sets: Collection[str] | None = None,
    splits: int | None = None,
    held_out: bool | None = None,
) -> Iterator[Case]:
    """Yield a suite's cases: those of `sets` and the first `splits` splits, or all.

    `held_out=False` leaves the held-out sets out, and `True` keeps only them.
    """
    for name in SUITES[suite].sets:
        if (sets is None or name in sets) and held_out in (None, name in HELD_OUT):
            for split in range(SUITES[suite].n_splits)[:splits]:
                if name in SIMULATORS:
                    yield _simulator_case(suite, name, split)
                elif name in FUNCTIONS:
                    yield function_case(suite, name, split)
                else:
                    yield (case := _table_case(data, suite, name, split))
                    if len(case.X_train) + len(case.X_test) > _ROWS_FOR_ONE_SPLIT:
                        break


def read_table(data: Path, name: str) -> tuple[pd.DataFrame, pd.Series | pd.DataFrame]:
    """Return all inputs and targets of a set in the data folder."""
    if name not in (*TABLES, *CLASSIFICATION):
        task = "classification" if name in PMLB_CLASSIFICATION else "regression"
        table = pd.read_csv(Path(data) / "pmlb" / task / f"{name}.tsv.gz", sep="\t")
        return table.drop(columns="target"), table["target"]
    table = pd.read_csv(Path(data) / f"{name}.csv")
    targets = ["heating_load", "cooling_load"] if name == "energy" else table.columns[-1]
    return table.drop(columns=targets), table[targets]


def _table_case(data: Path, suite: str, name: str, split: int) -> Case:
    settings = SUITES[suite]
    X, y = read_table(data, name)
    X_train, X_test, y_train, y_test = train_test_split(
        X,
        y,
        test_size=settings.test_share,
        stratify=y if suite.endswith("classification") else None,
        random_state=split,
    )
    kept = slice(settings.train_rows)
    return Case(name, suite, split, X_train.iloc[kept], y_train.iloc[kept], X_test, y_test)


def _simulator_case(suite: str, name: str, split: int) -> Case:
    simulator = SIMULATORS[name]
    n_inputs = len(simulator.ranges)
    train_rng, test_rng = np.random.default_rng(split).spawn(2)
    train = qmc.LatinHypercube(n_inputs, seed=train_rng).random(SUITES[suite].train_rows)
    test = test_rng.uniform(size=(2000, n_inputs))
    return Case(name, suite, split, *simulator.run(train), *simulator.run(test))


def function_case(suite: str, name: str, split: int) -> Case:
    train_rng, test_rng = np.random.default_rng(split).spawn(2)
    rows = SUITES[suite].rows_an_input
    train = run_function(name, lambda d: qmc.LatinHypercube(d, seed=train_rng).random(rows * d))
    test = run_function(name, lambda d: test_rng.uniform(size=(2000, d)))
    return Case(name, suite, split, *train, *test)
