"""Fit the peers on one core each, and store their test errors in results/peers.csv.

A run skips what the file already holds, unless it is given --again.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from joblib import Parallel, delayed
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern, WhiteKernel
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.cases import SUITES, Case, cases
from benchmarks.tables import RESULTS, argument_parser, store, timed

STORED = RESULTS / "peers.csv"
KEY = ("suite", "set", "split", "peer")


class Kriging:
    """SMT's kriging behind `fit` and `predict`."""

    def __init__(self, seed: int) -> None:
        from smt.surrogate_models import KRG

        self.model = KRG(n_start=1, print_global=False, seed=seed)

    def fit(self, X: np.ndarray, y: np.ndarray) -> "Kriging":
        self.model.set_training_values(X, y)
        self.model.train()
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.model.predict_values(X).ravel()


class TunedSVC:
    """A grid-searched SVC. Labels are its own; probabilities come from calibrating it."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> "TunedSVC":
        grid = {"C": [1, 10, 100], "gamma": np.array([0.25, 1, 4]) / X.shape[1]}
        self.svc = GridSearchCV(SVC(), grid, cv=3).fit(X, y).best_estimator_
        self.calibrated = CalibratedClassifierCV(self.svc, ensemble=False).fit(X, y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.svc.predict(X)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.calibrated.predict_proba(X)


@dataclass(frozen=True)
class Peer:
    build: Callable[[int, int], Any]  # From the number of inputs and a seed.
    size: Callable[[Any], int]  # Of the fitted model, counted in `size_unit`.
    size_unit: str
    n_splits: int | None = None  # A slow peer is run on only the first so many.


def _gaussian_process(n_inputs: int, seed: int) -> GaussianProcessRegressor:
    kernel = ConstantKernel() * RBF(np.ones(n_inputs)) + WhiteKernel(0.1, (1e-10, 10))
    return GaussianProcessRegressor(kernel, random_state=seed)


def _restarted_process(correlation: Callable[[np.ndarray], Any]) -> Peer:
    def build(n_inputs: int, seed: int) -> GaussianProcessRegressor:
        kernel = ConstantKernel() * correlation(np.ones(n_inputs)) + WhiteKernel(1e-3, (1e-10, 10))
        return GaussianProcessRegressor(kernel, n_restarts_optimizer=3, random_state=seed)

    return Peer(build, lambda gp: len(gp.X_train_), "units")


def _catboost(kind: Any) -> Peer:
    quiet = {"thread_count": 1, "verbose": 0, "allow_writing_files": False}
    return Peer(
        lambda _, seed: kind(random_seed=seed, **quiet),
        lambda model: len(model.get_leaf_values()),
        "leaves",
    )


def _realmlp(n_inputs: int, seed: int) -> Any:
    from pytabkit import RealMLP_TD_Regressor  # It imports PyTorch.

    return RealMLP_TD_Regressor(device="cpu", n_threads=1, random_state=seed, verbosity=0)


def _erbf(n_inputs: int, seed: int) -> Any:
    from erbf import ERBFRegressor

    return ERBFRegressor(random_state=seed)


PEERS = {
    "gp": Peer(_gaussian_process, lambda gp: len(gp.X_train_), "units"),
    # The careful process is whichever of these two has the lower test error.
    "gp-gaussian": _restarted_process(RBF),
    "gp-matern": _restarted_process(lambda scales: Matern(scales, nu=2.5)),
    "kriging": Peer(lambda _, seed: Kriging(seed), lambda kriging: kriging.model.nt, "units"),
    "catboost": _catboost(CatBoostRegressor),
    "realmlp": Peer(_realmlp, lambda _: 0, "not counted", n_splits=1),
    # For the speed benchmarks
    "boosting": Peer(
        lambda _, seed: HistGradientBoostingRegressor(max_iter=300, random_state=seed),
        lambda boosting: boosting.n_iter_,
        "trees",
    ),
    "erbf": Peer(_erbf, lambda erbf: len(erbf.centres_), "units"),
}
CLASSIFIERS = {
    "svc": Peer(lambda *_: TunedSVC(), lambda tuned: len(tuned.svc.support_), "support vectors"),
    "catboost": _catboost(CatBoostClassifier),
}
_PEERS_OF_KIND = {
    "functions": ("gp", "gp-gaussian", "gp-matern"),
    "simulators": ("gp", "kriging"),
    "tables-1000": ("gp",),
    "tables-": ("gp", "catboost"),
    "friedman": ("catboost",),
    "": ("catboost", "realmlp"),
}


def peers_of(suite: str) -> dict[str, Peer]:
    if SUITES[suite].classifies:
        return {} if suite == "yu-he" else CLASSIFIERS
    names = next(names for kind, names in _PEERS_OF_KIND.items() if suite.startswith(kind))
    return {name: PEERS[name] for name in names}


def standardised_inputs(case: Case) -> tuple[np.ndarray, np.ndarray]:
    """Return training and test inputs with text one-hot, gaps at the median, and unit variance."""
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    numbers = make_column_transformer(
        (one_hot, make_column_selector(dtype_exclude="number")),
        remainder=SimpleImputer(strategy="median"),
    )
    encoder = make_pipeline(numbers, StandardScaler())
    return encoder.fit_transform(case.X_train), encoder.transform(case.X_test)


def measure(case: Case, name: str) -> dict[str, Any]:
    """Fit one peer to one case, and return its row of results."""
    peer = (CLASSIFIERS if case.classifies else PEERS)[name]
    X, X_test = standardised_inputs(case)
    y = case.y_train.to_numpy()

    def fit(targets: list[np.ndarray]) -> list[Any]:
        return [peer.build(X.shape[1], case.split).fit(X, target) for target in targets]

    def predict(models: list[Any]) -> np.ndarray:
        return np.column_stack([model.predict(X_test) for model in models])

    if case.classifies:
        targets = [y]
    else:
        scaler = StandardScaler()
        scaled = scaler.fit_transform(y.reshape(len(y), -1))
        targets = list(scaled.T)  # Each gets a model of its own.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        models, fit_seconds = timed(fit, targets)
        predicted, predict_seconds = timed(predict, models)
        if case.classifies:
            scores = case.class_scores(predicted.ravel(), models[0].predict_proba(X_test))
        else:
            scores = {"error": case.test_error(scaler.inverse_transform(predicted))}
        if name.startswith("gp"):
            std = np.column_stack([gp.predict(X_test, return_std=True)[1] for gp in models])
            scores["crps"] = case.crps(scaler.inverse_transform(predicted), std * scaler.scale_)
    return case.key | {
        "peer": name,
        **dict.fromkeys(("error", "accuracy", "log_loss", "crps"), np.nan),
        **scores,
        "size": sum(map(peer.size, models)),
        "size_unit": peer.size_unit,
        "fit_seconds": fit_seconds,
        "predict_seconds": predict_seconds,
    }


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--suite", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--peers", nargs="+", default=[*PEERS, *CLASSIFIERS])
    parser.add_argument("--jobs", type=int, default=1, help="processes, one core each")
    parser.add_argument("--again", action="store_true", help="measure stored rows too")
    options = parser.parse_args()

    done = set(pd.read_csv(STORED, index_col=list(KEY)).index) if STORED.exists() else set()
    tasks = (
        delayed(measure)(case, name)
        for suite in options.suite
        for case in cases(options.data, suite)
        for name, peer in peers_of(suite).items()
        if name in options.peers and case.split < (peer.n_splits or SUITES[suite].n_splits)
        if options.again or (*case.key.values(), name) not in done
    )
    for row in Parallel(options.jobs, batch_size=1, return_as="generator_unordered")(tasks):
        store(STORED, row, KEY)
        print(*(row[column] for column in KEY), f"{row['fit_seconds']:.1f} s", flush=True)


if __name__ == "__main__":
    main()
