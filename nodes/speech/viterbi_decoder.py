"""Words and their times, from state scores.

words: {use: viterbi-decoder, in: scores}
"""

from itertools import pairwise
from math import inf

import numpy as np

from lipflow.flow.node import Arrays, Node
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block, Stream, concatenate, objects
from lipflow.nodes.corpus import Corpus
from lipflow.nodes.kinds import SCORES, VIDEO_RATE, WORDS
from lipflow.nodes.perceptron import log_softmax
from lipflow.nodes.speech.forward_backward import occupancy
from lipflow.nodes.speech.grammar import Grammar
from lipflow.nodes.speech.lexicon import SILENCE_STATES, Lexicon
from lipflow.nodes.speech.network import build_network
from lipflow.nodes.speech.search import Search, best_path
from lipflow.nodes.speech.sentence import Sentence, Word

_IDLE, _REPLAYED = 4.0, 1.0  # seconds of silence after which all but the last is forgotten


def decoder_arrays(lexicon: Lexicon, grammar: Grammar) -> Arrays:
    arcs = [(source, lexicon.numbers[word], target) for source, word, target in grammar.arcs]
    return lexicon.as_arrays() | {"arcs": np.array(arcs), "finals": np.array(grammar.finals)}


class ViterbiDecoder(Node):
    """Searches the grammar for the best sentence, and starts afresh after each pause."""

    inputs = {"scores": SCORES}
    outputs = {"words": WORDS}

    beam: float = param(400.0, "Paths this many nats behind the best are dropped.", 1)
    word_cost: float = param(0.0, "Nats charged for each word.", -100, 100)
    pause: float = param(1.0, "Seconds of silence that end a sentence which cannot go on.", 0.05)
    patience: float = param(1.5, "Seconds of silence that end any other.", 0.05)
    longest: float = param(60.0, "Seconds after which a sentence is ended anyway.", 5, 600)
    sharpness: float = param(0.03, "Scales the scores when confidence is worked out.", 0.001, 1)
    partial: float = param(
        0.0, "Seconds between guesses at an unfinished sentence; 0 for none.", 0, 60
    )

    def describe(self, scores: Stream) -> Stream:
        self.rate = scores.rate or VIDEO_RATE
        return Stream(WORDS)

    def fit(self, corpus: Corpus) -> Arrays:
        return decoder_arrays(corpus.align(), corpus.grammar)

    def load(self, learnt: Arrays) -> None:
        self.learnt, self.lexicon = learnt, Lexicon.from_arrays(learnt)
        if not (
            (learnt["arcs"] >= 0) & (learnt["arcs"][:, ::2].max() <= len(learnt["arcs"]))
        ).all():
            raise ValueError("its grammar is not whole")
        arcs = tuple((a, self.lexicon.words[word], b) for a, word, b in learnt["arcs"].tolist())
        self.grammar = Grammar(arcs, tuple(learnt["finals"].tolist()))
        or_nothing = Grammar(arcs, (0, *self.grammar.finals))
        self.network = build_network(or_nothing, self.lexicon, self.word_cost)
        self.chains = self.network.chains
        dead_end = np.bincount(self.network.sources) == 1  # only its silence leaves such a node
        self.pauses = np.where(dead_end, self.pause, self.patience)

    def begin(self) -> None:
        self.search = Search(self.network, self.beam)
        self.heard: list[Block] = []
        self.frames = 0

    def process(self, scores: Block) -> Block:
        pending, until = self.filled(scores), scores.until
        times, sentences = [], []
        idle, longest = round(_IDLE * self.rate), round(self.longest * self.rate)
        guess = max(1, round(self.partial * self.rate)) if self.partial else idle
        while len(pending):
            part = pending[
                : min(period - self.frames % period for period in (idle, longest, guess))
            ]
            rest = self.search.advance(part.values, part.times, self.pauses)
            part = part[:rest]
            self.heard.append(part)
            self.frames += len(part)
            pending = pending[len(part) :]
            if rest or self.frames >= longest:
                times.append(part.times[-1])
                sentences.append(self._decide())
            elif self.frames % idle == 0 and not self.search.has_spoken:
                recent = concatenate(self.heard)[-round(_REPLAYED * self.rate) :]
                pending = concatenate([recent, pending])
                self.begin()
            elif self.partial and self.frames % guess == 0 and self.search.has_spoken:
                times.append(part.times[-1])
                sentences.append(
                    self._sentence(concatenate(self.heard), self.search.path(whole=False), False)
                )
        self.last = scores.times[-1]
        return self._spoken(times, sentences, min(until, self.last + 1 / self.rate))

    def finish(self) -> Block | None:
        return (
            self._spoken([self.last + 1 / self.rate], [self._decide()], inf) if self.heard else None
        )

    def filled(self, scores: Block) -> Block:
        """Where no stream has anything, silence is a little more likely than speech."""
        if scores.valid.all() and scores.values.shape[1] == len(self.lexicon):
            return scores.with_values(np.ascontiguousarray(scores.values, np.float32))
        values = np.zeros((len(scores), len(self.lexicon)), np.float32)
        values[:, SILENCE_STATES:] = -0.5
        if scores.valid.any():
            values[scores.valid] = scores.values[scores.valid]
        return scores.with_values(values)

    def _decide(self) -> Sentence:
        heard = concatenate(self.heard)
        path = self.search.path() or best_path(self.network, heard.values)
        self.begin()
        return self._sentence(heard, path, True)

    def _sentence(
        self, heard: Block, path: tuple[np.ndarray, np.ndarray] | None, final: bool
    ) -> Sentence:
        spoken = self.network.words[self.chains]
        if path is None or not spoken[path[0]].any():
            return Sentence((), final)
        positions, entries = path
        spans = [
            (spoken[positions[a]], slice(a, b))
            for a, b in pairwise([*entries, len(heard)])
            if spoken[positions[a]]
        ]
        edges = np.append(heard.times, heard.times[-1] + 1 / self.rate).tolist()
        posteriors = occupancy(self.network, heard.values * self.sharpness)[0] if final else None
        words = []
        for number, span in spans:
            # Wessel's measure: the word's posterior at the frame where it is highest.
            sure = (
                0.0
                if posteriors is None
                else float(posteriors[span, spoken == number].sum(1).max())
            )
            words.append(
                Word(
                    self.lexicon.words[number], edges[span.start], edges[span.stop], min(1.0, sure)
                )
            )
        return Sentence(
            tuple(words), final, self._evidence(heard, positions, spans) if final else None
        )

    def _evidence(
        self, heard: Block, positions: np.ndarray, spans: list[tuple[int, slice]]
    ) -> np.ndarray:
        """For each word, measures of how well its stretch of the path fitted."""
        scores = log_softmax(heard.values)
        own = scores[np.arange(len(scores)), self.network.states[positions]]
        shortfall, over_silence = own - scores.max(1), (own - scores[:, 0]).clip(-8, 8)
        pauses = self.network.words[self.chains[positions]] == 0
        unexplained = shortfall[pauses].sum() / np.count_nonzero(~pauses)
        rows = []
        for number, span in spans:
            usual = (1 / (1 - self.lexicon.stay[self.lexicon.owners == number])).sum()
            hurried = np.mean(np.bincount(positions[span] - positions[span.start]) == 1)
            stretch = abs(np.log((span.stop - span.start) / usual))
            fit = [np.log1p(-measure[span].mean()) for measure in (own, shortfall)]
            rows.append(
                [
                    -fit[0],
                    -fit[1],
                    over_silence[span].mean(),
                    -stretch,
                    -hurried,
                    -np.log1p(-unexplained),
                ]
            )
        return np.array(rows)

    def _spoken(self, times: list[float], sentences: list[Sentence], until: float) -> Block:
        """Once guesses are given, an empty sentence must be too: it takes them back."""
        said = np.array([bool(sentence.words or self.partial) for sentence in sentences], bool)
        return Block(np.array(times, float), objects(sentences), said, until)[said]
