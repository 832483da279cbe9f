"""Runs a model's graph on one clip."""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Literal

from lipflow.clips import Clip
from lipflow.flow.errors import LipflowError, NodeError
from lipflow.flow.scheduler import Run
from lipflow.flow.wiring import Port
from lipflow.model import Model

Streams = Literal["audio", "lips", "both"]
SILENCED = {"audio": ("video", "colour"), "lips": ("audio",), "both": ()}
_BATCH = 4.0  # seconds


def run_clip(model: Model, clip: Clip, wanted: Iterable[Port], streams: Streams = "both") -> Run:
    if streams not in SILENCED:
        raise LipflowError(f"streams must be audio, lips or both, not '{streams}'")
    name, graph = model.source, _copy_graph(model)
    step, source = graph.steps[name], copy(graph.steps[name].node)
    audio = str(clip.audio) if isinstance(clip.audio, str | Path) else ""
    vars(source).update(path=str(clip.path or audio), audio=audio, start=clip.start, end=clip.end,
                        fps=clip.fps)  # fmt: skip
    graph.steps[name] = replace(step, node=source)
    given = {Port(name, port): block for port, block in clip.arrays().items()}
    for port in step.node.outputs:
        stream = Port(name, port)
        if port in SILENCED[streams] or not (clip.files or stream in given):
            given[stream] = model.streams[stream].absent()
    return Run(graph, wanted, given, batch=_BATCH)


def failure(clip: Clip, error: LipflowError) -> str:
    """A message that names the clip."""
    return f"{clip.name}: {error}" if isinstance(error, NodeError) else str(error)


def _copy_graph(model: Model) -> Model:
    """The same nodes, in a graph where one can be exchanged without touching the model."""
    graph = object.__new__(Model)
    vars(graph).update(vars(model), steps=dict(model.steps))
    return graph
