"""Runs any graph, and gives its outputs sample by sample."""

from collections.abc import Iterable, Iterator
from math import inf
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from lipflow.capture.devices import rounds
from lipflow.clips import ClipLike, as_clip, as_list
from lipflow.flow.errors import LipflowError
from lipflow.flow.lineage import difference
from lipflow.flow.scheduler import Run, collect
from lipflow.flow.stream import Block
from lipflow.flow.wiring import Port, Scope
from lipflow.formats.files import check_outputs, replacing, spare_other_kinds
from lipflow.library import GraphLike, Settings
from lipflow.model import Model, ModelLike, open_graph
from lipflow.nodes.kinds import FEATURES, IMAGE, SCORES, SOUND
from lipflow.playback import run_clip
from lipflow.reports.plot import LONGEST, check_plot, is_drawable, write_plot

_DRAWN = (SOUND, IMAGE, FEATURES, SCORES)


def run(
    graph: GraphLike | Model,
    clip: ClipLike | None = None,
    *,
    npz: str | Path | None = None,
    plot: str | Path | None = None,
    show: Iterable[str] = (),
    model: ModelLike = None,
    settings: Settings = (),
    plugins: Iterable[str | Path] = (),
) -> Iterator[dict[str, Any]]:
    """`{"output", "time", "value"}` for each sample; `value` is None where it is invalid.

    With `npz`, the outputs are saved there as arrays before this returns, and none are given.
    So with `plot`, which draws them, and the sound, images, features and scores on their way.
    `show` names other streams in place of all those, each as `node` or `node.port`.

    `graph` may be a saved model. Or else its nodes take what they have learnt from the nodes of
    `model` that have the same names.
    """
    loaded = open_graph(graph, settings, plugins)
    named = {name: _stream_called(loaded, name) for name in as_list(show)}
    loaded = loaded.with_outputs(named) if named else loaded
    _borrow(loaded, model, plugins)
    drawn = (named or _on_the_way(loaded)) if plot else {}
    ports = list(dict.fromkeys([*loaded.outputs.values(), *drawn.values()]))
    running = Run(loaded, ports) if clip is None else run_clip(loaded, as_clip(clip), ports)
    arriving = rounds(running)
    check_outputs([npz, plot], [graph, model, clip])
    spare_other_kinds(npz, ".npz")
    for name, port in loaded.outputs.items():
        stream = loaded.streams[port]
        if (npz and stream.kind.dtype is object) or (name in drawn and not is_drawable(stream)):
            fault = "an .npz cannot hold" if npz else "cannot be drawn"
            raise LipflowError(f"output '{name}' is {stream.kind.name}, which {fault}")
    if plot:
        check_plot(Path(plot))
    streams = collect(_briefly(arriving) if plot else arriving) if npz or plot else {}
    if npz:
        _save(npz, {name: streams[port] for name, port in loaded.outputs.items()})
    if plot:
        write_plot(Path(plot), {n: (loaded.streams[p], streams[p]) for n, p in drawn.items()})
    return (
        {"output": name, "time": round(time, 6), "value": _plain(value) if valid else None}
        for fresh in arriving
        for name, port in loaded.outputs.items()
        if (block := fresh.get(port))
        for time, value, valid in zip(block.times.tolist(), block.values, block.valid)
    )


def _stream_called(graph: Model, name: str) -> Port:
    inner = {str(port).replace("/", "."): port for port in graph.streams}
    return inner.get(name.replace("/", ".")) or Scope(graph.recipe).follow(name, "--show")


def _on_the_way(graph: Model) -> dict[str, Port]:
    outputs = {port: name for name, port in graph.outputs.items()}
    read = {wire for name in graph.upstream(outputs) for wire in graph.steps[name].wires.values()}
    return {
        outputs.get(port, port.node): port
        for port, stream in graph.streams.items()
        if is_drawable(stream) and (port in outputs or (port in read and stream.kind in _DRAWN))
    }


def _briefly(arriving: Iterable[dict[Port, Block]]) -> Iterator[dict[Port, Block]]:
    first = inf
    for fresh in arriving:
        for block in filter(len, fresh.values()):
            first = min(first, block.times[0])
            if block.times[-1] - first > LONGEST:
                raise LipflowError(
                    f"past the limit of {LONGEST:g} s for a plot; give --start and --end"
                )
        yield fresh


def _borrow(graph: Model, model: ModelLike, plugins: Iterable[str | Path]) -> None:
    """A node may borrow only from its twin: the same node, fed in the same way, source aside."""
    needed = [name for name in graph.upstream(graph.outputs.values()) if name in graph.untrained()]
    if model is None:
        needed = [name for name in needed if graph.steps[name].node.pretrained() is None]
    lender = Model.load(model, plugins=plugins) if needed else graph
    for name in needed:
        which = f"the model {model}" if model else "the shipped model"
        cause = f"{which} has none like it"
        if name in lender.steps:
            setting = difference(lender, graph, name)
            cause = f"that of {which} was trained with {setting}" if setting else ""
        if cause:
            raise LipflowError(
                f"node '{name}' has learnt nothing, and {cause}; train again with this graph"
            )
    graph.teach({name: lender.steps[name].node.learnt or {} for name in needed})


def _save(path: str | Path, streams: dict[str, Block]) -> None:
    """As `np.savez`, which would take an output called `file` for its own argument."""
    with replacing(path) as draft, ZipFile(draft, "w") as archive:
        for name, block in streams.items():
            for part, array in ("", block.values), ("_times", block.times), ("_valid", block.valid):
                with archive.open(f"{name}{part}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)


def _plain(value: Any) -> Any:
    if hasattr(value, "as_json"):
        return value.as_json()
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
