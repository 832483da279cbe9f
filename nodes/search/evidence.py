"""What a decoder tells a judge: how well each part of a sentence's path fitted."""

from dataclasses import dataclass

import numpy as np

from lipflow.flow.stream import Units
from lipflow.nodes.search.lexicon import OTHER

CLEARLY_SPEECH = 8  # nats a frame over silence; more tells nothing more


@dataclass(frozen=True)
class Trace:
    """One stream's own scores along the path, a value for each frame. Invalid frames have 0."""

    path: np.ndarray
    other: np.ndarray  # of any speech at all, or else of the best unit
    silence: np.ndarray
    weight: np.ndarray
    scored: Units
    units: np.ndarray  # the stream's own column that the path reads

    @property
    def is_open(self) -> bool:
        """Whether the stream has a unit for other speech."""
        return OTHER in self.scored.columns

    @property
    def lead(self) -> np.ndarray:
        """Of the path, over the better of other speech and silence."""
        return self.path - np.maximum(self.other, self.silence)

    @property
    def over_silence(self) -> np.ndarray:
        return (self.path - self.silence).clip(-CLEARLY_SPEECH, CLEARLY_SPEECH)


@dataclass(frozen=True)
class Evidence:
    spans: list[slice]  # each word's frames
    dwells: list[np.ndarray]  # each word's frames in each place of its pronunciation
    usual: list[float]  # the frames that each word usually takes
    traces: list[Trace]
    taught: bool  # every word was met in training, as were most of the grammar's
    shares: np.ndarray | None = None  # the path's log posteriors, if the search has one input
    agreement: float | None = None  # log-odds that the voice is that of the face, if both are there

    @property
    def spoken(self) -> slice:
        return slice(self.spans[0].start, self.spans[-1].stop)

    @property
    def places(self) -> list[int]:
        """How many each word's pronunciation has."""
        return [len(dwell) for dwell in self.dwells]

    @property
    def hurried(self) -> np.ndarray:
        """How many of each word's places got the one frame that a path must give them."""
        return np.array([np.count_nonzero(dwell == 1) for dwell in self.dwells])

    def by_place(self, line: np.ndarray) -> list[np.ndarray]:
        """For each word, the mean in each of its places of a value for each frame."""
        words = zip(self.spans, self.dwells)
        return [np.add.reduceat(line[span], own.cumsum() - own) / own for span, own in words]

    def by_word(self, line: np.ndarray) -> np.ndarray:
        """Each word's mean over its places."""
        return np.array([places.mean() for places in self.by_place(line)])
