"""The low frequencies of an image's two-dimensional cosine transform.

appearance: {use: dct, in: mouth.image}
"""

import numpy as np

from lipflow.flow.node import Node
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block, Stream
from lipflow.nodes.kinds import FEATURES, IMAGE


def dct_basis(size: int) -> np.ndarray:
    """The orthonormal DCT-II, one frequency a row."""
    frequency, position = np.ogrid[:size, :size]
    basis = np.cos(np.pi * frequency * (2 * position + 1) / (2 * size)) * np.sqrt(2 / size)
    basis[0] /= np.sqrt(2)
    return basis.astype(np.float32)


class Dct(Node):
    """Cosine coefficients of an image scaled to zero mean and unit variance, lowest first."""

    inputs = {"image": IMAGE}
    outputs = {"features": FEATURES}

    coefficients: int = param(24, "How many to keep. The constant one is left out.", 1, 1024)
    symmetric: bool = param(True, "Keep only those that a mirror leaves unchanged.")
    width: float = param(0.8, "The share of the image's width to use, about its middle.", 0.1, 1)
    height: float = param(0.6, "The same for its height.", 0.1, 1)

    def describe(self, image: Stream) -> Stream:
        top = round(image.shape[0] * (1 - self.height) / 2)
        left = round(image.shape[1] * (1 - self.width) / 2)
        rows, columns = image.shape[0] - 2 * top, image.shape[1] - 2 * left
        self.region = np.s_[:, top : top + rows, left : left + columns]
        down, across = np.mgrid[:rows, : columns : 2 if self.symmetric else 1].reshape(2, -1)
        if self.coefficients >= len(down):
            raise ValueError(f"its images have only {len(down) - 1} coefficients")
        kept = np.argsort(down**2 + across**2, kind="stable")[1 : self.coefficients + 1]
        self.down, self.across = down[kept], across[kept]
        self.left = dct_basis(rows)[: self.down.max() + 1]
        self.right = dct_basis(columns)[: self.across.max() + 1].T.copy()
        return Stream(FEATURES, (self.coefficients,), image.rate)

    def process(self, image: Block) -> Block:
        pixels = image.values[self.region].astype(np.float32)
        pixels -= pixels.mean((1, 2), keepdims=True)
        spread = np.sqrt(np.einsum("nij,nij->n", pixels, pixels) / pixels[0].size)
        coefficients = (self.left @ pixels @ self.right)[:, self.down, self.across]
        return image.with_values(coefficients / np.maximum(spread, 1e-3)[:, None])
