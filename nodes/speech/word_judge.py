"""Refuses what was not a sentence of the grammar, and calibrates each word's confidence.

words: {use: word-judge, in: search}
"""

from dataclasses import replace
from difflib import SequenceMatcher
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
from lipflow.nodes.search.sentence import Refusal, Sentence
from lipflow.nodes.search.taught_cues import lips_of, taught_cues

Heard = tuple[Sentence, tuple[str, ...]]  # with what was said

_NEVER = -100.0  # log-odds, for a sentence with a word that had no sound
_TRIALS = 1400
_MOSTLY = 0.65  # the share of right words from which a sentence counts as a true one
_REFUSED, _MOST_LENIENCY = (
    0.02,
    3.0,
)  # the share of unheard true trials, and the log-odds spent to keep it
_NEARLY = 2.0  # log-odds below acceptance, within which words still teach confidence
_WARINESS, _MOST_WARINESS = 0.5, 6.0  # log-odds beyond the best of what is to be refused
_UNFAMILIAR = -4.0  # nats a frame; the lips' best score on a face that they have learnt is above 0


class WordJudge(Node):
    """Accepts a sentence if every word was heard, or else if it fits as well as taught ones do.

    The weights for the ear are shipped, and hold for any grammar. Those for taught words are learnt
    on held-out clips, on nonsense made of them, and on clips with no text.
    """

    inputs = outputs = {"words": WORDS}

    strictness: float = param(
        0.0, "Log-odds by which to refuse more; -1000: never.", -1e3, 1e3, only="running"
    )

    def process(self, words: Block) -> Block:
        return words.with_values(objects([self._judged(sentence) for sentence in words.values]))

    def _judged(self, sentence: Sentence) -> Sentence:
        assert self.learnt
        if not sentence.evidence:
            return sentence
        heard, heard_words = self._by_ear(sentence)
        taught, taught_words = self._as_taught(sentence)
        if heard == _NEVER and not lips_of(sentence.evidence):
            taught = _NEVER
        if heard_words is None and taught_words is None:
            return replace(sentence, evidence=None)
        if max(heard, taught) < self.strictness:
            return Sentence((), refusal=_refusal(sentence), odds=max(heard, taught))
        seen = lips_of(sentence.evidence) and taught_words is not None
        odds = (
            taught_words if seen or heard_words is None or heard < min(0, taught) else heard_words
        )
        assert odds is not None
        words = (replace(w, confidence=c) for w, c in zip(sentence.words, chances(odds).tolist()))
        return replace(sentence, words=tuple(words), evidence=None, odds=max(heard, taught))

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

    def _as_taught(self, sentence: Sentence) -> tuple[float, np.ndarray | None]:
        assert self.learnt and sentence.evidence
        if not (sentence.evidence.taught and self.learnt["word"].size):
            return -inf, None
        whole, words = taught_cues(sentence)
        return float(log_odds(whole, self.learnt["sentence"])), log_odds(words, self.learnt["word"])

    def fit(self, corpus: Corpus) -> Arrays:
        shipped = read_arrays(PRETRAINED / "judge.npz")
        self.load(shipped | {"sentence": np.zeros(0), "word": np.zeros(0)})
        assert self.learnt
        trials = [pair for shard in corpus.trials(_TRIALS, _heard) for pair in shard]
        marks = [np.array(right_words(sentence, said)) for sentence, said in trials]
        spoken = np.array([bool(said) for _, said in trials], bool)
        # A true sentence that was mostly misheard may be refused or kept, so it teaches neither.
        true = spoken & np.array([mark.mean() >= _MOSTLY for mark in marks], bool)
        if not true.any():
            return self.learnt
        wholes, words = zip(*(taught_cues(sentence) for sentence, _ in trials))
        cues = np.array(wholes)
        weights = fit_logistic(cues[true | ~spoken], true[true | ~spoken])
        heard = np.array([self._by_ear(sentence)[0] for sentence, _ in trials])
        # A refusal costs every word, so few true sentences may be refused, even in these trials.
        odds = np.maximum(log_odds(cues, weights), np.where(heard < 0, -inf, 0))
        unheard = odds[true & (heard < 0)]
        if len(unheard):
            weights[-1] += np.clip(-np.quantile(unheard, _REFUSED), 0, _MOST_LENIENCY)
        kept = np.flatnonzero(spoken & (odds >= -_NEARLY))
        by_word = fit_logistic(*(np.concatenate([own[n] for n in kept]) for own in (words, marks)))
        self.load(shipped | {"sentence": weights, "word": by_word})
        return self.adapt(corpus)

    def adapt(self, corpus: Corpus) -> Arrays:
        """Ask for more, until nothing is accepted in the clips that have no text."""
        assert self.learnt
        learnt, false = dict(self.learnt), corpus.others(_heard)
        for key, judged in ("heard_sentence", self._by_ear), ("sentence", self._as_taught):
            best = max((judged(sentence)[0] for sentence, _ in false), default=-inf)
            if best > -_WARINESS:
                learnt[key] = learnt[key].copy()
                learnt[key][-1] -= min(best + _WARINESS, _MOST_WARINESS)
        return learnt


def _refusal(sentence: Sentence) -> Refusal:
    evidence = sentence.evidence
    assert evidence
    start, end = sentence.words[0].start, sentence.words[-1].end
    ear, lips = ear_of(evidence), lips_of(evidence)
    spoken = slice(evidence.spans[0].start, evidence.spans[-1].stop)
    if not lips or (ear and (ear.path - ear.silence)[spoken].mean() > 0):
        cut_short = len(sentence.words) > 1 and (not ear or ends_in_silence(evidence, ear))
        return Refusal(start, end, "not finished" if cut_short else "not understood")
    if lips.other[spoken].mean() < _UNFAMILIAR:
        return Refusal(start, end, "not heard, and the mouth is covered or has not been learnt")
    return Refusal(start, end, "not heard, and not seen clearly")


def _heard(utterances: list[Utterance]) -> list[Heard]:
    pairs = ((sentence, u.words) for u in utterances for sentence in u.inputs["words"].values)
    return [(sentence, said) for sentence, said in pairs if sentence.evidence]


def right_words(sentence: Sentence, said: tuple[str, ...]) -> list[bool]:
    right = [False] * len(sentence.words)
    matcher = SequenceMatcher(None, [word.word for word in sentence.words], said, autojunk=False)
    for first, _, size in matcher.get_matching_blocks():
        right[first : first + size] = [True] * size
    return right
