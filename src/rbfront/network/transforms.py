"""The functions that a feature can pass its centred and scaled column through."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np


@dataclass(frozen=True)
class Transform(ABC):
    reads: ClassVar[Literal["value", "sine", "cosine", "category", "gap"]] = "value"  # Of a column
    is_identity: ClassVar[bool] = False  # If so, its scaling can move into the units.

    @abstractmethod
    def value(self, u: Any) -> Any:
        """g(u), within the terms of expression.py: the kernels and every export run this code."""

    def slope(self, u: Any) -> Any:
        return np.nan

    def inverse(self, g: Any) -> Any:
        raise NotImplementedError(f"{self} has no inverse.")


class Linear(Transform):
    is_identity = True

    def value(self, u: Any) -> Any:
        return u

    def slope(self, u: Any) -> Any:
        return 1.0

    def inverse(self, g: Any) -> Any:
        return g


class Asinh(Transform):
    """Linear near the centre and logarithmic in the tails."""

    def value(self, u: Any) -> Any:
        return np.arcsinh(u)

    def slope(self, u: Any) -> Any:
        return 1 / np.hypot(u, 1)

    def inverse(self, g: Any) -> Any:
        return np.sinh(g)


class Sine(Transform):
    """With a `Cosine` of the same scaling, it puts a periodic column on a circle."""

    reads = "sine"

    def value(self, u: Any) -> Any:
        return np.sin(u)

    def slope(self, u: Any) -> Any:
        return np.cos(u)


class Cosine(Transform):
    reads = "cosine"

    def value(self, u: Any) -> Any:
        return np.cos(u)

    def slope(self, u: Any) -> Any:
        return -np.sin(u)


class Equals(Transform):
    """Marks the category whose code is the feature's centre."""

    reads = "category"

    def value(self, u: Any) -> Any:
        return u == 0


class Missing(Transform):
    """Constant, so that the feature tells only whether it was filled."""

    reads = "gap"

    def value(self, u: Any) -> Any:
        return 0.0

    def slope(self, u: Any) -> Any:
        return 0.0
