"""Small compiled operations on images, which several nodes' kernels share."""

import numpy as np

from lipflow.flow.kernel import kernel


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
def blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    """Gaussian blur of a float32 image, with its edge repeated."""
    rows, columns = image.shape
    radius = int(3 * sigma + 0.5)
    taps = np.empty(2 * radius + 1, np.float32)
    total = 0.0
    for tap in range(len(taps)):
        taps[tap] = np.exp(-0.5 * ((tap - radius) / sigma) ** 2)
        total += taps[tap]
    result = np.zeros((rows, columns), np.float32)
    line = np.empty(columns + 2 * radius, np.float32)
    middle = line[radius : radius + columns]
    for y in range(rows):
        line[:] = 0
        for tap in range(len(taps)):
            source, weight = image[min(max(y + tap - radius, 0), rows - 1)], taps[tap]
            for x in range(columns):
                middle[x] += weight * source[x]
        line[:radius], line[radius + columns :] = middle[0], middle[-1]
        target = result[y]
        for tap in range(len(taps)):
            source, weight = line[tap : tap + columns], np.float32(taps[tap] / total**2)
            for x in range(columns):
                target[x] += weight * source[x]
    return result


@kernel
def bilinear(image: np.ndarray, x: float, y: float) -> float:
    """The value between pixels; beyond the image, that at its edge."""
    x = min(x, image.shape[1] - 1.001) if x > 0 else 0.0
    y = min(y, image.shape[0] - 1.001) if y > 0 else 0.0
    left, top = int(x), int(y)
    across, down = x - left, y - top
    upper = image[top, left] * (1 - across) + image[top, left + 1] * across
    lower = image[top + 1, left] * (1 - across) + image[top + 1, left + 1] * across
    return upper * (1 - down) + lower * down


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
