"""The compiled loops that evaluate a network.

Arrays hold one input, unit or output a row and one sample a column, so the innermost loop always
runs along contiguous samples and vectorises. Samples go in blocks that stay in the L1 cache.
"""

import math
from typing import Any

import numpy as np
from numba import types
from numpy.polynomial import Chebyshev, Polynomial

from rbfront.network.compiled.compiling import inlined, inner, kernel, typed_kernel
from rbfront.network.compiled.lanes import (
    LANES,
    broadcast,
    load,
    store,
    times_power_of_two,
    zero_where_negative,
)

BLOCK = 256
LINEAR, ASINH, EQUALS, MISSING = range(4)

# exp(-80) is 2e-35. Flushing beyond it keeps products of activations clear of denormals.
_LARGEST_EXPONENT = 80.0
_LOG2_E = math.log2(math.e)
_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_ROUNDER = 1.5 * 2.0**52 + 1023  # Adding it leaves the biased, rounded exponent in the low bits.
# (exp(r) - 1 - r) / r^2 for |r| <= log(2) / 2: Taylor's series, economised by Chebyshev's.
_POLYNOMIAL = tuple(
    Polynomial([1 / math.factorial(power) for power in range(2, 16)])
    .convert(domain=(-0.35, 0.35), kind=Chebyshev)
    .truncate(10)
    .convert(kind=Polynomial)
    .coef.tolist()
)

_ANY_MATRIX = types.Array(types.float64, 2, "A", readonly=True)
_CONSTANTS = types.Array(types.float64, 2, "C", readonly=True)
_OUTPUT = types.Array(types.float64, 2, "C")


@inlined
def _decayed(v: Any) -> Any:
    """exp(-v) of lanes that are 0 or more, to within 2 ulp. libm's exp takes one at a time."""
    rounded = _ROUNDER - v * _LOG2_E
    k = _ROUNDER - rounded
    r = (k * _LN2_HIGH - v) + k * _LN2_LOW
    c = _POLYNOMIAL
    value = (((((c[9] * r + c[8]) * r + c[7]) * r + c[6]) * r + c[5]) * r + c[4]) * r + c[3]
    value = ((((value * r + c[2]) * r + c[1]) * r + c[0]) * r + 1.0) * r + 1.0
    return zero_where_negative(times_power_of_two(value, rounded), _LARGEST_EXPONENT - v)


@inlined
def _widened(squares: Any, x: Any, center: Any, reciprocal_radius: Any) -> Any:
    """Add one input's part of the exponent. Expanding the square would cancel digits."""
    u = (x - center) * reciprocal_radius
    return u * u + squares


@inlined
def _activations(inputs: np.ndarray, start: int, unit: np.ndarray) -> Any:
    """Lanes of samples from `start`. `unit` is the centre followed by the reciprocal radii."""
    d, squares = len(inputs), broadcast(0.0, 0.0)
    for k in range(d):
        squares = _widened(squares, load(inputs[k], start), unit[k], unit[d + k])
    return _decayed(squares)


@inner
def decay(values: np.ndarray) -> None:
    """Replace each v >= 0 with exp(-v)."""
    for start in range(0, len(values), LANES):
        store(values, start, _decayed(load(values, start)))


@inner
def activate_unit(
    inputs: np.ndarray, start: int, unit: np.ndarray, scales: np.ndarray, out: np.ndarray
) -> None:
    """Write one unit's activations on len(out) samples from `start`, times their `scales`."""
    for i in range(0, len(out), LANES):
        store(out, i, _activations(inputs, start + i, unit) * load(scales, start + i))


