"""Refuses what was not a sentence of the grammar, and calibrates each word's confidence.

words: {use: word-judge, in: search}
"""

from dataclasses import replace
from difflib import SequenceMatcher
from itertools import chain
from math import inf

import numpy as np

from lipflow.flow.node import Arrays, Node
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block, objects
from lipflow.nodes import PRETRAINED
from lipflow.nodes.arrays import read_arrays
from lipflow.nodes.corpus import Corpus, Utterance
from lipflow.nodes.kinds import WORDS
from lipflow.nodes.neural.logistic import chances, fit_logistic, log_odds
from lipflow.nodes.search.cues import ear_of, ends_in_silence, heard_cues, sureness
from lipflow.nodes.search.evidence import Evidence
from lipflow.nodes.search.format_1_cues import format_1_cues
from lipflow.nodes.search.phones import LEARNT_UNITS
from lipflow.nodes.search.sentence import Refusal, Sentence
from lipflow.nodes.search.taught_fit import (
    LEAST_SPEECH,
    fit,
    fit_to_ask,
    lips_of,
    margin,
    phone_margin,
    phones_of,
    word_cues,
)

Heard = tuple[Sentence, tuple[str, ...]]  # with what was said

_NEVER = -100.0  # log-odds, for a sentence with a word that had no sound
_FOREIGN = "not the voice of the face in view"
_TRIALS = 200
_MOSTLY = 0.65  # the share of right words from which a sentence counts as a true one
# Nats a frame by which speech leads silence, where the ear can follow it; and where it would also
# hear the faint first and last words.
_CLEAR, _VERY_CLEAR = 5.0, 7.0
_AUDIBLE, _UNMASKED = 0.0, 3.0  # the same: where most of it is heard; what the lips may vouch for
_FOLLOWED, _PER_NAT = 2.3, 8.0  # nats a frame by which those lips may trail; log-odds for each
_SEEN_TOO = 4.0  # log-odds of the ear's doubt that lips make up for, where the sound is clear
_UNHEARD, _SPARE, _MOST_LENIENCY = 0.03, 1.0, 4.0  # a share of true takes; log-odds
_BY_HEART = 5.0  # nats by which those that were learnt from fit better
_NEARLY = 2.0  # log-odds below acceptance, within which words still teach confidence
_WARINESS = 0.5  # log-odds beyond the best of what is to be refused
_MOST_DEAFNESS, _MOST_BLINDNESS = 6.0, 2.0  # log-odds that such clips may cost each stream
_UNFAMILIAR = -4.0  # nats a frame; the lips' best score on a face that they have learnt is above 0


