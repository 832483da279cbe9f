"""What a running graph sees and hears, and what each of its nodes costs.

Recognition only leaves its latest blocks here. The server's threads do all the rest, when asked.
"""

from base64 import b64encode
from collections import deque
from collections.abc import Mapping
from time import monotonic
from typing import Any

import cv2
import numpy as np

from lipflow.capture.devices import mouth_images
from lipflow.flow.stream import Block
from lipflow.flow.wiring import Port, Scope
from lipflow.model import Model
from lipflow.nodes import kinds
from lipflow.nodes.mouth.lip_network import LipNetwork
from lipflow.nodes.speech.viterbi_decoder import ViterbiDecoder

_SHOWN = {
    "picture": kinds.COLOUR, "sound": kinds.SOUND, "face": kinds.BOX, "eyes": kinds.EYES,
    "lips": kinds.CONTOUR,
}  # fmt: skip
_STALE, _MUTE, _LOAD_STEP = 1.0, 3.0, 0.5  # seconds: without a block; of zeros; between loads
_SMALLEST = 32  # pixels between the eyes
_DARK, _GLARE = 50, 225  # the mouth's mean grey level
_QUALITY = 80


def with_contour(model: Model) -> Model:
    """With the nodes that place the lips, which most models do not need for themselves."""
    wires = {model.streams[port].kind: wire for wire, port in _outermost_wires(model).items()}
    if mouth_images(model) is None or kinds.VIDEO not in wires:
        return model
    added = {}
    if not {kinds.EYES, kinds.POINT} <= wires.keys():
        added["view-face"] = {"use": "landmark-tracker", "in": wires[kinds.VIDEO]}
        wires |= {kinds.EYES: "view-face.eyes", kinds.POINT: "view-face.mouth"}
    taken = {name: wires[kind] for name, kind in LipNetwork.inputs.items()}
    return model.with_settings(added | {"view-lips": {"use": "lip-network", "in": taken}})


def _outermost_wires(model: Model) -> dict[str, Port]:
    """What a node that is added to the graph can read, by what its `in` would say."""
    scope = Scope(model.recipe)
    wires = (
        f"{name}.{output}"
        for name, entry in scope.entries.items()
        for output in (entry.node or scope.inner[name]).outputs
    )
    return {wire: scope.follow(wire, "the page") for wire in wires}


def _weigher(graph: Model) -> Port | None:
    """From a node that takes streams of scores, the vector that has a number for each."""
    for port, stream in reversed(graph.streams.items()):
        taken = [graph.streams[wire].kind for wire in graph.steps[port.node].wires.values()]
        one_each = stream.kind == kinds.FEATURES and stream.shape == (len(taken),)
        if one_each and {*taken} == {kinds.SCORES}:
            return port
    return None


class Monitor:
    def __init__(self, graph: Model) -> None:
        last = {stream.kind: port for port, stream in graph.streams.items()}
        self.graph = graph
        self.ports = {name: last[kind] for name, kind in _SHOWN.items() if kind in last}
        found = {"crop": mouth_images(graph), "weights": _weigher(graph)}
        self.ports |= {name: port for name, port in found.items() if port}
        self.latest: dict[str, tuple[float, Block]] = {}
        self.sounded, self.dropped = monotonic(), 0
        self.loads: deque[tuple[float, dict[str, float]]] = deque([(monotonic(), {})], maxlen=4)

    def update(self, fresh: Mapping[Port, Block], seconds: Mapping[str, float]) -> None:
        """`seconds` are those that each node has taken so far."""
        now = monotonic()
        arrived = {name: (now, fresh[port]) for name, port in self.ports.items() if fresh.get(port)}
        self.latest = self.latest | arrived
        if "sound" in arrived and arrived["sound"][1].values.any():
            self.sounded = now
        if now - self.loads[-1][0] > _LOAD_STEP:
            self.loads.append((now, dict(seconds)))

    def state(self, with_picture: bool) -> dict[str, Any]:
        now = monotonic()
        blocks = {n: b for n, (at, b) in self.latest.items() if now - at < _STALE and b.valid[-1]}
        last = {name: block.values[-1] for name, block in blocks.items()}
        state = {name: last.get(name) for name in ("face", "eyes", "lips")}
        if "picture" in last:
            state["size"] = last["picture"].shape[1::-1]
            state["picture"] = _jpeg(last["picture"][..., ::-1]) if with_picture else None
        if "sound" in blocks:
            state["level"] = 10 * np.log10(np.mean(blocks["sound"].values ** 2) + 1e-10)
        mute = now - self.sounded > _MUTE
        return state | {
            "sees": _sight(last),
            "hears": "no microphone" if "sound" not in last else "only zeros" if mute else "sound",
            "advice": _advice(last),
            "crop": _jpeg(last["crop"]) if "crop" in last else None,
            "weights": self._weights(last.get("weights")),
            "nodes": self._nodes(),
            "dropped": self.dropped,
        }

    def _weights(self, varying: np.ndarray | None) -> dict[str, float]:
        if varying is not None:
            return dict(zip(self.graph.steps[self.ports["weights"].node].wires, varying.tolist()))
        return {
            name: (decoder.trust or {}).get(name, 1.0)
            for decoder in self.graph.nodes_of(ViterbiDecoder).values()
            for name in decoder.types
        }

    def _nodes(self) -> list[dict[str, Any]]:
        (began, before), (now, after) = self.loads[0], self.loads[-1]
        return [
            {"name": name, "from": [wire.node for wire in step.wires.values()],
             "load": (after.get(name, 0) - before.get(name, 0)) / max(now - began, 1e-3)}
            for name, step in self.graph.steps.items()
        ]  # fmt: skip


def _jpeg(picture: np.ndarray) -> str:
    _, coded = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, _QUALITY))
    return b64encode(coded.tobytes()).decode()


def _sight(last: Mapping[str, np.ndarray]) -> str:
    if "crop" in last:
        return "face"
    return "covered" if "face" in last else "no face" if "picture" in last else "no camera"


def _advice(last: Mapping[str, np.ndarray]) -> str:
    """On framing and light."""
    if "picture" not in last:
        return ""
    if "crop" not in last:
        dark = last["picture"][::16, ::16].mean() < _DARK
        return "It is too dark to see a face." if dark else "Face the camera, with the mouth clear."
    if "eyes" in last and np.linalg.norm(np.subtract(*last["eyes"])) < _SMALLEST:
        return "Come closer to the camera."
    if "face" in last:
        corner, size = np.split(last["face"], 2)
        if (corner < 0).any() or (corner + size > last["picture"].shape[1::-1]).any():
            return "Bring the whole face into the picture."
    if not _DARK <= (light := last["crop"].mean()) <= _GLARE:
        return "Put more light on the face." if light < _DARK else "The light is too harsh."
    return ""
