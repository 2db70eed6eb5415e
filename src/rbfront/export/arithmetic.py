"""What every export computes: stages that each give a named vector, from the raw x up to y."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from rbfront.network import Feature, Predictor
from rbfront.network.transforms import Transform
from rbfront.network.units import REACH, profile_expression

# A shortcut may cost this share of a target's standard deviation, by a pessimistic bound.
HARMLESS_ERROR = 1e-9
EPSILON = float(np.finfo(np.float64).eps)
TITLES = {"z": "Inputs", "h": "Units", "s": "Scores", "y": "Prediction"}  # Of the vectors


class Features(NamedTuple):
    name: str
    source: str
    features: tuple[Feature, ...]

    def by_transform(self) -> dict[Transform, list[int]]:
        groups: dict[Transform, list[int]] = {}
        for k, feature in enumerate(self.features):
            groups.setdefault(feature.transform, []).append(k)
        return groups


class Units(NamedTuple):
    """profile(s), where s = |(source - center) / radii|^2."""

    name: str
    source: str
    centers: np.ndarray
    radii: np.ndarray
    profile: Callable[[Any], Any]
    reach: float  # Beyond this s a unit counts as zero.
    expandable: bool  # Whether s may come from a matrix product

    @property
    def full_radii(self) -> np.ndarray:
        return np.broadcast_to(self.radii, self.centers.shape)


class Sum(NamedTuple):
    """The bias, plus each named vector times its matrix."""

    name: str
    terms: dict[str, np.ndarray]
    bias: np.ndarray


class Softmax(NamedTuple):
    name: str
    source: str


Stage = Features | Units | Sum | Softmax


@dataclass(frozen=True, eq=False)
class Arithmetic:
    """A network's numbers, in the targets' units and with its special cases removed.

    There is always a feature, and always a unit or a slope, since few formats allow empty tables.
    """

    features: tuple[Feature, ...]
    centers: np.ndarray  # (units, features)
    radii: np.ndarray  # (units, 1 or features)
    weights: np.ndarray  # (units, outputs)
    slopes: np.ndarray  # (0 or features, outputs)
    bias: np.ndarray  # (outputs,)
    spread: np.ndarray  # (outputs,): the targets' standard deviations, or ones
    softmax: bool

    @classmethod
    def of(cls, network: Predictor) -> "Arithmetic":
        core, features = network.core, network.features
        centers, radii, slopes = core.centers, core.radii, network.slopes
        if not features or not (core.n_units or slopes.any()):
            features = (Feature(0, "missing"),)  # Always zero
            centers, radii = np.zeros((core.n_units, 1)), np.ones((core.n_units, 1))
            slopes = np.zeros((1, core.n_outputs))
        if core.n_units and not slopes.any():
            slopes = slopes[:0]
        spread = np.abs(network.scale)
        return cls(
            features, centers, radii, network.weights, slopes, network.bias, spread, network.softmax
        )

    @property
    def n_units(self) -> int:
        return len(self.centers)

    def stages(self) -> list[Stage]:
        stages: list[Stage] = [Features("z", "x", self.features)]
        if self.n_units:
            units = self.centers, self.radii, profile_expression, REACH, self._can_expand_squares()
            stages.append(Units("h", "z", *units))
        terms = {name: m for name, m in (("h", self.weights), ("z", self.slopes)) if len(m)}
        if self.softmax:
            return [*stages, Sum("s", terms, self.bias), Softmax("y", "s")]
        return [*stages, Sum("y", terms, self.bias)]

    def rewritten(self, features: Sequence[Feature]) -> "Arithmetic":
        """The same function of features that differ from ours in linear scaling alone.

        Each may have any gain and shift, and a linear one any centre and scale. Fills are set here.
        """
        stretch, origin, filled = [], [], []
        for old, new in zip(self.features, features, strict=True):
            # z_old = a * z_new + b
            a, b = (old.gain / new.gain if new.gain else 1.0), old.shift
            if old.transform.is_identity:
                a *= new.scale / old.scale
                b += old.gain * (new.center - old.center) / old.scale
            b -= a * new.shift
            stretch.append(a)
            origin.append(b)
            fill = (old.fill - b) / a  # That of an indicator should read 1, not 0.9999999999999999.
            filled.append(new._replace(fill=fill if old.transform.is_identity else round(fill, 15)))
        factors, offsets, sloped = np.array(stretch), np.array(origin), len(self.slopes)
        return replace(
            self,
            features=tuple(filled),
            centers=(self.centers - offsets) / factors,
            radii=self.radii if (factors == 1).all() else self.radii / np.abs(factors),
            slopes=self.slopes * factors[:sloped, None],
            bias=self.bias + offsets[:sloped] @ self.slopes,
        )

    def centered(self) -> "Arithmetic":
        """The same function, with inputs that were never scaled now measured from the units."""
        middles = self.centers.mean(axis=0) if self.n_units else [f.fill for f in self.features]
        return self.rewritten(
            [
                feature._replace(center=float(middle)) if _is_unscaled(feature) else feature
                for feature, middle in zip(self.features, middles, strict=True)
            ]
        )

    def _can_expand_squares(self) -> bool:
        """Whether exponents may come from one matrix product, as z^2 - 2cz + c^2.

        That is several times faster than taking differences, but cancels digits. An exponent s
        errs by about eps * (sqrt(s) + 2 |c / r|)^2, which exp(-s) and the weight then multiply.
        """
        reach = np.linalg.norm(self.centers / self.radii, axis=1)
        rounding = EPSILON * np.sqrt(2 * len(self.features) + 1)
        return self.tolerates(rounding * (1 + 2 * reach) ** 2)

    def tolerates(self, activation_errors: np.ndarray) -> bool:
        """Whether these errors, one a unit, are harmless even if they all add up."""
        return bool(
            (activation_errors @ np.abs(self.weights) <= HARMLESS_ERROR * self.spread).all()
        )


def _is_unscaled(feature: Feature) -> bool:
    return feature == Feature(feature.column, fill=feature.fill)
