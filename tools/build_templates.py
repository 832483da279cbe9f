"""Rebuilds the shipped template set, from Face Mesh's points on studio and everyday faces."""

import cv2
import numpy as np
from datasets import (
    MESH_LOWER,
    MESH_UPPER,
    ROOT,
    grid_faces,
    london_faces,
)
from distortions import disguised, distorted, jittered, reshaped
from face.descent_steps import learn_steps
from face.portraits import everyday_faces
from sklearn.neural_network import MLPClassifier

from lipflow.nodes.geometry import as_complex, cut, placement, to_image
from lipflow.nodes.mouth.archetypes import SIDE, pyramid, relit
from lipflow.nodes.mouth.mouth_cropper import SPAN
from lipflow.nodes.mouth.template import to_arrays
from lipflow.nodes.mouth.template_energy import twelve_points
from lipflow.nodes.mouth.template_learning import learn_templates
from lipflow.nodes.neural.perceptron import layer_arrays

LARGE = 2 * SIDE


def mouth_place(face, random, centre):
    left, right = as_complex(face.eyes)
    place = placement((right - left) * SPAN / LARGE, centre, (LARGE - 1) / 2 * (1 + 1j))
    return jittered(place, (LARGE, LARGE), random, shift=4, scale=0.11, roll=0.05)


def finished(image, random):
    image = distorted(image, random, 0.8)
    return cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def example(face, reshape, random):
    place = mouth_place(face, random, complex(*face.mouth))
    image, mesh = cut(face.picture, place, (LARGE, LARGE)), to_image(place, face.mesh)
    if reshape:
        image, mesh = reshaped(image, mesh, random)
    order = -1 if mesh[78, 0] > mesh[308, 0] else 1
    contour = mesh[MESH_UPPER[::order] + MESH_LOWER[::order][-2:0:-1]]
    image = disguised(image, mesh, random) if face.person else image
    return finished(image, random), twelve_points((contour - 0.5) / 2, 10)


def no_mouth(face, random):
    """Some other part of the photo, or the mouth under a patch of one."""
    eyes = np.linalg.norm(face.eyes[0] - face.eyes[1])
    away = eyes * random.uniform(1.7, 3) * np.exp(1j * random.uniform(0, 2 * np.pi))
    other = cut(face.picture, mouth_place(face, random, complex(*face.mouth) + away), (LARGE,) * 2)
    if random.random() < 0.7:
        image = cut(face.picture, mouth_place(face, random, complex(*face.mouth)), (LARGE,) * 2)
        if random.random() < 0.6:
            shade = random.normal(random.uniform(0, 255), random.uniform(0, 20), (5, 5))
            other = cv2.resize(shade, (LARGE, LARGE)).clip(0, 255).astype(np.uint8)
        box = (
            random.normal(SIDE, 5, 2),
            random.uniform((110, 65), (220, 170)),
            random.normal(0, 12),
        )
        mask = np.zeros_like(image)
        if random.random() < 0.5:
            cv2.ellipse(mask, box, 1, -1)
        else:
            cv2.fillPoly(mask, [cv2.boxPoints(box).astype(np.int32)], 1)
        other = np.where(mask, other, image)
    return finished(other, random)


def mouth_or_not(mouths, others):
    lit = np.array([relit(image) for image in (*mouths, *others, np.zeros_like(mouths[0]))])
    inputs = pyramid(lit)[-1].reshape(len(lit), -1)
    labels, weights = np.arange(len(lit)) < len(mouths), np.ones(len(lit))
    weights[labels], weights[-1] = 8, 1000  # to lose a mouth is worse than to keep a hand
    network = MLPClassifier((48,), alpha=0.02, max_iter=60, tol=1e-3, random_state=0)
    network.fit(inputs, labels, sample_weight=weights)
    return layer_arrays(zip(network.coefs_, network.intercepts_))


def main():
    random, london = np.random.default_rng(0), london_faces()
    faces = london * 45 + grid_faces(330) * 4 + everyday_faces() * 7
    studio = {face.person for face in london}
    images, contours = map(np.array, zip(*(example(f, f.person in studio, random) for f in faces)))
    folder = ROOT / "nodes/pretrained"
    templates = learn_templates(images, contours, 6, learn_edges=learn_steps)
    np.savez_compressed(folder / "templates.npz", **to_arrays(templates))
    others = [no_mouth(face, random) for face in faces[::2]]
    np.savez_compressed(folder / "mouth-or-not.npz", **mouth_or_not(images, others))


if __name__ == "__main__":
    main()
