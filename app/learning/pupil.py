"""Learns a talker's lips from the sentences that are accepted while they speak.

Their sound and mouth images are held in memory until they have been learnt from, and no longer.
"""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np

from lipflow.clips import Clip, Streams
from lipflow.flow.errors import LipflowError
from lipflow.flow.stream import Block, concatenate
from lipflow.flow.wiring import Port
from lipflow.formats.files import check_outputs, spare_other_kinds
from lipflow.learning.corpus import RecordedCorpus
from lipflow.learning.listening import listened_to
from lipflow.learning.plan import adapt
from lipflow.learning.recording import Recording, recorded_ports
from lipflow.learning.transcription import MARGIN, if_learnable, is_clear
from lipflow.model import Model
from lipflow.nodes.kinds import SOUND, WORDS
from lipflow.nodes.search.grammar import learn_grammar
from lipflow.nodes.search.sentence import Sentence
from lipflow.nodes.speech.ear import seconds_of_speech
from lipflow.parallel.spread import working
from lipflow.parallel.workers import batches
from lipflow.progress import note
from lipflow.reports.statistics import word_errors

_FEWEST, _LESSON, _HELD_OUT = 10, 100, 5  # sentences: to learn at all; at a time; one in so many
_RECALLED = 20.0  # seconds
_VOICED = 0.4  # the share of a sentence that must be heard, so that lips never teach themselves


class Pupil:
    """`graph` is `model` on devices. Lessons are learnt in the background, the last on close."""

    def __init__(
        self, model: Model, graph: Model, path: Path, plugins: Iterable[str | Path] = ()
    ) -> None:
        check_outputs([path], [])
        spare_other_kinds(path, ".model")
        self.model, self.path = model, path
        self.rival = Model.load(path, plugins=plugins) if path.exists() else model
        self.own = dict(zip(recorded_ports(graph), recorded_ports(model), strict=True))
        self.ports = list(self.own)
        self.recent = {port: graph.streams[port].absent() for port in self.ports}
        self.said: list[Recording] = []
        self.study = ThreadPoolExecutor(1)

    def watch(self, fresh: Mapping[Port, Block], news: Sequence[Sentence]) -> None:
        for port in (port for port in self.ports if fresh.get(port)):
            kept = self.recent[port].split(fresh[port].times[-1] - _RECALLED)[1]
            self.recent[port] = concatenate([kept, fresh[port]])
        self.said += filter(None, (self._recorded(s) for s in news if s.final and is_clear(s)))
        if len(self.said) >= _LESSON:
            self.study.submit(self._learn, self.said)
            self.said = []

    def close(self) -> None:
        self.study.shutdown()
        self._learn(self.said)

    def _recorded(self, sentence: Sentence) -> Recording | None:
        start, end = sentence.words[0].start, sentence.words[-1].end
        zero, streams = np.floor(start - MARGIN), {}  # whole seconds keep every stream's clock
        for port, block in self.recent.items():
            part = block.split(start - MARGIN)[1].split(end + MARGIN)[0]
            streams[self.own[port]] = Block(
                part.times - zero, part.values.copy(), part.valid.copy()
            )
        types = {port: self.model.streams[port] for port in streams}
        recording = Recording(0, sentence.text, tuple(sentence.text.split()), "", streams, types)
        seen = any(block.valid.any() for block in recording.sights.values())
        sounds = (own for port, own in streams.items() if types[port].kind == SOUND and len(own))
        voiced = seen and any(seconds_of_speech(own) > _VOICED * (end - start) for own in sounds)
        return recording if voiced and end - start < _RECALLED / 2 else None

    def _learn(self, said: list[Recording]) -> None:
        if len(said) < _FEWEST:
            note(f"learnt nothing: it needs {_FEWEST} spoken sentences, and had {len(said)}")
            return
        note(f"learning from {len(said)} sentences")
        held, lessons = said[::_HELD_OUT], [r for n, r in enumerate(said) if n % _HELD_OUT]
        try:
            model = _adapted(self.model, lessons)
            before, after = (_errors(own, held) for own in (self.rival, model))
            if is_kept := all(np.less_equal(after, before)):
                model.save(self.path)
                self.model = self.rival = model
        except LipflowError as error:
            note(f"learnt nothing: {error}")
            return
        words = sum(len(recording.words) for recording in held)
        outcome = f"wrote {self.path}" if is_kept else f"it was worse, so {self.path} is unchanged"
        note(
            f"lips alone got {after[0]} of {words} held-out words wrong, "
            f"and {before[0]} before; {outcome}"
        )


def _adapted(model: Model, said: list[Recording]) -> Model:
    model, clips = deepcopy(model), [if_learnable(Clip(text=own.name), model) for own in said]
    lessons = [
        replace(own, number=number, words=clip.words, other_talk=not clip.words)
        for number, (own, clip) in enumerate(zip(said, clips))
    ]
    with working(1) as workers:
        recordings = listened_to(workers.scatter(batches(lessons, _LESSON // 3)), model, False)
        grammar = learn_grammar(clip.words for clip in clips)
        adapt(model, RecordedCorpus.of(recordings, clips, grammar), False)
    return model


def _errors(model: Model, held: list[Recording]) -> list[int]:
    """From lips alone, with nothing refused; and from both streams."""

    def count(model: Model, streams: Streams) -> int:
        port = model.output_of(WORDS)
        heard = (recording.only(streams).play(model, [port])[port].values for recording in held)
        texts = (" ".join(s.text for s in sentences if s.final).split() for sentences in heard)
        return sum(len(word_errors(own.words, text)) for own, text in zip(held, texts))

    lenient = model.with_settings(model.setting_each(strictness=-1000.0))
    return [count(lenient, "lips"), count(model, "both")]
