"""The shipped nodes and graphs, and the settings that change a graph as it is loaded."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from lipflow import graphs
from lipflow.flow.errors import GraphError
from lipflow.flow.library import Library
from lipflow.flow.located import parse_value
from lipflow.nodes import BUILTINS, RUNNERS

LIBRARY = Library(BUILTINS, Path(graphs.__file__).parent, runners=RUNNERS)

GraphLike = str | Path | Mapping[str, Any]
Settings = Mapping[str, Any] | Iterable[str]  # {"node.param": value} or ["node.param=value"]


def read_settings(settings: Settings) -> dict[str, Any]:
    if isinstance(settings, Mapping):
        return dict(settings)
    values = {}
    for setting in settings:
        key, equals, text = setting.partition("=")
        if not equals:
            raise GraphError(f"--set {setting}: expected node.param=value")
        values[key.strip()] = parse_value(text, f"--set {key}")
    return values
