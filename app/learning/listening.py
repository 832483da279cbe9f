"""The ear teaches the eye: it labels each filmed voice with phones, and puts the two in step."""

from dataclasses import replace
from functools import cache

import numpy as np

from lipflow.flow.errors import LipflowError
from lipflow.flow.harness import run_node
from lipflow.flow.shards import Shards
from lipflow.flow.stream import Block
from lipflow.flow.task import join
from lipflow.learning.recording import Recording
from lipflow.learning.voicing import with_voices_sorted
from lipflow.model import Model
from lipflow.nodes.features.filterbank import RATE
from lipflow.nodes.search.lexicon import SILENCE_STATES
from lipflow.nodes.search.phone_labels import phone_labels
from lipflow.nodes.search.synchrony import Offset, Pairing
from lipflow.nodes.speech.ear import hear_phones
from lipflow.nodes.speech.lip_reader import LipReader
from lipflow.nodes.speech.phone_learner import FEWEST_SECONDS, PhoneLearner
from lipflow.progress import progress_bar


def listened_to(recordings: Shards, model: Model, shown: bool) -> Shards:
    """A graph that learns no phones cannot mend an offset as it runs, so it learns with it."""
    if not model.nodes_of(PhoneLearner):
        return recordings.map(with_voices_sorted)
    with progress_bar("hearing their phones", len(recordings.pieces), shown) as advance:
        return recordings.map(_labelled, done=advance)


def check_heard(recordings: Shards) -> None:
    if (seconds := recordings.total(_spoken) / RATE) < FEWEST_SECONDS:
        raise LipflowError(
            f"without text, it needs {FEWEST_SECONDS} s of clear speech from a face in view, "
            f"and found {seconds:.0f} s; `lipflow manifest` takes texts from folders' names"
        )


def _spoken(recordings: list[Recording]) -> int:
    return sum(int((r.phones.values >= SILENCE_STATES).sum()) for r in recordings if r.phones)


def _labelled(recordings: list[Recording]) -> list[Recording]:
    recordings, offset = with_voices_sorted(recordings), Offset()
    pairs = [paired(recording) for recording in recordings]
    for _, pairing in filter(None, pairs):  # so that even the first is helped by the others
        offset.take(pairing)
    return [_taught(r, *own, offset) if own else r for r, own in zip(recordings, pairs)]


@cache
def _reader() -> LipReader:
    return LipReader()


def paired(recording: Recording) -> tuple[Block, Pairing] | None:
    """What the ear hears, and how that goes with the lips."""
    for sound, images in zip(recording.sounds.values(), recording.images.values()):
        if sound.valid.any() and images.valid.any():
            read = run_node(_reader(), {"image": images})["scores"]
            heard, seen = join({"heard": hear_phones(sound), "seen": read}).values()
            if pairing := Pairing.of(heard.values, seen.values, heard.valid, seen.valid):
                return heard[heard.valid], pairing
    return None


def _taught(recording: Recording, heard: Block, pairing: Pairing, offset: Offset) -> Recording:
    odds, lag = offset.take(pairing)
    if odds < 0:
        return recording
    moved = {
        port: replace(own, times=own.times + lag / RATE) for port, own in recording.sights.items()
    }
    labels = phone_labels(heard.values, recording.words)
    states = np.where(labels > 0, labels + SILENCE_STATES - 1, labels)
    return replace(recording.with_streams(moved), phones=heard.with_values(states))
