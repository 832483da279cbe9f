"""Data in pieces that stay with the workers that made them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from operator import add
from typing import Any


class Shards(ABC):
    """Each method calls `function(piece, *arguments)` on every piece.

    An argument that is itself `Shards` is replaced by its matching piece.
    """

    pieces: Sequence[Any]  # handles

    def calls(self, function: Callable, arguments: tuple) -> list[tuple]:
        """For each piece, the function and its arguments, with handles in place of shards."""
        return [
            (function, *(a.pieces[n] if isinstance(a, Shards) else a for a in (self, *arguments)))
            for n in range(len(self.pieces))
        ]

    @abstractmethod
    def map(
        self, function: Callable, *arguments: Any, done: Callable[[], None] = lambda: None
    ) -> "Shards":
        """The results stay with the workers. `done` is called as each is finished."""

    @abstractmethod
    def each(self, function: Callable, *arguments: Any) -> Iterator[Any]:
        """The results come back, in order."""

    def total(self, function: Callable = lambda piece: piece, *arguments: Any) -> Any:
        """The results come back added up."""
        return reduce(add, self.each(function, *arguments))
