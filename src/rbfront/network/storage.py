"""How many numbers a network takes to store, and the same network in fewer."""

import math
from dataclasses import replace

import numpy as np

from rbfront.network.network import Network
from rbfront.network.predictor import Predictor
from rbfront.network.warps import Exp, Log


def stored_numbers(predictor: Predictor) -> int:
    """Every constant of this model that the C export predicts with, fitted or only scaling.

    A shift by 0 and a factor of 1 are not stored, nor is a constant that all models share.
    """
    core, features = predictor.core, predictor.read_features
    stages, read = core.coordinates, {feature.column for feature in features}
    logs = [bend for bend in stages.bends if isinstance(bend, Log)]
    shifts = [number for f in features for number in (f.center, f.shift, f.fill)]
    shifts += [number for log in logs for number in (log.pole, log.shift)]
    for ends in ([b.low for b in predictor.bounds], [b.high for b in predictor.bounds]):
        shifts += filter(math.isfinite, ends if len(set(ends)) > 1 else ends[:1])
    factors = [number for f in features for number in (f.scale, f.gain)]
    factors += [number for log in logs for number in (log.reach, log.gain)]
    count = sum(number != 0 for number in shifts) + sum(number != 1 for number in factors)
    count += sum(fence.column in read for fence in predictor.fences)
    count += 3 * sum(isinstance(unwarp, Exp) for unwarp in stages.unwarps)
    # A spline is stored by powers, and has a constant term as soon as it has a square.
    degrees = [len(np.trim_zeros(spline, "b")) for spline in stages.splines]
    count += sum(degree + (degree > 1) for degree in degrees) + max(core.trend.size, core.n_outputs)
    if core.n_units:
        count += core.centers.size + core.radii.size + core.weights.size + stages.matrix.size
        count += 2 * bool(core.roughness)  # With the distance at which a unit ends
    if basis := predictor.basis:
        count += basis.mean.size + basis.modes.size
    return int(count)


def compacted(network: Network) -> Network:
    """The same function, with each logarithm's gain and shift moved into what reads it."""
    stages = network.coordinates
    if not (stages.matrix.size or network.radii.shape[1] == network.n_dimensions):
        return network
    bends, gains, shifts = list(stages.bends), np.ones(network.n_inputs), np.zeros(network.n_inputs)
    for k, bend in enumerate(bends):
        if isinstance(bend, Log) and stages.spline(k).is_identity and len(network.trend):
            gains[k], shifts[k], bends[k] = (
                bend.gain,
                bend.shift,
                replace(bend, gain=1.0, shift=0.0),
            )
    if stages.matrix.size:
        centers, radii = network.centers - stages.matrix @ shifts, network.radii
        stages = replace(stages, matrix=stages.matrix * gains)
    else:
        centers, radii = (network.centers - shifts) / gains, network.radii / abs(gains)
    trend = np.vstack([network.bias + shifts @ network.slopes, network.slopes * gains[:, None]])
    parts = centers, radii, network.weights, trend[: len(network.trend)], network.roughness
    return Network(*parts, replace(stages, bends=tuple(bends)))
