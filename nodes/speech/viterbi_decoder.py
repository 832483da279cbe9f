"""Words and their times, from scores.

    words: {use: viterbi-decoder, in: scores}
    words: {use: viterbi-decoder, in: {audio: heard, lips: seen}, trust: {lips: 0.5}}

Streams may differ in their units. Those that can spell every word of the grammar are added up.
"""

from collections.abc import Mapping, Sequence, Set
from itertools import pairwise
from math import inf

import numpy as np

from lipflow.flow.errors import suggest
from lipflow.flow.node import ANY_NAME, Arrays
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block, Stream, concatenate, objects
from lipflow.nodes.corpus import Corpus
from lipflow.nodes.kinds import FEATURES, SCORES, VIDEO_RATE, WORDS
from lipflow.nodes.search.beam import Search, Span, best_path, searched
from lipflow.nodes.search.decoder import Decoder
from lipflow.nodes.search.grammar import Grammar
from lipflow.nodes.search.lexicon import OTHER, SILENCE
from lipflow.nodes.search.mixing import Mixer
from lipflow.nodes.search.network import build_network
from lipflow.nodes.search.path_reading import PathReader
from lipflow.nodes.search.remarks import remarks_on
from lipflow.nodes.search.sentence import Sentence
from lipflow.nodes.search.sheet import Sheet
from lipflow.nodes.search.spelling import Speller, learn_spellings
from lipflow.nodes.search.word_states import WordStates, learnt_units

_IDLE, _REPLAYED = 4.0, 1.0  # seconds of silence after which all but the last is forgotten
_RIVALS = 160  # chains that a word's confidence is worked out against
_WIDER = 10  # times the beam, for a second search where the first found no whole sentence


