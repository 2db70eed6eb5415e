"""What the default search does next: grow the front, breed it, or stop.

Effort follows the evidence. Noisy data stops improving almost at once, and is left there. Clean
data goes on improving, and gets second-order steps and the whole budget.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from rbfront.search.base import Problem, State

MOST_AUTOMATIC_UNITS = 160
_EVERY_SIZE_UP_TO = 32
_RUNGS = (10, 12, 16, 20, 25, 32, 40, 50, 64, 80)  # And these times 10, 100 and so on

# Work for each run, in the nominal nanoseconds of `tuning.fit.step_work`.
BUDGET, _BUDGET_A_ROW = 1.1e9, 6e4
_FIRST_BREEDING = 1.2e8  # With two inputs or fewer, where local minima are many and children cheap
_FIRST_SHARE = 0.2  # Otherwise, this share of what growing took,
_LEAST_BREEDING = 1.5e7  # or this
_LONGEST_ROUND = 3e8
# On many rows large networks are dear, and breeding small ones first may make them needless.
_MANY_ROWS, _EARLY_BREEDING_A_ROW = 2000, 2e4
_WORTH_BREEDING = 0.975  # A round that leaves less than this share of the error earns another.

# Errors, in standard deviations of the target.
_PROMISING, _PRECISE, _EXACT = 0.06, 0.01, 2e-6
_PRICE_OF_DOUBLING = 0.015  # The share of the error that twice the units must save
_PATIENCE = 1.7  # The front grows to this multiple of its best size,
_CHEAP_GROWTH = 2e7  # and twice as far while that has cost less than this work.
_NOISE_SHARE = 0.45
# On few rows, priors for noise hide how clean the data is, and a second start costs little.
_FEW_ROWS, _WORTH_A_SECOND_START = 500, 0.15


@dataclass(frozen=True)
class Plan:
    sizes: tuple[int, ...]  # The front after this round
    focus: int = 0  # The size that looks best so far
    error: float = 1.0  # The lowest estimate of the error on new rows
    clean: bool = False
    breeding: float = 0.0  # Work to spend on children
    last: bool = False
    afresh: bool = False  # Grow every size again

    @property
    def least_noise(self) -> float:
        """A mean squared error so far under the one on new rows is only a fit to the noise."""
        return (_NOISE_SHARE * self.error) ** 2 if self.focus and not self.clean else 0.0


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


class Past:
    """The rounds of the present fit, from a row each: its first error, if it bred, and its work."""

    def __init__(self, state: State, error: float) -> None:
        rounds = state.memory["rounds"]
        self.growing_ever = float(rounds[rounds[:, 1] == 0, 2].sum())
        before, breeding, work = rounds[state.first_generation :].T
        bred = breeding > 0
        self.count, self.just_bred = len(work), bool(bred[-1:].any())
        self.growing, self.breeding = float(work[~bred].sum()), float(work[bred].sum())
        # The share of the error that each round of breeding left.
        after = np.append(before, error)[1:]
        self.yields: list[float] = (after / before)[bred].tolist()


def plan_round(problem: Problem, state: State, losses: dict[int, float]) -> Plan:
    """`losses` are held-out ones. Without any, training losses are corrected to stand in."""
    sizes, reached = ladder(problem), max(state.elites, default=0)
    front = tuple(size for size in sizes if size <= reached)

    def up_to(top: float) -> tuple[int, ...]:
        return tuple(sizes[: max(len(front) + 1, sum(size <= top for size in sizes))])

    if not state.elites:
        return Plan(up_to(5))
    errors = {
        size: math.sqrt(loss + (0.02 if problem.classifying else _EXACT**2))
        for size, loss in (losses or _corrected_losses(problem, state)).items()
    }
    least, n_rows = min(errors.values()), problem.samples.n_rows
    focus = min(errors, key=lambda m: errors[m] * (1 + _PRICE_OF_DOUBLING) ** math.log2(m + 4))
    past, capped = Past(state, least), reached >= sizes[-1]
    fall = least / min(error for size, error in errors.items() if size <= reached / 2)
    clean = not problem.classifying and (
        least < (3 if n_rows <= _FEW_ROWS else 1) * _PRECISE
        or (least < _PROMISING and fall < 0.7)
        or (capped and fall < 0.85)  # Size, not noise, limits the error.
        or (math.prod(past.yields) < 0.75 and n_rows < _MANY_ROWS)
    )
    plan = Plan(front, focus, least, clean)
    if not past.count:  # A warm start, whose first round fits the elites to the present rows
        return plan
    second = len(state.history) == 1 and not problem.classifying
    if second and n_rows <= _FEW_ROWS and least < _WORTH_A_SECOND_START:
        return replace(plan, clean=True, afresh=True)

    budget = max(BUDGET * min(sizes[-1] / 5, 1) ** 2, _BUDGET_A_ROW * n_rows) * problem.effort
    asked = reached < problem.min_units or problem.max_units is not None
    patience = (1.2 if least < _PRECISE else _PATIENCE) * focus + 2 + problem.samples.n_outputs
    if past.growing < _CHEAP_GROWTH * problem.effort and least > _PRECISE:
        patience = 2 * patience + 4
    hopeful = reached < patience and least > 2 * _EXACT and not (clean and past.growing > budget)
    if not capped and (asked or hopeful):
        if not asked and (work := _early_breeding(problem, past, budget)):
            return replace(plan, breeding=work)
        top = 1.5 * reached + 2
        return replace(plan, sizes=up_to(top if asked else min(top, patience)))

    work = _late_breeding(problem, past, budget, clean)
    exact = least < 2 * _EXACT and (past.yields or not asked)
    if work < 1e-3 * budget or not reached or exact:
        return replace(plan, last=True)
    return replace(plan, breeding=work)


def _early_breeding(problem: Problem, past: Past, budget: float) -> float:
    """The work to spend on children before growing further."""
    n_rows = problem.samples.n_rows
    if n_rows < _MANY_ROWS or past.just_bred or past.breeding > budget / 3:
        return 0.0
    if past.yields:
        return past.breeding * (min(past.yields[-2:]) < _WORTH_BREEDING)
    work = min(_EARLY_BREEDING_A_ROW * n_rows, _LONGEST_ROUND) * problem.effort
    return work * (5 * past.growing > work)


def _late_breeding(problem: Problem, past: Past, budget: float, clean: bool) -> float:
    """The work to spend on children now that the front has stopped growing."""
    samples = problem.samples
    if not past.yields or (not past.just_bred and not clean and samples.n_rows >= _MANY_ROWS):
        few_inputs = min(1, (2 / max(samples.n_inputs, 1)) ** 4)
        least = max(_FIRST_BREEDING * few_inputs, _LEAST_BREEDING, past.breeding / 3)
        return max(_FIRST_SHARE * past.growing_ever, least) * problem.effort
    if clean or past.yields[-1] < _WORTH_BREEDING:
        left = budget - past.breeding - clean * min(past.growing, budget / 2)
        return min(1.5 * past.breeding, left, max(_LONGEST_ROUND, budget / problem.effort / 4))
    return 0.0


def _corrected_losses(problem: Problem, state: State) -> dict[int, float]:
    """Generalised cross-validation, counting half the parameters, as priors restrain the rest."""
    values = problem.samples.n_rows * problem.samples.n_outputs
    share = 2 if problem.classifying else problem.samples.n_outputs  # To the loss of a row
    return {
        size: loss / share / max(1 - state.elites[size].n_params / (2 * values), 0.01) ** 2
        for size, loss in zip(sorted(state.elites), state.memory["losses"], strict=True)
    }
