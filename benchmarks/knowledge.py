"""What derivatives and cheap runs are worth, against the values alone and SMT's kriging.

Every fit has 4 runs an input, from a Latin hypercube. `gradients` adds central differences on the
simulator suite. `fidelity` adds cheap runs at the same points and at 12 more an input. Errors are
test RMSEs over the target's deviation, floored at 1e-5.
"""

import argparse
import re
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import qmc

from benchmarks.fidelities import PAIRS
from benchmarks.simulators import FUNCTIONS
from benchmarks.tables import RESULTS, geometric_mean, print_table, store, timed
from rbfront import RBFRegressor

RUNS, MORE_CHEAP_RUNS, TEST_ROWS, SEEDS = 4, 12, 2000, (3, 4, 5)
FLOOR, STEP = 1e-5, 1e-6


class Trial(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    test: np.ndarray
    truth: np.ndarray
    informed: dict[str, np.ndarray]  # The arguments of `fit`
    peers: list[Callable[[], Any]]  # The one with the lowest test error counts.


def gradient_trial(name: str, seed: int) -> Trial:
    import uqtestfuns
    from smt.surrogate_models import GEKPLS

    free = name in uqtestfuns.list_functions(input_dimension="M", tabulate=False)
    function, rng = uqtestfuns.create(name, input_dimension=4 if free else None), _rng(seed)
    d = function.input_dimension
    designs = qmc.LatinHypercube(d, rng=rng).random(RUNS * d), rng.random((TEST_ROWS, d))
    X, test = (function.prob_input.transform_from(design, (0.0, 1.0)) for design in designs)
    y, spans = np.ravel(function(X)), np.ptp(X, axis=0)
    changes = [np.ravel(function(X + h) - function(X - h)) for h in np.diag(STEP * spans)]
    gradients = np.transpose(changes) / (2 * STEP * spans)

    def gekpls(extra_points: int) -> Callable[[np.ndarray], np.ndarray]:
        model = GEKPLS(
            xlimits=np.column_stack([X.min(axis=0), X.max(axis=0)]),
            extra_points=extra_points,
            n_start=1,
            print_global=False,
            seed=seed,
        )
        model.set_training_values(X, y)
        for k in range(d):
            model.set_training_derivatives(X, gradients[:, k, None], k)
        model.train()
        return model.predict_values

    peers = [lambda: gekpls(1), lambda: gekpls(d)]
    informed = {"X": X, "y": y, "gradients": gradients}
    return Trial(X, y, test, np.ravel(function(test)), informed, peers)


def fidelity_trial(name: str, seed: int) -> Trial:
    from smt.applications import MFK

    (dear, cheap, box), rng = PAIRS[name], _rng(seed)
    d = len(box)
    designs = [qmc.LatinHypercube(d, rng=rng).random(n * d) for n in (RUNS, MORE_CHEAP_RUNS)]
    designs.append(rng.random((TEST_ROWS, d)))
    X, more, test = (qmc.scale(design, *np.transpose(box)) for design in designs)
    rough = np.vstack([more, X])
    y, guesses = dear(*X.T), cheap(*rough.T)

    def mfk() -> Callable[[np.ndarray], np.ndarray]:
        model = MFK(n_start=1, print_global=False, seed=seed)
        model.set_training_values(rough, guesses, name=0)
        model.set_training_values(X, y)
        model.train()
        return model.predict_values

    levels = np.repeat([0, 1], [len(rough), len(X)])
    informed = {"X": np.vstack([rough, X]), "y": np.append(guesses, y), "fidelity": levels}
    return Trial(X, y, test, dear(*test.T), informed, [mfk])


SUITES = {"gradients": (FUNCTIONS, gradient_trial), "fidelity": (tuple(PAIRS), fidelity_trial)}


def measure(trial: Trial, seed: int) -> dict[str, float]:
    spread = trial.truth.std()

    def error(predict: Callable[[np.ndarray], np.ndarray]) -> float:
        misses = predict(trial.test).ravel() - trial.truth
        return max(float(np.sqrt(np.mean(misses**2)) / spread), FLOOR)

    def peers() -> Iterator[tuple[float, float]]:
        for peer in trial.peers:
            predict, seconds = timed(peer)
            yield error(predict), seconds

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        alone, seconds_alone = timed(RBFRegressor(random_state=seed).fit, trial.X, trial.y)
        model, seconds = timed(lambda: RBFRegressor(random_state=seed).fit(**trial.informed))
        peer, peer_seconds = min(peers())
    lower, upper = model.predict_interval(trial.test)
    return {
        "inputs": trial.X.shape[1],
        "error": error(model.predict),
        "alone": error(alone.predict),
        "peer": peer,
        "validation": max(model.model_.member.validation_error / spread, FLOOR),
        "coverage": float(np.mean((lower <= trial.truth) & (trial.truth <= upper))),
        "units": model.n_units_,
        "doubted": sum(bool(re.search("disagree|not used", str(w.message))) for w in caught),
        "seconds": seconds,
        "seconds_alone": seconds_alone,
        "peer_seconds": peer_seconds,
    }


def summary(results: pd.DataFrame) -> pd.DataFrame:
    def line(rows: pd.DataFrame) -> dict[str, float]:
        ratios = {
            f"over {c}": geometric_mean(rows.error / rows[c])
            for c in ("alone", "peer", "validation")
        }
        times = {c: geometric_mean(rows[c]) for c in ("seconds", "seconds_alone", "peer_seconds")}
        return {
            "fits": len(rows),
            **ratios,
            "worse than alone": int((rows.error > rows.alone).sum()),
            "worse than peer": int((rows.error > rows.peer).sum()),
            "doubted": int(rows.doubted.sum()),
            "90% intervals": rows.coverage.mean(),
            **times,
        }

    return pd.DataFrame(
        [{"suite": suite, **line(rows)} for suite, rows in results.groupby("suite")]
    )


def _rng(seed: int) -> np.random.Generator:
    return np.random.default_rng([13, seed])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", choices=SUITES, nargs="*", default=(), help="measure these again")
    parser.add_argument("--functions", nargs="*", help="only these")
    parser.add_argument("--seeds", type=int, nargs="*", default=SEEDS)
    arguments, path = parser.parse_args(), RESULTS / "knowledge.csv"
    if arguments.run:  # Loading the kernels is no part of a fit's time.
        RBFRegressor().fit(points := _rng(0).random((20, 2)), np.sin(5 * points).sum(axis=1))
    for suite in arguments.run:
        names, trial_of = SUITES[suite]
        for seed in arguments.seeds:
            for name in (name for name in names if name in (arguments.functions or names)):
                key = {"suite": suite, "function": name, "seed": seed}
                store(path, key | measure(trial_of(name, seed), seed), list(key))
    print_table("Error ratios and processor seconds", summary(pd.read_csv(path)))


if __name__ == "__main__":
    main()
