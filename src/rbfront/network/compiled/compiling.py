"""How kernels are compiled: lazily, once for an installation, and free of the GIL."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

from numba import njit

from rbfront.network.compiled.caching import KernelCache

Function = Callable[..., Any]

# Kernels never allocate, so they can do without reference counts, which threads would fight over.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_jit: Function = partial(njit, **_OPTIONS)


def kernel(function: Function, signature: Any = None, fastmath: tuple[str, ...] = ()) -> Function:
    """Compile `function` on first call. No flag assumes that NaN is absent."""
    dispatcher = _jit(fastmath={"contract", *fastmath})(function)
    with suppress(RuntimeError):  # No folder is writable, so every process compiles for itself.
        dispatcher._cache = KernelCache(function)
    if signature is not None:
        dispatcher.compile(signature)
        dispatcher.disable_compile()
    return dispatcher


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be split over vector lanes, in an order fixed by the compiler."""
    return kernel(function, fastmath=("reassoc",))


def inner(function: Function) -> Function:
    """A kernel that only other kernels call, and that is cached as a part of them."""
    return _jit(fastmath={"contract"}, no_cpython_wrapper=True)(function)


def inlined(function: Function) -> Function:
    """An inner kernel that takes or returns lanes, which a call would pass through memory."""
    return _jit(fastmath={"contract"}, no_cpython_wrapper=True, forceinline=True)(function)


def typed_kernel(*arguments: Any) -> Callable[[Function], Callable[[], Function]]:
    """Return a getter of one compilation that serves every layout of the caller's arrays."""
    return lambda function: cache(lambda: kernel(function, arguments))
