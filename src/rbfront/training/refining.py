"""Between the search and its assessment: keeping to `max_params`, and tuning for the worst case.

Each run refines its own networks on its own rows, and the folds say whether that paid.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
from joblib import effective_n_jobs

from rbfront.errors import ParameterError
from rbfront.network import Network, Predictor
from rbfront.network.fences import Fence
from rbfront.network.storage import compacted, stored_numbers
from rbfront.search.base import State
from rbfront.search.budget import forms
from rbfront.search.budget.contest import Contest
from rbfront.search.memetic.archive import rows_for
from rbfront.search.memetic.guard import Guard
from rbfront.search.memetic.schedule import MOST_AUTOMATIC_UNITS
from rbfront.search.memetic.search import Memetic
from rbfront.training.blas_threads import serial_blas
from rbfront.training.choosing import choose_size
from rbfront.training.preparing import Setup
from rbfront.tuning.clock import Clock
from rbfront.tuning.minimax import levelled
from rbfront.tuning.priors import Priors
from rbfront.tuning.retuning import Retuner

_MOST_WORK, _WORK_A_ROW = 1.5e9, 1.5e6  # For each run's contest, as `step_work` counts it
_VALUES_A_NUMBER = 2  # With fewer, the best fit to the rows says little of what lies between.
_FIRST_ROWS, _WORST_ROWS = 3072, 1024  # Of a long table, to level a network on
_TAIL = 5  # The largest few held-out errors are a steadier guide than the very largest.


def refined(
    networks: dict[int, Network],
    setup: Setup,
    states: list[State],
    fences: tuple[Fence, ...],
    seed: int,
    clock: Clock,
) -> tuple[dict[int, Network], list[State]]:
    """The networks to deliver, and each run's state with its own refined elites."""
    settings = setup.settings
    if settings.max_params is None and not settings.worst:
        return networks, states
    refinery = _Refinery(networks, setup, states, fences)
    if isinstance(settings.search, Memetic) and setup.scaler.loss.has_noise:
        if refinery.is_pinched():
            refinery.spend(seed, clock.within(clock.remaining * (0.6 if settings.worst else 0.8)))
        if settings.worst:
            refinery.level(clock.within(0.7 * clock.remaining))
    return refinery.delivered(), refinery.states


