"""The folder in which `enroll` keeps its takes: ordinary clips, and their manifest."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from hashlib import file_digest
from itertools import count
from pathlib import Path
from typing import Self

from lipflow.capture.takes import Footage
from lipflow.clips import Clip
from lipflow.flow.errors import LipflowError
from lipflow.formats.files import replacing
from lipflow.formats.manifests import read_manifests, write_manifest

FEWEST_TAKES = 2  # of a phrase, for its lips to be learnt


class TakeFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.manifest = path, path / "manifest.csv"
        self.ledger = path / "replayed.txt"  # a digest of each file that phrases were cut from
        self.clips = self._listed()

    @classmethod
    def beside(cls, model: str | Path) -> Self:
        return cls(Path(model).with_name(f"{Path(model).stem}-takes"))

    @property
    def phrases(self) -> list[Clip]:
        return [clip for clip in self.clips if clip.words]

    @property
    def others(self) -> list[Clip]:
        """The clips of anything else."""
        return [clip for clip in self.clips if not clip.words]

    def repeated(self, times: int) -> list[Clip]:
        """The takes of the phrases that have so many."""
        counts = Counter(clip.words for clip in self.phrases)
        return [clip for clip in self.phrases if counts[clip.words] >= times]

    def make(self) -> None:
        self.path.mkdir(mode=0o700, exist_ok=True)  # it holds a face

    def add(self, take: Footage, text: str) -> Clip:
        """Saved at once, so that nothing is lost however the recording ends."""
        self.make()
        paths = (self.path / f"{number:04}.mp4" for number in count(len(self.clips)))
        clip = Clip(next(path for path in paths if not path.exists()), text)
        take.save(clip.files[0])
        self._list([*self._listed(), clip])
        return clip

    def relabel(self, clips: Sequence[Clip], text: str) -> None:
        if clips:
            self._list([replace(c, text=text) if _among(c, clips) else c for c in self._listed()])

    def set_aside(self, clips: Sequence[Clip]) -> None:
        """They leave the manifest, and their files stay."""
        if clips:
            self._list([clip for clip in self._listed() if not _among(clip, clips)])

    def delete(self, clip: Clip) -> None:
        self.set_aside([clip])
        clip.files[0].unlink(missing_ok=True)

    def _listed(self) -> list[Clip]:
        """Read afresh before each change, as another program may have added to it."""
        return read_manifests(self.manifest) if self.manifest.exists() else []

    def _list(self, clips: list[Clip]) -> None:
        if clips:
            write_manifest(self.manifest, clips)
        else:
            self.manifest.unlink()
        self.clips = clips

    def note_phrases_from(self, files: Iterable[Path]) -> None:
        self.make()
        digests = self._replayed() | set(map(_digest, files))
        with replacing(self.ledger) as draft:
            draft.write_text("".join(f"{digest}\n" for digest in sorted(digests)), "utf-8")

    def may_have_phrases_from(self, files: Sequence[Path]) -> bool:
        """Without a ledger, that is true of any file."""
        return any(not self.ledger.exists() or _digest(file) in self._replayed() for file in files)

    def _replayed(self) -> set[str]:
        text = self.ledger.read_text("utf-8", "replace") if self.ledger.exists() else ""
        return set(text.split())


def _among(clip: Clip, clips: Sequence[Clip]) -> bool:
    return any((clip.files, clip.start) == (own.files, own.start) for own in clips)


def _digest(file: Path) -> str:
    try:
        with file.open("rb") as opened:
            return file_digest(opened, "sha256").hexdigest()
    except OSError as error:
        raise LipflowError(f"{file}: {error.strerror}") from None
