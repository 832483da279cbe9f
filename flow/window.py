"""Nodes that need each sample's neighbours, across the cuts between blocks."""

from dataclasses import replace
from math import inf

import numpy as np

from lipflow.flow.node import Node
from lipflow.flow.stream import Block, Stream, concatenate

LONGEST_STEP = 0.3  # seconds between the samples of a stream without a rate; more is a gap


def neighbours(valid: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """(n, offsets) indices around each sample, which stop at the ends of its run of valid ones."""
    index = np.arange(len(valid))
    first = np.maximum.accumulate(np.where(valid, 0, index + 1))
    last = np.minimum.accumulate(np.where(valid, len(valid) - 1, index - 1)[::-1])[::-1]
    first, last = np.minimum(first, index), np.maximum(last, index)
    return np.clip(index[:, None] + offsets, first[:, None], last[:, None])


class Windowed(Node):
    """A node with one input, whose every output is made from the samples around one time."""

    def look_at(self, offsets: np.ndarray, stream: Stream, stride: int = 1) -> None:
        """Say which neighbours are needed. Call this from `describe`.

        With a `stride`, only one output in that many is worked out, and the rest repeat it.
        """
        self.offsets, self._stride = offsets, stride
        self.behind = max(0, -int(offsets.min())) + stride - 1
        self.ahead = max(0, int(offsets.max()))
        self.lookahead = self.ahead * (1 / stream.rate if stream.rate else LONGEST_STEP)

    def combine(self, stacks: np.ndarray) -> np.ndarray:
        """The output values, from (n, offsets, ...) neighbours."""
        raise NotImplementedError

    def begin(self) -> None:
        self.held: list[Block] = []
        self.given = 0  # how many of the held samples are only there as neighbours
        self._dropped = 0  # samples before those held

    def process(self, **inputs: Block) -> Block | None:
        held = concatenate([*self.held, *inputs.values()])
        return self._give(held, len(held) if held.until == inf else len(held) - self.ahead)

    def finish(self) -> Block | None:
        return self._give(self.held[0], len(self.held[0])) if self.held else None

    def _give(self, held: Block, stop: int) -> Block:
        self.held = [held]
        if stop <= self.given:
            return replace(held[:0], until=held.times[min(self.given, len(held) - 1)])
        ready = slice(self.given, stop)
        own = np.arange(self.given, stop)
        leaders = own - (self._dropped + own) % self._stride
        worked, repeats = np.unique(
            np.where(held.valid[leaders], leaders, own), return_inverse=True
        )
        values = self.combine(held.values[neighbours(held.valid, self.offsets)[worked]])
        values = values[repeats] if self._stride > 1 else values
        keep = max(0, stop - self.behind)
        self.held, self.given, self._dropped = [held[keep:]], stop - keep, self._dropped + keep
        until = held.times[stop] if stop < len(held) else held.until
        return Block(held.times[ready], values, held.valid[ready], until)
