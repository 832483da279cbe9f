"""Decodes and tracks a clip once, and keeps the small streams that the rest of the graph needs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from lipflow.clips import Clip, Streams, Untold
from lipflow.flow.errors import LipflowError
from lipflow.flow.node import Source
from lipflow.flow.scheduler import collect
from lipflow.flow.stream import Block, Stream
from lipflow.flow.wiring import Port
from lipflow.learning.cache import FeatureCache
from lipflow.model import Model
from lipflow.nodes.kinds import COLOUR, IMAGE, SOUND, VIDEO
from lipflow.playback import failure, run_clip, run_given


def recorded_ports(model: Model) -> list[Port]:
    """The streams that leave the front end, which is all that reads whole pictures or feeds that.

    A node that learns cannot run before training, so it and what follows it are never in front.
    """
    late: set[str] = set()
    for name, step in model.steps.items():
        if step.learns or any(wire.node in late for wire in step.wires.values()):
            late.add(name)
    readers = [
        Port(name, "")
        for name, step in model.steps.items()
        if name not in late
        and (isinstance(step.node, Source) or {VIDEO, COLOUR} & {*step.node.inputs.values()})
    ]
    front = set(model.upstream(readers))
    wires = [w for name, s in model.steps.items() if name not in front for w in s.wires.values()]
    return [wire for wire in dict.fromkeys(wires) if wire.node in front]


def heavy_ports(model: Model) -> dict[Port, list[Port]]:
    """The outputs of heavy nodes that read only recorded streams, each with those."""
    recorded = set(recorded_ports(model))
    return {
        Port(name, output): list(step.wires.values())
        for name, step in model.steps.items()
        if step.node.heavy and not step.learns and recorded >= {*step.wires.values()}
        for output in step.node.outputs
    }


@dataclass(frozen=True)
class Recording:
    number: int  # in the corpus
    name: str
    words: tuple[str, ...]
    speaker: str
    streams: dict[Port, Block]
    types: Mapping[Port, Stream]
    alignment: Block | None = None
    other_talk: bool = False  # it has no words of ours, and yet is not silence
    phones: Block | None = None  # the ear's label for each frame, among `PHONE_STATES`
    made: Mapping[Port, tuple[Block, list[Port]]] = field(default_factory=dict)  # by heavy nodes

    @property
    def seconds(self) -> float:
        return max((float(np.ptp(b.times)) for b in self.streams.values() if len(b)), default=0.0)

    def with_streams(self, streams: Mapping[Port, Block]) -> "Recording":
        """What was made from those that change will be made again."""
        made = {port: own for port, own in self.made.items() if streams.keys().isdisjoint(own[1])}
        return replace(self, streams=self.streams | dict(streams), made=made)

    @property
    def sounds(self) -> dict[Port, Block]:
        return {p: block for p, block in self.streams.items() if self.types[p].kind == SOUND}

    @property
    def sights(self) -> dict[Port, Block]:
        return {p: block for p, block in self.streams.items() if self.types[p].kind != SOUND}

    @property
    def images(self) -> dict[Port, Block]:
        return {p: block for p, block in self.streams.items() if self.types[p].kind == IMAGE}

    def only(self, streams: Streams) -> "Recording":
        dropped = {"audio": self.sights, "lips": self.sounds, "both": {}}[streams]
        return self.with_streams({port: self.types[port].absent() for port in dropped})

    def as_lesson(self) -> "Recording":
        """Other talk has no states to learn. It only shows what is to be refused."""
        return self.only("audio").only("lips") if self.other_talk else self

    def play(self, model: Model, wanted: Iterable[Port]) -> dict[Port, Block]:
        made = {port: block for port, (block, _) in self.made.items()}
        return run_given(model, wanted, self.streams | made).collect()


def record(
    clips: list[tuple[int, Clip]], model: Model, cache: FeatureCache | None, longest: float
) -> list[Recording | str]:
    """A clip that cannot be read gives its message instead."""
    ports, heavy = recorded_ports(model), heavy_ports(model)
    types = {port: model.streams[port] for port in ports}
    recordings: list[Recording | str] = []
    for number, clip in clips:
        try:
            streams = cache.fetch(clip) if cache else {}
            _check_length(clip, streams, longest)
            if missing := [port for port in (*ports, *heavy) if port not in streams]:
                rounds = run_clip(model, clip, missing)
                made = collect(_check_length(clip, fresh, longest) for fresh in rounds)
                streams |= made
                if cache:
                    cache.store(clip, made)
        except LipflowError as error:
            recordings.append(failure(clip, error))
        else:
            kept = {port: (streams[port], sources) for port, sources in heavy.items()}
            streams = {port: streams[port] for port in ports}
            recording = Recording(number, clip.name, clip.words, clip.speaker, streams, types)
            recordings.append(replace(recording, other_talk=isinstance(clip, Untold), made=kept))
    return recordings


def _check_length(clip: Clip, streams: dict[Port, Block], longest: float) -> dict[Port, Block]:
    if any(len(block) and block.times[-1] - clip.start > longest for block in streams.values()):
        limit = f"the limit of {longest:g} s for a training clip"
        raise LipflowError(f"{clip.name}: past {limit}; cut it with start and end")
    return streams
