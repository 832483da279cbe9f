"""The plan of training, from a recorded corpus to a model that has learnt."""

from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

from lipflow.flow.errors import LipflowError, NodeError
from lipflow.learning.alignment import check_aligned, forced_alignment, rewired
from lipflow.learning.corpus import RecordedCorpus
from lipflow.model import Model
from lipflow.nodes.corpus import Alignment, NeedsStates
from lipflow.nodes.search.word_states import WordStates
from lipflow.progress import progress_bar

_NO_WORDS = WordStates.sized({}, 0.9)


def teach(model: Model, corpus: RecordedCorpus, aligner: Model, shown: bool) -> None:
    """Fit each node in running order, on what those before it now make.

    States come from the first node that can find them. If one asks sooner, `aligner` finds them.
    """
    if not any(corpus.transcripts):
        corpus = corpus.aligned(Alignment(_NO_WORDS, corpus.recordings.map(_unaligned)))
    pupils = model.untrained()
    for name in pupils:
        try:
            corpus = _fit(model, name, corpus, shown)
        except NeedsStates:
            corpus = _aligned(corpus, _found_by(aligner, rewired(corpus, model, aligner)))
            corpus = _fit(model, name, corpus, shown)
    corpus = replace(corpus, held_out=frozenset())
    for name in (name for name in _having(model, "refit") if name in pupils):
        model.teach({name: _call(model, name, "refit", corpus, shown and "finishing")})


def adapt(model: Model, corpus: RecordedCorpus, shown: bool) -> None:
    """Suit a trained model to the corpus's talker. Its own scores place the states."""
    if not _having(model, "adapt"):
        raise LipflowError("no node of this model can adapt; train a new one on these clips")
    corpus = replace(_aligned(corpus, forced_alignment(corpus, model)), held_out=frozenset())
    for name in _having(model, "adapt"):
        model.teach({name: _call(model, name, "adapt", corpus, shown and "adapting")})


def _found_by(aligner: Model, corpus: RecordedCorpus) -> Alignment:
    """By a trained model, or by a graph that is fitted as far as its first node that aligns."""
    if not any(aligner.steps[name].untrained for name in _having(aligner, "fit")):
        return forced_alignment(corpus, aligner)
    for name in _having(aligner, "fit"):
        if hasattr(aligner.steps[name].node, "fit_and_align"):
            return _call(aligner, name, "fit_and_align", corpus, False)[1]
        with suppress(NeedsStates):
            aligner.teach({name: _call(aligner, name, "fit", corpus, False)})
            continue
        break
    raise LipflowError("the aligner cannot find states by itself; give a graph with an HMM")


def _fit(model: Model, name: str, corpus: RecordedCorpus, shown: bool) -> RecordedCorpus:
    """Gives the corpus, with its states if this node has found them."""
    title = shown and "fitting"
    if corpus.states is None and hasattr(model.steps[name].node, "fit_and_align"):
        arrays, alignment = _call(model, name, "fit_and_align", corpus, title)
        corpus = _aligned(corpus, alignment)
    else:
        arrays = _call(model, name, "fit", corpus, title)
    model.teach({name: arrays})
    return corpus


def _aligned(corpus: RecordedCorpus, alignment: Alignment) -> RecordedCorpus:
    corpus = corpus.aligned(alignment)
    check_aligned(corpus, corpus.grammar.words.intersection(chain(*corpus.transcripts)))
    return corpus


def _unaligned(recordings: list) -> dict:
    return {}


def _having(model: Model, method: str) -> list[str]:
    return [name for name, step in model.steps.items() if hasattr(step.node, method)]


def _call(model: Model, name: str, method: str, corpus: RecordedCorpus, title: str | bool) -> Any:
    """One node's method on the corpus as its inputs carry it, under a bar if there is a title."""
    with progress_bar(f"{title} {name}", 1, bool(title)) as advance:
        try:
            return getattr(model.steps[name].node, method)(corpus.seen_by(model, name, advance))
        except (LipflowError, NeedsStates):
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise NodeError(f"node '{name}' failed in training: {cause}") from error
