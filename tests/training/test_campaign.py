from dataclasses import dataclass, replace

import numpy as np
import pytest

from rbfront.network import Network
from rbfront.search import Memetic
from rbfront.search.base import Problem, Search, State
from rbfront.training.campaign import Standing, campaign
from rbfront.training.runs import Run
from rbfront.tuning.clock import Clock
from rbfront.tuning.samples import Samples

ROWS = np.arange(60)
FOLDS = (ROWS[20:], ROWS[:20]), (ROWS[:50], ROWS[50:])


@dataclass(frozen=True)
class Gossip(Search):
    """Each island delivers a constant of its own, and records the ones that it is sent."""

    @property
    def n_islands(self):
        return 3

    def advance(self, problem, state, round):
        none = np.zeros((0, 1))
        elites = state.elites or {0: Network(none, none, none, [[round.rng.random()]])}
        row = {"heard": {elite.bias[0] for elite in round.immigrants}, "draw": round.rng.random()}
        return State(elites, (*state.history, row), finished=state.generations_done == 2)


def runs_of(search, folds=FOLDS, **settings):
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, (1, len(ROWS)))
    samples = Samples(x, np.sin(6 * x) + np.sin(x * x), rng.uniform(0.5, 1.5, len(ROWS)), "linear")
    return [Run(search, Problem(samples, **settings), *fold) for fold in [(), *folds]]


def rounds(runs, standing=None, seconds=np.inf):
    return list(campaign(runs, standing or Standing.start(runs, 0), None, Clock(seconds)))


def constants(standing):
    return [[state.elites[0].bias[0] for state in islands] for islands in standing.states]


def test_elites_go_round_the_islands_and_out_of_folds_but_never_into_them():
    standing, _ = rounds(runs_of(Gossip()))[-1]
    own = constants(standing)
    for run, islands in enumerate(standing.states):
        for island, senders in enumerate([(1, 2), (0,), (1,)]):
            expected = {own[run][sender] for sender in senders}
            if run == 0:
                expected |= {fold[island] for fold in own[1:]}
            assert [row["heard"] for row in islands[island].history] == [set(), expected, expected]


def test_each_run_island_and_round_has_random_numbers_of_its_own():
    standing, _ = rounds(runs_of(Gossip()))[-1]
    draws = {row["draw"] for run in standing.states for state in run for row in state.history}
    assert len(draws) == 3 * 3 * 3


def test_the_loss_is_the_weighted_mean_over_all_held_out_rows():
    runs = runs_of(Gossip())
    standing, losses = rounds(runs)[-1]
    samples, held_out = runs[0].whole.samples, np.r_[:20, 50:60]
    predicted = np.repeat([fold[0] for fold in constants(standing)[1:]], [20, 10])
    errors = (samples.targets[0, held_out] - predicted) ** 2
    assert losses == {0: pytest.approx(np.average(errors, weights=samples.weights[held_out]))}


def test_with_no_time_there_is_still_one_round():
    assert [standing.rounds_done for standing, _ in rounds(runs_of(Gossip()), seconds=0)] == [1]


def test_a_good_network_on_one_memetic_island_reaches_the_first():
    def search(islands, effort, standing=None):
        return rounds(runs_of(Memetic(islands), (), max_units=7, effort=effort), standing)[-1][0]

    def error(standing):
        samples = runs_of(Memetic())[0].whole.samples
        return np.mean((standing.lead.elites[7].outputs(samples.inputs) - samples.targets) ** 2)

    good, found = search(1, 0.3), search(1, 0.01).lead
    # Units far from every row have no gradient, so tuning alone cannot bring them back.
    lost = {m: replace(net, centers=net.centers + 1e3) for m, net in found.elites.items()}
    poor = replace(found, elites=lost)
    alone = search(3, 1e-6, Standing(0, ((poor, poor, poor),)).reopened())
    helped = search(3, 1e-6, Standing(0, ((poor, good.lead, poor),)).reopened())
    assert error(helped) < error(alone) / 100
