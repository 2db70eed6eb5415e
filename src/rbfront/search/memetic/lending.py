"""What a run learns before it grows anything: its coordinates, and its dense networks."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rbfront.network import Network
from rbfront.network.coordinates import PLAIN, Coordinates
from rbfront.search.base import Problem
from rbfront.tuning.clock import Clock
from rbfront.tuning.dense.descent import Hypothesis
from rbfront.tuning.dense.inducing import Process
from rbfront.tuning.dense.screening import mostly_idle
from rbfront.tuning.dense.stages import GLANCED_ROWS, Learner, bent_targets_pay, may_ripple
from rbfront.tuning.hints import Hints
from rbfront.tuning.samples import Samples

_MOST_UNITS, _MOST_CLASS_UNITS, _FEWEST_PRUNED_UNITS = 800, 250, 48
_WIDE = 10  # Past so many inputs, those that do not matter must go before warps are tried.
_ROWS_TO_SPARE = 400
_NOISY = 0.02  # A leave-one-out loss
_EXACT_SHARE = 0.1  # Of that loss, which is the most that exact rows leave as residuals
_CORNER_POINTS, _WILD = 1000, 20.0  # The latter is in ranges of the target.
_LEAST_INDEPENDENCE = 0.1  # The variance of the standardised inputs' tightest combination
_TELLING_GAIN = 0.7  # The share of the loss that a target's warp must leave, judged on a few rows


class Loan(NamedTuple):
    coordinates: Coordinates = PLAIN
    dense: tuple[Network, ...] = ()  # By increasing size
    loss: float = 0.0  # The largest one's leave-one-out loss, for squared error


def dense_sizes(problem: Problem, many_rows: bool) -> tuple[int, ...]:
    """The dense network's size and, before it, those of its prunings."""
    samples = problem.samples
    if not problem.hints:
        return ()
    if not samples.loss.has_noise:
        return () if many_rows else (min(samples.n_rows, _MOST_CLASS_UNITS),)
    most = samples.n_rows if problem.hints.exact else min(samples.n_rows, _MOST_UNITS)
    sizes = (*(size for size in (most // 4, most // 2) if size >= _FEWEST_PRUNED_UNITS), most)
    wanted = tuple(
        size for size in sizes if size <= (problem.max_units or math.inf) and problem.max_units != 0
    )
    return wanted if many_rows else (*(size for size in wanted if size < most), most)  # The teacher


def lend(problem: Problem, sizes: tuple[int, ...], many_rows: bool, clock: Clock) -> Loan:
    """Learning takes at most half of the time that is left."""
    samples, hints = problem.samples, problem.hints
    if not hints:
        return Loan()
    if (
        not samples.n_inputs
        or problem.distinct.n_rows < 3
        or not np.ptp(samples.targets, axis=1).any()
    ):
        return Loan(Coordinates(unwarps=hints.unwarps))
    learning = clock.within(clock.remaining / 2)
    if problem.process:
        learned: Process | Coordinates = problem.process
    elif samples.loss.has_noise:
        distinct = _without_copies(problem.distinct)
        samples = distinct if problem.echoes is None else samples
        learned = _for_values(distinct, hints, many_rows and not hints.exact, learning)
    else:
        learned = _for_classes(samples, hints, many_rows, learning)
    if isinstance(learned, Coordinates):
        return Loan(learned)
    loss = learned.left_out_loss * samples.loss.has_noise
    if problem.echoes is not None:
        weights = samples.weights / np.bincount(problem.echoes)[problem.echoes]
        closer = _give_slopes(problem, learned) and _for_values(samples, hints, many_rows, learning)
        if isinstance(closer, Process):
            learned = closer
        else:  # Each set of echoes weighs as one row.
            samples = replace(samples, weights=weights)
    dense = tuple(learned.network(samples, size) for size in sizes if not clock.expired)
    if dense and not problem.process and (wild := _blown_up(dense[-1], samples, hints)).any():
        straight = replace(hints, free_targets=hints.free_targets & ~wild)
        return lend(replace(problem, hints=straight), sizes, many_rows, clock)
    return Loan(learned.coordinates, dense, loss)


def _blown_up(network: Network, samples: Samples, hints: Hints) -> np.ndarray:
    """The targets whose learned exponential turns a guess in an empty corner into a wild value.

    Where inputs move together, no new row will lie in such a corner.
    """
    unwarps = network.coordinates.unwarps
    learned = hints.free_targets & np.array([not unwarp.is_identity for unwarp in unwarps] or False)
    if not learned.any():
        return learned
    points = samples.recombined(_CORNER_POINTS)
    low, high = samples.targets.min(axis=1), samples.targets.max(axis=1)
    wild = learned & (abs(network.outputs(points).T - low).max(axis=0) > _WILD * (high - low))
    varying = samples.inputs[samples.n_levels > 2]
    if wild.any() and len(varying) > 1:
        wild &= np.linalg.eigvalsh(np.corrcoef(varying))[0] > _LEAST_INDEPENDENCE
    return wild


def _give_slopes(problem: Problem, process: Process) -> bool:
    """Whether echoes are finite differences: their means are exact, and foretell the rest."""
    assert problem.echoes is not None
    samples, means = problem.samples, problem.distinct
    network = process.network(means, min(means.n_rows, _MOST_UNITS))
    set_of = np.unique(problem.echoes, return_inverse=True)[1]
    noise = means.targets - network.outputs(means.inputs)
    unforeseen = samples.targets - network.outputs(samples.inputs) - noise[:, set_of]
    differences = samples.targets - means.targets[:, set_of]
    exact = (noise**2).mean() < _EXACT_SHARE * process.left_out_loss
    return bool(exact and (unforeseen**2).sum() < (differences**2).sum() / 2)


def _for_values(
    samples: Samples, hints: Hints, many_rows: bool, clock: Clock
) -> Process | Coordinates:
    learner = Learner(samples, hints, clock)
    if not (glance := learner.glance()):
        return learner.evened()
    wide = len(glance.bends.read) > _WIDE
    if closer := many_rows and may_ripple(GLANCED_ROWS, len(glance.bends.read)):
        glance = learner.widened(glance)
    if many_rows and glance.left_out_loss > _NOISY:
        bent = learner.bent(glance, True) or glance
        if bent.left_out_loss > _NOISY:  # Many noisy rows are left to the units.
            if bent.bends.unwarps and bent_targets_pay(bent, glance, _TELLING_GAIN):
                return learner.coordinates(bent)
            return learner.evened(_few(learner, glance).bends.read if mostly_idle(samples) else ())
    plain = glance if closer else learner.widened(glance)
    plain = learner.pruned(plain) if wide else plain
    if len(plain.bends.read) > 3 * _WIDE and plain.left_out_loss > _NOISY:
        return learner.process(plain)  # So many warps would cost much, and fit only the noise.
    warped = learner.warped(plain)
    # With rows to spare, units may find a use for an input that the dense network has none for.
    spare = samples.n_rows > _ROWS_TO_SPARE and not wide and warped.left_out_loss > _NOISY / 10
    return learner.finished(warped if spare else learner.pruned(warped))


def _for_classes(
    samples: Samples, hints: Hints, many_rows: bool, clock: Clock
) -> Process | Coordinates:
    idle = mostly_idle(samples)
    learner = Learner(_classes_in_turn(samples) if many_rows else samples, hints, clock)
    if (many_rows and not idle) or not (glance := learner.glance()):
        return learner.evened()
    best = _few(learner, glance) if idle else glance
    return learner.evened(best.bends.read) if many_rows else learner.process(best)


def _few(learner: Learner, glance: Hypothesis) -> Hypothesis:
    """Drop inputs only if most of them go. Otherwise the units' radii weigh them better."""
    fewer = learner.pruned(plain := learner.widened(glance))
    return fewer if 2 * len(fewer.bends.read) <= len(plain.bends.read) else plain


def _without_copies(samples: Samples) -> Samples:
    """Copies of a row agree exactly, which would pass for a lack of noise. They become weights."""
    cells = np.vstack([samples.inputs, samples.targets])
    keys = (np.random.default_rng(0).normal(size=(len(cells), 1)) * cells).sum(axis=0)
    _, firsts, copy_of = np.unique(keys, return_index=True, return_inverse=True)
    if len(firsts) == samples.n_rows or len(firsts) < 3:
        return samples
    order = np.argsort(firsts)
    weights = np.bincount(copy_of, samples.weights)[order] * len(firsts) / samples.n_rows
    return replace(samples.take(firsts[order]), weights=weights)


def _classes_in_turn(samples: Samples) -> Samples:
    """Reorder the rows, so that the first of them hold a rare class as often as a common one."""
    turns = (np.cumsum(samples.targets, axis=1) * samples.targets).sum(axis=0)
    balanced = samples.take(np.argsort(turns, kind="stable"))
    return replace(balanced, weights=np.ones(samples.n_rows))
