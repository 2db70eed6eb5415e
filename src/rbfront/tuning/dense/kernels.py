"""The covariance of each block of rows: its Cholesky factor, and its inverse."""

import math
from typing import NamedTuple

import numpy as np

from rbfront.network.compiled.blas import PLAIN, UPPER, lauum, potrf, potrs, syrk, trtri
from rbfront.network.compiled.compiling import kernel
from rbfront.network.compiled.lanes import LANES, store
from rbfront.network.units import distances, profile, steepness
from rbfront.tuning.workspace import assign


class Blocks(NamedTuple):
    """Buffers for B blocks of n rows: k dimensions, d inputs, t outputs."""

    points: np.ndarray  # (B, k, n), where every radius is 1
    linear: np.ndarray  # (B, d + 1, n): the trend's terms, in deviations of their coefficients
    noise: np.ndarray  # (B, n) variances, over that of the units' sum
    weights: np.ndarray  # (B, t, n): given as the targets, and solved in place
    factor: np.ndarray  # (B, n, n), lower triangular. `invert` leaves its inverse.
    falloff: np.ndarray  # (B, n, n): -d profile / ds
    roughening: np.ndarray  # (B, n, n): d profile / d roughness
    excess: np.ndarray  # (B, n, n): the covariance's inverse, less what the targets ask of it
    precision: np.ndarray  # (B, n): that inverse's diagonal
    unit: np.ndarray  # (2k + 1,), as `pack_units` makes them


@kernel
def factor(blocks: Blocks) -> float:
    """Solve the weights. Return the sum of the log determinants, or infinity if one is singular."""
    (count, k, n), unit, total = blocks.points.shape, blocks.unit, 0.0
    for b in range(count):
        points, lower, linear = blocks.points[b], blocks.factor[b], blocks.linear[b]
        for j in range(n):
            for a in range(k):
                unit[a] = points[a, j]
            for i in range(0, j + 1, LANES):
                s = distances(points, i, unit)
                value, ratio = profile(s, unit[-1]), steepness(s, unit[-1])
                half_exponent = s * ratio / (ratio + 1.0)
                store(lower[j], i, value)
                store(blocks.falloff[b, j], i, value * ratio)
                store(blocks.roughening[b, j], i, value * ratio * half_exponent * half_exponent)
            lower[j, j] += blocks.noise[b, j]
        syrk((UPPER, PLAIN, n, len(linear), 1.0, linear, n, 1.0, lower, n))
        if potrf((UPPER, n, lower, n)):
            return math.inf
        potrs((UPPER, n, blocks.weights.shape[1], lower, n, blocks.weights[b], n))
        for j in range(n):
            total += 2.0 * math.log(lower[j, j])
    return total


@kernel
def invert(blocks: Blocks, scaled_weights: np.ndarray) -> None:
    """excess = t inv(K) - sum_o a_o a_o', for (B, t, n) weights a. Fill every upper triangle."""
    count, t, n = scaled_weights.shape
    for b in range(count):
        lower, excess = blocks.factor[b], blocks.excess[b]
        falloff, roughening = blocks.falloff[b], blocks.roughening[b]
        trtri((UPPER, PLAIN, n, lower, n))
        for j in range(n):
            assign(excess[j], 1.0, lower[j])
        lauum((UPPER, n, excess, n))
        for j in range(n):
            blocks.precision[b, j] = excess[j, j]
        syrk((UPPER, PLAIN, n, t, -1.0, scaled_weights[b], n, t, excess, n))
        for j in range(n):
            for i in range(j + 1, n):
                lower[j, i], excess[j, i] = 0.0, excess[i, j]
                falloff[j, i], roughening[j, i] = falloff[i, j], roughening[i, j]
