"""A teacher from runs of several fidelities.

A link learns one level from the inputs and the prediction of a level under it. In a plain link
that prediction is a term of the trend (Kennedy and O'Hagan, 2000). In a free one it is an input
like any other (Perdikaris and others, 2017).
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import softmax

from rbfront.training.knowledge.teacher import Teacher, beats_values, from_values
from rbfront.tuning.clock import Clock
from rbfront.tuning.dense.likelihood import Likelihood
from rbfront.tuning.dense.stages import Learner
from rbfront.tuning.hints import Hints
from rbfront.tuning.samples import Samples

# In twice the log evidence, which is rough on a few rows, and flatters the best of many stages
_WORTH, _DOUBT, _FREEDOM = 4.0, 4.0, 10.0
_WILD = 2.0  # Ranges of the target, between a free link and the plain one
_MOST_ROWS, _WIDEST_QUADRATIC = 300, 10
_STEP = 1e-3

Fitter = Callable[[Samples, Hints, Clock], Teacher | None]


def with_cheaper(
    samples: Samples, cheaper: Sequence[Teacher], hints: Hints, clock: Clock
) -> Teacher | None:
    """The mean, by evidence, of the links to `cheaper` teachers that beat these rows alone."""
    if not cheaper or not (alone := from_values(samples, hints, clock)):
        return None
    tried = (link for cheap in cheaper for link in _links(samples, cheap, hints, clock))
    if not (links := [link for link in tried if link.cost + _WORTH < alone.cost]):
        return None
    shares = softmax([-link.cost / _DOUBT for link in links])
    loss = float(shares @ [link.loss for link in links])
    if not beats_values(loss, alone, samples, hints, clock):
        return None

    def outputs(inputs: np.ndarray) -> np.ndarray:
        return np.tensordot(shares, [link.outputs(inputs) for link in links], axes=1)

    widest = max(links, key=lambda link: link.n_observations)
    return widest._replace(outputs=outputs, loss=loss, zero=alone.zero)


def _links(samples: Samples, cheap: Teacher, hints: Hints, clock: Clock) -> Iterator[Teacher]:
    def link(fit: Fitter, as_difference: bool) -> Teacher | None:
        return _linked(samples, cheap, fit, as_difference, hints, clock)

    # The logarithm of a difference may not exist, and many rows need no plain link.
    if hints.unwarps or samples.n_rows > _MOST_ROWS:
        yield from filter(None, [link(from_values, not hints.unwarps)])
        return
    if not (plain := link(_plain, True)):
        return
    yield plain
    if samples.n_inputs <= _WIDEST_QUADRATIC:
        yield from filter(None, [link(partial(_plain, quadratic=True), True)])
    expected = plain.outputs(cheap.inputs)
    for free in filter(None, [link(from_values, True), link(from_values, False)]):
        if abs(free.outputs(cheap.inputs) - expected).max() < _WILD * np.ptp(expected):
            yield free._replace(cost=free.cost + _FREEDOM)


def _linked(
    samples: Samples, cheap: Teacher, fit: Fitter, as_difference: bool, hints: Hints, clock: Clock
) -> Teacher | None:
    """Learn the target itself, which may be bent, or what a multiple of the cheap one leaves."""
    guesses = cheap.outputs(samples.inputs)
    center, spread = guesses.mean(), guesses.std()
    if not spread > 1e-9:
        return None
    guesses = (guesses - center) / spread
    gain = float(np.mean(guesses * samples.targets)) * as_difference
    rows = replace(
        samples,
        inputs=np.vstack([samples.inputs, guesses]),
        targets=samples.targets - gain * guesses,
        warpable=np.append(samples.warpable, True),
        trend="linear",
    )
    hints = replace(
        hints,
        free_inputs=rows.warpable,
        input_zeros=np.append(hints.input_zeros, (cheap.zero - center) / spread),
        free_targets=hints.free_targets & (not as_difference),
    )
    if not (link := fit(rows, hints, clock)):
        return None

    def outputs(inputs: np.ndarray, shift: float = 0.0) -> np.ndarray:
        guess = (cheap.outputs(inputs) - center) / spread + shift
        return link.outputs(np.vstack([inputs, guess])) + gain * guess

    # A new point has no cheap run of its own, so it also bears the cheap teacher's error.
    rates = (outputs(samples.inputs, _STEP) - outputs(samples.inputs)) / (_STEP * spread)
    loss = link.loss + cheap.loss * float(np.mean(rates**2))
    # The multiple costs the digits to which the rows pin it down.
    digits = math.log1p(samples.n_rows * gain**2 / (rows.targets.var() + 1e-14))
    count = samples.n_rows + cheap.n_observations
    return Teacher(outputs, loss, cheap.inputs, count, cost=link.cost + digits)


def _plain(rows: Samples, hints: Hints, clock: Clock, quadratic: bool = False) -> Teacher | None:
    """A dense network whose trend alone reads the last input, and any products of the others."""
    d = rows.n_inputs - 1
    first, second = np.triu_indices(d * quadratic)
    means = (rows.inputs[first] * rows.inputs[second]).mean(axis=1, keepdims=True)

    def extended(inputs: np.ndarray) -> np.ndarray:
        return np.vstack([inputs, (inputs[first] * inputs[second] - means) / 2])

    rows = replace(rows, inputs=extended(rows.inputs), warpable=np.zeros(0, bool))
    return _PlainLearner(rows, hints, clock).teacher(d, extended)


class _PlainLearner(Learner):
    def teacher(self, d: int, extended: Callable[[np.ndarray], np.ndarray]) -> Teacher | None:
        """Units read the first `d` inputs. They start wide and exact, as a good link is simple."""
        rows, groups = self._samples, self._first_groups(d)
        unread = np.where(np.arange(rows.n_inputs) < d, 0.0, -25.0)[None]
        groups["relevance"] = groups["relevance"]._replace(values=unread, means=unread)
        starts = {"scale": groups["scale"].means - 1.5, "roughness": -6, "noise": -25}
        starts["trend"] = 0 if rows.n_inputs > d + 1 else -7
        groups |= {name: groups[name].starting(starts[name]) for name in groups.keys() & starts}
        likelihood = Likelihood(rows, np.arange(rows.n_rows)[None], self._free_targets)
        if not (best := self._fit(likelihood, groups)):
            return None
        network = self.process(best).network(rows, rows.n_rows)

        def outputs(inputs: np.ndarray) -> np.ndarray:
            return network.outputs(extended(inputs))

        return Teacher(outputs, best.left_out_loss, rows.inputs, rows.n_rows, cost=best.cost)
