"""The model file: a graph, and what each of its nodes has learnt."""

import inspect
import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

import numpy as np

from lipflow.flow.errors import GraphError, LipflowError
from lipflow.flow.graph import Graph
from lipflow.flow.lineage import difference
from lipflow.flow.node import Arrays, Source
from lipflow.flow.recipe import read_recipe
from lipflow.flow.stream import Kind
from lipflow.flow.wiring import Port
from lipflow.formats.model_file import by_node, read_model, write_model
from lipflow.library import LIBRARY, GraphLike, Settings, read_settings
from lipflow.nodes.search.decoder import Decoder
from lipflow.nodes.search.grammar import Grammar
from lipflow.progress import note

GrammarLike = str | Path | Iterable[str]

SHIPPED = Path(__file__).parent / "shipped.model"


class Model(Graph):
    """A graph that reads one clip at a time, with whatever its nodes have learnt so far."""

    @classmethod
    def load(
        cls, path: "ModelLike" = None, settings: Settings = (), plugins: Iterable[str | Path] = ()
    ) -> "Model":
        """A saved model; by default the shipped one. No code runs but that of `plugins`."""
        if isinstance(path, Model):
            return path.with_settings(settings) if settings else path
        path = SHIPPED if not path or path == "shipped" else Path(path)
        recipe, arrays = read_model(path)
        model = _assemble(recipe, arrays, tuple(map(Path, plugins)), {}, str(path))
        if model.nodes_of(Source).keys() != model.file_readers():
            raise LipflowError(f"{path}: a model may read only the file that it is given")
        model = cls.load(model, settings)
        for name in model.untrained():
            raise LipflowError(f"{path}: it holds nothing learnt for node '{name}'; train again")
        return model

    def with_settings(self, settings: Settings) -> "Model":
        """Raises if a setting changes what some node was trained with."""
        recipe, _, plugins = self._parts()
        changed = _assemble(recipe, {}, plugins, read_settings(settings), "model")
        kept = {}
        for name, step in changed.steps.items():
            if (old := self.steps.get(name)) and old.node.learnt and old.use == step.use:
                if setting := difference(self, changed, name):
                    raise LipflowError(
                        f"node '{name}' was trained with {setting}; train again with that setting"
                    )
                kept[name] = old.node.learnt
        changed.teach(kept)
        return changed

    def with_grammar(self, grammar: GrammarLike | None) -> "Model":
        """The model with these sentences in place of its own, if any are given."""
        if grammar is None:
            return self
        model, read = self, self.read_grammar(grammar)
        for name in self.nodes_of(Decoder):
            model = model.with_parameters(name)  # a copy of its own
            decoder = model.nodes_of(Decoder)[name]
            decoder.set_grammar(read)
            for remark in decoder.remarks():
                note(remark)
        return model

    def read_grammar(self, grammar: GrammarLike) -> Grammar:
        """A file or a list of phrases, checked against the words that this model can know."""
        from lipflow.formats.grammars import read_grammar

        decoders = self.nodes_of(Decoder).values()
        if not decoders:
            raise LipflowError("no node of this graph takes a grammar")
        return read_grammar(
            grammar, lambda word: next(filter(None, (d.complaint(word) for d in decoders)), None)
        )

    def save(self, path: str | Path) -> None:
        self.load_pretrained(self.steps)
        write_model(path, self.recipe, self.arrays())

    def arrays(self) -> Arrays:
        return {
            f"{name}:{key}": np.asarray(array)
            for name, step in self.steps.items()
            for key, array in (step.node.learnt or {}).items()
        }

    def __reduce__(self) -> tuple[Any, ...]:
        """Workers get what a file would hold, and import plug-ins for themselves."""
        return _assemble, (*self._parts(), {}, "model")

    def _parts(self) -> tuple[dict, Arrays, tuple[Path, ...]]:
        return json.loads(json.dumps(self.recipe)), self.arrays(), self.plugins()

    def plugins(self) -> tuple[Path, ...]:
        """The files of code that its nodes come from."""
        kinds = (type(step.node) for step in self.steps.values() if ":" in step.use)
        return tuple(Path(vars(kind).get("file") or inspect.getfile(kind)) for kind in kinds)

    @property
    def source(self) -> str:
        """The name of the node that reads the clip."""
        sources = self.nodes_of(Source)
        if len(sources) != 1 or sources.keys() != self.file_readers():
            raise LipflowError(
                "this needs a graph whose only source reads a file, as media-file does"
            )
        return next(iter(sources))

    def file_readers(self) -> set[str]:
        """The sources that read whichever clip they are given, and nothing else."""
        return {name for name, node in self.nodes_of(Source).items() if node.reads_clips}

    def setting_each(self, **values: Any) -> dict[str, Any]:
        """The settings that give these values to every node that has such a parameter."""
        return {
            f"{name.replace('/', '.')}.{key}": value
            for name, step in self.steps.items()
            for key, value in values.items()
            if key in step.node.__dataclass_fields__
        }

    def output_of(self, kind: Kind) -> Port:
        ports = [port for port in self.outputs.values() if self.streams[port].kind == kind]
        if not ports:
            raise LipflowError(f"this needs a graph that has {kind.name} among its outputs")
        return ports[0]


ModelLike = Model | str | Path | None


def load_graph(graph: GraphLike, settings: Settings = ()) -> Model:
    """A shipped name, a YAML file, or the same as a dictionary."""
    return Model(read_recipe(graph, LIBRARY, read_settings(settings)))


def open_graph(
    graph: GraphLike | Model, settings: Settings = (), plugins: Iterable[str | Path] = ()
) -> Model:
    """A graph, or the graph in a model file."""
    saved = isinstance(graph, str | Path) and (Path(graph).suffix == ".model" or is_zipfile(graph))
    if saved or graph == "shipped" or isinstance(graph, Model):
        return Model.load(graph, settings, plugins)  # type: ignore[arg-type]
    return load_graph(graph, settings)


def _assemble(
    recipe: dict, arrays: Arrays, plugins: tuple[Path, ...], settings: dict, origin: str
) -> Model:
    model = Model(read_recipe(recipe, replace(LIBRARY, plugins=plugins), settings, origin, None))
    try:
        model.teach(by_node(arrays))
    except GraphError as error:
        raise LipflowError(f"{origin}: {error}") from error
    return model
