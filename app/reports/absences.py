"""Says why a clip gave a graph nothing to go on."""

from collections.abc import Collection, Mapping

from lipflow.clips import Streams
from lipflow.flow.graph import Graph
from lipflow.flow.stream import Block, Kind
from lipflow.flow.wiring import Port
from lipflow.nodes.kinds import COLOUR, EYES, IMAGE, SOUND, VIDEO

_WATCHED = (SOUND, VIDEO, COLOUR, EYES, IMAGE)


class Absences:
    """Watches the sound, pictures and mouth images on their way to an output. Run for `ports`."""

    def __init__(self, graph: Graph, outputs: Collection[Port]) -> None:
        self.idle, self.end = graph.idle_ports(outputs, ()), 0.0  # when the recording does
        names = graph.upstream(outputs, self.idle)
        wires = (wire for name in names for wire in graph.steps[name].wires.values())
        kinds = {wire: graph.streams[wire].kind for wire in wires}
        self.ports = {p: kind for p, kind in kinds.items() if kind in _WATCHED}
        self.missing = set(self.ports.values())

    def watch(self, fresh: Mapping[Port, Block]) -> None:
        self.missing -= {k for p, k in self.ports.items() if p in fresh and fresh[p].valid.any()}
        for times in (fresh[port].times for port in self.ports if fresh.get(port)):
            step = times[-1] - times[-2] if len(times) > 1 else 0
            self.end = max(self.end, float(times[-1] + step))

    def cause(self, streams: Streams) -> str | None:
        """None if any of the streams asked for had something in it."""
        causes = {"audio": self._of_sound(), "lips": self._of_lips()}
        asked = [cause for name, cause in causes.items() if streams in (name, "both")]
        return ", and ".join(filter(None, asked)) if all(asked) else None

    def _of_sound(self) -> str | None:
        if not self._reads(SOUND):
            return "this model uses no sound"
        return "it has no sound" if SOUND in self.missing else None

    def _of_lips(self) -> str | None:
        if not self._reads(VIDEO, COLOUR):
            untaught = "the lips have not been taught every word of this grammar"
            return untaught if self.idle else "this model reads no lips"
        if self.missing & {VIDEO, COLOUR}:
            return "it has no picture"
        if IMAGE not in self.missing:
            return None
        has_face = self._reads(EYES) and EYES not in self.missing
        return "the mouth is covered" if has_face else "no face was found"

    def _reads(self, *kinds: Kind) -> bool:
        return any(kind in kinds for kind in self.ports.values())
