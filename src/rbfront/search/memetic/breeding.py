"""Improving the elites that there are: by immigrants, polishing and children."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from rbfront.network import Network
from rbfront.search.memetic.archive import Archive, rows_for
from rbfront.search.memetic.variation import RATES

_POLISHING_SHARE, _CLEAN_POLISHING_SHARE = 0.35, 0.12


def _in_focus(archive: Archive, size: int) -> bool:
    return 0.7 * archive.plan.focus <= size <= 1.5 * archive.plan.focus + 2


def welcome(archive: Archive, immigrants: Sequence[Network]) -> None:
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


def breed(archive: Archive) -> None:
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


def level(archive: Archive) -> None:
    """Regrow any elite that has fallen well behind the next smaller one."""
    slack = 1.1 if archive.plan.clean else 1.03
    for smaller, size in pairwise(archive.plan.sizes):
        if not archive.clock.expired and archive.losses[size] > slack * archive.losses[smaller]:
            archive.race(archive.resized(archive.elites[smaller], size), 1)
