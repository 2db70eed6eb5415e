"""The stages as a list of ONNX operators: what the graphs of both precisions share."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from rbfront.export.stages import Features, Softmax, Stage, Sum, Units, Warps
from rbfront.network import Feature
from rbfront.network.expression import Language, variable
from rbfront.network.transforms import Transform

OPERATORS: dict[Any, str] = {np.subtract: "Sub", np.multiply: "Mul", np.divide: "Div"}
OPERATORS |= {np.abs: "Abs", np.maximum: "Max", np.minimum: "Min"}
OPERATORS |= {f: f.__name__.title() for f in (np.add, np.equal, np.sqrt, np.exp, np.log, np.sin)}


class Node(NamedTuple):
    op: str
    inputs: list[str]
    output: str
    attributes: dict[str, Any]


class Graph(Language):
    """Collects nodes. An operand is an earlier node's name, or an array that becomes a constant."""

    real: ClassVar[type]
    axis: ClassVar[int]  # Along which a vector's entries lie. The rows lie along the other.
    reciprocals = True

    def __init__(self, scope: str = "") -> None:
        self.scope = scope
        self.nodes: list[Node] = []
        self.constants: dict[str, np.ndarray] = {}

    @abstractmethod
    def activations(self, units: Units, z: str) -> str: ...

    @abstractmethod
    def total(self, stage: Sum, sources: list[str]) -> str: ...

    def __call__(self, op: str, *operands: Any, name: str = "", **attributes: Any) -> str:
        inputs = [value if isinstance(value, str) else self.constant(value) for value in operands]
        name = name or f"{self.scope}{op.lower()}_{len(self.nodes)}"
        self.nodes.append(Node(op, inputs, name, attributes))
        return name

    def constant(self, value: Any, kind: type | None = None) -> str:
        name = f"{self.scope}constant_{len(self.constants)}"
        with np.errstate(over="ignore"):  # It shows as an infinite error.
            self.constants[name] = np.array(value, kind or self.real, order="C")
        return name

    def entries(self, numbers: Any) -> np.ndarray:
        """A number for each entry of a vector, shaped to serve all rows."""
        return np.expand_dims(numbers, 1 - self.axis)

    def picked(self, source: str, places: Any) -> str:
        return self("Gather", source, self.constant(places, np.int64), axis=self.axis)

    def joined(self, blocks: Sequence[str]) -> str:
        return self("Concat", *blocks, axis=self.axis) if len(blocks) > 1 else blocks[0]

    def group(self, members: list[int]) -> list[int]:
        """The entries to compute, for these that go through the same operators."""
        return members

    def result_of(self, stages: Sequence[Stage], x: str) -> str:
        vectors = {"x": x}
        for stage in stages:
            match stage:
                case Features(_, source):
                    result = self._features(stage, vectors[source])
                case Warps(_, source) if (limits := stage.limits) is not None:
                    lows, highs = map(self.entries, limits)
                    result = self("Min", self("Max", vectors[source], lows), highs)
                case Warps(_, source, warps):
                    result = self._warps(warps, vectors[source])
                case Units(_, source):
                    result = self.activations(stage, vectors[source])
                case Sum(_, terms):
                    result = self.total(stage, [vectors[source] for source in terms])
                case Softmax(_, source):
                    result = self("Softmax", vectors[source], axis=self.axis)
            vectors[stage.name] = result
        return result

    def _features(self, stage: Features, source: str) -> str:
        blocks, order = [], []
        for members in map(self.group, stage.by_transform().values()):
            group = [stage.features[k] for k in members]
            numbers: Any = map(self.entries, np.array([feature[2:7] for feature in group], float).T)
            together = group[0]._replace(**dict(zip(Feature._fields[2:7], numbers, strict=True)))
            x = self.picked(source, [feature.column for feature in group])
            z = self.translate(together.value(variable(x)))
            z = self("Where", self("Equal", x, x), z, together.fill)  # Only NaN is not itself.
            for side, compare in ((-1, "Less"), (1, "Greater")):
                limits = {f.column: f.limit for f in stage.fences if f.side == side}
                if any(f.column in limits for f in group):
                    bounds = self.entries([limits.get(f.column, side * np.inf) for f in group])
                    z = self("Where", self(compare, x, bounds), together.fill, z)
            blocks.append(z)
            order += members
        return self._in_order(blocks, order)

    def _warps(self, warps: Sequence[Transform], source: str) -> str:
        """Warps that differ only in their numbers share their nodes."""
        traces = {warp: _Trace(warp, self.operations) for warp in dict.fromkeys(warps)}
        alike: dict[tuple[Any, ...], list[int]] = {}
        for k, warp in enumerate(warps):
            alike.setdefault(tuple(traces[warp].steps), []).append(k)
        blocks, order = [], []
        for steps, members in zip(alike, map(self.group, alike.values()), strict=True):
            numbers = iter(np.array([traces[warps[k]].numbers for k in members]).T)
            terms = [source if members == [*range(len(warps))] else self.picked(source, members)]
            for operation, *places in steps:
                if operation is None:
                    terms.append(self.constant(self.entries(next(numbers))))
                else:
                    terms.append(self.apply(operation, *(terms[place] for place in places)))
            blocks.append(terms[-1])
            order += members
        return self._in_order(blocks, order)

    def _in_order(self, blocks: list[str], order: list[int]) -> str:
        if order == [*range(len(order))]:
            return self.joined(blocks)
        return self.picked(self.joined(blocks), np.unique(order, return_index=True)[1])


class _Trace(Language):
    """A warp's operations, apart from its numbers. A term is a step's place, and 0 the argument."""

    reciprocals = True

    def __init__(self, warp: Transform, operations: Any) -> None:
        self.operations = operations
        self.steps: list[tuple[Any, ...]] = []
        self.numbers: list[float] = []
        self.translate(warp.value(variable(0)))

    def constant(self, value: float) -> int:
        self.numbers.append(value)
        return self.apply(None)

    def apply(self, operation: Any, *terms: int) -> int:
        self.steps.append((operation, *terms))
        return len(self.steps)
