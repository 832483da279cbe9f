"""Runs any graph, and gives its outputs sample by sample."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from lipflow.clips import ClipLike, as_clip
from lipflow.exports import save_streams
from lipflow.feeding import run_clip
from lipflow.files import check_outputs
from lipflow.flow.errors import LipflowError
from lipflow.flow.scheduler import Run, collect
from lipflow.listening import rounds
from lipflow.loading import GraphLike, Settings
from lipflow.model import Model, ModelLike, open_graph


def run(
    graph: GraphLike | Model,
    clip: ClipLike | None = None,
    *,
    npz: str | Path | None = None,
    model: ModelLike = None,
    settings: Settings = (),
    plugins: Iterable[str | Path] = (),
) -> Iterator[dict[str, Any]]:
    """`{"output", "time", "value"}` for each sample; `value` is None where it is invalid.

    With `npz`, the outputs are saved there as arrays before this returns, and none are given.

    `graph` may be a saved model. Or else its nodes take what they have learnt from the nodes of
    `model` that have the same names.
    """
    loaded = open_graph(graph, settings, plugins)
    if any(hasattr(s.node, "fit") and s.node.learnt is None for s in loaded.steps.values()):
        _borrow(loaded, model, plugins)
    ports = loaded.outputs.values()
    running = Run(loaded, ports) if clip is None else run_clip(loaded, as_clip(clip), ports)
    arriving = rounds(running)
    if npz:
        for name, port in loaded.outputs.items():
            if (kind := loaded.streams[port].kind).dtype is object:
                raise LipflowError(f"output '{name}' is {kind.name}, which an .npz cannot hold")
        named = [name for name in (graph, model) if isinstance(name, str | Path)]
        check_outputs([npz], [*named, *(as_clip(clip).files if clip else ())])
        streams = collect(arriving)
        save_streams(npz, {name: streams[port] for name, port in loaded.outputs.items()})
    return (
        {"output": name, "time": round(time, 6), "value": _plain(value) if valid else None}
        for fresh in arriving
        for name, port in loaded.outputs.items()
        if (block := fresh.get(port))
        for time, value, valid in zip(block.times.tolist(), block.values, block.valid)
    )


def _borrow(graph: Model, model: ModelLike, plugins: Iterable[str | Path]) -> None:
    """A node may borrow only from its twin: the same node, fed in the same way, source aside."""
    if model is None and all(
        step.node.pretrained() for step in graph.steps.values() if hasattr(step.node, "fit")
    ):
        return
    lender = Model.load(model, plugins=plugins)
    for name, step in graph.steps.items():
        if hasattr(step.node, "fit"):
            if name not in lender.steps or _lineage(graph, name) != _lineage(lender, name):
                which = f"the model {model}" if model else "the shipped model"
                raise LipflowError(
                    f"node '{name}' has learnt nothing, and {which} has none like it; "
                    "`lipflow train` this graph, and run the model"
                )
            step.node.load(lender.steps[name].node.learnt or {})


def _lineage(graph: Model, name: str) -> list:
    steps = [graph.steps[other] for other in graph.upstream(graph.steps[name].wires.values())]
    return [graph.steps[name].use, *sorted(repr(step.node) for step in steps if step.wires)]


def _plain(value: Any) -> Any:
    if hasattr(value, "as_json"):
        return value.as_json()
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
