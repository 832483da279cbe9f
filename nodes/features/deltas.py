"""Features with their slopes over time.

sound: {use: deltas, in: mfcc}
"""

import numpy as np

from lipflow.flow.parameters import param
from lipflow.flow.stream import Stream
from lipflow.flow.window import Windowed
from lipflow.nodes.kinds import FEATURES


def delta_filters(width: int, order: int) -> np.ndarray:
    """(order + 1, taps): the identity, HTK's regression slope, the slope of that, and so on."""
    offsets = np.arange(-width, width + 1)
    filters = [np.ones(1)]
    for _ in range(order):
        filters.append(np.convolve(filters[-1], offsets / (offsets**2).sum()))
    return np.array([np.pad(taps, width * (order - n)) for n, taps in enumerate(filters)], "f4")


class Deltas(Windowed):
    """Appends first and second derivatives. They never reach across an invalid sample."""

    inputs = {"features": FEATURES}
    outputs = {"features": FEATURES}

    width: int = param(2, "Samples on each side that a slope is fitted to.", 1, 20)
    order: int = param(2, "How many derivatives to append.", 1, 3)

    def describe(self, features: Stream) -> Stream:
        self.filters = delta_filters(self.width, self.order)
        self.look_at(np.arange(-self.width * self.order, self.width * self.order + 1), features)
        return Stream(FEATURES, (features.shape[0] * (self.order + 1),), features.rate)

    def combine(self, stacks: np.ndarray) -> np.ndarray:
        return (self.filters @ stacks).reshape(len(stacks), -1)
