"""The signs by which a sentence is judged. Each is higher for one that was really said."""

import numpy as np

from lipflow.nodes.search.evidence import Evidence, Trace
from lipflow.nodes.search.phones import IS_VOWEL, PHONE_OF_UNIT
from lipflow.nodes.search.sentence import Sentence

_NATS = 10  # sums of scores beyond this count by their logarithm
_BRIEF, _PHONE, _SHORT = 2, 8, 15  # frames
_CLEAR = 2  # nats a frame by which a phone is clearly there, or clearly not
_PLAINLY_SURE = 0.8
_PLAIN_LEAD, _PLAIN_SPEECH, _OVERRULED = -20, 30, 0  # nats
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


def suits_the_ear(sentence: Sentence) -> bool:
    """Whether no part sounds far more like other speech, and both ends were plainly heard."""
    evidence = sentence.evidence
    if not (evidence and (ear := ear_of(evidence))):
        return False
    streams = sum(trace.weight.any() for trace in evidence.traces)  # lips pull words off the sound
    ends = (ear.over_silence[evidence.spans[end]].sum() for end in (0, -1))
    return bool(_worst_stretch(ear.lead) >= _PLAIN_LEAD * streams and min(ends) >= _PLAIN_SPEECH)


def is_plain(sentence: Sentence) -> bool:
    """Whether nothing was said, or every word so clearly that to hear it again adds nothing."""
    evidence = sentence.evidence
    if not evidence:
        return not sentence.refusal
    ear = ear_of(evidence)
    return bool(
        ear
        and suits_the_ear(sentence)
        and min(word.confidence for word in sentence.words) >= _PLAINLY_SURE
        and min(ear.over_silence[span].sum() for span in evidence.spans) >= _PLAIN_SPEECH
    )


def overrules_the_ear(sentence: Sentence) -> bool:
    """Whether it has a word that sounds more like something else."""
    evidence = sentence.evidence
    if not (evidence and (ear := ear_of(evidence))):
        return False
    return any(ear.lead[span].sum() < _OVERRULED for span in evidence.spans)


def _worst_stretch(lead: np.ndarray) -> float:
    return np.convolve(lead, np.ones(_PHONE)).min()


def _by_phone(lead: np.ndarray, units: np.ndarray) -> list[float]:
    """A word's marks: of all its phones, of its consonants, and of those that were not heard.

    Each phone counts for at most 1, since an accent changes one and another word changes most.
    """
    phones = PHONE_OF_UNIT[units]
    starts = np.flatnonzero(np.diff(phones, prepend=-2))
    frames = np.diff(starts, append=len(phones))
    marks = np.tanh(np.add.reduceat(lead, starts) / (frames + _BRIEF) / _CLEAR)
    consonants = marks[~IS_VOWEL[phones[starts]]]
    return [*(own.sum() / (len(own) + 1) for own in (marks, consonants)), marks[marks < 0].sum()]


def heard_cues(sentence: Sentence, ear: Trace) -> tuple[np.ndarray, np.ndarray]:
    """For the sentence and for each word, from the ear alone. They suit any grammar."""
    evidence = sentence.evidence
    assert evidence
    lead, spans, places = ear.lead, evidence.spans, sum(evidence.places)
    first, stop = spans[0].start, spans[-1].stop
    frames = np.array([span.stop - span.start for span in spans])
    totals = np.array([lead[span].sum() for span in spans])
    speech = np.array([ear.over_silence[span].sum() for span in spans])
    own = np.column_stack([
        [_by_phone(lead[span], ear.units[span]) for span in spans],
        totals / (frames + _SHORT),  # a short word's average is mostly chance
        np.arcsinh(np.minimum(speech, _NATS) / _NATS),  # a word that lies on silence was not said
    ])  # fmt: skip
    sums = [_worst_stretch(lead[first:stop]), lead[:first].sum() + lead[stop:].sum()]
    averages = [
        totals.sum() / frames.sum(),
        speech.sum() / frames.sum(),
        -evidence.hurried.sum() / places,
    ]
    ends = own[[0, -1]][:, [0, -1]].ravel()
    whole = np.r_[own.min(0), ends, np.arcsinh(np.array(sums) / _NATS), averages, np.log(places)]
    return whole, np.column_stack([sureness(sentence), own, np.tile(averages, (len(own), 1))])
