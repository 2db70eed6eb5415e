"""What every export computes: stages that each give a named vector, from the raw x up to y."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rbfront.export.stages import Features, Softmax, Stage, Sum, Units, Warps
from rbfront.network import Feature, Predictor
from rbfront.network.basis import Basis
from rbfront.network.coordinates import PLAIN
from rbfront.network.fences import Fence
from rbfront.network.transforms import Transform
from rbfront.network.warps import Exp, Log

# A shortcut may cost this share of a target's standard deviation, by a pessimistic bound.
HARMLESS_ERROR = 1e-9
EPSILON = float(np.finfo(np.float64).eps)


@dataclass(frozen=True, eq=False)
class Arithmetic:
    """A network's numbers, in the targets' units and with its special cases removed.

    There is always a feature, and always a unit or a slope, since few formats allow empty tables.
    """

    features: tuple[Feature, ...]
    bends: tuple[Transform, ...]  # One a feature
    splines: tuple[Transform, ...]  # One a feature
    matrix: np.ndarray  # (0 or dimensions, features)
    centers: np.ndarray  # (units, dimensions)
    radii: np.ndarray  # (1 or units, 1 or dimensions)
    roughness: float
    weights: np.ndarray  # (units, outputs)
    slopes: np.ndarray  # (0 or features, outputs)
    bias: np.ndarray  # (outputs,)
    unwarps: tuple[Transform, ...]  # One an output
    spread: np.ndarray  # (outputs,): a change in each sum that is worth a deviation at most
    softmax: bool
    bounds: tuple[Transform, ...]  # None, or one a target
    fences: tuple[Fence, ...]
    basis: Basis | None  # From the outputs to the targets, if they differ

    @classmethod
    def of(cls, network: Predictor) -> "Arithmetic":
        core, features, coordinates = network.core, network.read_features, network.core.coordinates
        centers, radii, slopes = core.centers, core.radii, network.slopes
        if not features or not (core.n_units or slopes.any()):
            features, coordinates = (Feature(0, "missing"),), PLAIN  # Always zero
            centers, radii = np.zeros((core.n_units, 1)), np.ones((core.n_units, 1))
            slopes = np.zeros((1, core.n_outputs))
        d, matrix = len(features), coordinates.matrix
        if not core.n_units:
            matrix, centers, radii = matrix[:0], np.zeros((0, d)), np.ones((0, 1))
        steepest = [u.slope(u.top) if isinstance(u, Exp) else 1.0 for u in network.unwarps]
        return cls(
            features=features,
            bends=tuple(map(coordinates.bend, range(d))),
            splines=tuple(map(coordinates.spline, range(d))),
            matrix=matrix,
            centers=centers,
            radii=radii,
            roughness=core.roughness,
            weights=network.weights,
            slopes=slopes[:0] if core.n_units and not slopes.any() else slopes,
            bias=network.bias,
            unwarps=network.unwarps,
            spread=np.abs(network.scale / steepest),
            softmax=network.softmax,
            bounds=network.bounds,
            fences=tuple(f for f in network.fences if f.column in {g.column for g in features}),
            basis=network.basis,
        )

    @property
    def n_units(self) -> int:
        return len(self.centers)

    @property
    def n_targets(self) -> int:
        """The length of y."""
        return len(self.basis.mean if self.basis else self.bias)

    @property
    def is_direct(self) -> bool:
        """Whether the units read the features themselves."""
        return not (self.matrix.size or _any_curved(self.bends + self.splines))

    def stages(self) -> list[Stage]:
        stages: list[Stage] = [Features("z", "x", self.features, self.fences)]
        for name, warps in (("bend", self.bends), ("warp", self.splines)):
            if _any_curved(warps):
                stages.append(Warps(name, stages[-1].name, warps))
        warped = stages[-1].name
        if self.matrix.size:
            stages.append(Sum("axis", {warped: self.matrix.T}, np.zeros(len(self.matrix))))
        if self.n_units:
            units = self.centers, self.radii, self.roughness, self._can_expand_squares()
            stages.append(Units("h", stages[-1].name, *units))
        terms = {name: m for name, m in (("h", self.weights), (warped, self.slopes)) if len(m)}
        stages.append(Sum("s", terms, self.bias))
        if _any_curved(self.unwarps):
            name = "logit" if self.softmax else "mode" if self.basis else "free"
            stages.append(Warps(name, "s", self.unwarps))
        if self.basis:
            stages.append(Sum("free", {stages[-1].name: self.basis.modes}, self.basis.mean))
        if self.bounds:
            stages.append(Warps("y", stages[-1].name, self.bounds))
        if self.softmax:
            stages.append(Softmax("y", stages[-1].name))
        return [*stages[:-1], stages[-1]._replace(name="y")]

    def rewritten(self, features: Sequence[Feature]) -> "Arithmetic":
        """The same function of features that differ from ours in linear scaling alone.

        Each may have any gain and shift, and a linear one any centre and scale. Fills are set
        here, and so are the gain and shift of what a spline reads, since it cannot absorb them.
        """
        factors, offsets = np.ones(len(features)), np.zeros(len(features))
        filled, bends = [], list(self.bends)
        for k, (old, new) in enumerate(zip(self.features, features, strict=True)):
            # z_old = a * z_new + b
            a, b = (old.gain / new.gain if new.gain else 1.0), old.shift
            if old.transform.is_identity:
                a *= new.scale / old.scale
                b += old.gain * (new.center - old.center) / old.scale
            b -= a * new.shift
            fill = (old.fill - b) / a  # That of an indicator should read 1, not 0.9999999999999999.
            new = new._replace(fill=fill if old.transform.is_identity else round(fill, 15))
            if isinstance(bend := bends[k], Log):
                bends[k] = replace(bend, pole=(bend.pole - b) / a, reach=bend.reach / a)
            elif self.splines[k].is_identity:
                factors[k], offsets[k] = a, b
            else:
                new = new._replace(gain=a * new.gain, shift=a * new.shift + b, fill=old.fill)
            filled.append(new)
        return replace(self, features=tuple(filled), bends=tuple(bends)).absorbing(factors, offsets)

    def absorbing(self, factors: np.ndarray, offsets: np.ndarray) -> "Arithmetic":
        """The same function, once the warps give w where they gave factors * w + offsets."""
        sloped, matrix, radii = len(self.slopes), self.matrix, self.radii
        if matrix.size:
            matrix, centers = matrix * factors, self.centers - matrix @ offsets
        else:
            centers = (self.centers - offsets) / factors
            radii = radii if (factors == 1).all() else radii / np.abs(factors)
        slopes = self.slopes * factors[:sloped, None]
        bias = self.bias + offsets[:sloped] @ self.slopes
        return replace(self, matrix=matrix, centers=centers, radii=radii, slopes=slopes, bias=bias)

    def centered(self) -> "Arithmetic":
        """The same function, with inputs that were never scaled now measured from the units."""
        among_units = self.n_units and self.is_direct
        middles = self.centers.mean(axis=0) if among_units else [f.fill for f in self.features]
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
        A rough unit's longer tails let more of that through.
        """
        reach = np.linalg.norm(self.centers / self.radii, axis=1)
        rounding = EPSILON * np.sqrt(2 * self.centers.shape[1] + 1) * (1 + self.roughness)
        return self.tolerates(rounding * (1 + 2 * reach) ** 2)

    def tolerates(self, activation_errors: np.ndarray) -> bool:
        """Whether these errors, one a unit, are harmless even if they all add up."""
        return bool(
            (activation_errors @ np.abs(self.weights) <= HARMLESS_ERROR * self.spread).all()
        )


def _any_curved(warps: Sequence[Transform]) -> bool:
    return not all(warp.is_identity for warp in warps)


def _is_unscaled(feature: Feature) -> bool:
    return feature == Feature(feature.column, fill=feature.fill)
