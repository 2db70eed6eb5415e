"""The compiled loops that evaluate a network.

Arrays hold one input, unit or output a row and one sample a column, so the innermost loop always
runs along contiguous samples and vectorises. Samples go in blocks that stay in the L1 cache.
"""

import math
from typing import Any

import numpy as np
from numba import types

from rbfront.network.compiled.compiling import inner, typed_kernel
from rbfront.network.compiled.lanes import (
    LANES,
    broadcast,
    load,
    store,
)
from rbfront.network.units import distances, profile, widened

LINEAR, ASINH, EQUALS, MISSING = range(4)

_ANY_MATRIX = types.Array(types.float64, 2, "A", readonly=True)
_CONSTANTS = types.Array(types.float64, 2, "C", readonly=True)
_OUTPUT = types.Array(types.float64, 2, "C")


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
                term = profile(distances(inputs, start, units[j]))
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
                squares = widened(squares, x[k], load(across[k], j), load(across[d + k], j))
            store(spare, 0, profile(squares))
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
