"""The model file: a graph as JSON, and each node's arrays, in one .npz file."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from unicodedata import category

import numpy as np

from lipflow.flow.errors import LipflowError
from lipflow.flow.located import MOST_BYTES
from lipflow.flow.node import Arrays
from lipflow.formats.files import replacing
from lipflow.nodes import PRETRAINED
from lipflow.nodes.arrays import read_arrays

FORMAT = 3
_HEADER = "lipflow.json"
# What format 2's judge is given. Its limits are loose, so that true sentences still pass.
_JUDGE = {"least_speech": 0.0, "leniency": 2.0, "word": (0.7, 0.0, 0.2, 0.1, -1.5)}
_LEAST_LOG_POSTERIOR, _PRIOR = -5.0, 0.8


def write_model(path: str | Path, recipe: Mapping, arrays: Arrays) -> None:
    header = json.dumps({"format": FORMAT, "graph": recipe}, ensure_ascii=False)
    members: dict[str, Any] = {_HEADER: np.frombuffer(header.encode(), np.uint8)} | arrays
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, allow_pickle=False, **members)  # weights hardly compress, and load slower


def read_model(path: Path) -> tuple[dict, Arrays]:
    """The graph and its arrays, in the present format."""
    arrays = read_arrays(path, "lipflow model")
    try:
        header = json.loads(arrays.pop(_HEADER).tobytes()[:MOST_BYTES].decode())
        version, recipe = header["format"], dict(header["graph"])
        if version == 1:
            arrays = _from_format_1(recipe, arrays)
        if version in (1, 2):
            arrays = _from_format_2(recipe, arrays)
    except (KeyError, ValueError, TypeError, AttributeError, RecursionError):
        raise LipflowError(f"{path}: damaged, or not a lipflow model") from None
    if version not in (1, 2, FORMAT):
        raise LipflowError(f"{path}: model format {version!r:.20} needs a newer lipflow")
    for name, array in arrays.items():
        if fault := _fault(array):
            raise LipflowError(f"{path}: damaged: {name!r} holds {fault}")
    return recipe, arrays


def by_node(arrays: Arrays) -> dict[str, Arrays]:
    learnt: dict[str, Arrays] = {}
    for key, array in arrays.items():
        node, _, name = key.partition(":")
        learnt.setdefault(node, {})[name] = array
    return learnt


def _fault(array: np.ndarray) -> str | None:
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        return "NaN or infinity"
    text = "".join(array.ravel().tolist()) if array.dtype.kind == "U" else ""
    return "control characters" if any(category(c) == "Cc" for c in set(text)) else None


def _from_format_1(recipe: dict, arrays: Arrays) -> Arrays:
    """In that, scorers did not keep the words' states, and arcs counted among those words."""
    uses, learnt = dict(_uses(recipe)), by_node(arrays)
    keepers = [name for name in learnt if uses.get(name) in ("viterbi-decoder", "stream-weigher")]
    states = {key: learnt[name][key] for name in keepers for key in ("words", "starts", "stay")}
    added: Arrays = {}
    for name, use in uses.items():
        if use in ("state-network", "multistream-hmm"):
            added |= {f"{name}:{key}": array for key, array in states.items()}
        elif use == "viterbi-decoder":
            added[f"{name}:vocabulary"] = learnt[name]["words"]
    return arrays | added


def _from_format_2(recipe: dict, arrays: Arrays) -> Arrays:
    """In that, networks had no likeness, and the judge weighed cues that are no longer taken."""
    uses, learnt = dict(_uses(recipe)), by_node(arrays)
    states = max((len(own["stay"]) for own in learnt.values() if "stay" in own), default=1)
    for name, own in learnt.items():
        if uses.get(name) == "state-network" and "centre" in own:
            own["axes"] = np.zeros((own["centre"][:-1].size, 0))
            own["directions"] = np.zeros((0, len(own["shares"])))
        elif uses.get(name) == "word-judge" and "heard_word" in own:  # format 1's has no ear
            given = _JUDGE | {"least_fit": _PRIOR * np.log(states) + _LEAST_LOG_POSTERIOR}
            own |= {key: np.array(value) for key, value in given.items()}
            own |= read_arrays(PRETRAINED / "judge.npz")
            del own["sentence"]
    return {f"{name}:{key}": array for name, own in learnt.items() for key, array in own.items()}


def _uses(recipe: dict, prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, entry in recipe["nodes"].items():
        if isinstance(entry["use"], dict):
            yield from _uses(entry["use"], f"{prefix}{name}/")
        else:
            yield prefix + name, entry["use"]
