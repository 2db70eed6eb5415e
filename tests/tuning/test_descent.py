import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import least_squares
from tuning.plain import CENTERS, PENALTY, squares, two_hills

from rbfront import RBFRegressor
from rbfront.tuning.clock import Clock
from rbfront.tuning.fit import Fit
from rbfront.tuning.objective import Penalty
from rbfront.tuning.workspace import Stop

METHODS = ["levenberg-marquardt", "l-bfgs"]
PLAIN, PENALISED = (0.0, Penalty(np.zeros(2))), (0.1, PENALTY)


@pytest.mark.parametrize("n_radii", [1, 2], ids=["sphere", "axis"])
@pytest.mark.parametrize(
    ("method", "log_loss", "priors"),
    [(method, False, priors) for method in METHODS for priors in (PLAIN, PENALISED)]
    + [("l-bfgs", True, PENALISED)],
)
def test_descent_ends_where_scipys_least_squares_does(method, log_loss, priors, n_radii):
    samples, centers, radii = two_hills(90, log_loss), CENTERS + 0.2, np.full((2, n_radii), 1.3)
    fit = Fit(samples, centers, radii, None, *priors)
    assert fit.tune(method, 500, tolerance=1e-14) in (Stop.CONVERGED, Stop.NO_DESCENT)

    def parts(x):  # SciPy tunes the weights too, where we project them out.
        return x[:4].reshape(2, 2), np.exp(x[4:-10].reshape(2, -1)), x[-10:].reshape(5, 2)

    start = np.concatenate([centers.ravel(), np.log(radii).ravel(), np.zeros(10)])
    tight = {"ftol": 1e-14, "xtol": 1e-14, "gtol": 1e-14}
    oracle = least_squares(lambda x: squares(samples, *parts(x), *priors), start, **tight)
    assert fit.value == pytest.approx(2 * oracle.cost, rel=1e-9)
    network = fit.network()
    ours = network.centers, network.radii, np.vstack([network.weights, network.trend])
    for part, expected in zip(ours, parts(oracle.x), strict=True):
        assert_allclose(part, expected, atol=1e-4)  # A value fixes its point to half the digits.


@pytest.mark.parametrize("n_rows", [100, 1000], ids=["one batch", "ragged batches"])
def test_annealing_ends_near_the_least_of_the_whole_objective(n_rows):
    samples, centers, radii = two_hills(n_rows), CENTERS + 0.5, np.full((2, 2), 1.5)
    priors = 5.0, PENALTY.times(100)  # So strong that a batch's wrong share of them would show
    fit = Fit(samples, centers, radii, None, *priors)
    before = fit.value
    fit.anneal(1500, 0.05, Clock(np.inf))

    def parts(x):
        return x[:4].reshape(2, 2), np.exp(x[4:8].reshape(2, 2)), x[8:].reshape(5, 2)

    start = np.concatenate([centers.ravel(), np.log(radii).ravel(), np.zeros(10)])
    least = 2 * least_squares(lambda x: squares(samples, *parts(x), *priors), start).cost
    assert before > 1.2 * least and fit.value == pytest.approx(least, rel=2e-3)


def test_annealing_that_is_cut_short_leaves_the_network_as_it_was():
    fit = Fit(two_hills(), CENTERS + 0.2, np.ones((2, 1)))
    fit.anneal(100, 0.1, Clock(0))
    assert_array_equal(fit.centers, CENTERS + 0.2)


@pytest.mark.parametrize("method", METHODS)
def test_descent_does_not_move_once_the_clock_has_expired(method):
    fit = Fit(two_hills(), CENTERS + 0.2, np.ones((2, 1)))
    assert fit.tune(method, 100, clock=Clock(0)) is Stop.CLOCK
    assert_array_equal(fit.centers, CENTERS + 0.2)


@pytest.mark.parametrize("method", METHODS)
def test_descent_says_why_it_stopped(method):
    fit = Fit(two_hills(), CENTERS + 0.2, np.ones((2, 1)))
    assert fit.tune(method, 1) is Stop.STEP_LIMIT
    assert fit.tune(method, 500, tolerance=1e-2) is Stop.CONVERGED
    assert fit.tune(method, 500, tolerance=-1) is Stop.NO_DESCENT  # No gain is small enough.
    overflowing = Fit(two_hills(), CENTERS, np.full((2, 1), 1e-200))
    assert overflowing.tune(method, 1) is Stop.NON_FINITE


@pytest.mark.parametrize("seed", range(3))
def test_one_unit_reaches_nists_certified_fit_of_eckerle4(shared_data, seed):
    y, x = np.loadtxt(shared_data / "Eckerle4.dat", skiprows=60).T
    one_gaussian = {"shape": "sphere", "trend": "none", "min_units": 1, "max_units": 1}
    model = RBFRegressor(**one_gaussian, regularization=0, effort=0.05, random_state=seed)
    residuals = y - model.fit(x[:, None], y).predict(x[:, None])
    assert residuals @ residuals == pytest.approx(1.4635887487e-3, rel=5e-7)