class WordJudge(Node):
    """Accepts a sentence if every word was heard, or else was seen as well as in held-out takes.

    The weights for the ear are shipped, and hold for any grammar. For taught words it learns how
    well the lips must fit, and how lenient the ear must be.
    """

    inputs = outputs = {"words": WORDS}

    strictness: float = param(
        0.0, "Log-odds by which to refuse more; -1000: never.", -1e3, 1e3, only="running"
    )

    def process(self, words: Block) -> Block:
        judged = [self._either(sentence) for sentence in words.values]
        given = words[np.repeat(np.arange(len(words)), [len(own) for own in judged])]
        return given.with_values(objects(list(chain(*judged))))

    def _either(self, sentence: Sentence) -> list[Sentence]:
        """Another's command is still refused, even where the face's own is taken in its place."""
        judged = self._judged(replace(sentence, otherwise=()))
        others = map(self._judged, sentence.otherwise if judged.refusal else ())
        taken = next((other for other in others if other.words), judged)
        is_foreign = judged.refusal and judged.refusal.reason == _FOREIGN
        return [judged, taken] if is_foreign and taken is not judged else [taken]

    def _judged(self, sentence: Sentence) -> Sentence:
        assert self.learnt
        evidence = sentence.evidence
        if not evidence:
            return sentence
        odds, by_word = self._by_ear(sentence)
        if "sentence" in self.learnt:
            odds, by_word = self._as_in_format_1(sentence)
        elif evidence.taught:
            if odds < 0 or lips_of(evidence):
                by_word = log_odds(word_cues(sentence), self.learnt["word"])
            odds = self._together(sentence)
        elif phones_of(evidence):
            by_word = by_word if odds >= 0 else sureness(sentence)
            odds = self._together(sentence)
        if by_word is None:
            return replace(sentence, evidence=None)
        if odds >= self.strictness > (own := self._of_the_face(evidence)):
            return Sentence((), refusal=replace(_refusal(sentence), reason=_FOREIGN), odds=own)
        odds = min(odds, self._of_the_face(evidence))
        if odds < self.strictness:
            return Sentence((), refusal=_refusal(sentence), odds=odds)
        sure = chances(by_word).tolist()
        words = tuple(replace(w, confidence=c) for w, c in zip(sentence.words, sure))
        return replace(sentence, words=words, evidence=None, odds=odds)

    def _by_ear(self, sentence: Sentence) -> tuple[float, np.ndarray | None]:
        """The log-odds of the sentence and of each word."""
        assert self.learnt and sentence.evidence
        if not any(trace.is_open for trace in sentence.evidence.traces):
            return -inf, None
        ear = ear_of(sentence.evidence)
        if not ear or ends_in_silence(sentence.evidence, ear):
            return _NEVER, np.zeros(len(sentence.words))
        whole, words = heard_cues(sentence, ear)
        odds = float(log_odds(whole, self.learnt["heard_sentence"]))
        return odds, log_odds(words, self.learnt["heard_word"])

    def _as_in_format_1(self, sentence: Sentence) -> tuple[float, np.ndarray | None]:
        """Its weights were learnt from takes that are no longer at hand, so they stay in use."""
        assert self.learnt
        if not self.learnt["word"].size:
            return -inf, None
        whole, words = format_1_cues(sentence)
        return float(log_odds(whole, self.learnt["sentence"])), log_odds(words, self.learnt["word"])

    def _by_lips(self, evidence: Evidence) -> float:
        """Only lips that have been learnt may vouch for a sentence."""
        assert self.learnt
        limits = (float(self.learnt[key]) for key in ("least_fit", "least_speech"))
        if evidence.taught and (lips := lips_of(evidence)):
            return max(_NEVER, margin(evidence, lips, *limits))
        if phones := phones_of(evidence, [LEARNT_UNITS]):
            return max(_NEVER, phone_margin(evidence, phones))
        return _NEVER

    def _through_noise(self, sentence: Sentence) -> float:
        """Noise hides the faintest words. Anyone's lips may show that those were not silence."""
        evidence = sentence.evidence
        assert self.learnt and evidence
        ear, lips = ear_of(evidence), phones_of(evidence)
        if not (ear and lips and _is_clear(evidence, _AUDIBLE)) or _is_clear(evidence, _VERY_CLEAR):
            return _NEVER
        silence = np.minimum(ear.silence, ear.path - lips.over_silence.clip(max=_UNMASKED))
        ear = replace(ear, silence=silence)
        if ends_in_silence(evidence, ear):
            return _NEVER
        heard = log_odds(heard_cues(sentence, ear)[0], self.learnt["heard_sentence"])
        return float(min(heard, _PER_NAT * (lips.lead[evidence.spoken].mean() + _FOLLOWED)))

    def _of_the_face(self, evidence: Evidence) -> float:
        """The log-odds that the face in view said it. With none, the sound alone serves."""
        if evidence.agreement is None:
            return inf
        return max(evidence.agreement, self._by_lips(evidence))

    def _together(self, sentence: Sentence) -> float:
        """Either stream may vouch for it, but the lips do not overrule clear sound."""
        assert self.learnt and sentence.evidence
        heard, seen = self._by_ear(sentence)[0], self._by_lips(sentence.evidence)
        clear = _is_clear(sentence.evidence, _CLEAR if heard > _NEVER else _VERY_CLEAR)
        heard = max(heard, self._through_noise(sentence))
        heard += float(self.learnt["leniency"]) * sentence.evidence.taught
        return max(heard, min(seen, heard + _SEEN_TOO) if clear else seen)

    def fit(self, corpus: Corpus) -> Arrays:
        trials, held = _trials(corpus), _fits(corpus.held(_heard))
        fits = held if len(held) else _fits(trials) - _BY_HEART
        self.load(read_arrays(PRETRAINED / "judge.npz"))
        assert self.learnt
        self.learnt["least_fit"] = np.array(fit_to_ask(fits, len(held)) if len(fits) else 0.0)
        self.learnt["least_speech"] = np.array(LEAST_SPEECH)
        self.learnt["leniency"] = np.array(self._leniency(trials))
        self.learnt["word"] = self._confidence(trials)
        return self._warier(corpus)

    def adapt(self, corpus: Corpus) -> Arrays:
        """A new talker's few sentences never fit as well as the first one's many."""
        assert self.learnt
        if "sentence" in self.learnt:
            return self.learnt
        if len(fits := _fits(_trials(corpus))):
            least = np.minimum(self.learnt["least_fit"], fit_to_ask(fits, len(fits)))
            self.load(self.learnt | {"least_fit": least})
        return self._warier(corpus)

    def _leniency(self, trials: list[Heard]) -> float:
        """What the ear must be let off, to follow this voice saying these words in clear sound."""
        alone = [
            s for s, evidence in _true(trials) if _is_clear(evidence) and not lips_of(evidence)
        ]
        heard = [odds for sentence in alone if (odds := self._by_ear(sentence)[0]) > _NEVER]
        return float(np.clip(_SPARE - np.quantile(heard or [_SPARE], _UNHEARD), 0, _MOST_LENIENCY))

    def _confidence(self, trials: list[Heard]) -> np.ndarray:
        kept = [(s, said) for s, said in trials if self._together(s) >= -_NEARLY]
        if not kept:
            return np.array([1.0, 0.0])  # the decoder's own
        cues = np.concatenate([word_cues(sentence) for sentence, _ in kept])
        return fit_logistic(cues, np.concatenate([right_words(*trial) for trial in kept]))

    def _warier(self, corpus: Corpus) -> Arrays:
        """Ask for more, until nothing is accepted in the clips that have no text."""
        assert self.learnt
        false = [sentence for sentence, _ in corpus.others(_heard)]
        unheard = [s.evidence for s in false if s.evidence and not _is_clear(s.evidence)]
        heard = _WARINESS + max((self._by_ear(sentence)[0] for sentence in false), default=-inf)
        seen = _WARINESS + max(map(self._by_lips, unheard), default=-inf)
        weights = self.learnt["heard_sentence"].copy()
        weights[-1] -= np.clip(heard, 0, _MOST_DEAFNESS)
        return self.learnt | {
            "heard_sentence": weights,
            "leniency": np.clip(-heard, 0, self.learnt["leniency"]),
            "least_fit": self.learnt["least_fit"] + np.clip(seen, 0, _MOST_BLINDNESS),
        }