@inner
def add_scaled(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@kernel
def activate(inputs: np.ndarray, units: np.ndarray, scales: np.ndarray, out: np.ndarray) -> None:
    """out[j, i] = scales[i] * (unit j's activation on sample i)."""
    for block in range((inputs.shape[1] + BLOCK - 1) // BLOCK):
        start = block * BLOCK
        for j in range(len(units)):
            activate_unit(inputs, start, units[j], scales, out[j, start : start + BLOCK])


@inner
def _encode_block(raw: np.ndarray, start: int, count: int, table: Any, out: np.ndarray) -> None:
    for f in range(len(table)):
        column, kind, center = int(table[f, 0]), table[f, 1], table[f, 2]
        factor, gain, shift, fill = 1 / table[f, 3], table[f, 4], table[f, 5], table[f, 6]
        source, row = raw[start : start + count, column], out[f, :count]
        for i in range(len(row)):  # Apart from this strided copy, the loops vectorise.
            row[i] = source[i]
        if kind == ASINH:
            for i in range(len(row)):
                z = (row[i] - center) * factor
                z = math.copysign(math.log(abs(z) + math.sqrt(z * z + 1.0)), z)
                row[i] = fill if math.isnan(row[i]) else gain * z + shift
        else:
            for i in range(len(row)):
                z = (row[i] - center) * factor if kind == LINEAR else 0.0
                z = 1.0 if kind == EQUALS and row[i] == center else z
                row[i] = fill if math.isnan(row[i]) else gain * z + shift


@typed_kernel(_ANY_MATRIX, _CONSTANTS, _OUTPUT)
def encoder(raw: np.ndarray, table: np.ndarray, out: np.ndarray) -> None:
    """Write the features (features, samples) of raw rows (samples, columns)."""
    _encode_block(raw, 0, len(raw), table, out)


@inner
def _sum_by_samples(
    inputs: np.ndarray, count: int, units: np.ndarray, weights: np.ndarray, sums: np.ndarray
) -> None:
    for start in range(0, count, LANES):
        for j in range(len(weights) - 1):
            if j < len(units):
                term = _activations(inputs, start, units[j])
            else:
                term = load(inputs[j - len(units)], start)
            for o in range(len(sums)):
                store(sums[o], start, term * weights[j, o] + load(sums[o], start))


@inner
def _sum_by_units(
    x: np.ndarray, across: np.ndarray, weights: np.ndarray, spare: np.ndarray, sums: np.ndarray
) -> None:
    """The same sums in the same order for a lone sample, with the units in the lanes."""
    d, m = len(x), across.shape[1]
    for j in range(len(weights) - 1):
        if j < m and j % LANES == 0:
            squares = broadcast(0.0, 0.0)
            for k in range(d):
                squares = _widened(squares, x[k], load(across[k], j), load(across[d + k], j))
            store(spare, 0, _decayed(squares))
        term = spare[j % LANES] if j < m else x[j - m]
        for o in range(len(sums)):
            sums[o] += term * weights[j, o]


@typed_kernel(_ANY_MATRIX, _CONSTANTS, _CONSTANTS, _CONSTANTS, _CONSTANTS, _OUTPUT, _OUTPUT)
def evaluator(
    raw: np.ndarray,
    table: np.ndarray,
    units: np.ndarray,
    across: np.ndarray,
    weights: np.ndarray,
    scratch: np.ndarray,
    out: np.ndarray,
) -> None:
    """Encode, activate and sum in one pass. `scratch` has a row a feature and output, and one more.

    `across` is `units` transposed. `weights` has a row for each unit, then for each sloped
    feature, and last the constant.
    """
    d, t, block = len(table), out.shape[1], scratch.shape[1]
    inputs, sums = scratch[:d], scratch[d + 1 :]
    for start in range(0, len(raw), block):
        count = min(block, len(raw) - start)
        _encode_block(raw, start, count, table, inputs)
        for o in range(t):
            for i in range(count):
                sums[o, i] = 0.0
        if count == 1:
            _sum_by_units(inputs[:, 0], across, weights, scratch[d], sums[:, 0])
        else:
            _sum_by_samples(inputs, count, units, weights, sums)
        for o in range(t):
            for i in range(count):
                out[start + i, o] = sums[o, i] + weights[len(weights) - 1, o]
