"""Fits the weights by which the ear's sentences are judged under any grammar.

Run it after tools/build_ear.py, whose labels it reads. It learns from talkers left out of the ear.
"""

import numpy as np
from datasets import ROOT
from ear.trials import heard_phrases, trials

from lipflow.nodes.neural.logistic import fit_logistic, log_odds
from lipflow.nodes.search.cues import ear_of, ends_in_silence, heard_cues
from lipflow.nodes.speech.word_judge import right_words

PHRASES = 600
KEPT = 0.965  # the share of true trials that are accepted, in all but the loudest noise
# How often each counts. Talk and noise go on all day, but a command with one wrong word is rare.
TRUE, UNRELATED, NEAR_MISS = 3, 6, 1
CONFUSABLE = ("has it", "has its like")


def _exposure(sentence, trial):
    unrelated = trial.sort in ("lacks it", "slots") or not trial.said or len(sentence.words) == 1
    return UNRELATED if unrelated else NEAR_MISS


def fitted(tried):
    found = [(sentence, trial) for trial in tried for sentence in trial.sentences]
    found = [(sentence, trial) for sentence, trial in found if ear_of(sentence.evidence)]
    found = [
        (s, trial) for s, trial in found if not ends_in_silence(s.evidence, ear_of(s.evidence))
    ]
    wholes, words = zip(*(heard_cues(s, ear_of(s.evidence)) for s, _ in found))
    cues, true = np.array(wholes), np.array([s.text.split() == [*t.said] for s, t in found])
    # A near miss under a grammar that has the sentence, or a part between pauses, teaches neither.
    clear = true | [trial.sort not in (*CONFUSABLE, "a part of it") for _, trial in found]
    counts = clear * np.where(true, TRUE, [_exposure(*pair) for pair in found])
    weights = fit_logistic(cues.repeat(counts, 0), true.repeat(counts))
    audible = true & [trial.condition != "din" for _, trial in found]
    weights[-1] -= np.quantile(log_odds(cues[audible], weights), 1 - KEPT)
    accepted = log_odds(cues, weights) >= 0
    for sort in dict.fromkeys(trial.sort for trial in tried):
        for condition in dict.fromkeys(trial.condition for trial in tried):
            own = np.array([(t.sort, t.condition) == (sort, condition) for _, t in found])
            count = sum((t.sort, t.condition) == (sort, condition) for t in tried) or 1
            right, wrong = ((own & accepted & (true == truth)).sum() / count for truth in (1, 0))
            print(f"{sort}, {condition}: {right:.1%} right, {wrong:.1%} false")
    # Confidence is for words of sentences that are accepted, under grammars that have the sentence.
    kept = [n for n, (_, trial) in enumerate(found) if accepted[n] and trial.sort in CONFUSABLE]
    marks = np.concatenate([right_words(found[n][0], found[n][1].said) for n in kept])
    by_word = fit_logistic(np.concatenate([words[n] for n in kept]), marks)
    return {"heard_sentence": weights, "heard_word": by_word}


if __name__ == "__main__":
    np.savez(ROOT / "nodes/pretrained/judge.npz", **fitted(list(trials(heard_phrases(PHRASES)))))
