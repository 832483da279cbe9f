"""Fits every node of a graph that learns, in dependency order."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from threadpoolctl import threadpool_limits

from lipflow.cache import trim_cache
from lipflow.files import check_outputs
from lipflow.flow.errors import LipflowError, NodeError
from lipflow.flow.stream import Block, Stream
from lipflow.flow.wiring import Port
from lipflow.loading import GraphLike, Settings, load_graph
from lipflow.manifests import Manifests, read_manifests
from lipflow.model import Model
from lipflow.nodes.kinds import IMAGE, SOUND
from lipflow.nodes.speech.grammar import Grammar, learn_grammar
from lipflow.progress import note, progress_bar
from lipflow.recorded_corpus import RecordedCorpus, record_corpus
from lipflow.recording import Recording, recorded_ports
from lipflow.workers import working


def train(
    manifests: Manifests,
    output: str | Path | None = None,
    *,
    graph: GraphLike = "avsr",
    grammar: str | Path | None = None,
    settings: Settings = (),
    jobs: int | None = None,
    cache: bool = True,
    progress: bool = False,
) -> Model:
    """Train a graph on the clips of manifests, and save the model if `output` is given."""
    manifests = [manifests] if isinstance(manifests, str | Path) else list(manifests)
    model = Model(load_graph(graph, settings).recipe)
    clips = read_manifests(manifests)
    named = [name for name in (*manifests, graph, grammar) if isinstance(name, str | Path)]
    check_outputs([output], [*named, *(file for clip in clips for file in clip.files)])
    transcripts = [clip.words for clip in clips]
    if not any(transcripts):
        raise LipflowError("no clip has a text, so there is nothing to learn")
    allowed = _grammar(grammar, transcripts)
    with working(jobs) as workers, threadpool_limits(1):
        recordings = record_corpus(clips, model, workers, cache, progress)
        trim_cache()
        corpus = RecordedCorpus(recordings, transcripts, allowed, _bootstrap)
        _fit(model, corpus, progress)
        _check_aligned(corpus)
    if output:
        model.save(output)
    return model


def _grammar(file: str | Path | None, transcripts: list[tuple[str, ...]]) -> Grammar:
    if file is None:
        return learn_grammar(transcripts)
    from lipflow.jsgf import read_grammar

    return read_grammar(
        file, {word for words in transcripts for word in words}, "no transcript has"
    )


def _fit(model: Model, corpus: RecordedCorpus, shown: bool) -> None:
    for name, step in model.steps.items():
        if fit := getattr(step.node, "fit", None):
            with progress_bar(f"fitting {name}", 1, shown) as advance:
                corpus.show(model, step.wires, advance)
                try:
                    step.node.load(fit(corpus))
                except LipflowError:
                    raise
                except Exception as error:
                    cause = f"{type(error).__name__}: {error}"
                    raise NodeError(f"node '{name}' failed in training: {cause}") from error


def _bootstrap(corpus: RecordedCorpus) -> None:
    """Align by a plain HMM on the recorded sound and mouth images."""
    types = {port: corpus.model.streams[port] for port in recorded_ports(corpus.model)}
    sound = next((port for port, stream in types.items() if stream.kind == SOUND), None)
    mouth = next((port for port, stream in types.items() if stream.kind == IMAGE), None)
    if not (sound or mouth):
        raise LipflowError(
            "states are found from sound or mouth images, and this graph has neither"
        )
    plain = Model(load_graph("hough-dct", {"words.mixtures": 2, "words.passes": 2}).recipe)
    theirs = dict(zip(recorded_ports(plain), (sound, mouth), strict=True))
    kinds = {port: plain.streams[port] for port in theirs}
    inner = RecordedCorpus(corpus.recordings.map(_rewired, theirs, kinds), corpus.transcripts,
                           corpus.grammar, _bootstrap)  # fmt: skip
    _fit(plain, inner, shown=False)
    assert inner.lexicon and inner.alignments
    corpus.adopt(inner.lexicon, inner.alignments)


def _rewired(
    recordings: list[Recording], ports: dict[Port, Port | None], types: dict[Port, Stream]
) -> list[Recording]:
    return [
        replace(recording, types=types, streams={
            port: recording.streams[own] if own else types[port].absent()
            for port, own in ports.items()
        })
        for recording in recordings
    ]  # fmt: skip


def _unaligned(recordings: list[Recording], alignments: dict[int, Block]) -> list[tuple]:
    return [(r.name, r.words, number in alignments) for number, r in enumerate(recordings)]


def _check_aligned(corpus: RecordedCorpus) -> None:
    """A few unusable clips are left out. A word with no usable clip would be guessed at random."""
    if corpus.alignments is None:
        return
    clips = corpus.recordings.total(_unaligned, corpus.alignments)
    failed = [name for name, _, aligned in clips if not aligned]
    learnt = {word for _, words, aligned in clips if aligned for word in words}
    cause = "show no face or sound, or do not fit their text"
    if lost := corpus.grammar.words - learnt:
        raise LipflowError(f"cannot learn {_some(sorted(lost))}: all of their clips {cause}")
    if failed:
        note(f"left out {len(failed)} clips that {cause}: {_some(failed)}")


def _some(names: Iterable[str]) -> str:
    listed = list(names)
    return ", ".join(listed[:8]) + (", ..." if len(listed) > 8 else "")
