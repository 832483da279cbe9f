"""Small compiled operations on images, which several nodes' kernels share."""

import numpy as np

from lipflow.flow.kernel import copy_into, kernel


@kernel
def standardised(image: np.ndarray) -> np.ndarray:
    """Zero mean and unit variance, as float32. A flat image gives zeros."""
    result = image.astype(np.float32)
    flat = result.ravel()
    total, squares = np.float32(0), np.float32(0)
    for index in range(len(flat)):
        total += flat[index]
    mean = total / np.float32(len(flat))
    for index in range(len(flat)):
        flat[index] -= mean
        squares += flat[index] * flat[index]
    gain = np.float32(1 / np.sqrt(squares / len(flat) + 1e-3))
    for index in range(len(flat)):
        flat[index] *= gain
    return result


@kernel
def blurred(image: np.ndarray, sigma: float, channels: int = 1) -> np.ndarray:
    """Gaussian blur of a float32 image, with its edge repeated. Rows may interleave `channels`."""
    rows, columns = image.shape
    radius = int(3 * sigma + 0.5)
    taps, total = np.empty(2 * radius + 1, np.float32), 0.0
    for tap in range(len(taps)):
        taps[tap] = np.exp(-0.5 * ((tap - radius) / sigma) ** 2)
        total += taps[tap]
    # With a border, the image is one long line, and each tap is one long loop.
    border = radius * channels
    width = columns + 2 * border
    padded = np.empty((rows + 2 * radius, width), np.float32)
    for y in range(len(padded)):
        source, target = image[min(max(y - radius, 0), rows - 1)], padded[y]
        copy_into(target[border:], source)
        for x in range(border - 1, -1, -1):
            target[x] = target[x + channels]
            target[width - 1 - x] = target[width - 1 - x - channels]
    line = _filtered(_filtered(padded.ravel(), taps, total, width), taps, total, channels)
    result = np.empty((rows, columns), np.float32)
    for y in range(rows):
        copy_into(result[y], line[y * width : y * width + columns])
    return result


@kernel
def _filtered(line: np.ndarray, taps: np.ndarray, total: float, spacing: int) -> np.ndarray:
    """The weighted means of samples `spacing` apart. The taps are symmetric."""
    radius = len(taps) // 2
    result = np.empty(len(line) - 2 * radius * spacing, np.float32)
    middle, weight = line[radius * spacing :], np.float32(taps[radius] / total)
    for index in range(len(result)):
        result[index] = weight * middle[index]
    for tap in range(radius):
        before, after = line[tap * spacing :], line[(2 * radius - tap) * spacing :]
        weight = np.float32(taps[tap] / total)
        for index in range(len(result)):
            result[index] += weight * (before[index] + after[index])
    return result


@kernel
def bilinear(image: np.ndarray, x: float, y: float) -> tuple[float, float, float]:
    """The value between pixels, and its slopes in x and y. Beyond the image, those at its edge."""
    x = min(x, image.shape[1] - 1.001) if x > 0 else 0.0
    y = min(y, image.shape[0] - 1.001) if y > 0 else 0.0
    left, top = np.uint32(x), np.uint32(y)  # unsigned, so that indexing checks no signs
    right, bottom = np.uint32(left + 1), np.uint32(top + 1)
    across, down = x - left, y - top
    upper, lower = image[top, right] - image[top, left], image[bottom, right] - image[bottom, left]
    above, below = image[top, left] + across * upper, image[bottom, left] + across * lower
    return above + down * (below - above), upper + down * (lower - upper), below - above


@kernel
def peak(image: np.ndarray) -> tuple[float, float, float]:
    """x, y and value of the maximum, placed between pixels by a parabola each way."""
    y, x = divmod(np.argmax(image), image.shape[1])
    top = image[y, x]
    across = down = 0.0
    if 0 < x < image.shape[1] - 1:
        before, after = image[y, x - 1], image[y, x + 1]
        across = (after - before) / (2 * (2 * top - before - after) + 1e-20)
    if 0 < y < image.shape[0] - 1:
        before, after = image[y - 1, x], image[y + 1, x]
        down = (after - before) / (2 * (2 * top - before - after) + 1e-20)
    return x + across, y + down, top + 0.0
