"""SciPy's BLAS and LAPACK, callable from cached kernels without the GIL.

Numba's own `np.linalg` has no symmetric product or triangular solve, allocates, and takes seconds
to compile. Routines are linked by symbol name because a function pointer would defeat the cache.
"""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic
from scipy.linalg import cython_lapack

# Fortran reads our C-ordered arrays as their transposes, so its upper triangle is our lower one.
UPPER, PLAIN, TRANSPOSED = (ord(letter) for letter in "UNT")


def integer_type(declaration: str) -> Any:
    """The type of SciPy's integers, from its C declaration of dpotrf, whose second is one.

    A 32-bit build spells it `int`, which is part of SciPy's stable interface.
    """
    return types.int32 if declaration.split(",")[1].strip(" *") == "int" else types.int64


# A capsule prints the declaration of its function.
INTEGER = integer_type(repr(cython_lapack.__pyx_capi__["dpotrf"]))


def _routine(library: str, name: str, signature: str) -> Any:
    """`signature` has a letter an argument: char, int, double, array, or the status returned."""
    symbol = f"rbfront_{name}"
    binding.add_symbol(symbol, get_cython_function_address(f"scipy.linalg.{library}", name))
    scalars = {"c": types.int8, "i": INTEGER, "d": types.float64}

    def generate(context: Any, builder: Any, call: Any, packed: Any) -> Any:
        status = cgutils.alloca_once_value(builder, ir.IntType(INTEGER.bitwidth)(0))
        values = cgutils.unpack_tuple(builder, packed[0])
        pointers = []
        for letter, kind, value in zip(signature.rstrip("s"), call.args[0], values, strict=True):
            if letter == "a":
                pointers.append(context.make_array(kind)(context, builder, value).data)
            else:
                scalar = context.cast(builder, value, kind, scalars[letter])
                pointers.append(cgutils.alloca_once_value(builder, scalar))
        pointers += [status] * signature.endswith("s")
        prototype = ir.FunctionType(ir.VoidType(), [pointer.type for pointer in pointers])
        builder.call(cgutils.get_or_insert_function(builder.module, prototype, symbol), pointers)
        return builder.load(status)

    return intrinsic(lambda typing_context, arguments: (INTEGER(arguments), generate))


# Each takes its Fortran arguments as one tuple.
gemm = _routine("cython_blas", "dgemm", "cciiidaiaidai")
syrk = _routine("cython_blas", "dsyrk", "cciidaidai")
potrf = _routine("cython_lapack", "dpotrf", "ciais")
trtri = _routine("cython_lapack", "dtrtri", "cciais")
lauum = _routine("cython_lapack", "dlauum", "ciais")
potrs = _routine("cython_lapack", "dpotrs", "ciiaiais")
