"""Units to start an evolution from: drawn at random, or brought over from the user's networks."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rbfront.network import Feature, Network, Predictor
from rbfront.search.operators import neighbor_radii
from rbfront.tuning.samples import Samples

Units = tuple[np.ndarray, np.ndarray]  # Centres (units, inputs) and radii (units, 1)

_LOG_LIMIT = 25.0  # Beyond it a unit is a spike or a constant anyway, and soon overflows


def random_units(samples: Samples, n_units: int, rng: np.random.Generator) -> Units:
    """Centres on random rows, with radii that reach their neighbours."""
    rows = rng.choice(samples.n_rows, n_units, replace=n_units > samples.n_rows)
    centers = samples.inputs[:, rows].T
    return centers, neighbor_radii(centers)


def as_predictor(entry: Any) -> Predictor:
    """Read a member of a front, its network, or (centres, radii) in the caller's own units."""
    entry = getattr(entry, "network", entry)
    if isinstance(entry, Predictor):
        return entry
    try:
        centers, radii = (np.array(part, dtype=np.float64) for part in entry)
        m, d = centers.shape
        radii = np.broadcast_to(radii.reshape(radii.size, 1) if radii.ndim < 2 else radii, (m, 1))
    except (TypeError, ValueError):
        raise ValueError(
            "Each entry of first_population must be a network from a fitted front_, or a pair of "
            f"centres, shaped (units, columns), and radii, one a unit; got {entry!r}."
        ) from None
    if not (np.isfinite(centers).all() and np.isfinite(radii).all() and (radii > 0).all()):
        raise ValueError("first_population needs finite centres, and finite, positive radii.")
    core = Network(centers, radii, np.zeros((m, 1)), np.zeros((0, 1)))
    return Predictor(d, tuple(Feature(k) for k in range(d)), core, np.zeros(1), np.ones(1))


def units_in(features: Sequence[Feature], given: Predictor) -> Units:
    """Express a network's units in another fit's scaled inputs, as spheres.

    Centres keep their place in the caller's units. A unit that is no sphere in the new inputs gets
    the geometric mean of its radii. Along an input that the network lacks, it sits at the mean.
    """
    core = given.core
    known = {_meaning(feature): k for k, feature in enumerate(given.read_features)}
    centers = np.tile([feature.fill for feature in features], (core.n_units, 1))
    (places, radii), log_radii = _along_inputs(core), []
    for k, new in enumerate(features):
        if (at := known.get(_meaning(new))) is None:
            continue
        old = given.read_features[at]
        plain, stretch = (places[:, at] - old.shift) / old.gain, new.gain / old.gain
        if new.transform.reads == "value":
            before = old.transform.inverse(plain)
            u = (old.center - new.center + old.scale * before) / new.scale
            plain = new.transform.value(u)
            bend = new.transform.slope(u) / old.transform.slope(before)
            stretch = stretch * bend * old.scale / new.scale
        centers[:, k] = new.gain * plain + new.shift
        log_radii.append(np.log(radii[:, at] * stretch))
    if not log_radii:
        return centers, np.full((core.n_units, 1), math.sqrt(len(features)))
    return centers, np.exp(np.mean(log_radii, axis=0).clip(-_LOG_LIMIT, _LOG_LIMIT))[:, None]


def _along_inputs(core: Network) -> tuple[np.ndarray, np.ndarray]:
    """Centres and radii with any learned coordinates undone, as they are at each centre."""
    coordinates, radii = core.coordinates, np.broadcast_to(core.radii, core.centers.shape)
    matrix = coordinates.matrix if coordinates.matrix.size else np.eye(core.n_inputs)
    centers = core.centers @ np.linalg.pinv(matrix).T
    radii = (radii**-2 @ matrix**2) ** -0.5 if coordinates.matrix.size else radii.copy()
    for k in range(core.n_inputs):
        for warp in reversed(coordinates.warps(k)):
            centers[:, k] = np.nan_to_num(warp.inverse(centers[:, k])).clip(-1e6, 1e6)
            radii[:, k] /= abs(warp.slope(centers[:, k])) + 1e-12
    return centers, radii


def _meaning(feature: Feature) -> tuple[object, ...]:
    """What a feature says of which column, whatever its scaling."""
    reads = feature.transform.reads
    return feature.column, feature.center if reads == "category" else reads
