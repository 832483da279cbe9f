"""What a node's learnt arrays depend on, so that they are never used under other settings."""

from dataclasses import fields
from typing import Any

from lipflow.flow.graph import Graph
from lipflow.flow.wiring import Port


def lineage(graph: Graph, name: str) -> dict[str, Any]:
    """The node's settings for training, and all that shapes its input, as `--set` names them."""
    facts: dict[str, Any] = {}
    ancestors = [name]
    for ancestor in ancestors:
        step, prefix = graph.steps[ancestor], ancestor.replace("/", ".")
        facts[f"{prefix}.use"] = step.use.rpartition("/")[2]  # a plug-in may move
        for field in fields(step.node):
            only = field.metadata.get("only")
            if only == "training" or (only is None and ancestor != name):
                facts[f"{prefix}.{field.name}"] = getattr(step.node, field.name)
        for port, wire in step.wires.items():
            if not graph.streams[wire].kind.standard:
                facts[f"{prefix}.in.{port}"] = str(wire)
                ancestors += [wire.node] * (wire.node not in ancestors)
    return facts


def difference(trained: Graph, changed: Graph, name: str) -> str | None:
    """A setting of `changed` that what this node learnt in `trained` does not belong to."""
    before, after = lineage(trained, name), lineage(changed, name)
    for key in before | after:
        if before.get(key) != after.get(key):
            return f"{key}={before.get(key)!r}, not {after.get(key)!r}"
    return None


def making(graph: Graph, name: str) -> str:
    """All that could bear on what a node learns. Twins with the same learn the same."""
    facts = []
    for ancestor in graph.upstream([Port(name, "")]):
        step = graph.steps[ancestor]
        shaping = (field for field in fields(step.node) if field.metadata.get("only") != "running")
        facts.append(
            (ancestor, step.use, step.wires, [getattr(step.node, f.name) for f in shaping])
        )
    return repr(facts)
