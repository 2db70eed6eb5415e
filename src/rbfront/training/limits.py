"""How large a job the default search takes on, and how many of its rows it holds in memory."""

import numpy as np

from rbfront.data.dataset import Dataset
from rbfront.search.memetic.schedule import MOST_AUTOMATIC_UNITS
from rbfront.training.settings import Settings
from rbfront.tuning.fit import step_work
from rbfront.tuning.samples import Samples

MOST_INPUTS, MOST_TARGETS, MOST_UNITS = 5000, 256, 2000
_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 100_000, 10_000, 5_000_000
_STEPS = 600  # A fit costs about so many tuning steps of its largest network.


def searched_rows(data: Dataset) -> int:
    """The search runs on this many rows. Any others are read once, at the end."""
    affordable = _MOST_CELLS // (_inputs(data) + _outputs(data))
    return min(len(data), max(affordable, _FEWEST_ROWS), _MOST_ROWS)


def require_within_limits(data: Dataset, settings: Settings) -> None:
    inputs, outputs, rows = _inputs(data), _outputs(data), searched_rows(data)
    units = max(min(settings.max_units or MOST_AUTOMATIC_UNITS, rows), settings.min_units)
    for count, most, what, remedy in (
        (inputs, MOST_INPUTS, "inputs", "Select columns, or reduce them first, as with PCA."),
        (outputs, MOST_TARGETS, "targets", "Fit them in groups, or reduce them, as with PCA."),
        (units, MOST_UNITS, "units", "Lower min_units and max_units."),
    ):
        if count > most:
            minutes = _STEPS * _step_work(rows, inputs, outputs, units) / 60e9
            gigabytes = 8 * (rows * (2 * units + 3 * inputs + 4 * outputs) + units**2) / 1e9
            raise ValueError(
                f"This fit has {count:,} {what}, and the limit is {most:,}. It would take up to "
                f"about {minutes:,.0f} minutes and {gigabytes:,.1f} GB on each core. {remedy}"
            )


def _inputs(data: Dataset) -> int:
    """Each category is an input of its own."""
    used = (column for column in data.columns if column.kind != "ignored")
    return sum(max(len(column.categories), 1) for column in used)


def _outputs(data: Dataset) -> int:
    return len(data.targets if data.classes is None else data.classes)


def _step_work(rows: int, inputs: int, outputs: int, units: int) -> float:
    """Work is linear in the rows, so two tiny samples give it without allocating a large one."""
    tiny = (
        Samples(np.ones((inputs, n)), np.ones((outputs, n)), np.ones(n), "linear") for n in (0, 1)
    )
    none, one = (step_work(samples, units, inputs, "l-bfgs") for samples in tiny)
    return none + rows * (one - none)
