"""Moves a corpus between the graph that is trained and the one that finds its states."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import cv2
import numpy as np

from lipflow.flow.errors import LipflowError
from lipflow.flow.stream import Block, Stream
from lipflow.flow.wiring import Port
from lipflow.learning.corpus import RecordedCorpus
from lipflow.learning.recording import Recording, recorded_ports
from lipflow.model import Model
from lipflow.nodes.corpus import Alignment, Utterance
from lipflow.nodes.search.decoder import Decoder
from lipflow.progress import note, some


def rewired(corpus: RecordedCorpus, model: Model, aligner: Model) -> RecordedCorpus:
    """The corpus as the aligner would have recorded it, from the model's streams of those kinds."""
    kinds = {model.streams[port].kind: port for port in reversed(recorded_ports(model))}
    types = {port: aligner.streams[port] for port in recorded_ports(aligner)}
    ours = {port: kinds.get(stream.kind) for port, stream in types.items()}
    if not any(ours.values()):
        wanted = " or ".join(stream.kind.name for stream in types.values())
        raise LipflowError(f"states are found from {wanted}, which this graph does not have")
    return replace(corpus, recordings=corpus.recordings.map(_rewired, ours, types))


def _rewired(
    recordings: list[Recording], ours: dict[Port, Port | None], types: dict[Port, Stream]
) -> list[Recording]:
    def streams(recording: Recording) -> dict[Port, Block]:
        return {
            port: _resized(recording.streams[own], types[port]) if own else types[port].absent()
            for port, own in ours.items()
        }

    return [replace(own, types=types, streams=streams(own), made={}) for own in recordings]


def _resized(block: Block, stream: Stream) -> Block:
    if block.values.shape[1:] == stream.shape or not len(block):
        return block
    images = [cv2.resize(image, stream.shape[::-1]) for image in block.values]
    return block.with_values(np.array(images))


def unknown_words(model: Model, transcripts: Iterable[tuple[str, ...]]) -> list[str]:
    known = [own.words for node in model.nodes_of(Decoder).values() if (own := node.grammar())]
    return sorted(set(chain(*transcripts)).difference(*known)) if known else []


def forced_alignment(corpus: RecordedCorpus, model: Model) -> Alignment:
    """By a trained model's own scores."""
    for name, decoder in model.nodes_of(Decoder).items():
        if taught := decoder.taught_words():
            if unknown := sorted(set(chain(*corpus.transcripts)).difference(taught.words)):
                raise LipflowError(
                    f"the model lacks {some(unknown)}; train a new one for new words"
                )
            return Alignment(taught, corpus.seen_by(model, name).map(_forced, decoder))
    raise LipflowError("only a model that gives words can align clips, or be adapted")


def _forced(utterances: list[Utterance], decoder: Decoder) -> dict[int, Block | None]:
    heard = ((n, own) for n, own in enumerate(utterances) if len(own.times))
    return {n: decoder.force(own.inputs, own.words) for n, own in heard}


def _statuses(recordings: list[Recording]) -> list[tuple[str, tuple[str, ...], bool]]:
    return [(r.name, r.words, r.alignment is not None or r.other_talk) for r in recordings]


def check_aligned(corpus: RecordedCorpus, needed: set[str]) -> None:
    """A few unusable clips are left out. A word with no usable clip would be guessed at random."""
    clips = corpus.recordings.total(_statuses)
    failed = sorted(name for name, _, aligned in clips if not aligned)
    learnt = {word for _, words, aligned in clips if aligned for word in words}
    cause = "show no face or sound, or do not fit their text"
    if lost := needed - learnt:
        raise LipflowError(f"cannot learn {some(sorted(lost))}: all of their clips {cause}")
    if failed:
        note(f"left out {len(failed)} clips that {cause}: {some(failed)}")
