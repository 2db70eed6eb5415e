"""One round of the default search: the elites, and the race that a child must win to join them."""

import math
from functools import cached_property

import numpy as np

from rbfront.network import Network
from rbfront.search.base import Problem, Round, State
from rbfront.search.memetic.guard import Probes
from rbfront.search.memetic.resizing import grow, prune
from rbfront.search.memetic.schedule import Plan
from rbfront.tuning.fit import Fit, Method, step_work
from rbfront.tuning.priors import Priors
from rbfront.tuning.samples import Samples

_FEWEST_ROWS, _ROWS_A_PARAMETER = 4096, 64
_STEPS_A_LAP: dict[Method, int] = {"levenberg-marquardt": 5, "l-bfgs": 18}
_DEAREST_SECOND_ORDER_STEP = 2e7
_HOPE = 6  # A child races on while this many more laps like its last would win
_REAL_GAIN = 2.0  # In score: twice the log of a likelihood ratio
_PIN_WEIGHTS = 0.03 * 2.0 ** np.arange(14)


def rows_for(samples: Samples, n_units: int) -> int:
    """Samples grow with size: enough rows for each parameter that more would change little."""
    params = (n_units + 1) * (2 * samples.n_inputs + samples.n_outputs)
    return min(samples.n_rows, max(_FEWEST_ROWS, _ROWS_A_PARAMETER * params))


class Archive:
    def __init__(self, problem: Problem, state: State, round: Round) -> None:
        self.problem, self.rng, self.clock = problem, round.rng, round.clock
        self.plan: Plan = round.plan
        self.elites = dict(state.elites)
        self.losses = dict(zip(sorted(self.elites), state.memory.get("losses", ()), strict=True))
        self.work, self.children = 0.0, 0
        self.priors = Priors(
            problem.prior_strength, self.plan.clean, self.plan.least_noise, problem.active
        )
        self._scores: dict[int, float] = {}
        self._samples = problem.samples
        self._newest: tuple[Network, Fit] | None = None

    def start(self, network: Network, size: int | None = None) -> Fit:
        """A fit of `network`, on the rows and with the noise of the elite of `size`."""
        size = network.n_units if size is None else size
        if (rows := rows_for(self.problem.samples, size)) != self._samples.n_rows:
            self._samples = self.problem.samples.take(slice(rows))
        nearest = min(self.losses, key=lambda other: abs(other - size), default=0)
        fit = self.priors.fit(self._samples, network, self.losses.get(nearest, 1.0))
        self.work += 4 * fit.work_done  # With the operator that it will be handed to
        return fit

    def resized(self, network: Network, size: int, temperature: float = 0.0) -> Network:
        if network.n_units == size:
            return network
        fit = self._newest[1] if self._newest and self._newest[0] is network else None
        fit = fit or self.start(network, size)
        if network.n_units < size:
            return grow(fit, size - network.n_units, self.rng, self.problem.sparse_slopes)
        return prune(fit, network.n_units - size, self.rng, temperature)

    def lap(self, fit: Fit) -> bool:
        """Tune briefly, and return whether that converged."""
        method: Method = "l-bfgs"
        if self.plan.clean or (self.plan.breeding and len(fit.point) <= 64):
            cost = step_work(fit.samples, fit.n_units, fit.n_radii, "levenberg-marquardt")
            if cost < _DEAREST_SECOND_ORDER_STEP and not fit.samples.log_loss:
                method = "levenberg-marquardt"
        before = fit.work_done
        converged = fit.tune(method, _STEPS_A_LAP[method], 1e-5, self.clock)
        self.priors.refresh(fit)
        self.work += fit.work_done - before
        return converged

    def race(self, child: Network, laps: int, until: float = math.inf) -> bool:
        """Tune a child while it may yet beat the elite, and `work` is under `until`.

        Keep it if it does, and return whether it won by much.
        """
        size = child.n_units
        if size in self.elites and size not in self._scores:
            fit = self._as_it_stands(self.elites[size])
            self._scores[size], self.losses[size] = self.priors.score(fit), fit.mean_loss
        to_beat = self._scores.get(size, math.inf)
        fit = self.start(child)
        self.children += 1
        rivalled = size in self.elites
        score = self.priors.score(fit) if rivalled else math.inf
        for _ in range(laps):
            converged = self.lap(fit)
            earlier, score = score, self.priors.score(fit) if rivalled else math.inf
            hopeless = score - to_beat > _HOPE * (earlier - score)
            if converged or hopeless or self.work > until or self.clock.expired:
                break
        if rivalled and not score < to_beat:
            return False
        network = fit.network()
        if self._is_wild(network):
            network = self._tamed(fit)
            fit = self._as_it_stands(network)
            score = self.priors.score(fit)
            if rivalled and (not score < to_beat or self._is_wild(network)):
                return False
        else:
            self._newest = network, fit
        self.elites[size], self.losses[size] = network, fit.mean_loss
        if rivalled:
            self._scores[size] = score
        return score < to_beat - _REAL_GAIN

    def _as_it_stands(self, network: Network) -> Fit:
        """A fit that keeps the network's own weights, which taming may have held back."""
        fit = self.start(network)
        if self.problem.probes is not None:
            fit.impose(np.vstack([network.weights, network.trend]))
        return fit

    def _is_wild(self, network: Network) -> bool:
        guarded = self.problem.probes is not None and network.n_units > 0
        return guarded and not self._probes.are_passed_by(network)

    def _tamed(self, fit: Fit) -> Network:
        """Pin the network where it strays, ever more firmly, and tune it again."""
        network, loss = fit.network(), fit.mean_loss
        for weight in _PIN_WEIGHTS:
            pinned = self._probes.pinned(fit.samples, network, weight)
            fit = self.priors.fit(pinned, network, loss)
            self.lap(fit)
            if not self._is_wild(network := fit.network()):
                break
        return network

    @cached_property
    def _probes(self) -> Probes:
        assert self.problem.probes is not None
        return Probes(self.problem.probes, self.problem.samples, self.elites[0])
