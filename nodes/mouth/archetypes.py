"""Matches a mouth image to archetypes, coarse to fine (Chandramohan and Silsbee, 1996, §3.2)."""

import numpy as np

from lipflow.flow.kernel import copy_into, kernel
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
        copy_into(lit[index].ravel(), relit(images[index]).ravel())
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
    side, total = len(image), np.float32(0)
    # One long loop is much faster than one a row. It skips the pixels that wrap round the edge.
    mine = archetype.ravel()[max(0, -down) * side + max(0, -across) :]
    theirs = image.ravel()[max(0, down) * side + max(0, across) :]
    width, last = np.int32(side - abs(across)), np.int32(side - 1)  # sides are powers of two
    for index in range((side - abs(down)) * side - abs(across)):
        difference = abs(mine[index] - theirs[index])
        total += difference if np.int32(np.int32(index) & last) < width else np.float32(0)
    return float(total) / ((side - abs(across)) * (side - abs(down)))


@kernel
def classify(archetypes: tuple, images: tuple, reach: int, kept: np.ndarray) -> np.ndarray:
    """For the pyramids of n images, (n, archetypes, 3): the shift in x and y, and the mismatch.

    The coarsest level is searched `reach` pixels each way and the others one. Only the best
    `kept[level]` archetypes are tried at each; the others' mismatch is infinite.
    """
    count = len(archetypes[0])
    matches, shifts = np.zeros((len(images[0]), count, 3)), np.zeros((count, 2), np.int64)
    errors, before = np.zeros(count), np.zeros(count)
    for index in range(len(matches)):
        shifts[:], errors[:] = 0, 0
        for level in range(LEVELS - 1, -1, -1):
            radius, image = reach if level == LEVELS - 1 else 1, images[level][index]
            before, errors = errors, before
            errors[:] = np.inf
            for _ in range(min(kept[level], count)):
                number = _least(before)
                before[number] = np.inf
                x, y = 2 * shifts[number, 0], 2 * shifts[number, 1]
                found = _best_shift(archetypes[level][number], image, x, y, radius)
                shifts[number, 0], shifts[number, 1], errors[number] = found
        for number in range(count):
            row = matches[index, number]
            row[0], row[1], row[2] = shifts[number, 0], shifts[number, 1], errors[number]
    return matches


@kernel
def _best_shift(
    archetype: np.ndarray, image: np.ndarray, x: int, y: int, radius: int
) -> tuple[int, int, float]:
    best = x, y, np.inf
    for down in range(y - radius, y + radius + 1):
        for across in range(x - radius, x + radius + 1):
            error = mismatch(archetype, image, across, down)
            if error < best[2]:
                best = across, down, error
    return best


@kernel
def _least(errors: np.ndarray) -> int:
    best = 0
    for number in range(len(errors)):
        best = number if errors[number] < errors[best] else best
    return best
