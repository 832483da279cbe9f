"""The corpus that `train` shows to each node in turn."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, count
from typing import Any

import numpy as np

from lipflow.augmentation import Augmenter, make_noises
from lipflow.cache import FeatureCache
from lipflow.clips import Clip
from lipflow.flow.errors import LipflowError
from lipflow.flow.shards import Shards
from lipflow.flow.stream import Block
from lipflow.flow.task import join
from lipflow.flow.wiring import Port
from lipflow.model import Model
from lipflow.nodes.corpus import Corpus, Utterance
from lipflow.nodes.speech.grammar import Grammar
from lipflow.nodes.speech.lexicon import Lexicon
from lipflow.progress import Advance, progress_bar
from lipflow.recording import Recording, record, recorded_ports
from lipflow.workers import Workers, batches

_SHARD = 32  # clips; fixed, so that results do not depend on the number of workers
_MOST_HELD = 150  # clips; more would teach the few numbers that they serve nothing new


def record_corpus(
    clips: Sequence[Clip], model: Model, workers: Workers, cached: bool, shown: bool
) -> Shards:
    """Shards of recordings. If clips cannot be read, the error names them all."""
    pieces = batches(list(enumerate(clips)), _SHARD)
    cache = FeatureCache(model, recorded_ports(model)) if cached else None
    with progress_bar(f"reading {len(clips)} clips", len(pieces), shown) as advance:
        recordings = workers.scatter(pieces).map(record, model, cache, done=advance)
    if problems := recordings.total(_problems):
        raise LipflowError("\n".join(problems))
    return recordings


def _problems(recordings: list[Recording | str]) -> list[str]:
    return [recording for recording in recordings if isinstance(recording, str)]


def choose_held_out(clips: Sequence[Clip]) -> frozenset[int]:
    """Clips to learn trust from: a few whole talkers if there are many, and a share of the rest.

    Every word keeps at least two clips to be learnt from.
    """
    wanted = min(_MOST_HELD, max(len(clips) // 10, min(len(clips) // 5, 30)))
    smallest = Counter(clip.speaker for clip in clips).most_common()[:0:-2]
    sizes = accumulate(size for _, size in smallest)
    strangers = {talker for (talker, _), total in zip(smallest, sizes) if total <= 0.7 * wanted}
    left = Counter(word for clip in clips for word in set(clip.words))
    held: set[int] = set()
    met: Counter[tuple[str, ...]] = Counter()
    turns = []
    for number, clip in enumerate(clips):  # one take of every text before a second of any
        met[clip.words] += 1
        turns.append((clip.speaker not in strangers, met[clip.words], number))
    for *_, number in sorted(turns):
        words = set(clips[number].words)
        if len(held) < wanted and all(left[word] > 2 for word in words):
            held.add(number)
            left.subtract(words)
    return frozenset(held)


@dataclass(frozen=True)
class _View:
    """Turns recordings into what one node's inputs carry."""

    model: Model
    wires: dict[str, Port]

    def utterance(self, recording: Recording) -> Utterance:
        streams = recording.play(self.model, self.wires.values())
        inputs = join({name: streams[wire] for name, wire in self.wires.items()})
        return Utterance(recording.name, recording.words, inputs, recording.alignment)

    def trimmed(self, recording: Recording) -> Recording:
        """Without the streams that these wires do not depend on."""
        steps = [
            self.model.steps[n] for n in self.model.upstream(self.wires.values(), recording.streams)
        ]
        needed = {*self.wires.values(), *(wire for step in steps for wire in step.wires.values())}
        return replace(
            recording, streams={p: b for p, b in recording.streams.items() if p in needed}
        )


class RecordedCorpus(Corpus):
    def __init__(
        self,
        recordings: Shards,
        clips: Sequence[Clip],
        grammar: Grammar,
        bootstrap: Callable[["RecordedCorpus"], None],
        noises: Sequence[np.ndarray] = (),
        augment: bool = True,
    ) -> None:
        self.recordings, self.clips, self.grammar = recordings, clips, grammar
        self.transcripts = [clip.words for clip in clips]
        self.bootstrap, self.noises, self.augment = bootstrap, list(noises), augment
        self.held_out = choose_held_out(clips)
        self.seeds = count()
        # A talker with few clips is played more often, so that the others do not drown them out.
        sizes = Counter(clip.speaker for clip in clips)
        self.repeats = {
            talker: min(6, round((max(sizes.values()) / size) ** 0.5))
            for talker, size in sizes.items()
        }

    def show(self, model: Model, wires: dict[str, Port], advance: Advance) -> None:
        """From now on, utterances are what these wires carry."""
        self.view, self.advance = _View(model, wires), advance

    def map(self, function: Callable, *arguments: Any) -> Shards:
        return self.recordings.map(_plain, self.view, function, *arguments)

    def varied(self, function: Callable, *arguments: Any) -> Iterator[Any]:
        times = {
            n: self.repeats[c.speaker] for n, c in enumerate(self.clips) if n not in self.held_out
        }
        rounds = -(
            -_SHARD * 4 // len(self.clips)
        )  # so that a small corpus's calls are worth making
        method = Augmenter.varied if self.augment else None
        while True:
            yield from self._played(
                method, {n: t * rounds for n, t in times.items()}, function, arguments
            )

    def trials(self, count: int, function: Callable, *arguments: Any) -> Iterator[Any]:
        numbers = self.held_out or range(len(self.clips))
        return self._played(
            Augmenter.trial,
            dict.fromkeys(numbers, min(30, -(-count // len(numbers)))),
            function,
            arguments,
        )

    def _played(
        self, method: Callable | None, times: dict[int, int], function: Callable, arguments: tuple
    ) -> Iterator[Any]:
        voices = 0.1 if len(self.repeats) > 1 else 0.07
        return self.recordings.each(
            _played,
            self.view,
            method,
            times,
            self.noises,
            voices,
            next(self.seeds),
            function,
            *arguments,
        )

    def align(self) -> Lexicon:
        if self.lexicon is None:
            self.bootstrap(self)
        assert self.lexicon
        return self.lexicon

    def adopt(self, lexicon: Lexicon, alignments: Shards) -> None:
        self.lexicon, self.recordings = lexicon, self.recordings.map(_aligned, alignments)

    def progress(self, done: int, total: int) -> None:
        self.advance(done, total)


def _aligned(recordings: list[Recording], alignments: dict[int, Block]) -> list[Recording]:
    return [
        replace(recording, alignment=alignments.get(n)) for n, recording in enumerate(recordings)
    ]


def _plain(recordings: list[Recording], view: _View, function: Callable, *arguments: Any) -> Any:
    return function([view.utterance(recording) for recording in recordings], *arguments)


def _played(
    recordings: list[Recording],
    view: _View,
    method: Callable | None,
    times: dict[int, int],
    noises: list[np.ndarray],
    voices: float,
    seed: int,
    function: Callable,
    *arguments: Any,
) -> Any:
    random = np.random.default_rng([seed, recordings[0].number])
    recordings = [view.trimmed(recording) for recording in recordings]
    made = (
        make_noises([block.values for r in recordings for block in r.sounds.values()], random)
        if recordings[0].sounds
        else []
    )
    augmenter = Augmenter(made + noises, voices)
    played = (
        method(augmenter, recording, random) if method else recording
        for recording in recordings
        if recording.alignment is not None
        and any(block.valid.any() for block in recording.streams.values())
        for _ in range(times.get(recording.number, 0))
    )
    return function([view.utterance(recording) for recording in played], *arguments)
