"""What the decoder gives."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Word:
    word: str
    start: float  # seconds
    end: float
    confidence: float  # from 0 to 1

    def as_json(self) -> dict[str, Any]:
        times = {"start": round(self.start, 3), "end": round(self.end, 3)}
        return {"word": self.word, **times, "confidence": round(self.confidence, 3)}


@dataclass(frozen=True)
class Sentence:
    words: tuple[Word, ...]

    @property
    def text(self) -> str:
        return " ".join(word.word for word in self.words)

    def as_json(self) -> dict[str, Any]:
        return {"text": self.text, "words": [word.as_json() for word in self.words]}
