"""Picks the template for each mouth image, and where to start it.

archetype: {use: archetype-classifier, in: mouth.image, count: 6}
"""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from lipflow.flow.errors import LipflowError
from lipflow.flow.node import Arrays, Node
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block, Stream, objects
from lipflow.nodes import PRETRAINED
from lipflow.nodes.arrays import read_arrays
from lipflow.nodes.corpus import Corpus, Utterance
from lipflow.nodes.kinds import IMAGE, MATCH
from lipflow.nodes.mouth.archetypes import SIDE, classify, focused, pyramid, relit_all
from lipflow.nodes.mouth.lip_network import LipNetwork
from lipflow.nodes.mouth.template import POINTS, Template, from_arrays, to_arrays
from lipflow.nodes.mouth.template_file import MOST_TEMPLATES, read_templates
from lipflow.nodes.mouth.template_learning import learn_templates
from lipflow.nodes.neural.perceptron import logits, read_layers

_MOST_FRAMES = 12_000  # that a set is learnt from


@dataclass(frozen=True, slots=True)
class Match:
    number: int
    shift: tuple[float, float]  # of the archetype, in x and y
    mismatch: float
    template: Template
    rivals: tuple["Match", ...] = ()  # the other finalists

    def as_json(self) -> dict[str, Any]:
        return {"class": self.number, "shift": self.shift, "mismatch": self.mismatch}


@cache
def _shipped(name: str) -> Arrays:
    return read_arrays(PRETRAINED / f"{name}.npz")


def _with_judge(templates: Arrays) -> Arrays:
    """Any set gets the shipped network that tells a mouth from what is none."""
    return templates | _shipped("mouth-or-not")


class ArchetypeClassifier(Node):
    """Finds the archetype and shift that differ least from the image.

    An image that shows no mouth, such as a covered one, is invalid. Untrained, it has the shipped
    set of six. `train` learns a set from the user's clips, on contours that `lip-network` finds.
    """

    inputs = {"image": IMAGE}
    outputs = {"match": MATCH}

    count: int = param(
        6, "Archetypes to learn; 2 gives open and closed.", 1, MOST_TEMPLATES, only="training"
    )
    templates: str = param(
        "", "A YAML set, or 'shipped', to use as it is instead of learning one.", only="training"
    )
    reach: int = param(2, "Pixels searched each way at quarter size.", 0, 5, only="running")
    finalists: int = param(
        2, "Archetypes tried at full size; twice as many at half.", 1, 64, only="running"
    )

    def describe(self, image: Stream) -> None:
        if image.shape != (SIDE, SIDE):
            raise ValueError(
                f"templates need images of {SIDE}×{SIDE}; for others, use `track --crops` alone"
            )

    def pretrained(self) -> Arrays:
        if self.templates in ("", "shipped"):
            return _with_judge(_shipped("templates"))
        return _with_judge(to_arrays(read_templates(Path(self.templates))))

    def fit(self, corpus: Corpus) -> Arrays:
        if self.templates:
            return self.pretrained()
        frames = -(-_MOST_FRAMES // len(corpus.transcripts))
        labelled = corpus.map(_labelled, frames).total()
        if not labelled:
            hint = "for clips of only a mouth, --set mouth.use=cropped-mouth"
            raise LipflowError(f"no clip shows a mouth; {hint}")
        images, contours = map(np.array, zip(*labelled[:: 1 + len(labelled) // (2 * _MOST_FRAMES)]))
        return _with_judge(to_arrays(learn_templates(images, contours, self.count, self.reach)))

    def load(self, learnt: Arrays) -> None:
        self.learnt, self.set, self.judge = learnt, from_arrays(learnt), read_layers(learnt)
        self.archetypes = pyramid(focused(np.stack([template.archetype for template in self.set])))

    def process(self, image: Block) -> Block:
        lit = relit_all(image.values)
        mouth = logits(self.judge, pyramid(lit)[-1].reshape(len(image), -1))[:, 0] > 0
        kept = np.array([self.finalists, 2 * self.finalists, len(self.set)])
        rows = classify(self.archetypes, pyramid(focused(lit)), self.reach, kept).tolist()
        return image.with_values(objects([self._best(own) for own in rows]), image.valid & mouth)

    def _best(self, rows: list[list[float]]) -> Match:
        ranked = sorted(enumerate(rows), key=lambda pair: pair[1][-1])[: self.finalists]
        best, *rivals = (Match(k, (x, y), error, self.set[k]) for k, (x, y, error) in ranked)
        return replace(best, rivals=tuple(rivals))


def _labelled(utterances: list[Utterance], frames: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Some frames of each utterance, with the contours that the shipped network finds."""
    teacher = LipNetwork()
    teacher.load(teacher.pretrained())
    random, labelled = np.random.default_rng(0), []
    for utterance in utterances:
        image = utterance.inputs["image"]
        images = image.values[np.sort(random.permutation(np.flatnonzero(image.valid))[:frames])]
        labelled += list(zip(images, teacher.edges(images)[:, :POINTS]))
    return labelled
