"""One round of González et al.'s (2003) algorithm: some generations, or the final tuning.

The first population is generation 0, and children replace their parents entirely. The non-dominated
networks found so far, the elites, are kept aside and do not breed.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from statistics import median
from typing import NamedTuple

import numpy as np

from rbfront.network import Network, Predictor
from rbfront.search.base import Problem, Round, State
from rbfront.search.moea.first_population import Units, random_units, units_in
from rbfront.search.moea.state import MOEAMemory, Options, Progress
from rbfront.search.operators import MUTATIONS, UNITS_ADDED, Mutation, crossover, draw
from rbfront.search.pareto import shared_fitness, universal_sample
from rbfront.tuning.fit import Fit

_ROUND_WORK = 0.5e9  # Nominal nanoseconds
_CHILD_WORK = 100e3  # What an operator costs beside the fits
_LOCAL_TOLERANCE, _FINAL_TOLERANCE = 1e-4, 1e-9


class Individual(NamedTuple):
    network: Network
    loss: float
    settled: bool = False  # Whether a few more steps of tuning would gain next to nothing


def objectives(individuals: Sequence[Individual]) -> np.ndarray:
    """Size and error. The logarithm changes no rank, and makes niches relative in error."""
    return np.array([(one.network.n_units, math.log(one.loss + 1e-300)) for one in individuals])


def non_dominated(individuals: Iterable[Individual]) -> list[Individual]:
    """By increasing size, with one of each group of equals: a settled one if there is any."""
    front: list[Individual] = []
    for one in sorted(individuals, key=lambda o: (o.network.n_units, o.loss, not o.settled)):
        if not front or one.loss < front[-1].loss:
            front.append(one)
    return front


def history_row(
    problem: Problem,
    generation: int,
    evaluations: int,
    population: Sequence[Individual],
    elites: Sequence[Individual],
) -> dict[str, float]:
    entries = problem.samples.weights.sum() * problem.samples.n_outputs
    return {
        "generation": generation,
        "evaluations": evaluations,
        "n_units": elites[-1].network.n_units,
        "train_error": problem.rmse(elites[-1].loss / entries),
        "median_error": problem.rmse(median(one.loss for one in population) / entries),
        "front_size": len(elites),
    }


class Evolution:
    """A `State` unpacked for one round's work."""

    def __init__(
        self,
        settings: Options,
        problem: Problem,
        sizes: range,
        state: State[MOEAMemory],
        round: Round,
    ) -> None:
        self._settings, self._problem, self._sizes, self._state = settings, problem, sizes, state
        self._rng, self._clock, self._work = round.rng, round.clock, 0.0
        self._operators, self._rates = zip(*settings.operators, strict=True)
        self._added = [
            UNITS_ADDED.get(op, 0) if isinstance(op, str) else 0 for op in self._operators
        ]
        self._history = list(state.history)
        self._population: list[Individual] = []
        self._elites: list[Individual] = []
        self._evaluations, self._unfinished_up_to = 0, self._sizes[-1]
        if state.memory and state.generations_done:  # Or else it is of another fit's rows.
            networks = chain(state.population, state.elites.values())
            everyone = list(map(Individual, networks, state.memory.losses, state.memory.settled))
            self._population = everyone[: len(state.population)]
            self._elites = everyone[len(state.population) :]
            self._evaluations, self._unfinished_up_to = state.memory.progress

    def advance(self, given: Iterable[Predictor]) -> State:
        if not self._population:
            self._begin(given)
        generations = round(self._settings.generations * self._problem.effort)
        last = self._state.first_generation + generations
        while self._work < _ROUND_WORK and not self._clock.expired and self._unfinished_up_to:
            if len(self._history) <= last and not self._spent:
                self._breed()
            else:
                self._finish_one()
        _, losses, settled = zip(*self._population, *self._elites, strict=True)
        return replace(
            self._state,
            elites={one.network.n_units: one.network for one in self._elites},
            population=tuple(one.network for one in self._population),
            history=tuple(self._history),
            finished=not self._unfinished_up_to,
            memory=MOEAMemory(losses, settled, Progress(self._evaluations, self._unfinished_up_to)),
        )

    @property
    def _spent(self) -> bool:
        return self._evaluations >= (self._settings.max_evaluations or math.inf)

    def _begin(self, given: Iterable[Predictor]) -> None:
        """Evaluate the population of an earlier fit, or else the given one, and add random ones."""
        state, samples = self._state, self._problem.samples
        # No clock or cap may cost an earlier fit its front.
        elites = [(n.centers, n.radii) for m, n in state.elites.items() if m in self._sizes]
        self._elites = list(filter(None, map(self._solved, elites)))
        starts = [(network.centers, network.radii) for network in state.population]
        starts = starts or [units_in(self._problem.features, network) for network in given]
        starts = [units for units in starts if len(units[0]) in self._sizes]
        spread = np.linspace(self._sizes[0], self._sizes[-1], self._settings.population)
        sizes = self._rng.permutation(spread.round().astype(int))[len(starts) :]
        found = []
        for units in chain(starts, (random_units(samples, m, self._rng) for m in sizes)):
            if individual := self._evaluate(units):
                found.append(individual)
            if found and (self._spent or self._clock.expired):
                break
        self._adopt(found)

    def _breed(self) -> None:
        fitness = shared_fitness(objectives(self._population), self._settings.niche_radius)
        chosen = universal_sample(fitness, self._settings.population, self._rng)
        parents = [self._population[i] for i in chosen]
        children = []
        for parent, network in zip(parents, self._crossed(parents), strict=True):
            stopped = self._spent or self._clock.expired
            children.append(parent if stopped else self._child(parent, network))
        self._adopt(children)

    def _crossed(self, parents: Sequence[Individual]) -> list[Network]:
        networks = [parent.network for parent in parents]
        for k in range(0, len(parents) - 1, 2):
            alike = parents[k].loss == parents[k + 1].loss
            if self._rng.random() < self._settings.crossover_rate and not alike:
                networks[k : k + 2] = crossover(networks[k], networks[k + 1], self._rng)
        return networks

    def _child(self, parent: Individual, network: Network) -> Individual:
        """Maybe mutate `network`, which is the parent's own or its crossed one, and evaluate it."""
        self._work += _CHILD_WORK
        if self._rng.random() < self._settings.mutation_rate:
            network = self._mutated(network)
        if network is parent.network or network.n_units not in self._sizes:
            return parent
        return self._evaluate((network.centers, network.radii)) or parent

    def _mutated(self, network: Network) -> Network:
        """Apply one of the operators that would keep the size in range."""
        allowed = [network.n_units + added in self._sizes for added in self._added]
        if not (odds := np.multiply(self._rates, allowed)).any():
            return network
        operator = self._operators[draw(odds, self._rng)]
        fit = Fit(self._problem.samples, network.centers, network.radii)
        self._work += 2 * fit.work_done
        if isinstance(operator, str):
            return MUTATIONS[operator](fit, self._rng)
        return _checked(operator(fit, self._rng), operator, network.n_inputs)

    def _adopt(self, population: list[Individual]) -> None:
        """Tune the non-dominated networks of a new population, and record the generation."""
        steps, tuned = self._settings.local_steps, {}
        for one in non_dominated(population):
            if steps and not one.settled:
                tuned[one.network.n_units, one.loss] = self._tuned(one, steps, _LOCAL_TOLERANCE)
        self._population = [tuned.get((one.network.n_units, one.loss), one) for one in population]
        self._elites = non_dominated(self._elites + self._population)
        counts = len(self._history), self._evaluations
        self._history.append(history_row(self._problem, *counts, self._population, self._elites))

    def _finish_one(self) -> None:
        """Tune the next elite in full. From the largest down, none is dominated before its turn."""
        waiting = [one for one in self._elites if one.network.n_units <= self._unfinished_up_to]
        if not waiting or not self._settings.final_steps:
            self._unfinished_up_to = 0
            return
        tuned = self._tuned(waiting[-1], self._settings.final_steps, _FINAL_TOLERANCE)
        self._elites = non_dominated([*self._elites, tuned])
        if not self._clock.expired:
            self._unfinished_up_to = tuned.network.n_units - 1

    def _evaluate(self, units: Units) -> Individual | None:
        self._evaluations += 1
        return self._solved(units)

    def _solved(self, units: Units) -> Individual | None:
        """Solve the weights, unless a radius is too large or small for floating point."""
        fit = Fit(self._problem.samples, *units)
        self._work += fit.work_done
        return Individual(fit.network(), fit.loss) if math.isfinite(fit.value) else None

    def _tuned(self, individual: Individual, steps: int, tolerance: float) -> Individual:
        if self._clock.expired:
            return individual
        fit = Fit(self._problem.samples, individual.network.centers, individual.network.radii)
        settled = fit.tune("levenberg-marquardt", steps, tolerance, self._clock).is_final
        self._work += fit.work_done
        if fit.loss < individual.loss:
            return Individual(fit.network(), fit.loss, settled)
        return individual._replace(settled=settled)


def _checked(mutant: object, mutation: Mutation, n_inputs: int) -> Network:
    if not isinstance(mutant, Network):
        fault = f"{type(mutant).__name__} in place of a Network"
    elif mutant.n_inputs != n_inputs or mutant.radii.shape[1] != 1:
        fault = f"centres of shape {mutant.centers.shape} and radii of shape {mutant.radii.shape}"
    elif not np.isfinite(mutant.centers).all():
        fault = "a centre that is not finite"
    elif not (np.isfinite(mutant.radii) & (mutant.radii > 0)).all():
        fault = "a radius that is not a positive number"
    else:
        return mutant
    raise ValueError(
        f"MOEA's operator {getattr(mutation, '__name__', mutation)} returned {fault}. It must "
        f"return a Network with finite centres, shaped (units, {n_inputs}), and positive radii, "
        "shaped (units, 1)."
    )
