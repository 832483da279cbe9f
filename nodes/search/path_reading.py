"""Reads a path through a grammar's network as a sentence: its words, their times, their fit."""

from collections.abc import Mapping

import numpy as np

from lipflow.flow.stream import Block
from lipflow.nodes.neural.perceptron import log_softmax
from lipflow.nodes.search.beam import Span, positions_along
from lipflow.nodes.search.evidence import Evidence, Trace
from lipflow.nodes.search.forward_backward import occupancy
from lipflow.nodes.search.grammar import Grammar
from lipflow.nodes.search.lexicon import LEAD_IN, OTHER, SILENCE
from lipflow.nodes.search.mixing import Mixer
from lipflow.nodes.search.network import build_network
from lipflow.nodes.search.sentence import Refusal, Sentence, Word
from lipflow.nodes.search.sheet import Sheet
from lipflow.nodes.search.spelling import Speller

_BRIEF = 0.12  # seconds; other speech that is over so soon stands in for words that never came


class PathReader:
    """A grammar, compiled for some streams."""

    def __init__(
        self,
        grammar: Grammar,
        spellers: Mapping[str, Speller],
        sheet: Sheet,
        rate: float,
        word_cost: float,
        other_cost: float,
    ) -> None:
        self.grammar, self.rate = grammar, rate
        self.mixer = Mixer.of(grammar, spellers, sheet)
        self.lexicon = self.mixer.lexicon
        cost = other_cost if OTHER in self.lexicon.ways else None
        self.network = build_network(grammar, self.lexicon, word_cost, cost)
        self.network.finals[0] = True  # saying nothing is always allowed
        self.names = np.array(self.lexicon.words, object)
        self.dead_ends = ~np.isin(np.arange(len(self.network.finals)), [a[0] for a in grammar.arcs])

    def word(self, chain: int) -> str:
        return self.lexicon.words[self.network.words[chain]]

    def guess(self, heard: Block, path: list[Span]) -> Sentence:
        spans = [] if self.strays(path) else self._spoken(path)
        words = (
            Word(self.word(chain), *self._times(heard, frames), 0.0) for chain, frames in spans
        )
        return Sentence(tuple(words), final=False)

    def strays(self, path: list[Span]) -> bool:
        """Whether the path leaves the grammar for other speech."""
        return any(self.word(chain) == OTHER for chain, _ in path)

    def sentence(
        self, heard: Block, path: list[Span], rivals: np.ndarray, sharpness: float
    ) -> Sentence:
        """`heard` are rows of the sheet. Confidence is worked out against the `rivals` chains."""
        spans = self._spoken(path)
        if not spans:
            return Sentence(())
        if self.strays(path):
            return Sentence((), refusal=self._refusal(heard, spans))
        scores = self.mixer.scores(heard.values)
        chains = np.union1d(rivals, [chain for chain, _ in path])
        words = tuple(
            Word(self.word(chain), *self._times(heard, frames), confidence)
            for (chain, frames), confidence in zip(
                spans, self._confidences(scores * sharpness, spans, chains)
            )
        )
        rule, slots = self.grammar.meaning([word.word for word in words])
        return Sentence(words, True, self._evidence(heard, scores, path), rule, slots)

    def _spoken(self, path: list[Span]) -> list[Span]:
        return [
            (chain, frames) for chain, frames in path if self.word(chain) not in (SILENCE, LEAD_IN)
        ]

    def _times(self, heard: Block, frames: slice) -> tuple[float, float]:
        end = heard.times[frames.stop] if frames.stop < len(heard) else None
        return float(heard.times[frames.start]), float(end or heard.times[-1] + 1 / self.rate)

    def _refusal(self, heard: Block, spans: list[Span]) -> Refusal:
        other = [frames for chain, frames in spans if self.word(chain) == OTHER]
        brief = sum(frames.stop - frames.start for frames in other) < _BRIEF * self.rate
        reason = "not finished" if brief and len(other) < len(spans) else "not in the grammar"
        return Refusal(*self._times(heard, slice(spans[0][1].start, spans[-1][1].stop)), reason)

    def _confidences(
        self, scores: np.ndarray, spans: list[Span], chains: np.ndarray
    ) -> list[float]:
        """Wessel's measure: each word's posterior at the frame where that is highest."""
        network = self.network.subset(chains)
        posteriors, spoken = occupancy(network, scores)[0], self.names[network.words]
        by_frame = (
            posteriors[frames, (spoken == self.word(chain))[network.chains]].sum(1)
            for chain, frames in spans
        )
        return [min(1.0, float(word.max())) for word in by_frame]

    def _usual(self, way: int) -> float:
        """The frames that a pronunciation is expected to take."""
        places = slice(*self.lexicon.starts[way : way + 2])
        return float((1 / (1 - self.lexicon.stay[places])).sum())

    def _evidence(self, heard: Block, scores: np.ndarray, path: list[Span]) -> Evidence:
        positions = positions_along(path, self.network, scores)
        states, sheet = self.network.states[positions], self.mixer.sheet
        words = [(self.network.words[chain], frames) for chain, frames in self._spoken(path)]
        traces = []
        rows, weights = heard.values, self.mixer.weights(heard.values).T
        for name, columns, weight in zip(self.mixer.read, self.mixer.columns, weights):
            lines = (
                rows[np.arange(len(rows)), columns[states]],
                rows[:, sheet.others[name]] + sheet.tolerance,
                rows[:, columns[self.lexicon.states[0]]],
            )
            own, other, silence = ((n + rows[:, sheet.levels[name]]) * (weight > 0) for n in lines)
            units = columns[states] - sheet.firsts[name]
            traces.append(Trace(own, other, silence, weight, sheet.streams[name], units))
        return Evidence(
            [frames for _, frames in words],
            [np.bincount(positions[frames] - positions[frames.start]) for _, frames in words],
            [self._usual(way) for way, _ in words],
            traces,
            all(self.lexicon.words[way] in self.mixer.taught for way, _ in words),
            log_softmax(scores)[np.arange(len(scores)), states]
            if len(sheet.streams) == 1
            else None,
        )
