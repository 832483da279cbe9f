"""Several models' scores on the same clips, each set against the first's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from lipflow.clips import STREAMS
from lipflow.reports.scores import Score
from lipflow.reports.statistics import paired


@dataclass(frozen=True)
class Contrast:
    score: Score
    difference: float | None = None  # in word error rate; None for the first model
    interval: tuple[float, float] | None = None  # 95%
    p: float | None = None  # the chance of so large a difference between models that are as good

    def as_json(self) -> dict[str, Any]:
        edges = self.interval and [round(edge, 5) for edge in self.interval]
        difference, p = (own and round(own, 5) for own in (self.difference, self.p))
        return self.score.as_json() | {
            "difference": difference,
            "difference_interval": edges,
            "p": p,
        }


def contrasts(scores: Sequence[Score]) -> list[Contrast]:
    """By noise and streams, and within those by model."""
    return [own for group in _groups(scores) for own in _against_the_first(group)]


def worth_showing(scores: Sequence[Score]) -> list[Score]:
    """Without the rows that only repeat others: lips in noise, and streams that no model has."""
    used = {s.streams for s in scores if any(o.heard for o in s.outcomes)} or {"both"}
    used -= {"both"} if len(used) == 2 else set()
    return [s for s in scores if s.streams in used and (s.streams != "lips" or s.snr is None)]


def _groups(scores: Sequence[Score]) -> Iterator[list[Score]]:
    for snr in dict.fromkeys(score.snr for score in scores):
        for streams in STREAMS:
            if group := [s for s in scores if (s.snr, s.streams) == (snr, streams)]:
                yield group


def _against_the_first(group: list[Score]) -> Iterator[Contrast]:
    first, *others = group
    yield Contrast(first)
    for score in others:
        more = [len(own.errors) - len(its.errors) for own, its in zip(score.spoken, first.spoken)]
        words = [len(outcome.said) for outcome in score.spoken]
        yield Contrast(score, *paired(more, words)) if len(more) > 1 else Contrast(score)
