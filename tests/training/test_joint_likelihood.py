import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from rbfront.training.knowledge.covariance import JointCovariance, KnownSlopes
from rbfront.training.knowledge.likelihood import JointEvaluation, JointLikelihood
from rbfront.tuning.dense.likelihood import Covariance
from rbfront.tuning.samples import Samples

RUNS, INPUTS = 7, 3


def some_slopes(rng):
    runs, columns = np.nonzero(rng.random((RUNS, INPUTS)) < 0.7)
    return KnownSlopes(runs, columns, np.eye(INPUTS)[columns], rng.normal(size=len(runs)))


@given(st.integers(0, 10**6), st.floats(0, 3))
def test_the_covariance_is_that_of_differences_of_the_kernel(seed, roughness):
    rng = np.random.default_rng(seed)
    places, metric = rng.normal(size=(RUNS, INPUTS)), rng.normal(size=(2, INPUTS)) / 2
    slopes, step = some_slopes(rng), 1e-4
    at, moves = places[slopes.runs], step * slopes.directions
    points = np.vstack([places, at + moves, at - moves])
    s = (((points[:, None] - points) @ metric.T) ** 2).sum(axis=2)
    kernel = np.exp(-2 * s / (1 + np.sqrt(1 + roughness * s))) + 1 + 0.3 * points @ points.T
    own, ahead, behind = np.split(np.eye(len(points)), [RUNS, RUNS + len(at)])
    observe = np.vstack([own, (ahead - behind) / (2 * step)])

    joint = JointCovariance(places, slopes, Covariance(metric, roughness, 0.3, 0.0), bias=True)

    # Second differences keep about seven digits.
    assert_allclose(joint.matrix(), observe @ kernel @ observe.T, atol=1e-4)


def test_moves_are_those_of_the_matrix():
    rng = np.random.default_rng(0)
    (places, shift), (metric, turn) = rng.normal(size=(2, RUNS, 3)), rng.normal(size=(2, 2, 3)) / 2
    slopes = some_slopes(rng)
    weights = rng.normal(size=RUNS + len(slopes.runs))

    def joint(h):
        covariance = Covariance(metric + h * turn, 0.7, 0.3, 0.0)
        return JointCovariance(places + h * shift, slopes, covariance, bias=True)

    moved = joint(0).moved(weights, shift[None], (metric.T @ turn + turn.T @ metric)[None])

    assert_allclose(moved[0], (joint(1e-6).matrix() - joint(-1e-6).matrix()) @ weights / 2e-6, 1e-5)


def test_the_gradient_of_the_likelihood_matches_finite_differences():
    rng = np.random.default_rng(1)
    rows = rng.normal(size=(INPUTS, RUNS)), rng.normal(size=(1, RUNS)), rng.uniform(0.5, 2, RUNS)
    samples = Samples(*rows, "linear", warpable=np.ones(INPUTS, bool))
    likelihood = JointLikelihood(samples, RUNS, np.ones(1, bool), some_slopes(rng), np.arange(3))
    shapes = dict.fromkeys(("scale", "trend", "roughness", "noise", "target_bends"), (1, 1))
    shapes |= dict.fromkeys(("relevance", "slope_noise", "bends"), (1, 3)) | {"map": (2, 3)}
    values = {name: rng.normal(-0.5, 0.5, shape) for name, shape in shapes.items()}

    def change(name, step):
        ends = (
            JointEvaluation(likelihood, values | {name: values[name] + s}) for s in (step, -step)
        )
        return np.subtract(*(end.value for end in ends))

    expected = [
        change(name, 1e-5 * step.reshape(shape)) / 2e-5
        for name, shape in shapes.items()
        for step in np.eye(np.prod(shape))
    ]

    assert_allclose(JointEvaluation(likelihood, values).derivatives()[0], expected, atol=1e-5)
