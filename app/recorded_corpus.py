"""The corpus that `train` shows to each node in turn."""

from collections.abc import Callable, Sequence
from typing import Any

from lipflow.cache import FeatureCache
from lipflow.clips import Clip
from lipflow.flow.errors import LipflowError
from lipflow.flow.shards import Shards
from lipflow.flow.stream import Block
from lipflow.flow.task import join
from lipflow.flow.wiring import Port
from lipflow.model import Model
from lipflow.nodes.corpus import Corpus, Utterance
from lipflow.nodes.speech.grammar import Grammar
from lipflow.nodes.speech.lexicon import Lexicon
from lipflow.progress import Advance, progress_bar
from lipflow.recording import Recording, record, recorded_ports
from lipflow.workers import Workers, batches

_SHARD = 32  # clips; fixed, so that results do not depend on the number of workers


def record_corpus(
    clips: Sequence[Clip], model: Model, workers: Workers, cached: bool, shown: bool
) -> Shards:
    """Shards of recordings. If clips cannot be read, the error names them all."""
    pieces = batches(clips, _SHARD)
    cache = FeatureCache(model, recorded_ports(model)) if cached else None
    with progress_bar(f"reading {len(clips)} clips", len(pieces), shown) as advance:
        recordings = workers.scatter(pieces).map(record, model, cache, done=advance)
    if problems := recordings.total(_problems):
        raise LipflowError("\n".join(problems))
    return recordings


def _problems(recordings: list[Recording | str]) -> list[str]:
    return [recording for recording in recordings if isinstance(recording, str)]


class RecordedCorpus(Corpus):
    def __init__(
        self,
        recordings: Shards,
        transcripts: list[tuple[str, ...]],
        grammar: Grammar,
        bootstrap: Callable[["RecordedCorpus"], None],
    ) -> None:
        self.recordings, self.transcripts, self.grammar = recordings, transcripts, grammar
        self.bootstrap = bootstrap
        self.alignments: Shards | None = None

    def show(self, model: Model, wires: dict[str, Port], advance: Advance) -> None:
        """From now on, utterances are what these wires carry."""
        self.model, self.wires, self.advance = model, wires, advance

    def map(self, function: Callable, *arguments: Any) -> Shards:
        return self.recordings.map(
            _on_utterances, self.alignments, self.model, self.wires, function, *arguments
        )

    def align(self) -> Lexicon:
        if self.lexicon is None:
            shown = self.model, self.wires, self.advance
            self.bootstrap(self)
            self.show(*shown)
        assert self.lexicon
        return self.lexicon

    def adopt(self, lexicon: Lexicon, alignments: Shards) -> None:
        self.lexicon, self.alignments = lexicon, alignments

    def progress(self, done: int, total: int) -> None:
        self.advance(done, total)


def _on_utterances(
    recordings: list[Recording],
    alignments: dict[int, Block] | None,
    model: Model,
    wires: dict[str, Port],
    function: Callable,
    *arguments: Any,
) -> Any:
    utterances = []
    for number, recording in enumerate(recordings):
        streams = recording.play(model, wires.values())
        inputs = join({name: streams[wire] for name, wire in wires.items()})
        alignment = (alignments or {}).get(number)
        utterances.append(Utterance(recording.name, recording.words, inputs, alignment))
    return function(utterances, *arguments)
