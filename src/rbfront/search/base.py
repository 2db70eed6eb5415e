"""What every search is given, and what it gives back.

A search advances in rounds. Each is a pure function from one `State` to the next, so a round can
run on any thread or machine, run again if its worker is lost, and be saved in a checkpoint.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Generic, Literal, TypeVar

import numpy as np

from rbfront.network import Feature, Network
from rbfront.tuning.clock import Clock
from rbfront.tuning.dense.inducing import Process
from rbfront.tuning.hints import Hints
from rbfront.tuning.losses.base import Loss
from rbfront.tuning.losses.classes import ClassScores
from rbfront.tuning.losses.squared_error import rmse
from rbfront.tuning.samples import Samples, Trend

Scaling = Literal["standard", "min-max", "none"]
Shape = Literal["auto", "sphere", "axis"]
MemoryT = TypeVar("MemoryT")
PlanT = TypeVar("PlanT")


@dataclass(frozen=True)
class Recipe:
    """How training prepares a search's rows, and what "auto" means. The defaults adapt nothing."""

    scaling: Scaling = "standard"
    trend: Trend = "none"
    class_loss: Loss = field(default_factory=ClassScores)
    smoothing: float = 0.0  # The share of each label that goes to the classes at large
    validates: bool = False
    leaves_one_out: bool = False  # Whether, on few rows, held-out rows inform each other
    samples_rows: bool = False  # Whether it takes them shuffled, and only so many
    centers_targets: bool = False
    learns_coordinates: bool = False  # Whether it wants `Problem.hints`
    guards: bool = False  # Whether it wants `Problem.probes`


@dataclass(frozen=True, eq=False)
class Problem:
    """Scaled samples, and the estimator's parameters that bear on a search."""

    samples: Samples
    shape: Shape = "auto"
    min_units: int = 0
    max_units: int | None = None
    regularization: float | None = None  # None is "auto"
    effort: float = 1.0
    features: tuple[Feature, ...] = ()  # How the inputs came from the caller's columns
    target_scale: np.ndarray | float = 1.0  # What the caller's targets were divided by
    probes: np.ndarray | None = None  # (inputs, points) where outputs must stay in range
    hints: Hints | None = None  # None asks for plain coordinates and Gaussian units
    clocks: tuple[int, ...] = ()  # Inputs in which new rows will lie past the last
    echoes: np.ndarray | None = None  # Labels of repeats whose agreement would pass for low noise
    process: Process | None = None  # The dense network's, if the samples are a teacher's values

    @cached_property
    def distinct(self) -> Samples:
        """The samples, with one row for each set of echoes."""
        return self.samples if self.echoes is None else self.samples.merged(self.echoes)

    def take(self, rows: np.ndarray) -> "Problem":
        echoes = None if self.echoes is None else self.echoes[rows]
        return replace(self, samples=self.samples.take(rows), echoes=echoes)

    @property
    def prior_strength(self) -> float:
        return 1.0 if self.regularization is None else self.regularization

    def rmse(self, mean_loss: float) -> float:
        return rmse(mean_loss, self.target_scale)


@dataclass(frozen=True, eq=False)
class State(Generic[MemoryT]):
    """All that a search remembers between rounds. It holds no random state."""

    elites: dict[int, Network] = field(default_factory=dict)  # The best network of each size
    history: tuple[dict[str, float], ...] = ()  # A row a generation
    finished: bool = False
    choice: int | None = None  # The size that the method itself picks, when nothing validates
    population: tuple[Network, ...] = ()
    memory: MemoryT | None = None  # A dataclass, each field of which makes a finite float array
    # Where the current fit began in `history`. A warm start moves it, and may change the rows.
    first_generation: int = 0

    @property
    def generations_done(self) -> int:
        """Generations of the current fit."""
        return len(self.history) - self.first_generation


@dataclass(frozen=True, eq=False)
class Round(Generic[PlanT]):
    """What one run is handed for one round."""

    rng: np.random.Generator
    clock: Clock = field(default_factory=Clock)
    plan: PlanT | None = None  # From `Search.plan`, the same for every fold and island
    immigrants: tuple[Network, ...] = ()  # Elites of runs that saw no row which this one must not


class Search(ABC, Generic[MemoryT, PlanT]):
    """A frozen dataclass of one method's own settings, and the method."""

    name: ClassVar[str]
    recipe: ClassVar[Recipe] = Recipe()

    @property
    def n_islands(self) -> int:
        return 1

    def check(self, problem: Problem) -> None:
        """Raise ValueError, naming the parameter, for what this method cannot honour."""

    def plan(self, problem: Problem, state: State, losses: dict[int, float]) -> PlanT | None:
        """Decide the next round from the all-rows run, and held-out losses by size, if any."""
        return None

    def rows_used(self, problem: Problem, network: Network) -> float:
        """How many of the rows, from the first, a network has learned."""
        return problem.samples.n_rows

    @abstractmethod
    def advance(self, problem: Problem, state: State[MemoryT], round: Round[PlanT]) -> State:
        """Do a part of the work, a second or so at most, counted in work and not in time.

        Return soon after the clock expires, and with at least one elite even if it already has.
        """

    def front(self, state: State[MemoryT]) -> dict[int, Network]:
        """The networks to validate and deliver, by size."""
        return state.elites

    def second_opinion(self, problem: Problem, state: State[MemoryT]) -> dict[int, float]:
        """Any estimates of the front's losses that rest on no fold, over that of its largest."""
        return {}

    def left_out_loss(self, state: State[MemoryT]) -> float:
        """The leave-one-out loss of a run's largest network, or 0 if it is not known."""
        return 0.0

    def recall(self, arrays: dict[str, np.ndarray]) -> MemoryT | None:
        """The memory whose fields a checkpoint holds as these arrays."""
        return None

    def is_whole(self, state: State[MemoryT]) -> bool:
        """Whether the memory that was recalled from a file agrees with the rest of its state."""
        return True

    def settings(self) -> dict[str, Any]:
        return {entry.name: getattr(self, entry.name) for entry in fields(self)}  # type: ignore[arg-type]


def best_size(costs: dict[int, float], price: float, offset: int) -> int:
    """The size that costs least, once each doubling of size + offset is charged its `price`."""
    return min(costs, key=lambda m: costs[m] * (1 + price) ** math.log2(m + offset))
