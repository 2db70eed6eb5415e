"""One round of the default search: the elites, and the race that a child must win to join them."""

import math
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from rbfront.network import Network
from rbfront.network.coordinates import Coordinates
from rbfront.search.base import Problem, Round, State
from rbfront.search.memetic.guard import Guard
from rbfront.search.memetic.lending import Loan
from rbfront.search.memetic.policy import Policy
from rbfront.search.memetic.resizing import grow, prune
from rbfront.search.memetic.schedule import Memory, Plan
from rbfront.search.memetic.teaching import lesson_of
from rbfront.tuning.fit import Fit, Method, step_work
from rbfront.tuning.priors import Priors
from rbfront.tuning.samples import Samples
from rbfront.tuning.workspace import Stop

_FEWEST_ROWS, _ROWS_A_PARAMETER, _ROWS_A_CLASS = 4096, 64, 100
_PLENTY = 16_384
_REMEMBERED_SAMPLES = 3
_STEPS_A_STAGE: dict[Method, int] = {"levenberg-marquardt": 5, "l-bfgs": 18}


class Course(NamedTuple):
    """A long descent: by L-BFGS or, if the plan anneals, by Adam."""

    steps: int
    batches: float  # For each root of the number of rows
    rate: float

    def times(self, care: float) -> "Course":
        return Course(math.ceil(self.steps * care), self.batches * care, self.rate)


