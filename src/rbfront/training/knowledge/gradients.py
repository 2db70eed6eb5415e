"""A teacher from values and derivatives. The values decide which derivatives are believed."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from rbfront.network.coordinates import Coordinates
from rbfront.training.knowledge.covariance import KnownSlopes
from rbfront.training.knowledge.likelihood import JointEvaluation, JointLikelihood
from rbfront.training.knowledge.teacher import Teacher, beats_values, from_values
from rbfront.tuning.clock import Clock
from rbfront.tuning.dense.descent import Group, Groups, Hypothesis, descend
from rbfront.tuning.dense.stages import Learner
from rbfront.tuning.hints import Hints
from rbfront.tuning.samples import Samples

# The runs and derivatives that choose the coordinates, and the derivatives that are then solved for
_FEWEST_RUNS, _MOST_RUNS, _MOST_SLOPES, _MOST_SOLVED = 24, 120, 400, 2500
_MOST_REFITS = 3
_CHANCE = 16.0  # Twice a log likelihood ratio, which chance passes once in 10,000 times
_LARGE = 0.2  # A share of a sum of squares
_SLIGHT = 1e-4  # A squared error this small shows no wrong sign, order or unit that matters.
_STEP = 1e-4


def with_gradients(
    samples: Samples, slopes: KnownSlopes, hints: Hints, clock: Clock
) -> tuple[Teacher | None, set[int]]:
    """The teacher, if derivatives help, and the columns whose derivatives are not believed."""
    given, believed = set(slopes.columns.tolist()), slopes
    if not given or not (alone := from_values(samples, hints, clock)):
        return None, set()
    for _ in range(_MOST_REFITS + 1):
        if not (teacher := SlopeLearner(samples, believed, hints, clock).teacher()):
            break
        wrong = _contradicted(teacher, samples, believed)
        if not wrong and beats_values(teacher.loss, alone, samples, hints, clock):
            dropped = given.difference(believed.columns.tolist())
            return teacher, dropped | _noise(teacher, samples, believed)
        if not wrong and teacher.loss < _SLIGHT:  # The values alone are better still.
            return None, given.difference(believed.columns.tolist())
        believed = believed.take(~np.isin(believed.columns, wrong))
        if not (wrong and len(believed.runs)):
            break
    return None, given


def _contradicted(teacher: Teacher, samples: Samples, slopes: KnownSlopes) -> list[int]:
    """The column, or all columns, whose effect the values want with another sign or size.

    Derivatives outnumber the values, so a fit follows even wrong ones, and takes the values for
    noisy. But then that noise rises and falls with the effect.
    """
    inputs, columns = samples.inputs, np.unique(slopes.columns).tolist()
    fitted, middle = teacher.outputs(inputs)[0], inputs.mean(axis=1, keepdims=True)
    effects = [fitted]
    for column in columns:
        held = slopes.directions[slopes.columns == column].any(axis=0)[:, None]
        effects.append(fitted - teacher.outputs(np.where(held, middle, inputs))[0])
    products = np.cov([samples.targets[0] - fitted, *effects], aweights=samples.weights)
    explained = products[0, 1:] ** 2 / (products.diagonal()[1:] + 1e-300)
    worst = int(explained.argmax())
    if explained[worst] < _LARGE * teacher.loss + samples.loss.least_loss:
        return []
    if 1 - explained[worst] / products[0, 0] > math.exp(-_CHANCE / (samples.n_rows - 2)):
        return []
    return [columns[worst - 1]] if worst else columns


def _noise(teacher: Teacher, samples: Samples, slopes: KnownSlopes) -> set[int]:
    """The columns whose derivatives a good teacher misses widely, as it takes them for noise."""
    at, step = samples.inputs[:, slopes.runs], _STEP * slopes.directions.T
    expected = (teacher.outputs(at + step) - teacher.outputs(at - step))[0] / (2 * _STEP)
    misses, sizes, counts = (
        np.bincount(slopes.columns, part)
        for part in ((slopes.values - expected) ** 2, slopes.values**2, None)
    )
    wide = _LARGE * sizes + _SLIGHT * counts < misses
    telling = (teacher.loss < _LARGE * misses / counts.clip(1)) & (teacher.loss < _LARGE**2)
    return set(np.flatnonzero(wide & telling).tolist())


class SlopeLearner(Learner):
    """The dense network's stages, under the likelihood of values and derivatives."""

    def __init__(self, samples: Samples, slopes: KnownSlopes, hints: Hints, clock: Clock) -> None:
        super().__init__(samples, hints, clock)
        self._fixed = Coordinates(unwarps=hints.unwarps)
        if hints.unwarps:
            stretch = self._fixed.unwarp_slopes(self._samples.targets)[0]
            slopes = slopes._replace(values=slopes.values / stretch[slopes.runs])
        # Derivatives that are zero at every run could be fitted ever better, without end.
        along = slopes.directions != 0
        idle = (along.sum(axis=0) == samples.n_rows) & ~along[slopes.values != 0].any(axis=0)
        self._read, self._slopes = np.flatnonzero(~idle), slopes.take(~along[:, idle].any(axis=1))

    def _learn(self) -> Hypothesis | None:
        n, runs = self._samples.n_rows, np.sort(self._slopes.runs)
        few = max(runs[_MOST_SLOPES], _FEWEST_RUNS) if len(runs) > _MOST_SLOPES else n
        some = self._likelihood(min(n, few, _MOST_RUNS), _MOST_SLOPES)
        if not (plain := self._fit(some, self._first_groups(len(self._read)))):
            return None
        best, whole = self.warped(plain), self._likelihood(n, _MOST_SOLVED)
        if len(whole.owners) == len(some.owners) or self._clock.expired:
            return best
        evaluation: Any = JointEvaluation(whole, best.evaluation.values)
        return replace(best, evaluation=evaluation) if math.isfinite(evaluation.value) else best

    def teacher(self) -> Teacher | None:
        if not (len(self._read) and (best := self._learn())):
            return None
        evaluation: Any = best.evaluation
        process, bends = self.process(best), best.bends

        def outputs(inputs: np.ndarray) -> np.ndarray:
            return self._fixed.unwarped(bends.unwarped(evaluation.sums(bends.bent(inputs))))

        # The search gets this function's values, which have no noise.
        exact = process._replace(covariance=process.covariance._replace(noise=0.0))
        count = len(evaluation.likelihood.owners)
        return Teacher(outputs, best.left_out_loss, self._samples.inputs, count, exact)

    def _likelihood(self, n_runs: int, most: int) -> JointLikelihood:
        known = np.flatnonzero(self._slopes.runs < n_runs)
        known = np.sort(np.random.default_rng(0).permutation(known)[:most])
        return JointLikelihood(
            self._samples, n_runs, self._free_targets, self._slopes.take(known), self._read
        )

    def _first_groups(self, n_inputs: int) -> Groups:
        columns = self._slopes.columns.max(initial=0) + 1
        noise = Group.about(np.full(columns, -18.0), 12).starting(-5)
        return super()._first_groups(n_inputs) | {"slope_noise": noise}

    def _fit(self, likelihood: Any, groups: Groups, to_beat: float = math.inf) -> Hypothesis | None:
        if self._clock.expired:
            return None
        own = JointEvaluation, JointEvaluation.derivatives
        return descend(likelihood, groups, self._clock, to_beat, *own)
