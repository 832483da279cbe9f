"""A checked graph: nodes in running order, and the type of every wire."""

from collections.abc import Collection, Iterable, Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

from lipflow.flow.errors import GraphError, LipflowError
from lipflow.flow.located import Located
from lipflow.flow.node import ANY_NAME, Arrays, Node
from lipflow.flow.recipe import Entry
from lipflow.flow.stream import Stream
from lipflow.flow.wiring import Port, Scope, wire_place

N = TypeVar("N", bound=Node)


@dataclass(frozen=True)
class Step:
    """A node in its place in a graph."""

    use: str
    node: Node
    wires: dict[str, Port]

    @property
    def learns(self) -> bool:
        return hasattr(self.node, "fit")

    @property
    def untrained(self) -> bool:
        return self.learns and self.node.learnt is None


class Graph:
    def __init__(self, recipe: Located) -> None:
        self.recipe = recipe
        scope = Scope(recipe)
        flat = scope.flatten()
        self.outputs = {name: scope.output(name) for name in scope.outputs}
        self.steps: dict[str, Step] = {}  # each after all that feed it
        self.streams: dict[Port, Stream] = {}
        for name in _running_order(flat):
            self._add(name, *flat[name])

    def _add(self, name: str, entry: Entry, wires: dict[str, Port]) -> None:
        assert entry.node
        inputs = {port: self.streams[wire] for port, wire in wires.items()}
        for port, stream in inputs.items():
            kind = entry.node.inputs.get(port) or entry.node.inputs[ANY_NAME]
            if stream.kind != kind:
                raise GraphError(
                    f"{wire_place(entry, port)}: node '{name}', input '{port}': takes "
                    f"{kind.name}, but {wires[port]} gives {stream.kind.name}"
                )
        if len({stream.rate for stream in inputs.values()}) > 1:
            rates = ", ".join(
                f"'{port}' at {f'{stream.rate:g} Hz' if stream.rate else 'its own frame times'}"
                for port, stream in inputs.items()
            )
            raise entry.error("in", f"node '{name}' joins two rates ({rates}); align them first")
        try:
            self.steps[name] = Step(entry["use"], entry.node(**entry.parameters()), wires)
            self._describe(name)
        except (ValueError, LipflowError) as error:
            raise entry.error("", f"node '{name}': {error}") from error

    def _describe(self, name: str) -> set[Port]:
        """Settle a node's output types. Gives those that have changed."""
        step = self.steps[name]
        outputs = output_types(step.node, {p: self.streams[w] for p, w in step.wires.items()})
        types = {Port(name, port): stream for port, stream in outputs.items()}
        changed = {port for port, stream in types.items() if self.streams.get(port) != stream}
        self.streams |= types
        return changed

    def teach(self, learnt: Mapping[str, Arrays]) -> None:
        """Give nodes their arrays, and settle again the types that follow from those."""
        changed: set[Port] = set()
        for name, step in self.steps.items():
            try:
                if changed.intersection(step.wires.values()):
                    changed |= self._describe(name)
                if name in learnt:
                    step.node.load(learnt[name])
                    changed |= self._describe(name)
            except (KeyError, ValueError, IndexError, TypeError) as error:
                cause = "is damaged, or does not suit its settings and inputs"
                raise GraphError(f"what node '{name}' learnt {cause} ({error})") from error

    def upstream(self, ports: Iterable[Port], given: Collection[Port] = ()) -> list[str]:
        """The nodes that must run to make `ports` when `given` are at hand, in running order."""
        needed = {port.node for port in ports if port not in given}
        for name in reversed(self.steps):
            if name in needed:
                needed |= {w.node for w in self.steps[name].wires.values() if w not in given}
        return [name for name in self.steps if name in needed]

    def idle_ports(self, wanted: Iterable[Port], absent: Iterable[Port]) -> set[Port]:
        """The wires that no reader has a use for, when the `absent` ones will have no samples."""
        absent, idle, used = set(absent), set(), set(wanted)
        for name, step in self.steps.items():
            lacking = {port for port, wire in step.wires.items() if wire in absent}
            if step.wires and len(lacking) == len(step.wires):
                absent |= {Port(name, port) for port in step.node.outputs}
            idle |= {(name, port) for port in step.node.idle(lacking) if port in step.wires}
        for name, step in reversed(self.steps.items()):
            if any(port.node == name for port in used):
                used |= {wire for port, wire in step.wires.items() if (name, port) not in idle}
        return {self.steps[name].wires[port] for name, port in idle} - used

    def nodes_of(self, kind: type[N]) -> dict[str, N]:
        return {name: s.node for name, s in self.steps.items() if isinstance(s.node, kind)}

    def untrained(self) -> list[str]:
        return [name for name, step in self.steps.items() if step.untrained]

    def with_parameters(self, name: str, **values: Any) -> Self:
        """The same nodes but for one, which is given values that leave its output types alone."""
        graph, step = object.__new__(type(self)), self.steps[name]
        node = copy(step.node)
        vars(node).update(values)
        vars(graph).update(vars(self), steps=self.steps | {name: replace(step, node=node)})
        return graph

    def with_outputs(self, outputs: Mapping[str, Port]) -> Self:
        """The same nodes, for a run that gives other streams."""
        graph = object.__new__(type(self))
        vars(graph).update(vars(self), outputs=dict(outputs))
        return graph

    def delay(self) -> float:
        """The most seconds by which look-ahead holds any output back."""
        delays: dict[str, float] = {}
        for name, step in self.steps.items():
            waited = max((delays[wire.node] for wire in step.wires.values()), default=0.0)
            delays[name] = waited + step.node.lookahead
        return max(delays[port.node] for port in self.outputs.values())

    def load_pretrained(self, names: Iterable[str]) -> None:
        for name in names:
            node = self.steps[name].node
            if node.learnt is None and (arrays := node.pretrained()) is not None:
                node.load(arrays)


def output_types(node: Node, inputs: Mapping[str, Stream]) -> dict[str, Stream]:
    described = node.describe(**inputs)
    if isinstance(described, Stream):
        return dict.fromkeys(node.outputs, described)
    first = next(iter(inputs.values()), None)
    shape, rate = (first.shape, first.rate) if first else ((), None)
    return described or {
        port: first
        if first and first.kind == kind
        else Stream(kind, shape if kind.shape is None else kind.shape, rate)
        for port, kind in node.outputs.items()
    }


def _running_order(flat: Mapping[str, tuple[Entry, dict[str, Port]]]) -> list[str]:
    written = {name: index for index, name in enumerate(flat)}
    edges = [(wire.node, name) for name, (_, wires) in flat.items() for wire in wires.values()]
    if all(written[source] < written[target] for source, target in edges):
        return list(flat)
    import networkx as nx  # a tenth of a second, which most graphs are spared

    links: Any = nx.DiGraph()
    links.add_nodes_from(flat)
    links.add_edges_from(edges)
    try:
        return list(nx.lexicographical_topological_sort(links, key=written.get))
    except nx.NetworkXUnfeasible:
        loop = [source for source, _ in nx.find_cycle(links)]
        path = " -> ".join([*loop, loop[0]])
        raise flat[loop[0]][0].error("in", f"{path} is a loop; graphs have none") from None
