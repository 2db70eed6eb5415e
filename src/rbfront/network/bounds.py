"""The values that a target can take."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from rbfront.network.transforms import Transform


@dataclass(frozen=True)
class Bounds(Transform):
    """Holds a value between `low` and `high`, either of which may be infinite."""

    low: float = -math.inf
    high: float = math.inf

    def __post_init__(self) -> None:
        if not self.low <= self.high:
            raise ValueError(f"The bounds {self.low} and {self.high} are not in order.")

    @property
    def is_identity(self) -> bool:  # type: ignore[override]
        return self.low == -math.inf and self.high == math.inf

    @property
    def ends(self) -> tuple[float | None, float | None]:
        """With None for an open end, as `of` takes them."""
        low, high = (end if math.isfinite(end) else None for end in (self.low, self.high))
        return low, high

    @classmethod
    def of(cls, low: float | None, high: float | None) -> "Bounds":
        return cls(
            -math.inf if low is None else float(low), math.inf if high is None else float(high)
        )

    def value(self, u: Any) -> Any:
        u = np.maximum(u, self.low) if self.low > -math.inf else u
        return np.minimum(u, self.high) if self.high < math.inf else u

    def slope(self, u: Any) -> Any:
        return (self.low < u) & (u < self.high)
