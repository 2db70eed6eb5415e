"""The scaled inputs that units see, each a function of one raw column."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from rbfront.network.compiled.kernels import CONSTANT, INPUT, OPERATIONS, encoder
from rbfront.network.expression import Language, variable
from rbfront.network.transforms import TRANSFORMS, Transform
from rbfront.network.units import BLOCK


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


class _Steps(Language):
    """The kernels' stack machine. A step is (operation, place on the stack, constant)."""

    operations = OPERATIONS

    def constant(self, value: float) -> np.ndarray:
        return np.array([[CONSTANT, 0, value]])

    def apply(self, operation: int, *terms: np.ndarray) -> np.ndarray:
        raised = [np.add(steps, [0, place, 0]) for place, steps in enumerate(terms)]
        return np.vstack([*raised, [operation, 0, 0]])


@lru_cache
def _steps(transform: Transform) -> list[float]:
    steps = _Steps().translate(transform.value(variable(np.array([[INPUT, 0, 0]]))))
    return [len(steps), *steps.ravel().tolist()]


def feature_table(features: Sequence[Feature]) -> np.ndarray:
    """A row a feature: its numbers, how many steps its transform has, and those steps."""
    rows = [(f.column, *f[2:7], *_steps(f.transform)) for f in features]
    return np.array([*zip_longest(*rows, fillvalue=0)], np.float64, ndmin=2).T.copy()


def stack_height(table: np.ndarray) -> int:
    return int(table[:, 8::3].max(initial=0)) + 2


def encode(features: Sequence[Feature], raw: np.ndarray) -> np.ndarray:
    """Return the features of raw rows, as (features, rows)."""
    if any(not 0 <= feature.column < raw.shape[1] for feature in features):
        raise ValueError(f"The features read more columns than the {raw.shape[1]} given.")
    inputs, table = np.empty((len(features), len(raw))), feature_table(features)
    encoder()(np.asarray(raw, np.float64), table, np.empty((stack_height(table), BLOCK)), inputs)
    return inputs
