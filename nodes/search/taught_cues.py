"""The signs by which a sentence of taught words is judged."""

import numpy as np

from lipflow.nodes.search.cues import ear_of, sureness
from lipflow.nodes.search.evidence import Evidence, Trace
from lipflow.nodes.search.sentence import Sentence

_NATS = 10  # sums of scores beyond this count by their logarithm
_PHONE = 8  # frames


def lips_of(evidence: Evidence) -> Trace | None:
    """The first stream that knows only taught words, if it had anything."""
    spoken = slice(evidence.spans[0].start, evidence.spans[-1].stop)
    return next((t for t in evidence.traces if not t.is_open and t.weight[spoken].any()), None)


def _by_word(trace: Trace, spans: list[slice]) -> np.ndarray:
    """(words, 4): its lead over other speech in all, on average and at worst; over silence."""
    lead, speech = trace.lead, trace.over_silence
    by_phone = np.convolve(lead, np.ones(_PHONE))[_PHONE // 2 :]
    rows = [(lead[s].sum(), lead[s].mean(), by_phone[s].min(), speech[s].mean()) for s in spans]
    cues = np.array(rows, float)
    cues[:, ::2] = np.arcsinh(cues[:, ::2] / _NATS)
    return cues


def taught_cues(sentence: Sentence) -> tuple[np.ndarray, np.ndarray]:
    """The same from all streams, for weights that are learnt with the words."""
    evidence = sentence.evidence
    assert evidence
    own = np.column_stack([sureness(sentence), evidence.fits])
    whole = np.r_[own.mean(0), np.median(own, axis=0), own.min(0)]
    words = np.column_stack([own, np.tile(own.mean(0), (len(own), 1))])
    for trace in (ear_of(evidence), lips_of(evidence)):
        whole = np.r_[whole, _stream_cues(trace, evidence.spans)]
    return whole, words


def _stream_cues(trace: Trace | None, spans: list[slice]) -> np.ndarray:
    """Whether it is there counts either way, so that comes with both signs."""
    if trace is None:
        return np.zeros(11)
    trusted = np.concatenate([trace.weight[span] for span in spans]).mean()
    own = _by_word(trace, spans) * min(1, trusted)
    familiarity = np.concatenate([trace.other[span] for span in spans]).mean()
    return np.r_[own.mean(0), own.min(0), np.arcsinh(familiarity / _NATS) * min(1, trusted), 1, -1]
