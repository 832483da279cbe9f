"""Rebuilds the shipped Hough forest, from the London set and model-labelled GRID frames."""

import numpy as np
from datasets import ROOT, grid_faces, london_faces
from distortions import disguised, distorted, jittered

from lipflow.nodes.face.face_normaliser import SIZE, lower_face
from lipflow.nodes.geometry import cut, to_image
from lipflow.nodes.mouth.hough_training import train_forest


def main():
    random = np.random.default_rng(0)
    images, centres = [], []
    for face in london_faces() * 36 + grid_faces(60) * 8:
        place = jittered(lower_face(face.eyes), SIZE, random, shift=2, scale=0.06, roll=0.06)
        image = disguised(cut(face.picture, place, SIZE), to_image(place, face.mesh), random)
        images.append(distorted(image, random))
        centres.append(to_image(place, face.mouth[None])[0])
    forest = train_forest(images, np.array(centres), patches=12)
    np.savez_compressed(ROOT / "nodes/pretrained/mouth-forest.npz", **forest)


if __name__ == "__main__":
    main()
