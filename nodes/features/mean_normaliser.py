"""Removes what is constant in features, such as a microphone's colour or a face's shade.

sound: {use: mean-normaliser, in: mfcc}
"""

import numpy as np

from lipflow.flow.kernel import kernel
from lipflow.flow.node import Arrays, Node
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block, Stream
from lipflow.nodes.corpus import Corpus, Utterance
from lipflow.nodes.kinds import FEATURES, VIDEO_RATE


@kernel
def subtract_running_mean(
    values: np.ndarray, valid: np.ndarray, mean: np.ndarray, count: float, most: float
) -> np.ndarray:
    """`mean`, which stands for `count` samples, is updated in place. It remembers `most`."""
    result = np.zeros_like(values)
    for index in range(len(values)):
        if valid[index]:
            count = min(count + 1, most)
            for dimension in range(len(mean)):
                mean[dimension] += (values[index, dimension] - mean[dimension]) / count
                result[index, dimension] = values[index, dimension] - mean[dimension]
    return result


def _totals(utterances: list[Utterance]) -> np.ndarray:
    blocks = [utterance.inputs["features"] for utterance in utterances]
    values = np.concatenate([block.values[block.valid] for block in blocks])
    return np.append(values.sum(0, dtype=float), len(values))


class MeanNormaliser(Node):
    """Subtracts a running mean that starts from the training mean, so it needs no look-ahead."""

    inputs = {"features": FEATURES}
    outputs = {"features": FEATURES}

    prior: float = param(1.0, "Seconds of input that the training mean counts for.", 0, 1e6)
    memory: float = param(10.0, "Seconds after which input is mostly forgotten.", 0.1, 1e6)

    def describe(self, features: Stream) -> None:
        self.rate, self.shape = features.rate or VIDEO_RATE, features.shape

    def fit(self, corpus: Corpus) -> Arrays:
        totals = corpus.map(_totals).total()
        return {"mean": totals[:-1] / max(totals[-1], 1)}

    def load(self, learnt: Arrays) -> None:
        self.learnt, self.trained = learnt, learnt["mean"].astype(float).reshape(self.shape)

    def begin(self) -> None:
        self.mean, self.count = self.trained.copy(), self.prior * self.rate

    def process(self, features: Block) -> Block:
        values, most = np.ascontiguousarray(features.values, np.float32), self.memory * self.rate
        result = subtract_running_mean(values, features.valid, self.mean, self.count, max(most, 1))
        self.count += int(features.valid.sum())
        return features.with_values(result)
