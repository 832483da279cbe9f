"""Rebuilds the shipped model: the ear, and lips and a judge that are taught GRID's words.

Run it after tools/build_ear.py and tools/build_judge.py.
"""

from datasets import DATA, ROOT

import lipflow
from lipflow.formats.manifests import read_manifests
from lipflow.formats.model_file import write_model
from lipflow.nodes.speech.ear import Ear
from lipflow.nodes.speech.lip_reader import LipReader
from lipflow.nodes.speech.phone_learner import PhoneLearner

MANIFESTS = [DATA / "grid/train.csv", DATA / "grid/other-talkers.csv"]
NOISES = [DATA / f"noise/{name}.flac" for name in ("coffee-shop", "city", "train", "wind")]
AS_SHIPPED = ["own.effort=0"]  # its user is not one of these talkers
EFFORT = 4


def is_even(clip):
    return int("".join(filter(str.isdigit, clip.speaker))) % 2 == 0


def other_talk():
    """What is to be refused. The talkers with odd numbers are for scoring."""
    clips = read_manifests([DATA / "chatter/chatter.csv", DATA / "addresses/addresses.csv"])
    return list(filter(is_even, clips))


if __name__ == "__main__":
    clips = [*MANIFESTS, *other_talk()]
    model = lipflow.train(clips, noise=NOISES, effort=EFFORT, settings=AS_SHIPPED, progress=True)
    model = model.with_settings({"own.effort": PhoneLearner.effort})
    model.load_pretrained(model.steps)
    held = model.nodes_of(Ear) | model.nodes_of(LipReader)  # the package holds those already
    arrays = {
        key: array
        for key, array in model.arrays().items()
        if not key.startswith(tuple(f"{name}:" for name in held))
    }
    write_model(ROOT / "app/shipped.model", model.recipe, arrays)
