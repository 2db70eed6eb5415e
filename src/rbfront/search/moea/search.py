"""The multiobjective evolutionary algorithm of González et al. (2003): its settings.

doi 10.1109/TNN.2003.820657. The algorithm itself is in `generations`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from rbfront.errors import ParameterError
from rbfront.network import Network
from rbfront.search.base import Problem, Recipe, Round, Search, State
from rbfront.search.checks import is_number, refuse, require_number, require_plain_spheres
from rbfront.search.moea.first_population import as_predictor
from rbfront.search.moea.generations import Evolution, Individual, history_row
from rbfront.search.moea.state import MOEAMemory, Options, Progress, Scope
from rbfront.search.operators import MUTATIONS, Mutation

_MOST_BYTES = 4e9
_MOST_UNITS_BY_DEFAULT = 25


@dataclass(frozen=True)
class MOEA(Options, Search[MOEAMemory, Scope]):
    """Evolve spherical units towards the Pareto front of size and training error.

    population        networks in a generation
    generations       how many follow the first, times the estimator's `effort`
    operators         mutations, by name or as functions `(fit, rng) -> Network`: a list of equally
                      likely ones, or a mapping from each to its relative rate
    crossover_rate    the chance that two parents swap units
    mutation_rate     the chance that a child undergoes one of the operators
    niche_radius      how near, as a share of the objectives' ranges, networks share fitness
    local_steps       Levenberg-Marquardt steps on each generation's non-dominated networks
    final_steps       the most such steps on each network of the final front
    max_evaluations   the most networks to evaluate, be it in the middle of a generation
    first_population  networks from a fitted `front_`, or (centres, radii) in the caller's units
    """

    name: ClassVar[str] = "moea"
    recipe: ClassVar[Recipe] = Recipe(validates=True)

    def __post_init__(self) -> None:
        require_number(self, "population", 2, whole=True)
        for name in ("generations", "local_steps", "final_steps"):
            require_number(self, name, 0, whole=True)
        for name in ("crossover_rate", "mutation_rate"):
            require_number(self, name, 0, 1)
        require_number(self, "niche_radius", 0)
        if self.max_evaluations is not None:
            require_number(self, "max_evaluations", 1, whole=True)
        object.__setattr__(self, "operators", _rated(self.operators))
        given = () if self.first_population is None else self.first_population
        networks = tuple(map(as_predictor, given if isinstance(given, Iterable) else [given]))
        object.__setattr__(self, "first_population", networks)

    def check(self, problem: Problem) -> None:
        require_plain_spheres(self, problem)
        if problem.max_units == 0:
            refuse(self, "max_units", 0, "it evolves units. Allow 1 or more.")
        samples, sizes = problem.samples, self._sizes(problem)
        tuned = self.local_steps or self.final_steps
        parameters = sizes[-1] * (samples.n_inputs + 1) if tuned else 0
        needed = 8 * (samples.n_rows * (parameters + 4 * sizes[-1]) + 2 * parameters**2)
        if needed > _MOST_BYTES:
            raise ParameterError(
                f"MOEA would need {needed / 1e9:.1f} GB for {sizes[-1]} units on {samples.n_rows} "
                f"rows, and its limit is {_MOST_BYTES / 1e9:.0f} GB. Lower $max_units, or use the "
                "default search.",
                "max_units",
            )
        self._check_first_population(problem, sizes)

    def plan(self, problem: Problem, state: State, losses: dict[int, float]) -> Scope:
        return Scope(self._sizes(problem), problem.samples.n_rows)

    def recall(self, arrays: dict[str, np.ndarray]) -> MOEAMemory:
        losses, settled = arrays["losses"].tolist(), (arrays["settled"] > 0).tolist()
        return MOEAMemory(tuple(losses), tuple(settled), Progress(*map(int, arrays["progress"])))

    def is_whole(self, state: State[MOEAMemory]) -> bool:
        memory, n_networks = state.memory, len(state.population) + len(state.elites)
        return not memory or len(memory.losses) == len(memory.settled) == n_networks

    def advance(self, problem: Problem, state: State[MOEAMemory], round: Round[Scope]) -> State:
        samples = problem.samples
        if not samples.n_inputs:  # Every column is constant, so every network is too.
            return _constant(problem, state)
        sizes, all_rows = round.plan or self.plan(problem, state, {})
        # The given networks may have been fitted to a fold's held-out rows, so folds go without.
        given = self.first_population if samples.n_rows == all_rows else ()
        return Evolution(self, problem, sizes, state, round).advance(given)

    def _sizes(self, problem: Problem) -> range:
        """By default the largest network has about two rows for each of its parameters."""
        samples, least, most = problem.samples, max(problem.min_units, 1), problem.max_units
        if most is None:
            supported = min(samples.n_rows // (2 * (samples.n_inputs + 2)), _MOST_UNITS_BY_DEFAULT)
            given = (network.n_units for network in self.first_population)
            most = max(supported, samples.n_outputs + 1, *given)
        return range(least, max(min(most, samples.n_rows), least) + 1)

    def _check_first_population(self, problem: Problem, sizes: range) -> None:
        networks = self.first_population
        columns = 1 + max((feature.column for feature in problem.features), default=-1)
        if narrow := [network.n_columns for network in networks if network.n_columns < columns]:
            raise ValueError(
                f"first_population has a network of {narrow[0]} columns, and X has {columns} or "
                "more. Give networks of the same columns as X."
            )
        if networks and not any(network.n_units in sizes for network in networks):
            raise ValueError(
                f"No network in first_population has {sizes[0]} to {sizes[-1]} units. Set "
                "min_units and max_units to include some."
            )


def _constant(problem: Problem, state: State) -> State:
    """A finished state whose only network is the mean, with no units."""
    targets, weights = problem.samples.targets, problem.samples.weights
    mean = np.average(targets, axis=1, weights=weights)[None]
    network = Network(np.zeros((0, 0)), np.ones((0, 1)), mean[:0], mean)
    loss = float(((targets - mean.T) ** 2).sum(axis=0) @ weights)
    only = [Individual(network, loss)]
    row = history_row(problem, len(state.history), 0, only, only)
    return replace(state, elites={0: network}, history=(*state.history, row), finished=True)


def _rated(operators: Any) -> tuple[tuple[str | Mutation, float], ...]:
    """Pairs of an operator and its rate. The paper's go by name, which a model file can hold."""
    if isinstance(operators, Mapping):
        operators = operators.items()
    elif isinstance(operators, str) or not isinstance(operators, Iterable):
        operators = [operators]
    pairs = []
    for entry in operators:
        paired = isinstance(entry, tuple | list) and len(entry) == 2
        operator, rate = entry if paired else (entry, 1.0)
        if isinstance(operator, str) and operator.lower() in MUTATIONS:
            operator = operator.lower()
        elif not callable(operator):
            raise ValueError(
                f"MOEA's operators must be among {', '.join(MUTATIONS)}, or functions "
                f"(fit, rng) -> Network; got {operator!r}."
            )
        elif operator in MUTATIONS.values():
            operator = operator.__name__
        if not is_number(rate, 0):
            raise ValueError(f"The rates of MOEA's operators must be 0 or more; got {rate!r}.")
        pairs.append((operator, float(rate)))
    if not any(rate for _, rate in pairs):
        raise ValueError(
            "MOEA's operators must include one with a positive rate. For no mutation at all, set "
            "mutation_rate=0."
        )
    return tuple(pairs)
