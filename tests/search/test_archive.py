"""The race for a place among the elites, the guard, and the six operators that make children."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from tuning.plain import CENTERS, two_hills

from rbfront.network import Network
from rbfront.search import Memetic
from rbfront.search.base import Problem, Round, State
from rbfront.search.memetic import variation
from rbfront.search.memetic.archive import Archive
from rbfront.search.memetic.guard import Guard, probes_between
from rbfront.search.memetic.lending import Loan
from rbfront.search.memetic.policy import Policy
from rbfront.search.memetic.schedule import Plan
from rbfront.tuning.fit import Fit
from rbfront.tuning.priors import Priors
from rbfront.tuning.samples import Samples

PROBLEM, PLAN = Problem(two_hills()), Plan(tuple(range(7)))


@pytest.fixture(scope="module")
def grown():
    return Memetic().advance(PROBLEM, State(), Round(np.random.default_rng(0), plan=PLAN))


def archive_of(state, seed=0, **rules):
    round = Round(np.random.default_rng(seed), plan=PLAN)
    return Archive(Policy(**rules), PROBLEM, state, round, Loan())


def lost(network):
    """Units far from every row have no gradient, so tuning cannot bring them back."""
    return replace(network, centers=network.centers + 1e3)


def test_a_better_child_replaces_the_elite_and_leaves_the_state_alone(grown):
    state = replace(grown, elites=grown.elites | {2: (poor := lost(grown.elites[2]))})
    archive = archive_of(state)
    assert archive.race(replace(poor, centers=CENTERS + 0.2, radii=np.ones((2, 2))), 6)
    assert_allclose(archive.elites[2].centers, CENTERS, atol=0.1)
    assert state.elites[2] is poor


def test_a_worse_child_changes_nothing_and_is_dropped_early(grown):
    child = replace(grown.elites[2], centers=np.full((2, 2), 2.0), radii=np.full((2, 2), 0.05))
    archive = archive_of(grown, hope=0)
    patient = archive_of(grown, hope=0, drop_hopeless=False)
    assert not archive.race(child, 12)
    assert archive.elites[2] is grown.elites[2]
    patient.race(child, 12)
    assert archive.work < patient.work


@pytest.mark.parametrize("operator", variation.RATES)
@pytest.mark.parametrize("size", [1, 4, 6])
def test_an_operator_makes_a_new_network_of_the_size_asked_for_from_its_seed(grown, operator, size):
    children = [operator(archive_of(grown, seed), size) for seed in (0, 0, 1, 2, 3)]
    assert {child.radii.shape for child in children} == {(size, 2)}
    assert_array_equal(children[0].radii, children[1].radii)
    assert any(not np.array_equal(child.radii, grown.elites[size].radii) for child in children)


def units(*networks):
    return {tuple(center) for network in networks for center in network.centers}


@pytest.mark.parametrize("seed", range(4))
def test_each_operator_keeps_what_it_should_of_its_parents(grown, seed):
    def child(operator):
        return operator(archive_of(grown, seed), 4)

    elite, rows = grown.elites[4], {tuple(row) for row in PROBLEM.samples.inputs.T}
    others = units(*(network for network in grown.elites.values() if network is not elite))
    assert units(child(variation.borrow)) <= others | rows
    assert units(moved := child(variation.move)) <= units(elite) | rows and units(moved) & rows
    assert units(mixed := child(variation.recombine)) <= units(elite) | others | rows
    assert units(mixed) & units(elite)
    assert not units(child(variation.overgrow)) & units(elite)  # All have settled anew.
    assert 0 < np.abs(child(variation.shake).centers - elite.centers).max() < 4
    widened = child(variation.widen)
    assert units(widened) == units(elite) and (widened.radii > 1.2 * elite.radii).all()


def test_the_guard_pulls_a_spike_between_rows_back_into_range():
    x = np.r_[-1:-0.3:10j, 0.3:1:10j][None]
    samples = Samples(x, np.exp(-((x / 0.25) ** 2)), np.ones(20), "constant")  # At most 0.24
    probes = probes_between(x, lambda points: abs(points[0]) < 0.5, np.random.default_rng(0))
    assert probes.size > 0 and np.abs(probes).max() < 0.5
    level = Network(np.zeros((0, 1)), np.ones((0, 1)), np.zeros((0, 1)), [[0.0]])
    guard, fit = Guard(probes, samples, level), Fit(samples, np.zeros((1, 1)), np.array([[0.25]]))
    assert guard.rejects(fit.network())
    restrained = guard.restrained(fit, Priors(), lambda fit: fit.tune("l-bfgs", 18))
    assert restrained.outputs(probes).max() < 1.3 * samples.targets.max()
