"""Splits clips into those to learn from and those to score."""

from collections import Counter
from typing import Literal, NamedTuple
from zlib import crc32

from lipflow.clips import Clip
from lipflow.flow.errors import LipflowError

Folds = int | Literal["speaker"]

_USUAL = 5


class Fold(NamedTuple):
    training: list[Clip]
    scored: list[Clip]


def make_folds(
    clips: list[Clip], folds: Folds | None, test: list[Clip] | None = None
) -> list[Fold]:
    """The takes of each text are dealt out in turn, so that every fold has its share of them."""
    if test is not None:
        if folds is not None:
            raise LipflowError("give folds or a manifest to test on, and not both")
        if shared := {*map(_identity, clips)} & {*map(_identity, test)}:
            raise LipflowError(f"{len(shared)} of the clips to test on are also to be trained on")
        return [Fold(clips, test)]
    turns: list[int] | list[str]
    if folds == "speaker":
        turns = [clip.speaker for clip in clips]
        if len(set(turns)) < 2 or not all(turns):
            raise LipflowError("to leave each talker out, every row needs one of several speakers")
    else:
        count = _USUAL if folds is None else folds
        if not (isinstance(count, int) and 2 <= count <= len(clips)):
            raise LipflowError(f"folds must be 'speaker', or a number from 2 to {len(clips)}")
        turns = _dealt(clips, count)
    return [
        Fold(*([c for c, own in zip(clips, turns) if (own == turn) == held] for held in (0, 1)))
        for turn in sorted(Counter(turns))  # type: ignore[type-var]
    ]


def _dealt(clips: list[Clip], count: int) -> list[int]:
    """Texts come in no natural order. A clip that is listed twice stays in one fold."""
    ordered = sorted(clips, key=lambda clip: (crc32(" ".join(clip.words).encode()), clip.speaker))
    places = {own: place for place, own in enumerate(dict.fromkeys(map(_identity, ordered)))}
    return [places[_identity(clip)] % count for clip in clips]


def _identity(clip: Clip) -> tuple:
    return tuple(file.resolve() for file in clip.files) or id(clip), clip.start, clip.end
