"""The kinds of step that every export spells. Each gives a named vector from earlier ones."""

from typing import Any, NamedTuple

import numpy as np

from rbfront.network import Feature
from rbfront.network.bounds import Bounds
from rbfront.network.fences import Fence
from rbfront.network.transforms import Transform
from rbfront.network.units import REACH, profile_expression, reach_of

# Of the vectors, in their order
TITLES = {
    "z": "Inputs",
    "bend": "Logarithms",
    "warp": "Splines",
    "axis": "Axes",
    "h": "Units",
    "s": "Scores",
    "logit": "Logits",
    "mode": "Coefficients of the modes",
    "free": "Before the bounds",
    "y": "Prediction",
}


class Features(NamedTuple):
    name: str
    source: str
    features: tuple[Feature, ...]
    fences: tuple[Fence, ...] = ()

    @property
    def size(self) -> int:
        return len(self.features)

    def fences_of(self, feature: Feature) -> list[Fence]:
        return [fence for fence in self.fences if fence.column == feature.column]

    def by_transform(self) -> dict[Transform, list[int]]:
        groups: dict[Transform, list[int]] = {}
        for k, feature in enumerate(self.features):
            groups.setdefault(feature.transform, []).append(k)
        return groups


class Warps(NamedTuple):
    """Each entry of the source, through a transform of its own."""

    name: str
    source: str
    warps: tuple[Transform, ...]

    @property
    def size(self) -> int:
        return len(self.warps)

    @property
    def limits(self) -> np.ndarray | None:
        """(2, entries) lows and highs, if the warps are bounds. A field has thousands of them."""
        ends = [(warp.low, warp.high) for warp in self.warps if isinstance(warp, Bounds)]
        return np.transpose(ends) if ends else None


class Units(NamedTuple):
    """profile(s), where s = |(source - center) / radii|^2."""

    name: str
    source: str
    centers: np.ndarray
    radii: np.ndarray
    roughness: float
    expandable: bool  # Whether s may come from a matrix product

    @property
    def size(self) -> int:
        return len(self.centers)

    def profile(self, s: Any) -> Any:
        return profile_expression(s, self.roughness)

    def falloff(self, h: Any) -> Any:
        """-dh/ds, from h alone, since sqrt(1 + roughness * s) = 1 - roughness * log(h) / 2."""
        if not self.roughness:
            return h
        return h / (1 - np.log(np.maximum(h, float(np.exp(-REACH)))) * (self.roughness / 2))

    @property
    def reach(self) -> float:
        """Beyond this s a unit counts as zero."""
        return reach_of(self.roughness)

    @property
    def full_radii(self) -> np.ndarray:
        return np.broadcast_to(self.radii, self.centers.shape)


class Sum(NamedTuple):
    """The bias, plus each named vector times its matrix."""

    name: str
    terms: dict[str, np.ndarray]
    bias: np.ndarray

    @property
    def size(self) -> int:
        return len(self.bias)


class Softmax(NamedTuple):
    name: str
    source: str


Stage = Features | Warps | Units | Sum | Softmax
