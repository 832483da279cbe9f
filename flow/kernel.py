"""The one way that hot loops are compiled."""

import inspect
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.runtime import rtsys
from numba.extending import is_jitted

F = TypeVar("F", bound=Callable)

# Every fast-math licence but the two that would let the compiler assume away -inf and NaN.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": _FAST_MATH,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def kernel(function: F) -> F:
    """Compile with numba on first use, cache on disk, and run without the GIL.

    One that calls numpy's reductions, such as `argmax`, imports SciPy's BLAS whenever it is loaded.
    That is 0.1 s, so the default graphs' kernels use loops, or Python's own `sum` and `max`.
    """
    compiled: Any = numba.njit(function, **_OPTIONS)
    callees: list[Any] = [value for value in function.__globals__.values() if is_jitted(value)]
    compiled.files = {inspect.getfile(function)}.union(*(getattr(c, "files", ()) for c in callees))
    try:
        compiled._cache = _Cache(function, compiled.files)  # as `cache=True` does
    except RuntimeError:  # numba found no folder that it may write to
        _say("no cache folder can be written, so every run compiles kernels; set NUMBA_CACHE_DIR")
    return compiled


class _Entries(CompileResultCacheImpl):
    def reduce(self, compiled: Any) -> tuple:
        """Leaves out numba's own empty environments, whose loading imports its compiler."""
        *parts, environments = super().reduce(compiled)
        kept = [e for e in environments if e.consts or not _is_numbas(e.globals["__name__"])]
        return *parts, tuple(kept)


class _Cache(FunctionCache):
    """Numba's cache, but quicker to load from, and aware of kernels called in other files."""

    _impl_class = _Entries

    def __init__(self, function: Callable, files: set[str]) -> None:
        super().__init__(function)
        self.files = files

    def _index_key(self, signature: Any, codegen: Any) -> tuple:
        return *super()._index_key(signature, codegen), *sorted(map(_digest, self.files))

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would set up its whole compiler here, for 0.2 s. Compiled code needs only this.
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            if loaded := self._load_overload(signature, context):
                return loaded
        _say("compiling kernels on their first use; they are kept")
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk costs only the next run's time
            super().save_overload(signature, compiled)


def _is_numbas(module: str) -> bool:
    return module.partition(".")[0] == "numba"


@cache
def _digest(file: str) -> str:
    return sha256(Path(file).read_bytes()).hexdigest()


@cache
def _say(message: str) -> None:
    logging.getLogger("lipflow").warning(message)


@kernel
def copy_into(target: np.ndarray, source: np.ndarray) -> None:
    """`target[: len(source)] = source`, which numba does several times more slowly."""
    for index in range(len(source)):
        target[index] = source[index]
