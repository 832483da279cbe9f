"""Keeps each result of a comparison in the cache, so that a run which was stopped resumes.

A key covers the graph, the bytes of every file that it reads, and the code of lipflow itself.
"""

import json
from contextlib import suppress
from dataclasses import astuple
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

import lipflow
from lipflow import flow, nodes
from lipflow.clips import Clip
from lipflow.flow.errors import LipflowError
from lipflow.formats.files import replacing
from lipflow.learning.cache import cache_folder, content, library_versions
from lipflow.learning.folds import Fold
from lipflow.model import Model
from lipflow.nodes.arrays import read_arrays
from lipflow.reports.scores import Outcome, Score


class Ledger:
    """`conditions` are all else that the scores depend on."""

    def __init__(self, conditions: list[Any]) -> None:
        self.content = cache(content)
        folders = (
            Path(str(file)).parent for file in (lipflow.__file__, flow.__file__, nodes.__file__)
        )
        own = [file for folder in folders for file in sorted(folder.rglob("*.py"))]
        own += sorted(nodes.PRETRAINED.iterdir())
        self.conditions = [library_versions(), *map(self._described, [*own, *conditions])]

    def fetch(self, graph: Model, fold: Fold) -> list[Score] | None:
        with suppress(LipflowError, OSError, KeyError, ValueError, TypeError):
            listed = json.loads(read_arrays(self._file(graph, fold))["scores"].tobytes())
            return [
                Score(model, streams, snr, [_outcome(*own) for own in rows])
                for model, streams, snr, rows in listed
            ]
        return None

    def store(self, graph: Model, fold: Fold, scores: list[Score]) -> None:
        listed = np.frombuffer(json.dumps([astuple(score) for score in scores]).encode(), "u1")
        with suppress(LipflowError, OSError):  # a full cache disk stops no comparison
            cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            with replacing(self._file(graph, fold)) as draft:
                np.savez(draft, scores=listed)

    def _file(self, graph: Model, fold: Fold) -> Path:
        given = [value for step in graph.steps.values() for value in _parameters(step.node)]
        facts = [self._described(own) for own in (*graph.plugins(), *given, *fold[0], 0, *fold[1])]
        digest = sha256(repr([self.conditions, graph.recipe, facts]).encode()).hexdigest()
        return cache_folder() / f"{digest}.npz"

    def _described(self, value: Any) -> Any:
        """A file or a folder of frames goes by its bytes too."""
        if isinstance(value, Clip):
            return [self._described(own) for own in vars(value).values()]
        if isinstance(value, np.ndarray):
            return sha256(value.tobytes()).hexdigest()
        if value and isinstance(value, str | Path):
            with suppress(OSError):
                files = sorted(Path(value).iterdir()) if Path(value).is_dir() else [Path(value)]
                return str(value), [self.content(file) for file in files]
        return value


def _parameters(node: Any) -> list[Any]:
    return [getattr(node, name) for name in node.__dataclass_fields__]


def _outcome(*facts: Any) -> Outcome:
    return Outcome(*(tuple(fact) if isinstance(fact, list) else fact for fact in facts))  # type: ignore[arg-type]
