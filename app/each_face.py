"""Runs what follows a graph's face tracker once for each face in a clip."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from math import inf

from lipflow.clips import Clip
from lipflow.flow.engine import Engine
from lipflow.flow.errors import LipflowError
from lipflow.flow.scheduler import joined
from lipflow.flow.stream import Block
from lipflow.flow.task import Junction
from lipflow.flow.wiring import Port
from lipflow.model import Model
from lipflow.nodes.face.crowd import FORGOTTEN, Sighting
from lipflow.nodes.face.landmark_tracker import LandmarkTracker
from lipflow.playback import run_clip


def tracker_of(model: Model) -> str:
    for name in model.nodes_of(LandmarkTracker):
        return name
    raise LipflowError("to follow every face, the graph needs a landmark-tracker")


class _Follower:
    """The rest of the graph, for one face."""

    def __init__(self, model: Model, ports: Mapping[str, Port], given: list[Port]) -> None:
        self.ports, self.seen, self.running = ports, -inf, ExitStack()
        self.engine = self.running.enter_context(Engine(model, ports.values(), given))
        self.junction = Junction({name: model.streams[port] for name, port in ports.items()})

    def push(self, blocks: Mapping[Port, Block]) -> dict[str, Block]:
        fresh = self.engine.push(blocks)
        return self.junction.push({k: fresh[p] for k, p in self.ports.items() if p in fresh})


def each_face(
    model: Model, clip: Clip, ports: Mapping[str, Port]
) -> Iterator[tuple[Block, dict[int, dict[str, Block]]]]:
    """In rounds: the sightings in some frames, and the named `ports` for each face's number."""
    name = tracker_of(model)
    model, video = model.with_parameters(name, everyone=True), model.steps[name].wires["video"]
    sources = {"video": video, "faces": Port(name, "faces")}
    followers: dict[int, _Follower] = {}
    try:
        for blocks in joined(run_clip(model, clip, sources.values(), "lips"), sources):
            pictures, faces, results = blocks["video"], blocks["faces"], {}
            sightings: list[Sighting] = [face for own in faces.values for face in own]
            present = {face.number for face in sightings}
            for number in sorted(present | followers.keys()):
                fits = [
                    next((f.fit for f in own if f.number == number), None) for own in faces.values
                ]
                streams = LandmarkTracker.streams_of(pictures, fits)
                given = {video: pictures} | {Port(name, key): own for key, own in streams.items()}
                if number not in followers:
                    followers[number] = _Follower(model, ports, list(given))
                results[number] = followers[number].push(given)
                if number in present:
                    followers[number].seen = faces.times[-1]
                elif faces.times[-1] > followers[number].seen + 2 * FORGOTTEN:
                    followers.pop(number).running.close()
            yield faces, results
    finally:
        for follower in followers.values():
            follower.running.close()
