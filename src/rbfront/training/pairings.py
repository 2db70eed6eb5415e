"""What cannot go together in one fit, refused by name before any work is done."""

from itertools import compress

import numpy as np

from rbfront.data.dataset import Dataset
from rbfront.data.quantities import quantities
from rbfront.errors import ParameterError
from rbfront.training.outliers.codes import Certainty, codes_in
from rbfront.training.settings import Settings
from rbfront.training.signs import signs_of

WISHES = "loss", "monotonic_cst", "gradients", "fidelity"


def require_suitable_targets(data: Dataset, settings: Settings) -> None:
    if settings.worst and data.classes is not None:
        raise ParameterError("$loss is for regression, and not for classes.", loss="worst")
    _refuse_gaps_beside_knowledge(data)
    for level in data.cheaper if settings.screens else ():
        _refuse_codes(level)


def wish_of_each_target(data: Dataset, settings: Settings) -> str | None:
    """The name of a parameter that would be misapplied to a basis's coefficients."""
    given = settings.worst, signs_of(settings, data), data.gradients is not None, data.cheaper
    return next(compress(WISHES, given), None)


def _refuse_gaps_beside_knowledge(data: Dataset) -> None:
    """A teacher would take the guess in a gap for a run's value."""
    for level in (data, *data.cheaper) if data.cheaper or data.gradients is not None else ():
        for row, k in np.argwhere(np.isnan(level.y))[:1]:
            place = f"{data.targets[k]!r} is missing in {level.row_name(row)}".replace("$", "$$")
            name = "fidelity" if data.cheaper else "gradients"
            raise ParameterError(
                f"With ${name} every run needs every target, but {place}. Drop such runs, or fit "
                "that target by itself.",
                name,
            )


def _refuse_codes(data: Dataset) -> None:
    """Cheap runs are not screened, and one such cell would take over their teacher."""
    for own in quantities(data.targets):
        cells = data.y[:, own]
        for code, _, _ in codes_in(cells.ravel(), Certainty.PLAIN):
            row, k = np.argwhere(cells == code)[0]
            place = f"{data.targets[own[k]]!r} is {code:g} in {data.row_name(row)}"
            raise ParameterError(
                f"The target {place.replace('$', '$$')}, which looks like a code for a missing "
                f"value. Drop such runs, or if they are real, pass $outliers.",
                outliers="keep",
            )
