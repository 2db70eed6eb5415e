"""Many targets from a few coefficients."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rbfront.network.coordinates import frozen


@dataclass(frozen=True, eq=False)
class Basis:
    """y = mean + coefficients @ modes."""

    mean: np.ndarray  # (targets,)
    modes: np.ndarray  # (coefficients, targets)
    # Predictions do not depend on this: it is what errors are divided by to be pooled.
    scale: np.ndarray = field(default_factory=lambda: np.zeros(0))

    def __post_init__(self) -> None:
        if not np.size(self.scale):
            object.__setattr__(self, "scale", np.ones(np.shape(self.mean)))
        for name in ("mean", "modes", "scale"):
            object.__setattr__(self, name, frozen(getattr(self, name)))
        if not (
            self.modes.ndim == 2 and self.modes.shape[1:] == self.mean.shape == self.scale.shape
        ):
            raise ValueError(
                f"These shapes do not form a basis: mean {self.mean.shape}, modes "
                f"{self.modes.shape}."
            )

    def __reduce__(self) -> tuple[Any, ...]:  # Unpickled arrays would be writable.
        return Basis, (self.mean, self.modes, self.scale)

    def expand(self, coefficients: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """(rows, targets) for (rows, coefficients)."""
        out = np.matmul(coefficients, self.modes, out=out)
        out += self.mean
        return out
