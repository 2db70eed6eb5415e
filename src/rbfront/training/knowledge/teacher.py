"""What is known of one target, as a function that can be asked anywhere."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rbfront.tuning.clock import Clock
from rbfront.tuning.dense.inducing import Process
from rbfront.tuning.dense.stages import Learner
from rbfront.tuning.hints import Hints
from rbfront.tuning.samples import Samples

MOST_UNITS, _FEWEST_ROWS, _FOLDS = 800, 3, 8


class Teacher(NamedTuple):
    outputs: Callable[[np.ndarray], np.ndarray]  # (1, points) for (inputs, points), all scaled
    loss: float  # The mean squared error on a run that is left out
    inputs: np.ndarray  # Of the runs that it rests on
    n_observations: int  # Values and derivatives
    process: Process | None = None  # One that can draw it, if that is known
    cost: float = 0.0  # Twice the negative log evidence
    zero: float = math.nan  # Where the caller's 0 lies among its outputs


def learn_process(samples: Samples, hints: Hints, clock: Clock) -> tuple[Process, float] | None:
    """With its cost. None if the rows show nothing, or time ran out."""
    varies = np.ptp(samples.targets, axis=1).any()
    if not (varies and samples.n_inputs and samples.n_rows >= _FEWEST_ROWS):
        return None
    learner = Learner(samples, hints, clock)
    if not (glance := learner.glance()):
        return None
    best = learner.pruned(learner.warped(learner.widened(glance)))
    return learner.finished(best), best.cost


def from_values(samples: Samples, hints: Hints, clock: Clock) -> Teacher | None:
    """The ordinary dense network."""
    if not (learned := learn_process(samples, hints, clock)):
        return None
    process, cost = learned
    network = process.network(samples, min(samples.n_rows, MOST_UNITS))
    runs, zero = (samples.inputs, samples.n_rows), hints.target_zeros[0]
    return Teacher(network.outputs, process.left_out_loss, *runs, process, cost, zero)


def beats_values(loss: float, alone: Teacher, samples: Samples, hints: Hints, clock: Clock) -> bool:
    """Whether `loss` is under that of the values `alone`.

    Coordinates that were fitted to a few rows flatter them, so a close call is settled by folds.
    """
    if loss < alone.loss + samples.loss.least_loss:
        return True
    parts, squares = np.arange(samples.n_rows) % _FOLDS, np.zeros(samples.n_rows)
    for part in np.unique(parts):
        training, held_out = samples.take(parts != part), samples.take(parts == part)
        teacher = from_values(training, hints, clock) or from_mean(training)
        squares[parts == part] = (teacher.outputs(held_out.inputs) - held_out.targets)[0] ** 2
        if loss < samples.mean(squares):
            return True
    return False


def from_mean(samples: Samples) -> Teacher:
    y = samples.targets[0]

    def outputs(inputs: np.ndarray) -> np.ndarray:
        return np.full((1, inputs.shape[1]), y.mean())

    return Teacher(outputs, float(y.var()), samples.inputs, len(y))
