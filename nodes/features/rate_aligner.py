"""Moves features from their own times, such as a camera's, onto a regular clock.

lips: {use: rate-aligner, in: appearance, rate: 100}
"""

from dataclasses import replace
from math import ceil

import numpy as np

from lipflow.flow.node import Node
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block, Stream, concatenate
from lipflow.flow.window import LONGEST_STEP
from lipflow.nodes.kinds import FEATURES


class RateAligner(Node):
    """Interpolates linearly between samples. Next to an invalid one, or in a gap, it is invalid."""

    inputs = {"features": FEATURES}
    outputs = {"features": FEATURES}
    lookahead = LONGEST_STEP

    rate: float = param(100.0, "Samples a second. Sound features have 100.", 1, 1000)
    delay: float = param(0.0, "Seconds added to every time. Lips move before they are heard.", 0, 1)

    def describe(self, features: Stream) -> Stream:
        return Stream(FEATURES, features.shape, self.rate)

    def begin(self) -> None:
        self.last: list[Block] = []

    def process(self, features: Block) -> Block:
        known = concatenate([*self.last, replace(features, times=features.times + self.delay)])
        self.last = [known[-1:]]
        # Each step between two samples gives the ticks from its start to just before its end.
        ticks = np.ceil(known.times * self.rate - 1e-6).astype(np.int64)
        steps = np.diff(known.times)
        counts = np.where(steps <= LONGEST_STEP, np.diff(ticks), 0)
        before = np.repeat(np.arange(len(steps)), counts)
        within = np.arange(len(before)) - (counts.cumsum() - counts)[before]
        times = (ticks[before] + within) / self.rate
        share = ((times - known.times[before]) / steps[before]).astype(np.float32)
        values = known.values[before] + share[:, None] * np.diff(known.values, axis=0)[before]
        valid = known.valid[before] & (known.valid[before + 1] | (share < 1e-4))
        return Block(times, values, valid, ticks[-1] / self.rate)

    def finish(self) -> Block | None:
        if not self.last:
            return None
        last = self.last[0]
        tick = ceil(last.times[0] * self.rate - 1e-6)
        return Block(np.array([tick / self.rate]), last.values, last.valid)
