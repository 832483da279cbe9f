"""The base classes of nodes."""

from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, dataclass_transform

import numpy as np

from lipflow.flow.clock import Clock
from lipflow.flow.stream import Block, Kind, Stream

Arrays = dict[str, np.ndarray]
Emitted = Block | dict[str, Block] | None  # a bare block goes to the only output

ANY_NAME = "*"  # the input of a node that takes any number of streams, named by the graph


@dataclass_transform(kw_only_default=True, eq_default=False)
class Node:
    """One algorithm. Annotated attributes of a subclass are its parameters.

    `process` gets one block for each input, by name. The blocks are never empty and all have the
    same times: where one stream lacks a sample that another has, an invalid one stands in. The
    output must not depend on where the blocks were cut.

    A node that learns also has `fit(corpus)`, which returns the arrays that `load` is then given.
    """

    inputs: ClassVar[dict[str, Kind]] = {}
    outputs: ClassVar[dict[str, Kind]] = {}

    learnt: Arrays | None = None
    lookahead: float = 0.0  # the most seconds by which output may trail input
    heavy: ClassVar[bool] = False  # training makes its output once for each clip, and caches it

    if TYPE_CHECKING:  # their arguments are each node's own ports
        __dataclass_fields__: ClassVar[dict[str, Any]]
        process: Callable[..., Emitted]
        describe: Callable[..., Stream | dict[str, Stream] | None]
    else:

        def describe(self, **inputs):
            """Check the input types and give the output types; raise ValueError to refuse.

            None keeps the first input's rate and, unless the output's kind has one, its shape.
            It is called again after `load`, as types may depend on what was learnt.
            """

    def __init_subclass__(cls) -> None:
        dataclass(cls, kw_only=True, eq=False)

    def pretrained(self) -> Arrays | None:
        """Arrays that come with the node, used unless a model has its own."""
        return None

    def load(self, learnt: Arrays) -> None:
        """Take learnt arrays. Tables made from them here are shared by every later run."""
        self.learnt = learnt

    def idle(self, absent: Set[str]) -> Set[str]:
        """The inputs that it has no use for, when those named will have no samples."""
        return frozenset()

    def begin(self) -> None:
        """Set up the state of one run. Each run works on its own shallow copy of the node."""

    def finish(self) -> Emitted:
        """The input has ended: give whatever was held back."""
        return None

    def close(self) -> None:
        """Release files and devices. Called however the run ends."""


class Source(Node):
    """A node without inputs. A live one times its samples by `clock`, and ends when that stops."""

    clock = Clock()  # each run sets its own
    reads_clips: ClassVar[bool] = False  # commands set its parameters, to give it each clip

    def read(self, port: str) -> Iterator[Block]:
        """One output, block by block. Outputs that nothing needs are never read."""
        raise NotImplementedError
