"""Forced alignment of a transcript of any length, a window at a time, so that memory stays flat."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from lipflow.flow.stream import Block, Units, concatenate
from lipflow.nodes.english.pronouncing import pronounce
from lipflow.nodes.features.filterbank import RATE
from lipflow.nodes.neural.logistic import chances
from lipflow.nodes.search.beam import Span, positions_along, searched
from lipflow.nodes.search.grammar import Grammar
from lipflow.nodes.search.lexicon import SILENCE, SILENCE_STATES
from lipflow.nodes.search.mixing import Mixer
from lipflow.nodes.search.network import Network, build_network
from lipflow.nodes.search.phones import LIP_PHONES, RESTING, STATES
from lipflow.nodes.search.sentence import Phone, Word
from lipflow.nodes.search.sheet import Sheet
from lipflow.nodes.search.spelling import Speller
from lipflow.nodes.search.word_states import WordStates

_WINDOW, _UNSETTLED, _MOST_WORDS = 3000, 600, 180  # frames; those at its end; words that it holds
_BEAM, _LIPS = 600.0, 0.3  # nats; the weight of lips beside sound
_STRETCH = 50  # frames over which fit is summed
_WORST_HEARD, _WORST_SEEN = -130.0, -190.0  # nats in such a stretch, behind any speech at all
_LOST = 0.4  # the share of a window's frames that may not fit, before the rest is given up
_NO_WORDS = WordStates.sized({}, RESTING)


@dataclass(frozen=True)
class _Search:
    mixer: Mixer
    network: Network
    path: list[Span]
    positions: np.ndarray


class Forcer:
    def __init__(self, words: Sequence[str], streams: Mapping[str, Units]) -> None:
        trust = {name: _LIPS for name, units in streams.items() if units in LIP_PHONES}
        self.words, self.sheet, self.done = words, Sheet(streams, 0.0, trust), 0
        self.spellers = {
            name: Speller(units, _NO_WORDS, np.full((1, SILENCE_STATES), units.silent[0]), {})
            for name, units in streams.items()
        }
        self.held: list[Block] = []
        self.aligned: list[Word] = []
        self.misfits: list[str] = []  # where, in words
        self.is_lost = False

    def push(self, blocks: Mapping[str, Block]) -> bool:
        """False once the text has lost its place."""
        self.held.append(self.sheet.filled(blocks, None))
        while not self.is_lost and sum(map(len, self.held)) >= _WINDOW:
            rows = concatenate(self.held)
            self.held = [rows[self._settle(rows[:_WINDOW], _WINDOW - _UNSETTLED) :]]
        return not self.is_lost

    def finish(self) -> tuple[list[Word], list[str]]:
        if not self.is_lost and any(block.valid.any() for block in self.held):
            rows = concatenate(self.held)
            self._settle(rows, len(rows))
        if not self.is_lost and self.done < len(self.words):
            self.misfits.append(f"from {self._quoted()} on, as the recording has ended")
        return self.aligned, self.misfits

    def _quoted(self) -> str:
        return f"'{' '.join(self.words[self.done : self.done + 4]) or 'its end'}'"

    def _search(self, rows: Block, is_last: bool) -> _Search | None:
        """The path may stop after any word. At the very end, it should have said them all."""
        grammar = Grammar.of(self.words[self.done : self.done + _MOST_WORDS])
        mixer = Mixer.of(grammar, self.spellers, self.sheet)
        network, scores = build_network(grammar, mixer.lexicon), mixer.scores(rows.values)
        whole = searched(network, scores, _BEAM).path() if is_last else None
        network.finals[:] = True
        path = whole or searched(network, scores, _BEAM).path()
        return (
            _Search(mixer, network, path, positions_along(path, network, scores)) if path else None
        )

    def _settle(self, rows: Block, limit: int) -> int:
        """Take the words that end within so many frames. Gives the frames that are done with."""
        search = self._search(rows, limit == len(rows))
        badness = self._badness(rows.values, search) if search else np.full(len(rows), 2.0)
        spoken = [span for span in search.path if search.network.words[span[0]]] if search else []
        settled = [(chain, frames) for chain, frames in spoken if frames.stop <= limit]
        stop = min([limit, *(frames.start for _, frames in spoken[len(settled) :])]) or limit
        bad = badness[:stop] > 1
        speech = sum(frames.stop - frames.start for _, frames in settled)
        if not search or bad.sum() > _LOST * max(speech, bad.sum()):
            self.is_lost = True
            self.misfits.append(
                f"from {rows.times[bad.argmax()]:.1f} s on, after or at {self._quoted()}"
            )
            return stop
        words = [self._word(rows, search, span, badness[span[1]].max()) for span in settled]
        self.aligned += (word for word in words if word.confidence >= 0.5)
        for is_bad, run in groupby(range(stop), bad.__getitem__):
            if is_bad:
                start, end = rows.times[list(run)][[0, -1]]
                near = " ".join(own.word for own in words if own.start <= end and own.end > start)
                self.misfits.append(f"at {start:.1f} s ({repr(near) if near else 'no words'})")
        self.done += len(words)
        return stop

    def _badness(self, rows: np.ndarray, search: _Search) -> np.ndarray:
        """For each frame, above 1 where the path is far behind what is heard, or else seen."""
        sheet, states = self.sheet, search.network.states[search.positions]
        lack, free = np.zeros(len(rows)), np.ones(len(rows), bool)
        streams = zip(search.mixer.read, search.mixer.columns)
        for name, columns in sorted(streams, key=lambda pair: not sheet.is_open(pair[0])):
            best = np.maximum(rows[:, sheet.others[name]], rows[:, sheet.firsts[name]])
            lead, own = rows[np.arange(len(rows)), columns[states]] - best, sheet.valid(rows, name)
            lack[own & free] = lead[own & free] / (
                _WORST_HEARD if sheet.is_open(name) else _WORST_SEEN
            )
            free &= ~own
        lack[free & ~search.mixer.silent[states]] = 2 / _STRETCH  # a word with nothing under it
        return np.convolve(lack, np.ones(_STRETCH))[_STRETCH // 2 :][: len(rows)]

    def _word(self, rows: Block, search: _Search, span: Span, badness: float) -> Word:
        (chain, frames), lexicon = span, search.mixer.lexicon
        text = lexicon.words[way := search.network.words[chain]]
        assert text != SILENCE
        labels = pronounce(text)[lexicon.ways[text].index(way)]
        numbers = (search.positions[frames] - search.network.bounds[chain]) // STATES
        times = np.append(rows.times[frames], rows.times[frames.stop - 1] + 1 / RATE)
        edges = times[numbers.searchsorted(np.arange(len(labels) + 1))].tolist()
        phones = tuple(map(Phone, labels, edges, edges[1:]))
        return Word(text, edges[0], edges[-1], float(chances(np.array(5 * (1 - badness)))), phones)
