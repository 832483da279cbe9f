"""Word error rates."""

from collections.abc import Sequence

import numpy as np

Pair = tuple[str | None, str | None]  # said and recognised; None for an insertion or a deletion

_BATCH = 200  # permutations at a time


def word_errors(said: Sequence[str], heard: Sequence[str]) -> list[Pair]:
    """The fewest substitutions, deletions and insertions that turn `said` into `heard`."""
    steps, words = np.arange(len(heard) + 1), np.array(list(heard), object)
    costs = np.empty((len(said) + 1, len(steps)), np.int32)
    costs[0] = steps
    for row, word in enumerate(said, 1):
        above = costs[row - 1]
        best = np.append(row, np.minimum(above[1:] + 1, above[:-1] + (words != word)))
        costs[row] = np.minimum.accumulate(best - steps) + steps  # insertions run along the row
    errors: list[Pair] = []
    row, column = len(said), len(heard)
    while row or column:
        cost = costs[row, column]
        differ = bool(row and column) and said[row - 1] != heard[column - 1]
        if row and column and cost == costs[row - 1, column - 1] + differ:
            row, column = row - 1, column - 1
            if differ:
                errors.append((said[row], heard[column]))
        elif row and cost == costs[row - 1, column] + 1:
            row -= 1
            errors.append((said[row], None))
        else:
            column -= 1
            errors.append((None, heard[column]))
    return errors[::-1]


def interval(errors: Sequence[int], words: Sequence[int]) -> tuple[float, float]:
    """A 95% interval for the error rate, from each clip's counts.

    Errors come in bunches, so this is Wilson's interval on the number of independent words that
    would give the variance seen between clips (Kish's effective sample size).
    """
    wrong, said = np.array(errors, float), np.array(words, float)
    total = max(said.sum(), 1)
    rate = wrong.sum() / total
    variance = ((wrong - rate * said) ** 2).sum() / total**2
    if rate >= 1:
        half = 1.96 * variance**0.5
        return max(0.0, min(rate - half, 1 - 3 / total)), rate + half
    size = min(total, rate * (1 - rate) / variance) if variance > 0 else total
    pull = 1.96**2 / size
    half = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    return max(0.0, (rate + pull / 2 - half) / (1 + pull)), (rate + pull / 2 + half) / (1 + pull)


def paired(more: Sequence[float], words: Sequence[int]) -> tuple[float, tuple[float, float], float]:
    """From how many more errors one model makes than another in each clip: the difference in
    their rates, its 95% interval by Student's t, and p by a permutation test of the signs.
    """
    from scipy import stats

    extra, said = np.array(more, float), np.array(words, float)
    difference, count = extra.sum() / said.sum(), len(extra)
    spread = np.sqrt(((extra - difference * said) ** 2).sum() * count / (count - 1)) / said.sum()
    half = stats.t.ppf(0.975, count - 1) * spread
    differing = np.append(extra[extra != 0], [0, 0])  # it wants at least two
    test = stats.permutation_test(
        [differing], np.sum, permutation_type="samples", batch=_BATCH, random_state=0
    )
    return (
        float(difference),
        (float(difference - half), float(difference + half)),
        float(test.pvalue),
    )
