"""Dense networks that are fitted before the search, to fill gaps and to count modes."""

from dataclasses import replace

import numpy as np

from rbfront.data.dataset import Dataset
from rbfront.search import Memetic
from rbfront.search.base import Problem
from rbfront.training.declared import Declared
from rbfront.training.scaler import Scaler
from rbfront.training.settings import Settings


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
