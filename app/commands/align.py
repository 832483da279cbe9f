"""The times of the words and phones of a known transcript."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from lipflow.clips import Clip, ClipLike, Streams, as_clips, is_one
from lipflow.commands.recognize import Recognition, exporting, one_or_many
from lipflow.flow.errors import LipflowError
from lipflow.flow.scheduler import joined
from lipflow.flow.stream import Units
from lipflow.flow.wiring import Port
from lipflow.model import Model, ModelLike
from lipflow.nodes.english.pronouncing import pronounce
from lipflow.nodes.io.decoding import DamagedFile
from lipflow.nodes.search.forcing import Forcer
from lipflow.nodes.search.phones import LIP_PHONES, PHONE_UNITS
from lipflow.nodes.search.sentence import Sentence, Word
from lipflow.parallel.spread import over_clips
from lipflow.playback import failure, run_clip
from lipflow.progress import some
from lipflow.reports.absences import Absences

_PAUSE = 0.35  # seconds that end a sentence
_MOST_WORDS = 14  # in one, so that it fits a screen


def align(
    clips: ClipLike | Iterable[ClipLike], text: str | None = None, **options: Any
) -> Recognition | Iterator[Recognition]:
    """As `recognize`, but the words are given: as `text`, or as each clip's own.

    Each word has `phones`. Those that do not fit the recording are left out, and named in `error`.
    """
    return one_or_many(align_all(clips, text, **options), is_one(clips), options)


def align_all(
    clips: ClipLike | Iterable[ClipLike],
    text: str | None = None,
    *,
    model: ModelLike = None,
    streams: Streams = "both",
    export: str | Path | None = None,
    formats: Iterable[str] = (),
    overwrite: bool = False,
    plugins: Iterable[str | Path] = (),
    jobs: int | None = 1,
    cluster: str | None = None,
    progress: bool = False,
) -> Iterator[Recognition]:
    loaded, listed = Model.load(model, plugins=plugins), as_clips(clips)
    if text is not None and len(listed) > 1:
        raise LipflowError("one text goes with one clip; for more, give a manifest")
    listed = [clip if text is None else replace(clip, text=text) for clip in listed]
    if not any(clip.words for clip in listed):
        raise LipflowError("there are no words to align; give --text, or a manifest with texts")
    if not _scorers(loaded):
        raise LipflowError("this model scores no English phones; leave out --model")
    saved = exporting(listed, export, formats, overwrite, with_phones=True)
    title = "aligning" if progress else ""
    return saved(over_clips(_align, listed, (loaded, streams), jobs, cluster, title))


def _scorers(model: Model) -> dict[Port, Units]:
    english = (PHONE_UNITS, *LIP_PHONES)
    return {port: s.units for port, s in model.streams.items() if s.units and s.units in english}


def _align(clip: Clip, model: Model, streams: Streams) -> Iterator[Recognition]:
    if unsayable := [word for word in dict.fromkeys(clip.words) if not pronounce(word)]:
        error = f"{clip.name}: cannot sound out {some(unsayable)}"
        yield Recognition(clip.name, (), error, read=False)
        return
    scorers, errors = _scorers(model), []
    ports = {str(port): port for port in scorers}
    forcer = Forcer(clip.words, {name: scorers[port] for name, port in ports.items()})
    absences = Absences(model, model.outputs.values())
    run = run_clip(model, clip, [*scorers, *absences.ports], streams)
    try:
        for blocks in joined(run, ports, absences.watch):
            if not forcer.push(blocks):
                break
    except DamagedFile as damage:
        errors.append(str(damage))
    except LipflowError as error:
        yield Recognition(clip.name, (), failure(clip, error), read=False)
        return
    words, misfits = forcer.finish()
    if misfits:
        errors.append(
            f"{clip.name}: {absences.cause(streams) or f'the text does not fit {some(misfits)}'}"
        )
    error_text, read = "; ".join(errors) or None, bool(words) or not errors
    yield Recognition(clip.name, tuple(_sentences(words)), error_text, read, end=absences.end)


def _sentences(words: list[Word]) -> Iterator[Sentence]:
    first = 0
    for number, word in enumerate(words, 1):
        paused = number == len(words) or words[number].start - word.end >= _PAUSE
        if paused or number - first == _MOST_WORDS:
            yield Sentence(tuple(words[first:number]))
            first = number
