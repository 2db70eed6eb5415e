"""A network as equations in the user's own names and units, for any notation to spell."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat
from numbers import Integral
from typing import Any, Protocol

import numpy as np

from rbfront.errors import ParameterError
from rbfront.export.arithmetic import (
    EPSILON,
    TITLES,
    Arithmetic,
    Features,
    Softmax,
    Stage,
    Sum,
    Units,
)
from rbfront.export.printer import Printer, symbol
from rbfront.export.rows import drawn_rows, error_unit, errors_between
from rbfront.export.single import emulate
from rbfront.export.text import labels_of, summary
from rbfront.model.model import Model


class Notation(Protocol):
    """How equations are spelled. Each argument that is an expression is spelled already."""

    code: Printer
    numbered: str  # A pattern for a letter with an index

    def name(self, name: str) -> str: ...
    def literal(self, text: str) -> str: ...
    def unless_missing(self, left: str, value: str, variable: str, fill: str) -> str: ...
    def softmax(self, scores: list[str], labels: list[str]) -> list[str]: ...
    def document(self, notes: list[str], sections: dict[str, list[str]]) -> str: ...
    def total(self, left: str, terms: list[str], around: Sequence[str] = ("", "")) -> str:
        """left = `around`, with the terms between its parts. All but the first have a sign."""


def write_equations(model: Model, notation: Notation, digits: int | None) -> str:
    if digits is not None and not (isinstance(digits, Integral) and 1 <= digits <= 17):
        raise ParameterError(
            f"$digits must be a whole number from 1 to 17, not {digits!r}.", "digits"
        )
    net, notes = _in_own_units(Arithmetic.of(model.network)), [summary(model)]
    if digits is not None:
        net, raw = _rounded(net, digits), drawn_rows(model)
        error = errors_between(model, emulate(net, raw, np.float64), raw).max()
        notes.append(f"Rounding to {digits} digits costs up to {error:.2e} {error_unit(model)},")
        notes.append(f"on {len(raw):,} points drawn around the training data.")
    kinds = {column.kind for column in model.columns}
    notes += ["Times are in seconds since 1970-01-01 UTC."] * ("time" in kinds)
    notes += ["A category that the model does not know counts as missing."] * ("category" in kinds)
    return notation.document(notes, _Equations(model, net, notation).sections())


def _in_own_units(net: Arithmetic) -> Arithmetic:
    """Move the scaling into the centres and radii, so that units read the columns themselves.

    A column keeps its offset if adding that to the centres or the bias would cost digits.
    """
    bare = [
        f._replace(gain=1.0, shift=0.0, scale=1.0 if f.transform.is_identity else f.scale)
        for f in net.features
    ]
    offset = net.rewritten(bare)
    radii = np.broadcast_to(offset.radii, offset.centers.shape)
    for k, feature in enumerate(bare):
        if feature.transform.is_identity:
            lost = EPSILON * abs(feature.center) * len(bare)
            in_trend = lost * np.abs(offset.slopes[k : k + 1])
            # The trend acts as one more unit, whose weight is the slope.
            with_trend = replace(offset, weights=np.vstack([offset.weights, in_trend]))
            errors = np.append(lost / radii[:, k], np.ones(len(in_trend)))
            if with_trend.tolerates(errors):
                bare[k] = feature._replace(center=0.0)
    return net.rewritten(bare)


def _rounded(net: Arithmetic, digits: int) -> Arithmetic:
    """Round all but the features' centres, which are offsets and codes."""
    cut = np.vectorize(lambda value: float(f"{value:.{digits}g}"), otypes=[float])
    features = tuple(
        f._replace(scale=float(cut(f.scale)), fill=float(cut(f.fill))) for f in net.features
    )
    names = ("centers", "radii", "weights", "slopes", "bias")
    return replace(net, features=features, **{name: cut(getattr(net, name)) for name in names})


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
            case Features(_, "x"):
                return self._inputs(stage)
            case Features(name, source, features):
                values = [[code(f.value(symbol(vectors[source][f.column])))] for f in features]
                return list(map(spell.total, self._named(name, len(values)), values))
            case Units(name, source, centers):
                z, lefts = list(map(symbol, vectors[source])), self._named(name, len(centers))
                around = code(stage.profile(symbol("@") + symbol("@"))).split("@ + @")
                squares = map(self._squares, repeat(z), centers, stage.full_radii)
                return list(map(spell.total, lefts, squares, repeat(around)))
            case Sum(name, terms, bias):
                factors = [factor for source in terms for factor in vectors[source]]
                sums = [self._terms(row, factors) for row in np.vstack([bias, *terms.values()]).T]
                return list(map(spell.total, self._named(name, len(bias)), sums))
            case Softmax(_, source):
                labels = [spell.literal(str(label)) for label in labels_of(self.model)]
                return spell.softmax(vectors[source], labels)

    def _named(self, letter: str, count: int) -> list[str]:
        if letter == "y":
            taken = {column.name for column in self.model.columns}
            names = (f"predicted_{name}" if name in taken else name for name in self.model.targets)
            return list(map(self.spell.name, names))
        self.vectors[letter] = [self.spell.numbered % (letter, k + 1) for k in range(count)]
        return self.vectors[letter]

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
            equation = self.spell.unless_missing(left, value, x, self.code(feature.fill))
            (filled if left == x else derived).append(equation)
            variables.append(left)
        return derived + filled  # Gaps are filled last, once nothing needs to see them.

    def _squares(self, z: list[Any], center: np.ndarray, radii: np.ndarray) -> list[str]:
        parts = zip(z, center.tolist(), radii.tolist(), strict=True)
        first, *others = (self.code(np.square((x - c) / r)) for x, c, r in parts)
        return [first, *(f"+ {square}" for square in others)]

    def _terms(self, row: np.ndarray, factors: list[str]) -> list[str]:
        pairs = zip(row[1:], map(symbol, factors), strict=True)
        products = [("- " if c < 0 else "+ ") + self.code(abs(c) * x) for c, x in pairs if c]
        return [self.code(row[0]), *products]
