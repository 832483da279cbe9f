"""Online boosting for tracking (Grabner and Bischof, 2006), on a window of fixed size.

A pool of Haar-like features gives the weak classifiers. Each selector keeps every one's weighted
error and picks its best; a sample's importance rises along the selectors while they get it wrong.
"""

from functools import cache

import numpy as np

from lipflow.flow.kernel import kernel
from lipflow.nodes.imaging import blurred, peak, standardised

SIDE = 24  # of the tracked box, in window pixels
MARGIN = 8  # around it; the furthest that it can move between frames
WINDOW = SIDE + 2 * MARGIN

_POOL, _SELECTORS = 96, 20
_MEMORY = 0.97  # of errors and feature means, per sample
_SURROUNDINGS = np.array([(0, 0), (1, 2), (2, 0), (0, 1), (2, 2), (1, 0), (0, 2), (2, 1)]) * MARGIN


@cache
def _haar_pool() -> np.ndarray:
    """(pool, 2, 4): two rectangles as left, top, right, bottom. A feature is their contrast."""
    random = np.random.default_rng(0)
    pool = []
    for _ in range(_POOL):
        width, height = random.integers(2, SIDE // 3 + 1, 2) * 2
        x, y = random.integers(0, SIDE - width + 1), random.integers(0, SIDE - height + 1)
        parts = [  # against the whole: an edge each way, a line each way, and a spot
            (0, 0, 2, 4), (0, 0, 4, 2), (1, 0, 3, 4), (0, 1, 4, 3), (1, 1, 3, 3),
        ]  # fmt: skip
        part = np.array(parts[random.integers(5)]) * (width, height, width, height) // 4
        pool.append([(x, y, x + width, y + height), part + np.array((x, y, x, y))])
    return np.array(pool, np.int64)


class Booster:
    """Learns what is in the middle of a window, and finds it in later ones."""

    def __init__(self, window: np.ndarray) -> None:
        self.pool = _haar_pool()
        self.means = np.zeros((2, _POOL), np.float32)  # of negative and of positive samples
        self.seen = np.zeros(2)
        self.wrong = np.full((_SELECTORS, _POOL), 0.1, np.float32)
        self.weighed = np.full(_SELECTORS, 0.2)
        self.chosen = np.zeros(_SELECTORS, np.int64)
        self.votes = np.zeros(_SELECTORS)
        for turn in range(4):
            self.learn(window, turn)

    def learn(self, window: np.ndarray, turn: int) -> None:
        """Update on the middle, and on the half of its surroundings whose turn it is."""
        _learn(window, _SURROUNDINGS[turn % 2 :: 2].copy(), self.pool, self.means, self.seen,
               self.wrong, self.weighed, self.chosen, self.votes)  # fmt: skip

    def locate(self, window: np.ndarray) -> tuple[float, float, float]:
        """The shift from the middle in x and y, and the confidence there, from -1 to 1."""
        return _locate(window, self.pool, self.means, self.chosen, self.votes)


@kernel
def _integral(window: np.ndarray) -> np.ndarray:
    image = standardised(window)
    sums = np.zeros((WINDOW + 1, WINDOW + 1), np.float32)
    for y in range(WINDOW):
        row = np.float32(0)
        for x in range(WINDOW):
            row += image[y, x]
            sums[y + 1, x + 1] = sums[y, x + 1] + row
    return sums


@kernel
def _haar(sums: np.ndarray, pool: np.ndarray, feature: int, x: int, y: int) -> float:
    contrast = 0.0
    for part in range(2):
        left, top = x + pool[feature, part, 0], y + pool[feature, part, 1]
        right, bottom = x + pool[feature, part, 2], y + pool[feature, part, 3]
        total = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
        contrast = total / ((right - left) * (bottom - top)) - contrast
    return contrast


@kernel
def _learn(
    window: np.ndarray,
    negatives: np.ndarray,
    pool: np.ndarray,
    means: np.ndarray,
    seen: np.ndarray,
    wrong: np.ndarray,
    weighed: np.ndarray,
    chosen: np.ndarray,
    votes: np.ndarray,
) -> None:
    sums = _integral(window)
    missed, taken = np.empty(_POOL, np.float32), np.empty(_POOL, np.bool_)
    for sample in range(len(negatives) + 1):
        label = int(sample == len(negatives))
        x, y = (MARGIN, MARGIN) if label else (negatives[sample, 0], negatives[sample, 1])
        seen[label] += 1
        gain = max(1 / seen[label], 1 - _MEMORY)
        for feature in range(_POOL):
            value = _haar(sums, pool, feature, x, y)
            means[label, feature] += gain * (value - means[label, feature])
            own, other = means[label, feature], means[1 - label, feature]
            missed[feature] = abs(value - own) + 0.1 > abs(value - other)  # with a margin
        importance = float(len(negatives)) if label else 1.0
        taken[:] = False
        for selector in range(_SELECTORS):
            weighed[selector] = _MEMORY * weighed[selector] + importance
            errors, best, least = wrong[selector], 0, np.inf
            for feature in range(_POOL):
                errors[feature] = _MEMORY * errors[feature] + importance * missed[feature]
            for feature in range(_POOL):
                if errors[feature] < least and not taken[feature]:
                    best, least = feature, errors[feature]
            error = min(max(least / weighed[selector], 0.02), 0.49)
            chosen[selector], taken[best] = best, True
            votes[selector] = 0.5 * np.log((1 - error) / error)
            importance = min(importance / (2 * (error if missed[best] else 1 - error)), 100.0)


@kernel
def _locate(
    window: np.ndarray, pool: np.ndarray, means: np.ndarray, chosen: np.ndarray, votes: np.ndarray
) -> tuple[float, float, float]:
    sums = _integral(window)
    reach = MARGIN - 2
    confidence = np.zeros((2 * reach + 1, 2 * reach + 1), np.float32)
    for selector in range(_SELECTORS):
        feature, vote = chosen[selector], votes[selector] / votes.sum()
        negative, positive = means[0, feature], means[1, feature]
        for y in range(2 * reach + 1):
            for x in range(2 * reach + 1):
                value = _haar(sums, pool, feature, x + MARGIN - reach, y + MARGIN - reach)
                confidence[y, x] += vote if abs(value - positive) < abs(value - negative) else -vote
    across, down, best = peak(blurred(confidence, 1.0))
    return across - reach, down - reach, best
