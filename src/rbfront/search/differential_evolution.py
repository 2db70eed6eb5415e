"""Yu and He, "Training radial basis function networks with differential evolution".

A population is an array (individuals, slots, 1 + inputs). Each slot holds a flag and a centre, and
is a unit of the network if its flag is positive. Widths and weights follow from the centres.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from rbfront.network import Network
from rbfront.search.base import Problem, Recipe, Round, Search, State
from rbfront.search.checks import require_number, require_plain_spheres
from rbfront.tuning.clock import Clock
from rbfront.tuning.samples import Samples
from rbfront.tuning.weights import solve_network, squared_errors

DEFAULT_MAX_UNITS = 30
# Work is counted in multiply-adds, of which a core does about this many a second.
_WORK_A_SECOND = 8e9
_SECONDS_A_GENE = 2e-8
_LONGEST_GENERATION = 300  # Nominal seconds
# Unused genes feel no selection, and under a large mutation factor would drift to infinity.
_LARGEST_GENE = 1e6
_NO_WIDTH = 1e-20


def rand1_mutants(population: np.ndarray, factor: float, rng: np.random.Generator) -> np.ndarray:
    """Eq. 6: v[i] = x[r1] + F * (x[r2] - x[r3]), with i, r1, r2 and r3 all different."""
    taken = np.arange(len(population))[:, None]
    for count in (1, 2, 3):
        donors = rng.integers(len(population) - count, size=len(population))
        for skipped in np.sort(taken).T:
            donors += donors >= skipped
        taken = np.column_stack([taken, donors])
    _, base, plus, minus = taken.T
    return population[base] + factor * (population[plus] - population[minus])


def binomial_crossover(
    population: np.ndarray, mutants: np.ndarray, rate: float, rng: np.random.Generator
) -> np.ndarray:
    """Eq. 7: each gene is the mutant's with probability CR, and one drawn at random always is."""
    count, n_genes = len(population), population[0].size
    crossed = rng.random((count, n_genes)) < rate
    if n_genes:
        crossed[np.arange(count), rng.integers(n_genes, size=count)] = True
    return np.where(crossed.reshape(population.shape), mutants, population)


def active_slots(population: np.ndarray, min_units: int) -> np.ndarray:
    """Fig. 1: the slots with a positive flag, or the `min_units` highest if those are too few."""
    flags = population[..., 0]
    active = flags > 0
    np.put_along_axis(active, np.argsort(-flags, kind="stable")[:, :min_units], True, axis=1)
    return active


def heuristic_radii(centers: np.ndarray, active: np.ndarray, samples: Samples) -> np.ndarray:
    """Eq. 3: sigma[i]^2 = mean_j |c[i] - c[j]|^2, as radii sqrt(2) * sigma of the active slots.

    That gives a lone unit no width, so its distances are taken to the training rows instead.
    """
    shares = active / np.maximum(active.sum(axis=1, keepdims=True), 1)
    offsets = centers - shares[:, None] @ centers
    squares = np.einsum("psk,psk->ps", offsets, offsets)
    variances = (squares + (shares * squares).sum(axis=1, keepdims=True))[active]
    if (lone := variances < _NO_WIDTH).any():
        mean = np.average(samples.inputs, axis=1, weights=samples.weights)
        scatter = np.average(((samples.inputs.T - mean) ** 2).sum(axis=1), weights=samples.weights)
        variances[lone] = ((centers[active][lone] - mean) ** 2).sum(axis=1) + scatter
        variances[variances < _NO_WIDTH] = 1.0
    return np.sqrt(2 * variances)[:, None]


@dataclass(frozen=True, eq=False)
class DEMemory:
    population: np.ndarray
    errors: np.ndarray  # Of the individuals evaluated so far
    elite_errors: np.ndarray  # By increasing size


