"""What every tab of the page is shown. With no more than this, it only watches, and confirms."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lipflow.actions import Actions
from lipflow.flow.errors import LipflowError
from lipflow.nodes.search.sentence import Sentence
from lipflow.page.history import History
from lipflow.page.monitor import Monitor

_LONGEST_TEXT = 200  # characters


@dataclass(eq=False)
class Tab:
    version: int = 0  # of the history that it has been sent
    complaint: str = ""  # about its last message, still to be sent


class View:
    def __init__(self, monitor: Monitor, actions: Actions) -> None:
        self.monitor, self.actions, self.history = monitor, actions, History()
        self.guess, self.acting = "", (0, Sentence(()))
        self.refusal: dict[str, Any] | None = None
        self.commands: dict[str, Callable[..., None]] = {"answer": self._answer}

    def tell(self, sentences: Iterable[Sentence]) -> None:
        for sentence in sentences:
            self.guess = "" if sentence.final else sentence.text
            if sentence.refusal:
                self.refusal = {"reason": sentence.refusal.reason}
            elif sentence.final:
                self._accept(sentence, sentence.text)

    def _accept(self, sentence: Sentence, text: str, **facts: Any) -> int:
        self.refusal, number = None, self.history.add(text=text, **facts)
        self.actions.take(sentence, lambda stage, note: self._report(number, stage, note))
        self.acting = number, sentence
        return number

    def _report(self, number: int, stage: str, note: str) -> None:
        self.history.amend(number, action=stage, note=note)

    def _answer(self, tab: Tab, number: int, yes: bool) -> None:
        if number == self.acting[0]:
            self.actions.answer(yes is True, self.acting[1])

    def state(self, tab: Tab) -> dict[str, Any]:
        tab.version, said = self.history.since(tab.version)
        complaint, tab.complaint = tab.complaint, ""
        news = {"said": said, "guess": self.guess, "refusal": self.refusal, "complaint": complaint}
        return self.monitor.state(with_picture=not self._feeds(tab)) | news

    def receive(self, tab: Tab, message: str | bytes) -> None:
        try:
            if isinstance(message, bytes):
                self._feed(tab, message)
            else:
                self._obey(tab, message)
        except LipflowError as error:
            tab.complaint = str(error)
        except OSError as error:
            tab.complaint = f"{error.filename}: {error.strerror}"

    def _obey(self, tab: Tab, message: str) -> None:
        try:
            arguments = dict(json.loads(message))
            command = self.commands[arguments.pop("do")]
        except (ValueError, TypeError, KeyError, RecursionError):
            raise LipflowError("the page sent something that lipflow does not know") from None
        wanted = {
            k: kind for k, kind in command.__annotations__.items() if k not in ("tab", "return")
        }
        if {key: type(value) for key, value in arguments.items()} != wanted:
            raise LipflowError("the page sent a command without the right parts")
        if any(len(str(value)) > _LONGEST_TEXT for value in arguments.values()):
            raise LipflowError(f"that is past the limit of {_LONGEST_TEXT} letters")
        command(tab, **arguments)

    def files(self) -> dict[str, Path]:
        """What may be fetched besides the page itself."""
        return {}

    def leave(self, tab: Tab) -> None:
        """It has closed."""

    def _feeds(self, tab: Tab) -> bool:
        return False

    def _feed(self, tab: Tab, message: bytes) -> None:
        raise LipflowError("lipflow is using its own camera and microphone")
