"""The default search: an elite for each size, bred by structural operators and tuned locally."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from rbfront.network import Network
from rbfront.search.base import Problem, Recipe, Round, Search, State
from rbfront.search.checks import require_number
from rbfront.search.memetic import breeding, growth
from rbfront.search.memetic.archive import Archive, rows_for
from rbfront.search.memetic.lending import Loan, dense_sizes, lend
from rbfront.search.memetic.policy import Policy
from rbfront.search.memetic.schedule import Evidence, Memory, Plan, Spent
from rbfront.search.memetic.teaching import Lesson
from rbfront.tuning.losses.log_loss import LogLoss


@dataclass(frozen=True)
class Memetic(Search[Memory, Plan]):
    """`islands` is the number of populations, which exchange their elites between rounds."""

    islands: int = 1

    name: ClassVar[str] = "memetic"
    policy: ClassVar[Policy] = Policy()
    recipe: ClassVar[Recipe] = Recipe(
        trend="linear",
        class_loss=LogLoss(),
        smoothing=0.025,  # So that every row shapes the boundary, and not only the few on it
        validates=True,
        leaves_one_out=True,
        samples_rows=True,
        centers_targets=True,
        learns_coordinates=True,
        guards=True,
    )

    def __post_init__(self) -> None:
        require_number(self, "islands", 1, whole=True)

    @property
    def n_islands(self) -> int:
        return self.islands

    def rows_used(self, problem: Problem, network: Network) -> float:
        is_dense = len(network.radii) < network.n_units  # Its weights are no ridge regression.
        return math.inf if is_dense else rows_for(problem.samples, network.n_units)

    def front(self, state: State[Memory]) -> dict[int, Network]:
        """The largest dense network, and its prunings where growth has not got so far."""
        dense, reached = _loan_in(state).dense, max(state.elites, default=0)
        kept = (net for net in dense if net.n_units > reached or net is dense[-1])
        return state.elites | {network.n_units: network for network in kept}

    def second_opinion(self, problem: Problem, state: State[Memory]) -> dict[int, float]:
        """How far each network departs from its teacher."""
        loan = _loan_in(state)
        if not (loan.dense and loan.loss and self.policy.teaches(problem)):
            return {}
        lesson = Lesson(problem, loan.dense[-1], loan.loss, seed=1)
        return {size: lesson.excess(network) for size, network in self.front(state).items()}

    def left_out_loss(self, state: State[Memory]) -> float:
        return _loan_in(state).loss

    def plan(self, problem: Problem, state: State, losses: dict[int, float]) -> Plan:
        if state.elites:
            plan = self.policy.plan(Evidence(problem, state, losses))
        else:
            plan = self.policy.first_plan(problem)
        many_rows = problem.samples.n_rows > self.policy.many_rows
        return replace(plan, dense=dense_sizes(problem, many_rows), many_rows=many_rows)

    def recall(self, arrays: dict[str, np.ndarray]) -> Memory:
        rounds = tuple(Spent(*row) for row in arrays["rounds"])
        return Memory(tuple(arrays["losses"]), rounds, float(arrays.get("dense_loss", 0)))

    def is_whole(self, state: State[Memory]) -> bool:
        memory = state.memory or Memory()
        return (len(memory.losses), len(memory.rounds)) == (len(state.elites), len(state.history))

    def advance(self, problem: Problem, state: State[Memory], round: Round[Plan]) -> State:
        assert round.plan is not None
        plan, loss, policy = round.plan, problem.samples.loss, self.policy
        # A state without coordinates comes from a checkpoint of format 1.
        starting = not state.generations_done or bool(problem.hints and not state.population)
        loan = (
            lend(problem, plan.dense, plan.many_rows, round.clock) if starting else _loan_in(state)
        )
        archive = Archive(policy, problem, state, round, loan)
        if starting:
            growth.refit(archive)
        if plan.clean or plan.breeding or (plan.last and (plan.taught or self.islands > 1)):
            breeding.welcome(archive, round.immigrants if policy.welcome_immigrants else ())
        if plan.stride:
            growth.stride(archive)
        if plan.thin:
            growth.thin(archive)
        growth.extend(archive)
        if plan.breeding:
            breeding.breed(archive)
        if policy.level and (plan.clean or plan.breeding):
            breeding.level(archive)

        losses = tuple(archive.losses[size] for size in sorted(archive.elites))
        least = float(min(losses)) / loss.multiple(problem.samples.n_outputs)
        row = {
            "generation": len(state.history),
            "n_units": max(archive.elites),
            "train_error": loss.error(least, problem.target_scale),
            "children": archive.children,
        }
        spent = Spent(plan.error, plan.breeding, archive.work)
        return replace(
            state,
            elites=archive.elites,
            history=(*state.history, row),
            population=(growth.empty(problem, loan.coordinates), *loan.dense)
            if problem.hints
            else (),
            memory=Memory(losses, (*(state.memory or Memory()).rounds, spent), loan.loss),
            finished=plan.last,
        )


def _loan_in(state: State[Memory]) -> Loan:
    """The population is an empty network, which holds the coordinates, and then the dense ones."""
    if not state.population or not state.memory:
        return Loan()
    return Loan(state.population[0].coordinates, state.population[1:], state.memory.dense_loss)
