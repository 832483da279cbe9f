"""What the decoder gives."""

from dataclasses import dataclass, field
from typing import Any

from lipflow.nodes.search.evidence import Evidence


@dataclass(frozen=True)
class Phone:
    phone: str  # as CMUdict writes it, without stress
    start: float
    end: float

    def as_json(self) -> dict[str, Any]:
        return {"phone": self.phone, "start": round(self.start, 3), "end": round(self.end, 3)}


@dataclass(frozen=True)
class Word:
    word: str
    start: float  # seconds
    end: float
    confidence: float  # from 0 to 1
    phones: tuple[Phone, ...] = ()  # only `align` gives them

    def as_json(self) -> dict[str, Any]:
        times = {"start": round(self.start, 3), "end": round(self.end, 3)}
        phones = {"phones": [phone.as_json() for phone in self.phones]} if self.phones else {}
        return {"word": self.word, **times, "confidence": round(self.confidence, 3), **phones}


@dataclass(frozen=True)
class Refusal:
    """Speech that was not taken for a sentence of the grammar."""

    start: float
    end: float
    reason: str  # in plain words

    def as_json(self) -> dict[str, Any]:
        return {"start": round(self.start, 3), "end": round(self.end, 3), "reason": self.reason}


@dataclass(frozen=True)
class Sentence:
    """One without words takes back any guesses, and may say what was refused."""

    words: tuple[Word, ...]
    final: bool = True  # False while it is still being said
    evidence: Evidence | None = field(default=None, compare=False, repr=False)  # for a judge
    rule: str | None = None  # the grammar's public rule that matched
    slots: dict[str, str] = field(default_factory=dict, hash=False)  # from the grammar's tags
    refusal: Refusal | None = None
    odds: float | None = field(default=None, compare=False)  # the most strictness it passes
    otherwise: tuple["Sentence", ...] = field(default=(), repr=False)  # if a judge refuses this

    @property
    def text(self) -> str:
        return " ".join(word.word for word in self.words)

    @property
    def start(self) -> float | None:
        return self.words[0].start if self.words else None

    @property
    def end(self) -> float | None:
        return self.words[-1].end if self.words else None

    def as_json(self) -> dict[str, Any]:
        words = [word.as_json() for word in self.words]
        said: dict[str, Any] = {"text": self.text, "words": words}
        if words:
            said |= {"start": words[0]["start"], "end": words[-1]["end"]}
            said |= {"rule": self.rule, "slots": self.slots}
        if self.refusal:
            said |= self.refusal.as_json()
        return said if self.final else {**said, "partial": True}
