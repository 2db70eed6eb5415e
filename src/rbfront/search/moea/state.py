"""What an evolution is told, and what it keeps between rounds."""

from dataclasses import dataclass
from typing import Any, NamedTuple


@dataclass(frozen=True)
class Options:
    """The settings that `MOEA` describes and checks."""

    population: int = 25
    generations: int = 1000
    operators: Any = (("svdp", 1.0), ("olsp", 1.0), ("split", 4.0), ("golsm", 1.0), ("gsvdm", 1.0))
    crossover_rate: float = 0.2
    mutation_rate: float = 0.9
    niche_radius: float = 0.25
    local_steps: int = 4
    final_steps: int = 1000
    max_evaluations: int | None = None
    first_population: Any = ()


class Scope(NamedTuple):
    sizes: range
    n_rows: int  # Of the whole fit, by which a run can tell that it is a fold


class Progress(NamedTuple):
    evaluations: int
    unfinished_up_to: int  # The largest size that awaits its final tuning


@dataclass(frozen=True)
class MOEAMemory:
    losses: tuple[float, ...]  # Of the population, then of the elites
    settled: tuple[bool, ...]
    progress: Progress
