"""Trains in a process of its own, so that listening goes on and a crash there costs nothing."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing import get_context
from multiprocessing.connection import Connection
from threading import Lock, Thread
from typing import Any

from lipflow import progress
from lipflow.flow.errors import LipflowError
from lipflow.parallel.endings import leave_on

News = dict[str, Any]
Course = Callable[[], Iterator[News]]  # it says {"ready": True} once the model is written

_POLITELY = 5  # niceness
_TO_TIDY_UP = 20  # seconds


class Schooling:
    """One training at a time. A new one takes the place of any that is under way."""

    def __init__(self, ready: Callable[[], None]) -> None:
        self.ready, self.lock = ready, Lock()
        self.state: News = {}
        self.process: Any = None

    def start(self, course: Course) -> None:
        with self.lock:
            if earlier := self.process:  # listening does not wait while it tidies up
                Thread(target=_end, args=(earlier,)).start()
            context = get_context("spawn")
            ours, theirs = context.Pipe(duplex=False)
            self.process = context.Process(target=_study, args=(course, theirs))
            self.process.start()
            theirs.close()
            self.state = {"doing": "starting", "share": 0}
            Thread(target=self._follow, args=(self.process, ours), daemon=True).start()

    def stop(self) -> None:
        with self.lock:
            process, self.process, self.state = self.process, None, {}
        if process:
            _end(process)

    def _follow(self, process: Any, pipe: Connection) -> None:
        ending: News = {"fault": "training was cut short; the takes are kept"}
        with pipe, suppress(EOFError):
            while (news := pipe.recv()) is not None and self.process is process:
                self.state = self.state | news
                if news.get("ready"):
                    self.ready()
            ending = {}
        with self.lock:
            if self.process is process:
                self.state = self.state | ending | {"doing": None}


def _end(process: Any) -> None:
    process.terminate()
    process.join(_TO_TIDY_UP)
    process.kill()
    process.join()


def _study(course: Course, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server ends it
    leave_on([signal.SIGTERM])
    if hasattr(os, "nice"):
        os.nice(_POLITELY)
    progress.watchers.append(lambda title, share: pipe.send({"doing": title, "share": share}))
    with pipe, suppress(BrokenPipeError):
        try:
            for news in course():
                pipe.send(news)
        except LipflowError as error:
            pipe.send({"fault": str(error)})
        pipe.send(None)
