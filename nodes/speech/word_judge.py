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
from lipflow.nodes.search.cues import ear_of, ends_in_silence, heard_cues
from lipflow.nodes.search.evidence import Evidence
from lipflow.nodes.search.sentence import Refusal, Sentence
from lipflow.nodes.search.taught_fit import (
    LEAST_SPEECH,
    fit,
    fit_to_ask,
    lips_of,
    margin,
    word_cues,
)

Heard = tuple[Sentence, tuple[str, ...]]  # with what was said

_NEVER = -100.0  # log-odds, for a sentence with a word that had no sound
_TRIALS = 600
_MOSTLY = 0.65  # the share of right words from which a sentence counts as a true one
# Nats a frame by which speech leads silence, where the ear can follow it; and where it would also
# hear the faint first and last words.
_CLEAR, _VERY_CLEAR = 5.0, 7.0
_SEEN_TOO = 4.0  # log-odds of the ear's doubt that lips make up for, where the sound is clear
_UNHEARD, _SPARE, _MOST_LENIENCY = 0.03, 1.0, 4.0  # a share of true takes; log-odds
_FEWEST_HELD, _BY_HEART = 3, 4.0  # takes; nats by which those that were learnt from fit better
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
        return words.with_values(objects([self._judged(sentence) for sentence in words.values]))

    def _judged(self, sentence: Sentence) -> Sentence:
        assert self.learnt
        evidence = sentence.evidence
        if not evidence:
            return sentence
        odds, by_word = self._by_ear(sentence)
        if evidence.taught:
            if odds < 0 or lips_of(evidence):
                by_word = log_odds(word_cues(sentence), self.learnt["word"])
            odds = self._as_taught(sentence)
        if by_word is None:
            return replace(sentence, evidence=None)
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

    def _by_lips(self, evidence: Evidence) -> float:
        assert self.learnt
        lips, limits = (
            lips_of(evidence),
            (self.learnt[key] for key in ("least_fit", "least_speech")),
        )
        return max(_NEVER, margin(evidence, lips, *map(float, limits))) if lips else _NEVER

    def _as_taught(self, sentence: Sentence) -> float:
        """Either stream may vouch for it, but the lips do not overrule clear sound."""
        assert self.learnt and sentence.evidence
        heard, seen = self._by_ear(sentence)[0], self._by_lips(sentence.evidence)
        clear = _is_clear(sentence.evidence, _CLEAR if heard > _NEVER else _VERY_CLEAR)
        heard += float(self.learnt["leniency"])
        return max(heard, min(seen, heard + _SEEN_TOO) if clear else seen)

    def fit(self, corpus: Corpus) -> Arrays:
        trials, fits = _trials(corpus), _fits(corpus.held(_heard))
        if len(fits) < _FEWEST_HELD:
            fits = _fits(trials) - _BY_HEART
        self.load(read_arrays(PRETRAINED / "judge.npz"))
        assert self.learnt
        self.learnt["least_fit"] = np.array(fit_to_ask(fits) if len(fits) else 0.0)
        self.learnt["least_speech"] = np.array(LEAST_SPEECH)
        self.learnt["leniency"] = np.array(self._leniency(trials))
        self.learnt["word"] = self._confidence(trials)
        return self._warier(corpus)

    def adapt(self, corpus: Corpus) -> Arrays:
        """A new talker's few sentences never fit as well as the first one's many."""
        assert self.learnt
        if len(fits := _fits(_trials(corpus))):
            least = np.minimum(self.learnt["least_fit"], fit_to_ask(fits))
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
        kept = [(s, said) for s, said in trials if self._as_taught(s) >= -_NEARLY]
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
    ear, lips = ear_of(evidence), lips_of(evidence)
    if not lips or (ear and (ear.path - ear.silence)[evidence.spoken].mean() > 0):
        cut_short = len(sentence.words) > 1 and (not ear or ends_in_silence(evidence, ear))
        return Refusal(start, end, "not finished" if cut_short else "not understood")
    if lips.other[evidence.spoken].mean() < _UNFAMILIAR:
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
