"""Telling from their names which of a field's targets are one quantity at different places."""

import re
from collections.abc import Sequence

import numpy as np

_NUMBER = re.compile(r"[-+]?\.?\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE)


def quantities(targets: Sequence[str]) -> list[np.ndarray]:
    """The positions of the names that differ only in their numbers, such as p_0.5 and p_1."""
    places: dict[str, list[int]] = {}
    for k, name in enumerate(targets):
        places.setdefault(_NUMBER.sub("", name), []).append(k)
    return [np.array(own) for own in places.values()]


def span_of(targets: Sequence[str]) -> str:
    """One name for all the targets of a field."""
    return f"{targets[0]} to {targets[-1]}"
