"""The one way that hot loops are compiled."""

import logging
from collections.abc import Callable
from typing import TypeVar, cast

import numba
from numba.core import event

F = TypeVar("F", bound=Callable)

# Every fast-math licence but the two that would let the compiler assume away -inf and NaN.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


class _Announcer(event.Listener):
    """Numba raises this event only for what its cache lacks."""

    said = False

    def on_start(self, started: event.Event) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("lipflow."):
            self.said = True
            logging.getLogger("lipflow").warning("compiling kernels; later runs will not need to")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())


def kernel(function: F) -> F:
    """Compile with numba on first use, cache on disk, and run without the GIL."""
    options = {"cache": True, "nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
    return cast(F, numba.njit(**options)(function))  # type: ignore[call-overload]
