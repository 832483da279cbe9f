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

LEAST_SPEECH = 1.0  # by which the first and last words must lead silence

_HASTE = 6.0  # taken off the fit for each factor of e by which a sentence is quicker than usual
_AROUND = slice(8, 50)  # frames from a sentence; nearer than that, the mouth opens and shuts
_UNEXPLAINED = 0.06  # taken off the fit for each nat of motion in those frames
_READ, _USUALLY_BEHIND = 1.4, 1.5  # the weight of the phones' fit; how far they trail the best

_USUAL_LIMIT = 1.9  # the fit that is asked of a network's scores, until takes say otherwise
_SPREADS, _SLACK = 1.25, 1.7  # the takes' own limit lies so far below their median
_TO_RAISE, _TO_LOWER = 25, 80  # held-out playings that move the usual limit halfway to their own
_MOST_BELOW = 2.0  # the limit is never further below their own
_ANOTHER_SCALE = 20.0  # so far from the usual limit, the scores cannot be a network's

# Chance seldom fits many words, so each factor of e beyond a few eases the limit: by a fixed
# amount, and by a share of whatever the takes have added to it.
_FEW_WORDS, _LENGTH, _EASED = 4, 6.0, 1.5
_WITHIN = 2.5  # by which a word within a sentence may look stiller, as short ones hardly move
_QUICKEST = 0.35  # of its usual length; an end word that is quicker was supplied by the grammar
_BEHIND_BEST = 9.0  # the most by which any word may trail the best states
_LONGEST_HOLD, _FRAMES_A_NAT = 65, 5  # frames in one place; a mouth that stops says nothing

_PHONES_BEHIND, _WORD_BEHIND = 2.1, 5.5  # the most by which phones may trail the best, on average
_CHANCE, _STIRRING = 3.0, 100.0  # nats: by which a few may fit by luck; for motion around them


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
    """Of the whole sentence. It is less where the mouth says more before or after it."""
    sides = lips.lead[: evidence.spoken.start][::-1], lips.lead[evidence.spoken.stop :]
    around = sum(side[_AROUND].sum() for side in sides)
    score = np.concatenate(evidence.by_place(lips.path)).mean() + _UNEXPLAINED * around
    if phones := phones_of(evidence):  # they know what else might have been said
        score += _READ * (np.concatenate(evidence.by_place(phones.lead)).mean() + _USUALLY_BEHIND)
    return float(score + _HASTE * _haste(evidence))


def _haste(evidence: Evidence) -> float:
    """The logarithm of its length over the usual one, if it is shorter."""
    return min(0, np.log(sum(dwell.sum() for dwell in evidence.dwells) / sum(evidence.usual)))


def fit_to_ask(fits: np.ndarray, held_out: int) -> float:
    """What to ask of a sentence, given the fits of true ones.

    A few poor takes would have it ask for nothing, so they only move it from the usual limit.
    """
    middle = np.median(fits)
    own = middle - _SPREADS * np.median(abs(fits - middle)) - _SLACK - _USUAL_LIMIT
    halfway = _TO_RAISE if own > 0 else _TO_LOWER
    share = 1 if abs(own) > _ANOTHER_SCALE else held_out / (held_out + halfway)
    return float(_USUAL_LIMIT + max(share * own, own - _MOST_BELOW))


def margin(evidence: Evidence, lips: Trace, least_fit: float, least_speech: float) -> float:
    """Below 0 if the whole fits too badly, or any word is skipped, still or more like another."""
    length = max(0, np.log(len(evidence.spans) / _FEW_WORDS))
    length *= _LENGTH + _EASED * max(0, least_fit - _USUAL_LIMIT)
    pace = min(evidence.dwells[end].sum() / evidence.usual[end] for end in (0, -1))
    speech = evidence.by_word(lips.over_silence)
    speech[1:-1] += _WITHIN
    margins = (
        fit(evidence, lips) + length - least_fit,
        _HASTE * np.log(pace / _QUICKEST),
        speech.min() - least_speech,
        evidence.by_word(lips.lead).min() + _BEHIND_BEST,
        (_LONGEST_HOLD - np.concatenate(evidence.dwells).max()) / _FRAMES_A_NAT,
    )
    return float(min(margins))


def phone_margin(evidence: Evidence, lips: Trace) -> float:
    """The same for words that were never taught, from lips whose phones have been."""
    lead = np.concatenate(evidence.by_place(lips.lead))
    around = np.delete(lips.lead, evidence.spoken).sum()
    margins = (
        (lead.mean() + _PHONES_BEHIND + _haste(evidence)) * len(lead) ** 0.5 - _CHANCE,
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
