"""Functions of one variable as programs, which kernels run without being compiled for each.

The machine keeps its latest result, in lanes. A step (code, slot, constant) combines that with
the value in a slot, or with the constant if the slot is negative. A Horner step uses both.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from rbfront.network.compiled.compiling import inlined, inner
from rbfront.network.compiled.lanes import (
    LANES,
    broadcast,
    decayed,
    larger,
    load,
    logarithm,
    one_where_equal,
    root_of_sum,
    smaller,
    store,
)
from rbfront.network.expression import Language, variable

_ADD, _MULTIPLY, _SUBTRACT, _DIVIDE, _MAXIMUM, _MINIMUM, _EQUAL, _LOAD = range(8)
_STORE, _HORNER, _SQRT, _LOG, _EXP, _SIN, _ASINH = range(8, 15)
_CODES: dict[Any, int] = {np.add: _ADD, np.multiply: _MULTIPLY, np.subtract: _SUBTRACT}
_CODES |= {np.divide: _DIVIDE, np.maximum: _MAXIMUM, np.minimum: _MINIMUM, np.equal: _EQUAL}
_CODES |= {np.sqrt: _SQRT, np.log: _LOG, np.exp: _EXP, np.sin: _SIN, np.arcsinh: _ASINH}


class _Operand(NamedTuple):
    result: int  # Which of the program's results, or -1 for the constant
    constant: float = 0.0


class _Assembler(Language):
    operations, reciprocals = _CODES, True

    def __init__(self) -> None:
        self.latest = _Operand(0)
        self.steps = [(_STORE, self.latest)]

    def constant(self, value: float) -> _Operand:
        return _Operand(-1, value)

    def apply(self, operation: int, *terms: _Operand) -> _Operand:
        if operation in (_ADD, _MULTIPLY) and terms[1] == self.latest:
            terms = terms[::-1]
        self.fetch(terms[0])
        self.latest = _Operand(len(self.steps))
        self.steps += [(operation, terms[1] if terms[1:] else _Operand(-1)), (_STORE, self.latest)]
        return self.latest

    def fetch(self, operand: _Operand) -> None:
        if operand != self.latest:
            self.steps.append((_LOAD, operand))


def program_of(function: Callable[[Any], Any]) -> list[float]:
    """How many steps there are, and the steps. `function` keeps to the terms of expression.py."""
    assembler = _Assembler()
    assembler.fetch(assembler.translate(function(variable(assembler.latest))))
    reread = {operand.result for code, operand in assembler.steps if code != _STORE} - {-1}
    slots = {result: slot for slot, result in enumerate(sorted(reread), 1)}  # Slot 0 is spare.
    steps: list[tuple[int, int, float]] = []
    for code, (result, constant) in assembler.steps:
        offset = code in (_ADD, _SUBTRACT) and result < 0
        if offset and steps and steps[-1][0] == _MULTIPLY and steps[-1][1] > 0:
            steps[-1] = _HORNER, steps[-1][1], constant if code == _ADD else -constant
        elif code != _STORE or result in slots:
            steps.append((code, slots.get(result, -1), constant))
    return [len(steps), *(number for step in steps for number in step)]


def padded(rows: Iterable[Sequence[float]]) -> np.ndarray:
    return np.array([*zip_longest(*rows, fillvalue=0)], np.float64, ndmin=2).T.copy()


def n_slots(programs: np.ndarray) -> int:
    return int(programs[:, 2::3].max(initial=0)) + 1


@inner
def _call_libm(code: int, values: np.ndarray) -> None:
    for i in range(len(values)):
        a = values[i]
        if code == _ASINH:
            values[i] = math.copysign(math.log(abs(a) + math.sqrt(a * a + 1.0)), a)
        else:
            values[i] = math.sin(a)


@inlined
def _combined(code: int, a: Any, b: Any) -> Any:
    if code == _ADD:
        return a + b
    if code == _MULTIPLY:
        return a * b
    if code == _SUBTRACT:
        return a - b
    if code == _DIVIDE:
        return a / b
    if code == _MAXIMUM:
        return larger(a, b)
    if code == _MINIMUM:
        return smaller(a, b)
    return one_where_equal(a, b) if code == _EQUAL else b


@inner
def run(program: np.ndarray, slots: np.ndarray, values: np.ndarray) -> None:
    """Replace the values with their results. `slots` has a row of at least LANES for each."""
    for start in range(0, len(values) if program[0] else 0, LANES):
        latest = load(values, start)
        for step in range(1, 1 + 3 * int(program[0]), 3):
            code, slot = int(program[step]), int(program[step + 1])
            if code < _STORE:
                other = broadcast(program[step + 2], 0.0) if slot < 0 else load(slots[slot], 0)
                latest = _combined(code, latest, other)
            elif code == _STORE:
                store(slots[slot], 0, latest)
            elif code == _HORNER:
                latest = latest * load(slots[slot], 0) + program[step + 2]
            elif code == _SQRT:
                latest = root_of_sum(latest, -0.0)
            elif code == _LOG:
                latest = logarithm(latest)
            elif code == _EXP:  # Zero under -80, and level where it would overflow
                latest = decayed(0.0 - smaller(latest, 709.0))
            else:
                store(slots[0], 0, latest)
                _call_libm(code, slots[0, : min(LANES, len(values) - start)])
                latest = load(slots[0], 0)
        store(values, start, latest)
