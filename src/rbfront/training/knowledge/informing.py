"""Giving each run of a fit the values of its own teachers, in place of its rows."""

from dataclasses import replace

import numpy as np

from rbfront.data.dataset import Dataset
from rbfront.data.tables import warn
from rbfront.errors import ParameterError
from rbfront.training.knowledge.sources import Knowledge
from rbfront.training.knowledge.teacher import MOST_UNITS
from rbfront.training.runs import Run
from rbfront.training.scaler import Scaler
from rbfront.training.settings import Settings
from rbfront.tuning.clock import Clock

MOST_RUNS, MOST_INPUTS, MOST_TARGETS = 1000, 100, 16
_ROWS_AN_OBSERVATION, _FEWEST_ROWS = 2, 48
_LEAD_SHARE = 0.7


def informed(
    runs: list[Run],
    data: Dataset,
    rows: np.ndarray,
    scaler: Scaler,
    settings: Settings,
    clock: Clock,
) -> list[Run]:
    """The same runs, if nothing more is known, or if it does not help the run on all `rows`."""
    if data.gradients is None and not data.cheaper:
        return runs
    _require_within_limits(data, scaler, settings)
    knowledge = Knowledge(runs[0].whole, data, rows, scaler)
    # The delivered run gets most time: folds with better teachers would understate its error.
    teachers, doubted = knowledge.teachers(runs[0], clock.within(clock.remaining * _LEAD_SHARE))
    if doubted and not clock.hurried:
        warn(
            f"The derivatives by {[data.columns[k].name for k in sorted(doubted)]} disagree with "
            "the values, so they count for little or nothing. Check their sign, order and units. "
            "If they are right, the function changes too fast for these runs."
        )
    if data.cheaper and not teachers and not clock.hurried:
        warn("The runs of lower fidelity do not help to predict the highest, and are not used.")
    if not teachers:
        return runs
    wanted = _ROWS_AN_OBSERVATION * max(teacher.n_observations for teacher in teachers)
    n_rows = max(min(wanted, MOST_UNITS), _FEWEST_ROWS, 3 * len(rows) // 2)
    result = []
    for done, run in enumerate(runs):
        share = clock.within(clock.remaining / (len(runs) - done)) if done else clock
        own = knowledge.teachers(run, share)[0] if done else teachers
        problem = knowledge.problem(run, own, n_rows, share) if own else None
        # A scale that suits the teacher's points would lift the network off exact runs.
        keeps_mean = run.keeps_mean and not (problem and settings.exact)
        result.append(replace(run, informed=problem, keeps_mean=keeps_mean))
    return result if result[0].informed else runs


def _require_within_limits(data: Dataset, scaler: Scaler, settings: Settings) -> None:
    name = "fidelity" if data.cheaper else "gradients"
    settings.require_coordinates(f"A fit with {name}")
    for count, most, what in (
        (len(data), MOST_RUNS, "runs of the highest fidelity" if data.cheaper else "runs"),
        (len(scaler.features), MOST_INPUTS, "inputs"),
        (len(data.targets), MOST_TARGETS, "targets"),
    ):
        if count > most:
            raise ParameterError(
                f"This fit has {count:,} {what}, and the limit with ${name} is {most:,}. Use "
                f"fewer, or fit the {'highest fidelity' if data.cheaper else 'values'} alone.",
                name,
            )
