"""The most probable values of a dense network's parameters, and the evidence for having them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.lapack import dgesv

from rbfront.network.coordinates import Coordinates
from rbfront.tuning.clock import Clock
from rbfront.tuning.dense.derivatives import derivatives
from rbfront.tuning.dense.likelihood import Evaluation, Likelihood

_MOST_STEPS, _MOST_TRIALS = 40, 7
_LONGEST_STEP, _LARGEST_VALUE = 3.0, 40.0  # Most values are logarithms.
_TOLERANCE, _TOLERANCE_A_ROW = 0.1, 1e-3
_SHORTENING = 0.1  # Damping alone would freeze the loose parameters to hold back the tight ones.
_NOISY, _FEW_ROWS, _NOISY_HASTE = 0.02, 300, 2.0  # The first is a variance.
_HOPE = 4  # A descent goes on while this many times the gain in sight would beat its rival.


class Group(NamedTuple):
    """A matrix of parameters, with a normal prior."""

    values: np.ndarray
    means: np.ndarray
    spreads: np.ndarray  # (rows, 1)
    # Each row's spread is learned, as if so many more values had been seen, of this typical size.
    imagined: float
    typical: float

    @classmethod
    def about(
        cls,
        means: np.ndarray | float,
        spread: float,
        imagined: float = math.inf,
        typical: float = 0.0,
    ) -> "Group":
        means = np.atleast_2d(np.asarray(means, dtype=float))
        return cls(means, means, np.full((len(means), 1), spread), imagined, typical or spread)

    def starting(self, values: np.ndarray | float) -> "Group":
        return self._replace(values=values + np.zeros_like(self.means))

    @property
    def precisions(self) -> np.ndarray:
        """Doubled, as the likelihood is."""
        return 2 / self.spreads**2

    def learned(self, offsets: np.ndarray, determined: np.ndarray) -> "Group":
        """MacKay's (1992) rule: the squares, over how many values the rows determine."""
        squares = (offsets**2).sum(axis=1, keepdims=True) + self.imagined * self.typical**2
        count = determined.sum(axis=1, keepdims=True) + self.imagined
        return self._replace(spreads=np.sqrt(squares / count))


Groups = dict[str, Group]


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """Fitted groups. The cost is twice the negative log evidence, by Laplace's approximation."""

    groups: Groups
    evaluation: Evaluation
    cost: float

    @cached_property
    def bends(self) -> Coordinates:
        """The inputs that are read, and their and the targets' bends."""
        evaluation, likelihood = self.evaluation, self.evaluation.likelihood
        inputs, targets = evaluation.bent_inputs, evaluation.bent_targets
        return Coordinates(
            read=tuple(likelihood.read.tolist()),
            bends=likelihood.input_bender.warps(inputs) if inputs else (),
            unwarps=likelihood.target_bender.unwarps(targets) if targets else (),
        )

    @cached_property
    def left_out_loss(self) -> float:
        """The mean squared leave-one-out error, on the targets' own scale."""
        likelihood = self.evaluation.likelihood
        sums = self.bends.sums_for(likelihood.targets) - self.evaluation.left_out()
        squares = ((likelihood.targets - self.bends.unwarped(sums)) ** 2).mean(axis=0)
        return float(np.average(squares, weights=likelihood.weights.ravel()))


def descend(
    likelihood: Likelihood,
    groups: Groups,
    clock: Clock,
    to_beat: float = math.inf,
    evaluate: Callable[..., Any] = Evaluation,
    differentiate: Callable[[Any], tuple[np.ndarray, np.ndarray]] = derivatives,
) -> Hypothesis | None:
    """Damped Newton steps, between which the priors' spreads are learned. None if they fail."""
    ends = np.cumsum([0] + [group.values.size for group in groups.values()]).tolist()
    places = {name: slice(*ends[k : k + 2]) for k, name in enumerate(groups)}
    shapes, groups = {name: group.means.shape for name, group in groups.items()}, dict(groups)

    def part(vector: np.ndarray, name: str) -> np.ndarray:
        return vector[places[name]].reshape(shapes[name])

    def evaluated(point: np.ndarray) -> Evaluation:
        return evaluate(likelihood, {name: part(point, name) for name in groups})

    point = np.concatenate([group.values for group in groups.values()], axis=None)
    means = np.concatenate([group.means for group in groups.values()], axis=None)
    here, precisions = evaluated(point), np.empty(len(point))
    for name, group in groups.items():
        part(precisions, name)[:] = group.precisions
    learning = [name for name, group in groups.items() if group.imagined < math.inf]
    damping, gains, identity = 1.0, [math.inf, math.inf], np.eye(len(point))
    tolerance = _TOLERANCE + _TOLERANCE_A_ROW * likelihood.rows.size
    for step in range(_MOST_STEPS + 1):
        if not math.isfinite(here.value):
            return None
        gradient, curvature = differentiate(here)
        if not np.isfinite(curvature).all():
            return None
        curvature *= 1 + 1e-9 * identity  # So that rounding leaves it positive
        offsets = point - means
        if step and learning:
            doubts = np.linalg.inv(curvature + identity * precisions).diagonal() * precisions
            shares = np.maximum(1 - np.maximum(doubts, 0), 0)
            for name in learning:
                groups[name] = groups[name].learned(part(offsets, name), part(shares, name))
                part(precisions, name)[:] = groups[name].precisions
        value = here.value + precisions @ offsets**2 / 2
        gradient += precisions * offsets
        curvature += identity * precisions
        factors, _, newton, _ = dgesv(curvature, gradient)
        occam = np.log(abs(factors.diagonal()) / precisions).sum()
        in_sight = min(gradient @ newton / 2, 4 * max(gains[-2:]))
        # On exact rows a descent may creep for a while and then plunge. Noise leaves no such gains.
        noisy = here.noise > _NOISY and likelihood.rows.size > _FEW_ROWS
        haste = _NOISY_HASTE if noisy else 1.0
        # Until the spreads have settled, the charge for the parameters may yet fall.
        at_best = value + occam * (0.7 if step < 3 else 1) - _HOPE / haste * in_sight
        settled = in_sight < haste**2 * tolerance
        if settled or at_best > to_beat or step == _MOST_STEPS or clock.expired:
            break
        for _ in range(_MOST_TRIALS):
            move = dgesv(curvature + identity * (damping * (precisions + 1)), gradient)[2]
            move /= -max(1 + _SHORTENING * damping, abs(move).max() / _LONGEST_STEP)
            moved = np.minimum(np.maximum(point + move, -_LARGEST_VALUE), _LARGEST_VALUE)
            move, trial = moved - point, evaluated(moved)
            gain = value - trial.value - precisions @ (offsets + move) ** 2 / 2
            if gain > 0:
                break
            damping = max(4 * damping, 1.0)
        else:
            break
        # Nielsen's (1999) rule: relax by how well the quadratic model foresaw the gain.
        foreseen = max(-gradient @ move - move @ curvature @ move / 2, gain)
        damping *= max(0.2, 1 - (2 * gain / foreseen - 1) ** 3)
        point, here = moved, trial
        gains.append(gain)
    fitted = {name: groups[name]._replace(values=values) for name, values in here.values.items()}
    return Hypothesis(fitted, here, float(value + occam))
