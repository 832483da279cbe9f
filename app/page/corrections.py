"""Turns what was lately said into a take, or into something to refuse, and back."""

from itertools import count

from lipflow.capture.take_folder import TakeFolder
from lipflow.clips import Clip
from lipflow.flow.errors import LipflowError
from lipflow.page.recent import Excerpt

_OFFERED = 4  # sentences whose video is held, and as many refusals


class Corrections:
    """A sentence goes by its number in the history, and a refusal by a negative one."""

    def __init__(self, folder: TakeFolder) -> None:
        self.folder, self.refusals = folder, count(-1, -1)
        self.excerpts: dict[int, Excerpt] = {}
        self.clips: dict[int, Clip] = {}

    @property
    def made(self) -> dict[int, str]:
        return {number: clip.text for number, clip in self.clips.copy().items()}

    def offer(self, number: int, excerpt: Excerpt | None) -> None:
        held = self.excerpts | ({number: excerpt} if excerpt else {})
        alike = [own for own in held if (own < 0) == (number < 0)]
        self.excerpts = {own: held[own] for own in held if own not in alike[:-_OFFERED]}

    def offer_refused(self, excerpt: Excerpt | None) -> int:
        self.offer(number := next(self.refusals), excerpt)
        return number

    def make(self, number: int, text: str) -> None:
        if number not in self.excerpts:
            raise LipflowError("that is too long ago: its video is no longer in memory")
        if number in self.clips:
            self.undo(number)
        self.clips[number] = self.folder.add(self.excerpts[number].footage(), text)

    def undo(self, number: int) -> None:
        if number not in self.clips:
            raise LipflowError("there is nothing to undo")
        self.folder.delete(self.clips.pop(number))
