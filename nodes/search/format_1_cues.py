"""The cues that the judge of a format 1 model has weights for."""

import numpy as np

from lipflow.nodes.search.cues import sureness
from lipflow.nodes.search.sentence import Sentence


def format_1_cues(sentence: Sentence) -> tuple[np.ndarray, np.ndarray]:
    """For the sentence, and for each word."""
    evidence = sentence.evidence
    assert evidence and evidence.shares is not None
    trace, frames = evidence.traces[0], np.array([dwell.sum() for dwell in evidence.dwells])
    shortfall = trace.path - trace.other

    def means(line: np.ndarray) -> np.ndarray:
        return np.array([line[span].mean() for span in evidence.spans])

    in_pauses = shortfall.sum() - means(shortfall) @ frames
    own = np.column_stack([
        sureness(sentence),
        *(-np.log1p(-means(line)) for line in (evidence.shares, shortfall)),
        means(trace.over_silence),
        -abs(np.log(frames / evidence.usual)),
        -evidence.hurried / evidence.places,
        np.full(len(frames), -np.log1p(-in_pauses / frames.sum())),
    ])  # fmt: skip
    whole = np.r_[own.mean(0), np.median(own, axis=0), own.min(0)]
    return whole, np.column_stack([own, np.tile(own.mean(0), (len(own), 1))])
