"""The one way that hot loops are compiled."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

F = TypeVar("F", bound=Callable)

# Every fast-math licence but the two that would let the compiler assume away -inf and NaN.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def kernel(function: F) -> F:
    """Compile with numba on first use, cache on disk, and run without the GIL."""
    options = {"cache": True, "nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
    return cast(F, numba.njit(**options)(function))  # type: ignore[call-overload]
