"""What the decoder gives."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np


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
    final: bool = True  # False while it is still being said
    evidence: np.ndarray | None = field(default=None, compare=False, repr=False)  # a row a word

    @property
    def text(self) -> str:
        return " ".join(word.word for word in self.words)

    def as_json(self) -> dict[str, Any]:
        said = {"text": self.text, "words": [word.as_json() for word in self.words]}
        return said if self.final else {**said, "partial": True}
