"""A cache of compiled kernels that is only as old as the newest of their sources.

Numba watches a kernel's own file alone, though the code of its callees is compiled into it, and
pip leaves the cache behind when it upgrades a package.
"""

import hashlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache

_HERE = Path(__file__).parent
_PACKAGE = _HERE.parents[1]


def kernel_sources() -> list[Path]:
    """This folder, and every module that imports the decorators."""
    return [
        path
        for path in sorted(_PACKAGE.rglob("*.py"))
        if path.parent == _HERE or b"compiled.compiling import" in path.read_bytes()
    ]


@cache
def _edition() -> str:
    return hashlib.sha256(b"".join(map(Path.read_bytes, kernel_sources()))).hexdigest()[:12]


class _FileNames(CompileResultCacheImpl):
    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        return f"{_edition()}.{super().get_filename_base(fullname, abiflags)}"


class KernelCache(FunctionCache):
    """Names its files after all kernel sources, and deletes those of other editions."""

    _impl_class = _FileNames

    def save_overload(self, sig: Any, data: Any) -> None:
        super().save_overload(sig, data)
        # Numba gives each source folder a cache folder of its own, so these files are all ours.
        for path in {*Path(self.cache_path).glob("*.nb[ic]"), *_PACKAGE.rglob("*.nb[ic]")}:
            if not path.name.startswith(_edition()):
                with suppress(OSError):  # Read-only, or another process was first.
                    path.unlink()

    def _index_key(self, sig: Any, codegen: Any) -> tuple[Any, ...]:
        from rbfront.network.compiled import blas  # Late, as SciPy is slow to import.

        return *super()._index_key(sig, codegen), blas.INTEGER.bitwidth
