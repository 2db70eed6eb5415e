"""The stages as a program: steps that fill arrays, which any language with arrays can print.

A step is an equation in index notation, such as s[o] = sum_j weights[o, j] * h[j] + bias[o].
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from rbfront.export.arithmetic import Arithmetic
from rbfront.export.stages import Features, Softmax, Stage, Sum, Units, Warps
from rbfront.network.expression import Expression, variable
from rbfront.network.fences import Fence


class Index(NamedTuple):
    letter: str
    size: int


@dataclass(frozen=True, eq=False)
class Array:
    """A variable of one row, or a table of constants. Either has one or two dimensions."""

    name: str
    shape: tuple[int, ...]
    values: np.ndarray | None = None

    def __getitem__(self, subscripts: Any) -> Any:
        """An expression. As in NumPy, a dimension of length one serves for any index."""
        given = subscripts if type(subscripts) is tuple else (subscripts,)
        spread = (
            0 if isinstance(i, Index) and i.size > n else i
            for i, n in zip(given, self.shape, strict=True)
        )
        return variable(Entry(self, tuple(spread)))


class Entry(NamedTuple):
    array: Array
    subscripts: tuple[Index | int, ...]

    @property
    def indices(self) -> tuple[Index, ...]:
        return tuple(i for i in self.subscripts if isinstance(i, Index))


class Total(NamedTuple):
    """The sum of weight * term over an index, or else the largest term."""

    over: Index
    term: Any
    weight: Any = None  # table[i, over], where the term does not depend on i
    largest: bool = False


class Step(NamedTuple):
    """target = totals + value, for all values of the target's indices."""

    target: Entry
    value: Any
    totals: tuple[Total, ...]


def step(target: Any, value: Any = None, *totals: Total) -> Step:
    return Step(entry_of(target), value, totals)


def entry_of(expression: Any) -> Entry:
    return expression.operands[0]


def where(condition: Any, if_true: Any, if_false: Any) -> Any:
    return Expression(np.where, condition, if_true, if_false)


def is_missing(x: Any, column: int, fences: Iterable[Fence]) -> Any:
    codes = (fence.excludes(x) for fence in fences if fence.column == column)
    return reduce(np.bitwise_or, codes, np.isnan(x))


def arrays_in(steps: Iterable[Step]) -> list[Array]:
    """Each once, in the order of first use."""

    def within(part: Any) -> Iterator[Array]:
        if isinstance(part, Entry):
            yield part.array
        elif isinstance(part, Expression | tuple):
            for inner in part.operands if isinstance(part, Expression) else part:
                yield from within(inner)

    return list({array.name: array for array in within(tuple(steps))}.values())


def tables_in(steps: Iterable[Step]) -> list[Array]:
    return [array for array in arrays_in(steps) if array.values is not None]


def variables_in(steps: Iterable[Step], but: Iterable[str] = ()) -> list[Array]:
    return [a for a in arrays_in(steps) if a.values is None and a.name not in but]


def leading_to(name: str, steps: Sequence[Step]) -> list[Step]:
    """Without the steps on which the array of this name does not depend."""
    needed, kept = {name}, []
    for each in reversed(steps):
        if each.target.array.name in needed:
            needed.update(array.name for array in arrays_in([each]))
            kept.append(each)
    return kept[::-1]


class Program:
    """The steps from x to y, in numbers of the type `real`."""

    def __init__(self, net: Arithmetic, n_columns: int, real: type = np.float64) -> None:
        self.net, self.stages, self.largest = net, net.stages(), float(np.finfo(real).max)
        self.vectors = {"x": Array("x", (n_columns,))}
        for stage in self.stages:
            # Bounds act in place, so that a field needs no second array of its length.
            name = "y" if net.bounds and stage is self.stages[-2] else stage.name
            size = net.n_targets if isinstance(stage, Softmax) else stage.size
            self.vectors[stage.name] = Array(name, (size,))

    def steps(self, branchless: bool = False) -> list[Step]:
        """Branches save far units their exponential, but keep a compiler from vectorising."""
        return [each for stage in self.stages for each in self._steps(stage, branchless)]

    def table(self, name: str, values: Any) -> Array:
        """An infinite limit becomes the largest number, which every language can write."""
        values = np.asarray(values, np.float64)
        finite = np.where(np.isinf(values), np.copysign(self.largest, values), values)
        return Array(name, values.shape, finite)

    def weights(self, stage: Sum, source: str) -> Array:
        return self.table(f"{stage.name}_by_{source}", stage.terms[source].T)

    def limits(self, stage: Warps, o: Index) -> list[Any]:
        """The low and high bounds of entry o, each from a table only if the targets differ."""
        assert stage.limits is not None
        ends = (end[:1] if (end == end[0]).all() else end for end in stage.limits)
        return [self.table(name, end)[o] for name, end in zip(("low", "high"), ends, strict=True)]

    def offset(self, units: Units, j: Index, k: Index) -> tuple[Any, Any]:
        """The distance from unit j along axis k, in radii, and the reciprocal of that radius."""
        centers = self.table("centers", units.centers)
        inverse_radius = self.table("inverse_radii", 1 / units.radii)[j, k]
        return (self.vectors[units.source][k] - centers[j, k]) * inverse_radius, inverse_radius

    def _steps(self, stage: Stage, branchless: bool) -> Iterator[Step]:
        vectors, v = self.vectors, self.vectors[stage.name]
        o = Index("o", *v.shape)
        match stage:
            case Features(_, source, features, fences):
                for n, f in enumerate(features):
                    x = vectors[source][f.column]
                    yield step(v[n], where(is_missing(x, f.column, fences), f.fill, f.value(x)))
            case Warps() if stage.limits is not None:
                low, high = self.limits(stage, o)
                yield step(v[o], where(v[o] < low, low, where(v[o] > high, high, v[o])))
            case Warps(_, source, warps):
                yield from (step(v[n], w.value(vectors[source][n])) for n, w in enumerate(warps))
            case Units(_, source):
                j, k = Index("j", stage.size), Index("k", vectors[source].shape[0])
                u, far = self.offset(stage, j, k)[0], v[j] > stage.reach
                yield step(v[j], None, Total(k, u * u))
                if branchless:
                    yield step(v[j], where(far, stage.reach, v[j]))
                    yield step(v[j], stage.profile(v[j]))
                else:
                    yield step(v[j], where(far, 0.0, stage.profile(v[j])))
            case Sum(name, terms, bias):
                totals = []
                for source, matrix in terms.items():
                    k = Index("k", len(matrix))
                    totals.append(Total(k, vectors[source][k], self.weights(stage, source)[o, k]))
                constant = self.table(f"{name}_bias", bias)[o] if bias.any() else None
                yield step(v[o], constant, *totals)
            case Softmax(_, source):
                top, odds, k = Array("top", (1,)), Array("odds", (1,)), Index("k", o.size)
                yield step(top[0], None, Total(k, vectors[source][k], largest=True))
                yield step(v[o], np.exp(vectors[source][o] - top[0]))
                yield step(odds[0], None, Total(k, v[k]))
                yield step(v[o], v[o] / odds[0])
