"""Describes graphs and nodes, without running anything."""

import inspect
from collections.abc import Iterable
from dataclasses import MISSING, dataclass, fields
from pathlib import Path
from typing import Any

from lipflow.loading import LIBRARY, GraphLike, Settings
from lipflow.model import Model, open_graph


@dataclass(frozen=True)
class NodeInfo:
    name: str
    doc: str
    inputs: dict[str, str]  # port -> kind
    outputs: dict[str, str]
    parameters: dict[str, tuple[Any, str]]  # name -> default, documentation
    learns: bool


def list_nodes() -> list[NodeInfo]:
    """Every registered node, plug-ins included."""
    found = []
    for name in LIBRARY.node_names():
        node = LIBRARY.node(name)
        inputs, outputs = ({p: k.name for p, k in s.items()} for s in (node.inputs, node.outputs))
        parameters = {
            f.name: (None if f.default is MISSING else f.default, f.metadata.get("doc", ""))
            for f in fields(node)
        }
        doc = inspect.cleandoc(node.__doc__ or "")
        found.append(NodeInfo(name, doc, inputs, outputs, parameters, hasattr(node, "fit")))
    return found


def check(
    graph: GraphLike | Model, settings: Settings = (), plugins: Iterable[str | Path] = ()
) -> str:
    """The nodes in running order, with the type of each output. A mistake raises LipflowError."""
    loaded = open_graph(graph, settings, plugins)
    name_width = max(map(len, loaded.steps))
    use_width = max(len(step.use) for step in loaded.steps.values())
    lines = []
    for name, step in loaded.steps.items():
        outputs = [f"{p.name}: {stream}" for p, stream in loaded.streams.items() if p.node == name]
        lines.append(f"{name:{name_width}}  {step.use:{use_width}}  {'; '.join(outputs)}")
    summary = f"{len(lines)} nodes, at most {loaded.delay():.2f} s of look-ahead"
    return "\n".join([*lines, f"The graph is sound: {summary}."])


def draw(
    graph: GraphLike | Model,
    settings: Settings = (),
    plugins: Iterable[str | Path] = (),
    dot: bool = False,
) -> str:
    """The graph as Mermaid text, which GitHub shows as a picture, or in Graphviz's language."""
    loaded = open_graph(graph, settings, plugins)
    ids = {name: f"n{number}" for number, name in enumerate(loaded.steps)}
    box, arrow = ('  {}["{}<br><i>{}</i>"]', '  {} -- "{}" --> {}')
    if dot:
        box, arrow = ('  {} [shape=box, label="{}\\n{}"]', '  {0} -> {2} [label="{1}"]')
    lines = [box.format(ids[n], n, s.use.rpartition(":")[2]) for n, s in loaded.steps.items()]
    for name, step in loaded.steps.items():
        lines += [
            arrow.format(ids[w.node], loaded.streams[w], ids[name]) for w in step.wires.values()
        ]
    return "\n".join(["digraph {", *lines, "}"] if dot else ["flowchart TD", *lines])
