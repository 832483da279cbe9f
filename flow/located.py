"""YAML whose mappings remember their lines, so that a message can point at one."""

import re
from typing import Any

import yaml

from lipflow.flow.errors import GraphError

MOST_BYTES = 1_000_000
MOST_VALUES = 50_000  # with aliases expanded
DEEPEST = 40
_BOOL, _MERGE = "tag:yaml.org,2002:bool", "tag:yaml.org,2002:merge"


class Located(dict[str, Any]):
    """A mapping that knows where it and each of its keys were written."""

    def __init__(self, origin: str = "") -> None:
        super().__init__()
        self.origin = origin
        self.places: dict[str, str] = {}

    def put(self, key: str, value: Any, place: str) -> None:
        self[key], self.places[key] = value, place

    def inherit(self, source: Any) -> None:
        """YAML's `<<`: take the keys that are not here yet."""
        if not isinstance(source, Located):
            raise self.error("", "'<<' takes a mapping, or a list of them")
        for key, value in source.items():
            if key not in self:
                self.put(key, value, source.place(key))

    def place(self, key: str = "") -> str:
        return self.places.get(key, self.origin)

    def error(self, key: str, message: str) -> GraphError:
        return GraphError(f"{self.place(key)}: {message}")


class _Loader(yaml.SafeLoader):
    """Reads 1e-3 as a number, and a date or `on` as text, as YAML 1.2 does."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?[\d.]+[eE][-+]?\d+$"), list("-+0123456789.")
)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
_Loader.add_constructor(
    _BOOL, lambda _, node: {"true": True, "false": False}.get(node.value.lower(), node.value)
)


def parse(text: str, name: str, numbered: bool = True, literal: bool = False) -> Any:
    """Lists, scalars and `Located` mappings. `name` opens each place, as in `name:12`.

    `literal` scalars stay text, just as they were written.
    """
    budget = MOST_VALUES

    def place(mark: Any) -> str:
        return f"{name}:{mark.line + 1}" if numbered and mark else name

    def convert(node: yaml.Node, depth: int) -> Any:
        nonlocal budget
        budget -= 1
        if budget < 0 or depth > DEEPEST:
            limit = f"{MOST_VALUES} values, nested {DEEPEST} deep"
            raise GraphError(f"{place(node.start_mark)}: past the limit of {limit}")
        if isinstance(node, yaml.SequenceNode):
            return [convert(item, depth + 1) for item in node.value]
        if not isinstance(node, yaml.MappingNode):
            try:
                return node.value if literal else loader.construct_object(node)
            except (ValueError, KeyError, IndexError):
                raise GraphError(f"{place(node.start_mark)}: cannot read this value") from None
        mapping = Located(place(node.start_mark))
        merged: list[Any] = []
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise GraphError(f"{place(key.start_mark)}: a key must be a plain name")
            if key.tag == _MERGE:
                sources = convert(value, depth + 1)
                merged += sources if isinstance(sources, list) else [sources]
                continue
            if key.value in mapping:
                raise GraphError(f"{place(key.start_mark)}: '{key.value}' is given twice")
            mapping.put(key.value, convert(value, depth + 1), place(key.start_mark))
        for source in merged:
            mapping.inherit(source)
        return mapping

    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        return None if root is None else convert(root, 0)
    except yaml.MarkedYAMLError as error:
        raise GraphError(f"{place(error.problem_mark)}: not valid YAML: {error.problem}") from None
    except yaml.YAMLError:
        raise GraphError(f"{name}: not valid YAML: it holds control characters") from None
    except RecursionError:
        raise GraphError(f"{name}: nested past the limit of {DEEPEST} deep") from None


def parse_value(text: str, name: str) -> Any:
    """A value from a command line. Only brackets, braces and quotes make it more than a scalar."""
    text = text.strip()
    structured = text.startswith(("[", "{", '"', "'")) or "\n" in text
    if structured or re.fullmatch(r"~|(?!-$)[\w.+-]*", text):
        return parse(text, name, numbered=False)
    return text


def locate(value: Any, place: str, depth: int = 0) -> Any:
    """A deep copy of plain data, all of it said to come from `place`."""
    if depth > DEEPEST:
        raise GraphError(f"{place}: nested past the limit of {DEEPEST} deep")
    if isinstance(value, list | tuple):
        return [locate(item, place, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    mapping = Located(place)
    for key, item in value.items():
        mapping.put(str(key), locate(item, place, depth + 1), place)
    return mapping
