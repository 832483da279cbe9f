"""A learnt detector for each point of a template, which says where nearby its edge may be.

The paper draws segments to one type of edge. Here the types are learnt, since lip against teeth,
lip against darkness and the seam of a shut mouth all look different.
"""

import numpy as np

from lipflow.flow.kernel import copy_into, kernel
from lipflow.nodes.descent import CHANNELS, edge_channels
from lipflow.nodes.mouth.archetypes import SIDE

CELL = 2  # pixels between the places that are tried
SHAPE = (8, 4 * CHANNELS)  # a detector's rows of cells, and its numbers in each

_REACH = 4  # cells each way from a point's default place
_TRIED = 2 * _REACH + 1
_ABOVE, _BEFORE = _REACH + SHAPE[0] // 2, _REACH + SHAPE[1] // CHANNELS // 2  # cells of margin
_ROWS, _WIDTH, _SIZE = 2 * _REACH + SHAPE[0], SHAPE[1], SHAPE[0] * SHAPE[1]
_SUREST, _SLIGHT = 300.0, 1e-3  # a score whose exponential is finite; a miss that teaches nothing
_PASSES, _RATE, _DECAY = 3, 0.02, 2e-3


@kernel
def edge_map(lit: np.ndarray) -> np.ndarray:
    """The image's edge channels in rows, with a blank margin for detectors to hang over."""
    channels = edge_channels(lit)
    cells = len(channels)
    framed = np.zeros((cells + 2 * _ABOVE, (cells + 2 * _BEFORE) * CHANNELS), np.float32)
    for y in range(cells):
        copy_into(framed[y + _ABOVE, _BEFORE * CHANNELS :], channels[y].ravel())
    return framed


@kernel
def _cell(position: float) -> int:
    return min(max(round((position + 0.5) / CELL), 0), SIDE // CELL)


@kernel
def _strips(edges: np.ndarray, x: float, y: float, strips: np.ndarray) -> tuple[float, float]:
    """Fills in what lies under each column of places around a point, and gives the first place.

    A detector then meets one run of numbers at any place, which is far quicker than eight rows.
    """
    left, top = _cell(x), _cell(y)
    for column in range(_TRIED):
        for row in range(_ROWS):
            source, first = np.uint64(top + row), np.uint64((left + column) * CHANNELS)
            for index in range(_WIDTH):
                value = edges[source, first + np.uint64(index)]
                strips[column, np.uint64(row * _WIDTH + index)] = value
    return CELL * (left - _REACH) - 0.5, CELL * (top - _REACH) - 0.5


@kernel
def _weigh(strips: np.ndarray, detector: np.ndarray, chances: np.ndarray) -> None:
    total = 0.0
    for y in range(_TRIED):
        for x in range(_TRIED):
            score = np.float32(0)
            for index in range(_SIZE):
                score += detector[index] * strips[x, np.uint64(y * _WIDTH + index)]
            chances[y, x] = np.exp(min(max(float(score), -_SUREST), _SUREST))
            total += chances[y, x]
    for y in range(_TRIED):
        for x in range(_TRIED):
            chances[y, x] /= total


@kernel
def edge_chances(
    edges: np.ndarray, start: np.ndarray, detectors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each point, the chance of each place in a square, and x and y of the square's first."""
    chances, firsts = np.empty((len(start), _TRIED, _TRIED)), np.empty((len(start), 2))
    strips = np.empty((_TRIED, _ROWS * _WIDTH), np.float32)
    for n in range(len(start)):
        firsts[n, 0], firsts[n, 1] = _strips(edges, start[n, 0], start[n, 1], strips)
        _weigh(strips, detectors[n].ravel(), chances[n])
    return chances, firsts


@kernel
def _practise(
    lit: np.ndarray, starts: np.ndarray, truths: np.ndarray, order: np.ndarray, learnt: np.ndarray
) -> None:
    """Stochastic descent on cross-entropy. A true place is shared among the four around it."""
    strips, chances = np.empty((_TRIED, _ROWS * _WIDTH), np.float32), np.empty((_TRIED, _TRIED))
    for step, image in enumerate(order):
        edges, rate = edge_map(lit[image]), _RATE * (1 - step / len(order))
        for n in range(len(learnt)):
            detector = learnt[n].ravel()
            left, top = _strips(edges, starts[image, n, 0], starts[image, n, 1], strips)
            _weigh(strips, detector, chances)
            across = min(max((truths[image, n, 0] - left) / CELL, 0), _TRIED - 1)
            down = min(max((truths[image, n, 1] - top) / CELL, 0), _TRIED - 1)
            for index in range(_SIZE):
                detector[index] *= np.float32(1 - rate * _DECAY)
            for y in range(_TRIED):
                for x in range(_TRIED):
                    miss = max(0, 1 - abs(x - across)) * max(0, 1 - abs(y - down)) - chances[y, x]
                    push = np.float32(rate * miss)
                    for index in range(_SIZE if abs(miss) > _SLIGHT else 0):
                        detector[index] += push * strips[x, np.uint64(y * _WIDTH + index)]


def learn_detectors(
    lit: np.ndarray, starts: np.ndarray, contours: np.ndarray, classes: np.ndarray, count: int
) -> np.ndarray:
    """(count, points, *SHAPE). Each class's start from those that suit all the images."""
    random, shared = np.random.default_rng(0), np.zeros((starts.shape[1], *SHAPE), np.float32)
    first, order = random.integers(len(lit), size=(2, _PASSES * len(lit)))
    _practise(lit, starts, contours, first, shared)
    detectors = np.array([shared] * count)
    for number, own in enumerate(detectors):
        _practise(lit, starts, contours, order[classes[order] == number], own)
    return detectors
