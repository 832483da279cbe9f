"""Grows a Hough forest from images whose mouth centres are known."""

from collections.abc import Sequence

import numpy as np

from lipflow.flow.kernel import kernel
from lipflow.flow.node import Arrays
from lipflow.nodes.mouth.hough_forest import CHANNELS, PATCH, channels

_MOST_JUDGED = 3000  # patches on which a node's candidate tests are compared
_LEAST_SHARE = 0.3  # of mouth patches, in a leaf that is worth the time its votes take


@kernel
def class_uncertainty(patches: float, positives: float) -> float:
    """Uc = |A| · entropy of the labels."""
    if positives == 0 or positives == patches:
        return 0.0
    share = positives / patches
    return -patches * (share * np.log(share) + (1 - share) * np.log(1 - share))


@kernel
def spatial_uncertainty(positives: float, x: float, y: float, squares: float) -> float:
    """Us = Σ ‖d - mean(d)‖², from the sums of the offsets and of their squares."""
    return squares - (x * x + y * y) / positives if positives else 0.0


@kernel
def _costs(
    contrasts: np.ndarray, limits: np.ndarray, facts: np.ndarray, spatial: bool, least: float
) -> np.ndarray:
    """The uncertainty left by each test. `facts` rows are 1, label, dx, dy and dx² + dy²."""
    costs = np.full(len(limits), np.inf)
    for test in range(len(limits)):
        sums = np.zeros((2, 5))
        for patch in range(len(facts)):
            side = int(contrasts[test, patch] > limits[test])
            for fact in range(5):
                sums[side, fact] += facts[patch, fact]
        if min(sums[0, 0], sums[1, 0]) >= least:
            costs[test] = 0.0
            for side in range(2):
                patches, positives, x, y, squares = sums[side]
                costs[test] += (spatial_uncertainty(positives, x, y, squares) if spatial
                                else class_uncertainty(patches, positives))  # fmt: skip
    return costs


def train_forest(
    images: Sequence[np.ndarray],
    centres: np.ndarray,
    *,
    trees: int = 10,
    depth: int = 15,
    leaf_size: int = 20,
    candidates: int = 300,
    patches: int = 20,
    reach: tuple[float, float] = (16, 12),
    votes: int = 16,
    seed: int = 0,
) -> Arrays:
    """The arrays of a `Forest`, from equally sized images and their (n, 2) centres.

    Each tree draws `patches` from every image. Those within `reach` of the centre, in x and y,
    are mouth patches. A leaf keeps at most `votes` of its offsets.
    """
    random = np.random.default_rng(seed)
    stacks = np.stack([channels(image) for image in images])
    _, _, rows, columns = stacks.shape
    pixels = stacks.ravel()
    roots, tests, limits, children, weights = [], [], [], [], []
    leaves: list[np.ndarray] = []

    def contrasts(tried: np.ndarray, corners: np.ndarray) -> np.ndarray:
        places = (tried[:, :1] * rows + tried[:, 1::2]) * columns + tried[:, 2::2]
        return pixels[places[:, :1] + corners] - pixels[places[:, 1:] + corners]

    def add_node() -> int:
        tests.append(np.zeros(5, int))
        limits.append(0.0)
        children.append(0)
        return len(children) - 1

    def grow(node: int, corners: np.ndarray, facts: np.ndarray, level: int) -> None:
        positive = facts[:, 1] > 0
        if level < depth and len(corners) >= 2 * leaf_size and positive.any():
            judged = random.permutation(len(corners))[:_MOST_JUDGED]
            tried = random.integers(0, (CHANNELS, *[PATCH] * 4), (candidates, 5))
            values = contrasts(tried, corners[judged])
            bounds = values[np.arange(candidates), random.integers(0, len(judged), candidates)]
            spatial = bool(positive.all() or random.random() < 0.5)
            costs = _costs(values, bounds, facts[judged], spatial, leaf_size)
            if np.isfinite(costs[best := int(costs.argmin())]):
                above = contrasts(tried[[best]], corners)[0] > bounds[best]
                first, second = add_node(), add_node()
                tests[node], limits[node], children[node] = tried[best], bounds[best], first
                grow(first, corners[~above], facts[~above], level + 1)
                grow(second, corners[above], facts[above], level + 1)
                return
        kept = votes if positive.mean() >= _LEAST_SHARE else 0
        children[node] = ~len(leaves)
        leaves.append(random.permutation(facts[positive, 2:4])[:kept])
        weights.append(positive.mean() / max(1, len(leaves[-1])))

    for _ in range(trees):
        image = np.repeat(np.arange(len(stacks)), patches)
        x, y = (random.integers(0, side - PATCH + 1, len(image)) for side in (columns, rows))
        offsets = centres[image] - np.column_stack([x, y])
        label = (abs(offsets - (PATCH - 1) / 2) <= reach).all(1)
        facts = np.column_stack([np.ones(len(image)), offsets, (offsets**2).sum(1)])
        facts = np.column_stack([np.ones(len(image)), facts * label[:, None]])
        roots.append(add_node())
        grow(roots[-1], (image * CHANNELS * rows + y) * columns + x, facts, 0)
    return {
        "roots": np.array(roots, np.int32),
        "tests": np.array(tests, np.int8),
        "limits": np.array(limits, np.float16),
        "children": np.array(children, np.int32),
        "starts": np.cumsum([0, *map(len, leaves)], dtype=np.int32),
        "offsets": np.concatenate(leaves).round().astype(np.int8),
        "weights": np.array(weights, np.float16),
    }
