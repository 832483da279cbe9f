"""Finds what a graph's `use` names: a registered node, a node in a Python file, or a graph."""

import importlib.util
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from hashlib import sha256
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType

from lipflow.flow.errors import LipflowError, suggest
from lipflow.flow.node import Node

PLUGIN_GROUP = "lipflow.nodes"


@dataclass(frozen=True)
class Library:
    """The names that graphs may use.

    Where a method takes a `folder`, files are looked for there. None stands for a graph that may
    not reach for files, such as a model's.
    """

    builtins: Mapping[str, str]  # name -> "module:Class", imported only when used
    graphs: Path
    plugins: tuple[Path, ...] = ()  # Python files that the user has vouched for
    # For each suffix of a program that is not Python, the nodes that run one, by `file:name`.
    runners: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def node_names(self) -> list[str]:
        return sorted({*self.builtins, *_installed()})

    def graph_names(self) -> list[str]:
        return sorted(path.stem for path in self.graphs.glob("*.yaml"))

    def graph_file(self, name: str, folder: Path | None) -> Path | None:
        """The file of the graph called `name`, or None if that is no graph's name."""
        if name not in self.builtins and name in self.graph_names():
            return self.graphs / f"{name}.yaml"
        if folder is not None and name.lower().endswith((".yaml", ".yml")):
            return folder / name
        return None

    def node(self, name: str, folder: Path | None = None) -> type[Node]:
        file, _, attribute = name.rpartition(":")
        if file.endswith(".py"):
            found = getattr(import_file(self._vouched(Path(file), folder)), attribute, None)
        elif runners := self.runners.get(Path(file).suffix):
            if attribute not in runners:
                raise LipflowError(
                    f"'{attribute}' cannot follow {file}{suggest(attribute, runners)}"
                )
            base = resolve_name(runners[attribute])
            facts = {"file": self._vouched(Path(file), folder), "__module__": base.__module__}
            found = type(base.__name__, (base,), facts)
        elif target := self.builtins.get(name) or _installed().get(name):
            try:
                found = resolve_name(target)
            except (ImportError, AttributeError) as error:
                raise LipflowError(f"'{name}' cannot be imported: {error}") from error
        else:
            known = [*self.node_names(), *self.graph_names()]
            raise LipflowError(f"no node or graph is called '{name}'{suggest(name, known)}")
        if not (isinstance(found, type) and issubclass(found, Node)):
            raise LipflowError(f"'{name}' is not a subclass of lipflow.Node")
        return found

    def _vouched(self, file: Path, folder: Path | None) -> Path:
        if folder is not None:
            return (folder / file).resolve()
        for plugin in self.plugins:
            if plugin.name == file.name:
                return plugin.resolve()
        raise LipflowError(f"it needs code from {file.name}; if you trust that file, "
                           f"pass --plugin {file.name}")  # fmt: skip


@cache
def _installed() -> dict[str, str]:
    from importlib.metadata import entry_points  # slow, and most graphs never need it

    return {entry.name: entry.value for entry in entry_points(group=PLUGIN_GROUP)}


@cache
def import_file(path: Path) -> ModuleType:
    """A Python file as a module, under a name that shadows nothing."""
    name = f"lipflow_plugin_{sha256(bytes(path)).hexdigest()[:12]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader  # true of every path that ends in .py
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise LipflowError(f"{path} cannot be imported: {error}") from error
    return module
