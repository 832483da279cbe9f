"""The signs by which a sentence is judged. Each is higher for one that was really said."""

import numpy as np

from lipflow.nodes.search.evidence import Evidence, Trace
from lipflow.nodes.search.sentence import Sentence

_NATS = 10  # sums of scores beyond this count by their logarithm
_PHONE, _SHORT, _SYLLABLE = 8, 15, 20  # frames
_BESIDE = 20  # frames on each side of a sentence, in which other speech makes it part of more
_SUREST = 1e-3


def ear_of(evidence: Evidence) -> Trace | None:
    """The stream that can hear other speech, if it had sound for most of every word."""
    for trace in evidence.traces:
        if trace.is_open and all((trace.weight[span] > 0).mean() > 0.5 for span in evidence.spans):
            return trace
    return None


def sureness(sentence: Sentence) -> np.ndarray:
    sure = np.array([word.confidence for word in sentence.words]).clip(_SUREST, 1 - _SUREST)
    return np.log(sure / (1 - sure))


def ends_in_silence(evidence: Evidence, ear: Trace) -> bool:
    """Whether the first or last word sounds more like silence: the grammar alone supplied it."""
    return any(ear.over_silence[evidence.spans[end]].sum() <= 0 for end in (0, -1))


def heard_cues(sentence: Sentence, ear: Trace) -> tuple[np.ndarray, np.ndarray]:
    """For the sentence and for each word, from the ear alone. They suit any grammar."""
    evidence = sentence.evidence
    assert evidence
    lead, spans, places = ear.lead, evidence.spans, np.array(evidence.places)
    first, stop = spans[0].start, spans[-1].stop
    frames = np.array([span.stop - span.start for span in spans])
    totals = np.array([lead[span].sum() for span in spans])
    speech = np.array([ear.over_silence[span].sum() for span in spans])
    hurried = evidence.hurried
    # A short word's averages are mostly chance, so they are drawn towards zero.
    own = np.column_stack([
        totals / (frames + _SHORT),
        -hurried / (places + _PHONE),
        np.arcsinh(np.minimum(speech, _NATS) / _NATS),  # a word that lies on silence was not said
    ])  # fmt: skip
    sums = [
        *(np.convolve(lead[first:stop], np.ones(length)).min() for length in (_PHONE, _SYLLABLE)),
        lead[max(0, first - _BESIDE) : first].sum() + lead[stop : stop + _BESIDE].sum(),
        lead[:first].sum() + lead[stop:].sum(),
        totals.sum(),
    ]
    averages = [
        totals.sum() / frames.sum(),
        speech.sum() / frames.sum(),
        -hurried.sum() / places.sum(),
    ]
    sizes = np.log([len(spans), places.sum()])
    whole = np.r_[own.min(0), np.arcsinh(np.array(sums) / _NATS), averages, sizes]
    return whole, np.column_stack([sureness(sentence), own, np.tile(averages, (len(own), 1))])
