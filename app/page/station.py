"""The page of `serve`: it hears one tab's devices, and keeps phrases, takes and corrections."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from threading import RLock
from time import monotonic
from typing import Any

from lipflow.actions import Actions
from lipflow.capture.prompter import Prompter
from lipflow.clips import Clip
from lipflow.flow.errors import LipflowError
from lipflow.flow.stream import Block
from lipflow.flow.wiring import Port
from lipflow.model import Model
from lipflow.nodes.search.sentence import Sentence
from lipflow.page.corrections import Corrections
from lipflow.page.ears import Ears
from lipflow.page.feed import Feed
from lipflow.page.lesson import Lesson
from lipflow.page.phrase_book import PhraseBook, plain
from lipflow.page.schooling import Course, Schooling
from lipflow.page.view import Tab, View

_TAKES = 3  # of each phrase
_ANYTHING_ELSE = [5.0] * 4  # seconds in each clip


class Station(View):
    """`load` gives the model as it now stands, and `course` what trains it on some phrases."""

    def __init__(
        self,
        book: PhraseBook,
        load: Callable[[], Model],
        course: Callable[[list[str]], Course],
        actions: Actions,
        clock: Callable[[], float] = monotonic,
    ) -> None:
        self.book, self.load, self.course, self.clock = book, load, course, clock
        self.lock, self.ears = RLock(), Ears(load(), self._show)
        super().__init__(self.ears.monitor, actions)
        self.feeder: Tab | None = None
        self.lesson: Lesson | None = None
        self.feed, self.notice, self.learnt = Feed(clock), "", False
        self.corrections, self.schooling = Corrections(book.folder), Schooling(self._trained)
        self.commands |= {
            "claim": self._claim, "add": self._add, "rename": self._rename, "remove": self._remove,
            "teach": self._teach, "teach else": self._teach_else, "redo": self._redo,
            "stop": self._stop, "train": self._train, "correct": self._correct, "undo": self._undo,
        }  # fmt: skip
        self._follow_phrases()

    def close(self) -> None:
        with self.lock:
            self.feeder, lesson = None, self.lesson
            self.tell(self.ears.finish())
        if lesson:
            lesson.stop()
            lesson.thread.join()
        self.schooling.stop()

    def state(self, tab: Tab) -> dict[str, Any]:
        takes: dict[str, list[str]] = {}
        for clip in self.book.folder.clips:
            takes.setdefault(plain(clip.text), []).append(_name(clip))
        phrases = [
            {"text": text, "takes": takes.get(key, []), "sayable": key in self.ears.phrases}
            for key, text in self.book.typed.items()
        ]
        lesson = self.lesson and self.lesson.state
        return super().state(tab) | {
            "feeder": "you" if self._feeds(tab) else "another" if self.feeder else "none",
            "phrases": phrases,
            "fixed": self.book.fixed,
            "others": takes.get("", []),
            "remarks": self.ears.remarks,
            "lesson": lesson
            and lesson | {"text": self.book.typed.get(lesson["text"], lesson["text"])},
            "training": self.schooling.state,
            "notice": self.notice,
            "correctable": list(self.corrections.excerpts),
            "corrected": dict(self.corrections.made),
        }

    def files(self) -> dict[str, Path]:
        return {f"takes/{_name(clip)}": clip.files[0] for clip in self.book.folder.clips}

    def receive(self, tab: Tab, message: str | bytes) -> None:
        with self.lock:
            super().receive(tab, message)

    def leave(self, tab: Tab) -> None:
        with self.lock:
            if self._feeds(tab):
                self._stop(tab)
                self.feeder, self.guess = None, ""

    def tell(self, sentences: Any) -> None:
        """What is said for a lesson is not acted on."""
        for sentence in sentences if not self.lesson else ():
            super().tell([sentence])
            if self.refusal and (refusal := sentence.refusal):
                excerpt = self.ears.excerpt(refusal.start, refusal.end)
                self.refusal = self.refusal | {"number": self.corrections.offer_refused(excerpt)}

    def _accept(self, sentence: Sentence, text: str, **facts: Any) -> int:
        number = super()._accept(sentence, self.book.typed.get(text, text), **facts)
        excerpt = self.ears.excerpt(sentence.words[0].start, sentence.words[-1].end)
        self.corrections.offer(number, excerpt)
        return number

    def _show(self, fresh: Mapping[Port, Block]) -> None:
        if lesson := self.lesson:
            lesson.push(fresh)

    def _feeds(self, tab: Tab) -> bool:
        return tab is self.feeder

    def _feed(self, tab: Tab, message: bytes) -> None:
        if self._feeds(tab):  # one that has just lost its turn may still have some on the way
            if self.learnt and not (self.lesson or self.guess):
                self._start_afresh()
            if arrived := self.feed.read(message):
                self.tell(self.ears.push(arrived))
            self.monitor.dropped = self.feed.dropped

    def _start_afresh(self) -> None:
        """With the model that has been learnt."""
        self.learnt = False
        ears = Ears(self.load(), self._show)
        self.tell(self.ears.finish())
        self.ears, self.monitor = ears, ears.monitor
        self._follow_phrases()

    def _trained(self) -> None:
        self.learnt = True

    def _follow_phrases(self) -> None:
        self.ears.listen_for(list(self.book.typed), self.book.fixed)

    def _claim(self, tab: Tab) -> None:
        self._stop(tab)
        self.feeder, self.feed = tab, Feed(self.clock)

    def _add(self, tab: Tab, text: str) -> None:
        self.book.add(text)
        self._follow_phrases()

    def _rename(self, tab: Tab, text: str, to: str) -> None:
        self._stop(tab)
        self.book.rename(text, to)
        self._follow_phrases()
        if self.book.takes(plain(to)) and plain(to) != plain(text):
            self._train(tab)

    def _remove(self, tab: Tab, text: str) -> None:
        self._stop(tab)
        had_takes = bool(self.book.takes(self.book.known(text)))
        self.book.remove(text)
        self._follow_phrases()
        if had_takes:
            self._train(tab)

    def _teach(self, tab: Tab, text: str) -> None:
        """One phrase, or with no text all of them."""
        phrases = [self.book.known(text)] if text else list(self.book.typed)
        self._begin(tab, partial(Prompter.phrases, prompts=self.book.lacking(phrases, _TAKES)))

    def _teach_else(self, tab: Tab) -> None:
        self._begin(tab, partial(Prompter.anything_else, lengths=_ANYTHING_ELSE))

    def _redo(self, tab: Tab, take: str) -> None:
        old = next((clip for clip in self.book.folder.clips if _name(clip) == take), None)
        if not old:
            raise LipflowError("that take is no longer there")

        def again(prompter: Prompter) -> None:
            before = len(prompter.folder.clips)
            if old.words:
                prompter.phrases([plain(old.text)])
            else:
                prompter.anything_else(_ANYTHING_ELSE[:1])
            if len(prompter.folder.clips) > before:
                prompter.folder.set_aside([old])

        self._begin(tab, again)

    def _begin(self, tab: Tab, plan: Callable[[Prompter], None]) -> None:
        if not self._feeds(tab):
            raise LipflowError("takes are recorded in the tab that has the camera")
        if self.lesson:
            raise LipflowError("takes are being recorded already")
        before = Counter(map(_name, self.book.folder.clips))

        def ended(fault: str) -> None:
            with self.lock:
                self.lesson, self.notice = None, fault
                if Counter(map(_name, self.book.folder.clips)) != before:
                    self._train(tab)

        self.notice, self.guess = "", ""
        self.lesson = Lesson(self.monitor, self.book.folder, plan, ended)

    def _stop(self, tab: Tab) -> None:
        if self.lesson:
            self.lesson.stop()

    def _train(self, tab: Tab) -> None:
        self.schooling.start(self.course(list(self.book.typed)))

    def _correct(self, tab: Tab, number: int, text: str) -> None:
        """To a phrase; or with no text, to none."""
        self._answer(tab, number, False)
        self.corrections.make(number, text and self.book.known(text))
        self._train(tab)

    def _undo(self, tab: Tab, number: int) -> None:
        self.corrections.undo(number)
        self._train(tab)


def _name(clip: Clip) -> str:
    return clip.files[0].name
