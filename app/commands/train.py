"""Fits every node of a graph that learns, in dependency order."""

import random
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from threadpoolctl import threadpool_limits

from lipflow.clips import Untold, as_list
from lipflow.flow.errors import LipflowError, suggest
from lipflow.formats.files import check_outputs, spare_other_kinds
from lipflow.formats.grammars import read_grammar
from lipflow.formats.manifests import Manifests, training_clips
from lipflow.learning.corpus import RecordedCorpus, record_corpus
from lipflow.learning.listening import check_heard, listened_to
from lipflow.learning.noise import read_noise
from lipflow.learning.plan import adapt, teach
from lipflow.learning.transcription import transcribed
from lipflow.library import GraphLike, Settings
from lipflow.model import GrammarLike, Model, ModelLike, load_graph, open_graph
from lipflow.nodes.english.pronouncing import pronounce
from lipflow.nodes.search.decoder import Decoder
from lipflow.nodes.search.grammar import Grammar, learn_grammar
from lipflow.nodes.search.phones import PHONE_UNITS
from lipflow.nodes.speech.lip_reader import LipReader
from lipflow.parallel.spread import working

_LONGEST = 120  # seconds; aligning a clip takes memory in proportion to its length squared
_MOST_EFFORT = 100


def train(
    manifests: Manifests,
    output: str | Path | None = None,
    *,
    graph: GraphLike | Model | None = None,
    grammar: GrammarLike | None = None,
    aligner: GraphLike | Model = "aligner",
    noise: Iterable[str | Path] | str | Path = (),
    start_from: ModelLike = None,
    fresh: bool = False,
    effort: float = 1.0,
    augment: bool = True,
    settings: Settings = (),
    plugins: Iterable[str | Path] = (),
    jobs: int | None = None,
    cluster: str | None = None,
    cache: bool = True,
    progress: bool = False,
) -> Model:
    """Train a graph, `avsr` by default, on clips, and save the model if `output` is given.

    Videos and folders need no text: the ear labels them, by the `grammar` if one is given.
    With `start_from`, that model ('shipped' for our own) is adapted to the clips' talker instead.
    With `fresh`, the lips are learnt from these clips alone, and by no shipped network.
    `aligner` is the graph or model that finds each frame's state, unless the graph's own HMM does.
    `effort` scales how long every network learns.
    If `graph` is a model, only those of its nodes learn that have not yet.
    """
    manifests, noise, usual = as_list(manifests), as_list(noise), "fresh" if fresh else "avsr"
    if not 0 < effort <= _MOST_EFFORT:
        raise LipflowError(f"effort must be above 0, and at most {_MOST_EFFORT}")
    if start_from and (graph or fresh):
        raise LipflowError("a model that is adapted keeps its own graph; drop --graph and --fresh")
    if start_from:
        model = deepcopy(Model.load(start_from, settings, plugins).with_grammar(grammar))
    else:
        model = graph if isinstance(graph, Model) else load_graph(graph or usual, settings)
    if fresh and model.nodes_of(LipReader):
        raise LipflowError("--fresh needs a graph with no lip-reader; extend the graph `fresh`")
    clips = training_clips(manifests)
    check_outputs([output], [*manifests, *noise, graph, grammar, aligner, *clips])
    spare_other_kinds(output, ".model")
    if not (start_from or any(clip.words for clip in clips)):
        clips = [Untold(**vars(clip)) for clip in clips]  # with no phrase, there is none to refuse
    noises = [read_noise(file) for file in noise]
    with working(jobs, cluster) as workers, threadpool_limits(1):
        clips = transcribed(clips, model, grammar, workers, progress)
        allowed = _grammar(model, None if start_from else grammar, [clip.words for clip in clips])
        random.Random(0).shuffle(clips)  # so that every shard is like the whole
        recordings = record_corpus(clips, model, workers, cache, progress, _LONGEST)
        recordings = listened_to(recordings, model, progress)
        if not any(clip.words or not isinstance(clip, Untold) for clip in clips):
            check_heard(recordings)
        corpus = replace(
            RecordedCorpus.of(recordings, clips, allowed, noises, augment), effort=effort
        )
        if start_from:
            adapt(model, corpus, progress)
        else:
            teach(model, corpus, open_graph(aligner, plugins=plugins), progress)
    if output:
        model.save(output)
    return model


def _grammar(
    model: Model, given: GrammarLike | None, transcripts: list[tuple[str, ...]]
) -> Grammar:
    """A model that hears English phones needs no clips of a word that can be sounded out."""
    if given is None and not any(transcripts):
        return next(
            filter(None, (own.grammar() for own in Model.load().nodes_of(Decoder).values()))
        )
    if given is None:
        return learn_grammar(transcripts)
    known = {word for words in transcripts for word in words}
    english = any(stream.units == PHONE_UNITS for stream in model.streams.values())

    def lacks(word: str) -> str | None:
        if word in known or (english and pronounce(word)):
            return None
        return f"no transcript has the word '{word}'{suggest(word, known)}"

    return read_grammar(given, lacks)
