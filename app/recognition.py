"""Words from clips."""

from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, overload

from lipflow.clips import Clip, ClipLike, as_clips, is_one
from lipflow.exports import WORD_FORMATS, save_words
from lipflow.feeding import Streams, failure, run_clip
from lipflow.files import check_outputs, outputs_in
from lipflow.flow.errors import LipflowError, suggest
from lipflow.loading import Settings
from lipflow.model import Model, ModelLike
from lipflow.nodes.io.decoding import DamagedFile
from lipflow.nodes.kinds import WORDS
from lipflow.nodes.speech.sentence import Sentence, Word
from lipflow.workers import over_clips


@dataclass(frozen=True)
class Recognition:
    """What was said in one clip. One that is damaged partway has both words and an error."""

    file: str
    sentences: tuple[Sentence, ...]
    error: str | None = None
    read: bool = True  # False where none of the file could be read

    @property
    def words(self) -> tuple[Word, ...]:
        return tuple(word for sentence in self.sentences for word in sentence.words)

    @property
    def text(self) -> str:
        return Sentence(self.words).text

    def as_json(self) -> dict[str, Any]:
        result = Sentence(self.words).as_json() if self.read else {}
        return {"file": self.file} | result | ({"error": self.error} if self.error else {})


@overload
def recognize(clips: ClipLike, model: ModelLike = None, **options: Any) -> Recognition: ...
@overload
def recognize(clips: Iterable[ClipLike], model: ModelLike = None,
              **options: Any) -> Iterator[Recognition]: ...  # fmt: skip
def recognize(clips: Any, model: ModelLike = None, **options: Any) -> Any:
    """One clip gives its result, or raises if it cannot be read. Many give results in order.

    The options are those of `recognize_all`.
    """
    if not is_one(clips):
        return recognize_all(list(clips), model, **options)
    [result] = list(recognize_all([clips], model, **options))
    if not result.read:
        raise LipflowError(result.error)
    return result


def recognize_all(
    clips: Sequence[ClipLike],
    model: ModelLike = None,
    *,
    streams: Streams = "both",
    grammar: str | Path | None = None,
    settings: Settings = (),
    plugins: Iterable[str | Path] = (),
    export: str | Path | None = None,
    formats: Iterable[str] = (),
    jobs: int | None = 1,
    cluster: str | None = None,
    progress: bool = False,
) -> Iterator[Recognition]:
    """With `export`, each clip's words are written to that folder in `formats`; SRT by default."""
    loaded, listed = Model.load(model, settings, plugins), as_clips(clips)
    loaded = with_grammar(loaded, grammar) if grammar else loaded
    loaded.output_of(WORDS)
    files = _export_files(listed, export, [formats] if isinstance(formats, str) else list(formats))
    results = over_clips(
        _recognize, listed, (loaded, streams), jobs, cluster, progress and "recognising"
    )
    return (_saved(result, own) for result, own in zip(results, files, strict=True))


def _export_files(
    clips: list[Clip], folder: str | Path | None, formats: list[str]
) -> list[list[Path]]:
    suffixes = {suffix.lower(): suffix for suffix in WORD_FORMATS}
    for name in {name.lower() for name in formats} - suffixes.keys():
        raise LipflowError(f"there is no format '{name}'{suggest(name, suffixes)}")
    if formats and not folder:
        raise LipflowError("a format needs a folder to write to: give --export FOLDER")
    chosen = {suffixes[name.lower()] for name in formats or ["srt"]}
    columns = (
        [outputs_in(folder, (clip.name for clip in clips), f".{s}") for s in chosen]
        if folder
        else []
    )
    if columns:
        check_outputs(chain(*columns), (file for clip in clips for file in clip.files))
    return [[column[number] for column in columns] for number in range(len(clips))]


def _saved(result: Recognition, files: list[Path]) -> Recognition:
    for file in files if result.read else ():
        save_words(file, result.sentences)
    return result


def with_grammar(model: Model, path: str | Path) -> Model:
    """A copy of the model that allows the sentences of a JSGF file."""
    from lipflow.jsgf import read_grammar
    from lipflow.nodes.speech.viterbi_decoder import ViterbiDecoder, decoder_arrays

    model = deepcopy(model)
    for step in model.steps.values():
        if isinstance(decoder := step.node, ViterbiDecoder):
            grammar = read_grammar(path, decoder.lexicon.words[1:], "the model lacks")
            decoder.load(decoder_arrays(decoder.lexicon, grammar))
    return model


def _recognize(clip: Clip, model: Model, streams: Streams) -> Iterator[Recognition]:
    port, sentences, error, read = model.output_of(WORDS), [], None, True
    run = run_clip(model, clip, [port], streams)
    try:
        for fresh in run:
            sentences += [
                s for s in (fresh[port].values if port in fresh else ()) if s.words and s.final
            ]
    except LipflowError as raised:
        error, read = failure(clip, raised), isinstance(raised, DamagedFile)
    yield Recognition(clip.name, tuple(sentences), error, read)
