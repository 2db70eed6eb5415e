"""Advancing every fold and island of a fit in step, with migration between rounds."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rbfront.network import Network
from rbfront.search.base import Round, State
from rbfront.training.runs import Run
from rbfront.training.workers import Workers
from rbfront.tuning.clock import Clock


@dataclass(frozen=True, eq=False)
class Standing:
    """Where a fit stands between rounds. Run 0 has all rows; island 0 speaks for its run."""

    seed: int
    states: tuple[tuple[State, ...], ...]  # By run, then by island
    rounds_done: int = 0
    hurried: bool = False  # Whether a task of this fit has run out of its time

    @classmethod
    def start(cls, runs: Sequence[Run], seed: int) -> "Standing":
        return cls(seed, tuple((State(),) * run.search.n_islands for run in runs))

    @property
    def lead(self) -> State:
        return self.states[0][0]

    @property
    def finished(self) -> bool:
        return all(state.finished for islands in self.states for state in islands)

    def reopened(self) -> "Standing":
        """The same elites, with a fresh budget."""
        states = tuple(
            tuple(replace(s, finished=False, first_generation=len(s.history)) for s in islands)
            for islands in self.states
        )
        return replace(self, states=states, hurried=False)

    def immigrants(self, run: int, island: int) -> tuple[Network, ...]:
        """Islands form a ring, whose first hears from all. Folds also send to the all-rows run.

        Nothing ever travels into a fold from another run, which has seen its held-out rows.
        """
        islands = self.states[run]
        senders = list(islands[1:]) if island == 0 else [islands[island - 1]]
        if run == 0:
            senders += [fold[island] for fold in self.states[1:]]
        return tuple(elite for state in senders for elite in state.elites.values())


def campaign(
    runs: Sequence[Run], standing: Standing, n_jobs: int | None, clock: Clock
) -> Iterator[tuple[Standing, dict[int, float]]]:
    """Yield the standing after each round, with the mean held-out loss of each size."""
    search = runs[0].search
    places = [(r, i) for r in range(len(runs)) for i in range(search.n_islands)]
    sums = [
        run.held_out_losses(search.front(s[0]))
        for run, s in zip(runs, standing.states, strict=True)
    ]
    held_out_weight = sum(run.validation.weights.sum() for run in runs[1:])

    def mean_losses() -> dict[int, float]:
        sizes = [
            m for m in sorted(search.front(standing.lead)) if all(m in fold for fold in sums[1:])
        ]
        return {m: sum(fold[m] for fold in sums[1:]) / held_out_weight for m in sizes if runs[1:]}

    with Workers(runs, n_jobs) as workers:
        while not standing.finished and not (clock.expired and standing.lead.elites):
            plan = search.plan(runs[0].problem, standing.lead, mean_losses())
            # Tasks that wait for a worker get as much of the remaining time as the first ones.
            seconds = clock.remaining / math.ceil(len(places) / workers.count)
            tasks = []
            for r, i in places:
                rng = np.random.default_rng([standing.seed, standing.rounds_done, r, i])
                round = Round(rng, clock, plan, standing.immigrants(r, i))
                tasks.append((r, standing.states[r][i], round, seconds))
            try:
                outcomes = dict(zip(places, workers.advance(tasks), strict=True))
            except BaseException:
                clock.stop()  # Threads cannot be killed, only told.
                raise
            for r, fold in enumerate(sums):
                fold.update(outcomes[r, 0].losses)
            states = tuple(
                tuple(outcomes[r, i].state for i in range(search.n_islands))
                for r in range(len(runs))
            )
            hurried = standing.hurried or any(outcome.hurried for outcome in outcomes.values())
            standing = Standing(standing.seed, states, standing.rounds_done + 1, hurried)
            yield standing, mean_losses()
