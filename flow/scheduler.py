"""Runs a graph: reads from whichever source is furthest behind, and pushes that block through.

Live sources wait for their data, so the same loop runs in real time.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from math import inf
from time import thread_time
from typing import ClassVar, cast

from lipflow.flow.clock import Clock
from lipflow.flow.errors import GraphError
from lipflow.flow.graph import Graph
from lipflow.flow.node import Source
from lipflow.flow.stream import Block, concatenate
from lipflow.flow.task import Junction, Task
from lipflow.flow.wiring import Port

Given = Mapping[Port, Block | Iterable[Block]]


class Run:
    """One pass over a graph. Iterating gives the new blocks of the `wanted` ports, in rounds.

    `given` streams stand in for the ports that would make them. Only the nodes still needed run.
    Where nobody waits for the results, nodes work faster on a `batch` of some seconds at a time.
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
        self.graph, self.wanted, self.given = graph, list(wanted), given or {}
        self.clock, self.batch = clock or Clock(), batch
        self.seconds: dict[str, float] = defaultdict(float)  # of processor time, in each node
        names = graph.upstream(self.wanted, self.given)
        graph.load_pretrained(names)
        self.tasks = {name: self._task(name) for name in names}

    def _task(self, name: str) -> Task:
        step, streams = self.graph.steps[name], self.graph.streams
        if step.untrained:
            raise GraphError(f"node '{name}' has learnt nothing yet; `lipflow train` the graph")
        inputs = {port: streams[wire] for port, wire in step.wires.items()}
        outputs = {port: streams[Port(name, port)] for port in step.node.outputs}
        task = Task(name, step.node, inputs, outputs, self.batch)
        if isinstance(task.node, Source):
            task.node.clock = self.clock
        return task

    def __iter__(self) -> Iterator[dict[Port, Block]]:
        with ExitStack() as cleanup:
            if self.totals is not None:
                cleanup.callback(self.totals.update, self.seconds)
            for task in self.tasks.values():
                with task.blamed():
                    task.node.begin()
                cleanup.callback(task.node.close)
            feeds = self._feeds(cleanup)
            reached = dict.fromkeys(feeds, -inf)
            while reached:
                port = min(reached, key=reached.__getitem__)
                began = thread_time()
                block = next(feeds[port], None)
                self._charge(port.node, began)
                if block is None:
                    block = self.graph.streams[port].absent()
                reached[port] = block.until
                if block.until == inf:
                    del reached[port]
                fresh = self._propagate({port: block})
                yield {port: fresh[port] for port in self.wanted if port in fresh}
            for task in self.tasks.values():
                if isinstance(task.node, Source):
                    task.node.finish()  # its chance to report damage, now that all is delivered

    def _feeds(self, cleanup: ExitStack) -> dict[Port, Iterator[Block]]:
        wires = [wire for name in self.tasks for wire in self.graph.steps[name].wires.values()]
        feeds: dict[Port, Iterator[Block]] = {}
        for port in dict.fromkeys([*wires, *self.wanted]):
            if port in self.given:
                blocks = self.given[port]
                feeds[port] = iter([blocks] if isinstance(blocks, Block) else blocks)
            elif isinstance(self.tasks[port.node].node, Source):
                feeds[port] = _read(self.tasks[port.node], port.name)
            if close := getattr(feeds.get(port), "close", None):
                cleanup.callback(close)
        return feeds

    def _propagate(self, fresh: dict[Port, Block]) -> dict[Port, Block]:
        for name, task in self.tasks.items():
            wires = self.graph.steps[name].wires
            if arrived := {port: fresh[wire] for port, wire in wires.items() if wire in fresh}:
                began = thread_time()
                for output, block in task.push(arrived).items():
                    if (port := Port(name, output)) not in self.given:
                        fresh[port] = block
                self._charge(name, began)
        return fresh

    def _charge(self, name: str, began: float) -> None:
        self.seconds[name] += thread_time() - began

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


def joined(run: Run, ports: Mapping[str, Port]) -> Iterator[dict[str, Block]]:
    """A run's outputs as a node with these inputs would get them."""
    junction = Junction({name: run.graph.streams[port] for name, port in ports.items()})
    for fresh in run:
        ready = junction.push({name: fresh[port] for name, port in ports.items() if port in fresh})
        if any(ready.values()):
            yield ready


def _read(task: Task, port: str) -> Iterator[Block]:
    with task.blamed():
        for block in cast(Source, task.node).read(port):
            task.reached = block.times[-1] if len(block) else task.reached
            yield block
