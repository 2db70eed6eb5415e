"""Growing and pruning pick what refitting every possibility would pick."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from tuning.plain import basis, ridge_weights, two_hills

from rbfront.search.memetic.resizing import add_best, grow, prune
from rbfront.tuning.fit import Fit

RIDGE = 0.01
SAMPLES = two_hills()


def units(count, seed):
    rng = np.random.default_rng(seed)
    return rng.uniform(-2, 2, (count, 2)), rng.uniform(0.5, 2, (count, 2))


def objective(centers, radii):
    weights = ridge_weights(SAMPLES, centers, radii, RIDGE)
    residuals = SAMPLES.targets.T - basis(SAMPLES, centers, radii) @ weights
    return SAMPLES.weights @ (residuals**2).sum(axis=1) + RIDGE * (weights**2).sum()


@pytest.mark.parametrize("seed", range(5))
def test_adding_units_is_forward_selection(seed):
    centers, radii = units(16, seed)
    chosen = [0, 1]
    for _ in range(4):
        trials = ([*chosen, j] for j in range(16) if j not in chosen)
        chosen = min(trials, key=lambda trial: objective(centers[trial], radii[trial]))

    fit = Fit(SAMPLES, centers[:2], radii[:2], ridge=RIDGE)
    assert_array_equal(add_best(fit, centers[2:], radii[2:], 4).centers, centers[chosen])


@pytest.mark.parametrize("seed", range(5))
def test_pruning_is_backward_elimination(seed):
    centers, radii = units(8, seed)
    kept = list(range(8))
    for _ in range(4):
        trials = ([k for k in kept if k != j] for j in kept)
        kept = min(trials, key=lambda trial: objective(centers[trial], radii[trial]))

    pruned = prune(Fit(SAMPLES, centers, radii, ridge=RIDGE), 4, np.random.default_rng(0))
    assert_array_equal(pruned.centers, centers[kept])
    expected = ridge_weights(SAMPLES, centers[kept], radii[kept], RIDGE)
    assert_allclose(np.vstack([pruned.weights, pruned.trend]), expected, atol=1e-9)


@pytest.mark.parametrize("log_loss", [False, True])
def test_new_units_leave_the_outputs_as_they_were(log_loss):
    samples, rng = two_hills(log_loss=log_loss), np.random.default_rng(0)
    fit = Fit(samples, *units(2, 0), rng.normal(size=(5, 2)), RIDGE)
    grown = grow(fit, 3, rng)
    assert grown.n_units == 5
    assert_allclose(grown.outputs(samples.inputs), fit.network().outputs(samples.inputs))
