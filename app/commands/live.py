"""Recognition from a camera and a microphone, as it is spoken."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

from lipflow.actions import Actions
from lipflow.capture.devices import DeviceName, camera_feeds, on_devices, rounds
from lipflow.flow.clock import Clock
from lipflow.flow.scheduler import Run
from lipflow.library import Settings
from lipflow.listener import Announcer, guessing_model
from lipflow.model import GrammarLike, Model, ModelLike
from lipflow.nodes.search.sentence import Sentence
from lipflow.playback import warm_up
from lipflow.progress import note

if TYPE_CHECKING:
    from lipflow.page.view import View


def live(
    model: ModelLike = None,
    *,
    camera: DeviceName = None,
    microphone: DeviceName = None,
    view: bool = False,
    grammar: GrammarLike | None = None,
    refused: bool = False,
    actions: str | Path | None = None,
    learn: str | Path | None = None,
    settings: Settings = (),
    plugins: Iterable[str | Path] = (),
    clock: Clock | None = None,
) -> Iterator[Sentence]:
    """Each sentence as it ends, and before that guesses at it, whose `final` is False.

    One without words takes the last guess back. With `refused`, it may be final, and have a
    `refusal` that says why. It ends with a replayed file, or at Ctrl-C.

    `learn` is a model file to start from, if it exists, and to teach the talker's lips to.
    """
    doer = Actions(actions)
    start = learn if learn and model is None and Path(learn).exists() else model
    base = Model.load(start, settings, plugins).with_grammar(grammar)
    loaded = guessing_model(base, None, (), ())
    if view:
        from lipflow.page.monitor import with_contour

        loaded = with_contour(loaded)
    graph = on_devices(loaded, camera, microphone)
    announcer, for_the_page = Announcer(graph, refused), Announcer(graph, refused=True)
    warm_up(loaded, loaded.streams)
    with ExitStack() as stack:
        ports, page, pupil = [announcer.port], None, None
        if learn:
            from lipflow.learning.pupil import Pupil

            pupil = stack.enter_context(closing(Pupil(base, graph, Path(learn), plugins)))
            ports += pupil.ports
        if view:
            page = _served(graph, doer, stack)
            ports += page.monitor.ports.values()
        run = Run(graph, dict.fromkeys(ports), clock=clock)
        for fresh in stack.enter_context(closing(rounds(run, "listening; Ctrl-C ends it"))):
            news = announcer.news(fresh)
            if pupil:
                pupil.watch(fresh, news)
            if page:
                page.monitor.update(fresh, run.seconds)
                page.monitor.dropped = sum(feed.dropped for feed in camera_feeds(run))
                page.tell(for_the_page.news(fresh))
            for sentence in news:
                if sentence.final and sentence.words and not page:
                    doer.take(sentence, _report)
                yield sentence


def _report(stage: str, words: str) -> None:
    if stage not in ("running", "done"):
        note(f"action: {words}")


def _served(graph: Model, actions: Actions, stack: ExitStack) -> "View":
    from lipflow.page.monitor import Monitor
    from lipflow.page.server import PageServer
    from lipflow.page.view import View

    page = View(Monitor(graph), actions)
    note(f"view: {stack.enter_context(PageServer(page)).url}")
    return page
