"""The compiled loops that evaluate a network.

Arrays hold one input, unit or output a row and one sample a column, so the innermost loop always
runs along contiguous samples and vectorises. Samples go in blocks that stay in the L1 cache.
"""

import math
from typing import Any

import numpy as np
from numba import types

from rbfront.network.compiled.compiling import inner, typed_kernel
from rbfront.network.compiled.lanes import LANES, broadcast, load, store
from rbfront.network.compiled.programs import run
from rbfront.network.units import distances, profile, widened

PROGRAM_AT = 6  # In a row of `feature_table`

_ANY_MATRIX = types.Array(types.float64, 2, "A", readonly=True)
_CONSTANTS = types.Array(types.float64, 2, "C", readonly=True)
_OUTPUT = types.Array(types.float64, 2, "C")


@inner
def _encode_block(raw: np.ndarray, table: Any, stack: np.ndarray, out: Any, start: int) -> None:
    """Write the features of raw rows, no more than the stack is wide, from out[:, start]."""
    for f in range(len(table)):
        center, factor = table[f, 1], 1 / table[f, 2]
        gain, shift, fill = table[f, 3], table[f, 4], table[f, 5]
        source, row = raw[:, int(table[f, 0])], out[f, start : start + len(raw)]
        for i in range(len(row)):  # Apart from this strided copy, the loops vectorise.
            row[i] = source[i]
        if table[f, PROGRAM_AT] == 0:  # Most features have no transform.
            for i in range(len(row)):
                row[i] = fill if math.isnan(row[i]) else gain * ((row[i] - center) * factor) + shift
            continue
        for i in range(len(row)):
            stack[0, i] = (row[i] - center) * factor
        run(table[f, PROGRAM_AT:], stack[1:], stack[0, : len(row)])
        for i in range(len(row)):
            row[i] = fill if math.isnan(row[i]) else gain * stack[0, i] + shift


@typed_kernel(_ANY_MATRIX, _CONSTANTS, _OUTPUT, _OUTPUT)
def encoder(raw: np.ndarray, table: np.ndarray, stack: np.ndarray, out: np.ndarray) -> None:
    """Write the features (features, samples) of raw rows (samples, columns)."""
    for start in range(0, len(raw), stack.shape[1]):
        _encode_block(raw[start : start + stack.shape[1]], table, stack, out, start)


@inner
def _map_block(matrix: np.ndarray, inputs: np.ndarray, count: int, points: np.ndarray) -> None:
    for e in range(len(matrix)):
        if count == 1:
            points[e, 0] = 0.0
            for k in range(len(inputs)):
                points[e, 0] += inputs[k, 0] * matrix[e, k]
            continue
        for start in range(0, count, LANES):
            total = broadcast(0.0, 0.0)
            for k in range(len(inputs)):
                total = load(inputs[k], start) * matrix[e, k] + total
            store(points[e], start, total)


@inner
def _sum_by_samples(
    inputs: np.ndarray,
    points: np.ndarray,
    count: int,
    units: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
) -> None:
    for start in range(0, count, LANES):
        for j in range(len(weights) - 1):
            if j < len(units):
                term = profile(distances(points, start, units[j]), units[j, -1])
            else:
                term = load(inputs[j - len(units)], start)
            for o in range(len(sums)):
                store(sums[o], start, term * weights[j, o] + load(sums[o], start))


@inner
def _sum_by_units(
    x: np.ndarray,
    z: np.ndarray,
    across: np.ndarray,
    weights: np.ndarray,
    spare: np.ndarray,
    sums: np.ndarray,
) -> None:
    """The same sums in the same order for a lone sample, with the units in the lanes."""
    d, m = len(z), across.shape[1]
    for j in range(len(weights) - 1):
        if j < m and j % LANES == 0:
            squares = broadcast(0.0, 0.0)
            for k in range(d):
                squares = widened(squares, z[k], load(across[k], j), load(across[d + k], j))
            store(spare, 0, profile(squares, across[-1, 0]))
        term = spare[j % LANES] if j < m else x[j - m]
        for o in range(len(sums)):
            sums[o] += term * weights[j, o]


@typed_kernel(_ANY_MATRIX, *[_CONSTANTS] * 6, _OUTPUT, _OUTPUT)
def evaluator(
    raw: np.ndarray,
    table: np.ndarray,
    warps: np.ndarray,
    matrix: np.ndarray,
    units: np.ndarray,
    across: np.ndarray,
    weights: np.ndarray,
    scratch: np.ndarray,
    out: np.ndarray,
) -> None:
    """Encode, warp, map, activate, sum and unwarp in one pass.

    `warps` has a program for each feature and then for each output. It and `matrix` may be empty.
    `across` is `units` transposed. `weights` has a row for each unit, then for each sloped
    feature, and last the constant. `scratch` has a row for each feature, row of the matrix and
    output, and then the programs' slots and one more.
    """
    d, e, t, block = len(table), len(matrix), out.shape[1], scratch.shape[1]
    inputs, sums, stack = scratch[:d], scratch[d + e : d + e + t], scratch[d + e + t :]
    points = scratch[d : d + e] if e else inputs
    for start in range(0, len(raw), block):
        count = min(block, len(raw) - start)
        _encode_block(raw[start : start + count], table, stack, inputs, 0)
        for k in range(d if len(warps) else 0):
            run(warps[k], stack, inputs[k, :count])
        _map_block(matrix, inputs, count, points)
        for o in range(t):
            for i in range(count):
                sums[o, i] = 0.0
        if count == 1:
            _sum_by_units(inputs[:, 0], points[:, 0], across, weights, stack[0], sums[:, 0])
        else:
            _sum_by_samples(inputs, points, count, units, weights, sums)
        for o in range(t):
            for i in range(count):
                sums[o, i] += weights[len(weights) - 1, o]
            if len(warps):
                run(warps[d + o], stack, sums[o, :count])
            for i in range(count):
                out[start + i, o] = sums[o, i]
