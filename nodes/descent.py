"""Moves points onto what they mark, by learnt steps (Xiong and De la Torre's supervised descent).

Each step is a linear function of the edges sampled around the points, so it can learn that an edge
may be bright on either side, and that points move together.
"""

import numpy as np

from lipflow.flow.kernel import kernel
from lipflow.nodes.imaging import blurred

CHANNELS = 8


@kernel
def edge_channels(image: np.ndarray) -> np.ndarray:
    """(rows / 2, columns / 2, CHANNELS): edges in six directions, darkness and brightness.

    `image` is float32, with zero mean and unit variance.
    """
    rows, columns = image.shape[0] // 2, image.shape[1] // 2
    lines = np.zeros((2, CHANNELS // 2, 2 * columns), np.float32)
    pooled = np.empty((rows, columns * CHANNELS), np.float32)
    half, sine = np.float32(0.5), np.float32(0.866)
    for y in range(2 * rows):
        above, level, below = image[max(y - 1, 0)], image[y], image[min(y + 1, 2 * rows - 1)]
        line = lines[y % 2]
        for x in range(2 * columns - 2):
            across, down = level[x + 2] - level[x], below[x + 1] - above[x + 1]
            gain = np.float32(1) / np.sqrt(np.sqrt(across * across + down * down) + np.float32(0.1))
            line[0, x + 1] = down * gain
            line[1, x + 1] = (half * down + sine * across) * gain
            line[2, x + 1] = (half * down - sine * across) * gain
            line[3, x + 1] = level[x + 1] * np.float32(0.3)
        if y % 2:
            _pool(lines, pooled[y // 2])
    return blurred(pooled, 0.8, CHANNELS).reshape(rows, columns, CHANNELS)


@kernel
def _pool(lines: np.ndarray, row: np.ndarray) -> None:
    """Sum each 2×2 square of two rows: what is above zero to one channel, the rest to the next."""
    zero = np.float32(0)
    for x in range(len(row) // CHANNELS):
        for pair in range(CHANNELS // 2):
            a, b = lines[0, pair, 2 * x], lines[0, pair, 2 * x + 1]
            c, d = lines[1, pair, 2 * x], lines[1, pair, 2 * x + 1]
            plus = max(a, zero) + max(b, zero) + max(c, zero) + max(d, zero)
            row[x * CHANNELS + 2 * pair] = plus
            row[x * CHANNELS + 2 * pair + 1] = plus - (a + b + c + d)


@kernel
def sample_edges(channels: np.ndarray, points: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The channels at (points, samples, 2) offsets, of unit length for each point, and then a 1."""
    size = offsets.shape[1] * CHANNELS
    features = np.ones(len(points) * size + 1, np.float32)
    for point in range(len(points)):
        own = features[point * size : (point + 1) * size]
        for sample in range(offsets.shape[1]):
            x = (points[point, 0] + offsets[point, sample, 0] - 0.5) / 2
            y = (points[point, 1] + offsets[point, sample, 1] - 0.5) / 2
            x = min(x, channels.shape[1] - 1.001) if x > 0 else 0.0
            y = min(y, channels.shape[0] - 1.001) if y > 0 else 0.0
            left, top = np.uint64(x), np.uint64(y)
            right, bottom = left + np.uint64(1), top + np.uint64(1)
            across, down = np.float32(x - left), np.float32(y - top)
            for c in range(CHANNELS):
                a, b = channels[top, left, c], channels[bottom, left, c]
                a += across * (channels[top, right, c] - a)
                b += across * (channels[bottom, right, c] - b)
                own[np.uint64(sample * CHANNELS + c)] = a + down * (b - a)
        squares = np.float32(0.5)
        for index in range(size):
            squares += own[index] * own[index]
        gain = np.float32(1) / np.sqrt(squares)
        for index in range(size):
            own[index] *= gain
    return features


@kernel
def descend(
    channels: np.ndarray, start: np.ndarray, offsets: np.ndarray, steps: np.ndarray
) -> np.ndarray:
    """The points after (stages, 2 × points, features) steps. Each stage has its own offsets."""
    points = start.copy()
    for stage in range(len(steps)):
        features = sample_edges(channels, points, offsets[stage])
        for row in range(2 * len(points)):
            weights, move = steps[stage, row], np.float32(0)
            for index in range(len(features)):
                move += weights[index] * features[index]
            points[row // 2, row % 2] += move
    return points