class _Evaluator:
    """Evaluates individuals, and keeps the units of the best one of each size."""

    def __init__(self, problem: Problem, state: State[DEMemory]) -> None:
        self._samples, self._slots = problem.samples, _n_slots(problem)
        self._least = min(problem.min_units, self._slots)
        self._total_weight = float(problem.samples.weights.sum())
        self._elites: dict[int, Network] = {}
        self._unsolved: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        self.errors: dict[int, float] = {}
        if state.memory and state.generations_done:
            self._elites = dict(state.elites)
            self.errors = dict(zip(sorted(state.elites), state.memory.elite_errors, strict=True))
            return
        for size, elite in state.elites.items():  # A warm start: the rows may be new.
            if self._least <= size <= self._slots:
                self._elites[size], error = solve_network(self._samples, elite.centers, elite.radii)
                self.errors[size] = error / self._total_weight

    def sizes(self, population: np.ndarray) -> np.ndarray:
        return np.maximum((population[..., 0] > 0).sum(axis=1), self._least)

    def evaluate(self, population: np.ndarray, clock: Clock) -> np.ndarray:
        """Eq. 4 for each individual until time runs out, though never before the first."""
        batch = max(int(0.05 / _nominal_seconds(self._samples, self._slots)), 1)
        errors = []
        for start in range(0, len(population), batch):
            if start and clock.expired:
                break
            errors.append(self._evaluate(population[start : start + batch]))
        return np.concatenate(errors)

    def _evaluate(self, population: np.ndarray) -> np.ndarray:
        active = active_slots(population, self._least)
        centers, sizes = population[..., 1:][active], active.sum(axis=1)
        radii = heuristic_radii(population[..., 1:], active, self._samples)
        errors = squared_errors(self._samples, centers, radii, sizes) / self._total_weight
        ends = sizes.cumsum().tolist()
        for size, end, error in zip(sizes.tolist(), ends, errors.tolist(), strict=True):
            if error < self.errors.get(size, np.inf):
                self.errors[size] = error
                self._unsolved[size] = centers[end - size : end], radii[end - size : end]
        return errors

    def elites(self) -> dict[int, Network]:
        new = {m: solve_network(self._samples, *units)[0] for m, units in self._unsolved.items()}
        return dict(sorted((self._elites | new).items()))


