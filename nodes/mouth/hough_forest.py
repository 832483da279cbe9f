"""A Hough forest: patches go down trees of pixel-pair tests, and their leaves vote for a centre.

All trees share these arrays:

    roots    (trees,) the first node of each
    tests    (nodes, 5) channel, and y, x of two pixels of the patch
    limits   (nodes,) a patch takes the second child if the pixels' difference is above this
    children (nodes,) the first child, or ~leaf
    starts   (leaves + 1,) where each leaf's offsets begin
    offsets  (votes, 2) x, y from a patch's corner to the centre
    weights  (leaves,) p_m / |D_L|: the leaf's share of mouth patches, over its number of offsets
"""

import numpy as np

from lipflow.flow.kernel import kernel
from lipflow.flow.node import Arrays
from lipflow.nodes.imaging import blurred, peak, standardised

PATCH = 16
CHANNELS = 5


@kernel
def channels(image: np.ndarray) -> np.ndarray:
    """(CHANNELS, rows, columns): intensity, its two slopes, and their sizes."""
    level = blurred(standardised(image), 0.7)
    rows, columns = level.shape
    stack = np.zeros((CHANNELS, rows, columns), np.float32)
    for y in range(rows):
        above, below = level[max(y - 1, 0)], level[min(y + 1, rows - 1)]
        for x in range(columns):
            across = level[y, min(x + 1, columns - 1)] - level[y, max(x - 1, 0)]
            down = below[x] - above[x]
            stack[0, y, x], stack[1, y, x], stack[2, y, x] = level[y, x], across, down
            stack[3, y, x], stack[4, y, x] = abs(across), abs(down)
    return stack


class Forest:
    def __init__(self, arrays: Arrays) -> None:
        self.roots, self.children, self.starts, self.offsets, self.tests = (
            arrays[name].astype(np.int32)
            for name in ("roots", "children", "starts", "offsets", "tests")
        )
        self.limits, self.weights = (arrays[n].astype(np.float32) for n in ("limits", "weights"))
        self._places: dict[tuple[int, ...], np.ndarray] = {}
        nodes, inner = len(self.children), np.flatnonzero(self.children >= 0)
        if not (
            self.tests.shape == (nodes, 5)
            and self.limits.shape == (nodes,)
            and self.starts.shape == (len(self.weights) + 1,)
            and self.offsets.shape[1:] == (2,)
            and ((self.roots >= 0) & (self.roots < nodes)).all()
            and (self.children[inner] > inner).all()
            and ((self.children < nodes - 1) & (~self.children < len(self.weights))).all()
            and ((self.tests >= 0) & (self.tests < (CHANNELS, *[PATCH] * 4))).all()
            and ((self.starts >= 0) & (self.starts <= len(self.offsets))).all()
        ):
            raise ValueError("these arrays are not a Hough forest")

    def locate(self, images: np.ndarray, stride: int, sigma: float) -> np.ndarray:
        """(n, 3): x, y and height of the peak of each image's Hough image."""
        _, rows, columns = images.shape
        if (rows, columns) not in self._places:
            channel, y, x = self.tests[:, :1], self.tests[:, 1::2], self.tests[:, 2::2]
            self._places[rows, columns] = ((channel * rows + y) * columns + x).astype(np.uint32)
        return _locate(images, stride, sigma, self.roots, self._places[rows, columns], self.limits,
                       self.children, self.starts, self.offsets, self.weights)  # fmt: skip


@kernel
def _locate(
    images: np.ndarray,
    stride: int,
    sigma: float,
    roots: np.ndarray,
    places: np.ndarray,
    limits: np.ndarray,
    children: np.ndarray,
    starts: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    count, rows, columns = images.shape
    across, down = (columns - PATCH) // stride + 1, (rows - PATCH) // stride + 1
    corners = np.empty(across * down, np.uint32)
    for patch in range(len(corners)):
        corners[patch] = (patch // across * columns + patch % across) * stride
    peaks, nodes = np.zeros((count, 3)), np.empty(len(corners), np.int32)
    for index in range(count):
        pixels = channels(images[index]).ravel()
        hough = np.zeros((rows, columns), np.float32)
        for root in roots:
            nodes[:] = root
            descending = True
            while descending:  # all patches a level at a time, so that their loads overlap
                descending = False
                for patch in range(len(corners)):
                    node, corner = np.uint32(nodes[patch]), corners[patch]
                    child = children[node]
                    contrast = pixels[corner + places[node, 0]] - pixels[corner + places[node, 1]]
                    nodes[patch] = child + (contrast > limits[node]) if child >= 0 else nodes[patch]
                    descending |= child >= 0
            for patch in range(len(corners)):
                leaf = ~children[nodes[patch]]
                top, left = divmod(np.int64(corners[patch]), columns)
                for vote in range(starts[leaf], starts[leaf + 1]):
                    x, y = left + offsets[vote, 0], top + offsets[vote, 1]
                    if 0 <= x < columns and 0 <= y < rows:
                        hough[y, x] += weights[leaf]
        x_peak, y_peak, height = peak(blurred(hough, sigma))  # the Parzen window
        peaks[index, 0], peaks[index, 1], peaks[index, 2] = x_peak, y_peak, height / len(roots)
    return peaks
