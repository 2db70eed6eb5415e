"""Holding BLAS to one thread, which fixes the order of its sums and leaves the cores to us."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_SINGLE_THREADED = 1  # In Accelerate's enumeration
_lock = threading.Lock()
_holders: list[Any] = []


@contextmanager
def serial_blas() -> Iterator[None]:
    """Every thread that calls BLAS for a fit enters this."""
    with _serial_process(), _serial_accelerate():
        yield


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def _serial_process() -> Iterator[None]:
    """The setting belongs to the process, so only the last of several concurrent fits restores it.

    threadpoolctl ignores all other threads until the one that set a limit leaves a `with` block.
    Any thread may be the last, so each block here ends at once.
    """
    with _lock:
        _holders.append(_blas().limit(limits=1))
        with _blas().limit():
            pass
    try:
        yield
    finally:
        with _lock:
            limiter = _holders.pop()
            if not _holders:
                with limiter:  # The first one, which restores the original limits on leaving
                    pass


@cache
def _accelerate() -> Any:
    """Apple's BLAS, if it has the switch of macOS 15. threadpoolctl does not know it."""
    try:
        library = ctypes.CDLL("/System/Library/Frameworks/Accelerate.framework/Accelerate")
    except OSError:
        return None
    return library if hasattr(library, "BLASSetThreading") else None


@contextmanager
def _serial_accelerate() -> Iterator[None]:
    """This setting belongs to the calling thread."""
    if (library := _accelerate()) is None:
        yield
        return
    before = library.BLASGetThreading()
    library.BLASSetThreading(_SINGLE_THREADED)
    try:
        yield
    finally:
        library.BLASSetThreading(before)
