"""A MATLAB function that also runs in Octave."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from rbfront.errors import ParameterError
from rbfront.export.arithmetic import Arithmetic
from rbfront.export.broadcasting import Axes, Broadcasting, block_of
from rbfront.export.gradient import gradient_steps
from rbfront.export.literals import check_name, identifiers, legend, number_lines
from rbfront.export.printer import COMPARISONS, OPERATORS, USUAL_NAMES, Printer, calls
from rbfront.export.program import Entry, Index, Program, Step, tables_in, variables_in
from rbfront.export.ranges import MISSING, OUT_OF_RANGE, check_steps, range_tables
from rbfront.export.text import fill_template, in_full, labels_of, summary
from rbfront.model.model import Model
from rbfront.network.expression import FUNCTIONS

_OPERATIONS = OPERATORS | COMPARISONS
_OPERATIONS |= calls("%s(%s)", (*FUNCTIONS, np.hypot, np.floor, np.isnan), **USUAL_NAMES)
_OPERATIONS |= {np.multiply: "%s .* %s", np.divide: "%s ./ %s"}
_OPERATIONS |= {np.equal: "double(%s == %s)", np.where: "choose(%s, %s, %s)"}
# Keywords, and what the file itself calls: a function of such a name would hide it.
_RESERVED = """
    break case catch classdef continue do else elseif end for function global if otherwise parfor
    persistent return spmd switch try until while abs asinh cell cos deal double error exp floor
    full hypot isempty islogical ismatrix isnan isnumeric isreal log max min nan nargin nargout
    native2unicode permute reshape sin size sqrt struct sum true false uint8 zeros
    X y c n block first some gradient flags
    block_outputs block_flags choose constants description weighted
"""


def check_file_name(path: Path) -> None:
    """MATLAB calls a function by its file's name, whatever the file says."""
    stem = path.stem
    legal = re.fullmatch("[A-Za-z][A-Za-z0-9_]{0,62}", stem) and stem not in _RESERVED.split()
    if path.suffix == ".m" and not legal:
        raise ValueError(
            f"MATLAB calls a function by its file's name, and cannot use {stem!r}. Choose another, "
            f"such as {identifiers([stem], _RESERVED.split())[0]}.m."
        )


def render(model: Model, name: str = "rbfront_model") -> str:
    check_name("name", name, "MATLAB")
    if name in _RESERVED.split():
        raise ParameterError("$name is taken in MATLAB. Choose another.", name=name)
    program = Program(Arithmetic.of(model.network), len(model.columns))
    steps, gradient = program.steps(), gradient_steps(program, model)
    return fill_template(
        "function.m.jinja",
        summary=summary(model),
        legend=legend(model, "X(:, %d)", "y(:, %d)", 1),
        model=model,
        identifier=name,
        n_outputs=program.net.n_targets,
        labels=labels_of(model),
        flags={"missing": MISSING, "out_of_range": OUT_OF_RANGE},
        blocks=(block_of(steps), block_of(steps + gradient)),
        predict=_Matlab().body(steps),
        gradient=_Matlab().body(gradient, known=steps),
        check=_Matlab().body(check_steps(program, model)),
        tables=[*range_tables(program, model), *tables_in(steps + gradient)],
        numbers=lambda table: number_lines(table.values.T, in_full),
        cells=_cells,
    )


class _Matlab(Broadcasting):
    """The rows are the first dimension. Tables are fields of `c`, and have one row."""

    def __init__(self) -> None:
        super().__init__(Printer(_OPERATIONS, lambda v: "NaN" if np.isnan(v) else in_full(v)))

    def body(self, steps: list[Step], known: Iterable[Step] = ()) -> list[str]:
        fresh = variables_in(steps, ["x", *(array.name for array in variables_in(known))])
        return [*(f"{a.name} = {_zeros(a.shape)};" for a in fresh), *self.lines(steps)]

    def entry(self, entry: Entry) -> str:
        text = self._part(entry)
        pinned = len(entry.subscripts) == 2 and entry.indices == entry.subscripts[1:]
        return f"permute({text}, [1 3 2])" if pinned else text

    def aligned(self, text: str, has: Axes, wanted: Axes) -> str:
        return text if has == wanted[:1] else f"permute({text}, [1 3 2])"

    def reduced(self, term: str, largest: bool) -> str:
        along = f"max({term}, [], 2)" if largest else f"sum({term}, 2)"
        return f"permute({along}, [1 3 2])"

    def weighted(self, weights: str, term: str) -> str:
        return f"weighted({weights}, {term})"

    def statement(self, target: Entry | str, value: str) -> str:
        if isinstance(target, str):
            return f"{target} = {value};"
        # An assignment does not broadcast.
        sizes = [index.size for index in target.indices]
        return f"{self._part(target)} = {f'{_zeros(sizes)} + ' if sizes else ''}{value};"

    def _part(self, entry: Entry) -> str:
        name = entry.array.name if entry.array.values is None else f"c.{entry.array.name}"
        at = [":" if isinstance(i, Index) else str(i + 1) for i in entry.subscripts]
        return name if set(at) == {":"} else f"{name}(:, {', '.join(at)})"


def _zeros(shape: Iterable[int]) -> str:
    return f"zeros(n, {', '.join(map(str, shape))})"


def _cells(values: Iterable[Any]) -> str:
    texts = list(map(_literal, values))
    lines = (", ".join(texts[start : start + 8]) for start in range(0, len(texts), 8))
    return "{" + ", ...\n        ".join(lines) + "}"


def _literal(value: Any) -> str:
    """Text that is not plain ASCII goes as bytes, which no setting of the reader can change."""
    if not isinstance(value, str):
        return str(value).lower()
    if value.isascii() and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    return f"native2unicode(uint8({list(value.encode())}), 'UTF-8')"
