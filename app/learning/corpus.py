"""The corpus that `train` shows to each node in turn."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, count
from math import ceil, inf
from typing import Any, Self

import numpy as np

from lipflow.clips import STREAMS, Clip, Untold
from lipflow.flow.errors import LipflowError
from lipflow.flow.shards import Shards
from lipflow.flow.stream import Block
from lipflow.flow.task import join
from lipflow.flow.wiring import Port
from lipflow.learning.augmentation import Augmenter
from lipflow.learning.cache import FeatureCache
from lipflow.learning.distortion import make_noises
from lipflow.learning.recording import Recording, heavy_ports, record, recorded_ports
from lipflow.model import Model
from lipflow.nodes.corpus import Alignment, Corpus, NeedsStates, Utterance
from lipflow.nodes.search.grammar import Grammar
from lipflow.nodes.search.phones import PHONE_STATES
from lipflow.nodes.search.word_states import WordStates
from lipflow.parallel.workers import Workers, batches
from lipflow.progress import Advance, progress_bar

_SHARD = 32  # clips; fixed, so that results do not depend on the number of workers
_MOST_REPEATS = 6
_MOST_PLAYINGS = 30  # of one clip in the trials
_UNTEXTED_SHARE = 0.2  # as many trials again are of clips with no text
_MOST_HELD = 150  # clips; more would teach the few numbers that they serve nothing new


def record_corpus(
    clips: Sequence[Clip],
    model: Model,
    workers: Workers,
    cached: bool,
    shown: bool,
    longest: float = inf,
) -> Shards:
    """Shards of recordings. If clips cannot be read, the error names them all."""
    pieces = batches(list(enumerate(clips)), _SHARD)
    cache = FeatureCache(model, [*recorded_ports(model), *heavy_ports(model)]) if cached else None
    with progress_bar(f"reading {len(clips)} clips", len(pieces), shown) as advance:
        recordings = workers.scatter(pieces).map(record, model, cache, longest, done=advance)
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
        if words and len(held) < wanted and all(left[word] > 2 for word in words):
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
        needed = {*self.wires.values()}
        for name in self.model.upstream(needed, recording.streams):
            needed |= {*self.model.steps[name].wires.values()}
        streams = {port: block for port, block in recording.streams.items() if port in needed}
        return replace(recording, streams=streams)


@dataclass(frozen=True)
class _Playlist:
    """How often each recording is played, and how. It goes to every shard, so it stays small."""

    method: Callable | None  # of `Augmenter`
    by_talker: dict[str, int]
    by_number: dict[int, int]  # exceptions to that
    noises: list[np.ndarray]
    voices: float
    seed: int

    def play(self, shard: list[Recording]) -> Iterator[Recording]:
        wanted = [
            recording
            for recording in shard
            if recording.alignment is not None
            and any(block.valid.any() for block in recording.streams.values())
            for _ in range(self.times(recording))
        ]
        if not (self.method and wanted):
            return iter(wanted)
        random = np.random.default_rng([self.seed, shard[0].number])
        sounds = [block.values for recording in shard for block in recording.sounds.values()]
        made = make_noises(sounds, random) if sounds else []
        augmenter = Augmenter(made + self.noises, self.voices)
        return (self.method(augmenter, recording, random) for recording in wanted)

    def times(self, recording: Recording) -> int:
        return self.by_number.get(recording.number, self.by_talker.get(recording.speaker, 0))


@dataclass(frozen=True)
class RecordedCorpus(Corpus):
    """Each step of training that changes it makes a new one."""

    recordings: Shards
    transcripts: list[tuple[str, ...]]
    grammar: Grammar
    held_out: frozenset[int]
    untexted: frozenset[int]  # the clips that are known to hold no command
    repeats: dict[str, int]  # how often each talker's clips are played in a round
    noises: list[np.ndarray]
    augment: bool
    seeds: Iterator[int]
    effort: float = 1.0
    states: WordStates | None = None
    view: _View | None = None
    advance: Advance = lambda *_: None

    @classmethod
    def of(
        cls,
        recordings: Shards,
        clips: Sequence[Clip],
        grammar: Grammar,
        noises: Sequence[np.ndarray] = (),
        augment: bool = True,
    ) -> Self:
        # A talker with few clips is played more often, so that the others do not drown them out.
        sizes = Counter(clip.speaker for clip in clips if clip.words)
        most = max(sizes.values(), default=1)
        repeats = {
            clip.speaker: min(_MOST_REPEATS, round((most / sizes.get(clip.speaker, most)) ** 0.5))
            for clip in clips
        }
        transcripts, held_out = [clip.words for clip in clips], choose_held_out(clips)
        untexted = frozenset(
            n for n, clip in enumerate(clips) if not (clip.words or isinstance(clip, Untold))
        )
        return cls(
            recordings,
            transcripts,
            grammar,
            held_out,
            untexted,
            repeats,
            [*noises],
            augment,
            count(),
        )

    def seen_by(self, model: Model, name: str, advance: Advance = lambda *_: None) -> Self:
        """The corpus whose utterances are what this node's inputs carry."""
        return replace(self, view=_View(model, model.steps[name].wires), advance=advance)

    def aligned(self, alignment: Alignment) -> Self:
        recordings = self.recordings.map(_aligned, alignment.frames)
        return replace(self, recordings=recordings, states=alignment.states)

    def map(self, function: Callable, *arguments: Any) -> Shards:
        return self.recordings.map(_plain, self.view, function, *arguments)

    def lessons(self, function: Callable, *arguments: Any) -> Iterator[Any]:
        playlist = self._playlist(None, self.repeats, dict.fromkeys(self.held_out, 0))
        return self.recordings.each(_played, self.view, playlist, function, *arguments)

    def varied(self, function: Callable, *arguments: Any) -> Iterator[Any]:
        rounds = ceil(4 * _SHARD / len(self.transcripts))  # so that each call is worth making
        by_talker = {talker: times * rounds for talker, times in self.repeats.items()}
        method = Augmenter.varied if self.augment else None
        while True:
            playlist = self._playlist(method, by_talker, dict.fromkeys(self.held_out, 0))
            yield from self.recordings.each(_played, self.view, playlist, function, *arguments)

    def trials(self, count: int, function: Callable, *arguments: Any) -> Iterator[Any]:
        numbers = self.held_out or range(len(self.transcripts))
        by_number = {
            number: min(_MOST_PLAYINGS, ceil(share * count / len(own)))
            for own, share in ((numbers, 1), (self.untexted, _UNTEXTED_SHARE))
            for number in own
        }
        playlist = self._playlist(Augmenter.trial, {}, by_number)
        return self.recordings.each(_played, self.view, playlist, function, *arguments)

    def held(self, function: Callable[..., list], *arguments: Any) -> list:
        return self.recordings.total(_each_way, self.view, self.held_out, function, *arguments)

    def others(self, function: Callable[..., list], *arguments: Any) -> list:
        return self.recordings.total(_each_way, self.view, self.untexted, function, *arguments)

    def in_phones(self) -> Self:
        return replace(self, recordings=self.recordings.map(_in_phones), states=PHONE_STATES)

    def _playlist(
        self, method: Callable | None, by_talker: dict[str, int], by_number: dict[int, int]
    ) -> _Playlist:
        voices = 0.1 if len(self.repeats) > 1 else 0.07
        return _Playlist(method, by_talker, by_number, self.noises, voices, next(self.seeds))

    def align(self) -> WordStates:
        if self.states is None:
            raise NeedsStates
        return self.states

    def progress(self, done: int, total: int) -> None:
        self.advance(done, total)


def _aligned(recordings: list[Recording], alignments: dict[int, Block]) -> list[Recording]:
    return [replace(r, alignment=alignments.get(n)) for n, r in enumerate(recordings)]


def _in_phones(recordings: list[Recording]) -> list[Recording]:
    return [
        replace(r.only("lips"), alignment=r.phones, other_talk=not r.phones) for r in recordings
    ]


def _plain(recordings: list[Recording], view: _View, function: Callable, *arguments: Any) -> Any:
    return function([view.utterance(r.as_lesson()) for r in recordings], *arguments)


def _played(
    recordings: list[Recording],
    view: _View,
    playlist: _Playlist,
    function: Callable,
    *arguments: Any,
) -> Any:
    played = playlist.play([view.trimmed(recording) for recording in recordings])
    return function([view.utterance(recording) for recording in played], *arguments)


def _each_way(
    recordings: list[Recording],
    view: _View,
    numbers: frozenset[int],
    function: Callable,
    *arguments: Any,
) -> Any:
    played = (r.only(streams) for r in recordings if r.number in numbers for streams in STREAMS)
    return function([view.utterance(recording) for recording in played], *arguments)
