"""Cuts clips whose words are not known into the sentences that the ear hears, and the rest."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise
from math import ceil

import numpy as np

from lipflow.clips import Clip, Untold
from lipflow.flow.errors import LipflowError
from lipflow.model import GrammarLike, Model
from lipflow.nodes.kinds import SOUND, WORDS
from lipflow.nodes.search.decoder import Decoder
from lipflow.nodes.search.sentence import Sentence
from lipflow.nodes.speech.phone_learner import PhoneLearner
from lipflow.parallel.workers import Workers, batches
from lipflow.playback import run_clip
from lipflow.progress import note, progress_bar

MARGIN, _SHORTEST, _LONGEST = 0.6, 1.5, 10.0  # seconds: around a sentence; of a piece of the rest
_CLEARLY = 0.5  # the least confidence in any word
_BATCH = 16  # clips


def transcribed(
    clips: list[Clip], model: Model, grammar: GrammarLike | None, workers: Workers, shown: bool
) -> list[Clip]:
    """For `model` to learn from. One that has its words already is given no others."""
    untold = [clip for clip in clips if isinstance(clip, Untold)]
    if not untold:
        return clips
    if grammar is None and not model.nodes_of(PhoneLearner):
        raise LipflowError("no clip has a text, and this graph learns only words; give --grammar")
    listener = Model.load().with_grammar(grammar)
    pieces, found = batches(untold, _BATCH), []
    with progress_bar(f"listening to {len(untold)} clips", len(pieces), shown) as advance:
        for cut in workers.each(_cut_all, pieces, listener, grammar is not None):
            found += cut
            advance()
    found = [if_learnable(clip, model) for clip in found]
    if grammar is not None and shown:
        note(f"heard {sum(bool(clip.text) for clip in found)} sentences of the grammar")
    found += [clip for clip in clips if not isinstance(clip, Untold)]
    if not (found and (model.nodes_of(PhoneLearner) or any(clip.words for clip in found))):
        raise LipflowError("nothing was heard in these clips; a mouthed one needs its text")
    return found


def is_clear(sentence: Sentence) -> bool:
    return min((word.confidence for word in sentence.words), default=0) >= _CLEARLY


def if_learnable(clip: Clip, model: Model) -> Clip:
    """A trained model learns no new words, so a clip of them teaches only its phones."""
    taught = (
        decoder.taught_words() for decoder in model.nodes_of(Decoder).values() if decoder.learnt
    )
    known = all({*clip.words} <= {*own.words} for own in taught if own)
    return clip if known else Untold(**vars(replace(clip, text="")))


def _cut_all(clips: list[Clip], listener: Model, in_words: bool) -> list[Clip]:
    return list(chain.from_iterable(_cut(clip, listener, in_words) for clip in clips))


def _cut(clip: Clip, listener: Model, in_words: bool) -> Iterator[Clip]:
    sound = next(port for port, stream in listener.streams.items() if stream.kind == SOUND)
    words, end = listener.output_of(WORDS), clip.start
    said: list[Sentence] = []
    for fresh in run_clip(listener, clip, [sound, words] if in_words else [sound], "audio"):
        end = float(fresh[sound].times[-1]) if fresh.get(sound) else end
        said += [s for s in fresh[words].values if s.words] if words in fresh else []
    between = [(one.words[-1].end + other.words[0].start) / 2 for one, other in pairwise(said)]
    done = clip.start
    for sentence, earliest, latest in zip(said, [clip.start, *between], [*between, end]):
        if is_clear(sentence):
            start = max(earliest, sentence.words[0].start - MARGIN)
            yield from _pieces(clip, done, start)
            done = min(latest, sentence.words[-1].end + MARGIN)
            yield Clip(**vars(replace(clip, text=sentence.text, start=start, end=done)))
    yield from _pieces(clip, done, end)


def _pieces(clip: Clip, start: float, end: float) -> Iterator[Clip]:
    if end - start >= _SHORTEST:
        for first, last in pairwise(np.linspace(start, end, 1 + ceil((end - start) / _LONGEST))):
            yield replace(clip, start=float(first), end=float(last))
