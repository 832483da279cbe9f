"""Words from clips."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, overload

from lipflow.clips import Clip, ClipLike, Streams, as_clips, as_list, is_one
from lipflow.flow.errors import LipflowError
from lipflow.formats.subtitles import save_words, word_files
from lipflow.library import Settings
from lipflow.model import GrammarLike, Model, ModelLike
from lipflow.nodes.io.decoding import DamagedFile
from lipflow.nodes.kinds import WORDS
from lipflow.nodes.search.sentence import Refusal, Sentence, Word
from lipflow.parallel.spread import over_clips
from lipflow.playback import failure, run_clip
from lipflow.reports.absences import Absences


@dataclass(frozen=True)
class Recognition:
    """What was said in one clip. One that is damaged partway has both words and an error."""

    file: str
    sentences: tuple[Sentence, ...]
    error: str | None = None
    read: bool = True  # False where none of the file could be read
    refused: tuple[Refusal, ...] = ()
    absent: str | None = None  # why there was nothing to hear or see, such as "no face was found"
    end: float = 0.0  # of the recording, in seconds

    @property
    def words(self) -> tuple[Word, ...]:
        return tuple(word for sentence in self.sentences for word in sentence.words)

    @property
    def text(self) -> str:
        return Sentence(self.words).text

    def as_json(self) -> dict[str, Any]:
        result: dict[str, Any] = {"file": self.file}
        if self.read:
            result |= {
                "text": self.text,
                "words": [word.as_json() for word in self.words],
                "sentences": [sentence.as_json() for sentence in self.sentences],
                "refused": [refusal.as_json() for refusal in self.refused],
            }
        remarks = {"absent": self.absent, "error": self.error}
        return result | {key: remark for key, remark in remarks.items() if remark}


@overload
def recognize(clips: ClipLike, model: ModelLike = None, **options: Any) -> Recognition: ...
@overload
def recognize(clips: Iterable[ClipLike], model: ModelLike = None,
              **options: Any) -> Iterator[Recognition]: ...  # fmt: skip
def recognize(clips: Any, model: ModelLike = None, **options: Any) -> Any:
    """One clip gives its result, or raises if it cannot be read. Many give results in order.

    The options are those of `recognize_all`. Any files to export are written before this returns.
    """
    return one_or_many(recognize_all(clips, model, **options), is_one(clips), options)


def one_or_many(results: Iterator[Recognition], one: bool, options: dict[str, Any]) -> Any:
    if not one:
        return iter(list(results)) if options.get("export") else results
    [result] = results
    if not result.read:
        raise LipflowError(result.error)
    return result


def recognize_all(
    clips: ClipLike | Iterable[ClipLike],
    model: ModelLike = None,
    *,
    streams: Streams = "both",
    grammar: GrammarLike | None = None,
    settings: Settings = (),
    plugins: Iterable[str | Path] = (),
    export: str | Path | None = None,
    formats: Iterable[str] = (),
    overwrite: bool = False,
    jobs: int | None = 1,
    cluster: str | None = None,
    progress: bool = False,
) -> Iterator[Recognition]:
    """With `export`, each clip's words are written to that folder in `formats`; SRT by default.

    A file there that says something else is kept, with an error, unless told to `overwrite`.
    """
    loaded, listed = Model.load(model, settings, plugins).with_grammar(grammar), as_clips(clips)
    loaded.output_of(WORDS)
    saved, title = exporting(listed, export, formats, overwrite), "recognising" * progress
    return saved(over_clips(_recognize, listed, (loaded, streams), jobs, cluster, title))


def exporting(
    clips: list[Clip],
    folder: str | Path | None,
    formats: Iterable[str],
    overwrite: bool,
    with_phones: bool = False,
) -> Callable[[Iterable[Recognition]], Iterator[Recognition]]:
    """What passes the clips' results on, and writes each. The files' names are checked now."""
    if (formats := as_list(formats)) and not folder:
        raise LipflowError("a format needs a folder to write to: give --export FOLDER")
    files = word_files(clips, folder, formats or ["srt"], with_phones) if folder else None
    return partial(_saved, files=files or [{}] * len(clips), overwrite=overwrite)


def _saved(
    results: Iterable[Recognition], files: Iterable[dict[Path, bool]], overwrite: bool
) -> Iterator[Recognition]:
    """All that can be saved is, before the error that names the rest."""
    problems = []
    for result, own in zip(results, files, strict=True):
        for file, of_phones in own.items() if result.read else ():
            try:
                save_words(file, result.sentences, overwrite, result.end, of_phones)
            except LipflowError as error:
                problems.append(str(error))
        yield result
    if problems:
        raise LipflowError("\n".join(problems))


def _recognize(clip: Clip, model: Model, streams: Streams) -> Iterator[Recognition]:
    port, sentences, error, read = model.output_of(WORDS), [], None, True
    absences = Absences(model, [port])
    run = run_clip(model, clip, [port, *absences.ports], streams)
    try:
        for fresh in run:
            absences.watch(fresh)
            if port in fresh:
                sentences += [s for s in fresh[port].values if s.final]
    except LipflowError as raised:
        error, read = failure(clip, raised), isinstance(raised, DamagedFile)
    said = tuple(sentence for sentence in sentences if sentence.words)
    refused = tuple(sentence.refusal for sentence in sentences if sentence.refusal)
    absent = None if said or error else absences.cause(streams)
    yield Recognition(clip.name, said, error, read, refused, absent, absences.end)
