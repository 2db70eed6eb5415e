"""A network's numbers as its equations show them: in the user's units, and perhaps rounded."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rbfront.export.arithmetic import EPSILON, Arithmetic
from rbfront.network import Feature
from rbfront.network.basis import Basis
from rbfront.network.transforms import Transform
from rbfront.network.warps import Log, Spline

# What a learned coordinate may lose. It varies by about 1, and the network is smooth in it.
_HARMLESS_SHIFT = 1e-12


@dataclass(frozen=True)
class OwnLog(Transform):
    """A `Log` as gain * log(|u - pole|) + shift, while u is further from the pole than `floor`."""

    pole: float
    floor: float  # Negative if the rows lie under the pole
    gain: float
    shift: float

    def value(self, u: Any) -> Any:
        reach = self.floor / Log.FLOOR
        return Log(self.pole, reach, 1.0, math.log(abs(reach))).value(u) * self.gain + self.shift


class PowerSpline(Spline):
    """A `Spline` whose coefficients are those of the powers of q, from its constant up."""

    @property
    def powers(self) -> np.ndarray:
        return np.array(self.coefficients)


def in_own_units(net: Arithmetic) -> Arithmetic:
    """Move the scaling into later stages, so that these read the columns themselves.

    A column keeps its offset if adding that to the numbers of those stages would cost digits.
    """
    net = _with_logarithms_as_bends(net)
    bare = [
        f._replace(gain=1.0, shift=0.0, scale=1.0 if f.transform.is_identity else f.scale)
        for f in net.features
    ]
    offset = net.rewritten(bare)
    for k, feature in enumerate(bare):
        lost = EPSILON * abs(feature.center) * len(bare)
        if feature.transform.is_identity and _can_lose(lost, k, net, offset):
            bare[k] = feature._replace(center=0.0)
    return _with_radii_once(_with_bare_warps(net.rewritten(bare)))


def _with_logarithms_as_bends(net: Arithmetic) -> Arithmetic:
    """A logarithm that the caller asked for then reads like one that was learned."""
    features, bends = list(net.features), list(net.bends)
    for k, f in enumerate(features):
        if isinstance(log := f.transform, Log) and bends[k].is_identity and f.gain:
            bend = replace(log, gain=log.gain * f.gain, shift=log.shift * f.gain + f.shift)
            if np.isfinite(fill := float(bend.inverse(f.fill))):
                features[k], bends[k] = (
                    Feature(f.column, "linear", f.center, f.scale, fill=fill),
                    bend,
                )
    return replace(net, features=tuple(features), bends=tuple(bends))


def _can_lose(lost: float, k: int, net: Arithmetic, offset: Arithmetic) -> bool:
    """Whether this error in the `k`-th feature's column is harmless."""
    if not net.is_direct:
        feature, bend = net.features[k], net.bends[k]
        steepest = bend.gain / bend.reach / Log.FLOOR if isinstance(bend, Log) else 1.0
        return abs(lost * feature.gain / feature.scale * steepest) <= _HARMLESS_SHIFT
    radii = np.broadcast_to(offset.radii, offset.centers.shape)
    in_trend = lost * np.abs(offset.slopes[k : k + 1])
    # The trend acts as one more unit, whose weight is the slope.
    with_trend = replace(offset, weights=np.vstack([offset.weights, in_trend]))
    return with_trend.tolerates(np.append(lost / radii[:, k], np.ones(len(in_trend))))


def _with_bare_warps(net: Arithmetic) -> Arithmetic:
    """A logarithm keeps its gain and shift only where a spline reads it."""
    bends, factors, offsets = list(net.bends), np.ones(len(net.bends)), np.zeros(len(net.bends))
    for k, bend in enumerate(bends):
        if isinstance(bend, Log):
            gain, shift = bend.gain, bend.shift - bend.gain * math.log(abs(bend.reach))
            if net.splines[k].is_identity and gain:
                factors[k], offsets[k], gain, shift = gain, shift, 1.0, 0.0
            bends[k] = OwnLog(bend.pole, bend.reach * Log.FLOOR, gain, shift)
    splines = (PowerSpline(tuple(s.powers)) if isinstance(s, Spline) else s for s in net.splines)
    return replace(net, bends=tuple(bends), splines=tuple(splines)).absorbing(factors, offsets)


def _with_radii_once(net: Arithmetic) -> Arithmetic:
    """Radii that all units share move into the matrix."""
    if len(net.radii) >= net.n_units:
        return net
    matrix = net.matrix if net.matrix.size else np.eye(len(net.features))
    return replace(
        net, matrix=matrix / net.radii.T, centers=net.centers / net.radii, radii=np.ones((1, 1))
    )


def rounded(net: Arithmetic, digits: int) -> Arithmetic:
    """Round all but the features' centres, which are offsets and codes."""
    cut = np.vectorize(lambda value: float(f"{value:.{digits}g}"), otypes=[float])
    parts: dict[str, Any] = {"roughness": float(cut(net.roughness))}
    parts["features"] = tuple(
        f._replace(
            **{name: cut(getattr(f, name)).item() for name in ("scale", "gain", "shift", "fill")}
        )
        for f in net.features
    )
    for name in ("bends", "splines", "unwarps"):
        parts[name] = tuple(
            replace(warp, **{field: cut(value).tolist() for field, value in vars(warp).items()})
            for warp in getattr(net, name)
        )
    for name in ("matrix", "centers", "radii", "weights", "slopes", "bias"):
        parts[name] = cut(getattr(net, name))
    if net.basis:
        parts["basis"] = Basis(cut(net.basis.mean), cut(net.basis.modes))
    return replace(net, **parts)
