"""Between the search and its assessment: keeping to `max_params`, and tuning for the worst case.

Each run refines its own networks on its own rows, and the folds say whether that paid.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rbfront.errors import ParameterError
from rbfront.network import Network, Predictor
from rbfront.network.fences import Fence
from rbfront.network.storage import compacted, stored_numbers
from rbfront.search.budget import forms
from rbfront.search.budget.contest import Contest
from rbfront.search.memetic.archive import rows_for
from rbfront.search.memetic.guard import Guard
from rbfront.search.memetic.schedule import MOST_AUTOMATIC_UNITS
from rbfront.search.memetic.search import Memetic
from rbfront.training.choosing import choose_size
from rbfront.training.fronts import Fronts
from rbfront.tuning.clock import Clock
from rbfront.tuning.minimax import levelled
from rbfront.tuning.priors import Priors
from rbfront.tuning.retuning import Retuner

_MOST_WORK, _WORK_A_ROW = 1.5e9, 1.5e6  # For each run's contest, as `step_work` counts it
_VALUES_A_NUMBER = 2  # With fewer, the best fit to the rows says little of what lies between.
_FIRST_ROWS, _WORST_ROWS = 3072, 1024  # Of a long table, to level a network on
_TAIL = 5  # The largest few held-out errors are a steadier guide than the very largest.


def refined(fronts: Fronts, fences: tuple[Fence, ...], seed: int, clock: Clock) -> Fronts:
    setup, settings = fronts.setup, fronts.setup.settings
    if settings.max_params is None and not settings.worst:
        return fronts
    refinery = _Refinery(fronts, fences)
    if isinstance(settings.search, Memetic) and setup.scaler.loss.has_noise:
        if refinery.is_pinched():
            refinery.spend(seed, clock.within(clock.remaining * (0.6 if settings.worst else 0.8)))
        if settings.worst:
            refinery.level(clock.within(0.7 * clock.remaining))
    return refinery.within_budget()


class _Refinery:
    def __init__(self, fronts: Fronts, fences: tuple[Fence, ...]) -> None:
        self.fronts, self.setup, self._fences = fronts, fronts.setup, fences
        self.settings, self.runs = self.setup.settings, self.setup.runs
        self.budget = self.settings.max_params or math.inf
        self._work = self.settings.effort * min(_MOST_WORK, _WORK_A_ROW * len(self.setup.data))
        self._may_drop_slopes = self.settings.trend_is_free and not self.setup.signs

    def is_pinched(self) -> bool:
        """Whether the network that the search would have delivered is past the budget."""
        networks = self.fronts.delivered
        losses = {size: self._held_out(self.fronts.in_folds(size)) for size in networks}
        losses = {size: loss for size, loss in losses.items() if loss < math.inf}
        size = choose_size(losses, self.setup.scaler.loss) if losses else max(networks)
        return not self._fits(networks[size]) and self.setup.problem.samples.n_inputs > 0

    def spend(self, seed: int, clock: Clock) -> None:
        """A fold's winner stands for the all-rows one, since it spent the same budget."""
        if self.settings.min_units == 0 and not self._fits(self.fronts.delivered[0]):
            self._adopt(0, self.fronts.in_each_run(self._plain_trend, clock))
        share = clock.within(len(self.runs) / (len(self.runs) + 1) * clock.remaining)
        winners = [*filter(None, self.fronts.in_each_run(partial(self._winner, seed), share))]
        if len(winners) == len(self.runs):  # As in the search, the folds' best compete on all rows.
            final = self._contest(seed + 1, 0, clock).winner(winners, self._work / 3) or winners[0]
            self._adopt(final.n_units, [final, *winners[1:]])

    def level(self, clock: Clock) -> None:
        """From the largest size down, in case time runs out. Dense networks stay as they are."""
        for size in sorted(self.fronts.delivered, reverse=True):
            rivals = self.fronts.in_runs(size)
            may_move = len(rivals) == len(self.runs) and not any(net.is_dense for net in rivals)
            if may_move and self._fits(rivals[0]) and not clock.expired:
                self._adopt(size, self.fronts.in_each_run(partial(self._levelled, rivals), clock))

    def within_budget(self) -> Fronts:
        if self.settings.max_params is None:
            return self.fronts
        networks = self.fronts.delivered
        if kept := {m: compacted(net) for m, net in networks.items() if self._fits(net)}:
            return self.fronts.delivering(kept)
        fewer = "inputs or modes in $basis" if self.setup.data.is_field else "inputs"
        raise ParameterError(
            "No network was found within $max_params: the smallest stores "
            f"{min(map(self._count, networks.values())):,} numbers. Allow more, use fewer "
            f"{fewer}, or lower any $min_units.",
            "min_units",
            "basis",
            max_params=self.settings.max_params,
        )

    def _winner(self, seed: int, r: int, clock: Clock) -> Network | None:
        own = (net for _, net in sorted(self.fronts.by_run[r].items()) if not net.is_dense)
        starts = [*[*filter(self._fits, own)][-1:], *self._forms(r)]
        return self._contest(seed, r, clock).winner(starts, self._work)

    def _forms(self, r: int) -> Iterator[Network]:
        """A population's first network holds the coordinates that the dense one lent."""
        state = self.fronts.states[r]
        lender = (*state.population, state.elites[0])[0]
        return forms.first_forms(self.runs[r].problem, lender.coordinates)

    def _contest(self, seed: int, r: int, clock: Clock) -> Contest:
        problem, cost = self.runs[r].problem, forms.unit_cost(next(self._forms(r)))
        most = min(
            self.setup.problem.samples.targets.size // (_VALUES_A_NUMBER * cost),
            MOST_AUTOMATIC_UNITS if problem.max_units is None else problem.max_units,
        )
        rows = slice(rows_for(problem.samples, min(int(self.budget) // cost, most)))
        reforms = dict(forms.RATES) if problem.hints else {}
        if not self._may_drop_slopes:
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
        if self._may_drop_slopes and not self._fits(network):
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
        trend = self.fronts.states[r].elites[0]
        guard = probes is not None and Guard(probes, problem.samples, trend)
        priors = Priors(problem.prior_strength, clean=True)
        is_wild = guard.rejects if guard else lambda network: False
        return Retuner(problem.samples.take(rows), priors, clock, is_wild)

    def _adopt(self, size: int, networks: Sequence[Network]) -> None:
        """One for each run, unless the size has a network that fits and validates better."""
        old = self.fronts.delivered.get(size)
        kept = self._held_out(self.fronts.in_folds(size)) if old and self._fits(old) else math.inf
        if not kept < self._held_out(networks[1:]):
            self.fronts = self.fronts.with_size(size, networks)

    def _held_out(self, networks: Sequence[Network]) -> float:
        """The loss that is being fitted for, of one network for each fold."""
        if not (self.settings.worst and networks):
            return self.fronts.held_out_loss(networks)
        pairs = zip(self.runs[1:], networks, strict=True)
        misses = np.hstack([run.held_out_outputs(n) - run.validation.targets for run, n in pairs])
        return float(np.sort((misses**2).max(axis=0))[-_TAIL:].mean())

    def _fits(self, network: Network) -> bool:
        return self._count(network) <= self.budget

    def _count(self, network: Network) -> int:
        setup, scaler = self.setup, self.setup.scaler
        parts = scaler.features, compacted(network), scaler.offset, scaler.scale
        predictor = Predictor(len(setup.data.columns), *parts, False, setup.bounds, self._fences)
        return stored_numbers(setup.recoding.decoding(predictor) if setup.recoding else predictor)
