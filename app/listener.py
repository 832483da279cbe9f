"""Recognition for a program that owns its camera and microphone, and pushes what they give."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import Self

from numpy.typing import ArrayLike

from lipflow.flow.engine import Engine
from lipflow.flow.errors import LipflowError
from lipflow.flow.stream import Block, Kind
from lipflow.flow.wiring import Port
from lipflow.library import Settings
from lipflow.model import GrammarLike, Model, ModelLike
from lipflow.nodes.io.camera import pictures_as
from lipflow.nodes.io.intake import Intake
from lipflow.nodes.kinds import SAMPLE_RATE, SOUND, VIDEO, WORDS
from lipflow.nodes.search.decoder import Decoder
from lipflow.nodes.search.sentence import Sentence
from lipflow.playback import warm_up

_GUESS_EVERY = 0.2  # seconds


class Listener:
    """Each call returns the sentences that are ready, and guesses, whose `final` is False.

    One without words takes the last guess back. With `refused`, it may be final, and have a
    `refusal` that says why. Times are seconds on any one clock, and results are on that clock.
    Either stream may be missing, stop or start late. Calls may come from any thread.
    """

    def __init__(
        self,
        model: ModelLike = None,
        grammar: GrammarLike | None = None,
        *,
        refused: bool = False,
        settings: Settings = (),
        plugins: Iterable[str | Path] = (),
    ) -> None:
        self._model = model = guessing_model(model, grammar, settings, plugins)
        self._announcer, self._intake = Announcer(model, refused), Intake()
        wanted = [self._announcer.port, *self._watched(model)]
        warm_up(model, wanted)
        given = [port for port in model.streams if port.node == model.source]
        self._lock, self._open, self._ended = Lock(), ExitStack(), False
        self._engine = self._open.enter_context(Engine(model, wanted, given))

    def push_video(self, frame: ArrayLike, time: float) -> list[Sentence]:
        """A uint8 picture of any size: (rows, columns) grey, or (rows, columns, 3) RGB."""
        with self._lock:
            self._check_open()
            return self._push(self._intake.video(frame, time))

    def push_audio(
        self, chunk: ArrayLike, rate: float = SAMPLE_RATE, time: float | None = None
    ) -> list[Sentence]:
        """Any number of int16 or float samples, as (samples,) or (samples, channels).

        `time` is that of the first. Without it, the chunk follows the last one.
        """
        with self._lock:
            self._check_open()
            return self._push(self._intake.audio(chunk, rate, time))

    def set_grammar(self, grammar: GrammarLike) -> None:
        """Listen for a file's sentences, or a list of phrases, from the next sentence on."""
        read = self._model.read_grammar(grammar)
        with self._lock:
            self._check_open()
            for task in self._engine.tasks.values():
                if isinstance(task.node, Decoder):
                    task.node.set_grammar(read)

    def finish(self) -> list[Sentence]:
        """End both streams, and give the sentence that was still being said."""
        with self._lock, self._open:
            ended, self._ended = self._ended, True
            return [] if ended else self._announced(self._engine.end())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock, self._open:
            self._ended = True

    def _watched(self, model: Model) -> list[Port]:
        """The streams that a subclass wants to see besides."""
        return []

    def _check_open(self) -> None:
        if self._ended:
            raise LipflowError("this listener has finished; make a new one")

    def _push(self, blocks: Mapping[Kind, Block]) -> list[Sentence]:
        arrived = {}
        for port in self._engine.inlets:
            kind = self._model.streams[port].kind
            if kind == SOUND and SOUND in blocks:
                arrived[port] = blocks[SOUND]
            elif kind != SOUND and VIDEO in blocks:
                arrived[port] = pictures_as(kind, blocks[VIDEO])
        return self._announced(self._engine.push(arrived))

    def _announced(self, fresh: Mapping[Port, Block]) -> list[Sentence]:
        zero = self._intake.zero or 0.0
        return [_moved(sentence, zero) for sentence in self._announcer.news(fresh)]


def guessing_model(
    model: ModelLike, grammar: GrammarLike | None, settings: Settings, plugins: Iterable[str | Path]
) -> Model:
    """The model, set to guess at each sentence while it is said."""
    loaded = Model.load(model, settings, plugins)
    return loaded.with_settings(loaded.setting_each(partial=_GUESS_EVERY)).with_grammar(grammar)


class Announcer:
    """Picks what is worth telling from a model's words."""

    def __init__(self, model: Model, refused: bool) -> None:
        self.port, self.refused, self.guessing = model.output_of(WORDS), refused, False

    def news(self, fresh: Mapping[Port, Block]) -> list[Sentence]:
        told = []
        for sentence in fresh[self.port].values if self.port in fresh else ():
            if sentence.words or (self.refused and sentence.refusal):
                told.append(sentence)
            elif self.guessing:
                told.append(Sentence((), final=False))
            self.guessing = bool(sentence.words) and not sentence.final
        return told


def _moved(sentence: Sentence, by: float) -> Sentence:
    words = tuple(replace(w, start=w.start + by, end=w.end + by) for w in sentence.words)
    if refusal := sentence.refusal:
        refusal = replace(refusal, start=refusal.start + by, end=refusal.end + by)
    return replace(sentence, words=words, refusal=refusal)
