"""Rebuilds the shipped landmark model, from the London set and model-labelled GRID frames."""

import cv2
import numpy as np
from datasets import MESH_EYES, MESH_MOUTH, ROOT, grid_faces, london_faces
from distortions import disguised, distorted, jittered, reshaped

from lipflow.nodes.descent import descend, edge_channels, learn_steps, ridge, sample_edges
from lipflow.nodes.face.landmarks import OFFSETS, WINDOWS, pose_of, window_place, window_start
from lipflow.nodes.geometry import as_complex, cut, to_image
from lipflow.nodes.imaging import standardised

POINTS = [*MESH_EYES, *MESH_MOUTH, 33, 263, 133, 362, 105, 334, 64, 294, 2, 199, 205, 425]
MIRRORED = [1, 0, 3, 2, 4, 5, 7, 6, 9, 8, 11, 10, 13, 12, 14, 15, 17, 16]
JITTER = (
    {"shift": 3.0, "scale": 0.12, "roll": 0.15},
    {"shift": 1.8, "scale": 0.045, "roll": 0.045},
)


def mean_shape(faces):
    points = as_complex(np.array([face.mesh[POINTS] for face in faces]))
    shape = ((points - points.mean(1, keepdims=True)) / (points[:, 1:2] - points[:, :1])).mean(0)
    return ((shape - shape[MIRRORED].conj()) / 2)[:, None].view(float)


def turned(image, mesh, random):
    """The middle of the face shifted against its rim, much as when the head turns or nods."""
    y, x = np.mgrid[: len(image), : len(image)].astype(np.float32)
    eyes, nose = np.linalg.norm(mesh[468] - mesh[473]), mesh[4]
    move = random.normal(0, 0.09, 2) * eyes

    def bulge(x, y):
        return np.exp(-((x - nose[0]) ** 2 / 0.9 + (y - nose[1]) ** 2 / 1.6) / eyes**2)

    share = bulge(x - move[0] * bulge(x, y), y - move[1] * bulge(x, y))
    maps = (x - move[0] * share).astype("f4"), (y - move[1] * share).astype("f4")
    image = cv2.remap(image, *maps, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return image, mesh + move * bulge(*mesh.T)[:, None]


def example(face, shape, scale, random, astray=False):
    size, (across, middle) = (WINDOWS[scale][0],) * 2, pose_of(face.mesh[POINTS], shape)
    if astray:
        middle += across * random.uniform(0.9, 3) * np.exp(2j * np.pi * random.random())
        across *= random.uniform(0.4, 1.2) * np.exp(1j * random.normal(0, 0.8))
    place = jittered(
        window_place((across, middle), scale), size, random, **JITTER[scale], squeeze=0.06
    )
    image, mesh = cut(face.picture, place, size), to_image(place, face.mesh)
    if not astray:
        if not face.person.startswith("s") and random.random() < 0.4:
            image, mesh = reshaped(image, mesh, random)
        image, mesh = turned(disguised(image, mesh, random), mesh, random)
    points = mesh[POINTS][MIRRORED] if np.linalg.det(place[:, :2]) < 0 else mesh[POINTS]
    return edge_channels(standardised(distorted(image, random))), points


def main():
    random = np.random.default_rng(0)
    london = london_faces()
    faces, shape, steps, judges = london * 90 + grid_faces(120) * 6, mean_shape(london), [], []
    for scale, offsets in enumerate(OFFSETS):
        channels, targets = zip(*(example(face, shape, scale, random) for face in faces))
        start, groups = window_start(shape, scale), np.zeros(len(faces), int)
        starts = np.broadcast_to(start, np.shape(targets))
        steps.append(learn_steps(channels, starts, np.array(targets), offsets, groups, 10.0)[0])
        others = [example(face, shape, scale, random, astray=True)[0] for face in faces[::2]]
        others += [others[0] * 0] * 100
        settled = [
            sample_edges(edges, descend(edges, start, offsets, steps[-1]), offsets[-1])
            for edges in (*channels[::2], *others)
        ]
        labels = np.repeat([1.0, -1.0], [len(settled) - len(others), len(others)])
        judges.append(ridge(np.array(settled), labels[:, None], 30.0)[0])
    arrays = {"shape": shape, "steps": np.array(steps, "f2"), "judge": np.array(judges, "f4")}
    np.savez_compressed(ROOT / "nodes/pretrained/landmarks.npz", **arrays)


if __name__ == "__main__":
    main()