def rows_for(samples: Samples, n_units: int) -> int:
    """Samples grow with size: enough rows for each parameter that more would change little."""
    params = (n_units + 1) * (2 * samples.n_inputs + samples.n_outputs)
    for_rarest = math.ceil(_ROWS_A_CLASS / samples.rarest_share)
    # A large network is never tuned to convergence, so the last rows would add little to it.
    wanted = max(min(_ROWS_A_PARAMETER * params, _PLENTY), _ROWS_A_PARAMETER * params // 4)
    return min(samples.n_rows, max(_FEWEST_ROWS, wanted, for_rarest))


def loss_of(fit: Fit) -> float:
    """On the targets' own scale, so that networks with different unwarps compare."""
    return fit.mean_loss * fit.samples.stretch


class Archive:
    def __init__(
        self, policy: Policy, problem: Problem, state: State[Memory], round: Round[Plan], loan: Loan
    ) -> None:
        assert round.plan is not None
        self.policy, self.problem, self.plan = policy, problem, round.plan
        self.rng, self.clock, self.elites = round.rng, round.clock, dict(state.elites)
        self.losses = dict(zip(sorted(self.elites), (state.memory or Memory()).losses, strict=True))
        self.samples, self.lent, self.has_dense = (
            problem.samples,
            loan.coordinates,
            bool(loan.dense),
        )
        if loan.dense and 0 < loan.loss < (3 * policy.precise) ** 2:  # Known before the first plan
            self.plan = replace(self.plan, clean=True)
        self._lesson = lesson_of(problem, loan) if self.plan.taught and loan.dense else None
        # On exact rows a teacher gives the first sizes a start, but would hold the later ones back.
        if self._lesson and self._lesson.is_exact and state.generations_done:
            self._lesson = None
        self.work, self.children, noise = 0.0, 0, policy.least_noise(self.plan)
        self.priors = Priors(problem.prior_strength, self.plan.clean, noise, self.lent)
        self._scores: dict[int, float] = {}
        self._trusts: dict[int, float] = {}  # Fixed for the round, so that scores compare
        self._bent: dict[tuple[object, ...], Samples] = {}
        self.last_raced: Fit | None = None
        self._newest: tuple[Network, Fit] | None = None

    def start(self, network: Network, size: int | None = None, rows: int = 0) -> Fit:
        """A fit of `network`, with the noise of the elite of `size`, on its rows or so many."""
        size = network.n_units if size is None else size
        nearest = min(self.losses, key=lambda other: abs(other - size), default=0)
        loss = self.losses.get(nearest, 1.0)
        samples = self._samples_for(size, loss, network.coordinates, rows)
        fit = self.priors.fit(samples, network, loss / samples.stretch)
        self.work += 4 * fit.work_done  # With the operator that it will be handed to
        return fit

    def _samples_for(self, size: int, loss: float, coordinates: Coordinates, rows: int) -> Samples:
        lesson, rows = self._lesson, rows or rows_for(self.samples, size)
        if self.plan.anneals and rows < self.samples.n_rows:  # Then sizes share spline terms.
            rows = 2 ** round(math.log2(rows))
        trust = self._trusts.setdefault(size, lesson.trust(loss)) if lesson else 0.0
        if (
            key := (rows, trust, coordinates.read, coordinates.bends, coordinates.unwarps)
        ) not in self._bent:
            samples = lesson.weighted(trust) if lesson else self.samples.take(slice(rows))
            self._bent = dict(list(self._bent.items())[-_REMEMBERED_SAMPLES:])
            self._bent[key] = samples.bent(coordinates)
        return self._bent[key]

    def resized(self, network: Network, size: int, temperature: float = 0.0) -> Network:
        if network.n_units == size:
            return network
        if self._newest and self._newest[0] is network:
            fit = self._newest[1]
        else:  # Annealing will move new units far, so a few rows can place them.
            roughly = self.plan.anneals and self.plan.stride
            fit = self.start(network, size, _FEWEST_ROWS if roughly else 0)
        if network.n_units < size:
            return grow(fit, size - network.n_units, self.rng)
        return prune(fit, network.n_units - size, self.rng, temperature)

    def tune(self, fit: Fit, course: Course | None = None) -> Stop:
        """One short stage of descent, or a whole `course`."""
        before, steps = fit.work_done, course.steps if course else 0
        if course and self.plan.anneals:
            batches = math.ceil(course.batches * math.sqrt(fit.samples.n_rows))
            fit.anneal(batches, course.rate, self.clock)
            self.work += fit.work_done - before
            return Stop.STEP_LIMIT
        method: Method = "l-bfgs"
        wanted = self.plan.clean or (self.plan.breeding and len(fit.point) <= 64)
        if wanted and not steps and self.policy.use_second_order and fit.samples.loss.quadratic:
            cost = step_work(fit.samples, fit.layout, "levenberg-marquardt")
            if cost < self.policy.dearest_second_order_step:
                method = "levenberg-marquardt"
        stop = fit.tune(method, steps or _STEPS_A_STAGE[method], 1e-5, self.clock)
        self.priors.refresh(fit)
        self.work += fit.work_done - before
        return stop

    def race(
        self, child: Network, stages: int, until: float = math.inf, course: Course | None = None
    ) -> bool:
        """Tune a child while it may yet beat the elite, and `work` is under `until`.

        Keep it if it does, and return whether it won by much.
        """
        size, policy, guard = child.n_units, self.policy, self._guard
        if size in self.elites and size not in self._scores:
            fit = self._as_it_stands(self.elites[size])
            self._scores[size], self.losses[size] = self.priors.score(fit), loss_of(fit)
        to_beat = self._scores.get(size, math.inf)
        fit = self.start(child)
        self.children += 1
        rivalled = size in self.elites
        score = self.priors.score(fit) if rivalled else math.inf
        for _ in range(stages):
            stop = self.tune(fit, course)
            earlier, score = score, self.priors.score(fit) if rivalled else math.inf
            hopeless = policy.drop_hopeless and score - to_beat > policy.hope * (earlier - score)
            if stop.is_final or hopeless or self.work > until or self.clock.expired:
                break
        self.last_raced = fit
        if rivalled and not score < to_beat:
            return False
        network = fit.network()
        if guard and guard.rejects(network):
            network = guard.restrained(fit, self.priors, self.tune)
            fit = self._as_it_stands(network)
            score = self.priors.score(fit)
            if rivalled and (not score < to_beat or guard.rejects(network)):
                return False
        else:
            self._newest = network, fit
        self.elites[size], self.losses[size] = network, loss_of(fit)
        if rivalled:
            self._scores[size] = score
        return score < to_beat - policy.real_gain

    def _as_it_stands(self, network: Network) -> Fit:
        """A fit that keeps the network's own weights, which the guard may have held back."""
        fit = self.start(network)
        if self._guard:
            fit.impose(network.coefficients)
        return fit

    @cached_property
    def _guard(self) -> Guard | None:
        if self.problem.probes is None or not self.policy.guard:
            return None
        return Guard(self.problem.probes, self.problem.samples, self.elites[0])
