"""The page's phrases, as they were typed, and their takes. Both are in `enroll`'s folder."""

from collections import Counter

from lipflow.capture.take_folder import TakeFolder
from lipflow.clips import Clip
from lipflow.flow.errors import LipflowError, read_text
from lipflow.formats.files import replacing
from lipflow.formats.grammars import MOST_BYTES, read_grammar
from lipflow.text import split_words

MOST_PHRASES = 200


def plain(text: str) -> str:
    return " ".join(split_words(text))


class PhraseBook:
    """`given` phrases stand in until the first change. If they are `fixed`, there is none."""

    def __init__(self, folder: TakeFolder, given: list[str], fixed: bool) -> None:
        self.folder, self.fixed, self.file = folder, fixed, folder.path / "phrases.txt"
        saved = self.file.exists() and not fixed
        typed = read_text(self.file, MOST_BYTES).splitlines() if saved else given
        taught = [] if fixed else [clip.text for clip in folder.phrases]
        self.typed = {plain(text): text.strip() for text in [*taught, *typed] if plain(text)}
        self.typed = {key: self.typed[key] for key in map(plain, [*typed, *taught]) if key}

    def takes(self, phrase: str) -> list[Clip]:
        return [clip for clip in self.folder.clips if plain(clip.text) == phrase]

    def lacking(self, phrases: list[str], wanted: int) -> list[str]:
        """A prompt for each take still wanted, round by round; or else for one more of each."""
        have = Counter(plain(clip.text) for clip in self.folder.phrases)
        return [own for take in range(wanted) for own in phrases if have[own] <= take] or phrases

    def known(self, text: str) -> str:
        if plain(text) not in self.typed:
            raise LipflowError(f"'{text}' is not one of the phrases")
        return plain(text)

    def add(self, text: str) -> None:
        if len(self.typed) >= MOST_PHRASES:
            raise LipflowError(f"that is past the limit of {MOST_PHRASES} phrases")
        self._save(self.typed | {self._new(text): " ".join(text.split())})

    def rename(self, text: str, to: str) -> None:
        """Its takes go with it."""
        old = self.known(text)
        new = old if plain(to) == old else self._new(to)
        renamed = (new, " ".join(to.split()))
        self._save(dict(renamed if pair[0] == old else pair for pair in self.typed.items()))
        self.folder.relabel(self.takes(old), new)

    def remove(self, text: str) -> None:
        old = self.known(text)
        self._save({key: own for key, own in self.typed.items() if key != old})
        self.folder.set_aside(self.takes(old))

    def _new(self, text: str) -> str:
        if not plain(text):
            raise LipflowError("a phrase needs a word")
        if plain(text) in self.typed:
            raise LipflowError(f"'{self.typed[plain(text)]}' is there already")
        if "=" in text or not " ".join(text.split()).isprintable():
            raise LipflowError("a phrase has only words, numbers and punctuation")
        read_grammar([plain(text)])
        return plain(text)

    def _save(self, typed: dict[str, str]) -> None:
        if self.fixed:
            raise LipflowError("the phrases come from a grammar file; change them there")
        self.folder.make()
        with replacing(self.file) as draft:
            draft.write_text("".join(f"{text}\n" for text in typed.values()), "utf-8")
        self.typed = typed
