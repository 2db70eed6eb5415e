"""The runs of one fit: a search on all rows, and one for each validation fold."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rbfront.network import Network
from rbfront.network.warps import Exp
from rbfront.search.base import Problem, Round, Search, State
from rbfront.training.recoding.views import View
from rbfront.tuning.leave_one_out import left_out_residuals
from rbfront.tuning.priors import Priors
from rbfront.tuning.samples import Samples, tempered

_ROWS_FOR_A_MEAN = 10_000


class Outcome(NamedTuple):
    state: State
    losses: dict[int, float]  # Each new elite's, summed over the held-out rows
    hurried: bool  # A search may call a round whole, or its last, though the clock broke it off.


@dataclass(frozen=True, eq=False)
class Run:
    """A search on some rows of a problem. It sees `held_out` rows only to be measured on them."""

    search: Search
    whole: Problem
    training: np.ndarray | None = None  # None is every row
    held_out: np.ndarray | None = None
    leave_one_out: bool = False  # Whether held-out rows may inform each other's validation
    view: View | None = None  # Its own targets, where those are fitted things
    keeps_mean: bool = True  # False for the worst case, whose errors need not average to zero
    informed: Problem | None = None  # In place of its rows: what derivatives or cheap runs teach

    def __reduce__(self) -> tuple[object, ...]:  # Leave the cached copies of rows behind.
        return Run, tuple(getattr(self, entry.name) for entry in fields(self))

    @cached_property
    def problem(self) -> Problem:
        if self.informed or self.training is None:
            return self.informed or self.whole
        own = self.whole.take(self.training)
        if self.view:
            return replace(own, samples=replace(own.samples, targets=self.view.training))
        return own

    @cached_property
    def validation(self) -> Samples:
        assert self.held_out is not None
        return self.measured.take(self.held_out)

    @property
    def measured(self) -> Samples:
        """Every row, with the weight that it has when it is held out."""
        samples = self.whole.samples
        return replace(samples, weights=tempered(samples.weights, samples.loss.heaviest_row))

    def output_scale(self, network: Network) -> float:
        return self.whole.samples.loss.output_scale(network, self.problem.samples)

    def held_out_outputs(self, network: Network) -> np.ndarray:
        """(outputs, held-out rows): scaled predictions, or logits."""
        outputs = self.unbiased(network).outputs(self.validation.inputs)
        return self.comparable(outputs * self.output_scale(network))

    def comparable(self, outputs: np.ndarray) -> np.ndarray:
        """Outputs for the held-out rows, or else for all, to set against the whole's targets."""
        if not self.view:
            return outputs
        rows = self.whole.samples if self.held_out is None else self.validation
        return rows.targets - self.view.residuals(outputs)

    def unbiased(self, network: Network) -> Network:
        """A fit to logarithms gives the median. Scale it to the rows' mean (Snowdon, 1991)."""
        unwarps = list(network.coordinates.unwarps)
        if not (unwarps and self.keeps_mean):
            return network
        rows = self.problem.samples.take(slice(_ROWS_FOR_A_MEAN))
        means = rows.mean(rows.targets), rows.mean(network.outputs(rows.inputs))
        for o, (unwarp, wanted, found) in enumerate(zip(unwarps, *means, strict=True)):
            if isinstance(unwarp, Exp) and found != unwarp.pole:
                ratio = float((wanted - unwarp.pole) / (found - unwarp.pole))
                unwarps[o] = replace(unwarp, reach=unwarp.reach * ratio)
        return replace(network, coordinates=replace(network.coordinates, unwarps=tuple(unwarps)))

    def validation_outputs(self, network: Network) -> np.ndarray:
        """Held-out outputs as the front reports them."""
        if not self.leave_one_out or self.training is None or self.held_out is None:
            return self.held_out_outputs(network)
        rows = self.whole.samples.take(np.append(self.training, self.held_out))
        priors = Priors(self.whole.prior_strength)
        return self.validation.targets - left_out_residuals(
            network, rows, len(self.training), priors
        )

    def advance(self, state: State, round: Round, seconds: float) -> Outcome:
        """Do a round, in at most these `seconds`."""
        if state.finished:
            return Outcome(state, {}, hurried=False)
        clock = round.clock.within(seconds)
        new = self.search.advance(self.problem, state, replace(round, clock=clock))
        hurried = clock.expired or clock.hurried
        before, after = self.search.front(state), self.search.front(new)
        changed = {m: network for m, network in after.items() if network is not before.get(m)}
        return Outcome(new, self.held_out_losses(changed), hurried)

    def held_out_losses(self, networks: dict[int, Network]) -> dict[int, float]:
        if self.held_out is None:
            return {}
        rows = self.validation
        return {
            size: rows.weights @ rows.loss.row_losses(self.held_out_outputs(net), rows.targets)
            for size, net in networks.items()
        }
