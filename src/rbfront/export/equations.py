"""A network as equations in the user's own names and units, for any notation to spell."""

from collections.abc import Sequence
from itertools import repeat
from numbers import Integral
from typing import Any, Protocol

import numpy as np

from rbfront.errors import ParameterError
from rbfront.export.arithmetic import Arithmetic
from rbfront.export.own_units import OwnLog, in_own_units, rounded
from rbfront.export.printer import Printer, symbol
from rbfront.export.rows import drawn_rows, error_unit, errors_between
from rbfront.export.single import emulate
from rbfront.export.stages import TITLES, Features, Softmax, Stage, Sum, Units, Warps
from rbfront.export.text import labels_of, summary
from rbfront.model.model import Model
from rbfront.network.transforms import Transform
from rbfront.network.warps import Exp, Spline

# What is numbered: the vectors, and the working of a logarithm, a spline and a rough unit
NUMBERED = (*(name for name in TITLES if name != "y"), "ln", "squash", "dist")


class Notation(Protocol):
    """How equations are spelled. Each argument that is an expression is spelled already."""

    code: Printer
    numbered: str  # A pattern for a letter with an index

    def name(self, name: str) -> str: ...
    def literal(self, text: str) -> str: ...
    def unless_missing(
        self, left: str, value: str, variable: str, fill: str, codes: list[str]
    ) -> str: ...
    def either(self, left: str, value: str, condition: str, otherwise: str) -> str: ...
    def softmax(self, scores: list[str], labels: list[str]) -> list[str]: ...
    def document(self, notes: list[str], sections: dict[str, list[str]]) -> str: ...
    def total(self, left: str, terms: list[str], around: Sequence[str] = ("", "")) -> str:
        """left = `around`, with the terms between its parts. All but the first have a sign."""


def write_equations(model: Model, notation: Notation, digits: int | None) -> str:
    if digits is not None and not (isinstance(digits, Integral) and 1 <= digits <= 17):
        raise ParameterError(
            f"$digits must be a whole number from 1 to 17, not {digits!r}.", "digits"
        )
    net, notes = in_own_units(Arithmetic.of(model.network)), [summary(model)]
    if digits is not None:
        net, raw = rounded(net, digits), drawn_rows(model)
        error = errors_between(model, emulate(net, raw, np.float64), raw).max()
        notes.append(f"Rounding to {digits} digits costs up to {error:.2e} {error_unit(model)},")
        notes.append(f"on {len(raw):,} points drawn around the training data.")
    kinds = {column.kind for column in model.columns}
    notes += ["Times are in seconds since 1970-01-01 UTC."] * ("time" in kinds)
    notes += ["A category that the model does not know counts as missing."] * ("category" in kinds)
    return notation.document(notes, _Equations(model, net, notation).sections())


