"""The page's listener, which also shows what it sees and remembers the last few seconds."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from lipflow.flow.stream import Block
from lipflow.flow.wiring import Port
from lipflow.listener import Listener
from lipflow.model import Model
from lipflow.nodes.search.decoder import Decoder
from lipflow.nodes.search.sentence import Sentence
from lipflow.page.feed import Chunk, Frame
from lipflow.page.monitor import Monitor, with_contour
from lipflow.page.recent import Excerpt, Recent


class Ears(Listener):
    """`show` is given every round of the monitor's streams."""

    def __init__(self, model: Model, show: Callable[[Mapping[Port, Block]], None]) -> None:
        self.show, self.recent = show, Recent()
        self.phrases: list[str] = []  # of the page's, those that this model can know
        self.remarks: list[str] = []
        super().__init__(with_contour(model), refused=True)

    def push(self, arrived: Frame | Chunk) -> list[Sentence]:
        if isinstance(arrived, Chunk):
            return self.push_audio(arrived.samples, arrived.rate, arrived.time)
        sentences = self.push_video(arrived.picture(), arrived.time)
        self.recent.add_frame(arrived)
        return sentences

    def excerpt(self, start: float, end: float) -> Excerpt | None:
        return self.recent.excerpt(start, end)

    def listen_for(self, phrases: list[str], fixed: bool) -> None:
        """With none that it can know, or with a `fixed` grammar, it listens for its model's own."""
        own = self._model.nodes_of(Decoder).values()
        self.phrases = [
            p for p in phrases if not any(d.complaint(w) for d in own for w in p.split())
        ]
        running = [t.node for t in self._engine.tasks.values() if isinstance(t.node, Decoder)]
        if self.phrases and not fixed:
            self.set_grammar(self.phrases)
        elif not fixed:
            for decoder, original in zip(running, own):
                if grammar := original.grammar():
                    decoder.set_grammar(grammar)
        self.remarks = [remark for decoder in running for remark in decoder.remarks()]

    def _watched(self, model: Model) -> list[Port]:
        self.monitor = Monitor(model)
        return list(self.monitor.ports.values())

    def _announced(self, fresh: Mapping[Port, Block]) -> list[Sentence]:
        self.monitor.update(fresh, self._engine.seconds)
        self.show(fresh)
        if sound := fresh.get(self.monitor.ports["sound"]):
            self.recent.add_sound(replace(sound, times=sound.times + (self._intake.zero or 0)))
        return super()._announced(fresh)
