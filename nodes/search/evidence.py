"""What a decoder tells a judge: how well each part of a sentence's path fitted."""

from dataclasses import dataclass

import numpy as np

from lipflow.nodes.search.lexicon import Lexicon

CLEARLY_SPEECH = 8  # nats a frame over silence; more tells nothing more


@dataclass(frozen=True)
class Trace:
    """One stream's own scores along the path, a value for each frame. Invalid frames have 0."""

    path: np.ndarray
    other: np.ndarray  # of any speech at all, or else of the best unit
    silence: np.ndarray
    weight: np.ndarray
    is_open: bool  # the stream has a unit for other speech

    @property
    def lead(self) -> np.ndarray:
        """Of the path, over the better of other speech and silence."""
        return self.path - np.maximum(self.other, self.silence)

    @property
    def over_silence(self) -> np.ndarray:
        return (self.path - self.silence).clip(-CLEARLY_SPEECH, CLEARLY_SPEECH)


@dataclass(frozen=True)
class Evidence:
    fits: np.ndarray  # (words, 6) of all streams together, each higher for a better fit
    spans: list[slice]  # each word's frames
    places: list[int]  # how many each word's pronunciation has
    traces: list[Trace]
    taught: bool  # every word of the grammar was met in training


def word_fits(
    shares: np.ndarray,
    positions: np.ndarray,
    states: np.ndarray,
    words: list[tuple[int, slice]],
    lexicon: Lexicon,
) -> np.ndarray:
    """`Evidence.fits`, from log posteriors, the path, and each word's pronunciation and frames."""
    own = shares[np.arange(len(shares)), states]
    shortfall = own - shares.max(1)
    over_silence = (own - shares[:, lexicon.states[0]]).clip(-CLEARLY_SPEECH, CLEARLY_SPEECH)
    pauses = np.ones(len(own), bool)
    for _, span in words:
        pauses[span] = False
    unexplained = np.log1p(-shortfall[pauses].sum() / np.count_nonzero(~pauses))
    rows = []
    for way, span in words:
        usual = (1 / (1 - lexicon.stay[slice(*lexicon.starts[way : way + 2])])).sum()
        stretch = abs(np.log((span.stop - span.start) / usual))
        hurried = np.mean(np.bincount(positions[span] - positions[span.start]) == 1)
        fits = (-np.log1p(-measure[span].mean()) for measure in (own, shortfall))
        rows.append([*fits, over_silence[span].mean(), -stretch, -hurried, -unexplained])
    return np.array(rows)
