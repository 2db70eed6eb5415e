"""What a unit is: its profile, the profile's derivative, and where its parameters lie in a vector.

A unit's activation is profile(s), at the squared scaled distance s = sum_k ((z_k - c_k) / r_k)^2.

    profile(s) = exp(-2 s / (1 + sqrt(1 + roughness * s)))

That is a Gaussian for a roughness of 0. Otherwise its tails fall as exp(-distance), and a sum of
such units can bend more sharply, though it stays smooth.

Every value and derivative in the package comes from `profile` and `steepness`.
"""

from typing import Any, NamedTuple

import numpy as np

from rbfront.network.compiled.compiling import inlined, inner, kernel
from rbfront.network.compiled.lanes import (
    LANES,
    broadcast,
    decayed,
    load,
    root_of_sum,
    smaller,
    store,
)

BLOCK = 256
REACH = 80.0  # Beyond this s exports count a unit as zero, which keeps them clear of underflow.


def profile_expression(s: Any, roughness: float = 0.0) -> Any:
    """`profile` in NumPy, for plots and exports. Rounding may leave their s just below zero."""
    return np.exp(-(2 * s / (1 + np.sqrt(1 + roughness * s))) if roughness else -s)


def reach_of(roughness: float) -> float:
    """The s at which a unit has fallen as far as a Gaussian has at REACH."""
    return REACH + roughness * REACH**2 / 4


@inlined
def profile(s: Any, roughness: float) -> Any:
    if roughness:
        s = smaller(s, 1e200)  # Infinity would give NaN.
        s = 2.0 * s / (1.0 + root_of_sum(1.0, roughness * s))
    return decayed(s)


@inlined
def steepness(s: Any, roughness: float) -> Any:
    """-d log(profile) / ds. As a ratio, it lets derivatives reuse the activations."""
    return 1.0 / root_of_sum(1.0, roughness * s)


class Layout(NamedTuple):
    """A parameter vector: each unit's centre and log radii, splines, the map, any free weights."""

    n_units: int
    n_inputs: int
    n_radii: int  # 1 for spheres
    splines_at: int
    matrix_at: int
    weights_at: int  # Weights go one output after another

    @classmethod
    def of(
        cls, n_units: int, n_inputs: int, n_radii: int, splines: int = 0, matrix: int = 0
    ) -> "Layout":
        """`splines` and `matrix` count their entries."""
        units = n_units * (n_inputs + n_radii)
        return cls(n_units, n_inputs, n_radii, units, units + splines, units + splines + matrix)

    @property
    def shared(self) -> slice:
        return slice(self.splines_at, self.weights_at)

    def split(self, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Views of the entries for the centres and for the log radii, one unit a row."""
        m, d, width = self.n_units, self.n_inputs, self.n_inputs + self.n_radii
        units = vector[: m * width].reshape(m, width)
        return units[:, :d], units[:, d:]


@inlined
def center_at(layout: Layout, j: int, k: int) -> int:
    return j * (layout.n_inputs + layout.n_radii) + k


@inlined
def radius_at(layout: Layout, j: int, k: int) -> int:
    """Where unit j's log radius along input k lies."""
    return center_at(layout, j, layout.n_inputs + min(k, layout.n_radii - 1))


def pack_units(centers: np.ndarray, radii: np.ndarray, roughness: float = 0.0) -> np.ndarray:
    """Units as the kernels read them: a centre, a reciprocal radius an input, the roughness."""
    n_units, n_inputs = centers.shape
    units = np.full((n_units, 2 * n_inputs + 1), float(roughness))
    units[:, :n_inputs] = centers
    units[:, n_inputs:-1] = 1 / radii
    return units


def activations(
    inputs: np.ndarray,
    centers: np.ndarray,
    radii: np.ndarray,
    scales: np.ndarray | None = None,
    roughness: float = 0.0,
) -> np.ndarray:
    """Return (units, rows) activations of (inputs, rows), each row's times its `scales`."""
    inputs = np.require(inputs, np.float64, ["C", "W"])
    out = np.empty((len(centers), inputs.shape[1]))
    scales = np.ones(inputs.shape[1]) if scales is None else scales
    activate(inputs, pack_units(centers, radii, roughness), scales, out)
    return out


def falloffs(
    inputs: np.ndarray, centers: np.ndarray, radii: np.ndarray, roughness: float
) -> np.ndarray:
    """Return -d profile / ds as (units, rows)."""
    inputs = np.require(inputs, np.float64, ["C", "W"])
    out = activations(inputs, centers, radii, roughness=roughness)
    for unit, row in zip(pack_units(centers, radii, roughness), out, strict=True):
        steepen(inputs, 0, unit, row)
    return out


@inlined
def widened(squares: Any, x: Any, center: Any, reciprocal_radius: Any) -> Any:
    """Add one input's part of s. Expanding the square would cancel digits."""
    u = (x - center) * reciprocal_radius
    return u * u + squares


@inlined
def distances(inputs: np.ndarray, start: int, unit: np.ndarray) -> Any:
    """s for lanes of samples from `start`. `unit` is a row of `pack_units`."""
    d, squares = len(inputs), broadcast(0.0, 0.0)
    for k in range(d):
        squares = widened(squares, load(inputs[k], start), unit[k], unit[d + k])
    return squares


@inner
def activate_unit(
    inputs: np.ndarray, start: int, unit: np.ndarray, scales: np.ndarray, out: np.ndarray
) -> None:
    """Write one unit's activations on len(out) samples from `start`, times their `scales`."""
    for i in range(0, len(out), LANES):
        value = profile(distances(inputs, start + i, unit), unit[-1])
        store(out, i, value * load(scales, start + i))


@kernel
def steepen(inputs: np.ndarray, start: int, unit: np.ndarray, values: np.ndarray) -> None:
    """Turn multiples of one unit's activations, on samples from `start`, into its falloff's."""
    if unit[-1]:  # A Gaussian's steepness is 1.
        for i in range(0, len(values), LANES):
            factor = steepness(distances(inputs, start + i, unit), unit[-1])
            store(values, i, load(values, i) * factor)


@kernel
def activate(inputs: np.ndarray, units: np.ndarray, scales: np.ndarray, out: np.ndarray) -> None:
    """out[j, i] = scales[i] * (unit j's activation on sample i)."""
    for block in range((inputs.shape[1] + BLOCK - 1) // BLOCK):
        start = block * BLOCK
        for j in range(len(units)):
            activate_unit(inputs, start, units[j], scales, out[j, start : start + BLOCK])
