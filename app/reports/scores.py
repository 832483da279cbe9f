"""What an evaluation finds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lipflow.clips import Streams
from lipflow.reports.statistics import Pair, interval, word_errors

_HOUR = 3600


@dataclass(frozen=True)
class Outcome:
    file: str
    speaker: str
    said: tuple[str, ...]
    heard: tuple[str, ...]
    commands: int = 0  # sentences accepted
    odds: tuple[float, ...] = ()  # of each sentence that was judged, accepted or not
    seconds: float = 0.0
    start: float = 0.0  # of the clip, in its file
    end: float | None = None

    @cached_property
    def errors(self) -> list[Pair]:
        return word_errors(self.said, self.heard)

    def passing(self, strictness: float | None) -> int:
        return (
            self.commands if strictness is None else sum(odds >= strictness for odds in self.odds)
        )


@dataclass(frozen=True)
class Score:
    """One model, with one choice of streams, at one level of noise."""

    model: str
    streams: Streams
    snr: float | None  # None for no added noise
    outcomes: list[Outcome]

    @property
    def spoken(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.said]

    @property
    def others(self) -> list[Outcome]:
        """Of the clips with no text."""
        return [outcome for outcome in self.outcomes if not outcome.said]

    @property
    def other_hours(self) -> float:
        return sum(outcome.seconds for outcome in self.others) / _HOUR

    def accepted(self, strictness: float | None = None) -> float:
        """The share of clips with a text that gave a sentence, or would at this strictness."""
        return sum(bool(o.passing(strictness)) for o in self.spoken) / max(len(self.spoken), 1)

    def false_commands(self, strictness: float | None = None) -> int:
        return sum(outcome.passing(strictness) for outcome in self.others)

    def false_per_hour(self, strictness: float | None = None) -> float | None:
        return self.false_commands(strictness) / self.other_hours if self.other_hours else None

    @property
    def errors(self) -> int:
        return sum(len(outcome.errors) for outcome in self.spoken)

    @property
    def words(self) -> int:
        return sum(len(outcome.said) for outcome in self.spoken)

    @property
    def wer(self) -> float:
        return self.errors / max(self.words, 1)

    @property
    def interval(self) -> tuple[float, float]:
        errors = [len(outcome.errors) for outcome in self.spoken]
        return interval(errors, [len(outcome.said) for outcome in self.spoken])

    def as_json(self) -> dict[str, Any]:
        line: dict[str, Any] = {"model": self.model, "streams": self.streams, "snr": self.snr}
        rates = {
            "wer": round(self.wer, 5),
            "interval": [round(edge, 5) for edge in self.interval],
            "accepted": round(self.accepted(), 5),
        }
        per_hour = self.false_per_hour()
        return (
            line
            | (rates if self.spoken else dict.fromkeys(rates))
            | {
                "errors": self.errors,
                "words": self.words,
                "false_commands": self.false_commands(),
                "false_per_hour": per_hour and round(per_hour, 2),
                "other_hours": round(self.other_hours, 5),
            }
        )
