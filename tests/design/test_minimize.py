import math

import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal

from rbfront import minimize

SQUARE = [(-2, 2), (-2, 2)]


def bowl(x):
    return (x[0] - 0.6) ** 2 + 3 * (x[1] + 0.4) ** 2


def test_it_finds_a_minimum_of_branin():
    def branin(x):
        valley = x[1] - 5.1 * x[0] ** 2 / (4 * np.pi**2) + 5 * x[0] / np.pi - 6
        return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x[0]) + 10

    result = minimize(branin, [(-5, 10), (0, 15)], 35, random_state=0)
    assert result.success and result.nfev == 35 and result.fun < 0.397887 + 0.01
    assert_array_equal(result.y, [branin(x) for x in result.X])
    assert result.fun == branin(result.x) == result.y.min()
    assert "Made 35 runs" in repr(result)


def test_it_finds_a_small_feasible_disc_and_its_best_edge():
    result = minimize(
        lambda x: (x.sum(), [np.sum((x - 1.2) ** 2) - 0.09]), SQUARE, 22, random_state=0
    )
    assert result.success and result.maxcv == 0
    assert_allclose(result.fun, 2.4 - 0.3 * np.sqrt(2), atol=0.01)


def test_nothing_feasible_is_no_success():
    result = minimize(lambda x: (0.0, 1 + bowl(x)), SQUARE, 8, random_state=0)
    assert not result.success and result.maxcv == result.constraints.min()


def test_it_handles_every_kind_of_input():
    def cost(x):
        metal = {"tin": 1, "iron": 0, "zinc": 2}[x["metal"]]
        return (math.log10(x["rate"]) + 4) ** 2 + len(range(abs(x["teeth"] - 9))) ** 2 / 9 + metal

    bounds = {"rate": (1e-6, 1, "log"), "teeth": range(3, 20), "metal": ["tin", "iron", "zinc"]}
    best = minimize(cost, bounds, 35, random_state=0).x
    assert (best["teeth"], best["metal"]) == (9, "iron") and 0.7e-4 < best["rate"] < 1.4e-4


def test_noise_does_not_trap_it():
    rng = np.random.default_rng(0)
    result = minimize(lambda x: bowl(x) + 0.3 * rng.normal(), SQUARE, 45, random_state=0)
    assert np.median([bowl(x) for x in result.X[-15:]]) < 0.3


def test_runs_that_raise_are_kept_and_avoided():
    def fragile(x):
        if x[0] > 0.9 or x[1] > 0.5:
            raise ArithmeticError("no convergence")
        return bowl(x)

    with pytest.warns(UserWarning, match="no convergence"):
        result = minimize(fragile, SQUARE, 28, random_state=0)
    assert result.fun < 0.01 and np.isnan(result.y).sum() < 14
    assert_array_equal(["no convergence" in (e or "") for e in result.errors], np.isnan(result.y))


@pytest.mark.parametrize("fun", [lambda x: x.misspelt, lambda x: None])
def test_a_function_that_never_works_stops_at_once(fun):
    with pytest.raises(RuntimeError, match="All 5 runs raised"):
        minimize(fun, SQUARE, 100)


def test_an_interrupt_loses_no_run_and_can_be_resumed():
    calls = []

    def interrupted(x):
        calls.append(x)
        if len(calls) == 4:  # Within the first batch
            raise KeyboardInterrupt
        return bowl(x)

    with pytest.warns(UserWarning, match="Interrupted after 3 runs"):
        first = minimize(interrupted, SQUARE, 12, random_state=0)
    second = minimize(interrupted, SQUARE, 12, random_state=0, resume=first)
    assert not first.success and second.success
    assert_array_equal(second.X, calls[:3] + calls[4:])
    assert second.nfev == 12


def test_batches_are_repeatable_and_show_progress(capsys):
    with parallel_config(backend="threading"):
        a, b = (minimize(bowl, SQUARE, 16, n_jobs=3, random_state=0, verbose=v) for v in (0, 1))
    assert_array_equal(a.X, b.X)
    assert a.fun < 0.01 and "Run 16 of 16: best" in capsys.readouterr().err


@pytest.mark.parametrize("outcome", [(7.5, 1, 2), (7.5, {"stress": 1}), np.array([7.5, 1])])
def test_a_result_of_the_wrong_form_costs_one_run_and_is_shown(outcome):
    calls = []
    with pytest.raises(TypeError, match=r"must return a number or .* gave .*7\.5"):
        minimize(lambda x: calls.append(x) or outcome, [(0, 1)] * 2, 12)
    assert len(calls) == 1
