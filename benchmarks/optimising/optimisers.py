"""Each optimiser as `(function, bounds, budget, seed)`, with its own first design."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import differential_evolution
from scipy.stats import norm, qmc

Function = Callable[[np.ndarray], Any]
Bounds = list[tuple[float, float]]


def rbfront(function: Function, bounds: Bounds, budget: int, seed: int) -> None:
    from rbfront import minimize

    minimize(function, bounds, budget, random_state=seed, verbose=False)


def soogo(function: Function, bounds: Bounds, budget: int, seed: int) -> None:
    from soogo import dycors

    dycors(lambda rows: np.array([function(x) for x in rows]), bounds, budget, seed=seed)


def bobyqa(function: Function, bounds: Bounds, budget: int, seed: int) -> None:
    """From the middle of the box for seed 0, and from a random point for the others."""
    import pybobyqa

    low, high = np.transpose(bounds)
    start = np.random.default_rng(seed).uniform(low, high) if seed else (low + high) / 2
    np.random.seed(seed)  # noqa: NPY002, as its restarts draw from the global generator
    options = {"seek_global_minimum": True, "scaling_within_bounds": True, "do_logging": False}
    pybobyqa.solve(function, start, bounds=(low, high), maxfun=budget, **options)


def optuna_study(seed: int) -> Any:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    sampler = optuna.samplers.GPSampler(seed=seed, deterministic_objective=True)
    return optuna.create_study(sampler=sampler)


def optuna_point(trial: Any, bounds: Bounds) -> np.ndarray:
    return np.array([trial.suggest_float(f"x{k}", *ends) for k, ends in enumerate(bounds)])


def optuna(function: Function, bounds: Bounds, budget: int, seed: int) -> None:
    optuna_study(seed).optimize(lambda trial: function(optuna_point(trial, bounds)), budget)


def kriging(function: Function, bounds: Bounds, budget: int, seed: int) -> None:
    """Expected improvement times the chance of feasibility, on one of SMT's models an output."""
    from smt.surrogate_models import KRG

    warnings.simplefilter("ignore")
    d, rng = len(bounds), np.random.default_rng(seed)
    points, outputs = qmc.LatinHypercube(d, seed=rng).random(2 * d + 2), []
    while True:
        outputs += [
            np.hstack(function(x)) for x in qmc.scale(points, *np.transpose(bounds))[len(outputs) :]
        ]
        if len(outputs) == budget:
            return
        table, models = np.array(outputs), []
        for column in table.T:
            models.append(KRG(n_start=1, print_global=False))
            models[-1].set_training_values(points, column)
            models[-1].train()
        best = table[table[:, 1:].max(axis=1) <= 0, 0].min(initial=np.inf)
        search = {"maxiter": 60, "popsize": 20, "tol": 0, "polish": False, "updating": "deferred"}
        found = differential_evolution(
            _shortfall, [(0, 1)] * d, (models, best), vectorized=True, seed=rng, **search
        )
        points = np.vstack([points, found.x])


def _shortfall(columns: np.ndarray, models: list[Any], best: float) -> np.ndarray:
    """Minus the logarithm of the constrained expected improvement."""
    means = np.array([model.predict_values(columns.T).ravel() for model in models])
    variances = np.array([model.predict_variances(columns.T).ravel() for model in models])
    deviations = np.sqrt(variances.clip(1e-30))
    logs = norm.logcdf(-means[1:] / deviations[1:]).sum(axis=0)
    if np.isfinite(best):
        z = (best - means[0]) / deviations[0]
        near = np.log((z * norm.cdf(z) + norm.pdf(z)).clip(1e-300))
        logs += np.log(deviations[0]) + np.where(z > -30, near, norm.logpdf(z) - np.log(z * z))
    return -logs


OPTIMISERS = {each.__name__: each for each in (rbfront, soogo, bobyqa, optuna, kriging)}
