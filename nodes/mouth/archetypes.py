"""Matches a mouth image to archetypes, coarse to fine (Chandramohan and Silsbee, 1996, §3.2)."""

import numpy as np

from lipflow.flow.kernel import kernel
from lipflow.nodes.imaging import standardised

SIDE = 64  # of the images that templates are made for
LEVELS = 3


@kernel
def relit(image: np.ndarray) -> np.ndarray:
    """The two lighting normalisations: remove the best-fitting plane, then normalise contrast."""
    result = image.astype(np.float32)
    ramp = np.arange(len(image)).astype(np.float32) - np.float32((len(image) - 1) / 2)
    across = down = norm = np.float32(0)
    for y in range(len(image)):
        norm += ramp[y] * ramp[y] * np.float32(len(image))
        for x in range(len(image)):
            across += result[y, x] * ramp[x]
            down += result[y, x] * ramp[y]
    across, down = across / norm, down / norm
    for y in range(len(image)):
        for x in range(len(image)):
            result[y, x] -= across * ramp[x] + down * ramp[y]
    return standardised(result)


@kernel
def relit_all(images: np.ndarray) -> np.ndarray:
    lit = np.empty(images.shape, np.float32)
    for index in range(len(images)):
        source, target = relit(images[index]).ravel(), lit[index].ravel()
        for pixel in range(len(source)):
            target[pixel] = source[pixel]
    return lit


_Y, _X = np.mgrid[:SIDE, :SIDE] - (SIDE - 1) / 2
_FOCUS = np.exp(-(((_X / 27) ** 2 + (_Y / 16) ** 2) ** 2)).astype(np.float32)


def focused(lit: np.ndarray) -> np.ndarray:
    """(n, SIDE, SIDE) faded towards the rim, where noses and beards would decide the class."""
    flat, weights = lit.reshape(len(lit), -1), _FOCUS.ravel()
    faded = flat - (flat @ weights / weights.sum())[:, None]
    faded *= weights
    faded /= np.sqrt(np.einsum("ij,ij->i", faded, faded) / SIDE**2 + 1e-6)[:, None]
    return faded.reshape(lit.shape)


@kernel
def halved(images: np.ndarray) -> np.ndarray:
    """Equation 1, on (n, side, side): each pixel is the mean of four."""
    result = np.empty((len(images), images.shape[1] // 2, images.shape[2] // 2), np.float32)
    for index in range(len(images)):
        for y in range(result.shape[1]):
            upper, lower = images[index, 2 * y], images[index, 2 * y + 1]
            for x in range(result.shape[2]):
                total = upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]
                result[index, y, x] = total * np.float32(0.25)
    return result


def pyramid(images: np.ndarray) -> tuple[np.ndarray, ...]:
    """From the finest level to the coarsest."""
    levels = [images]
    while len(levels) < LEVELS:
        levels.append(halved(levels[-1]))
    return tuple(levels)


@kernel
def mismatch(archetype: np.ndarray, image: np.ndarray, across: int, down: int) -> float:
    """Equation 2: the mean absolute difference where they overlap, with the archetype moved."""
    side = len(image)
    width, total = np.uint64(side - abs(across)), np.float32(0)
    mine, theirs = np.uint64(max(0, -across)), np.uint64(max(0, across))
    for row in range(side - abs(down)):
        y, v = np.uint64(row + max(0, -down)), np.uint64(row + max(0, down))
        for x in range(width):
            total += abs(archetype[y, mine + x] - image[v, theirs + x])
    return float(total) / ((side - abs(across)) * (side - abs(down)))


@kernel
def classify(archetypes: tuple, images: tuple, reach: int, kept: np.ndarray) -> np.ndarray:
    """For the pyramids of n images, (n, 4): the class, its shift in x and y, and the mismatch.

    The coarsest level is searched `reach` pixels each way and the others one. Only the best
    `kept[level]` archetypes are tried at each.
    """
    count = len(archetypes[0])
    matches, tried = np.zeros((len(images[0]), 4)), np.zeros((count, 3))
    for index in range(len(matches)):
        tried[:] = 0
        for level in range(LEVELS - 1, -1, -1):
            radius, image = reach if level == LEVELS - 1 else 1, images[level][index]
            before = tried[:, 2].copy()
            for number in range(count):
                tried[number, 2] = np.inf
                rank = (before[:number] <= before[number]).sum() + (
                    before[number:] < before[number]
                ).sum()
                if rank >= kept[level]:
                    continue
                x, y = 2 * int(tried[number, 0]), 2 * int(tried[number, 1])
                for down in range(y - radius, y + radius + 1):
                    for across in range(x - radius, x + radius + 1):
                        error = mismatch(archetypes[level][number], image, across, down)
                        if error < tried[number, 2]:
                            tried[number, 0], tried[number, 1], tried[number, 2] = (
                                across,
                                down,
                                error,
                            )
        best = np.argmin(tried[:, 2])
        matches[index, 0] = best
        for column in range(3):
            matches[index, column + 1] = tried[best, column]
    return matches
