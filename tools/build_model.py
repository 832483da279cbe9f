"""Rebuilds the shipped model of GRID's grammar."""

from datasets import DATA, ROOT

import lipflow

MANIFESTS = [
    DATA / name for name in ("grid/train.csv", "grid/other-talkers.csv", "voices/voices.csv")
]
NOISES = [DATA / f"noise/{name}.flac" for name in ("coffee-shop", "city", "train", "wind")]

if __name__ == "__main__":
    lipflow.train(MANIFESTS, ROOT / "app/grid.model", noise=NOISES, progress=True)
