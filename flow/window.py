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

    def look_at(self, offsets: np.ndarray, stream: Stream) -> None:
        """Say which neighbours are needed. Call this from `describe`."""
        self.offsets = offsets
        self.behind, self.ahead = max(0, -int(offsets.min())), max(0, int(offsets.max()))
        self.lookahead = self.ahead * (1 / stream.rate if stream.rate else LONGEST_STEP)

    def combine(self, stacks: np.ndarray) -> np.ndarray:
        """The output values, from (n, offsets, ...) neighbours."""
        raise NotImplementedError

    def begin(self) -> None:
        self.held: list[Block] = []
        self.given = 0  # how many of the held samples are only there as neighbours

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
        stacks = held.values[neighbours(held.valid, self.offsets)[ready]]
        keep = max(0, stop - self.behind)
        self.held, self.given = [held[keep:]], stop - keep
        until = held.times[stop] if stop < len(held) else held.until
        return Block(held.times[ready], self.combine(stacks), held.valid[ready], until)
