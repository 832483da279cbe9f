"""Recognition from a camera and a microphone, as it is spoken."""

import signal
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from lipflow.feeding import run_clip
from lipflow.flow.clock import Clock
from lipflow.flow.errors import LipflowError
from lipflow.flow.scheduler import Run
from lipflow.flow.stream import Block
from lipflow.flow.wiring import Port
from lipflow.loading import Settings
from lipflow.model import Model, ModelLike
from lipflow.nodes.io.camera import open_camera
from lipflow.nodes.io.device import Device, is_file
from lipflow.nodes.io.microphone import microphones, start_portaudio
from lipflow.nodes.kinds import WORDS
from lipflow.nodes.speech.sentence import Sentence
from lipflow.progress import note
from lipflow.recognition import with_grammar

DeviceName = int | str | Path | None

_GUESS_EVERY = 0.2  # seconds


def live(
    model: ModelLike = None,
    *,
    camera: DeviceName = None,
    microphone: DeviceName = None,
    view: bool = False,
    grammar: str | Path | None = None,
    settings: Settings = (),
    plugins: Iterable[str | Path] = (),
    clock: Clock | None = None,
) -> Iterator[Sentence]:
    """Each sentence as it ends, and before that guesses at it, whose `final` is False.

    An empty guess takes the last one back. It ends with a replayed file, or at Ctrl-C.
    """
    loaded = Model.load(model, settings, plugins)
    loaded = with_grammar(loaded, grammar) if grammar else loaded
    decoders = [name for name, step in loaded.steps.items() if step.use == "viterbi-decoder"]
    changes: dict[str, Any] = {
        f"{name.replace('/', '.')}.partial": _GUESS_EVERY for name in decoders
    }
    if view:
        from lipflow.view import View, shown_nodes

        changes |= shown_nodes(loaded)
    loaded = Model.load(loaded, changes)
    warm_up(
        loaded,
        [Port(name, port) for name, step in loaded.steps.items() for port in step.node.outputs],
    )
    graph, words = on_devices(loaded, camera, microphone), loaded.output_of(WORDS)
    with ExitStack() as stack:
        page = stack.enter_context(View(graph)) if view else None
        run = Run(graph, [words, *(page.ports.values() if page else ())], clock=clock)
        guessing = False
        for fresh in stack.enter_context(closing(rounds(run, "listening; Ctrl-C ends it"))):
            if page:
                page.update(run, fresh)
            for sentence in fresh[words].values if words in fresh else ():
                if sentence.words or guessing:
                    yield sentence if sentence.words else Sentence((), final=False)
                guessing = bool(sentence.words) and not sentence.final


def warm_up(model: Model, ports: list[Port]) -> None:
    """Load the compiled kernels before the devices start, or their first second is dropped."""
    from lipflow.talker import say

    run_clip(model, say("on"), ports).collect()


def on_devices(model: Model, camera: DeviceName, microphone: DeviceName) -> Model:
    """A device that is not named is the usual one, unless the other is a file: then it is off."""
    source = model.source.replace("/", ".")
    replayed = any(name is not None and is_file(str(name)) for name in (camera, microphone))
    changes: dict[str, Any] = {source: {"use": "devices"}}
    for node, name in (("camera", camera), ("microphone", microphone)):
        if name is not None or replayed:
            changes[f"{source}.{node}"] = {"device": str(name), "optional": False}
    return Model.load(model, changes)


def rounds(run: Run, greeting: str = "") -> Generator[dict[Port, Block], None, None]:
    """A run's rounds. If it has devices, Ctrl-C stops them, and what was begun is finished."""
    devices = [task.node for task in run.tasks.values() if isinstance(task.node, Device)]
    with _interruptible(run.clock, bool(devices)):
        for number, fresh in enumerate(run):
            if devices and not number:
                if not any(device.feed for device in devices):
                    raise LipflowError(
                        "there is no camera or microphone to use; see `lipflow devices`"
                    )
                if greeting:
                    note(greeting)
            yield fresh


@contextmanager
def _interruptible(clock: Clock, wanted: bool) -> Iterator[None]:
    if not (wanted and threading.current_thread() is threading.main_thread()):
        yield
        return

    def stop(*_: Any) -> None:
        clock.stop()
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a second one does not wait

    previous = signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


def devices() -> dict[str, list[str]]:
    """The cameras and microphones, each by the number or name that selects it."""
    found: dict[str, list[str]] = {"cameras": [], "microphones": []}
    for number in range(8):
        try:
            open_camera(number).release()
            found["cameras"].append(str(number))
        except LipflowError:
            continue
    try:
        system = start_portaudio()
    except LipflowError as error:
        note(str(error))
        return found
    found["microphones"] = [device["name"] for device in microphones(system)]
    system.terminate()
    return found
