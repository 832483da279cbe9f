"""Asks the user for each phrase, and then for anything else, and keeps the takes."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from lipflow.capture.devices import DeviceName, camera_feeds, mouth_images, on_devices, rounds
from lipflow.capture.take_folder import TakeFolder
from lipflow.capture.takes import Take, TakeCutter
from lipflow.flow.clock import Clock
from lipflow.flow.errors import LipflowError
from lipflow.flow.node import Source
from lipflow.flow.scheduler import Run
from lipflow.model import Model
from lipflow.nodes.kinds import COLOUR, SOUND
from lipflow.playback import warm_up
from lipflow.progress import note

_ATTEMPTS = 6  # in a row, before it is plain that something must be mended first


class Prompter:
    def __init__(self, cutter: TakeCutter, folder: TakeFolder, needs_face: bool) -> None:
        self.cutter, self.folder, self.needs_face = cutter, folder, needs_face

    def explain(self, text: str) -> None:
        note(text)

    def ask(self, number: int, count: int, text: str, fault: str = "") -> None:
        """With no text, for anything else."""
        note(f"  again: {fault}\n" * bool(fault) + f"[{number}/{count}]  {text or 'anything else'}")

    def phrases(self, prompts: Sequence[str]) -> None:
        self.explain("Say or mouth each phrase once, and then keep still.")
        for number, text in enumerate(prompts, 1):
            self.folder.add(self._good_take(number, len(prompts), text), text)

    def anything_else(self, lengths: Sequence[float]) -> None:
        """A clip of each length in seconds, for as long as the input lasts."""
        self.explain(
            f"Now do anything else for {sum(lengths):.0f} s, but say none of the phrases: "
            "talk about other things, yawn, chew, look around."
        )
        for number, seconds in enumerate(lengths, 1):
            self.ask(number, len(lengths), "")
            take = self.cutter.stretch(seconds)
            if take is None or take.empty:
                self.explain("The input has ended; carrying on without the rest.")
                return
            self.folder.add(take, "")

    def _good_take(self, number: int, count: int, text: str) -> Take:
        fault: str | None = ""
        for _ in range(_ATTEMPTS):
            self.ask(number, count, text, fault or "")
            take = self.cutter.next()
            if take is None or not take.rested:
                fault = "stopped early"
                break
            if not (fault := take.fault(self.needs_face)):
                return take
        kept = len(self.folder.phrases)
        raise LipflowError(f"{fault}; the {kept} takes so far are kept, to carry on from")


@contextmanager
def prompting(
    model: Model,
    folder: TakeFolder,
    camera: DeviceName,
    microphone: DeviceName,
    clock: Clock | None,
) -> Iterator[Prompter]:
    """Opens the devices. The mouth is found as `model` finds it, so its takes will suit it."""
    graph = on_devices(model, camera, microphone)
    sources = graph.nodes_of(Source)
    given = {stream.kind: port for port, stream in graph.streams.items() if port.node in sources}
    ports = {"pictures": given[COLOUR], "sound": given[SOUND]}
    if crops := mouth_images(graph):
        ports["crops"] = crops
        warm_up(model, [crops])
    run = Run(graph, ports.values(), clock=clock)
    with closing(rounds(run)) as arriving:
        cutter = TakeCutter(arriving, ports, graph.streams)
        cutter.settle()
        yield Prompter(cutter, folder, needs_face=bool(crops and camera_feeds(run)))