@dataclass(frozen=True)
class DifferentialEvolution(Search[DEMemory, None]):
    """DE/rand/1/bin on flags and centres, minimising MSE + size_penalty * units / max_units.

    population      individuals, NP in the paper
    generations     how many follow the first, times the estimator's `effort`
    mutation        the factor F of Eq. 6
    crossover       the rate CR of Eq. 7
    size_penalty    the constant k of Eq. 2
    """

    population: int = 50
    generations: int = 200
    mutation: float = 0.3
    crossover: float = 0.7
    size_penalty: float = 0.2

    name: ClassVar[str] = "de"
    recipe: ClassVar[Recipe] = Recipe(scaling="min-max")

    def __post_init__(self) -> None:
        require_number(self, "population", 4, whole=True)
        require_number(self, "generations", 1, whole=True)
        require_number(self, "mutation", 0, 2)
        require_number(self, "crossover", 0, 1)
        require_number(self, "size_penalty", 0)

    def check(self, problem: Problem) -> None:
        require_plain_spheres(self, problem)
        samples, slots = problem.samples, _n_slots(problem)
        seconds = self.population * _nominal_seconds(samples, slots)
        if seconds > _LONGEST_GENERATION:
            raise ValueError(
                f"One generation of search='de', with population={self.population} and "
                f"max_units={slots} on {samples.n_rows:,} rows, could take {seconds / 60:,.0f} "
                f"minutes, and the limit is {_LONGEST_GENERATION // 60}. Lower either, fit a "
                "sample of the rows, or use search='memetic'."
            )

    def advance(self, problem: Problem, state: State[DEMemory], round: Round) -> State:
        archive, slots, rng = _Evaluator(problem, state), _n_slots(problem), round.rng
        # Where no input varies and there is no trend, the one unit is the bias, which is free.
        only_bias = not problem.samples.n_inputs and not problem.samples.n_trend_terms
        cost = 0.0 if only_bias else self.size_penalty / max(slots, 1)
        history = list(state.history)
        last = state.first_generation + max(int(self.generations * problem.effort + 0.5), 1)

        def record(errors: np.ndarray, sizes: np.ndarray) -> None:
            fitness = errors + cost * sizes
            best, least = fitness.argmin(), min(archive.errors.values())
            history.append(
                {
                    "generation": len(history),
                    "n_units": int(sizes[best]),
                    "train_error": problem.rmse(least / problem.samples.n_outputs),
                    "mse": float(errors[best]),
                    "fitness": float(fitness[best]),
                    "mean_fitness": float(fitness.mean()),
                }
            )

        if state.memory and state.generations_done:
            population, errors = state.memory.population, state.memory.errors
            population = population.reshape(self.population, slots, 1 + problem.samples.n_inputs)
            if len(errors) < self.population:  # Time ran out within the first population.
                errors = np.append(errors, archive.evaluate(population[len(errors) :], round.clock))
        else:
            population = self._first_population(problem, state.memory, rng)
            errors = archive.evaluate(population, round.clock)
            record(errors, archive.sizes(population[: len(errors)]))

        seconds, sizes = 0.0, archive.sizes(population)
        while len(history) <= last and seconds < 0.5 and not round.clock.expired:
            mutants = rand1_mutants(population, self.mutation, rng)
            trials = binomial_crossover(population, mutants, self.crossover, rng)
            np.clip(trials, -_LARGEST_GENE, _LARGEST_GENE, out=trials)
            if len(new := archive.evaluate(trials, round.clock)) < self.population:
                break
            new_sizes = archive.sizes(trials)
            wins = new + cost * new_sizes <= errors + cost * sizes  # Eq. 2 and 8
            population = np.where(wins[:, None, None], trials, population)
            errors, sizes = np.where(wins, new, errors), np.where(wins, new_sizes, sizes)
            record(errors, sizes)
            seconds += self.population * _nominal_seconds(problem.samples, float(new_sizes.mean()))
            seconds += _SECONDS_A_GENE * population.size

        elites = archive.elites()
        return replace(
            state,
            elites=elites,
            history=tuple(history),
            finished=len(history) > last,
            choice=min(elites, key=lambda size: archive.errors[size] + cost * size),
            memory=DEMemory(
                population, errors, np.array([archive.errors[size] for size in elites])
            ),
        )

    def recall(self, arrays: dict[str, np.ndarray]) -> DEMemory:
        return DEMemory(**arrays)

    def is_whole(self, state: State[DEMemory]) -> bool:
        return not state.memory or state.memory.elite_errors.shape == (len(state.elites),)

    def _first_population(
        self, problem: Problem, memory: DEMemory | None, rng: np.random.Generator
    ) -> np.ndarray:
        """Uniform flags, and centres on training rows; or the individuals of an earlier fit."""
        samples, shape = problem.samples, (self.population, _n_slots(problem))
        rows = rng.choice(samples.n_rows, shape, p=samples.weights / samples.weights.sum())
        population = np.dstack([rng.uniform(-1, 1, shape), samples.inputs.T[rows]])
        if memory and (earlier := memory.population).size:
            # If max_units has changed, new slots start switched off, or the least used are cut.
            kept = np.sort(np.argsort(-earlier[..., 0].mean(axis=0))[: shape[1]])
            population[..., 0] = -np.abs(population[..., 0])
            population[:, : len(kept)] = earlier[:, kept]
        return population


def _n_slots(problem: Problem) -> int:
    most = problem.max_units
    if most is None:
        most = max(DEFAULT_MAX_UNITS, 2 * problem.min_units)
    # Where no input varies every unit is the same constant, and one stands in for a bias.
    return most if problem.samples.n_inputs else min(most, 1)


def _nominal_seconds(samples: Samples, n_units: float) -> float:
    """The cost of one network: activations, a QR factorisation, and a little bookkeeping."""
    width = n_units + samples.n_trend_terms + samples.n_outputs
    a_row = width**2 + 2 * n_units * (samples.n_inputs + 8)
    return 5e-6 + max(samples.n_rows, width) * a_row / _WORK_A_SECOND
