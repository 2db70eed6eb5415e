"""The default search: an elite for each size, bred by structural operators and tuned locally."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import ClassVar

import numpy as np

from rbfront.network import Network
from rbfront.search.base import Problem, Recipe, Round, Search, State
from rbfront.search.checks import require_number
from rbfront.search.memetic.archive import Archive, rows_for
from rbfront.search.memetic.policy import Policy
from rbfront.search.memetic.schedule import Evidence, Memory, Plan, Spent, ladder, up_to
from rbfront.search.memetic.variation import RATES
from rbfront.tuning.losses.log_loss import LogLoss

_POLISHING_SHARE, _CLEAN_POLISHING_SHARE = 0.35, 0.12


@dataclass(frozen=True)
class Memetic(Search[Memory, Plan]):
    """`islands` is the number of populations, which exchange their elites between rounds."""

    islands: int = 1

    name: ClassVar[str] = "memetic"
    policy: ClassVar[Policy] = Policy()
    recipe: ClassVar[Recipe] = Recipe(
        trend="linear",
        class_loss=LogLoss(),
        smoothing=0.025,  # So that every row shapes the boundary, and not only the few on it
        validates=True,
        leaves_one_out=True,
        samples_rows=True,
        centers_targets=True,
        learns_coordinates=True,
        guards=True,
    )

    def __post_init__(self) -> None:
        require_number(self, "islands", 1, whole=True)

    @property
    def n_islands(self) -> int:
        return self.islands

    def rows_used(self, problem: Problem, n_units: int) -> int:
        return rows_for(problem.samples, n_units)

    def plan(self, problem: Problem, state: State, losses: dict[int, float]) -> Plan:
        if not state.elites:
            return Plan(up_to(ladder(problem), 0, self.policy.first_sizes))
        return self.policy.plan(Evidence(problem, state, losses))

    def recall(self, arrays: dict[str, np.ndarray]) -> Memory:
        return Memory(tuple(arrays["losses"]), tuple(Spent(*row) for row in arrays["rounds"]))

    def is_whole(self, state: State[Memory]) -> bool:
        memory = state.memory or Memory()
        return (len(memory.losses), len(memory.rounds)) == (len(state.elites), len(state.history))

    def advance(self, problem: Problem, state: State[Memory], round: Round[Plan]) -> State:
        archive = Archive(self.policy, problem, state, round)
        plan, loss = archive.plan, problem.samples.loss
        if not state.generations_done:
            _refit(archive)
        if plan.afresh:
            _regrow(archive)
        elif plan.clean or plan.breeding or (plan.last and self.islands > 1):
            _welcome(archive, round.immigrants if self.policy.welcome_immigrants else ())
        _extend(archive)
        if plan.breeding:
            _breed(archive)
        if self.policy.level and (plan.clean or plan.breeding):
            _level(archive)

        losses = tuple(archive.losses[size] for size in sorted(archive.elites))
        least = float(min(losses)) / loss.multiple(problem.samples.n_outputs)
        row = {
            "generation": len(state.history),
            "n_units": max(archive.elites),
            "train_error": loss.error(least, problem.target_scale),
            "children": archive.children,
        }
        spent = Spent(plan.error, plan.breeding, archive.work)
        return replace(
            state,
            elites=archive.elites,
            history=(*state.history, row),
            memory=Memory(losses, (*(state.memory or Memory()).rounds, spent)),
            finished=plan.last,
        )


def _refit(archive: Archive) -> None:
    """Fit the trend alone, and after a warm start every elite, to the present rows."""
    samples, earlier = archive.problem.samples, archive.elites
    d, t = samples.n_inputs, samples.n_outputs
    radii = np.ones((0, 1 if archive.problem.shape == "sphere" or not d else d))
    trend = np.zeros((samples.n_trend_terms, t))
    if archive.problem.active and samples.trend == "linear":
        trend[1:] = archive.problem.sparse_slopes
    empty = Network(np.zeros((0, d)), radii, np.zeros((0, t)), trend)
    # Coming from too little noise, and not too much, finds a faint signal that is really there.
    archive.elites, archive.losses[0] = {}, 0.01
    fit = archive.start(empty)
    for _ in range(8):
        before = fit.value
        if archive.tune(fit).is_final and math.isclose(fit.value, before, rel_tol=1e-2):
            break
    archive.elites[0], archive.losses[0] = fit.network(), fit.mean_loss
    for size, elite in earlier.items():
        if size:
            archive.race(elite, 2)


def _regrow(archive: Archive) -> None:
    """Grow the front again. An earlier elite stays only if time runs out."""
    elites, losses = archive.elites, archive.losses
    archive.elites, archive.losses = {0: elites[0]}, {0: losses[0]}
    _extend(archive)
    archive.elites, archive.losses = elites | archive.elites, losses | archive.losses


def _extend(archive: Archive) -> None:
    """Fill each planned size greedily from the next smaller one."""
    effort = archive.problem.effort
    care = max(effort, min(80 * effort, 1))  # Less effort cuts the breeding long before this.
    stages = max(1, round((3 if archive.plan.clean else 2) * care**0.5))
    for smaller, size in pairwise(archive.plan.sizes):
        if size not in archive.elites and not archive.clock.expired:
            archive.race(archive.resized(archive.elites[smaller], size), stages)


def _in_focus(archive: Archive, size: int) -> bool:
    return 0.7 * archive.plan.focus <= size <= 1.5 * archive.plan.focus + 2


def _welcome(archive: Archive, immigrants: Sequence[Network]) -> None:
    """Race the best immigrant of each size that matters."""
    best: dict[int, tuple[float, Network]] = {}
    for network in immigrants:
        size = network.n_units
        wanted = _in_focus(archive, size) or archive.problem.max_units is not None
        if size and wanted and size in archive.elites and not archive.clock.expired:
            score = archive.priors.score(archive.start(network))
            if size not in best or score < best[size][0]:
                best[size] = score, network
    for _, network in best.values():
        if not archive.clock.expired:
            archive.race(network, 3)


def _breed(archive: Archive) -> None:
    """Polish the likeliest sizes, then make children until the round's work is spent."""
    plan, problem, rng, begun = archive.plan, archive.problem, archive.rng, archive.work
    policy, polishing = archive.policy, _CLEAN_POLISHING_SHARE if plan.clean else _POLISHING_SHARE
    sizes = [size for size in plan.sizes if size >= max(problem.min_units, 1)]
    if rows_for(problem.samples, plan.focus) < problem.samples.n_rows:
        # On samples, a fold's elites are as good as this run's own children, and so count as such.
        # The runs then take equally long.
        begun = max(begun - 0.8 * plan.breeding, 0)

    def spent(share: float) -> bool:
        return archive.work - begun >= share * plan.breeding or archive.clock.expired

    for size in sorted(sizes, key=lambda size: abs(math.log(size / (1.05 * plan.focus + 0.1)))):
        while policy.polish and not spent(polishing):
            if not archive.race(archive.elites[size], 2) or rng.random() < 0.4:
                break
    # A caller who sets max_units wants the whole front; others want its best size.
    favour = policy.focus_odds if policy.favour_focus and problem.max_units is None else 1.0
    odds = np.array([favour if _in_focus(archive, size) else 1.0 for size in sizes])
    operators, rates = list(RATES), np.array(list(RATES.values()))
    news: list[tuple[int, int]] = []  # A real gain is passed on to the next sizes at once.
    while sizes and not spent(1.0):
        if news:
            parent, size = news.pop()
            child = archive.resized(archive.elites[parent], size)
        else:
            size = int(rng.choice(sizes, p=odds / odds.sum()))
            child = operators[rng.choice(len(rates), p=rates / rates.sum())](archive, size)
        before = archive.losses[size]
        won = archive.race(child, policy.most_stages, until=begun + plan.breeding)
        if policy.pass_on_gains and won and archive.losses[size] < policy.worth_passing_on * before:
            at = sizes.index(size)
            around = ((size, other) for other in sizes[max(at - 1, 0) : at + 2] if other != size)
            news += [pair for pair in around if pair not in news]


def _level(archive: Archive) -> None:
    """Regrow any elite that has fallen well behind the next smaller one."""
    slack = 1.1 if archive.plan.clean else 1.03
    for smaller, size in pairwise(archive.plan.sizes):
        if not archive.clock.expired and archive.losses[size] > slack * archive.losses[smaller]:
            archive.race(archive.resized(archive.elites[smaller], size), 1)
