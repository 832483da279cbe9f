"""Prompts for takes on the page, and cuts them from the stream as `enroll` does."""

from collections.abc import Callable, Mapping
from queue import SimpleQueue
from threading import Thread
from typing import Any

from lipflow.capture.prompter import Prompter
from lipflow.capture.take_folder import TakeFolder
from lipflow.capture.takes import TakeCutter
from lipflow.flow.errors import LipflowError
from lipflow.flow.stream import Block
from lipflow.flow.wiring import Port
from lipflow.page.monitor import Monitor

_PARTS = {"pictures": "picture", "sound": "sound", "crops": "crop"}  # as a monitor names them


class Lesson(Prompter):
    """`plan` is what it asks for, on a thread of its own. `ended` is then told any fault."""

    def __init__(
        self,
        monitor: Monitor,
        folder: TakeFolder,
        plan: Callable[[Prompter], None],
        ended: Callable[[str], None],
    ) -> None:
        ports = {part: monitor.ports[n] for part, n in _PARTS.items() if n in monitor.ports}
        self.types = {port: monitor.graph.streams[port] for port in ports.values()}
        self.rounds: SimpleQueue[dict[Port, Block]] = SimpleQueue()
        cutter = TakeCutter(iter(self.rounds.get, None), ports, self.types)
        super().__init__(cutter, folder, needs_face="crops" in ports)
        self.state: dict[str, Any] = {"text": None}
        self.stopped, self.thread = False, Thread(target=self._run, args=(plan, ended))
        self.thread.start()

    def push(self, fresh: Mapping[Port, Block]) -> None:
        if not self.stopped:
            self.rounds.put({port: fresh[port] for port in self.types if port in fresh})

    def stop(self) -> None:
        """A take that was under way is not kept."""
        self.stopped = True
        self.rounds.put({port: stream.absent() for port, stream in self.types.items()})

    def ask(self, number: int, count: int, text: str, fault: str = "") -> None:
        self.state = {"number": number, "count": count, "text": text, "fault": fault}

    def explain(self, text: str) -> None:
        """The page has its own words."""

    def _run(self, plan: Callable[[Prompter], None], ended: Callable[[str], None]) -> None:
        fault = ""
        try:
            self.cutter.settle()
            plan(self)
        except (LipflowError, OSError) as error:
            fault = "" if self.stopped else str(error)
        finally:
            ended(fault)
