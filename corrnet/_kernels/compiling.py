"""How kernels are compiled, and where the machine code is kept."""

import hashlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock
from numba.core.caching import FunctionCache, IndexDataCacheFile

# Numba notices a change only in a kernel's own file, so kernels call into no other file but these.
SHARED = (
    "_kernels/compiling.py",
    "_kernels/vectors.py",
    "models/_algebra.py",
    "models/split/_dynamics.py",
)
PATIENCE = 30  # seconds to wait for another process's compiler
_SHARED_HASH = hashlib.sha256(
    b"".join((Path(__file__).parents[1] / name).read_bytes() for name in SHARED)
).hexdigest()


class _SeparateFiles(FunctionCache):
    """Numba's cache, with each file named after all that decides its content.

    Numba numbers a kernel's files as it writes them. Two jobs that compile at once, for other types
    or processors, can take the same number, and one then loads the other's machine code.
    """

    def __init__(self, function: Callable) -> None:
        super().__init__(function)
        self._compiling = ExitStack()

    def load_overload(self, signature: Any, context: Any) -> Any:
        """On a first run, one job compiles a kernel and the others wait to load it."""
        if (found := super().load_overload(signature, context)) is not None:
            return found
        self._compiling.close()
        with suppress(OSError, NotImplementedError):  # without the lock, work is merely repeated
            self._compiling.enter_context(
                FileLock(f"{self._cache_file._index_path}.lock", PATIENCE)
            )
        if (found := super().load_overload(signature, context)) is not None:
            self._compiling.close()
        return found

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Numba calls this once it has compiled what could not be loaded."""
        with self._compiling:
            super().save_overload(signature, compiled)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        key, stamp = super()._index_key(signature, codegen), self._impl.locator.get_source_stamp()
        content = repr((key, stamp, _SHARED_HASH, numba.__version__))
        name = f"{self._impl.filename_base}.{hashlib.sha256(content.encode()).hexdigest()[:16]}"
        self._cache_file = IndexDataCacheFile(self.cache_path, name, stamp)
        return key


def _cached(function: Callable, **options: Any) -> Any:
    # Division by zero gives NaN, as in NumPy; the check that would raise also stops vectorisation.
    compiled = numba.njit(
        function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options
    )
    with suppress(RuntimeError):  # no folder can be written, so each process compiles for itself
        compiled._cache = _SeparateFiles(function)
    return compiled


kernel = _cached
# A step of a kernel's innermost loop, where a call would cost more than the work.
inlined = numba.njit(error_model="numpy", forceinline=True, no_cfunc_wrapper=True)
# Sums may be reordered and fused, so that they vectorise. NaN and infinity keep their meaning.
summing = partial(_cached, fastmath={"reassoc", "contract"})
