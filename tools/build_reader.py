"""Rebuilds the lip reader, in about 50 minutes on one core. It resumes.

It needs ffmpeg and `make teachers`. Run it after tools/build_face.py and tools/build_ear.py.
First comes a sibling that has not met two of GRID's talkers, which stays in build/reader for
tools/accuracy_strangers.py. The shipped one carries on from that.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
import torch
from datasets import BUILD, ROOT, STRANGERS
from reader.export import arrays_of
from reader.talks import gathered
from reader.training import Reader, Talks, train

FOLDER, SHIPPED = BUILD / "reader", ROOT / "nodes/pretrained"


def save(folder, reader, shares, talks):
    images = torch.cat([talks.batch(True)[0].flatten(0, 1)[::4] for _ in range(20)])
    np.savez(folder / "lip-reader.npz", **arrays_of(reader, shares, images))


if __name__ == "__main__":
    torch.set_flush_denormal(True)
    FOLDER.mkdir(parents=True, exist_ok=True)
    if not (FOLDER / "talks.npz").exists():
        np.savez(FOLDER / "talks.npz", **gathered())
    lips = dict(np.load(SHIPPED / "lips.npz"))
    talks, reader = Talks(dict(np.load(FOLDER / "talks.npz")), lips), Reader(lips)
    talks.leave_out(STRANGERS)
    save(FOLDER, *train(talks, reader, 4300, FOLDER / "sibling.pt"), talks)
    talks.leave_out([])
    save(SHIPPED, *train(talks, reader, 4000, FOLDER / "shipped.pt", in_step=True), talks)
