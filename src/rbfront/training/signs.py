"""What the caller says in `monotonic_cst`, held against the table."""

from rbfront.data.dataset import Dataset
from rbfront.errors import ParameterError
from rbfront.training.declared import Declared, by_position
from rbfront.training.settings import Settings
from rbfront.tuning.samples import Trend


def signs_of(settings: Settings, data: Dataset) -> dict[int, int]:
    """1 or -1, under the position of each input that has a constraint."""
    given, names = settings.monotonic_cst, [column.name for column in data.columns]
    if isinstance(given, list):
        if len(given) != len(names):
            raise _refusal(
                f"needs an entry for each of the {len(names)} inputs, but has {len(given)}. Give 0 "
                "for an input that is free, or use a dict by name."
            )
        given = dict(enumerate(given))
    signs = {k: int(sign) for k, sign in by_position("monotonic_cst", given, names).items() if sign}
    for k in signs:
        if data.columns[k].kind == "category":
            raise _refusal(
                f"is for numbers, but {names[k]!r} is a category. If it has an order, write it as "
                "numbers."
            )
        if k in Declared.of(settings, data).periods:
            raise _refusal(
                f"and $periods both have {names[k]!r}, but what only rises cannot repeat."
            )
    if signs and data.classes is not None and len(data.classes) > 2:
        raise _refusal(f"is for regression or two classes, but there are {len(data.classes)}.")
    return signs


def require_slopes(trend: Trend) -> None:
    """Far from its units a network is its trend, and only a linear one can be made to rise."""
    if trend != "linear":
        raise ParameterError("$monotonic_cst needs $trend.", "monotonic_cst", trend="linear")


def _refusal(text: str) -> ParameterError:
    return ParameterError(f"$monotonic_cst {text}", "monotonic_cst", "periods")
