"""Convolutions along a stream of features, which start from each one and from its running mean."""

from math import exp, isinf

import numpy as np

from lipflow.flow.kernel import kernel
from lipflow.flow.stream import Block, concatenate
from lipflow.flow.window import neighbours
from lipflow.nodes.neural.perceptron import Layers, logits

REACH = 5  # samples each way: one for each convolution

_TAPS = np.array([-1, 0, 1])
_KEPT = exp(-1 / 75)  # of the running mean, from one sample to the next


class Convolver:
    """Each convolution but the first adds to its input. The layers after them are a perceptron."""

    def __init__(self, layers: Layers, size: int) -> None:
        self.layers, self.sums = layers, np.zeros(size + 1)
        self.held: list[Block] = []
        self.given = 0  # how many of the held samples are only there as neighbours

    def push(self, block: Block) -> Block:
        """The samples whose neighbours have all come."""
        values = np.ascontiguousarray(block.values, np.float32)
        centred = np.zeros_like(values)
        _less_running_mean(values, block.valid, self.sums, centred)
        held = concatenate([*self.held, block.with_values(np.hstack([values, centred]))])
        stop = max(self.given, len(held) - (0 if isinf(held.until) else REACH))
        ready, keep = slice(self.given, stop), max(0, stop - REACH)
        self.held, self.given = [held[keep:]], stop - keep
        until = held.times[stop] if stop < len(held) else held.until
        return Block(held.times[ready], self._through(held, ready), held.valid[ready], until)

    def _through(self, held: Block, ready: slice) -> np.ndarray:
        convolutions, perceptron = self.layers[:REACH], self.layers[REACH:]
        if not held.valid[ready].any():
            return np.zeros((len(held.times[ready]), len(perceptron[-1][1])), np.float32)
        x, around = held.values, neighbours(held.valid, _TAPS)
        for number, (weights, biases) in enumerate(convolutions):
            made = np.maximum(x[around].reshape(len(x), -1) @ weights + biases, 0)
            x = x + made if number else made
        return logits(perceptron, x[ready])


@kernel
def _less_running_mean(
    values: np.ndarray, valid: np.ndarray, sums: np.ndarray, result: np.ndarray
) -> None:
    """`sums` ends with their weight. It fades while nothing is seen, as the face may change."""
    for index in range(len(values)):
        sums[-1] = _KEPT * sums[-1] + valid[index]
        for column in range(values.shape[1]):
            sums[column] = _KEPT * sums[column] + valid[index] * values[index, column]
            if valid[index]:
                result[index, column] = values[index, column] - sums[column] / sums[-1]