class ViterbiDecoder(Decoder):
    """Searches the grammar for the best sentence, and starts afresh after each pause.

    If a stream has a unit for other speech, that competes with the grammar, and is refused.
    """

    inputs = {ANY_NAME: SCORES, "weights": FEATURES}
    outputs = {"words": WORDS}

    trust: dict[str, float] | None = param(
        None, "What some streams count for; the others count for 1.", 0.01, 100, only="running"
    )
    beam: float = param(
        400.0, "Paths this many nats behind the best are dropped.", 1, only="running"
    )
    word_cost: float = param(0.0, "Nats charged for each word.", -100, 100, only="running")
    other_cost: float = param(
        35.0, "Nats charged for turning to other speech.", 0, 600, only="running"
    )
    tolerance: float = param(
        2.5, "Nats charged for each frame of other speech.", 0, 100, only="running"
    )
    pause: float = param(
        1.0, "Seconds of silence that end a sentence which cannot go on.", 0.05, only="running"
    )
    patience: float = param(1.5, "Seconds of silence that end any other.", 0.05, only="running")
    longest: float = param(
        60.0, "Seconds after which a sentence is ended anyway.", 5, 600, only="running"
    )
    sharpness: float = param(0.03, "Scales the scores when confidence is worked out.", 0.001, 1)
    partial: float = param(
        0.0, "Seconds between guesses while it is said; 0 for none.", 0, 60, only="running"
    )
    pronunciations: dict[str, str] | None = param(
        None, "Words in a scorer's own units, as {fan: f a n | f e n}.", only="running"
    )

    def describe(self, weights: Stream | None = None, **streams: Stream) -> Stream:
        if not streams or (weights and weights.shape != (len(streams),)):
            raise ValueError("it needs scores, and any 'weights' must have one for each stream")
        for name in (self.trust or {}).keys() - streams.keys():
            raise ValueError(f"'{name}' is trusted but is no input{suggest(name, streams)}")
        taught = learnt_units(self.learnt)
        for name, stream in streams.items():
            if stream.shape not in ((), (taught and len(taught),)) and not stream.units:
                raise ValueError(f"the scores of '{name}' do not say what their units are")
        self.types = streams
        self.rate = next(iter(streams.values())).rate or VIDEO_RATE
        if self.pronunciations:
            labels = {name for s in streams.values() if s.units for name in s.units.labels}
            for word, listed in self.pronunciations.items():
                for name in sorted({*listed.replace("|", " ").split()} - labels):
                    raise ValueError(f"'{word}' is said with '{name}', which no input scores")
        return Stream(WORDS)

    def fit(self, corpus: Corpus) -> Arrays:
        taught = corpus.align()
        spellings = {key: row[None] for key, row in self._spellings(corpus).items()}
        return taught.as_arrays() | corpus.grammar.as_arrays() | spellings

    def adapt(self, corpus: Corpus) -> Arrays:
        """The new talker's way of saying each word joins the others."""
        assert self.learnt
        before, spellings = self.learnt, self._spellings(corpus).items()
        return before | {key: np.vstack([before.get(key, row), row]) for key, row in spellings}

    def _spellings(self, corpus: Corpus) -> Arrays:
        return {f"spellings.{n}": own for n, own in learn_spellings(corpus, self.types).items()}

    def load(self, learnt: Arrays) -> None:
        self.learnt, self.taught = learnt, WordStates.from_arrays(learnt)
        own = np.array([self.taught.units.labels])
        units = {name: stream.units or self.taught.units for name, stream in self.types.items()}
        listed = self.pronunciations or {}
        self.spellers = {
            name: Speller(units[name], self.taught, learnt.get(f"spellings.{name}", own), listed)
            for name in units
        }
        self.sheet = Sheet(units, self.tolerance, self.trust or {})
        self._compile(Grammar.from_arrays(learnt))

    def set_grammar(self, grammar: Grammar) -> None:
        assert self.learnt
        self._compile(grammar)
        spellings = {k: array for k, array in self.learnt.items() if k.startswith("spellings.")}
        self.learnt = self.taught.as_arrays() | spellings | grammar.as_arrays()

    def _compile(self, grammar: Grammar) -> None:
        costs = self.word_cost, self.other_cost
        self.coming = PathReader(grammar, self.spellers, self.sheet, self.rate, *costs)

    def complaint(self, word: str) -> str | None:
        if any(speller.forms(word) for speller in self.spellers.values()):
            return None
        if any(speller.is_english for speller in self.spellers.values()):
            return f"cannot sound out '{word}'; `lipflow enroll` teaches a phrase in any language"
        return f"the model lacks the word '{word}'{suggest(word, self.taught.words[1:])}"

    def grammar(self) -> Grammar:
        return self.coming.grammar

    def remarks(self) -> list[str]:
        english = any(self.spellers[name].is_english for name in self.coming.mixer.read)
        return remarks_on(self.coming.grammar, self.taught) if english else []

    def taught_words(self) -> WordStates:
        return self.taught

    def idle(self, absent: Set[str]) -> Set[str]:
        read = set(self.coming.mixer.read) if self.learnt else self.types.keys()
        return (self.types.keys() - read) | ({"weights"} if len(read - absent) < 2 else set())

    def force(self, inputs: Mapping[str, Block], words: Sequence[str]) -> Block | None:
        heard = self.sheet.filled(inputs, inputs.get("weights"))
        mixer = Mixer.of(Grammar.of(words), self.spellers, self.sheet)
        network = build_network(Grammar.of(words), mixer.lexicon)
        positions = best_path(network, mixer.scores(heard.values)) if heard.valid.any() else None
        if positions is None:
            return None
        states = []
        for way, length in zip(network.words, np.diff(network.bounds)):
            own = self.taught.states_of(mixer.lexicon.words[way])
            states += [own[place * len(own) // length] for place in range(length)]
        return heard.with_values(np.array(states)[positions])

    def begin(self) -> None:
        self.search: Search | None = None
        self.now = -inf  # the time of the newest frame searched; some are searched twice
        self._restart()

    def _restart(self) -> None:
        if self.search and self.reader is self.coming:
            self.search.restart()
        else:
            self.reader: PathReader = self.coming
            self.search = Search(self.reader.network, self.beam)
            self.pauses = np.where(self.reader.dead_ends, self.pause, self.patience)
        self.heard: list[Block] = []
        self.frames = 0

    def process(self, weights: Block | None = None, **streams: Block) -> Block:
        pending = self._rows(streams, weights)
        given = self._take(pending)
        return self._spoken(given, min(pending.until, self.now + 1 / self.rate))

    def _rows(self, streams: Mapping[str, Block], weights: Block | None) -> Block:
        return self.sheet.filled(streams, weights)

    def finish(self) -> Block | None:
        sentences = []
        while self.heard:
            sentence, rest = self._decide()
            sentences += [sentence, *(later for _, later in self._take(rest))]
        return self._spoken([(self.now + 1 / self.rate, s) for s in sentences], inf)

    def _take(self, pending: Block) -> list[tuple[float, Sentence]]:
        """The sentences and guesses that these frames lead to, each with the time that it did."""
        given = []
        idle, longest = round(_IDLE * self.rate), round(self.longest * self.rate)
        guess = max(1, round(self.partial * self.rate)) if self.partial else idle
        while len(pending):
            assert self.search
            if self.reader is not self.coming and not self.search.has_spoken:
                pending = self._replayed(pending)
            part = pending[
                : min(period - self.frames % period for period in (idle, longest, guess))
            ]
            rest = self.search.advance(
                self.reader.mixer.scores(part.values), part.times, self.pauses
            )
            part = part[:rest]
            self.heard.append(part)
            self.frames += len(part)
            self.now = max(self.now, part.times[-1])
            pending = pending[len(part) :]
            if rest or self.frames >= longest:
                sentence, unused = self._decide()
                given.append((self.now, sentence))
                pending = concatenate([unused, pending])
            elif self.frames % idle == 0 and not self.search.has_spoken:
                pending = self._replayed(pending)
            elif self.partial and self.frames % guess == 0 and self.search.has_spoken:
                times = concatenate([block.with_values(block.times) for block in self.heard])
                given.append((self.now, self.reader.guess(times, self.search.guess())))
        return given

    def _replayed(self, pending: Block) -> Block:
        """Start afresh from just before these frames, where a sentence may be about to begin."""
        recent = concatenate([pending[:0], *self.heard])[-round(_REPLAYED * self.rate) :]
        self._restart()
        return concatenate([recent, pending])

    def _decide(self) -> tuple[Sentence, Block]:
        """What was heard, and any frames after it that are to be searched again."""
        decided = self._conclude(concatenate(self.heard))
        self._restart()
        return decided

    def _conclude(self, heard: Block) -> tuple[Sentence, Block]:
        assert self.search
        return self._read(heard, self.search)

    def _read(self, heard: Block, search: Search) -> tuple[Sentence, Block]:
        reader, path, cut = self.reader, search.path(), len(heard)
        if path and reader.strays(path):  # a sentence may stand on either side of a pause
            cut = self._cut(path)
        if not path or cut < len(heard):
            scores = reader.mixer.scores(heard.values[:cut])
            search = searched(reader.network, scores, self.beam * (1 if path else _WIDER))
            path = search.path()
        sentence = reader.sentence(heard[:cut], path or [], search.rivals(_RIVALS), self.sharpness)
        return sentence, heard[cut:]

    def _cut(self, path: list[Span]) -> int:
        """The frame that ends the last pause before other speech, or else the first one in it."""
        words = [self.reader.word(chain) for chain, _ in path]
        speech = [n for n, word in enumerate(words) if word != SILENCE]
        pauses = [
            (after > words.index(OTHER), path[before][1].stop)
            for before, after in pairwise(speech)
            if path[after][1].start - path[before][1].stop >= self.pause * self.rate
        ]
        stops = [stop for late, stop in pauses if not late][-1:] or [stop for _, stop in pauses]
        return stops[0] + round(self.pause * self.rate / 2) if stops else path[-1][1].stop

    def _spoken(self, given: list[tuple[float, Sentence]], until: float) -> Block:
        """Once guesses are given, an empty sentence must be too: it takes them back."""
        kept = [(time, s) for time, s in given if s.words or s.refusal or self.partial]
        times = np.array([time for time, _ in kept], float)
        return Block(times, objects([s for _, s in kept]), np.ones(len(kept), bool), until)
