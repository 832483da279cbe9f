"""Writes a model's template set out, to look at or edit."""

from pathlib import Path

from lipflow.flow.errors import LipflowError
from lipflow.formats.files import new_folder
from lipflow.model import ModelLike, open_graph
from lipflow.nodes.kinds import MATCH
from lipflow.nodes.mouth.template import from_arrays
from lipflow.nodes.mouth.template_file import write_templates


def templates(folder: str | Path, model: ModelLike = None) -> Path:
    """The set of `model`, or the shipped one, as YAML with a picture for each archetype."""
    graph = open_graph(model or "track-templates")
    for name, step in graph.steps.items():
        if MATCH in step.node.outputs.values():
            graph.load_pretrained([name])
            return write_templates(from_arrays(step.node.learnt or {}), new_folder(folder))
    raise LipflowError(f"{model}: it has no templates")
