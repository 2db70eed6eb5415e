"""Single precision: arranging a network for it, and its arithmetic as the C file does it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rbfront.export.arithmetic import Arithmetic
from rbfront.export.printer import OPERATORS
from rbfront.export.stages import Features, Softmax, Stage, Sum, Units, Warps
from rbfront.network.expression import FUNCTIONS, Language, variable
from rbfront.network.fences import fenced
from rbfront.network.predictor import row_chunks

# AVR's libc has no asinh.
LIBM = (*(f for f in FUNCTIONS if f is not np.arcsinh), np.hypot, np.copysign)
LARGEST = np.finfo(np.float32).max.item()


def arranged(net: Arithmetic) -> Arithmetic:
    """The same function, with each linear feature subtracting a number that a float holds exactly.

    An offset then costs no more than the rounding of the input itself.
    """
    net, features = net.centered(), []
    for f in net.features:
        movable = f.transform.is_identity and abs(f.center) <= LARGEST
        features.append(f._replace(center=float(np.float32(f.center))) if movable else f)
    return net.rewritten(features)


def emulate(net: Arithmetic, raw: np.ndarray, real: type = np.float32) -> np.ndarray:
    """Return the C file's (rows, outputs), rounding to `real` after each of its operations.

    Library functions are taken to round correctly, and multiplications not to fuse with additions.
    """
    with np.errstate(all="ignore"):  # Overflow shows as an infinite error.
        blocks = [vectors_of(net, raw[rows], real)["y"] for rows in row_chunks(len(raw), 256)]
    return np.concatenate(blocks, axis=1).T.astype(np.float64)


def vectors_of(net: Arithmetic, raw: np.ndarray, real: type = np.float64) -> dict[str, np.ndarray]:
    machine = _Machine(real)
    vectors = {"x": machine.constant(raw.T)}
    for stage in net.stages():
        vectors[stage.name] = machine.run(stage, vectors)
    return vectors


class _Machine(Language):
    reciprocals = True

    def __init__(self, real: type) -> None:
        self.real, self.operations = real, {f: f for f in (*OPERATORS, *LIBM, np.equal)}

    def constant(self, value: Any) -> np.ndarray:
        return np.asarray(value, self.real)

    def apply(self, operation: np.ufunc, *terms: np.ndarray) -> np.ndarray:
        return self.constant(operation(*(term.astype(np.float64) for term in terms)))

    def run(self, stage: Stage, vectors: Mapping[str, np.ndarray]) -> np.ndarray:
        real = self.constant
        match stage:
            case Features(_, source, features, fences):
                x = real(fenced(vectors[source].T, fences).T)
                z = [self.translate(f.value(variable(x[f.column]))) for f in features]
                gaps = np.isnan(x[[f.column for f in features]])
                return real(list(map(np.where, gaps, [f.fill for f in features], z)))
            case Warps(_, source) if (limits := stage.limits) is not None:
                return vectors[source].clip(*real(limits[:, :, None]))
            case Warps(_, source, warps):
                pairs = zip(warps, map(variable, vectors[source]), strict=True)
                return real([self.translate(warp.value(u)) for warp, u in pairs])
            case Units(_, source, centers):
                s, factors = real(0), real(1 / stage.full_radii)
                for k, values in enumerate(vectors[source]):
                    s = s + np.square((values - real(centers[:, [k]])) * factors[:, [k]])
                return np.where(
                    s > stage.reach, real(0), self.translate(stage.profile(variable(s)))
                )
            case Sum(_, terms, bias):
                total = excess = real(0)
                for source, matrix in terms.items():  # Kahan's summation
                    for weights, values in zip(real(matrix), vectors[source], strict=True):
                        addend = weights[:, None] * values - excess
                        total, excess = total + addend, (total + addend - total) - addend
                return total + (real(bias)[:, None] - excess)
            case Softmax(_, source):
                odds = self.apply(np.exp, vectors[source] - vectors[source].max(axis=0))
                return odds / odds.cumsum(axis=0)[-1]  # Unlike sum, cumsum adds in order.
