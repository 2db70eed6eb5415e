"""A Numba value of many floats that stays in vector registers.

The compiler vectorises only innermost loops, so a sum over inputs would go through memory at each
term. With lanes it does not. They mix with floats under +, -, * and /, on any processor.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic, models, overload, register_model
from numpy.polynomial import Chebyshev, Polynomial

from rbfront.network.compiled.compiling import inlined

# Eight registers' worth, so that one's result is ready by the time that its turn comes again.
MOST_LANES = 64
# The features that Numba compiles for and keys its cache on, which need not be this processor's
_CHOSEN = config.CPU_FEATURES  # type: ignore[attr-defined]
_TARGET = codegen.get_host_cpu_features() if _CHOSEN is None else _CHOSEN
LANES = MOST_LANES if "+avx512f" in _TARGET else 32 if "+avx" in _TARGET.split(",") else 16

_FLOATS, _INTEGERS = (ir.VectorType(kind, LANES) for kind in (ir.DoubleType(), ir.IntType(64)))
_ALIGNMENT = ir.IntType(32)(8)
_instruction: Any = intrinsic  # Its callers pass no typing context, which its annotations miss.


def aligned(height: int, width: int, make: Callable[[int], np.ndarray] = np.empty) -> np.ndarray:
    """A matrix that starts on a cache line, so that no vector register's load straddles two."""
    flat = make(height * width + 8)
    skip = -flat.ctypes.data % 64 // 8
    return flat[skip : skip + height * width].reshape(height, width)


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(f"{LANES} lanes")


@register_model(LanesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


_LANES = LanesType()


def _everywhere(builder: Any, value: Any) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    kind, index = ir.VectorType(value.type, LANES), ir.IntType(32)
    first = builder.insert_element(kind(None), value, index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, LANES)(None))


def _lanewise(build: Callable[..., Any]) -> Any:
    """A function of two values, each lanes or a float, from one that builds its instructions."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return build(builder, *(_everywhere(builder, value) for value in values))

    return _instruction(lambda typing_context, a, b: (_LANES(a, b), generate))


def _support(symbol: Any, instruction: str) -> None:
    function = _lanewise(lambda ir, a, b: getattr(ir, instruction)(a, b, flags=["contract"]))
    overload(symbol)(lambda a, b: (lambda a, b: function(a, b)) if _LANES in (a, b) else None)


_support(operator.add, "fadd")
_support(operator.sub, "fsub")
_support(operator.mul, "fmul")
_support(operator.truediv, "fdiv")


def _times_power_of_two(builder: Any, values: Any, rounded: Any) -> Any:
    exponents = builder.bitcast(rounded, _INTEGERS)
    power = builder.bitcast(builder.shl(exponents, _INTEGERS([52] * LANES)), _FLOATS)
    return builder.fmul(values, power)


# The first times 2^k, where the low bits of the second hold the biased exponent k.
times_power_of_two = _lanewise(_times_power_of_two)
# The first, or zero where the second is negative. NaN stays NaN.
zero_where_negative = _lanewise(
    lambda ir, a, b: ir.select(ir.fcmp_ordered("<", b, _FLOATS(None)), _FLOATS(None), a)
)
broadcast = _lanewise(lambda ir, a, b: a)
# These two keep a NaN in the first.
larger = _lanewise(lambda ir, a, b: ir.select(ir.fcmp_ordered("<", a, b), b, a))
smaller = _lanewise(lambda ir, a, b: ir.select(ir.fcmp_ordered(">", a, b), b, a))
one_where_equal = _lanewise(lambda ir, a, b: ir.uitofp(ir.fcmp_ordered("==", a, b), _FLOATS))
_nan_unless_positive = _lanewise(
    lambda ir, a, b: ir.select(
        ir.fcmp_ordered(">=", b, _FLOATS(None)), a, _FLOATS([math.nan] * LANES)
    )
)


def _octaves(builder: Any, values: Any, least: Any) -> Any:
    """The integer k for which values / 2^k lies from `least` up to twice that."""
    apart = builder.sub(builder.bitcast(values, _INTEGERS), builder.bitcast(least, _INTEGERS))
    return builder.ashr(apart, _INTEGERS([52] * LANES))


def _mantissa(builder: Any, values: Any, least: Any) -> Any:
    exponents = builder.shl(_octaves(builder, values, least), _INTEGERS([52] * LANES))
    return builder.bitcast(builder.sub(builder.bitcast(values, _INTEGERS), exponents), _FLOATS)


def _exponent(builder: Any, values: Any, least: Any) -> Any:
    # Few processors convert 64-bit integers in vectors.
    narrow = builder.trunc(_octaves(builder, values, least), ir.VectorType(ir.IntType(32), LANES))
    return builder.sitofp(narrow, _FLOATS)


_mantissa_from, _exponent_from = _lanewise(_mantissa), _lanewise(_exponent)


def _root_of_sum(builder: Any, a: Any, b: Any) -> Any:
    prototype, name = ir.FunctionType(_FLOATS, [_FLOATS]), f"llvm.sqrt.v{LANES}f64"
    root = cgutils.get_or_insert_function(builder.module, prototype, name)
    return builder.call(root, [builder.fadd(a, b, flags=["contract"])])


root_of_sum = _lanewise(_root_of_sum)


def _place(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> tuple[Any, Any, Any]:
    """The address of array[start], whether all lanes lie inside the array, and which do."""
    view = context.make_array(kind)(context, builder, array)
    left = builder.sub(builder.extract_value(view.shape, 0), start)
    inside = builder.icmp_signed("<", _INTEGERS(list(range(LANES))), _everywhere(builder, left))
    address = builder.bitcast(builder.gep(view.data, [start]), _FLOATS.as_pointer())
    return address, builder.icmp_signed(">=", left, left.type(LANES)), inside


def _masked(builder: Any, verb: str, result: Any, *arguments: Any) -> Any:
    prototype = ir.FunctionType(result, [argument.type for argument in arguments])
    name = f"llvm.masked.{verb}.v{LANES}f64.p0"
    return builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), arguments)


@_instruction
def load(typing_context: Any, array: Any, start: Any) -> Any:
    """The lanes from array[start] of a contiguous vector, with zeros past its end."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, whole, inside = _place(context, builder, array, *values)
        result = cgutils.alloca_once(builder, _FLOATS)
        with builder.if_else(whole, likely=True) as (plain, partial):
            with plain:
                builder.store(builder.load(address, align=8), result)
            with partial:
                some = _masked(builder, "load", _FLOATS, address, _ALIGNMENT, inside, _FLOATS(None))
                builder.store(some, result)
        return builder.load(result)

    return (_LANES(array, types.intp), generate) if array.layout == "C" else None


