"""Word errors and false commands for sound, lips and both, as noise rises."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from zlib import crc32

import numpy as np

from lipflow.clips import STREAMS, as_list
from lipflow.flow.errors import LipflowError
from lipflow.formats.files import check_outputs, spare_other_kinds
from lipflow.formats.manifests import Manifests, read_manifests
from lipflow.learning.alignment import unknown_words
from lipflow.learning.corpus import record_corpus
from lipflow.learning.noise import read_noise, stretch, with_noise
from lipflow.learning.recording import Recording
from lipflow.library import Settings
from lipflow.model import GrammarLike, Model, ModelLike
from lipflow.nodes.kinds import WORDS
from lipflow.parallel.spread import working
from lipflow.progress import note, progress_bar, some
from lipflow.reports.html import write_report
from lipflow.reports.scores import Outcome, Score

USUAL_SNRS = (10.0, 0.0, -10.0)


def evaluate(
    manifest: Manifests,
    models: ModelLike | Sequence[ModelLike] = None,
    *,
    grammar: GrammarLike | None = None,
    noise: str | Path | None = None,
    snr: Iterable[float] = (),
    report: str | Path | None = None,
    settings: Settings = (),
    plugins: Iterable[str | Path] = (),
    jobs: int | None = None,
    cluster: str | None = None,
    cache: bool = True,
    progress: bool = False,
) -> list[Score]:
    """Each model's scores without noise, and then at each `snr`, in decibels.

    Clips with no text count towards false commands, and the others towards word errors.
    """
    levels = [None, *noise_levels(noise, snr)]
    manifests, listed = as_list(manifest), as_list(models) or [None]
    loaded = [Model.load(model, settings, plugins).with_grammar(grammar) for model in listed]
    clips, samples = read_manifests(manifests), read_noise(noise) if noise else None
    check_outputs([report], [*manifests, *listed, grammar, noise, *clips])
    spare_other_kinds(report, ".html")
    scores = []
    with working(jobs, cluster) as workers:
        for number, (given, model) in enumerate(zip(listed, loaded), 1):
            name = f"model {number}" if isinstance(given, Model) else str(given or "shipped")
            model.output_of(WORDS)
            if progress and (unknown := unknown_words(model, (clip.words for clip in clips))):
                note(f"the grammar of {name} lacks words, which will all be wrong: {some(unknown)}")
            recordings = record_corpus(clips, model, workers, cache, progress)
            rows: list[dict] = []
            with progress_bar(f"scoring {name}", len(clips), progress) as advance:
                for shard in recordings.each(_outcomes, model, samples, levels):
                    rows += shard
                    advance(len(rows))
            for streams, level in rows[0]:
                own = zip((row[streams, level] for row in rows), clips)
                placed = [replace(outcome, start=c.start, end=c.end) for outcome, c in own]
                scores.append(Score(name, streams, level, placed))
    if report:
        write_report(report, scores, manifests, noise)
    return scores


def noise_levels(noise: str | Path | None, snr: Iterable[float]) -> list[float]:
    levels = list(dict.fromkeys(list(snr) or (USUAL_SNRS if noise else ())))
    if levels and not noise:
        raise LipflowError("an SNR needs a noise to add: give --noise FILE")
    if not all(abs(level) <= 200 for level in levels):
        raise LipflowError("an SNR must be from -200 to 200 dB")
    return levels


def hear(recording: Recording, model: Model, seconds: float) -> Outcome:
    [block] = recording.play(model, [model.output_of(WORDS)]).values()
    finals = [sentence for sentence in block.values if sentence.final]
    heard = tuple(word.word for sentence in finals for word in sentence.words)
    odds = tuple(sentence.odds for sentence in finals if sentence.odds is not None)
    commands = sum(bool(sentence.words) for sentence in finals)
    return Outcome(
        recording.name, recording.speaker, recording.words, heard, commands, odds, seconds
    )


def noisy(recording: Recording, noise: np.ndarray, snr: float) -> Recording:
    """A clip gets the same stretch of noise in every run, wherever it stands in the manifest."""
    identity = repr((Path(recording.name).name, recording.words))
    random = np.random.default_rng(crc32(identity.encode()))
    return recording.with_streams({
        port: with_noise(sound, stretch(noise, len(sound), random), snr)
        for port, sound in recording.sounds.items()
    })  # fmt: skip


def _outcomes(
    recordings: list[Recording], model: Model, noise: np.ndarray, levels: list[float | None]
) -> list[dict]:
    rows = []
    for recording in recordings:
        seconds = recording.seconds
        row, lips = {}, hear(recording.only("lips"), model, seconds)
        for snr in levels:
            mixed = recording if snr is None else noisy(recording, noise, snr)
            for streams in STREAMS:
                row[streams, snr] = (
                    lips if streams == "lips" else hear(mixed.only(streams), model, seconds)
                )
        rows.append(row)
    return rows
