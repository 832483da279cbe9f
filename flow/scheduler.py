"""The loop over a graph's sources: it reads from whichever is furthest behind, and pushes that.

Live sources wait for their data, so the same loop runs in real time.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from math import inf
from time import thread_time
from typing import ClassVar, cast

from lipflow.flow.clock import Clock
from lipflow.flow.engine import Engine
from lipflow.flow.graph import Graph
from lipflow.flow.node import Source
from lipflow.flow.stream import Block, concatenate
from lipflow.flow.task import Junction, Task
from lipflow.flow.wiring import Port

Given = Mapping[Port, Block | Iterable[Block]]


class Run(Engine):
    """An engine that feeds itself, from its sources and from the `given` streams.

    Iterating gives the new blocks of the `wanted` ports, in rounds.
    """

    totals: ClassVar[Counter[str] | None] = None  # if set, every run adds its `seconds` here

    def __init__(
        self,
        graph: Graph,
        wanted: Iterable[Port],
        given: Given | None = None,
        clock: Clock | None = None,
        batch: float = 0.0,
    ) -> None:
        self.given, self.clock = given or {}, clock or Clock()
        super().__init__(graph, wanted, self.given, batch)
        self.sources = [task.node for task in self.tasks.values() if isinstance(task.node, Source)]
        for source in self.sources:
            source.clock = self.clock

    def __iter__(self) -> Iterator[dict[Port, Block]]:
        with self, ExitStack() as cleanup:
            if self.totals is not None:
                cleanup.callback(self.totals.update, self.seconds)
            feeds = {port: self._feed(port, cleanup) for port in self.inlets}
            reached = dict.fromkeys(feeds, -inf)
            while reached:
                port = min(reached, key=reached.__getitem__)
                began = thread_time()
                block = next(feeds[port], None)
                self.seconds[port.node] += thread_time() - began
                if block is None:
                    block = self.graph.streams[port].absent()
                reached[port] = block.until
                if block.until == inf:
                    del reached[port]
                yield self.push({port: block})
            for source in self.sources:
                source.finish()  # its chance to report damage, now that all is delivered

    def _feed(self, port: Port, cleanup: ExitStack) -> Iterator[Block]:
        blocks = self.given[port] if port in self.given else _read(self.tasks[port.node], port.name)
        feed = iter([blocks] if isinstance(blocks, Block) else blocks)
        if close := getattr(feed, "close", None):
            cleanup.callback(close)
        return feed

    def collect(self) -> dict[Port, Block]:
        """Run to the end, and give each wanted stream whole."""
        streams = collect(self)
        return {port: streams[port] for port in self.wanted}


def collect(rounds: Iterable[dict[Port, Block]]) -> dict[Port, Block]:
    pieces = defaultdict(list)
    for fresh in rounds:
        for port, block in fresh.items():
            pieces[port].append(block)
    return {port: concatenate(blocks) for port, blocks in pieces.items()}


def joined(
    run: Run, ports: Mapping[str, Port], watch: Callable[[dict], None] = lambda _: None
) -> Iterator[dict[str, Block]]:
    """A run's outputs as a node with these inputs would get them. `watch` sees every round."""
    junction = Junction({name: run.graph.streams[port] for name, port in ports.items()})
    for fresh in run:
        watch(fresh)
        ready = junction.push({name: fresh[port] for name, port in ports.items() if port in fresh})
        if any(ready.values()):
            yield ready


def _read(task: Task, port: str) -> Iterator[Block]:
    with task.blamed():
        for block in cast(Source, task.node).read(port):
            task.reached = block.times[-1] if len(block) else task.reached
            yield block
