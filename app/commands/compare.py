"""Trains and scores several graphs on the same folds, and says whether they differ."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from lipflow.clips import Clip, as_list
from lipflow.commands.evaluate import evaluate, noise_levels
from lipflow.commands.train import train
from lipflow.flow.errors import LipflowError
from lipflow.flow.lineage import making
from lipflow.flow.located import parse_value
from lipflow.flow.node import Arrays
from lipflow.formats.files import check_outputs, spare_other_kinds
from lipflow.formats.manifests import Manifests, read_manifests
from lipflow.learning.folds import Fold, Folds, make_folds
from lipflow.learning.ledger import Ledger
from lipflow.learning.noise import read_noise
from lipflow.library import GraphLike, Settings, read_settings
from lipflow.model import GrammarLike, Model, load_graph
from lipflow.nodes.kinds import WORDS
from lipflow.progress import note
from lipflow.reports.html import write_report
from lipflow.reports.scores import Score

Ranges = Mapping[str, Iterable[Any]] | Iterable[str]  # {"node.param": [a, b]} or ["node.param=a,b"]

MOST_VARIANTS = 200


def compare(
    manifest: Manifests,
    graphs: GraphLike | Sequence[GraphLike] = "avsr",
    *,
    vary: Ranges = (),
    folds: Folds | None = None,
    test: Manifests | None = None,
    grammar: GrammarLike | None = None,
    noise: str | Path | None = None,
    snr: Iterable[float] = (),
    report: str | Path | None = None,
    settings: Settings = (),
    jobs: int | None = None,
    cluster: str | None = None,
    cache: bool = True,
    progress: bool = False,
) -> list[Score]:
    """Each variant's scores over all the folds, as `evaluate` gives a model's.

    `folds` is a number, 5 by default, or "speaker" to leave each talker out. With a `test`
    manifest there are no folds. Each result is kept in the cache, so a stopped run resumes.
    """
    listed = [graphs] if isinstance(graphs, Mapping) else as_list(graphs)
    variants = _variants(listed, _ranges(vary), read_settings(settings))
    clips, tested = read_manifests(manifest), read_manifests(test) if test else None
    splits, levels = make_folds(clips, folds, tested), noise_levels(noise, snr)
    grammar = grammar if isinstance(grammar, str | Path | None) else list(grammar)
    if noise:
        read_noise(noise)  # before the long work
    inputs = [*as_list(manifest), *as_list(test), *listed, grammar, noise, *clips, *(tested or ())]
    check_outputs([report], inputs)
    spare_other_kinds(report, ".html")
    ledger = Ledger([grammar, noise, levels]) if cache else None
    working = {"jobs": jobs, "cluster": cluster, "cache": cache, "progress": progress}
    found: dict[tuple, Score] = {}
    for number, fold in enumerate(splits, 1):
        lessons = _Lessons(fold.training, grammar, working)
        for name, graph in variants.items():
            scores = ledger and ledger.fetch(graph, fold)
            if progress:
                note(f"fold {number} of {len(splits)}, {name}{': done before' * bool(scores)}")
            if not scores:
                model = lessons.taught(graph)
                scores = evaluate(fold.scored, model, noise=noise, snr=levels, **working)  # type: ignore[arg-type]
                if ledger:
                    ledger.store(graph, fold, scores)
            for score in scores:
                empty = replace(score, model=name, outcomes=[])
                found.setdefault((name, score.streams, score.snr), empty).outcomes.extend(
                    score.outcomes
                )
    if report:
        sources = [*as_list(test or manifest)]
        write_report(report, list(found.values()), sources, noise, _method(splits, test))
    return list(found.values())


def _method(splits: list[Fold], test: object) -> str:
    if test:
        return f"Each variant was trained on {len(splits[0].training)} other clips."
    return f"Each clip was scored by a model that had not met it, in {len(splits)} folds."


def _ranges(vary: Ranges) -> dict[str, list[Any]]:
    if isinstance(vary, Mapping):
        return {key: list(values) for key, values in vary.items()}
    ranges = {}
    for text in as_list(vary):
        key, _, values = (part.strip() for part in text.partition("="))
        ranges[key] = parse_value(f"[{values}]", f"--vary {key}")
        if not ranges[key]:
            raise LipflowError(f"--vary {text}: expected node.param=one,another")
    return ranges


def _variants(
    graphs: list[GraphLike], ranges: dict[str, list[Any]], settings: dict[str, Any]
) -> dict[str, Model]:
    """By name. All are checked before any is trained."""
    variants: dict[str, Model] = {}
    for (number, graph), *values in product(enumerate(graphs, 1), *ranges.values()):
        if len(variants) == MOST_VARIANTS:
            raise LipflowError(f"that is past the limit of {MOST_VARIANTS} variants")
        varied = dict(zip(ranges, values))
        title = f"graph {number}" if isinstance(graph, Mapping) else str(graph)
        parts = [title] * (len(graphs) > 1 or not varied) + [f"{k}={v}" for k, v in varied.items()]
        variants[name := " ".join(parts)] = load_graph(graph, settings | varied)
        variants[name].output_of(WORDS)
    return variants


class _Lessons:
    """Trains on one fold. What a node has learnt is lent to its twin in any later variant."""

    def __init__(self, clips: list[Clip], grammar: GrammarLike | None, working: dict) -> None:
        self.clips, self.grammar, self.working = clips, grammar, working
        self.learnt: dict[str, Arrays] = {}

    def taught(self, graph: Model) -> Model:
        model = graph.with_settings({})
        keys = {name: making(model, name) for name in model.untrained()}
        lent = {name: self.learnt[key] for name, key in keys.items() if key in self.learnt}
        if len(lent) < len(keys):
            model.teach(dict(self._without_states(model, lent)))
            model = train(self.clips, graph=model, grammar=self.grammar, **self.working)
            self.learnt |= {key: model.steps[name].node.learnt or {} for name, key in keys.items()}
        else:
            model.teach(lent)
        return model

    def _without_states(self, model: Model, lent: dict[str, Arrays]) -> Iterator[tuple]:
        """States must all come from one alignment, so nothing from them on is lent by itself."""
        for name in model.untrained():
            if name not in lent or "starts" in lent[name]:
                return
            yield name, lent[name]
