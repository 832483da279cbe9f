"""How well the lips bear out a sentence of taught words. Measures are in nats a frame.

Each place of a word counts alike, however long the path stayed in it. Otherwise a path could hurry
through what was not said, and linger in what was.
"""

from collections.abc import Sequence

import numpy as np

from lipflow.flow.stream import Units
from lipflow.nodes.search.cues import sureness
from lipflow.nodes.search.evidence import Evidence, Trace
from lipflow.nodes.search.phones import LIP_PHONES
from lipflow.nodes.search.sentence import Sentence

LEAST_SPEECH = 1.0  # by which every word must lead silence

_HASTE = 6.0  # taken off the fit for each factor of e by which a sentence is quicker than usual
_FEW_WORDS, _LENGTH = 4, 6.0  # added for each factor of e beyond so many: chance seldom fits more
_BEHIND_BEST = 9.0  # the most by which any word may trail the best states
_LONGEST_HOLD, _FRAMES_A_NAT = 65, 5  # frames in one place; a mouth that stops says nothing
_SPREADS, _SLACK = 0.85, 1.7  # how far below the held-out takes' mean a sentence may fit
_PHONES_BEHIND, _WORD_BEHIND = 2.1, 5.5  # the most by which phones may trail the best, on average
_CHANCE, _STIRRING = 3.0, 100.0  # nats: by which a few may fit by luck; for motion around them
_STRAY = 7.0  # below their median; such a take is spoilt, or a stranger's


def lips_of(evidence: Evidence) -> Trace | None:
    """Of the streams that know only taught words, the one that counted most."""
    traces = [t for t in _seen(evidence) if t.scored not in LIP_PHONES]
    return max(traces, key=lambda trace: trace.weight[evidence.spoken].sum(), default=None)


def phones_of(evidence: Evidence, kinds: Sequence[Units] = LIP_PHONES) -> Trace | None:
    """The first stream that reads phones from the lips."""
    return next((trace for trace in _seen(evidence) if trace.scored in kinds), None)


def _seen(evidence: Evidence) -> list[Trace]:
    return [t for t in evidence.traces if not t.is_open and t.weight[evidence.spoken].any()]


def fit(evidence: Evidence, lips: Trace) -> float:
    """Of the whole sentence. What counts as good depends on the talker and the takes."""
    pace = sum(dwell.sum() for dwell in evidence.dwells) / sum(evidence.usual)
    score = np.concatenate(evidence.by_place(lips.path)).mean()
    return float(score + _HASTE * min(0, np.log(pace)))


def fit_to_ask(fits: np.ndarray) -> float:
    """What to ask of a sentence, given the fits of true ones that were not learnt from."""
    usual = fits[fits > np.median(fits) - _STRAY]
    return float(usual.mean() - _SPREADS * usual.std() - _SLACK)


def margin(evidence: Evidence, lips: Trace, least_fit: float, least_speech: float) -> float:
    """Below 0 if the whole fits too badly, or any word looks like a still mouth or another word."""
    length = _LENGTH * max(0, np.log(len(evidence.spans) / _FEW_WORDS))
    margins = (
        fit(evidence, lips) + length - least_fit,
        evidence.by_word(lips.over_silence).min() - least_speech,
        evidence.by_word(lips.lead).min() + _BEHIND_BEST,
        (_LONGEST_HOLD - np.concatenate(evidence.dwells).max()) / _FRAMES_A_NAT,
    )
    return float(min(margins))


def phone_margin(evidence: Evidence, lips: Trace) -> float:
    """The same for words that were never taught, from lips whose phones have been."""
    lead = np.concatenate(evidence.by_place(lips.lead))
    pace = sum(dwell.sum() for dwell in evidence.dwells) / sum(evidence.usual)
    around = np.delete(lips.lead, evidence.spoken).sum()
    margins = (
        (lead.mean() + _PHONES_BEHIND + np.log(min(1, pace))) * len(lead) ** 0.5 - _CHANCE,
        evidence.by_word(lips.over_silence).min() - LEAST_SPEECH,
        evidence.by_word(lips.lead).min() + _WORD_BEHIND,
        (around + _STIRRING) / _FRAMES_A_NAT,
        (_LONGEST_HOLD - np.concatenate(evidence.dwells).max()) / _FRAMES_A_NAT,
    )
    return float(min(margins))


def word_cues(sentence: Sentence) -> np.ndarray:
    """(words, 4) signs that each is the right word: its own sureness and lead, and their means."""
    evidence = sentence.evidence
    assert evidence
    lead = evidence.by_word(np.sum([trace.weight * trace.lead for trace in evidence.traces], 0))
    own = np.column_stack([sureness(sentence), np.arcsinh(lead)])
    return np.column_stack([own, np.tile(own.mean(0), (len(own), 1))])
