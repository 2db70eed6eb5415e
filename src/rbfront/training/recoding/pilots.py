"""Dense networks that are fitted before the search, to fill gaps and to count modes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rbfront.data.dataset import Dataset
from rbfront.search import Memetic
from rbfront.search.base import Problem
from rbfront.training.declared import Declared
from rbfront.training.scaler import Scaler
from rbfront.training.settings import Settings
from rbfront.tuning.clock import Clock
from rbfront.tuning.dense.descent import Hypothesis
from rbfront.tuning.dense.stages import Learner

USUAL_RUNS = 6  # Among which the time for filling gaps is shared


class Pilot(NamedTuple):
    learner: Learner
    best: Hypothesis

    @classmethod
    def of(cls, problem: Problem, clock: Clock) -> "Pilot | None":
        """None without the time, or without anything to learn."""
        samples, hints = problem.samples, problem.hints
        if not (hints and samples.n_inputs and samples.n_rows > 2 and samples.targets.any()):
            return None
        learner = Learner(samples, replace(hints, exact=False), clock)
        glance = learner.glance()
        return cls(learner, learner.warped(learner.widened(glance))) if glance else None


def pilot_problem(
    data: Dataset, rows: np.ndarray, settings: Settings, declared: Declared
) -> tuple[Problem, Scaler]:
    """These rows as the default search would pose them, whichever search is to follow."""
    settings = replace(settings, search=Memetic(), shape="auto", trend="linear")
    scaler = Scaler.learn(data, rows, settings, declared)
    hints = scaler.hints(data, declared, settings.exact)
    samples = replace(scaler.samples(data, rows), warpable=hints.free_inputs)
    return Problem(samples, hints=hints), scaler


def shuffled(n_rows: int) -> np.ndarray:
    """The same for every seed, so that a fit which resumes finds the same targets again."""
    return np.random.default_rng(0).permutation(n_rows)
