"""What the default search decides from, and what it decides: evidence, and a plan."""

import math
from bisect import bisect
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rbfront.network import Network
from rbfront.search.base import Problem, State, best_size

MOST_AUTOMATIC_UNITS = 160
_EVERY_SIZE_UP_TO = 32
_RUNGS = (10, 12, 16, 20, 25, 32, 40, 50, 64, 80)  # And these times 10, 100 and so on


@dataclass(frozen=True)
class Plan:
    sizes: tuple[int, ...]  # The front after this round
    focus: int = 0  # The size that looks best so far
    error: float = 1.0  # The lowest estimate of the error on new rows
    clean: bool = False
    breeding: float = 0.0  # Work to spend on children
    last: bool = False
    taught: bool = False  # Learn from the dense network, and not from the rows
    stride: int = 0  # A size to reach at once
    thin: int = 0  # The size to prune the smaller ones from
    anneals: bool = False  # Whether to tune those on batches of rows
    # For a run that is starting
    dense: tuple[int, ...] = ()  # The sizes of its dense networks
    many_rows: bool = False


class Spent(NamedTuple):
    """One past round."""

    error: float  # Its plan's, so from before it
    breeding: float  # Its plan's
    work: float  # All that it did


@dataclass(frozen=True)
class Memory:
    losses: tuple[float, ...] = ()  # The elites' mean training losses, by increasing size
    rounds: tuple[Spent, ...] = ()
    dense_loss: float = 0.0  # The dense network's leave-one-out loss


def ladder(problem: Problem) -> list[int]:
    """Every size that the front may hold. Those under `min_units` are only stepping stones."""
    samples, most = problem.samples, problem.max_units
    if not samples.n_inputs:
        return [0]
    if most is None:
        most = max(min(MOST_AUTOMATIC_UNITS, samples.n_rows // 3 + 1), problem.min_units)
    elif most <= _EVERY_SIZE_UP_TO:
        return list(range(most + 1))
    else:
        most = min(most, max(samples.n_rows, problem.min_units, _EVERY_SIZE_UP_TO))
    rungs = (*range(9), *(rung * 10**power for power in range(4) for rung in _RUNGS))
    return sorted({size for size in (*rungs, problem.min_units, most) if size <= most})


def up_to(sizes: list[int], reached: int, top: float) -> tuple[int, ...]:
    """The sizes to `top`, and in any case the next one after `reached`."""
    return tuple(sizes[: max(bisect(sizes, reached) + 1, bisect(sizes, top))])


class Evidence:
    """Where the all-rows run stands. Errors are in standard deviations of the target."""

    def __init__(self, problem: Problem, state: State[Memory], losses: dict[int, float]) -> None:
        """`losses` are held-out ones. Without any, training losses are corrected to stand in."""
        memory, loss = state.memory or Memory(), problem.samples.loss
        self.problem, self.n_rows = problem, problem.samples.n_rows
        self.sizes, self.reached = ladder(problem), max(state.elites)
        self.front, self.has_dense = tuple(sorted(state.elites)), len(state.population) > 1
        self.capped = self.reached >= self.sizes[-1]
        self.asked = self.reached < problem.min_units or problem.max_units is not None
        losses = losses or _corrected_losses(problem, state.elites, memory)
        errors = {size: math.sqrt(mean + loss.least_loss) for size, mean in losses.items()}
        dense = [errors.pop(size) for size in list(errors) if size not in state.elites]
        self.dense_error = min(dense, default=math.sqrt(memory.dense_loss) or math.inf)
        self.error, self.focus = min(errors.values()), best_size(errors, loss.focus_price, 4)
        # The size that the fit would deliver, whose price is on the loss and not on its root.
        self.choice = max(self.focus, best_size(errors, loss.choice_price / 2, 2))
        # Whether the upper half of the front validates better than its lowest quarter.
        upper = min((e for m, e in errors.items() if 2 * m >= self.reached), default=math.inf)
        self.has_more = upper < 0.995 * min(e for m, e in errors.items() if 4 * m <= self.reached)
        # The share of the error that the last doubling of the front left.
        self.fall = self.error / min(errors[m] for m in errors if m <= self.reached / 2)
        # The same, from two units to five.
        self.first_fall = min(errors[m] for m in errors if m <= 5) / errors.get(2, self.error)

        rounds = memory.rounds[state.first_generation :]  # Those of the present fit
        self.n_rounds = len(rounds)
        self.growing_ever = float(np.sum([r.work for r in memory.rounds if not r.breeding]))
        self.growing = float(np.sum([r.work for r in rounds if not r.breeding]))
        self.breeding = float(np.sum([r.work for r in rounds if r.breeding]))
        # The share of the error that each round of breeding left.
        after = [*(r.error for r in rounds[1:]), self.error]
        self.yields = [after[i] / r.error for i, r in enumerate(rounds) if r.breeding]


def _corrected_losses(
    problem: Problem, elites: dict[int, Network], memory: Memory
) -> dict[int, float]:
    """Generalised cross-validation, counting half the parameters, as priors restrain the rest."""
    samples = problem.samples
    values, multiple = samples.n_rows * samples.n_outputs, samples.loss.multiple(samples.n_outputs)
    return {
        size: loss / multiple / max(1 - elites[size].n_params / (2 * values), 0.01) ** 2
        for size, loss in zip(sorted(elites), memory.losses, strict=True)
    }
