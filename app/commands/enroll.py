"""Teaches a model the user's own phrases: prompts for takes, keeps them as clips, and trains."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil
from pathlib import Path

from lipflow.capture.devices import DeviceName, replayed_files
from lipflow.capture.prompter import prompting
from lipflow.capture.take_folder import FEWEST_TAKES, TakeFolder
from lipflow.clips import Clip, as_list
from lipflow.commands.evaluate import evaluate
from lipflow.commands.train import train
from lipflow.flow.clock import Clock
from lipflow.flow.errors import LipflowError
from lipflow.formats.files import check_outputs, spare_other_kinds
from lipflow.learning.folds import make_folds
from lipflow.library import GraphLike, Settings, read_settings
from lipflow.model import Model, load_graph
from lipflow.progress import note, progress_bar
from lipflow.reports.scores import Outcome
from lipflow.text import split_words

_FOLDS, _BRIEFLY = 3, 0.5
_OTHER_CLIP, _MOST_OTHER = 5.0, 600.0  # seconds


@dataclass(frozen=True)
class Enrolment:
    model: Model
    manifest: Path
    accuracy: dict[str, float]  # of whole phrases, cross-validated, for each choice of streams
    alike: list[tuple[str, str]]  # phrases that the lips took for one another


def enroll(
    phrases: Iterable[str],
    output: str | Path,
    *,
    takes: int = 5,
    other: float = 30.0,
    camera: DeviceName = None,
    microphone: DeviceName = None,
    graph: GraphLike = "avsr",
    settings: Settings = (),
    jobs: int | None = None,
    clock: Clock | None = None,
    progress: bool = False,
) -> Enrolment:
    """Takes are kept in a folder beside `output`, so a second call resumes, or adds phrases.

    After the phrases, `other` seconds of anything else are recorded, as clips with no text.
    """
    wanted = list(dict.fromkeys(map(split_words, as_list(phrases))))
    if not all(wanted) or not FEWEST_TAKES <= takes <= 100:
        raise LipflowError(
            f"every phrase needs a word, and there must be {FEWEST_TAKES} to 100 takes"
        )
    if not 0 <= other <= _MOST_OTHER:
        raise LipflowError(f"other must be from 0 to {_MOST_OTHER:g} seconds")
    settings = read_settings(settings)
    untrained = load_graph(graph, settings)
    check_outputs([output], [graph])
    spare_other_kinds(output, ".model")
    folder = TakeFolder.beside(output)
    _record(folder, wanted, takes, other, untrained, (camera, microphone), clock)
    manifest = folder.manifest
    model = train(
        manifest, output, graph=graph, settings=settings, jobs=jobs, cache=False, progress=progress
    )
    outcomes = cross_validated(folder.phrases, folder.others, graph, settings, jobs, progress)
    accuracy = {
        streams: sum(not o.errors for o in tried) / len(tried)
        for streams, tried in outcomes.items()
        if any(o.heard for o in tried)
    }
    return Enrolment(model, manifest, accuracy, look_alikes(outcomes))


def look_alikes(outcomes: dict[str, list[Outcome]]) -> list[tuple[str, str]]:
    """The phrases that the lips took for one another."""
    wrong = (o for o in outcomes.get("lips", ()) if o.heard and o.errors)
    pairs = {tuple(sorted((" ".join(o.said), " ".join(o.heard)))) for o in wrong}
    return [(one, other) for one, other in sorted(pairs)]


def _record(
    folder: TakeFolder,
    phrases: list[tuple[str, ...]],
    takes: int,
    other: float,
    model: Model,
    devices: tuple[DeviceName, DeviceName],
    clock: Clock | None,
) -> None:
    """Whatever the folder still lacks."""
    have = Counter(clip.words for clip in folder.phrases)
    # Round by round, so that every phrase meets the same changes of pose and light.
    prompts = [words for take in range(takes) for words in phrases if have[words] <= take]
    pieces = ceil(other / _OTHER_CLIP)
    lengths = [other / pieces for _ in range(len(folder.others), pieces)]
    if not (prompts or lengths):
        return
    files = replayed_files(*devices)
    try:
        # Replayed from its start, a file of phrases would pass them off as something else.
        if not prompts and folder.may_have_phrases_from(files):
            raise LipflowError("the file may hold the phrases, so nothing else is taken from it")
        with prompting(model, folder, *devices, clock) as prompter:
            if prompts:
                folder.note_phrases_from(files)
                prompter.phrases([" ".join(words) for words in prompts])
            if lengths:
                prompter.anything_else(lengths)
    except LipflowError as error:
        if prompts:
            raise
        note(f"carrying on with the takes as they are: {error}")


def cross_validated(
    clips: list[Clip],
    others: list[Clip],
    graph: GraphLike = "avsr",
    settings: Settings = (),
    jobs: int | None = None,
    shown: bool = False,
) -> dict[str, list[Outcome]]:
    """Only phrases are held out and scored, by models that are trained briefly."""
    folds = make_folds(clips, min(_FOLDS, len(clips)))
    outcomes: dict[str, list[Outcome]] = {}
    with progress_bar("cross-validating", _FOLDS, shown) as advance:
        for rest, held in folds:
            model = train(
                rest + others,
                graph=graph,
                settings=settings,
                effort=_BRIEFLY,
                jobs=jobs,
                cache=False,
            )
            for score in evaluate(held, model, jobs=jobs, cache=False):
                outcomes.setdefault(score.streams, []).extend(score.outcomes)
            advance()
    return outcomes
