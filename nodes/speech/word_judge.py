"""Refuses what was not a sentence of the grammar, and calibrates each word's confidence.

words: {use: word-judge, in: search}
"""

from dataclasses import replace
from difflib import SequenceMatcher

import numpy as np

from lipflow.flow.node import Arrays, Node
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block, objects
from lipflow.nodes.corpus import Corpus, Utterance
from lipflow.nodes.kinds import WORDS
from lipflow.nodes.speech.sentence import Sentence

_TRIALS = 1400


def _word_cues(sentence: Sentence) -> np.ndarray:
    assert sentence.evidence is not None
    sure = np.array([word.confidence for word in sentence.words]).clip(1e-3, 1 - 1e-3)
    own = np.column_stack([np.log(sure / (1 - sure)), sentence.evidence])
    return np.hstack([own, np.broadcast_to(own.mean(0), own.shape), np.ones((len(own), 1))])


def _sentence_cues(sentence: Sentence) -> np.ndarray:
    own = _word_cues(sentence)
    own = own[:, : own.shape[1] // 2]
    return np.r_[own.mean(0), np.median(own, axis=0), own.min(0), 1]


def _logistic(
    cues: np.ndarray, truths: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Regression weights, the last for the constant cue. With one outcome, Laplace's rule."""
    from sklearn.linear_model import LogisticRegression

    if len(set(truths)) < 2:
        return np.r_[
            np.zeros(cues.shape[1] - 1), np.log((truths.sum() + 1) / ((~truths).sum() + 1))
        ]
    mean, spread = cues[:, :-1].mean(0), cues[:, :-1].std(0) + 1e-3
    fitted = LogisticRegression(C=0.5, max_iter=500).fit(
        (cues[:, :-1] - mean) / spread, truths, weights
    )
    slopes = fitted.coef_[0] / spread
    return np.r_[slopes, fitted.intercept_[0] - slopes @ mean]


class WordJudge(Node):
    """Judges each sentence by how well its path fitted, as learnt on held-out clips and nonsense."""

    inputs = outputs = {"words": WORDS}

    strictness: float = param(
        0.0, "Log-odds by which to refuse more; far below 0 refuses nothing.", -1e3, 1e3
    )

    def process(self, words: Block) -> Block:
        return words.with_values(objects([self._judged(sentence) for sentence in words.values]))

    def _judged(self, sentence: Sentence) -> Sentence:
        assert self.learnt
        if not (sentence.words and sentence.final and self.learnt["word"].size):
            return sentence
        if _sentence_cues(sentence) @ self.learnt["sentence"] < self.strictness:
            return Sentence(())
        chances = 0.5 + 0.5 * np.tanh(_word_cues(sentence) @ self.learnt["word"] / 2)
        return Sentence(
            tuple(replace(w, confidence=c) for w, c in zip(sentence.words, chances.tolist()))
        )

    def fit(self, corpus: Corpus) -> Arrays:
        heard = [pair for shard in corpus.trials(_TRIALS, _heard) for pair in shard]
        marks = [np.array(_right(sentence, said)) for sentence, said in heard]
        # A true sentence that was mostly misheard may be refused or kept.
        cases = [
            (s, bool(said))
            for (s, said), mark in zip(heard, marks)
            if not said or mark.mean() >= 0.5
        ]
        if not any(truth for _, truth in cases):
            return {"sentence": np.zeros(0), "word": np.zeros(0)}
        cues, truths = (
            np.array([_sentence_cues(s) for s, _ in cases]),
            np.array([truth for _, truth in cases]),
        )
        sentence = _logistic(cues, truths, np.where(truths, 4.0, 1.0))  # a refusal costs every word
        kept = [
            n for n, (s, said) in enumerate(heard) if said and _sentence_cues(s) @ sentence >= -2
        ]
        words = np.concatenate([_word_cues(heard[n][0]) for n in kept])
        return {
            "sentence": sentence,
            "word": _logistic(words, np.concatenate([marks[n] for n in kept])),
        }


def _heard(utterances: list[Utterance]) -> list[tuple[Sentence, tuple[str, ...]]]:
    return [
        (s, u.words) for u in utterances for s in u.inputs["words"].values if s.words and s.final
    ]


def _right(sentence: Sentence, said: tuple[str, ...]) -> list[bool]:
    right = [False] * len(sentence.words)
    matcher = SequenceMatcher(None, [word.word for word in sentence.words], said, autojunk=False)
    for first, _, size in matcher.get_matching_blocks():
        right[first : first + size] = [True] * size
    return right