class _Equations:
    def __init__(self, model: Model, net: Arithmetic, notation: Notation) -> None:
        self.model, self.net, self.spell, self.code = (
            model,
            net,
            notation,
            notation.code,
        )
        self.vectors: dict[str, list[str]] = {}  # What each stage's results are called

    def sections(self) -> dict[str, list[str]]:
        titles = TITLES | ({"y": "Probabilities"} if self.net.softmax else {})
        sections = {titles[stage.name]: self._equations(stage) for stage in self.net.stages()}
        if not (self.net.n_units or self.net.slopes.any()):
            del sections["Inputs"]
        return sections

    def _equations(self, stage: Stage) -> list[str]:
        spell, code, vectors = self.spell, self.code, self.vectors
        match stage:
            case Features():
                return self._inputs(stage)
            case Warps():
                return self._warps(stage)
            case Units(name, source, centers):
                z, lefts = list(map(symbol, vectors[source])), self._named(name, len(centers))
                squares = map(self._squares, repeat(z), centers, stage.full_radii)
                if not stage.roughness:
                    around = code(stage.profile(symbol("@") + symbol("@"))).split("@ + @")
                    return list(map(spell.total, lefts, squares, repeat(around)))
                equations = []
                for left, s, terms in zip(
                    lefts, self._named("dist", len(lefts)), squares, strict=True
                ):
                    equations += [
                        spell.total(s, terms),
                        self._equation(left, stage.profile(symbol(s))),
                    ]
                return equations
            case Sum(name, matrices, bias):
                factors = [factor for source in matrices for factor in vectors[source]]
                sums = [
                    self._terms(row, factors) for row in np.vstack([bias, *matrices.values()]).T
                ]
                return list(map(spell.total, self._named(name, len(bias)), sums))
            case Softmax(_, source):
                labels = [spell.literal(str(label)) for label in labels_of(self.model)]
                return spell.softmax(vectors[source], labels)

    def _named(self, letter: str, count: int) -> list[str]:
        if letter == "y":
            taken = {column.name for column in self.model.columns}
            names = (f"predicted_{name}" if name in taken else name for name in self.model.targets)
            return list(map(self.spell.name, names))
        self.vectors[letter] = [self._numbered(letter, k) for k in range(count)]
        return self.vectors[letter]

    def _numbered(self, word: str, k: int) -> str:
        return self.spell.numbered % (word if len(word) == 1 else self.spell.name(word), k + 1)

    def _equation(self, left: str, expression: Any) -> str:
        return self.spell.total(left, [self.code(expression)])

    def _warps(self, stage: Warps) -> list[str]:
        """What passes through unchanged keeps its name, unless it is a result."""
        lefts, equations = self._named(stage.name, len(stage.warps)), []
        for k, (warp, u) in enumerate(zip(stage.warps, self.vectors[stage.source], strict=True)):
            if warp.is_identity and stage.name not in ("logit", "y"):
                lefts[k] = u
            else:
                equations += self._warp(warp, lefts[k], symbol(u), k)
        return equations

    def _warp(self, warp: Transform, left: str, u: Any, k: int) -> list[str]:
        """Two pieces stand side by side, where `value` joins them with max and min."""
        code, either = self.code, self.spell.either
        match warp:
            case OwnLog(pole, floor, gain, shift):
                apart, floor = (u - pole if floor > 0 else pole - u), abs(floor)
                log = left if (gain, shift) == (1, 0) else self._numbered("ln", k)
                tail = np.log(symbol(code(floor))) - 1 + floor / (2 * floor - apart)
                pieces = code(np.log(apart)), f"{code(apart)} > {code(floor)}", code(tail)
                scaled = [] if log == left else [self._equation(left, symbol(log) * gain + shift)]
                return [either(log, *pieces), *scaled]
            case Exp(pole, reach, _, _, top):  # Its rate and shift are in the sum.
                curve, line = np.exp(u), np.exp(symbol(code(top))) * (u - top + 1)
                value, past = (code(reach * piece + pole) for piece in (curve, line))
                return [either(left, value, f"{code(u)} < {code(top)}", past)]
            case Spline():
                q = self._numbered("squash", k)
                powers = [q, *(code(symbol(q) ** n) for n in range(2, len(warp.powers)))]
                row = np.insert(warp.powers, 1, 1.0)
                total = self.spell.total(left, self._terms(row, [code(u), *powers]))
                return [self._equation(q, warp.squashed(u)), total]
        return [self._equation(left, warp.value(u))]

    def _inputs(self, stage: Features) -> list[str]:
        """A feature that is just its column keeps the column's name."""
        variables = self.vectors[stage.name] = []
        derived: list[str] = []
        filled: list[str] = []
        for feature in stage.features:
            column = self.model.columns[feature.column]
            if column.categories and feature.transform.reads == "category":
                category = self.spell.literal(column.categories[int(feature.center)])
                feature = feature._replace(center=symbol(category))
            left = x = self.spell.name(column.name)
            value = self.code(feature.value(symbol(x)))
            if value != x or x in variables:
                left = self.spell.numbered % (stage.name, len(derived) + 1)
            codes = [f"{x} {f.sign} {self.code(f.limit)}" for f in stage.fences_of(feature)]
            equation = self.spell.unless_missing(left, value, x, self.code(feature.fill), codes)
            (filled if left == x else derived).append(equation)
            variables.append(left)
        return derived + filled  # Gaps are filled last, once nothing needs to see them.

    def _squares(self, z: list[Any], center: np.ndarray, radii: np.ndarray) -> list[str]:
        parts = zip(z, center.tolist(), radii.tolist(), strict=True)
        first, *others = (self.code(np.square((x - c) / r)) for x, c, r in parts)
        return [first, *(f"+ {square}" for square in others)]

    def _terms(self, row: np.ndarray, factors: list[str]) -> list[str]:
        pairs = zip(row[1:], map(symbol, factors), strict=True)
        products = [
            ("-" if c < 0 else "+", x if abs(c) == 1 else abs(c) * x) for c, x in pairs if c
        ]
        terms = [f"{sign} {self.code(product)}" for sign, product in products]
        if row[0] or not terms:
            return [self.code(row[0]), *terms]
        return [terms[0][0].strip("+") + terms[0][2:], *terms[1:]]
