"""Every run's networks once the search has ended, for what changes or measures them next."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TypeVar

from joblib import effective_n_jobs

from rbfront.network import Network
from rbfront.search.base import State
from rbfront.training.blas_threads import serial_blas
from rbfront.training.preparing import Setup
from rbfront.tuning.clock import Clock

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Fronts:
    """Whatever is done to a network of the first run is done to the folds' that stand for it."""

    setup: Setup
    states: Sequence[State]  # As the search left them
    by_run: Sequence[dict[int, Network]]  # By size. The first run's are those to deliver.

    @classmethod
    def of(cls, setup: Setup, states: Sequence[State], delivered: dict[int, Network]) -> "Fronts":
        return cls(setup, states, [delivered, *map(setup.settings.search.front, states[1:])])

    @property
    def delivered(self) -> dict[int, Network]:
        return self.by_run[0]

    @property
    def lead(self) -> State:
        """The first run's state, with its networks as they now are."""
        state, now = self.states[0], self.delivered
        searched = self.setup.settings.search.front(state)
        alike = {old: now[m] for m, old in searched.items() if m in now and _alike(old, now[m])}
        population = tuple(alike.get(network, network) for network in state.population)
        return replace(state, elites=now, population=population)

    def in_folds(self, size: int) -> list[Network]:
        """One for each fold, or none. A fold without this size would deliver its next smaller."""
        fronts = self.by_run[1:]
        sizes = [max((m for m in front if m <= size), default=-1) for front in fronts]
        return [] if -1 in sizes else [front[m] for front, m in zip(fronts, sizes, strict=True)]

    def in_runs(self, size: int) -> list[Network]:
        return [self.delivered[size], *self.in_folds(size)]

    def with_size(self, size: int, networks: Sequence[Network]) -> "Fronts":
        """`networks` has the first run's, and then any folds'."""
        changed = [own | {size: net} for own, net in zip(self.by_run, networks, strict=False)]
        return replace(self, by_run=[*changed, *self.by_run[len(changed) :]])

    def delivering(self, networks: dict[int, Network]) -> "Fronts":
        return replace(self, by_run=[networks, *self.by_run[1:]])

    def held_out_loss(self, networks: Sequence[Network]) -> float:
        """The mean loss of one network for each fold, or infinity without any."""
        if not networks:
            return math.inf
        folds = self.setup.runs[1:]
        total = sum(run.held_out_losses({0: n})[0] for run, n in zip(folds, networks, strict=True))
        return float(total / sum(run.validation.weights.sum() for run in folds))

    def in_each_run(
        self, task: Callable[[int, Clock], T], clock: Clock, n_runs: int = 0
    ) -> list[T]:
        """Call `task` with the position of each run, or of the first `n_runs`, and its time."""
        n_runs, threads = n_runs or len(self.by_run), effective_n_jobs(self.setup.settings.n_jobs)
        seconds = clock.remaining / math.ceil(n_runs / threads)

        def run(r: int) -> T:
            with serial_blas():
                return task(r, clock.within(seconds))

        with ThreadPoolExecutor(threads) as pool:
            try:
                return list(pool.map(run, range(n_runs)))
            except BaseException:
                clock.stop()  # Threads cannot be killed, only told.
                raise


def _alike(one: Network, other: Network) -> bool:
    return one.radii.shape == other.radii.shape
