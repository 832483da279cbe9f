"""Speech recognition that listens and reads lips.

Every name here is imported on first use, so `import lipflow` loads nothing heavy.
"""

from importlib import import_module
from types import ModuleType
from typing import Any

from lipflow import nodes

_HOMES = {
    "cache": "clear_cache",
    "capturing": "devices",
    "clips": "Clip",
    "demonstration": "demo",
    "enrolment": "enroll",
    "evaluation": "evaluate",
    "flow.errors": "LipflowError",
    "flow.harness": "run_node",
    "flow.node": "Node Source",
    "flow.parameters": "param",
    "flow.stream": "Block Kind Stream",
    "flow.window": "Windowed",
    "folder_manifest": "manifest",
    "inspection": "check draw",
    "listening": "live",
    "model": "Model",
    "nodes.corpus": "Corpus Utterance",
    "nodes.kinds": "BOX COLOUR CONTOUR EYES FEATURES IMAGE MATCH PLACEMENT POINT SCORES SOUND "
    "VIDEO WORDS",
    "recognition": "recognize",
    "running": "run",
    "template_export": "templates",
    "tracking": "track",
    "training": "train",
}
_MODULES = {name: module for module, names in _HOMES.items() for name in names.split()}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'lipflow' has no attribute '{name}'")
    return getattr(import_module(f"lipflow.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "nodes"]


class _CallablePackage(ModuleType):
    """`lipflow.nodes` is both the package of nodes and the call behind the command `nodes`."""

    def __call__(self) -> Any:
        return import_module("lipflow.inspection").list_nodes()


nodes.__class__ = _CallablePackage
