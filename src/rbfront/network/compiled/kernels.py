"""The compiled loops that evaluate a network.

Arrays hold one input, unit or output a row and one sample a column, so the innermost loop always
runs along contiguous samples and vectorises. Samples go in blocks that stay in the L1 cache.
"""

import math
from typing import Any

import numpy as np
from numba import types

from rbfront.network.compiled.compiling import inlined, inner, typed_kernel
from rbfront.network.compiled.lanes import (
    LANES,
    broadcast,
    load,
    store,
)
from rbfront.network.units import distances, profile, widened

# A transform runs as steps on a stack of blocks. `_operate` follows this order.
INPUT, CONSTANT = -1, -2
_UFUNCS = np.add, np.subtract, np.multiply, np.divide, np.maximum, np.sqrt, np.exp, np.log, np.sin
OPERATIONS = {ufunc: code for code, ufunc in enumerate([*_UFUNCS, np.arcsinh, np.equal])}
_EQUAL = OPERATIONS[np.equal]

_ANY_MATRIX = types.Array(types.float64, 2, "A", readonly=True)
_CONSTANTS = types.Array(types.float64, 2, "C", readonly=True)
_OUTPUT = types.Array(types.float64, 2, "C")


@inlined
def _operate(code: int, a: float, b: float) -> float:
    if code < 4:
        return a + b if code == 0 else a - b if code == 1 else a * b if code == 2 else a / b
    if code < 7:
        return max(a, b) if code == 4 else math.sqrt(a) if code == 5 else math.exp(a)
    if code < 9:
        return math.log(a) if code == 7 else math.sin(a)
    return math.copysign(math.log(abs(a) + math.sqrt(a * a + 1.0)), a)


@inner
def _encode_block(raw: np.ndarray, table: Any, stack: np.ndarray, out: Any, start: int) -> None:
    """Write the features of raw rows, no more than the stack is wide, from out[:, start]."""
    for f in range(len(table)):
        center, factor = table[f, 1], 1 / table[f, 2]
        gain, shift, fill = table[f, 3], table[f, 4], table[f, 5]
        source, row = raw[:, int(table[f, 0])], out[f, start : start + len(raw)]
        for i in range(len(row)):  # Apart from this strided copy, the loops vectorise.
            row[i] = source[i]
        if table[f, 6] == 1 and table[f, 7] == INPUT:  # Most features need no stack.
            for i in range(len(row)):
                row[i] = fill if math.isnan(row[i]) else gain * ((row[i] - center) * factor) + shift
            continue
        for step in range(7, 7 + 3 * int(table[f, 6]), 3):
            code, place, constant = int(table[f, step]), int(table[f, step + 1]), table[f, step + 2]
            a, b = stack[place], stack[place + 1]
            if code < 0:
                for i in range(len(row)):
                    a[i] = (row[i] - center) * factor if code == INPUT else constant
            elif code == _EQUAL:  # Every category takes this step, so it has a loop to itself.
                for i in range(len(row)):
                    a[i] = a[i] == b[i]
            else:
                for i in range(len(row)):
                    a[i] = _operate(code, a[i], b[i])
        for i in range(len(row)):
            row[i] = fill if math.isnan(row[i]) else gain * stack[0, i] + shift


@typed_kernel(_ANY_MATRIX, _CONSTANTS, _OUTPUT, _OUTPUT)
def encoder(raw: np.ndarray, table: np.ndarray, stack: np.ndarray, out: np.ndarray) -> None:
    """Write the features (features, samples) of raw rows (samples, columns)."""
    for start in range(0, len(raw), stack.shape[1]):
        _encode_block(raw[start : start + stack.shape[1]], table, stack, out, start)


@inner
def _sum_by_samples(
    inputs: np.ndarray, count: int, units: np.ndarray, weights: np.ndarray, sums: np.ndarray
) -> None:
    for start in range(0, count, LANES):
        for j in range(len(weights) - 1):
            if j < len(units):
                term = profile(distances(inputs, start, units[j]), units[j, -1])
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
            store(spare, 0, profile(squares, across[-1, 0]))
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
    """Encode, activate and sum in one pass.

    `scratch` has a row a feature, and then the transforms' stack or a row an output and one more.
    `across` is `units` transposed. `weights` has a row for each unit, then for each sloped
    feature, and last the constant.
    """
    d, t, block = len(table), out.shape[1], scratch.shape[1]
    inputs, sums = scratch[:d], scratch[d + 1 : d + 1 + t]
    for start in range(0, len(raw), block):
        count = min(block, len(raw) - start)
        _encode_block(raw[start : start + count], table, scratch[d:], inputs, 0)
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
