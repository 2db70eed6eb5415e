"""The refusals that the searches share, of their own settings and of the estimator's."""

import math
from numbers import Integral, Real
from typing import Any, NoReturn

from rbfront.errors import ParameterError
from rbfront.search.base import Problem, Search


def is_number(value: Any, least: float, most: float = math.inf, whole: bool = False) -> bool:
    """Whether `value` is a finite number in the closed range. True and False are not numbers."""
    numeric = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    return bool(numeric and least <= value <= most and value < math.inf)


def require_number(
    search: Search, name: str, least: float, most: float = math.inf, whole: bool = False
) -> None:
    if not is_number(value := getattr(search, name), least, most, whole):
        limits = f"{least} or more" if most == math.inf else f"from {least} to {most}"
        raise ParameterError(
            f"{type(search).__name__}'s ${name} must be a {'whole ' * whole}number, {limits}; "
            f"got {value!r}.",
            name,
        )


def refuse(search: Search, name: str, value: object, reason: str) -> NoReturn:
    """Name the estimator parameter that a method cannot honour. `reason` ends with the remedy."""
    raise ParameterError(
        f"$search cannot honour ${name}: {reason}", search=search.name, **{name: value}
    )


def require_plain_spheres(search: Search, problem: Problem) -> None:
    """Refuse what a method that solves plain least squares on spheres cannot honour."""
    remedy = "Leave it at 'auto', or use search='memetic'."
    if problem.shape == "axis":
        refuse(search, "shape", problem.shape, f"its units are spheres. {remedy}")
    if strength := problem.regularization:
        refuse(search, "regularization", strength, f"its weights are plain least squares. {remedy}")
