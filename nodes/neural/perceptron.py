"""Multi-layer perceptrons: trained by scikit-learn, kept as arrays, and run without it."""

from collections.abc import Iterable
from itertools import count, takewhile
from typing import Self

import numpy as np

from lipflow.flow.kernel import copy_into, kernel
from lipflow.flow.node import Arrays

Layers = list[tuple[np.ndarray, np.ndarray]]

_BATCH = 256


def layer_arrays(layers: Iterable[tuple[np.ndarray, np.ndarray]]) -> Arrays:
    arrays: Arrays = {}
    for number, (weights, biases) in enumerate(layers):
        arrays |= {f"weights{number}": weights.astype("f2"), f"biases{number}": biases.astype("f4")}
    return arrays


def read_layers(arrays: Arrays) -> Layers:
    numbers = takewhile(lambda number: f"weights{number}" in arrays, count())
    return [
        (arrays[f"weights{n}"].astype("f4", "C"), arrays[f"biases{n}"].astype("f4"))
        for n in numbers
    ]


def logits(layers: Layers, inputs: np.ndarray) -> np.ndarray:
    (weights, biases), *later = layers
    units = inputs @ weights + biases
    for weights, biases in later:
        if biases.shape != weights.shape[1:] or len(weights) != units.shape[1]:
            raise ValueError("its layers do not fit together")
        units = _rectified_layer(units, weights, biases)
    return units


@kernel
def _rectified_layer(units: np.ndarray, weights: np.ndarray, biases: np.ndarray) -> np.ndarray:
    """`maximum(units, 0) @ weights + biases`. Most units are off, and their weights go unread."""
    result = np.empty((len(units), len(biases)), np.float32)
    on, levels = np.zeros(len(weights) + 4, np.uint32), np.empty(len(weights) + 4, np.float32)
    for frame in range(len(units)):
        count, sums = 0, result[frame]
        for unit in range(len(weights)):
            on[count], levels[count] = unit, units[frame, unit]
            count += units[frame, unit] > 0
        levels[count : count + 4] = 0
        copy_into(sums, biases)
        for n in range(0, count, 4):  # four rows at a time, to write the sums less often
            a, b, c, d = weights[on[n]], weights[on[n + 1]], weights[on[n + 2]], weights[on[n + 3]]
            p, q, r, s = levels[n], levels[n + 1], levels[n + 2], levels[n + 3]
            for column in range(len(sums)):
                sums[column] += p * a[column] + q * b[column] + r * c[column] + s * d[column]
    return result


def log_softmax(scores: np.ndarray, axis: int = -1) -> np.ndarray:
    scores = scores - scores.max(axis, keepdims=True)
    shares = scores.clip(-40, 0)  # denormal numbers are very slow
    scores -= np.log(np.exp(shares, out=shares).sum(axis, keepdims=True))
    return scores


class Trainer:
    """Adam on chunks of examples. It keeps a moving average of the weights, which does better."""

    def __init__(self, hidden: list[int], classes: int, decay: float, rate: float = 1e-3) -> None:
        from sklearn.neural_network import MLPClassifier

        self.network = MLPClassifier(
            hidden, alpha=decay, batch_size=_BATCH, learning_rate_init=rate, random_state=0
        )
        self.classes = np.arange(classes)
        self.averaged: Layers = []
        self.seen = 0

    @classmethod
    def resumed(cls, layers: Layers, rate: float) -> Self:
        trainer = cls([len(biases) for _, biases in layers[:-1]], len(layers[-1][1]), 0.0, rate)
        nothing = np.zeros((_BATCH, len(layers[0][0])), np.float32)
        # It has no arrays to fill until it has been fitted once.
        trainer.network.partial_fit(nothing, np.zeros(_BATCH, int), classes=trainer.classes)
        trainer.averaged = [(weights.copy(), biases.copy()) for weights, biases in layers]
        trainer._restore(0)
        return trainer

    def learn(
        self,
        inputs: np.ndarray,
        labels: np.ndarray,
        memory: float = 20_000,
        first_layer_only: bool = False,
    ) -> None:
        """`memory` is the number of examples that the average spans."""
        order = np.random.default_rng(self.seen).permutation(len(labels))
        for part in np.array_split(order, len(order) // _BATCH if first_layer_only else 1):
            self.network.partial_fit(inputs[part], labels[part], classes=self.classes)
            if first_layer_only:
                self._restore(1)
        self.seen += len(labels)
        current = self._current()
        for weights, _ in current:
            weights[abs(weights) < 1e-12] = 0  # decay would make them denormal, which is very slow
        gain = np.float32(min(1, len(labels) / min(memory, self.seen / 3)))
        self.averaged = [
            (weights + gain * (new[0] - weights), biases + gain * (new[1] - biases))
            for (weights, biases), new in zip(self.averaged or current, current)
        ]

    def _current(self) -> Layers:
        return list(zip(self.network.coefs_, self.network.intercepts_))

    def _restore(self, first: int) -> None:
        for (weights, biases), kept in zip(self._current()[first:], self.averaged[first:]):
            weights[:], biases[:] = kept
