"""The one way that hot loops are compiled."""

import inspect
import logging
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import is_jitted

F = TypeVar("F", bound=Callable)

# Every fast-math licence but the two that would let the compiler assume away -inf and NaN.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def kernel(function: F) -> F:
    """Compile with numba on first use, cache on disk, and run without the GIL.

    One that calls numpy's reductions, such as `argmax`, imports SciPy's BLAS whenever it is loaded.
    That is 0.1 s, so the default graphs' kernels use loops, or Python's own `sum` and `max`.
    """
    compiled: Any = numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    compiled._cache = _Cache(function)  # what `cache=True` does, with numba's own class
    return compiled


class _Cache(FunctionCache):
    """Numba's cache, but quicker to load from, and aware of kernels called in other files."""

    def __init__(self, function: Callable) -> None:
        super().__init__(function)
        callees: list[Any] = [value for value in function.__globals__.values() if is_jitted(value)]
        self.files = {inspect.getfile(function)}.union(*(c._cache.files for c in callees))

    def _index_key(self, signature: Any, codegen: Any) -> tuple:
        return *super()._index_key(signature, codegen), *sorted(map(_digest, self.files))

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would set up its whole compiler here, for 0.2 s. Compiled code needs only this.
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            if loaded := self._load_overload(signature, context):
                return loaded
        _announce()
        return None


@cache
def _digest(file: str) -> str:
    return sha256(Path(file).read_bytes()).hexdigest()


@cache
def _announce() -> None:
    logging.getLogger("lipflow").warning("compiling kernels on their first use; they are kept")


@kernel
def copy_into(target: np.ndarray, source: np.ndarray) -> None:
    """`target[: len(source)] = source`, which numba does several times more slowly."""
    for index in range(len(source)):
        target[index] = source[index]
