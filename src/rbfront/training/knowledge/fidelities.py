"""A teacher from runs of several fidelities.

Each level is a dense network over the inputs and the prediction of a level under it (Perdikaris
and others, 2017). Its trend holds Kennedy and O'Hagan's (2000) linear link.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from rbfront.training.knowledge.teacher import Teacher, beats_values, from_values
from rbfront.tuning.clock import Clock
from rbfront.tuning.hints import Hints
from rbfront.tuning.samples import Samples

# Both are in twice the log evidence, which is rough on a few rows.
_WORTH, _DOUBT = 4.0, 10.0
_STEP = 1e-3


def with_cheaper(
    samples: Samples, cheaper: Sequence[Teacher], hints: Hints, clock: Clock
) -> Teacher | None:
    """The mean of the links to `cheaper` teachers that beat these rows alone, if any does."""
    if not cheaper or not (alone := from_values(samples, hints, clock)):
        return None
    # The logarithm of a difference means nothing, and may not exist.
    forms = (False,) if hints.unwarps else (False, True)
    tried = (_linked(samples, cheap, form, hints, clock) for cheap in cheaper for form in forms)
    links = [link for link in tried if link and link.cost + _WORTH < alone.cost]
    if not links:
        return None
    costs, losses = np.array([(link.cost, link.loss) for link in links]).T
    shares = softmax(-costs / _DOUBT)
    loss = float(shares @ losses)
    if not beats_values(loss, alone, samples, hints, clock):
        return None

    def outputs(inputs: np.ndarray) -> np.ndarray:
        return np.tensordot(shares, [link.outputs(inputs) for link in links], axes=1)

    return Teacher(outputs, loss, max(link.n_observations for link in links), zero=alone.zero)


def _linked(
    samples: Samples, cheap: Teacher, as_difference: bool, hints: Hints, clock: Clock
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
    )
    hints = replace(
        hints,
        free_inputs=rows.warpable,
        input_zeros=np.append(hints.input_zeros, (cheap.zero - center) / spread),
        free_targets=hints.free_targets & (not as_difference),
    )
    if not (link := from_values(rows, hints, clock)):
        return None

    def outputs(inputs: np.ndarray, shift: float = 0.0) -> np.ndarray:
        guess = (cheap.outputs(inputs) - center) / spread + shift
        return link.outputs(np.vstack([inputs, guess])) + gain * guess

    # A new point has no cheap run of its own, so it also bears the cheap teacher's error.
    rates = (outputs(samples.inputs, _STEP) - outputs(samples.inputs)) / (_STEP * spread)
    loss = link.loss + cheap.loss * float(np.mean(rates**2))
    # The multiple costs the digits to which the rows pin it down.
    digits = math.log1p(samples.n_rows * gain**2 / (rows.targets.var() + 1e-14))
    return Teacher(outputs, loss, samples.n_rows + cheap.n_observations, cost=link.cost + digits)
