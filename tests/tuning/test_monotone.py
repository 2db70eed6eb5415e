"""Slopes, their search and their proof, against finite differences, grids and SciPy."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import LinearConstraint, minimize

from rbfront.network import Network
from rbfront.network.coordinates import Coordinates
from rbfront.network.warps import Spline
from rbfront.tuning.clock import Clock
from rbfront.tuning.monotone.box import Box, Choice
from rbfront.tuning.monotone.constrained import Constraint
from rbfront.tuning.monotone.inequalities import shortest_within
from rbfront.tuning.monotone.proving import prove
from rbfront.tuning.monotone.searching import SEARCH, least_slopes
from rbfront.tuning.monotone.slopes import Sites, Slopes
from rbfront.tuning.monotone.splines import least_slope
from rbfront.tuning.samples import Samples

SQUARE = Box(np.full(2, -1.5), np.full(2, 1.5))
GRID = np.reshape(np.meshgrid(*[np.linspace(-1.5, 1.5, 201)] * 2), (2, -1))
FIRST = np.array([1.0, 0.0])


def random_network(seed, roughness=0.0, map_rows=0, n_inputs=2):
    rng, d = np.random.default_rng(seed), map_rows or n_inputs
    units = rng.normal(size=(5, d)), rng.uniform(0.5, 2, (5, d))
    linear = rng.normal(size=(5, 1)), rng.normal(size=(1 + n_inputs, 1))
    matrix = rng.normal(size=(map_rows, n_inputs))
    return Network(*units, *linear, roughness, Coordinates(matrix=matrix))


def tilted(network, amount):
    return replace(network, trend=network.trend + amount * np.eye(len(network.trend))[:, [1]])


@pytest.mark.parametrize("roughness", [0.0, 3.0])
def test_slopes_and_their_derivatives_match_finite_differences(roughness):
    network, signs, h = random_network(0, roughness, 2, 3), np.array([1.0, 0.0, -1.0]), 1e-6
    sites = Sites(np.random.default_rng(1).normal(size=(3, 4)), np.array([0, 2, 0, 2]))

    def oracle(network, points=sites.points):
        return (network.gradient(points)[:, 0] * signs)[np.arange(4), sites.along]

    slopes, nudge = Slopes(network, signs), h * np.eye(1, 10).reshape(5, 2)
    values, gradient = slopes.with_gradient(sites)
    assert_allclose(values, oracle(network), atol=1e-12)
    assert_allclose(network.coefficients[:, 0] @ slopes.by_coefficients(sites), values, atol=1e-12)
    changes = [
        (gradient[1], oracle(network, sites.points + h * np.eye(3)[:, [1]])),
        (slopes.by_units(sites)[0, 0], oracle(replace(network, centers=network.centers + nudge))),
        (slopes.by_units(sites)[0, 2], oracle(replace(network, radii=network.radii * (1 + nudge)))),
    ]
    for derivative, moved in changes:
        assert_allclose(derivative, (moved - values) / h, atol=1e-4)


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([0.0, 4.0]), st.integers(0, 2))
def test_a_proof_tells_a_slight_fall_from_a_slight_rise(seed, roughness, map_rows):
    network = random_network(seed, roughness, map_rows)
    least = network.gradient(GRID)[:, 0, 0].min()  # The true least is a little lower.
    falling, rising = (Slopes(tilted(network, by - least), FIRST) for by in (-1e-9, 0.05))
    assert not prove(falling, SQUARE, 1e7, Clock())[0]
    assert prove(rising, SQUARE, 1e7, Clock())[0]


@pytest.mark.parametrize("roughness", [0.0, 4.0])
def test_neither_proof_nor_search_overlooks_a_narrow_unit(roughness):
    spike = np.array([[0.3123, -0.771]]), np.full((1, 2), 1e-3), np.array([[2e-3]])
    slopes = Slopes(Network(*spike, np.array([[0.0], [1.0], [0.0]]), roughness), FIRST)
    assert not prove(slopes, SQUARE, 1e7, Clock())[0]
    assert (
        least_slopes(slopes, SQUARE, Sites.nowhere(2), SEARCH, np.random.default_rng(0))[1].min()
        < 0
    )


def test_a_proof_covers_each_state_of_a_choice_and_nothing_between():
    dip = np.array([[0.0, 0.0]]), np.array([[1.0, 0.2]]), np.array([[5.0]])
    slopes = Slopes(Network(*dip, np.array([[0.0], [1.0], [0.0]])), FIRST)
    for states, holds in (([-1.5, 1.5], True), ([-1.5, 0.0, 1.5], False)):
        box = replace(SQUARE, choices=(Choice(np.array([1]), np.array([states])),))
        assert prove(slopes, box, 1e7, Clock())[0] is holds


def test_the_shortest_point_within_inequalities_is_the_one_that_scipy_finds():
    rng = np.random.default_rng(2)
    normals, needs = rng.normal(size=(6, 5)), rng.normal(size=5) + 0.5
    oracle = minimize(
        lambda x: x @ x, np.zeros(6), constraints=LinearConstraint(normals.T, needs), tol=1e-12
    )
    assert_allclose(shortest_within(normals, needs)[0], oracle.x, atol=1e-4)


def test_a_splines_least_slope_is_that_on_a_fine_grid():
    coefficients = np.append(np.random.default_rng(3).normal(size=7), 0.0) / 5
    on_grid = Spline(tuple(coefficients)).slope(np.linspace(-2, 3, 100_001)).min()
    assert least_slope(coefficients, -2, 3) == pytest.approx(on_grid, abs=1e-6)


def test_a_spline_that_turns_back_is_made_to_rise():
    network = random_network(4, 1.0, 2)
    splines = np.array([[0.1, 0.2, 0.6], [0.0, 0.9, 0.0]])
    network = replace(network, coordinates=replace(network.coordinates, splines=splines))
    assert network.coordinates.spline(0).slope(GRID[0]).min() < 0
    inputs = GRID[:, ::397]
    samples = Samples(inputs, network.outputs(inputs) + 0.05, np.ones(inputs.shape[1]), "linear")
    held, proved = Constraint(FIRST, SQUARE, samples).applied(network, 5, 1e7, Clock())
    assert proved
    assert held.gradient(GRID)[:, 0, 0].min() >= 0
    assert held.n_params == network.n_params
