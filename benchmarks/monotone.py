"""What a true `monotonic_cst` costs, and whether anything can be found to break it.

Each problem is fitted with and without its constraints. Errors are those of the chosen sizes, from
the noiseless function on new points in the box of the training inputs. Every constrained network
then meets a million random points, and differential evolution seeks its least slope.
"""

import argparse
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution
from scipy.special import expit, ndtr

from benchmarks.simulators import SIMULATORS
from benchmarks.tables import RESULTS, geometric_mean, print_table, store, timed
from rbfront import RBFRegressor
from rbfront.network import Predictor

PATH = RESULTS / "monotone.csv"
_POINTS, _STEP = 1_000_000, 1e-3


class Case(NamedTuple):
    function: Callable[..., np.ndarray]  # Of one array an input, each from 0 to 1
    signs: list[int]
    rows: int
    noise: float  # Over the function's deviation


def battery(charge: np.ndarray, warmth: np.ndarray) -> np.ndarray:
    """An open-circuit voltage with steep ends and two plateaus, as lithium iron phosphate has."""
    ends = 0.25 * np.exp(60 * (charge - 1)) - 0.6 * np.exp(-22 * charge)
    steps = 0.03 * expit((charge - 0.28) / 0.03) + 0.035 * expit((charge - 0.72) / 0.02)
    return 3.25 + 0.02 * charge + ends + steps + 0.04 * (warmth - 0.5) * (0.4 - charge) ** 2


def dose_response(dose: np.ndarray) -> np.ndarray:
    return dose**5 / (dose**5 + 0.3**5)


def turbine(wind: np.ndarray, density: np.ndarray) -> np.ndarray:
    """Power, which is exactly flat below one wind speed and above another."""
    return np.clip((0.8 + 0.4 * density) * (1.6 * wind) ** 3 - 0.03, 0, 1)


def call_option(spot: np.ndarray, volatility: np.ndarray, term: np.ndarray) -> np.ndarray:
    price, spread = 0.6 + 0.8 * spot, (0.1 + 0.4 * volatility) * np.sqrt(0.1 + 1.9 * term)
    distance = np.log(price) / spread + spread / 2
    return price * ndtr(distance) - ndtr(distance - spread)


def crop(*inputs: np.ndarray) -> np.ndarray:
    """Three nutrients that saturate, a pest, and a temperature with an optimum."""
    fed = np.prod(1 - 0.9 * np.exp(-6 * np.array(inputs[:3])), axis=0)
    return fed * (1 - 0.5 * inputs[3] ** 2) * np.exp(-3 * (inputs[4] - 0.6) ** 2)


def simulator(name: str) -> Callable[..., np.ndarray]:
    return lambda *inputs: SIMULATORS[name].run(np.transpose(inputs))[1].to_numpy()


CASES = {
    "battery, exact": Case(battery, [1, 0], 80, 0),
    "battery": Case(battery, [1, 0], 200, 0.02),
    "dose, exact": Case(dose_response, [1], 20, 0),
    "dose": Case(dose_response, [1], 30, 0.1),
    "turbine": Case(turbine, [1, 1], 10_000, 0.1),
    "option, exact": Case(call_option, [1, 1, 1], 100, 0),
    "crop": Case(crop, [1, 1, 1, -1, 0], 300, 0.1),
    "otl_circuit": Case(simulator("otl_circuit"), [-1, 1, 0, -1, 0, 0], 60, 0.05),
    "borehole, exact": Case(simulator("borehole"), [1, -1, 1, 1, 1, -1, -1, 1], 80, 0),
    "wing_weight": Case(simulator("wing_weight"), [1, 1, 1, 0, 1, 1, -1, 1, 1, 1], 100, 0.05),
}


def falling_shares(
    networks: list[Predictor], signs: np.ndarray, box: np.ndarray, rng: np.random.Generator
) -> list[float]:
    """The share of random points at which a short step along a constrained input goes wrong."""
    before = rng.uniform(*box, (_POINTS, len(signs)))
    along, after = rng.choice(np.flatnonzero(signs), _POINTS), before.copy()
    after[np.arange(_POINTS), along] += _STEP * signs[along]
    after = after.clip(*box)
    return [float(np.mean(net.predict(after) < net.predict(before))) for net in networks]


def least_slope(network: Predictor, signs: np.ndarray, box: np.ndarray, seed: int) -> float:
    def slopes(points: np.ndarray) -> np.ndarray:
        # Points past the box are held on its faces, which the search would otherwise never touch.
        return (network.gradient(points.T.clip(*box)) * signs)[:, signs != 0].min(axis=1)

    options = {"vectorized": True, "updating": "deferred", "polish": False, "tol": 0}
    bounds = [(-0.2, 1.2)] * len(signs)
    return differential_evolution(slopes, bounds, maxiter=25, popsize=15, seed=seed, **options).fun


def measure(name: str, seed: int) -> dict[str, object]:
    case, rng = CASES[name], np.random.default_rng(seed)
    signs, X = np.array(case.signs), rng.random((case.rows, len(case.signs)))
    y, box = case.function(*X.T), np.array([X.min(axis=0), X.max(axis=0)])
    y = y + case.noise * y.std() * rng.normal(size=len(y))
    test = rng.uniform(*box, (5000, len(signs)))
    truth = case.function(*test.T)
    free, free_seconds = timed(RBFRegressor(random_state=seed).fit, X, y)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        held, seconds = timed(RBFRegressor(monotonic_cst=signs, random_state=seed).fit, X, y)
    errors = [np.sqrt(np.mean((m.predict(test) - truth) ** 2)) / truth.std() for m in (free, held)]
    networks = [member.network for member in held.front_]
    free_share, *shares = falling_shares([free.network_, *networks], signs, box, rng)
    lowest = [least_slope(network, signs, box, seed) for network in networks]
    return {
        "problem": name,
        "seed": seed,
        "free_error": errors[0],
        "error": errors[1],
        "free_falling": free_share,
        "networks": len(networks),
        "broken": sum(a > 0 or b < 0 for a, b in zip(shares, lowest, strict=True)),
        "proved": int(held.front_.to_frame()["monotone_proved"].sum()),
        "chosen_proved": held.model_.member.errors["monotone_proved"],
        "warned": sum("monotone" in str(warning.message) for warning in caught),
        "free_seconds": free_seconds,
        "seconds": seconds,
    }


def report() -> None:
    runs = pd.read_csv(PATH).assign(ratio=lambda runs: runs["error"] / runs["free_error"])
    runs = pd.concat([runs, runs.assign(problem="all")])
    means = dict.fromkeys(["free_error", "ratio", "free_seconds", "seconds"], geometric_mean)
    sums = dict.fromkeys(["networks", "broken", "proved", "chosen_proved", "warned"], "sum")
    table = runs.groupby("problem", sort=False).agg(means | {"free_falling": "max"} | sums)
    print_table("With true constraints, against none", table.reset_index())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", nargs="*", choices=CASES, default=list(CASES))
    parser.add_argument("--seeds", nargs="*", type=int, default=[1, 2, 3])
    arguments = parser.parse_args()
    RBFRegressor().fit(np.linspace(0, 1, 30)[:, None] ** [1, 2], np.arange(30) % 7)  # Compile.
    for seed in arguments.seeds:
        for name in arguments.problems:
            store(PATH, measure(name, seed), ["problem", "seed"])
    report()


if __name__ == "__main__":
    main()