def _is_clear(evidence: Evidence, nats: float = _CLEAR) -> bool:
    """Whether the ear plainly heard speech there, of any kind."""
    ear = ear_of(evidence)
    return bool(ear and np.median((ear.other - ear.silence)[evidence.spoken]) > nats)


def _refusal(sentence: Sentence) -> Refusal:
    evidence = sentence.evidence
    assert evidence
    start, end = sentence.words[0].start, sentence.words[-1].end
    learnt = lips_of(evidence) or phones_of(evidence, [LEARNT_UNITS])
    ear, lips = ear_of(evidence), learnt or phones_of(evidence)
    if not lips or (ear and (ear.path - ear.silence)[evidence.spoken].mean() > 0):
        cut_short = len(sentence.words) > 1 and (not ear or ends_in_silence(evidence, ear))
        return Refusal(start, end, "not finished" if cut_short else "not understood")
    if not learnt or lips.other[evidence.spoken].mean() < _UNFAMILIAR:
        return Refusal(start, end, "not heard, and the mouth is covered or has not been learnt")
    return Refusal(start, end, "not heard, and not seen clearly")


def _heard(utterances: list[Utterance]) -> list[Heard]:
    pairs = ((sentence, u.words) for u in utterances for sentence in u.inputs["words"].values)
    return [(sentence, said) for sentence, said in pairs if sentence.evidence]


def _trials(corpus: Corpus) -> list[Heard]:
    return [(sentence, said) for sentence, said in chain(*corpus.trials(_TRIALS, _heard)) if said]


def _true(heard: list[Heard]) -> list[tuple[Sentence, Evidence]]:
    true = (sentence for sentence, said in heard if np.mean(right_words(sentence, said)) >= _MOSTLY)
    return [(sentence, sentence.evidence) for sentence in true if sentence.evidence]


def _fits(heard: list[Heard]) -> np.ndarray:
    """Of the true sentences that the lips found alone."""
    alone = (evidence for _, evidence in _true(heard) if not ear_of(evidence))
    return np.array([fit(evidence, lips) for evidence in alone if (lips := lips_of(evidence))])


def right_words(sentence: Sentence, said: tuple[str, ...]) -> list[bool]:
    right = [False] * len(sentence.words)
    matcher = SequenceMatcher(None, [word.word for word in sentence.words], said, autojunk=False)
    for first, _, size in matcher.get_matching_blocks():
        right[first : first + size] = [True] * size
    return right
