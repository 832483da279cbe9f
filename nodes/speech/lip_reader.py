"""Scores the ear's phones from anyone's lips.

    read: {use: lip-reader, in: mouth.image}

tools/build_reader.py trains it.
"""

from functools import cache

import cv2
import numpy as np

from lipflow.flow.node import Arrays, Node
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block, Stream, concatenate
from lipflow.flow.window import LONGEST_STEP
from lipflow.nodes import PRETRAINED
from lipflow.nodes.arrays import read_arrays
from lipflow.nodes.face.point_network import OUTPUTS, WINDOW, PointNetwork
from lipflow.nodes.features.filterbank import RATE
from lipflow.nodes.features.rate_aligner import RateAligner
from lipflow.nodes.kinds import IMAGE, SCORES, VIDEO_RATE
from lipflow.nodes.neural.over_time import REACH, Convolver
from lipflow.nodes.neural.perceptron import log_softmax, read_layers
from lipflow.nodes.search.phones import PLAIN_UNITS

_DELAY = 0.06  # seconds by which lips come before their sound, as in its training
_PIECE = 16  # images at a time, so that their arrays stay in the cache


@cache
def _shipped() -> Arrays:
    return read_arrays(PRETRAINED / "lip-reader.npz")


class LipReader(Node):
    """Reads English phones from mouth images, by shipped networks that need no training.

    One describes each image, and another sees 0.4 s of those. Its scores help the ear and tell
    whose voice it is. They are never enough alone to have a sentence accepted.
    """

    inputs = {"image": IMAGE}
    outputs = {"scores": SCORES}
    lookahead = LONGEST_STEP + (REACH + 1) / VIDEO_RATE

    prior: float = param(
        0.8, "The power of the states' prior that is divided out.", 0, 1, only="running"
    )

    def describe(self, image: Stream) -> Stream:
        return Stream(SCORES, rate=RATE, units=PLAIN_UNITS)

    def pretrained(self) -> Arrays:
        return _shipped()

    def load(self, learnt: Arrays) -> None:
        self.learnt, self.network, self.layers = learnt, PointNetwork(learnt), read_layers(learnt)
        shares = learnt["shares"].reshape(len(PLAIN_UNITS))
        self.log_prior = np.float32(self.prior) * np.log(shares, dtype="f4")
        if len(self.layers) <= REACH or self.layers[-1][1].shape != shares.shape:
            raise ValueError("its layers do not fit together")

    def begin(self) -> None:
        self.steady, self.onward = RateAligner(rate=VIDEO_RATE), RateAligner(delay=_DELAY)
        self.convolver = Convolver(self.layers, OUTPUTS)
        self.steady.begin()
        self.onward.begin()

    def process(self, image: Block) -> Block | None:
        looks, seen = np.zeros((len(image), OUTPUTS), np.float32), np.flatnonzero(image.valid)
        for first in range(0, len(seen), _PIECE):
            piece = seen[first : first + _PIECE]
            looks[piece] = self.network([_sized(own) for own in image.values[piece]])
        return self._scored(self.steady.process(image.with_values(looks)))

    def finish(self) -> Block | None:
        last = self.steady.finish()
        blocks = [own for own in (last and self._scored(last), self.onward.finish()) if own]
        return concatenate(blocks) if blocks else None

    def _scored(self, looks: Block) -> Block | None:
        if not (made := self.convolver.push(looks)):
            return None
        return self.onward.process(made.with_values(log_softmax(made.values) - self.log_prior))


def _sized(image: np.ndarray) -> np.ndarray:
    if image.shape == (WINDOW, WINDOW):
        return image
    return cv2.resize(image, (WINDOW, WINDOW), interpolation=cv2.INTER_AREA)
