"""The region in which slopes must keep their signs. Arrays hold one point a column."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from rbfront.network.coordinates import Coordinates

_GRID = 513


class Choice(NamedTuple):
    """Inputs that take only some values, and together: one column's categories, or its gap."""

    inputs: np.ndarray  # Their positions
    states: np.ndarray  # (inputs, states)


@dataclass(frozen=True, eq=False)
class Box:
    """Each input lies anywhere from `low` to `high`, unless it belongs to a choice."""

    low: np.ndarray
    high: np.ndarray
    choices: tuple[Choice, ...] = ()

    @cached_property
    def widths(self) -> np.ndarray:
        """Zero for the inputs of a choice, which cannot slide."""
        widths = self.high - self.low
        for choice in self.choices:
            widths[choice.inputs] = 0
        return widths

    @property
    def n_states(self) -> int:
        return math.prod(choice.states.shape[1] for choice in self.choices)

    def middles(self) -> np.ndarray:
        """One point for each combination of states."""
        points = np.tile((self.low + self.high)[:, None] / 2, self.n_states)
        for point, states in zip(
            points.T, product(*(choice.states.T for choice in self.choices)), strict=True
        ):
            for choice, state in zip(self.choices, states, strict=True):
                point[choice.inputs] = state
        return points

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Points inside, on faces and edges, and in corners, where least slopes mostly lie."""
        shares = rng.random((len(self.low), count))
        shares = np.where(rng.random(shares.shape) < rng.random(count) ** 2, shares.round(), shares)
        points = self.low[:, None] + shares * (self.high - self.low)[:, None]
        for inputs, states in self.choices:
            points[inputs] = states[:, rng.integers(states.shape[1], size=count)]
        return points

    def nearest(self, points: np.ndarray) -> np.ndarray:
        points = points.clip(self.low[:, None], self.high[:, None])
        for inputs, states in self.choices:
            closeness = states.T @ points[inputs] - (states**2).sum(axis=0)[:, None] / 2
            points[inputs] = states[:, closeness.argmax(axis=0)]
        return points

    def crossed(
        self, points: np.ndarray, others: np.ndarray, share: float, rng: np.random.Generator
    ) -> np.ndarray:
        """The `points`, with about a `share` of their inputs and choices from `others`."""
        taken = rng.random(points.shape) < share
        for inputs, _ in self.choices:
            taken[inputs] = taken[inputs[0]]
        return np.where(taken, others, points)

    def grid(self, count: int) -> np.ndarray:
        """Along each input, closer together where a spline can turn faster."""
        return np.sinh(np.linspace(np.arcsinh(self.low), np.arcsinh(self.high), count, axis=1))

    def splined(self, splines: np.ndarray) -> "Box":
        """Around the image of this box. Choices pass through, as nothing warps an indicator."""
        if not splines.size:
            return self
        values = Coordinates(splines=splines).warped(self.grid(_GRID))
        # Between grid points, a turn overshoots by about an eighth of the second difference.
        slack = abs(np.diff(values, 2)).max(axis=1)
        slack *= np.diff(values).min(axis=1) <= slack
        return Box(values.min(axis=1) - slack, values.max(axis=1) + slack, self.choices)

    def bent(self, coordinates: Coordinates) -> "Box":
        """In the inputs that are read, after their logarithms."""
        read = list(coordinates.read or range(len(self.low)))
        low, high = np.sort(coordinates.bent(np.column_stack([self.low, self.high]))).T
        choices = []
        for inputs, states in self.choices:
            if (kept := np.isin(inputs, read)).any():
                places = np.array([read.index(k) for k in inputs[kept]])
                choices.append(Choice(places, np.unique(states[kept], axis=1)))
        return Box(low, high, tuple(choices))
