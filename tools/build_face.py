"""Rebuilds the networks for faces and for lips, each in 20 minutes on one core. It resumes.

It needs `make peers` and `make teachers`. What it prepares and its checkpoints are in build/face.
"""

import argparse
import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import cv2
import numpy as np
from datasets import ROOT
from face.export import arrays_of, graph_for
from face.portraits import prepared
from face.training import train

STEPS = {"face": 50_000, "lips": 50_000}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=list(STEPS), help=", ".join(STEPS))
    cv2.setNumThreads(0)
    for name in parser.parse_args().networks:
        arrays = arrays_of(train(name, STEPS[name]), name)
        (ROOT / "nodes/pretrained/points.onnx").write_bytes(graph_for(arrays))
        arrays |= {"shape": prepared()[2]} if name == "face" else {}
        np.savez(ROOT / f"nodes/pretrained/{name}.npz", **arrays)
