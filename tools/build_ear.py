"""Rebuilds the shipped ears, each in an hour or more on two cores. Run it again to resume.

It needs `make teachers`. What it prepares and its checkpoints are kept in build/ear.
"""

import argparse
import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # a core each: pupil and teacher
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Piper runs on ONNX Runtime too

import numpy as np
import torch
from datasets import ROOT
from ear.courses import first_ear, second_ear
from ear.examples import SHARES
from ear.export import ear_arrays, multiplier
from ear.speech import prepared

COURSES = {"ear": first_ear, "second-ear": second_ear}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ears", nargs="*", default=list(COURSES), help=", ".join(COURSES))
    names = parser.parse_args().ears
    for source in filter(None, SHARES):
        prepared(source)
    for name in names:
        torch.manual_seed(0)
        np.savez(ROOT / f"nodes/pretrained/{name}.npz", **ear_arrays(*COURSES[name]()))
    (ROOT / "nodes/pretrained/multiply.onnx").write_bytes(multiplier())
