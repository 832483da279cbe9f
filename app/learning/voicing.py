"""Tells which training clips have a voice in them."""

from dataclasses import replace

import numpy as np

from lipflow.flow.stream import Block
from lipflow.learning.recording import Recording
from lipflow.nodes.kinds import SAMPLE_RATE
from lipflow.nodes.speech.ear import seconds_of_speech

_WINDOW = SAMPLE_RATE // 20
_LOUD, _QUIET = 92, 10  # percentiles of the windows' powers
_STEADY = 4  # times the quiet power that the loud stays within, in a room where nobody speaks
_A_WORD = 0.15  # seconds


def with_voices_sorted(recordings: list[Recording]) -> list[Recording]:
    """A mouthed clip loses its sound, which would misplace its words and pass for speech.

    A voiced one with no text is marked as other talk.
    """
    return [_sorted(recording) for recording in recordings]


def _sorted(recording: Recording) -> Recording:
    sounds = recording.sounds.values()
    if not recording.words:
        talk = (seconds_of_speech(sound) >= _A_WORD for sound in sounds)
        return replace(recording, other_talk=recording.other_talk or any(talk))
    filmed = any(block.valid.any() for block in recording.sights.values())
    return recording.only("lips") if filmed and any(map(_only_a_room, sounds)) else recording


def _only_a_room(sound: Block) -> bool:
    """Loud noise evens out the level of speech too, so a steady sound is also listened to."""
    if len(sound) <= SAMPLE_RATE:
        return False
    powers = sound.values[: len(sound) // _WINDOW * _WINDOW].reshape(-1, _WINDOW).var(1)
    loud, quiet = np.percentile(powers, [_LOUD, _QUIET])
    return bool(loud <= _STEADY * quiet) and seconds_of_speech(sound) < _A_WORD
