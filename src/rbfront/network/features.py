"""The scaled inputs that units see, each a function of one raw column."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from rbfront.network.compiled.kernels import PROGRAM_AT, encoder
from rbfront.network.compiled.programs import n_slots, padded, program_of
from rbfront.network.transforms import Asinh, Cosine, Equals, Linear, Missing, Sine, Transform
from rbfront.network.units import BLOCK
from rbfront.network.warps import Log

TRANSFORMS = {  # By their names in the model file
    "linear": Linear(),
    "asinh": Asinh(),
    "log": Log(pole=0.0, reach=1.0, gain=1.0, shift=0.0),
    "sine": Sine(),
    "cosine": Cosine(),
    "equals": Equals(),
    "missing": Missing(),
}


class Feature(NamedTuple):
    """z = gain * transform((x - center) / scale) + shift, or `fill` where the raw x is NaN."""

    column: int
    kind: str = "linear"  # A name in TRANSFORMS
    center: float = 0.0
    scale: float = 1.0
    gain: float = 1.0
    shift: float = 0.0
    fill: float = 0.0

    @property
    def transform(self) -> Transform:
        return TRANSFORMS[self.kind]

    def value(self, x: Any) -> Any:
        """z where x is present, for numbers or an expression."""
        return self.transform.value((x - self.center) / self.scale) * self.gain + self.shift

    def inverse(self, z: Any) -> Any:
        return self.center + self.scale * self.transform.inverse((z - self.shift) / self.gain)

    def slope(self, x: np.ndarray) -> np.ndarray:
        """dz/dx: NaN for a category, and for a missing value."""
        slope = self.gain / self.scale * self.transform.slope((x - self.center) / self.scale)
        return np.where(np.isnan(x), np.nan, slope)


@lru_cache
def _program(transform: Transform) -> list[float]:
    if transform.is_identity or transform.reads in ("category", "gap"):
        return program_of(transform.value)
    # Scaling may have overflowed, and infinity has no sine.
    return program_of(lambda u: transform.value(np.minimum(np.maximum(u, -1e300), 1e300)))


def feature_table(features: Sequence[Feature]) -> np.ndarray:
    """A row a feature: its numbers, and its transform's program."""
    return padded((f.column, *f[2:7], *_program(f.transform)) for f in features)


def stack_height(table: np.ndarray) -> int:
    return n_slots(table[:, PROGRAM_AT:]) + 1


def encode(features: Sequence[Feature], raw: np.ndarray) -> np.ndarray:
    """Return the features of raw rows, as (features, rows)."""
    if any(not 0 <= feature.column < raw.shape[1] for feature in features):
        raise ValueError(f"The features read more columns than the {raw.shape[1]} given.")
    inputs, table = np.empty((len(features), len(raw))), feature_table(features)
    encoder()(np.asarray(raw, np.float64), table, np.empty((stack_height(table), BLOCK)), inputs)
    return inputs
