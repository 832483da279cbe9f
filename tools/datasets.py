"""The real data that the other tools read, and Face Mesh's points on it (model-labelled)."""

import argparse
import csv
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lipflow.nodes.io.pictures import read_pictures

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("LIPFLOW_DATA", ROOT.parent / "shared" / "data"))
BUILD = ROOT / "build"
FACE_MESH = [str(BUILD / "face-mesh/bin/python"), str(ROOT / "tools/face_mesh.py")]

STRANGERS = ["s4", "s29"]  # GRID talkers that the sibling of the lip reader has not met

MESH_EYES = [468, 473]
MESH_MOUTH = [61, 291, 0, 17]  # corners, and the outer lips' midpoints
MESH_UPPER = [78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308]  # the inner edges, left to right
MESH_LOWER = [78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308]
LONDON_MOUTH = [87, 93, 90, 106]


def rows(name):
    with (DATA / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def paths(name):
    return [(DATA / name).parent / row["path"] for row in rows(name)]


def mesh_points(files):
    """Face Mesh's (frames, 478, 2) points for each file, kept under build/ once made."""
    saved = [BUILD / "mesh-points" / file.parent.name / f"{file.name}.npy" for file in files]
    missing = [(file, path) for file, path in zip(files, saved) if not path.exists()]
    if missing:
        with tempfile.TemporaryDirectory() as folder:
            command = [*FACE_MESH, "label", folder, *(str(file) for file, _ in missing)]
            subprocess.run(command, check=True, capture_output=True)
            for number, (_, path) in enumerate(missing):
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(f"{folder}/{number}.npy", path)
    return [np.load(path).astype(float) for path in saved]


@dataclass
class Face:
    picture: np.ndarray
    person: str
    mesh: np.ndarray
    eyes: np.ndarray
    mouth: np.ndarray


def eye_distance(meshes):
    return np.linalg.norm(meshes[..., MESH_EYES[0], :] - meshes[..., MESH_EYES[1], :], axis=-1)


def labelled(picture, person, mesh):
    return Face(picture.copy(), person, mesh, mesh[MESH_EYES], mesh[MESH_MOUTH].mean(0))


def london_faces():
    """Eyes and mouth are the set's own on neutral photos, and Face Mesh's on smiling ones."""
    marked = {
        DATA / "london" / row.pop("path"): np.array(list(row.values()), float).reshape(-1, 2)
        for row in rows("london/points.csv")
    }
    files = sorted((DATA / "london").glob("*/*.jpg"))
    faces = []
    for file, mesh in zip(files, mesh_points(files)):
        face = labelled(next(read_pictures(file))[1], file.stem[:3], mesh[0])
        if file in marked:
            face.eyes, face.mouth = marked[file][:2], marked[file][LONDON_MOUTH].mean(0)
        faces.append(face)
    return faces


def grid_faces(per_talker, seed=0):
    """Random frames of each GRID talker's training clips, mostly from while they speak."""
    random = np.random.default_rng(seed)
    files = paths("grid/train.csv")[::20] + paths("grid/other-talkers.csv")
    faces = []
    for talker in sorted({file.parent.name for file in files}):
        own = [file for file in files if file.parent.name == talker]
        for file, mesh in zip(own, mesh_points(own)):
            pictures = [picture for _, picture in read_pictures(file)]
            count = min(45, -(-per_talker // len(own)))
            for frame in random.choice(np.arange(12, 60), count, replace=False):
                if np.isfinite(mesh[frame]).all():
                    faces.append(labelled(pictures[frame], talker, mesh[frame]))
    return faces


def run_parts(description, *parts):
    """A tool's command line: the parts to run, each given any settings for the shipped model."""
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", default=list(named), help=", ".join(named))
    parser.add_argument("--set", action="append", default=[])
    options = parser.parse_args()
    for name in options.parts:
        named[name](options.set)
