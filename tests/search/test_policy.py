"""What the default search plans, given what it has seen."""

from dataclasses import replace

import numpy as np
import pytest

from rbfront.network import Network
from rbfront.search.base import Problem, State
from rbfront.search.memetic.policy import Policy
from rbfront.search.memetic.schedule import Evidence, Memory, Spent, ladder
from rbfront.tuning.hints import Hints
from rbfront.tuning.losses.log_loss import LogLoss
from rbfront.tuning.samples import Samples

GROWN = (Spent(1.0, 0.0, 5e7),) * 2
HINTS = Hints(np.ones(3, bool), np.zeros(3), np.ones(1, bool), np.zeros(1))
LONG = {"rows": 1800, "hints": HINTS}
ANNEALED = LONG | {"rows": 5000}
FLAT = dict.fromkeys(range(9), 0.5)
THINNED = FLAT | dict.fromkeys((10, 12, 16, 20, 25), 0.5)
FALLING = {size: 0.5 * 0.9**size for size in range(9)}


def problem(rows=1000, inputs=3, classes=False, **settings):
    samples = Samples(np.zeros((inputs, rows)), np.zeros((1, rows)), np.ones(rows))
    return Problem(replace(samples, loss=LogLoss()) if classes else samples, **settings)


def network(m):
    return Network(np.zeros((m, 3)), np.ones((m, 1)), np.zeros((m, 1)), np.zeros((0, 1)))


def plan(errors, rounds=GROWN, off=None, first_generation=0, dense=None, **settings):
    """`dense` is the error of a dense network, if there is one."""
    elites = {m: network(m) for m in errors}
    memory = Memory(tuple(errors[m] ** 2 for m in sorted(errors)), rounds)
    state = State(elites, memory=memory, first_generation=first_generation)
    if dense:
        state, errors = replace(state, population=(network(0), network(800))), errors | {800: dense}
    seen = Evidence(problem(**settings), state, {m: error**2 for m, error in errors.items()})
    return Policy(**{off: False} if off else {}).plan(seen)


def test_the_ladder_holds_the_sizes_asked_for_and_a_third_of_the_rows_at_most():
    assert ladder(problem(max_units=13)) == list(range(14))
    assert ladder(problem(rows=60)) == [*range(9), 10, 12, 16, 20, 21]
    assert ladder(problem(min_units=11, max_units=45))[9:] == [10, 11, 12, 16, 20, 25, 32, 40, 45]
    assert ladder(problem(inputs=0)) == [0]


def test_the_front_grows_while_its_largest_size_is_its_best():
    growing = plan(FALLING)
    assert growing.sizes == (*range(9), 10, 12) and growing.focus == 8 and not growing.breeding


def test_a_flat_front_is_bred_unless_a_size_was_asked_for():
    assert plan(FLAT).sizes[-1] == 8 and plan(FLAT).breeding > 0
    assert plan(FLAT, max_units=20).sizes[-1] == 14


def test_breeding_goes_on_only_while_it_pays():
    assert plan(FLAT, (*GROWN, Spent(0.55, 2e7, 2e7))).breeding == 3e7
    assert plan(FLAT, (*GROWN, Spent(0.505, 2e7, 2e7))).last
    assert plan(FLAT, off="breed_late").last


def test_clean_data_is_bred_until_the_budget_is_spent():
    precise = dict.fromkeys(range(9), 1e-3)
    assert plan(precise, (*GROWN, Spent(1e-3, 2e7, 2e7))).breeding > 0
    assert plan(precise, (*GROWN, Spent(1e-3, 2e9, 2e9))).last


def test_an_exact_fit_ends_the_search():
    assert plan(dict.fromkeys(range(9), 1e-9)).last


