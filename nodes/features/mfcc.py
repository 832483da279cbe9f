"""Mel-frequency cepstral coefficients (Davis and Mermelstein, 1980), 100 times a second.

mfcc: {use: mfcc, in: clip.audio}
"""

import numpy as np

from lipflow.flow.parameters import param
from lipflow.flow.stream import Stream
from lipflow.nodes.features.dct import dct_basis
from lipflow.nodes.features.filterbank import RATE, Filterbank
from lipflow.nodes.kinds import FEATURES


class Mfcc(Filterbank):
    """The first cosine coefficients of the log mel spectrum."""

    bands: int = param(26, "Mel filters.", 2, 80)
    coefficients: int = param(13, "How many to keep, the overall level among them.", 1, 80)

    def describe(self, audio: Stream) -> Stream:
        super().describe(audio)
        if self.coefficients > self.bands:
            raise ValueError("there cannot be more coefficients than bands")
        self.basis = dct_basis(self.bands)[: self.coefficients]
        return Stream(FEATURES, (self.coefficients,), RATE)

    def measure(self, frames: np.ndarray) -> np.ndarray:
        return super().measure(frames) @ self.basis.T
