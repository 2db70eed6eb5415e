"""A program's steps in C: for one row, or for a block of rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from rbfront.export.literals import number_lines
from rbfront.export.loops import Lines, Loops, indented
from rbfront.export.printer import COMPARISONS, OPERATORS, Printer, calls, symbol
from rbfront.export.program import Array, Entry, Index, Step, Total, variables_in
from rbfront.export.single import LIBM
from rbfront.export.text import in_full

_ARGUMENTS = "x", "y", "gradient"
_MOST_STACK = 2**17  # Bytes for a block of rows
# Our own functions vectorise, but only these vectors are sure to stay within their domains.
_OWN = {"h": (np.exp, np.sqrt), "warp": (np.sqrt,)}


class CLoops(Loops):
    """In floats, weighted sums are compensated, as `single.emulate` expects."""

    lanes = ""  # A last dimension for every variable

    def __init__(
        self, prefix: str, real: str, number: Callable[[float], str], largest: float
    ) -> None:
        self.prefix, self.real, self.number = prefix, real, number
        names = {"absolute": "fabs", "maximum": "fmax", "minimum": "fmin"}
        library = calls("%sf(%s)" if real == "float" else "%s(%s)", (*LIBM, np.floor), **names)
        logic = {
            np.bitwise_or: "(%s || %s)",
            np.bitwise_and: "(%s && %s)",
            np.equal: f"({real})(%s == %s)",
            np.isnan: "isnan(%s)",
            np.where: "(%s ? %s : %s)",
        }
        operations = OPERATORS | COMPARISONS | library | logic
        super().__init__(Printer(operations, self._constant, reciprocals=True), largest)

    def body(self, steps: Sequence[Step]) -> str:
        lines = self.lines(steps)
        arrays = [a.name + _brackets(a.shape) + self.lanes for a in variables_in(steps, _ARGUMENTS)]
        scalars = [name + self.lanes * (name == "total") for name in sorted(self.scalars)]
        declared = f"    {self.real} {', '.join(arrays + scalars)};"
        return "\n".join([declared, "", *indented(lines)])

    def definition(self, table: Array) -> str:
        assert table.values is not None
        if table.values.ndim == 1:
            rows = number_lines(table.values, self.number)
        else:
            rows = ["{" + ",\n     ".join(number_lines(r, self.number)) + "}" for r in table.values]
        declared = f"const {self.real} {self.prefix}_{table.name}{_brackets(table.shape)}"
        return declared + " = {\n    " + ",\n    ".join(rows) + "\n};"

    def entry(self, entry: Entry) -> str:
        array, at = entry.array, [i.letter if isinstance(i, Index) else i for i in entry.subscripts]
        if array.name == "gradient":
            return f"gradient[{at[0]} * {array.shape[1]} + {at[1]}]"
        name = array.name if array.values is None else f"{self.prefix}_{array.name}"
        return name + _brackets(at)

    def loop(self, index: Index, body: Lines) -> Lines:
        i, kind = index.letter, "int" if index.size < 2**15 else "long"
        head = f"for ({kind} {i} = 0; {i} < {index.size}; {i}++)"
        return [head, *body] if len(body) == 1 else [f"{head} {{", *body, "}"]

    def statement(self, target: str, value: str) -> str:
        return f"{target} = {value};"

    def summed(self, target: str, step: Step) -> Lines:
        if not self._compensates(step.totals[0]):
            return super().summed(target, step)
        self.scalars.add("excess")
        return self.assign("excess", 0.0) + super().summed(target, step)

    def added(self, total: Total) -> Lines:
        if not self._compensates(total):
            return super().added(total)
        term = self.code(total.weight * total.term)
        return [f"{self.prefix}_add(&total, &excess, {term});"]

    def finished(self, step: Step) -> Any:
        if not self._compensates(step.totals[0]):
            return super().finished(step)
        total, excess = symbol("total"), symbol("excess")
        return total - excess if step.value is None else total + (step.value - excess)

    def _compensates(self, total: Total) -> bool:
        return self.real == "float" and total.weight is not None

    def _constant(self, value: float) -> str:
        return f"({self.real})NAN" if np.isnan(value) else self.number(value)


class CLanes(CLoops):
    """Each statement runs over a block's rows, in an innermost loop of fixed length."""

    total = "total[i]"

    def __init__(self, prefix: str, largest: float, n_lanes: int) -> None:
        super().__init__(prefix, "double", in_full, largest)
        self.lane, self.lanes = Index("i", n_lanes), f"[{n_lanes}]"

    def lines(self, steps: Iterable[Step]) -> Lines:
        usual, lines = self.code, []
        for step in steps:
            own = {
                f: f"{self.prefix}_{f.__name__}(%s)" for f in _OWN.get(step.target.array.name, ())
            }
            self.code = replace(usual, operations={**usual.operations, **own})
            lines += super().lines([step])
        return lines

    def entry(self, entry: Entry) -> str:
        text, array = super().entry(entry), entry.array
        if array.name in _ARGUMENTS:
            return text.replace("[", f"[i * {array.shape[0]} + ")
        return f"{text}[i]" if array.values is None else text

    def assign(self, target: str, value: Any) -> Lines:
        return self.loop(self.lane, indented(super().assign(target, value)))


def lanes_for(steps: Sequence[Step]) -> int:
    """The rows of a block, or 0 if even a small one would take too much stack."""
    a_row = 8 * sum(prod(array.shape) for array in variables_in(steps, _ARGUMENTS))
    return next((lanes for lanes in (128, 64, 32, 16, 8) if lanes * a_row <= _MOST_STACK), 0)


def _brackets(subscripts: Iterable[object]) -> str:
    return "".join(f"[{subscript}]" for subscript in subscripts)
