"""Runs MediaPipe's Face Mesh. It has an environment of its own; `make peers` builds that.

face_mesh.py label FOLDER FILE...   save each file's (frames, 478, 2) points; NaN without a face
face_mesh.py time FILE...           print the seconds spent in Face Mesh, and the frames
"""

import sys
import time
from pathlib import Path

import av
import numpy as np
from mediapipe.python.solutions.face_mesh import FaceMesh

LOOKS = 3  # at a photo, after the first


def pictures(path):
    with av.open(path) as container:
        container.streams.video[0].codec_context.thread_count = 1
        for frame in container.decode(video=0):
            yield frame.to_ndarray(format="rgb24")


def points_in(picture, mesh):
    faces = mesh.process(picture).multi_face_landmarks
    points = [(p.x, p.y) for p in faces[0].landmark] if faces else [(np.nan,) * 2] * 478
    return np.array(points) * picture.shape[1::-1] - 0.5  # to pixel centres


def label(folder, *paths):
    """Face Mesh crops each frame by its last fit, so a photo's first fit is often far off."""
    mesh, blank = FaceMesh(refine_landmarks=True), np.zeros((64, 64, 3), np.uint8)
    for number, path in enumerate(paths):
        mesh.process(blank)  # it forgets the last face
        frames = [points_in(picture, mesh) for picture in pictures(path)]
        if len(frames) == 1:
            [photo] = pictures(path)
            frames = [np.mean([points_in(photo, mesh) for _ in range(LOOKS)][1:], 0)]
        np.save(Path(folder) / f"{number}.npy", np.array(frames, np.float32))


def clock(*paths):
    mesh, seconds, frames = FaceMesh(), 0.0, 0  # without iris points, its faster setting
    for path in paths:
        for picture in pictures(path):
            began = time.perf_counter()
            mesh.process(picture)
            seconds, frames = seconds + time.perf_counter() - began, frames + 1
    print(seconds, frames)


if __name__ == "__main__":
    {"label": label, "time": clock}[sys.argv[1]](*sys.argv[2:])
