"""An ear's network as it streams: two convolutions, layers of attention, and a head.

Every part keeps the rows that it still needs, and gives a row once that row's future has come.
"""

from itertools import count, takewhile

import numpy as np

from lipflow.flow.kernel import kernel
from lipflow.flow.node import Arrays
from lipflow.nodes.neural.integer_layers import IntegerLayer, normalise

STRIDE = 2  # frames of spectrum for each step of the layers
_TAPS = 3
_HEAD_SIZE = 64
_NEGLIGIBLE = np.float32(7)  # nats below the best key, at which a value is not worth reading


class Network:
    """The weights, which all runs share."""

    def __init__(self, arrays: Arrays) -> None:
        self.first, self.second, self.joined, self.mixed = (
            IntegerLayer(arrays, name, bends=True)
            for name in ("first", "second", "joined", "mixed")
        )
        self.states, self.families = (IntegerLayer(arrays, name) for name in ("states", "families"))
        numbers = takewhile(lambda number: f"layer{number}.look.weights" in arrays, count())
        self.layers = [_Layer(arrays, f"layer{number}") for number in numbers]
        if not self.layers:
            raise ValueError("it has no layers")

    @property
    def frames_ahead(self) -> int:
        """The most frames of spectrum that must follow one before it is scored."""
        steps = sum(layer.ahead for layer in self.layers) + _TAPS // 2
        return STRIDE * steps + 2 * (_TAPS // 2)


class _Layer:
    """One with no `distances` attends to everything, so its sound must be pushed all at once."""

    def __init__(self, arrays: Arrays, name: str) -> None:
        self.look = IntegerLayer(arrays, f"{name}.look", normalises=True)  # queries, keys, values
        self.gather = IntegerLayer(arrays, f"{name}.gather")
        self.widen = IntegerLayer(arrays, f"{name}.widen", normalises=True, bends=True)
        self.narrow = IntegerLayer(arrays, f"{name}.narrow")
        self.is_local, self.ahead, self.behind = f"{name}.distances" in arrays, 0, 0
        if not self.is_local:
            return
        heads = self.look.outputs // (3 * _HEAD_SIZE)
        self.distances = arrays[f"{name}.distances"].astype("f4", "C").reshape(heads, -1)
        self.sinks = arrays[f"{name}.sinks"].astype("f4").reshape(heads)
        self.ahead = int(arrays[f"{name}.ahead"])
        self.behind = self.distances.shape[1] - 1 - self.ahead
        if min(self.ahead, self.behind) < 0:
            raise ValueError("its attention has no reach")


class _Convolution:
    def __init__(self, layer: IntegerLayer, stride: int = 1) -> None:
        self.layer, self.stride = layer, stride
        self.held = self.edge = np.zeros((_TAPS // 2, layer.inputs // _TAPS), np.float32)

    def push(self, rows: np.ndarray, last: bool) -> tuple[np.ndarray, np.ndarray]:
        """The outputs, and the input at the middle of each."""
        rows = np.concatenate([self.held, rows, *[self.edge] * last])
        stop = max(0, (len(rows) - _TAPS) // self.stride + 1) * self.stride
        taps = [rows[tap : tap + stop : self.stride] for tap in range(_TAPS)]
        self.held = rows[stop:]
        return self.layer(np.hstack(taps)), taps[_TAPS // 2]


class _Attention:
    def __init__(self, layer: _Layer) -> None:
        self.layer = layer
        self.waiting = np.zeros((0, layer.look.inputs), np.float32)
        self.looked = np.zeros((0, layer.look.outputs), np.float32)  # those, and the past

    def push(self, rows: np.ndarray, last: bool) -> tuple[np.ndarray, np.ndarray]:
        """The outputs, and their inputs."""
        layer = self.layer
        looked = np.concatenate([self.looked, layer.look(rows)])
        rows = np.concatenate([self.waiting, rows])
        first, ready = len(looked) - len(rows), max(0, len(rows) - (0 if last else layer.ahead))
        if layer.is_local:
            mixed = _attended(looked, first, ready, layer.distances, layer.sinks, layer.behind)
        else:
            mixed = _attended_whole(looked)
        hidden = layer.gather(mixed)
        hidden += rows[:ready]
        hidden += layer.narrow(layer.widen(hidden))
        self.waiting, self.looked = rows[ready:], looked[max(0, first + ready - layer.behind) :]
        return hidden, rows[:ready]


class Hearing:
    """One unbroken stretch of sound on its way through a network.

    `position` is added to every step. For sound that is pushed all at once, it may have a row each.
    """

    def __init__(self, network: Network, position: np.ndarray) -> None:
        self.network, self.position = network, position
        self.first, self.second = _Convolution(network.first), _Convolution(network.second, STRIDE)
        self.layers = [_Attention(layer) for layer in network.layers]
        self.mixed = _Convolution(network.mixed)

    def push(self, spectrum: np.ndarray, last: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """For each step that is ready, the logits of its frames' states and of their families."""
        network = self.network
        hidden = self.second.push(self.first.push(spectrum, last)[0], last)[0] + self.position
        for layer in self.layers:
            hidden, before = layer.push(hidden, last)
        mixed, joined = self.mixed.push(network.joined(_side_by_side(before, hidden)), last)
        mixed += joined
        return network.states(mixed), network.families(mixed)


@kernel
def _side_by_side(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Each normalised."""
    result = np.empty((len(left), 2, left.shape[1]), np.float32)
    for row in range(len(left)):
        normalise(left[row], result[row, 0])
        normalise(right[row], result[row, 1])
    return result.reshape(len(left), 2 * left.shape[1])


def _attended_whole(looked: np.ndarray) -> np.ndarray:
    found = []
    for query, key, value in looked.reshape(len(looked), 3, -1, _HEAD_SIZE).transpose(2, 1, 0, 3):
        shares = key @ query.T
        shares -= shares.max(0)
        np.exp(shares, out=shares)
        found.append(shares.T @ value / shares.sum(0)[:, None])
    return np.hstack(found)


@kernel
def _attended(
    looked: np.ndarray,
    first: int,
    steps: int,
    distances: np.ndarray,
    sinks: np.ndarray,
    behind: int,
) -> np.ndarray:
    """What some steps find in those around them. A head's sink is a key with no value."""
    heads, reach = distances.shape
    parts = looked.reshape(len(looked), 3, heads, _HEAD_SIZE)
    result = np.zeros((steps, heads, _HEAD_SIZE), np.float32)
    shares = np.empty(reach, np.float32)
    for head in range(heads):
        for step in range(steps):
            start = first + step - behind
            low, high = max(0, -start), min(reach, len(looked) - start)
            query, best = parts[first + step, 0, head], sinks[head]
            for near in range(low, high):
                key, logit = parts[np.uint64(start + near), 1, head], np.float32(0)
                for index in range(_HEAD_SIZE):
                    logit += query[index] * key[index]
                shares[near] = logit + distances[head, near]
                best = max(best, shares[near])
            total, found = np.exp(sinks[head] - best), result[step, head]
            for near in range(low, high):
                if shares[near] > best - _NEGLIGIBLE:
                    share = np.exp(shares[near] - best)
                    value = parts[np.uint64(start + near), 2, head]
                    total += share
                    for index in range(_HEAD_SIZE):
                        found[index] += share * value[index]
            gain = np.float32(1) / total
            for index in range(_HEAD_SIZE):
                found[index] *= gain
    return result.reshape(steps, heads * _HEAD_SIZE)