@pytest.mark.parametrize(
    ("rule", "errors", "settings"),
    [
        ("clean_if_precise", dict.fromkeys(range(9), 0.005), {}),
        ("clean_if_falling", {size: error / 5 for size, error in FALLING.items()}, {}),
        ("clean_if_capped", FALLING, {"max_units": 8}),
    ],
)
def test_each_sign_of_clean_data_suffices_but_not_for_classes(rule, errors, settings):
    assert plan(errors, **settings).clean
    assert not plan(errors, off=rule, **settings).clean
    assert not plan(errors, classes=True, **settings).clean


def test_a_warm_start_first_refits_what_it_has():
    warm = plan(FALLING, first_generation=len(GROWN))
    assert warm.sizes[-1] == 8 and not (warm.breeding or warm.last)


def test_a_dense_regressor_teaches_on_few_rows():
    short = {"rows": 400, "hints": HINTS}
    assert plan(FLAT, **short).taught and Policy().first_plan(problem(**short)).taught
    for other in (
        {"hints": None},
        LONG,
        {"classes": True},
        {"regularization": 0},
        {"off": "teach"},
    ):
        assert not plan(FLAT, **short | other).taught


def test_a_flat_front_grows_on_while_a_dense_regressor_is_better():
    assert plan(FLAT, dense=0.3).sizes[-1] > 8
    for other in ({"dense": 0.49}, {"classes": True}, {"off": "catch_up"}):
        assert plan(FLAT, **{"dense": 0.3} | other).sizes[-1] == 8


def test_on_many_rows_the_size_doubles_while_that_pays():
    assert plan(FLAT, **LONG).stride == 32
    assert plan(FLAT | {32: 0.4}, **LONG).thin == 32
    assert plan(THINNED | {32: 0.4}, **LONG).stride == 64
    assert plan(THINNED | {20: 0.4, 32: 0.45}, **LONG).stride == 64
    assert not plan(THINNED | {7: 0.4, 32: 0.4}, **LONG).stride
    assert plan(FLAT | {32: 0.4}, **LONG, max_units=45).stride == 45
    assert not plan(THINNED | {32: 0.4, 64: 0.4}, **LONG).stride
    for other in ({"rows": 400}, {"hints": None}, {"dense": 0.005}, {"off": "stride"}):
        assert not plan(FLAT, **LONG | other).stride


def test_annealed_strides_go_on_while_they_gain_a_little_and_are_thinned_once():
    assert plan(FLAT, **ANNEALED).anneals
    assert plan(FLAT | {32: 0.49}, **ANNEALED).stride == 64
    assert plan(FLAT | {32: 0.499}, **ANNEALED).thin == 32
    for other in ({"rows": 1800}, {"classes": True}, {"off": "anneal"}):
        assert not plan(FLAT, **ANNEALED | other).anneals


def test_a_steep_front_grows_greedily_to_half_the_first_stride():
    assert plan(FALLING, **ANNEALED).sizes[-1] == 12
    assert plan(FALLING | {10: 0.2, 12: 0.19, 16: 0.18}, **ANNEALED).stride == 32


def test_beside_a_teacher_strides_go_on_only_if_the_first_beats_it():
    first = plan(FLAT, hints=HINTS, dense=0.4)
    assert first.stride == 32 and not first.taught
    ahead = plan(THINNED | {32: 0.3}, hints=HINTS, dense=0.4)
    level = plan(FLAT | {32: 0.4}, hints=HINTS, dense=0.4)
    assert ahead.stride == 64 and not ahead.taught
    assert level.thin == 32 and level.taught and not level.stride


def test_after_the_strides_the_sizes_under_the_best_are_thinned_from_it():
    strode = FLAT | {32: 0.4, 64: 0.3, 120: 0.3}
    thinning = plan(strode, **LONG)
    assert thinning.thin == 64
    assert thinning.sizes == (*range(9), 10, 12, 16, 20, 25, 32, 40, 50, 64, 120)
    assert plan(dict.fromkeys(thinning.sizes, 0.45) | strode, **LONG).last
    assert plan(strode, **LONG, min_units=100).thin == 120
