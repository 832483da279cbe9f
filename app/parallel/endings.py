"""Ends a process of ours by an exception, so that drafts and temporary files are cleared away."""

import signal
import sys
from _thread import interrupt_main
from collections.abc import Iterable
from threading import Timer
from traceback import walk_stack
from types import FrameType

_SHORTLY = 0.02  # seconds


def signals(*names: str) -> list[signal.Signals]:
    """Those of them that this system has."""
    return [number for number in signal.Signals if number.name in names]


def leave_on(numbers: Iterable[signal.Signals]) -> None:
    for number in numbers:
        if signal.getsignal(number) != signal.SIG_IGN:  # as it is under nohup
            signal.signal(number, _leave)


def _leave(number: int, frame: FrameType | None) -> None:
    if any(_drops_exceptions(own) for own, _ in walk_stack(frame)):
        again = Timer(_SHORTLY, interrupt_main, [number])
        again.daemon = True
        again.start()
    elif number == signal.SIGINT:
        raise KeyboardInterrupt
    else:
        signal.signal(number, signal.SIG_IGN)  # a terminal that closes hangs up more than once
        sys.exit(128 + number)


def _drops_exceptions(frame: FrameType) -> bool:
    """In finalisers, and in the compiler's callbacks from C, Python prints one and carries on."""
    module = str(frame.f_globals.get("__name__"))
    return frame.f_code.co_name == "__del__" or module.startswith(("llvmlite.binding", "weakref"))
