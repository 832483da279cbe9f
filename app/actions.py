"""Runs a program when a phrase or a rule is recognised. Only the user's file says which."""

import re
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from threading import BoundedSemaphore, Lock, Thread, Timer
from typing import Any

from lipflow.flow.errors import LipflowError, read_text, suggest
from lipflow.flow.located import MOST_BYTES, Located, parse
from lipflow.nodes.search.sentence import Sentence
from lipflow.text import split_words

Report = Callable[[str, str], None]  # asking, running, done, failed or cancelled; and in words

_KEYS = ("run", "confirm", "timeout")
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_SLOT = re.compile(r"\{(\w+)\}")
_TIMEOUT, _LONGEST, _ASKING = 30.0, 86_400.0, 15.0  # seconds
_AT_ONCE = 8  # programs
_TAIL = 300  # bytes of a failed program's output that are shown


@dataclass(frozen=True)
class Action:
    program: str
    arguments: list[str]
    confirm: bool
    timeout: float

    def command(self, sentence: Sentence) -> list[str]:
        """A slot never becomes more than a part of one argument. One that is not said is empty."""
        slots = {"text": sentence.text} | sentence.slots
        filled = (_SLOT.sub(lambda name: slots.get(name[1], ""), own) for own in self.arguments)
        return [self.program, *filled]


class Actions:
    """Programs run beside the listening, in the folder of the file that names them."""

    def __init__(self, path: str | Path | None = None) -> None:
        self.actions = _read(Path(path)) if path else {}
        self.folder = Path(path or ".").absolute().parent
        self.room, self.lock = BoundedSemaphore(_AT_ONCE), Lock()
        self.asked: tuple[Action, Sentence, Report] | None = None

    def take(self, sentence: Sentence, report: Report) -> None:
        """To say a sentence again confirms it. Any other cancels it."""
        asked = self.asked
        repeated = asked is not None and asked[1].text == sentence.text
        self.answer(repeated)
        action = self.actions.get(sentence.text) or self.actions.get(f"<{sentence.rule}>")
        if action and not repeated:
            if action.confirm:
                self._ask((action, sentence, report))
            else:
                self._start(action, sentence, report)

    def answer(self, yes: bool, only: object = None) -> None:
        """To the question that is open, if any, unless it is `only` for another's sentence."""
        with self.lock:
            asked = self.asked
            if not asked or (only is not None and asked[1] is not only):
                return
            self.asked = None
        if yes:
            self._start(*asked)
        else:
            asked[2]("cancelled", "not confirmed, so nothing was done")

    def _ask(self, asked: tuple[Action, Sentence, Report]) -> None:
        self.asked = asked
        asked[2]("asking", f"say it again within {_ASKING:g} s to confirm")
        timer = Timer(_ASKING, self.answer, (False, asked[1]))
        timer.daemon = True
        timer.start()

    def _start(self, action: Action, sentence: Sentence, report: Report) -> None:
        if not self.room.acquire(blocking=False):
            report("failed", f"not started, as {_AT_ONCE} actions are still running")
            return
        report("running", f"running {Path(action.program).name}")
        Thread(target=self._run, args=(action, action.command(sentence), report)).start()

    def _run(self, action: Action, command: list[str], report: Report) -> None:
        name = Path(action.program).name
        try:
            with TemporaryFile() as output:  # a pipe would wait for whatever the program leaves on
                status = subprocess.run(
                    command, cwd=self.folder, timeout=action.timeout, check=False,
                    stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                ).returncode  # fmt: skip
                output.seek(max(0, output.seek(0, 2) - _TAIL))
                last = output.read().decode(errors="replace").strip().rpartition("\n")[2]
            said = "".join(filter(str.isprintable, f": {last}" * bool(last)))
            failure = status and f"{name} failed with status {status}{said}"
        except subprocess.TimeoutExpired:
            failure = f"{name} was stopped after {action.timeout:g} s"
        except OSError as error:
            failure = f"{name} could not be started: {error.strerror}"
        finally:
            self.room.release()
        report(*(("failed", failure) if failure else ("done", f"{name} has finished")))


def _read(path: Path) -> dict[str, Action]:
    written = parse(read_text(path, MOST_BYTES), str(path), literal=True)
    if not isinstance(written, Located):
        raise LipflowError(f"{path}: expected lines such as `lights on: [program, argument]`")
    actions = {}
    for key, value in written.items():
        name = key.strip() if key.strip().startswith("<") else " ".join(split_words(key))
        try:
            if name in actions:
                raise ValueError("it has an action already")
            lines = value if isinstance(value, dict) else {"run": value}
            actions[name] = _action(lines, path.absolute().parent)
        except ValueError as error:
            raise LipflowError(f"{written.place(key)}: '{key}': {error}") from None
    return actions


def _action(lines: dict[str, Any], folder: Path) -> Action:
    for key in lines.keys() - _KEYS:
        raise ValueError(f"'{key}' is no part of an action{suggest(key, _KEYS)}")
    words = lines.get("run")
    if not (isinstance(words, list) and words and all(isinstance(word, str) for word in words)):
        raise ValueError('give a list, as no shell reads it: [program, argument, "{slot}"]')
    if any("\0" in word for word in words):
        raise ValueError("it holds a null character")
    local = Path(words[0]).name != words[0]
    program = shutil.which(folder / Path(words[0]).expanduser() if local else words[0])
    if not program:
        raise ValueError(f"there is no program '{words[0]}' that may be run")
    if Path(program).suffix.lower() in (".bat", ".cmd"):
        raise ValueError("Windows would run that in a shell; name a program")
    confirm = _SWITCHES.get(str(lines.get("confirm", "no")).lower())
    timeout = str(lines.get("timeout", _TIMEOUT))
    if confirm is None:
        raise ValueError("confirm must be true or false")
    if not (timeout.replace(".", "", 1).isdecimal() and 0 < float(timeout) <= _LONGEST):
        raise ValueError(f"timeout must be a number of seconds, up to {_LONGEST:g}")
    return Action(str(Path(program).absolute()), words[1:], confirm, float(timeout))