class _Refinery:
    def __init__(
        self,
        networks: dict[int, Network],
        setup: Setup,
        states: Sequence[State],
        fences: tuple[Fence, ...],
    ) -> None:
        self.setup, self.settings, self.runs = setup, setup.settings, setup.runs
        self.networks, self.states, self._fences = dict(networks), list(states), fences
        self.budget = self.settings.max_params or math.inf
        self._work = self.settings.effort * min(_MOST_WORK, _WORK_A_ROW * len(setup.data))

    def is_pinched(self) -> bool:
        """Whether the network that the search would have delivered is past the budget."""
        losses = {size: self._held_out(self._in_folds(size)) for size in self.networks}
        losses = {size: loss for size, loss in losses.items() if loss < math.inf}
        size = choose_size(losses, self.setup.scaler.loss) if losses else max(self.networks)
        return not self._fits(self.networks[size]) and self.setup.problem.samples.n_inputs > 0

    def spend(self, seed: int, clock: Clock) -> None:
        """A fold's winner stands for the all-rows one, since it spent the same budget."""
        if self.settings.min_units == 0 and not self._fits(self.networks[0]):
            self._adopt(0, self._in_each_run(self._plain_trend, clock))
        share = len(self.runs) / (len(self.runs) + 1)
        winners = self._in_each_run(
            partial(self._winner, seed), clock.within(share * clock.remaining)
        )
        if all(winners):  # As in the search, the folds' best also compete on all rows.
            final = self._contest(seed + 1, 0, clock).winner(winners, self._work / 3) or winners[0]
            self._adopt(final.n_units, [final, *winners[1:]])

    def level(self, clock: Clock) -> None:
        """From the largest size down, in case time runs out. Dense networks stay as they are."""
        for size in sorted(self.networks.keys() & self.states[0].elites.keys(), reverse=True):
            network = self.networks[size]
            if self._fits(network) and len(network.radii) == size and not clock.expired:
                rivals = [network, *self._in_folds(size)]
                if len(rivals) == len(self.runs):
                    self._adopt(size, self._in_each_run(partial(self._levelled, rivals), clock))

    def delivered(self) -> dict[int, Network]:
        if self.settings.max_params is None:
            return self.networks
        if kept := {m: compacted(net) for m, net in self.networks.items() if self._fits(net)}:
            return kept
        raise ParameterError(
            "No network was found within $max_params: the smallest stores "
            f"{min(map(self._count, self.networks.values()))} numbers. Allow more, use fewer "
            "inputs, or lower any $min_units.",
            "min_units",
            max_params=self.settings.max_params,
        )

    def _winner(self, seed: int, r: int, clock: Clock) -> Network | None:
        affordable = [net for _, net in sorted(self.states[r].elites.items()) if self._fits(net)]
        starts = [*affordable[-1:], *self._forms(r)]
        return self._contest(seed, r, clock).winner(starts, self._work)

    def _forms(self, r: int) -> Iterator[Network]:
        """A population's first network holds the coordinates that the dense one lent."""
        lender = (*self.states[r].population, self.states[r].elites[0])[0]
        return forms.first_forms(self.runs[r].problem, lender.coordinates)

    def _contest(self, seed: int, r: int, clock: Clock) -> Contest:
        problem, cost = self.runs[r].problem, forms.unit_cost(next(self._forms(r)))
        most = min(
            self.setup.problem.samples.targets.size // (_VALUES_A_NUMBER * cost),
            MOST_AUTOMATIC_UNITS if problem.max_units is None else problem.max_units,
        )
        rows = slice(rows_for(problem.samples, min(int(self.budget) // cost, most)))
        reforms = dict(forms.RATES) if problem.hints else {}
        if not self.settings.trend_is_free:
            reforms.pop(forms.retrend, None)
        return Contest(
            self._tuner(r, rows, clock),
            lambda network: int(self.budget) - self._count(network),
            range(max(problem.min_units, 1), most + 1),
            reforms,
            np.random.default_rng([seed, r]),
        )

    def _plain_trend(self, r: int, clock: Clock) -> Network:
        network = next(self._forms(r))
        if self.settings.trend_is_free and not self._fits(network):
            network = replace(network, trend=network.trend[:1])
        tuner = self._tuner(r, slice(None), clock)
        tuner.tune(fit := tuner.start(network, 0.01), 1)
        return fit.network()

    def _levelled(self, networks: Sequence[Network], r: int, clock: Clock) -> Network:
        network, tuner = networks[r], self._tuner(r, slice(None), clock)
        if tuner.samples.n_rows <= _FIRST_ROWS + _WORST_ROWS:
            return levelled(network, tuner)
        rows, best, misses = np.arange(_FIRST_ROWS), network, tuner.misses(network)
        least = misses.max()
        for _ in range(3):  # Rows that were left out may have become the worst.
            rows = np.union1d(rows, np.argpartition(misses, -_WORST_ROWS)[-_WORST_ROWS:])
            network = levelled(network, self._tuner(r, rows, clock))
            if (misses := tuner.misses(network)).max() < least:
                best, least = network, misses.max()
            if misses.max() < 1.05 * misses[rows].max():
                break
        return best

    def _tuner(self, r: int, rows: slice | np.ndarray, clock: Clock) -> Retuner:
        problem, probes = self.runs[r].problem, self.setup.problem.probes
        guard = probes is not None and Guard(probes, problem.samples, self.states[r].elites[0])
        priors = Priors(problem.prior_strength, clean=True)
        is_wild = guard.rejects if guard else lambda network: False
        return Retuner(problem.samples.take(rows), priors, clock, is_wild)

    def _in_each_run(self, task: Callable[[int, Clock], Network | None], clock: Clock) -> list:
        threads = effective_n_jobs(self.settings.n_jobs)
        seconds = clock.remaining / math.ceil(len(self.runs) / threads)

        def run(r: int) -> Network | None:
            with serial_blas():
                return task(r, clock.within(seconds))

        with ThreadPoolExecutor(threads) as pool:
            try:
                return list(pool.map(run, range(len(self.runs))))
            except BaseException:
                clock.stop()  # Threads cannot be killed, only told.
                raise

    def _adopt(self, size: int, networks: Sequence[Network]) -> None:
        """One for each run, unless the size has a network that fits and validates better."""
        contested = size in self.networks and self._fits(self.networks[size])
        if contested and self._held_out(self._in_folds(size)) < self._held_out(networks[1:]):
            return
        self.networks[size] = networks[0]
        pairs = zip(self.states, networks, strict=True)
        self.states = [replace(state, elites=state.elites | {size: net}) for state, net in pairs]

    def _in_folds(self, size: int) -> list[Network]:
        fronts = map(self.settings.search.front, self.states[1:])
        return [front[size] for front in fronts if size in front]

    def _held_out(self, networks: Sequence[Network]) -> float:
        """The loss of one network for each fold, or infinity."""
        folds = self.runs[1:]
        if not 0 < len(networks) == len(folds):
            return math.inf
        pairs = zip(folds, networks, strict=True)
        misses = np.hstack(
            [run.held_out_outputs(net) - run.validation.targets for run, net in pairs]
        )
        if self.settings.worst:
            return float(np.sort((misses**2).max(axis=0))[-_TAIL:].mean())
        weights = np.concatenate([run.validation.weights for run in folds])
        return float(np.average((misses**2).mean(axis=0), weights=weights))

    def _fits(self, network: Network) -> bool:
        return self._count(network) <= self.budget

    def _count(self, network: Network) -> int:
        setup, scaler = self.setup, self.setup.scaler
        parts = scaler.features, compacted(network), scaler.offset, scaler.scale
        predictor = Predictor(len(setup.data.columns), *parts, False, setup.bounds, self._fences)
        return stored_numbers(predictor)
