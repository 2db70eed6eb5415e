"""The contest for a budget.

Several forms start from nothing, and each grows as many units as it can afford. The best breed
children, some of another form, and after each heat the worse half drop out.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rbfront.network import Network
from rbfront.search.budget.forms import Means, Reform, unit_cost
from rbfront.search.memetic.resizing import grow, prune
from rbfront.tuning.retuning import Retuner

_HEATS = 4, 2, 1  # Entrants in each
_STEPS, _FIRST_STAGES, _MOST_STAGES = 6, 4, 12
_HOPE = 6  # A child races on while this many more stages like its last would win.
_GROWTH, _JOLT = 1.4, 0.2
_IDLE_WORK = 1e5  # Of an operator that gives no child


class Entrant(NamedTuple):
    network: Network
    cost: float


@dataclass(frozen=True)
class Contest:
    tuner: Retuner
    spare: Callable[[Network], int]  # The numbers that a network leaves of the budget
    sizes: range  # Those allowed, from 1 or more
    reforms: dict[Reform, float]  # And their rates
    rng: np.random.Generator

    def winner(self, starts: Iterable[Network], work: float) -> Network | None:
        """None if no start can afford a size. `work` is that of the heats."""
        field: list[Entrant] = []
        for start in starts:
            if field and (self.tuner.work > work or self.tuner.clock.expired):
                break
            if entrant := self._sprouted(start):
                field.append(entrant)
        for count in _HEATS:
            field = sorted(field, key=lambda entrant: entrant.cost)[:count]
            field = [self._bred(entrant, work / len(_HEATS) / len(field)) for entrant in field]
        return field[0].network if field else None

    def _affordable(self, network: Network) -> int:
        """The most units that its form leaves room for, or 0 if that is too few."""
        centers, radii = np.ones((1, network.n_dimensions)), np.ones((1, network.radii.shape[1]))
        one = replace(
            network, centers=centers, radii=radii, weights=np.ones((1, network.n_outputs))
        )
        size = min(1 + self.spare(one) // unit_cost(network), self.sizes.stop - 1)
        return size if size in self.sizes else 0

    def _sprouted(self, network: Network) -> Entrant | None:
        entrant = Entrant(network, float(np.mean(self.tuner.misses(network) ** 2)))
        most = self._affordable(network)
        while (size := int(_GROWTH * entrant.network.n_units + 1)) < most:
            entrant = self._tuned(self._resized(entrant, size), _STEPS)
        return self._raced(entrant, _FIRST_STAGES, math.inf)

    def _bred(self, parent: Entrant, work: float) -> Entrant:
        tuner, rng, until = self.tuner, self.rng, self.tuner.work + work
        breeders = self._overgrown, self._moved, self._shaken, self._reformed
        rates = np.array([2.5, 1.5, 1, sum(self.reforms.values())])
        floor = tuner.samples.loss.least_loss / 1e4
        while tuner.work < until and parent.cost > floor and not tuner.clock.expired:
            child = breeders[rng.choice(len(rates), p=rates / rates.sum())](parent)
            tuner.work += _IDLE_WORK
            if child.network is not parent.network:
                parent = self._raced(child, _MOST_STAGES, parent.cost) or parent
        return parent

    def _raced(self, child: Entrant, stages: int, to_beat: float) -> Entrant | None:
        """Give it the units that it can afford, and tune it while it may yet win."""
        if not (size := self._affordable(child.network)):
            return None
        tuner = self.tuner
        fit = tuner.start(*self._resized(child, size))
        cost = tuner.cost(fit)
        for _ in range(stages):
            stop = tuner.tune(fit, _STEPS)
            before, cost = cost, tuner.cost(fit)
            pace = cost / before if cost < before else 1.0
            if stop.is_final or tuner.clock.expired or not cost * pace**_HOPE < to_beat:
                break
        if not cost < to_beat or tuner.is_wild(network := fit.network()):
            return None
        return Entrant(network, cost) if self.spare(network) >= 0 else None

    def _overgrown(self, parent: Entrant) -> Entrant:
        size = parent.network.n_units + self._few(parent.network)
        return self._tuned(self._resized(parent, size), 2 * _STEPS)

    def _moved(self, parent: Entrant) -> Entrant:
        size = parent.network.n_units - self._few(parent.network)
        return self._tuned(self._resized(parent, size, temperature=1.5), 2)

    def _shaken(self, parent: Entrant) -> Entrant:
        network, rng = parent.network, self.rng
        centers = rng.normal(network.centers, _JOLT * np.minimum(network.radii, 1.5))
        radii = network.radii * rng.lognormal(0, _JOLT, network.radii.shape)
        return parent._replace(network=replace(network, centers=centers, radii=radii))

    def _reformed(self, parent: Entrant) -> Entrant:
        rates = np.array([*self.reforms.values()])
        reform = [*self.reforms][self.rng.choice(len(rates), p=rates / rates.sum())]
        means = Means(self.tuner.samples, self.spare(parent.network), self.rng)
        return parent._replace(network=reform(parent.network, means))

    def _few(self, network: Network) -> int:
        return int(self.rng.integers(1, 2 + network.n_units // 5))

    def _resized(self, entrant: Entrant, size: int, temperature: float = 0.0) -> Entrant:
        if not (more := size - entrant.network.n_units):
            return entrant
        fit, rng = self.tuner.start(*entrant), self.rng
        network = grow(fit, more, rng) if more > 0 else prune(fit, -more, rng, temperature)
        return entrant._replace(network=network)

    def _tuned(self, entrant: Entrant, steps: int) -> Entrant:
        self.tuner.tune(fit := self.tuner.start(*entrant), steps)
        return Entrant(fit.network(), fit.mean_loss)
