"""Learns a template set from mouth images and their contours."""

from collections.abc import Callable

import cv2
import numpy as np

from lipflow.nodes.mouth.archetypes import LEVELS, SIDE, classify, focused, pyramid, relit_all
from lipflow.nodes.mouth.edge_detectors import learn_detectors
from lipflow.nodes.mouth.template import POINTS, Template

_CORNER = POINTS // 2
_DEPTHS = np.array([0.25, 0.5, 0.75])  # down the cavity: upper teeth, tongue, lower teeth
_SHADE = 1.5  # how much their shades count beside the shape
_PAIRS = np.array([
    *((point, (point + 1) % POINTS) for point in range(POINTS)),
    *((point, POINTS - point) for point in range(1, _CORNER)),
    (0, _CORNER),
])  # fmt: skip


def learn_templates(
    images: np.ndarray,
    contours: np.ndarray,
    count: int,
    reach: int = 2,
    learn_edges: Callable[..., np.ndarray] = learn_detectors,
) -> list[Template]:
    """`count` templates, from closed to open, from (n, SIDE, SIDE) and (n, 12, 2)."""
    lit = relit_all(images)
    clusters = _clusters(lit, contours, count)
    # Each archetype is its cluster's mean, with every mouth first moved to the same place.
    centres = contours.mean(1)
    moves = centres.mean(0) - centres
    archetypes = np.array([
        np.mean([_moved(lit[n], moves[n]) for n in np.flatnonzero(clusters == k)], axis=0)
        for k in range(clusters.max() + 1)
    ])  # fmt: skip
    archetypes = relit_all(archetypes)
    # A template serves the images that the classifier sends to it, rightly or not.
    kept = np.full(LEVELS, count)
    matches = classify(pyramid(focused(archetypes)), pyramid(focused(lit)), reach, kept)
    classes = matches[..., -1].argmin(1)
    shifts = matches[np.arange(len(lit)), classes, None, :2]
    shapes = [(contours + moves[:, None])[clusters == k] for k in range(len(archetypes))]
    defaults = np.array([shape.mean(0) for shape in shapes])
    starts = defaults[classes] + shifts
    profiles = learn_edges(lit, starts, contours, classes, len(archetypes))
    return [
        Template(archetypes[k], defaults[k], _CORNER, _springs(shapes[k]), profiles[k])
        for k in range(len(archetypes))
    ]


def _clusters(lit: np.ndarray, contours: np.ndarray, count: int) -> np.ndarray:
    """By height, width and what shows inside. Whole images would cluster by whose they are."""
    from sklearn.cluster import KMeans

    heights = contours[:, 9, 1] - contours[:, 3, 1]
    widths = contours[:, _CORNER, 0] - contours[:, 0, 0]
    upper, lower = contours[:, None, 2:5], contours[:, None, 10:7:-1]
    inside = upper + _DEPTHS[:, None, None] * (lower - upper)
    x, y = inside.round().astype(int).clip(0, SIDE - 1).T
    shades = lit[np.arange(len(lit)), y, x].mean(0).T
    shades *= (heights[:, None] / 4).clip(0, 1)  # a shut mouth has no cavity
    traits = np.column_stack([4 * np.sqrt(heights.clip(0)), 0.3 * widths, _SHADE * shades])
    count = min(count, len(np.unique(traits, axis=0)))
    means = KMeans(count, n_init=3, random_state=0).fit(traits)
    return means.cluster_centers_[:, 0].argsort().argsort()[means.labels_]


def _moved(image: np.ndarray, move: np.ndarray) -> np.ndarray:
    shift = np.column_stack([np.eye(2), move])
    return cv2.warpAffine(image, shift, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)


def _springs(shapes: np.ndarray) -> np.ndarray:
    """The less a spring stretches within the cluster, the stronger it is."""
    stretch = (shapes[:, _PAIRS[:, 0]] - shapes[:, _PAIRS[:, 1]]).var(0).sum(1)
    return np.column_stack([_PAIRS, 1 / (stretch + 0.5)])
