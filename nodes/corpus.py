"""What a node's `fit` is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lipflow.flow.shards import Shards
from lipflow.flow.stream import Block
from lipflow.nodes.search.grammar import Grammar
from lipflow.nodes.search.word_states import WordStates


class Alignment(NamedTuple):
    states: WordStates
    frames: Shards  # each piece maps places in its shard of the corpus to blocks of states


class NeedsStates(Exception):
    """From `Corpus.align` to the plan of training, which aligns the corpus and fits again."""


@dataclass(frozen=True)
class Utterance:
    """One clip, as it reaches the node that is being fitted."""

    name: str
    words: tuple[str, ...]
    inputs: dict[str, Block]  # whole, and all at the same times
    alignment: Block | None = None  # the state of each frame, once the corpus is aligned

    @property
    def times(self) -> np.ndarray:
        return next(iter(self.inputs.values())).times

    def states(self) -> np.ndarray:
        """The state at each of the inputs' times; -1 where that is not known."""
        if self.alignment is None or not len(self.alignment):
            return np.full(len(self.times), -1)
        known = self.alignment.times
        nearest = np.rint(np.interp(self.times, known, np.arange(len(known)))).astype(int)
        return np.where(abs(known[nearest] - self.times) < 0.1, self.alignment.values[nearest], -1)


class Corpus(ABC):
    """Iterate over it for the utterances, or use `map` to work on them where they are kept."""

    transcripts: list[tuple[str, ...]]
    grammar: Grammar
    effort: float  # scales how long every network should learn

    @abstractmethod
    def map(self, function: Callable, *arguments: Any) -> Shards:
        """`function(utterances, *arguments)` for each shard of the corpus."""

    @abstractmethod
    def lessons(self, function: Callable, *arguments: Any) -> Iterator[Any]:
        """The same, one result at a time. Held-out clips are left out."""

    @abstractmethod
    def varied(self, function: Callable, *arguments: Any) -> Iterator[Any]:
        """The same without end, on augmented utterances."""

    @abstractmethod
    def trials(self, count: int, function: Callable, *arguments: Any) -> Iterator[Any]:
        """The same on about `count` playings of the held-out clips, in all kinds of conditions.

        Where none is held out, all are played. So are the clips of silence, which have no words.
        """

    @abstractmethod
    def held(self, function: Callable[..., list], *arguments: Any) -> list:
        """The same, joined, on the held-out clips: as they are, and with each stream alone."""

    @abstractmethod
    def others(self, function: Callable[..., list], *arguments: Any) -> list:
        """The same on the clips with no text."""

    @abstractmethod
    def align(self) -> WordStates:
        """The states that utterances' `states()` speak of. Call it before any long work."""

    @abstractmethod
    def in_phones(self) -> "Corpus":
        """The clips in which the ear has labelled the lips. Their states are `PHONE_STATES`."""

    @abstractmethod
    def progress(self, done: int, total: int) -> None:
        """Move this node's progress bar."""

    def __iter__(self) -> Iterator[Utterance]:
        for utterances in self.map(list).each(list):
            yield from utterances
