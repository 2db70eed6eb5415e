"""How large a job the default search takes on, and how many of its rows it holds in memory."""

from rbfront.data.dataset import Dataset
from rbfront.errors import ParameterError
from rbfront.search.memetic.schedule import MOST_AUTOMATIC_UNITS
from rbfront.training.settings import Settings

MOST_INPUTS, MOST_TARGETS, MOST_UNITS = 5000, 256, 2000
MOST_FIELD_TARGETS, MOST_AUTOMATIC_MODES = 100_000, 128
_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 100_000, 10_000, 5_000_000


def searched_rows(data: Dataset) -> int:
    """The search runs on this many rows. Any others are read once, at the end."""
    affordable = _MOST_CELLS // (_inputs(data) + len(data.outputs))
    return min(len(data), max(affordable, _FEWEST_ROWS), _MOST_ROWS)


def require_within_limits(data: Dataset, settings: Settings) -> None:
    inputs, outputs, rows = _inputs(data), len(data.outputs), searched_rows(data)
    units = max(min(settings.max_units or MOST_AUTOMATIC_UNITS, rows), settings.min_units)
    interpolated = len(data) if settings.exact and settings.max_units is None else 0
    targets = MOST_TARGETS, "targets without a basis", "Fit them in groups, or allow a $basis."
    if data.is_field:
        targets = MOST_FIELD_TARGETS, "targets", "Keep fewer, or fit them in groups."
    for count, most, what, remedy in (
        (inputs, MOST_INPUTS, "inputs", "Select columns, or reduce them first, as with PCA."),
        (outputs, *targets),
        (units, MOST_UNITS, "units", "Lower $min_units and $max_units."),
        (interpolated, MOST_UNITS, "exact rows", "Each needs a unit: fit fewer, or allow $noise."),
    ):
        if count > most:
            raise ParameterError(
                f"This fit has {count:,} {what}, and the limit is {most:,}. {remedy}",
                "min_units",
                "max_units",
                "noise",
                "basis",
            )


def _inputs(data: Dataset) -> int:
    """Each category is an input of its own."""
    used = (column for column in data.columns if column.kind != "ignored")
    return sum(max(len(column.categories), 1) for column in used)
