"""How one stream's units spell a word: as it was taught, as it is listed, or as English has it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from lipflow.flow.stream import Stream, Units
from lipflow.nodes.corpus import Corpus, Utterance
from lipflow.nodes.english.pronouncing import in_dictionary, pronounce, pronounce_spelling
from lipflow.nodes.search.lexicon import OTHER
from lipflow.nodes.search.phones import LIP_PHONES, PHONE_UNITS, STAY, label, states_in_context
from lipflow.nodes.search.word_states import WordStates

Form = tuple[list[int], list[float]]  # each place's column, and the probability of staying in it

UNHEARD = ""  # in place of a label, for a state that the stream had no frames of
_MOST_WAYS = 6  # of a sounds-like spelling of several listed words


@dataclass(frozen=True)
class Speller:
    units: Units
    taught: WordStates
    learnt: np.ndarray  # (talkers, taught states) labels among the units
    listed: Mapping[str, str]  # word -> labels, with "|" between its ways

    def __post_init__(self) -> None:
        listed = " ".join(self.listed.values()).replace("|", " ").split()
        named = {*self.learnt.ravel().tolist(), *(listed if self.is_listed else ())} - {UNHEARD}
        if lacking := sorted(named - self.units.columns.keys()):
            raise ValueError(f"its scores are of {self.units.name}, without '{lacking[0]}'")
        if self.learnt.shape[1:] != (len(self.taught),):
            raise ValueError("its spellings are not those of its words")

    @cached_property
    def is_english(self) -> bool:
        return self.units in (PHONE_UNITS, *LIP_PHONES)

    @property
    def is_listed(self) -> bool:
        return self.units != self.taught.units and not self.is_english

    @property
    def silence(self) -> list[int]:
        silent = [self.units.columns[name] for name in self.units.silent]
        return np.resize(silent, self.taught.starts[1]).tolist()

    def forms(self, word: str, sounds_like: Sequence[str] = ()) -> list[Form]:
        """Taught forms come first. There are none if these units cannot spell the word."""
        taught, heard = self._taught(word)
        if self.is_english:
            said = [way for text in sounds_like for way in pronounce_spelling(text)]
            said += (in_dictionary if heard or said else pronounce)(word)
            plain = self.units != PHONE_UNITS
            ways = [[label(*state) for state in states_in_context(way, plain)] for way in said]
        else:
            ways = [way for text in sounds_like or [word] for way in self._listed(text)]
        typed = [(self.columns(way), [STAY] * len(way)) for way in ways]
        return taught + typed

    def _taught(self, word: str) -> tuple[list[Form], bool]:
        """And whether this stream met it. A word that was only mouthed is silence to the ear."""
        if word not in self.taught.numbers:
            return [], False
        states = self.taught.states_of(word)
        rows = dict.fromkeys(map(tuple, self.learnt[:, states].tolist()))
        heard = [row for row in rows if any(row)]
        stay, spelt = (
            self.taught.stay[states].tolist(),
            heard if self.units in LIP_PHONES else heard or rows,
        )
        return [(self.columns(row), stay) for row in spelt], bool(heard)

    def columns(self, labels: Sequence[str]) -> list[int]:
        return [self.units.columns[name or self.units.silent[0]] for name in labels]

    def _listed(self, text: str) -> list[list[str]]:
        if not (self.is_listed and all(word in self.listed for word in text.split())):
            return []
        ways = product(*(self.listed[word].split("|") for word in text.split()))
        return [" ".join(way).split() for _, way in zip(range(_MOST_WAYS), ways)]


def learn_spellings(corpus: Corpus, streams: Mapping[str, Stream]) -> dict[str, np.ndarray]:
    """For each input with units of its own, the label of the best on each taught state's frames."""
    taught = corpus.align()
    own = {port: s.units for port, s in streams.items() if s.units and s.units != taught.units}
    edges = np.cumsum([0, *map(len, own.values())])
    totals = corpus.map(_totals, list(own), (len(taught), edges[-1])).total() if own else None
    return {
        port: _best(totals[:, first:stop], units, taught)  # type: ignore[index]
        for (port, units), first, stop in zip(own.items(), edges, edges[1:])
    }


def _best(totals: np.ndarray, units: Units, taught: WordStates) -> np.ndarray:
    heard = totals.any(1)
    if OTHER in units.columns:
        totals[:, units.columns[OTHER]] = -np.inf
    labels = np.where(heard, np.array(units.labels)[totals.argmax(1)], UNHEARD)
    labels[taught.owners == 0] = units.silent[0]
    return labels


def _totals(utterances: list[Utterance], ports: list[str], shape: tuple[int, int]) -> np.ndarray:
    totals = np.zeros(shape, np.float32)
    for utterance in utterances:
        blocks, states = (utterance.inputs[port] for port in ports), utterance.states()
        scores = np.hstack([block.values * block.valid[:, None] for block in blocks])
        for state in np.unique(states[states >= 0]):
            totals[state] += scores[states == state].sum(0)
    return totals