@_instruction
def store(typing_context: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Write the lanes from array[start] of a contiguous vector, up to its end."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, whole, inside = _place(context, builder, array, *values[:2])
        with builder.if_else(whole, likely=True) as (plain, partial):
            with plain:
                builder.store(values[2], address, align=8)
            with partial:
                _masked(builder, "store", ir.VoidType(), values[2], address, _ALIGNMENT, inside)

    return (types.void(array, types.intp, lanes), generate) if array.layout == "C" else None


# exp(-80) is 2e-35. Flushing beyond it keeps products of activations clear of denormals.
_LARGEST_EXPONENT = 80.0
_LOG2_E = math.log2(math.e)
_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_ROUNDER = 1.5 * 2.0**52 + 1023  # Adding it leaves the biased, rounded exponent in the low bits.
# (exp(r) - 1 - r) / r^2 for |r| <= log(2) / 2: Taylor's series, economised by Chebyshev's.
_POLYNOMIAL = tuple(
    Polynomial([1 / math.factorial(power) for power in range(2, 16)])
    .convert(domain=(-0.35, 0.35), kind=Chebyshev)
    .truncate(10)
    .convert(kind=Polynomial)
    .coef.tolist()
)


@inlined
def decayed(v: Any) -> Any:
    """exp(-v) of lanes that are 0 or more, to within 2 ulp. libm's exp takes one at a time."""
    rounded = _ROUNDER - v * _LOG2_E
    k = _ROUNDER - rounded
    r = (k * _LN2_HIGH - v) + k * _LN2_LOW
    c = _POLYNOMIAL
    value = (((((c[9] * r + c[8]) * r + c[7]) * r + c[6]) * r + c[5]) * r + c[4]) * r + c[3]
    value = ((((value * r + c[2]) * r + c[1]) * r + c[0]) * r + 1.0) * r + 1.0
    return zero_where_negative(times_power_of_two(value, rounded), _LARGEST_EXPONENT - v)


_ROOT_OF_HALF = math.sqrt(0.5)


@inlined
def logarithm(v: Any) -> Any:
    """log(v) of lanes, to within 3 ulp. It levels off at ±710, where the normal floats end."""
    m, k = _mantissa_from(v, _ROOT_OF_HALF), _exponent_from(v, _ROOT_OF_HALF)
    f = (m - 1.0) / (m + 1.0)  # log(m) = 2 atanh(f), and |f| < 0.172.
    g = f * f
    tail = ((((2 / 19 * g + 2 / 17) * g + 2 / 15) * g + 2 / 13) * g + 2 / 11) * g + 2 / 9
    tail = (((tail * g + 2 / 7) * g + 2 / 5) * g + 2 / 3) * g
    return _nan_unless_positive(k * _LN2_HIGH + (2.0 * f + (f * tail + k * _LN2_LOW)), v)
