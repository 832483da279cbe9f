"""What the rest of lipflow asks of a node that gives words."""

from collections.abc import Mapping, Sequence

from lipflow.flow.node import Node
from lipflow.flow.stream import Block
from lipflow.nodes.search.grammar import Grammar
from lipflow.nodes.search.word_states import WordStates


class Decoder(Node):
    """The base of nodes that search a grammar. Only `set_grammar` is needed, for `--grammar`."""

    def set_grammar(self, grammar: Grammar) -> None:
        """Search this grammar. In a run, that is from the next sentence on."""
        raise NotImplementedError

    def complaint(self, word: str) -> str | None:
        """Why no grammar may have this word."""
        return None

    def grammar(self) -> Grammar | None:
        """The one that is set, if it can tell."""
        return None

    def remarks(self) -> list[str]:
        """What the user should know about the grammar that is set."""
        return []

    def taught_words(self) -> WordStates | None:
        """The states that `force` speaks of."""
        return None

    def force(self, inputs: Mapping[str, Block], words: Sequence[str]) -> Block | None:
        """The taught state at each frame of a clip that says these words; None if it cannot."""
        return None
